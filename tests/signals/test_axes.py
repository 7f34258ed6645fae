"""The axes of an array are stated or plain, and never guessed."""

from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from animatry import phi

AXES = ("trial", "sample", "channel")
TRIALS = np.random.default_rng(0).normal(size=(4, 50, 3)).round(3)
ROWS = pd.DataFrame(TRIALS[0].T, ["Fz", "Cz", "Pz"])


@pytest.fixture
def sources(tmp_path):
    def sources(array):
        np.save(tmp_path / "a.npy", array)
        savemat(tmp_path / "a.mat", {"data": array})
        found = [array, array.tolist(), list(array), tmp_path / "a.npy", str(tmp_path / "a.mat")]
        if array.ndim == 2:
            np.savetxt(tmp_path / "a.txt", array)
            found += [tmp_path / "a.txt", pd.DataFrame(array)]
        return found

    return sources


@pytest.mark.parametrize("order", [*permutations(range(3)), (1, 2), (2, 1)], ids=str)
def test_stated_axes_in_any_order_and_any_source(sources, order):
    trials = TRIALS if 0 in order else TRIALS[:1]
    array = trials.transpose(order) if 0 in order else trials.transpose(0, *order)[0]
    expected = phi.estimate(list(trials[:, :, [2, 0]])).transitions
    for source in sources(array):
        found = phi.estimate(source, axes=",".join(AXES[axis] for axis in order), channels=[2, 0])
        assert np.array_equal(found.transitions, expected)


@pytest.mark.parametrize(
    "shape", [(3, 1000), (10, 8, 100), (64, 50), (5, 64, 50), (2, 12)], ids=str
)
def test_a_shape_that_is_not_plain_is_refused_whatever_the_channels(sources, shape):
    for source in sources(np.random.default_rng(0).normal(size=shape)):
        for channels in (None, [0, 1]):
            with pytest.raises(ValueError, match="--axes"):
                phi.from_recording(source, channels=channels)


@pytest.mark.parametrize("shape", [(3, 3), (20, 12), (640, 64), (30, 2, 3), (9, 700, 64)], ids=str)
def test_a_plain_shape_needs_no_axes(shape):
    found = phi.estimate(np.random.default_rng(0).normal(size=shape), channels=[0, 1])
    assert len(found.transitions) == np.prod(shape[:-2]) * (shape[-2] - 1)


def traits(kind, shape):
    """(trials, samples, channels), with something that each channel keeps in every trial."""
    data, own = np.random.default_rng(0).normal(size=shape), np.linspace(0, 1, shape[2])
    return {
        "mean": data + own,
        "scale": data * (1 + own),
        "memory": data + own * np.roll(data, 1, axis=1),
        "ring": data + np.roll(data, (1, 1), axis=(1, 2)),
    }[kind]


@pytest.mark.parametrize(
    ("kind", "trials", "channels"),
    [
        *product(["mean", "scale", "memory", "ring"], [12], [3]),
        *product(["mean", "scale", "memory"], [6, 20], [4]),
        ("scale", 20, 32),
    ],
)
def test_eeglabs_order_is_told_from_the_usual_one(kind, trials, channels):
    usual = traits(kind, (trials, 500, channels))
    assert phi.estimate(usual, channels=[0, 1]).trials == trials
    assert phi.estimate(traits(kind, (channels, 500, trials)), channels=[0, 1]).trials == channels
    with pytest.raises(ValueError, match=f'"channel,sample,trial" for {channels} channels'):
        phi.estimate(usual.T, channels=[0, 1])


def test_trials_of_different_lengths_with_a_row_for_each_channel(tmp_path):
    cells = np.empty(2, object)
    cells[0], cells[1] = TRIALS[0].T, TRIALS[1, :20].T
    savemat(tmp_path / "a.mat", {"trial": cells})
    for source in (list(cells), tmp_path / "a.mat"):
        assert len(phi.estimate(source, axes="channel,sample").transitions) == 49 + 19
        with pytest.raises(ValueError, match="--axes"):
            phi.estimate(source, channels=[0, 1])


@pytest.mark.parametrize(
    "text",
    [
        ROWS.to_csv(),
        ROWS.to_csv(header=False),
        ROWS.to_csv(index_label=False),
        "Pilot 3\n# rate 250\n" + ROWS.to_csv(sep=";", decimal=","),
        ROWS.set_axis(np.arange(50) / 250, axis=1).to_csv(index_label="time"),
    ],
    ids=["numbered", "bare", "R", "titled", "timed"],
)
def test_text_with_a_row_for_each_channel(tmp_path, text):
    (path := tmp_path / "a.csv").write_text(text)
    recording = phi.read_recording(path, axes="channel,sample")
    assert recording.labels == ("Fz", "Cz", "Pz")
    assert np.array_equal(recording.trials, TRIALS[:1])
    with pytest.raises(ValueError, match="--axes"):
        phi.read_recording(path, channels=[0, 1])


@pytest.mark.parametrize(
    ("data", "axes", "message"),
    [
        (TRIALS, "trial,sample,sample", "once each"),
        (TRIALS, "channel,sample", r"shape \(4, 50, 3\) cannot have"),
        (TRIALS[0], "trial,sample,channel", "cannot have"),
        (ROWS, "channel,sample,trial", "only two axes"),
    ],
    ids=["repeated", "too few", "too many", "table"],
)
def test_impossible_axes(data, axes, message):
    with pytest.raises(ValueError, match=message):
        phi.estimate(data, axes=axes)
