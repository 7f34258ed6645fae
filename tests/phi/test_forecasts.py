"""What a call is expected to take, without making it."""

import pickle
from functools import partial

import numpy as np
import pytest

from animatry import phi
from animatry.budget import Budget, Cost, OverBudget, forecast


def in_stages(*seconds):
    """A call that learns a greater cost after each stage, and the stages that it was let into."""
    entered = []

    def call(**limits):
        for each in seconds:
            Budget(**limits).require(Cost(each, 9e6), "it", "Ask less", at_least=each < seconds[-1])
            entered.append(each)

    return call, entered


def test_a_forecast_does_only_the_short_stages():
    call, entered = in_stages(0.1, 1, 500)
    assert (forecast(call), set(entered)) == ((Cost(500, 9e6), False), {0.1, 1})
    call, entered = in_stages(0.1, 60, 500)
    assert (forecast(call), set(entered)) == ((Cost(60, 9e6), True), {0.1})


def test_a_refusal_keeps_its_estimate_between_processes():
    with pytest.raises(OverBudget, match="or more, and the budget") as caught:
        in_stages(7200, 8000)[0]()
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.cost.seconds, copy.at_least) == (7200, True)


@pytest.mark.parametrize("options", [{}, {"over": "boxes"}, {"by": "iit4"}])
def test_a_search_runs_within_its_forecast_and_not_within_half(options):
    tpm = np.random.default_rng(0).random((32, 5))
    search = partial(phi.best_grain, tpm, (0,) * 5, **options)
    cost, at_least = forecast(search)
    assert not at_least
    assert search(hours=1.01 * cost.seconds / 3600).candidates
    with pytest.raises(OverBudget):
        search(hours=0.5 * cost.seconds / 3600)


def test_a_box_of_very_many_steps_is_refused_before_any_are_run():
    tpm = np.random.default_rng(0).random((64, 6))
    boxes = [{"units": [0, 1, 2], "output": 2}, {"units": [3, 4, 5], "output": 5}]
    with pytest.raises(phi.OverBudget):
        phi.macro(tpm, [0] * 6, boxes=boxes, steps=10**9)


def test_a_search_of_boxes_is_not_charged_for_those_that_sparse_wiring_settles():
    ring = phi.tpm_from_weights(np.roll(np.eye(6), 1, axis=1))
    dense = np.random.default_rng(0).random((64, 6))
    options = {"over": "boxes", "hours": 0.06 / 3600}
    assert (
        phi.best_grain(ring, [0] * 6, **options).value
        == phi.best_grain(ring, [0] * 6, over="boxes").value
    )
    with pytest.raises(phi.OverBudget):
        phi.best_grain(dense, [0] * 6, **options)


@pytest.mark.parametrize("measure", ["iit3", "iit4"])
def test_a_mechanism_is_held_to_the_budget_of_its_inspection(measure):
    tpm = np.random.default_rng(0).random((256, 8))
    inside = phi.inspect(tpm, [0] * 8, measure=measure, hours=1e-8)
    with pytest.raises(phi.OverBudget):
        inside.minimum_partition("effect", range(8))
