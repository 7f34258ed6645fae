"""The command and the files that repeat an experiment."""

import html
import re
import shlex
import shutil
import sys
from zipfile import ZipFile

import numpy as np
import pytest
from typer.testing import CliRunner

import animatry
from animatry.cli import app
from animatry.experiment.config.document import assignments
from animatry.experiment.config.writing import assignment
from animatry.experiment.store.recipes import read_recipe
from animatry.tasks import Xor
from tests.conftest import contents, edit, run

QUIET = {"workers": 1, "report": False, "progress": False}


def repeated(folder, arguments, elsewhere, monkeypatch):
    """The folder that `animatry` makes from these arguments, in the unpacked repeat.zip."""
    with ZipFile(folder / "repeat.zip") as archive:
        archive.extractall(elsewhere)
    monkeypatch.chdir(elsewhere)
    monkeypatch.setattr("animatry.api.reports.write_page", lambda folder: None)
    ran = CliRunner().invoke(app, [*arguments, "--workers", "1"])
    assert ran.exit_code == 0, ran.output
    return elsewhere / "results" / folder.name


def test_the_pages_command_repeats_an_experiment_whose_project_is_gone(
    project, tmp_path, monkeypatch
):
    task = project.with_name("task.py")
    project.with_name("reach.txt").write_text("0.5")
    project.with_name("unused.txt").write_text("not part of it")
    project.with_name("limits.py").write_text(
        "from pathlib import Path\n"
        "REACH = float(Path(__file__).with_name('reach.txt').read_text())\n"
    )
    edit(task, "import numpy as np", "import numpy as np\nfrom limits import REACH")
    edit(task, "rng.uniform(-1, 1,", "rng.uniform(-REACH, REACH,")
    changes = {"generations": 3, "runs": 1, "snapshots": [0, 1], "fitness": "-distance * 2"}
    changes |= {"description": 'it\'s $HOME; `x` "y"', "conditions.calm.task.wind": 0.3}
    experiment = animatry.Experiment.load(project, changes)
    edit(task, "-REACH, REACH", "-9, 9")  # as if during the run
    folder = animatry.run(experiment, tmp_path / "out", **QUIET | {"report": True}).folder
    shutil.rmtree(project.parent)

    page = (folder / "report.html").read_text("utf-8")
    command = html.unescape(re.search(r'id="command">(.*?)<', page, re.DOTALL)[1])
    again = repeated(folder, shlex.split(command)[1:], tmp_path / "again", monkeypatch)
    for table in "champions", "generations":
        assert contents(again, f"tables/{table}.csv") == contents(folder, f"tables/{table}.csv")
    assert animatry.load(again).manifest.own == animatry.load(folder).manifest.own
    assert not (tmp_path / "again/unused.txt").exists()
    assert "task.name=task.py" in page


def test_an_experiment_of_keywords_is_repeated_from_a_file(tmp_path, monkeypatch):
    experiment = animatry.Experiment(
        task=Xor(),
        runs=1,
        generations=2,
        measures=["loops"],
        grid={"optimiser.population": np.array([6, 8])},
        conditions={"as is": {}, "v1.5": {"controller": {"recurrent": False}}},
    )
    folder = animatry.run(experiment, tmp_path / "out", **QUIET).folder
    again = repeated(folder, ["run", *experiment.recipe.arguments], tmp_path / "b", monkeypatch)
    assert contents(again) == contents(folder)


@pytest.mark.parametrize(
    "settings", [{"fitness": lambda s: -s["error"]}, {"task": None, "grid": {"task": [Xor]}}]
)
def test_no_command_is_given_for_what_only_python_can_say(settings):
    given = {key: x for key, x in ({"task": "xor"} | settings).items() if x}
    assert not animatry.Experiment(**given).recipe.arguments


def test_files_keep_their_places_and_hidden_ones_stay_behind(project):
    (inner := project.parent / "inner").mkdir()
    (project.parent / ".private").write_text("1")
    edit(
        project.with_name("task.py"),
        "import numpy as np",
        "import numpy as np\nopen(__file__[:-7] + '.private').close()",
    )
    file = project.rename(inner / "mine.toml")
    edit(file, '"task.py"', '"../task.py"')
    recipe = animatry.Experiment.load(file, {"seed": 3}, quick=True).recipe
    assert recipe.arguments == ["inner/mine.toml", "--quick", "--set", "seed=3"]
    assert (list(recipe.files), recipe.left_out) == (["inner/mine.toml", "task.py"], [".private"])


def test_a_file_that_looks_secret_is_named_but_not_copied(project):
    secrets = ["api_key.txt", "credentials.json", "hf_token", "server.pem"]
    names = [*secrets, "tokens.txt", "monkey.csv"]
    for name in names:
        project.with_name(name).write_text("1")
    reads = "".join(f"open(__file__[:-7] + {name!r}).close()\n" for name in names)
    edit(project.with_name("task.py"), "import numpy as np\n", f"import numpy as np\n{reads}")
    recipe = animatry.Experiment.load(project).recipe
    assert recipe.left_out == secrets
    assert list(recipe.files) == ["experiment.toml", "task.py", "monkey.csv", "tokens.txt"]


def test_a_task_that_is_replaced_need_not_be_there(project):
    project.with_name("task.py").rename(project.with_name("other.py"))
    experiment = animatry.Experiment.load(project, {"task.name": "other.py"})
    assert list(experiment.recipe.files) == ["experiment.toml", "other.py"]


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes a privilege there")
def test_a_linked_task_is_copied_to_where_the_link_is(project, tmp_path):
    task = project.with_name("task.py")
    task.symlink_to(task.rename(tmp_path / "elsewhere.py"))
    files = animatry.Experiment.load(project).recipe.files
    assert files == {"experiment.toml": project.read_bytes(), "task.py": task.read_bytes()}


def test_a_recipe_of_earlier_tables_is_not_offered(project, tmp_path):
    folder = run(project, tmp_path, {"generations": 1, "runs": 1}).folder
    earlier = (folder / "repeat.zip").read_bytes()
    manifest = run(project, tmp_path, {"generations": 2, "runs": 1}).manifest
    assert "generations=2" in read_recipe(folder, manifest).arguments
    (folder / "repeat.zip").write_bytes(earlier)
    assert read_recipe(folder, manifest) is None


@pytest.mark.parametrize(
    "value",
    [None, True, 1e-9, float("inf"), "a b", "1", "null", " x", '"', [[1, 2.5], []], {"é": 1}],
)
def test_any_value_is_written_as_set_reads_it(value):
    assert assignments([assignment("a.b", value)]) == {"a.b": value}
