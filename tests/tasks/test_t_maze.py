"""The T-maze of examples/, against the rewards that scripted agents must expect."""

from pathlib import Path

import numpy as np
import pytest

from animatry import Script, evaluate
from animatry.brains import Plastic
from examples.t_maze import TMaze, main


def explore(task, s, inputs):
    """Keeps to an end, and tries the next if it pays little."""
    junction, end, home, reward = inputs
    s.passed = np.where(home > 0, 0, s.passed + junction)
    right = np.floor(s.aim / 2 ** (task.junctions - s.passed)) % 2
    s.aim = (s.aim + s.learns * end * (reward < 0.5)) % 2**task.junctions
    return (junction * (2 * right - 1) + s.swerve,)


def rewards(junctions, learns, swerve=0.0):
    agent = Script(explore, memory={"aim": 0.0, "passed": 0.0, "learns": learns, "swerve": swerve})
    return evaluate(TMaze(junctions=junctions), agent, episodes=2000, workers=1)["reward"][0]


@pytest.mark.parametrize(("junctions", "fixed", "perfect"), [(1, 60, 98.8), (2, 80, 194.0)])
def test_agents_expect_their_bounds(junctions, fixed, perfect):
    for learns, bound in (0.0, fixed), (1.0, perfect):
        found = rewards(junctions, learns)
        assert found.mean() == pytest.approx(bound, abs=3.5 * found.std() / len(found) ** 0.5)


def test_a_turn_in_a_corridor_is_a_crash():
    assert rewards(1, 0.0, swerve=0.5) == pytest.approx(-40, abs=1e-3)


@pytest.mark.slow
def test_the_example_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setattr("examples.t_maze.BRAINS", {"smallest": Plastic(modulatory=0)})
    main(generations=1, runs=1, population=4, workers=1)
    assert "smallest" in capsys.readouterr().out
    assert Path("t-maze.png").read_bytes().startswith(b"\x89PNG")
