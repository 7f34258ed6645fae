import re
import time

import numpy as np
import pytest
from rich.console import Console

import animatry
from animatry.api import experiments, progress
from animatry.api.curves import Curves
from animatry.formatting import brief


@pytest.fixture(autouse=True)
def _hurry(monkeypatch):
    monkeypatch.setattr(progress, "_TICK_SECONDS", 0.005)
    monkeypatch.setattr(progress, "_LOG_SECONDS", 0.01)
    monkeypatch.delenv("FORCE_COLOR", raising=False)


def next_line(capsys):
    deadline = time.monotonic() + 10
    while not (text := capsys.readouterr().err) and time.monotonic() < deadline:
        time.sleep(0.005)
    return text


@pytest.mark.parametrize("shares", [[], [0.25, 0.5]])
def test_a_log_says_when_nothing_finishes(capsys, monkeypatch, shares):
    monkeypatch.setattr(progress, "_STALL_SECONDS", 0.0)
    with progress.progress_bar("{a} [b]", True, Curves([])) as watch:
        for share in shares:
            watch(share)
        line = next_line(capsys)
    assert line.startswith("{a} [b]: ")
    assert "no generation has finished for 0:00:0" in line
    assert "compiles" not in line


def test_a_log_gives_the_time_left_while_generations_finish(capsys):
    with progress.progress_bar("run", True, Curves([])) as watch:
        watch(0.25)
        watch(0.5)
        next_line(capsys)
        assert next_line(capsys).startswith("run: 50%, about 0:00:0")


def test_a_hidden_bar_writes_nothing(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_STALL_SECONDS", 0.0)
    with progress.progress_bar("run", False, Curves([])):
        time.sleep(0.05)
    assert capsys.readouterr() == ("", "")


@pytest.fixture
def watched(tmp_path, monkeypatch):
    """Runs an experiment, and gives its results and the curves that it showed."""

    def run(**settings):
        shown = []
        monkeypatch.setattr(
            experiments, "Curves", lambda runs: shown.append(Curves(runs)) or shown[0]
        )
        experiment = animatry.Experiment(name="xor", task="xor", runs=2, **settings)
        return animatry.run(experiment, tmp_path, workers=1, report=False), shown[0]

    return run


def drawn(curves, **screen):
    with (console := Console(**screen)).capture() as capture:
        console.print(curves)
    return capture.get().splitlines()


@pytest.mark.parametrize("generations", [1, 5, 40])
def test_each_condition_shows_its_mean_best_fitness(watched, capsys, generations):
    conditions = {"few": {"optimiser.population": 4}, "many": {"optimiser.population": 60}}
    results, curves = watched(generations=generations, conditions=conditions, optimiser="ga")
    means = results.generations.groupby(["condition", "generation"])["best_fitness"].mean()
    heading, *rows = drawn(curves, width=80)
    for row, name in zip(rows, conditions, strict=True):
        title, line, first, latest, done = row.split()
        assert (title, len(line), done) == (name, 32, "2/2")
        assert (first, latest) == (brief(means[name].iloc[0]), brief(means[name].iloc[-1]))
        assert f"{name}: {latest}" in str(curves)
    assert ["█" in row for row in rows] == [False, True], "they share a scale"
    logged = capsys.readouterr().err
    assert heading.split() in [line.split() for line in logged.splitlines()]
    assert logged.endswith("2/2\n")


def test_a_run_that_stops_at_its_goal_still_counts(watched):
    results, curves = watched(generations=500, stop_at=3.2)
    lasts = results.generations.groupby("run").last()
    assert lasts["generation"].max() < 499
    assert str(curves).endswith(brief(np.mean(lasts["best_fitness"])))


def test_a_short_terminal_says_what_it_leaves_out(watched):
    _, curves = watched(generations=2, grid={"optimiser.population": list(range(4, 14))})
    lines = drawn(curves, width=80, height=8)
    assert len(lines) == 6
    assert lines[-1] == "and 6 more conditions"
    assert re.fullmatch(r"Best fitness: (population=\d+: [\d.]+; ){8}and 2 more", str(curves))


def test_a_long_name_is_never_cropped_to_read_as_another(watched):
    names = [f"recurrent, with a delay of {delay}" for delay in (2, 20)]
    _, curves = watched(generations=2, conditions={name: {} for name in names})
    assert [row.split("  ")[0] for row in drawn(curves, width=80)[1:]] == names
    assert "20" in " ".join(drawn(curves, width=60)).split()
