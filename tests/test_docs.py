"""The manual's examples, and those in examples/, run as a reader would run them."""

import re
import runpy
import shlex
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from typer.testing import CliRunner

from animatry import Experiment, check
from animatry.cli import app
from tests.conftest import slow

ROOT = Path(__file__).parent.parent
TINY = "--set generations=2 --set episodes=16 --set validation_episodes=16 --set test_episodes=16"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize(
    "page",
    [
        slow("first-experiment"),
        "tasks",
        slow("brains"),
        slow("experiments"),
        slow("results"),
        "report",
        slow("measures"),
        slow("information"),
        "integration",
        "networks",
        "optimisers",
        "selection",
        "own-optimiser",
    ],
)
def test_a_page_works_when_followed(page):
    names = {"__name__": "__main__"}
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / f"docs/{page}.md").read_text("utf-8"), re.S)
    assert blocks
    for language, text in blocks:
        if language == "python":
            exec(text, names)
        elif language == "toml":
            file = Path("puck" if Path("puck").exists() else ".", "shown.toml")
            file.write_text(text, "utf-8")
            assert Experiment.load(file).conditions
        else:
            for line in text.splitlines():
                line += f" {TINY} --workers 1" if line.startswith("animatry run") else ""
                result = CliRunner().invoke(app, shlex.split(line)[1:])
                assert result.exit_code == 0, result.output


@pytest.mark.parametrize(
    ("script", "shows"),
    [("own_loop", "explains"), slow("sweep", "p_holm"), slow("dissect", "random_change")],
)
def test_an_example_runs(script, shows, capsys):
    runpy.run_path(str(ROOT / f"examples/{script}.py"), run_name="__main__")
    assert shows in capsys.readouterr().out


@pytest.mark.slow
def test_the_spiking_example_evolves_and_is_dissected(capsys):
    file = ROOT / "examples/spiking.py"
    check(file)
    runpy.run_path(str(file))["main"](generations=10, population=10, steps=50)
    shown = capsys.readouterr().out
    first, last = map(int, re.findall(r"balances for (\d+)", shown))
    assert last > first
    assert re.search(r"spike\[\d\] [.|]*\|", shown)
    assert "long_angle" in shown


@pytest.mark.slow
def test_the_foraging_example_evolves_and_is_drawn(capsys):
    file = ROOT / "examples/foraging.py"
    check(file)
    runpy.run_path(str(file))["main"](generations=15, population=12, episodes=8, steps=40)
    first, last = map(float, re.findall(r"eats ([\d.]+\d)", capsys.readouterr().out))
    assert last > first
    assert Path("foraging.gif").read_bytes().startswith(b"GIF")


@pytest.mark.slow
def test_the_notebook_runs_in_jupyter_and_shows_its_fitness_as_it_evolves():
    notebook, updates = nbformat.read(ROOT / "examples/remember.ipynb", 4), []

    class Client(NotebookClient):
        def process_message(self, message, *rest):
            if message["msg_type"] == "update_display_data":
                updates.append(message["content"]["data"]["text/html"])
            return super().process_message(message, *rest)

    Client(notebook).execute()
    assert Path("results/remember/tables/champions.csv").read_text().count("\n") == 13
    assert "recurrent, steps=40" in updates[-1]
    assert updates[-1].count("2/2") == 6
    assert any("best fitness" in update and update.count("2/2") < 6 for update in updates)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if "Warning" in output.get("text", "")]


def test_the_settings_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_settings.py"))["page"]()
    assert page == (ROOT / "docs/settings.md").read_text("utf-8"), "run docs/make_settings.py"


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"
