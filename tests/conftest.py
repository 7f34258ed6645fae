import gc
import subprocess
import sys

import pytest

import animatry
from animatry.worker import collect_garbage_seldom

SMALL = """
name = "puck"
runs = 2
generations = 12
episodes = 16
validation_episodes = 16
test_episodes = 16
snapshots = [0, 3]
keep = 3
measures = ["loops"]
task = { name = "task.py", steps = 30 }
optimiser = { name = "neat", population = 12 }

[conditions]
calm.task.wind = 0.1
gusty.task.wind = 1.0
"""


def pytest_configure():
    collect_garbage_seldom()


def pytest_collection_finish():
    gc.freeze()  # what has been imported will never be garbage


def slow(*values, **options):
    """A case for `parametrize` that runs only with the slow tests."""
    return pytest.param(*values, marks=pytest.mark.slow, **options)


def slow_except(quick, cases):
    return [case if case in quick else slow(case) for case in cases]


def make_project(folder):
    """The starter task, with an experiment that takes a moment."""
    animatry.new(folder)
    (folder / "experiment.toml").write_text(SMALL)
    return folder / "experiment.toml"


@pytest.fixture
def project(tmp_path):
    return make_project(tmp_path / "project")


def run(file, out, changes=None, **options):
    options = {"workers": 1, "report": False, "progress": False} | options
    return animatry.run(animatry.Experiment.load(file, changes), out, **options)


def contents(folder, pattern="tables/*.csv"):
    files = {
        str(p.relative_to(folder)): p.read_bytes() for p in folder.glob(pattern) if p.is_file()
    }
    assert files
    return files


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert old in text
    path.write_text(text.replace(old, new), "utf-8")


def start_command(*arguments, **options):
    command = [sys.executable, "-m", "animatry", *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )
