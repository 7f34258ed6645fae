import numpy as np
import pytest

import animatry
from animatry.experiment.execution.stagnation import stagnation

STEPS = np.arange(200)
FLAT, CLIMB = np.zeros(200), np.minimum(STEPS, 5) / 5
NOISE = np.random.default_rng(0).normal(size=(3, 200))


@pytest.mark.parametrize(
    ("best", "mean", "validated", "goal_missed", "told"),
    [
        pytest.param(CLIMB, CLIMB, CLIMB * 0, False, "nothing to go by", id="ties that drift"),
        pytest.param(FLAT[:9], FLAT[:9], FLAT[:9], False, "", id="too short to tell"),
        pytest.param(CLIMB[::-1] < 1, FLAT, FLAT, False, "", id="ties, then a late rise"),
        pytest.param(CLIMB, CLIMB - (STEPS < 9), CLIMB, False, "", id="converged, then ties"),
        pytest.param(CLIMB, CLIMB / 2, CLIMB, True, "", id="rose, and short of its goal"),
        pytest.param(FLAT + 2, CLIMB, FLAT + 2, False, "", id="solved at the start"),
        pytest.param(FLAT + 2, CLIMB, FLAT + 2, True, "stagnant", id="stuck short of its goal"),
        pytest.param(FLAT + 1, CLIMB, FLAT + 1, False, "stagnant", id="no variation"),
        pytest.param(NOISE[0] + 9, *NOISE[1:], False, "stagnant", id="only noise"),
        pytest.param(NOISE[0] + 9, NOISE[1], CLIMB, False, "", id="a rise that noise hides"),
        pytest.param(FLAT + 1, FLAT, FLAT + np.nan, False, "stagnant", id="never validated"),
    ],
)
def test_only_a_run_that_got_nowhere_is_told_of(best, mean, validated, goal_missed, told):
    columns = {"best_fitness": 1.0 * best, "mean_fitness": mean}
    notes = stagnation(columns | {"best_validation_fitness": validated}, goal_missed)
    assert [told in note for note in notes] == [True] * bool(told)


def test_the_notes_reach_the_table_and_a_solved_run_has_none(tmp_path):
    frozen = {"name": "ga", "population": 8, "sigma_max": 1e-30, "sigma_min": 1e-30, "children": 0}
    conditions = {
        "solved": {},
        "level": {"fitness": "1 + 0 * error"},
        "at random": {"fitness": "1 + 0 * error", "selection": "random"},
        "frozen": {"optimiser": frozen},
    }
    experiment = animatry.Experiment(task="xor", runs=1, generations=120, conditions=conditions)
    with pytest.warns(UserWarning, match="in 1 of the runs"):
        results = animatry.run(experiment, tmp_path, workers=1, report=False, progress=False)
    notes = results.runs.set_index("condition")["note"]
    assert results.champions["error"][0] < 0.01
    assert notes["solved"] == notes["at random"] == ""
    assert "nothing to go by" in notes["level"]
    assert "stagnant" in notes["frozen"]
