import os
import signal
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner

from animatry import Network, studies
from animatry.api.experiments import paper_experiments
from animatry.cli import app
from animatry.cli.stopping import stoppable


def call(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_any_study_can_be_named_but_no_name_means_the_two_papers(tmp_path):
    def names(study):
        return [each.header.name for each in paper_experiments(study, tmp_path, None, quick=True)]

    assert names(None) == ["vehicles", "reaching"]
    helps = [CliRunner().invoke(app, [name, "--help"]).output for name in ("reproduce", "new")]
    for name in studies.NAMES:
        assert names(name) == [name]
        assert all(name in text for text in helps)


def test_help_imports_nothing_heavy():
    code = "import sys, animatry.cli; print({'numpy', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("reproduce walking", "'walking' is not one of"),
        ("reproduce --runs 0", "runs: 0 is out of range"),
        ("reproduce --workers 0", "--workers"),
        ("reproduce --share 3", "write I/N"),
        ("reproduce --share 3/2", "not 3 of 2"),
        ("reproduce --set oops", "KEY=VALUE"),
        ("reproduce --set task.sun=2.7", "A setting of one study needs its name"),
        ("reproduce reaching --set hit_radius=6", "did you mean task.hit_radius?"),
        ("reproduce vehicles --set study.perplexty=6", "did you mean perplexity?"),
        ("run absent.toml", "absent.toml: No such file"),
        ("report .", "not a results folder"),
        ("replay absent.json --out a.gif", "absent.json: No such file"),
        ("replay absent.json --out a.mp4", "must end in .gif"),
    ],
)
def test_a_mistake_gets_a_message_before_any_work(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = call(*arguments.split())
    assert isinstance(result.exception, SystemExit)
    assert cause in result.output
    assert not list(tmp_path.iterdir())


def test_a_folder_that_cannot_be_written_is_named(project):
    result = call("run", project, "--out", project / "inside a file")
    assert result.exit_code == 1
    assert "inside a file" in result.output


def test_new_and_export_never_overwrite(project):
    project.write_text("mine")
    Network.build(1, 1).save(network := project.with_name("net.json"))
    for arguments in ("new", project.parent), ("export", network, "--to", "dot", "--out", project):
        assert "already exists" in call(*arguments).output
    assert project.read_text() == "mine"
    assert (
        call("export", network, "--to", "dot", "--out", project.with_name("net.dot")).exit_code == 0
    )
    assert project.with_name("net.dot").read_text().startswith("digraph")


def test_piped_output_is_utf_8_whatever_the_code_page():
    command = [sys.executable, "-m", "animatry", "phi", "gates", "α=é", "é=α"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert printed.decode("utf-8").splitlines()[0] == "α,é"


def test_a_stop_is_not_lost_in_a_finaliser_or_behind_another_error():
    class Dying:
        def __del__(self):
            signal.raise_signal(signal.SIGTERM)

    with pytest.raises(KeyboardInterrupt), stoppable():
        Dying()
        for _ in range(1000):
            time.sleep(0.01)
    with pytest.raises(KeyboardInterrupt), stoppable():
        try:
            signal.raise_signal(signal.SIGTERM)
        except KeyboardInterrupt:
            raise ImportError from None
