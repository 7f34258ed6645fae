"""Which controllers are filmed, and in which episodes."""

import numpy as np
import pytest

import animatry
from animatry.experiment.execution import filming
from animatry.experiment.execution.filming import filmed_generations
from tests.conftest import run


@pytest.mark.parametrize(
    ("last", "snapshots", "generations"),
    [
        (0, [], [0]),
        (3, [0, 3, 9], [0, 1, 2, 3]),
        (99, [], [0, 2, 5, 10, 20, 50, 99]),
        (999, [7, 500], [0, 7, 50, 100, 200, 500, 999]),
        (100, range(10, 100, 10), [0, 10, 30, 50, 70, 90, 100]),
    ],
)
def test_the_first_the_last_the_snapshots_and_round_numbers(last, snapshots, generations):
    assert filmed_generations(last, snapshots) == generations


def test_every_run_of_every_condition_is_filmed_in_the_same_episodes(project, tmp_path):
    results = run(project, tmp_path / "out")
    replays = [r for name in results.conditions for i in (0, 1) for r in results.replays(name, i)]
    starts = np.array([[film.activity[0, :2] for film in replay.films] for replay in replays])
    assert (starts == starts[0]).all()
    assert (starts[0, 0] != starts[0, 1]).all()
    ((first, second),) = {tuple(replay.episodes) for replay in replays}
    assert first != second

    *bests, champion = results.replays()
    assert champion.network == results.champion()
    assert {best.generation for best in bests} | {champion.generation} >= {0, 1, 2, 3, 5, 10, 11}
    stored = results.networks()
    for best in bests:
        fittest = stored.where((stored.generation == best.generation) & (stored.rank == 0))
        assert best.network == fittest.networks[0]

    other = run(project, tmp_path / "other", {"seed": 1, "runs": 1, "generations": 1})
    assert not {first, second} & set(other.replays()[-1].episodes)


def test_large_films_are_made_of_fewer_generations(project, tmp_path, monkeypatch):
    monkeypatch.setattr(filming, "_MOST_BYTES", 1)
    first, _, champion = run(project, tmp_path, {"runs": 1, "keep_every": 4}).replays()
    assert (first.generation, champion.is_champion, len(champion.films)) == (0, True, 2)


def test_of_listed_cases_the_first_and_the_last_are_filmed():
    (condition,) = animatry.Experiment(name="xor", task="xor").conditions.values()
    filmed, cases = filming.filmed_episodes(condition), animatry.engine.draw(condition.task)
    own = slice(filmed.fields.index("step"))
    assert np.array_equal(filmed.start[own], cases.start[own, [0, 3]])
    assert filmed.start[own].size
