"""Each kind of surrogate, as the baseline of a recording."""

import numpy as np
import pytest

from animatry import phi

NOISE = np.random.default_rng(0).normal(size=(20, 60, 3))
RING = NOISE.copy()
for step in range(1, 60):
    RING[:, step] += 0.6 * RING[:, step - 1][:, [2, 0, 1]]


def scrambled(trials, rng):
    return [rng.permuted(trial, axis=0) for trial in trials]


def analyse(trials, surrogate):
    return phi.from_recording(list(trials), surrogate=surrogate, surrogates=19, resamples=0)


@pytest.mark.parametrize("kind", ["shift", "trials", "phase", scrambled])
def test_a_ring_beats_each_baseline(kind):
    result = analyse(RING, kind)
    assert result.p == 0.05
    assert result.baseline == pytest.approx(analyse(NOISE, kind).baseline, abs=0.02)
    assert result.to_dict()["surrogate"] == getattr(kind, "__name__", kind)


@pytest.mark.parametrize("kind", ["trials", "phase"])
def test_neither_a_sign_nor_a_constant_channel_changes_a_baseline(kind):
    skewed = np.exp(RING)
    changed = np.dstack([np.ones((20, 60)), skewed * [1, -1, 1]])
    np.testing.assert_array_equal(
        analyse(changed, kind).surrogates, analyse(skewed, kind).surrogates
    )


def test_only_shuffled_trials_keep_an_evoked_response():
    evoked = NOISE + 2 * np.sin(np.arange(60) / 3)[:, None]
    assert analyse(evoked, "shift").p == 0.05
    assert analyse(evoked, "trials").p > 0.05


def test_new_phases_leave_a_skewed_channel_on_for_as_long():
    found = phi.estimate(np.exp(2 * NOISE.reshape(-1, 3)))
    made = phi.surrogate(found, kind="phase")
    assert made.occupancy[1::2].sum() == pytest.approx(0.5, abs=0.002)


def test_a_kind_that_cannot_be_made_is_refused():
    with pytest.raises(ValueError, match="at least 4 trials"):
        analyse(RING[:1], "trials")
    with pytest.raises(ValueError, match='must be "shift"'):
        analyse(RING, "random")
