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


def test_new_phases_add_no_step_from_a_trials_end_to_its_start():
    smooth = np.sin(np.arange(12)[:, None] / 6 + 9 * NOISE[:, :10].reshape(-1, 1, 3))
    found = phi.estimate(list(smooth))
    made = [switches(phi.surrogate(found, seed, "phase")) for seed in range(5)]
    assert np.mean(made) == pytest.approx(switches(found), rel=0.25)


def switches(found):
    return np.bitwise_count(found.transitions // 8 ^ found.transitions % 8).sum()


def test_a_baseline_keeps_trials_whole():
    """Each channel keeps one value through a trial, so every state must last for whole trials."""
    trials = [np.tile(offsets, (8, 1)) for offsets in NOISE[:, 0]] + [NOISE[0, :2]]
    found = phi.estimate(trials, threshold=0)
    for seed in range(3):
        made = phi.surrogate(found, seed)
        assert not np.ptp(made.transitions[:140].reshape(20, 7), axis=1).any()
        assert (made.transitions != found.transitions).any() and switches(made) == switches(found)
    offsets = NOISE[:10, :50] + 3 * NOISE[10:, :1]
    found, rng = phi.estimate(list(offsets)), np.random.default_rng(0).spawn(3)[0]
    first = phi.time_average(phi.surrogate(found.canonical, rng)).phi
    assert analyse(offsets, "shift").surrogates[0] == first


def test_a_kind_that_cannot_be_made_is_refused():
    with pytest.raises(ValueError, match="at least 4 trials"):
        analyse(RING[:1], "trials")
    with pytest.raises(ValueError, match='must be "shift"'):
        analyse(RING, "random")
