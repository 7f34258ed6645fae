"""Each kind of surrogate keeps what it promises, and loses the relation between the parts."""

import tracemalloc

import numpy as np
import pytest

from animatry.signals import surrogates

KINDS = list(surrogates.KINDS)


def make(trials, kind, parts=None, seed=0):
    return surrogates.make(trials, kind, np.random.default_rng(seed), parts)


def copies(lengths, channels=3, gaps=0.0):
    """Trials whose channels are all the same noise."""
    rng = np.random.default_rng(1)
    trials = [np.repeat(rng.normal(size=(length, 1)), channels, axis=1) for length in lengths]
    for trial in trials:
        trial[rng.random(len(trial)) < gaps] = np.nan
    return trials


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("lengths", [[101] * 30, [0, 1, *range(60, 120, 2)]])
def test_parts_lose_their_relation_and_keep_their_shapes_and_gaps(kind, lengths, gaps):
    trials = copies(lengths, 4, gaps)
    before = np.concatenate(trials)
    made = make(trials, kind, [[0, 2], [1]])
    after = np.concatenate(made)
    assert [trial.shape for trial in made] == [trial.shape for trial in trials]
    np.testing.assert_array_equal(np.concatenate(trials), before)
    np.testing.assert_array_equal(np.isnan(after), np.isnan(before))
    np.testing.assert_array_equal(after[:, 0], after[:, 2])
    np.testing.assert_array_equal(after[:, 3], before[:, 3])
    related = np.corrcoef(after[~np.isnan(after[:, 0])][:, [0, 1, 3]].T)
    assert np.abs(related - np.eye(3)).max() < 0.25
    if kind != "phase":
        np.testing.assert_array_equal(np.sort(after, axis=0), np.sort(before, axis=0))


def test_a_shift_rotates_each_trial():
    trials = [np.arange(length)[:, None] + 100 * length for length in (9, 20)]
    for trial, made in zip(trials, make(trials, "shift"), strict=True):
        assert made.dtype == trial.dtype
        assert (np.roll(made, -made.argmin()) == trial).all()


def test_shuffled_trials_keep_their_times_and_are_seldom_joined():
    lengths = range(10, 40)
    trials = [np.c_[np.arange(length), np.full(length, length)] for length in lengths]
    made = make(trials, "trials", [[0, 1]])
    assert all((trial[:, 0] == np.arange(len(trial))).all() for trial in made)
    assert 0 < sum(np.count_nonzero(np.diff(trial[:, 1])) for trial in made) < len(lengths)


@pytest.mark.parametrize("length", [64, 65])
def test_new_phases_keep_each_spectrum_and_a_constant(length):
    trial = np.c_[np.random.default_rng(0).normal(3, size=length), np.full(length, 0.1)]
    (made,) = make([trial], "phase")
    np.testing.assert_allclose(abs(np.fft.rfft(made[:, 0])), abs(np.fft.rfft(trial[:, 0])))
    assert made[:, 0].mean() == pytest.approx(trial[:, 0].mean())
    assert (made[:, 1] == 0.1).all()


def test_a_users_function_may_work_in_place():
    def backwards(trials, rng):
        for trial in trials:
            trial[:, 0] = trial[::-1, 0].copy()
        return trials

    trials = copies([10])
    assert (make(trials, backwards)[0][:, 0] == trials[0][::-1, 0]).all()
    assert (trials[0][:, 0] == trials[0][:, 1]).all()
    assert surrogates.name(backwards) == "backwards"


@pytest.mark.parametrize(
    ("trials", "kind", "parts", "message"),
    [
        (copies([50] * 3), "trials", None, "at least 4 trials"),
        (copies([500, 9, 9, 9, 9]), "trials", None, "at least 4 trials"),
        (copies([2] * 50), "shift", None, "too short"),
        (copies([2] * 50), "phase", None, "too short"),
        ([copies([50])[0] > 0], "phase", None, "only two values"),
        (copies([50]), "shuffle", None, "must be"),
        (copies([50]), "shift", [[0, 1], [1]], "none of them twice"),
        (copies([50]), "shift", [[3]], "from 0 to 2"),
        (copies([50]), lambda trials, rng: [trials[0][1:]], None, "shapes that it was given"),
        (copies([50]), lambda trials, rng: None, None, "shapes that it was given"),
        ([], "shift", None, "list of"),
    ],
)
def test_refusals(trials, kind, parts, message):
    with pytest.raises(ValueError, match=message):
        make(trials, kind, parts)


@pytest.mark.parametrize("kind", KINDS)
def test_one_more_copy_is_held(kind):
    trials = copies([1000] * 4, 128)
    make(trials[:4], kind, [[0]])
    tracemalloc.start()
    make(trials, kind)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.2 * sum(trial.nbytes for trial in trials)
