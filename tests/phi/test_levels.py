"""Recordings that are cut into more than two levels."""

import json
from collections import Counter

import numpy as np
import pytest

from animatry import phi
from animatry.budget import OverBudget
from animatry.phi.tpms import value_table

QUICK = {"measure": "iit4", "surrogates": 19, "resamples": 4, "workers": 1}
NOISE = np.random.default_rng(0).normal(size=(900, 2))


def ternary(rule, steps=900, n=2):
    """A run of units with three states, which follow a rule nine times in ten."""
    rng = np.random.default_rng(1)
    rows = rng.integers(3, size=(steps, n))
    for step, obey in enumerate(rng.random((steps - 1, n)) < 0.9):
        rows[step + 1] = np.where(obey, rule(*rows[step]), rows[step + 1])
    return rows


def test_transitions_are_counted_as_by_hand():
    found = phi.estimate(NOISE, levels=(3, 4), lag=2)
    ranks = NOISE.argsort(axis=0).argsort(axis=0)
    states = ranks[:, 0] // 300 + 3 * (ranks[:, 1] // 225)
    assert found.sizes == (3, 4)
    assert {tuple(at): found.counts[tuple(at)] for at in np.argwhere(found.counts)} == Counter(
        zip(states[:-2], states[2:], strict=True)
    )
    after = states[2:][states[:-2] == 5]
    assert found.tpm[5, 0].tolist() == pytest.approx([*np.bincount(after % 3) / len(after), 0])
    assert found.tpm[5, 1] == pytest.approx(np.bincount(after // 3) / len(after))
    again = phi.estimate(NOISE, levels=(3, 4), lag=2, threshold=found.thresholds)
    assert (again.counts == found.counts).all()


def test_a_channel_gets_no_more_levels_than_it_has_values():
    rare = np.tile([0] * 17 + [5, 0, 7], 45)
    floored = np.maximum(NOISE[:, 1], 1)
    found = phi.estimate(np.column_stack([rare, NOISE[:, 0] > 0, floored, rare * 0]), levels=3)
    assert (found.sizes, found.constant) == ((3, 2, 2, 2), ("D",))
    assert found.to_dict()["thresholds"][:2] == [[2.5, 6], [0.5]]
    assert "A: 3, cut at 2.5, 6; B: 2, cut at 0.5" in repr(found)
    assert phi.estimate(NOISE > 0, levels=5).tpm.tolist() == phi.estimate(NOISE > 0).tpm.tolist()


@pytest.mark.parametrize("levels", [3, 4, 6])
@pytest.mark.parametrize("unseen", ["uniform", "off"])
def test_which_way_up_a_channel_is_changes_nothing(levels, unseen):
    rng = np.random.default_rng(levels)
    for steps in range(7, 19):
        for values in rng.normal(size=(steps, 2)), rng.integers(-3, 4, (steps, 2)):
            mirrored = np.column_stack([-values[:, 0], np.ones(steps), values[:, 1]])
            one, other = (
                phi.estimate(each, levels=levels, unseen=unseen).canonical
                for each in (values, mirrored)
            )
            assert one.transitions.tolist() == other.transitions.tolist()
            assert one.tpm.tolist() == other.tpm.tolist()


def test_no_rule_for_unseen_states_invents_a_level():
    trial, options = [(0, 0), (1, 2), (1, 1), (1, 0)], {"levels": 3, "threshold": (0.5, 1.5)}
    assert phi.estimate(trial, **options).tpm[2].tolist() == [[0.5, 0.5, 0], [1 / 3] * 3]
    assert phi.estimate(trial, unseen="off", **options).tpm[2].tolist() == [[0, 1, 0], [1, 0, 0]]


@pytest.mark.parametrize("kind", ["shift", "trials", "phase"])
def test_surrogates_keep_each_channels_time_at_each_level(kind):
    trials = np.split(np.exp(NOISE), 9)
    found = phi.estimate(trials, levels=3, threshold=[(0.5, 3), (0.001, 1)])
    made = phi.surrogate(found, 0, kind)
    assert (made.counts != found.counts).any()
    for level in value_table((3, 3)).T:
        shares = [np.bincount(level, each.occupancy) for each in (made, found)]
        assert shares[0] == pytest.approx(shares[1], abs=0.01)


def test_a_loop_of_ternary_units_is_integrated_and_a_chain_is_not():
    loop = phi.from_recording(ternary(lambda a, b: (b, a), 6000), levels=3, **QUICK)
    a, b = value_table((3, 3)).T
    tpm = phi.as_tpm([0.9 * np.eye(3)[x] + 0.1 / 3 for x in (b, a)], sizes=3)
    assert loop.estimate.tpm == pytest.approx(tpm, abs=0.04)
    # In the exact loop, cutting one way ties with cutting both. Any noise breaks that tie.
    true = phi.iit4(tpm, (0, 0), sizes=3).under_cut("A").phi
    assert loop.phi == pytest.approx(true, rel=0.03)
    assert loop.baseline < 0.01 * true
    assert loop.integrated
    assert loop.to_frame().state.tolist()[:4] == ["00", "10", "20", "01"]
    assert json.loads(loop.to_json())["sizes"] == [3, 3]
    assert "levels" in repr(loop)

    # No linear test would see these sums.
    sums = ternary(lambda a, b: ((a + b) % 3, (a + 2 * b) % 3))
    assert phi.from_recording(sums, levels=3, state=(2, 1), **QUICK).integrated
    chain = phi.from_recording(ternary(lambda a, b: ((a + 1) % 3, a)), levels=3, **QUICK)
    assert not chain.integrated
    assert not phi.from_recording(NOISE, levels=3, **QUICK).integrated


def test_a_shared_source_that_was_cut_beforehand_is_not_taken_for_units():
    shared = np.convolve(np.random.default_rng(2).normal(size=900), np.ones(6), "same")
    split = np.digitize(shared[:, None] + NOISE, (-1, 1))
    result = phi.from_recording(split, levels=3, **QUICK)
    assert not result.integrated
    assert "split signals" in result.verdict


def test_more_than_eight_channels_are_counted():
    values = np.random.default_rng(0).integers(2, size=(50, 9))
    states = values @ (1 << np.arange(9))
    assert phi.estimate(values).transitions.tolist() == (states[:-1] * 512 + states[1:]).tolist()
    with pytest.raises(OverBudget, match=r"9 channels.*fewer levels=.*gigabytes="):
        phi.estimate(values, levels=4)
    # One value of φ_s for each surrogate is quick, but the test of influence is not.
    with pytest.raises(OverBudget):
        phi.from_recording(values, state=values[0], hours=0.005, **QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"levels": 1}, "at least 2"),
        ({"levels": (3, 3, 3)}, "each of the 2 channels"),
        ({"levels": 3, "threshold": "mean"}, "cut at quantiles"),
        ({"levels": 3, "threshold": 0}, r"need \[2, 2\] rising"),
        ({"levels": 3, "threshold": (1, 0)}, r"need \[2, 2\] rising"),
        ({"levels": 3}, "IIT 3.0 takes only units with two states"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        phi.from_recording(NOISE, **options)
