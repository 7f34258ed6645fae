"""The shipped predictor does what its page says, on fewer attempts."""

from pathlib import Path

import pytest

from animatry import Experiment, load_controller
from animatry.measures import prediction
from animatry.tasks import Reaching
from examples.best_predictor import speeds, velocity

EXAMPLES = Path(__file__).parents[2] / "examples"
ARM = load_controller(EXAMPLES / "best_predictor.json")


def test_it_has_the_recipes_brain_and_world():
    (recipe,) = Experiment.load(EXAMPLES / "best_predictor/experiment.toml").conditions.values()
    assert ARM.architecture.brain == recipe.controller
    assert (
        Reaching.restore({k: v for k, v in ARM.about["task"].items() if k != "name"}) == recipe.task
    )


def test_it_passes_the_prediction_controls():
    assert prediction(Reaching(), [ARM], episodes=50)["predictive"].item() == 1


@pytest.mark.slow
def test_it_keeps_up_at_every_speed_and_a_fixed_lead_does_not():
    table = speeds.by_speed([ARM, ARM.clamp({"r": 0.0})], [0.5, 1, 1.6], [20, 40], episodes=200)
    extrapolator, fixed, arm, _ = table.to_numpy().T
    assert (arm > 0.75 * extrapolator).all()
    assert (fixed / extrapolator).max() == pytest.approx(1, abs=0.01)
    assert (fixed / extrapolator).min() < 0.01
    assert speeds.verdicts(table)["succeeds"].tolist() == [True, False]


@pytest.mark.slow
def test_velocity_is_read_from_its_units_and_not_from_its_inputs():
    watching = velocity.decoding(ARM, *velocity.signals(ARM, episodes=40)).loc["watching"]
    assert watching["units, linear"] > 0.85
    assert watching[["inputs, linear", "inputs, trees"]].max() < 0.4
    assert watching["best of 5 random brains"] < 0.6


@pytest.mark.slow
def test_clamping_its_units_removes_the_lead_unless_they_hold_the_right_velocity():
    free, at_zero, at_own, at_others, *_ = velocity.clamping(ARM, episodes=30).itertuples()
    assert [free.lead, at_zero.lead, at_own.lead] == pytest.approx([1, 0, 1], abs=0.3)
    assert at_own.on_target > 4 * max(at_zero.on_target, at_others.on_target)
