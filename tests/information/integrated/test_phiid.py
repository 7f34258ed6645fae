import json

import numpy as np
import pandas as pd
import pytest

from animatry.budget import OverBudget
from animatry.information import Covariances, Singular, integration, phiid, phiid_pairs
from tests.information.integrated import plain

SERIES = plain.simulated(4, 800, 0)
X, Y = SERIES[:, 0], SERIES[:, 1]


def test_two_unrelated_memories_have_synergy():
    memories = np.array([0.5, 0.8])
    found = phiid_pairs(Covariances(np.eye(2), np.diag(memories), np.eye(2)), unit="nats")
    assert found["sts"][0, 1] == pytest.approx(-np.log(1 - 0.5**2))
    assert found.phi_r[0, 1] == pytest.approx(0, abs=1e-12)


def test_a_copied_bit_is_one_bit_of_transfer():
    x = np.tile([0, 0, 0, 1, 0, 1, 1, 1], 51)[:401]  # Every run of three occurs equally often.
    found = phiid(x, np.resize([1, 0, 0, 0, 1, 0, 1, 1], 401), estimator="plugin")
    assert (found["xty"], found["ytx"], found.value) == pytest.approx((1, 0, 1), abs=1e-12)


@pytest.mark.parametrize("shrinkage", [None, "ledoit_wolf"])
def test_the_atoms_of_two_parts_sum_to_the_information_and_to_phi_r(shrinkage):
    found = phiid(SERIES[:, [0, 3, 2]], Y, 2, shrinkage=shrinkage)
    whole = integration(SERIES, "phi_r", 2, [[0, 2, 3], [1]], shrinkage=shrinkage)
    assert sum(found.values()) == pytest.approx(whole.information) == found.value
    assert found.phi_r == pytest.approx(whole.value)


def test_parts_are_counted_as_joint_symbols():
    bits = np.random.default_rng(0).integers(2, size=(4000, 3))
    bits[1:, 2] = bits[:-1, 0] ^ bits[:-1, 1]
    assert phiid(bits[:, :2], bits[:, 2], estimator="plugin")["xty"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("estimator", ["gaussian", "plugin"])
def test_all_pairs_are_each_pair_in_any_units(estimator):
    series = SERIES.copy()
    series[300] = np.nan
    trials = np.split(series, [100, 102])
    rescaled = [trial * [1e-9, -3, 1, 1e9] + [0, 5, -1, 0] for trial in trials]
    every = phiid_pairs(rescaled, 3, estimator=estimator)
    for x, y in zip(*np.nonzero(1 - np.eye(4)), strict=True):
        one = phiid(x, y, 3, data=trials, estimator=estimator)
        assert {atom: every[atom][x, y] for atom in every} == pytest.approx(dict(one), abs=1e-11)
    assert np.isnan(every["sts"].diagonal()).all() and every.rows == one.rows


def test_only_each_pair_need_have_full_rank():
    assert np.isfinite(phiid_pairs(SERIES - SERIES.mean(axis=1, keepdims=True))["sts"][0, 1])
    with pytest.warns(UserWarning, match="mostly bias"):
        assert phiid_pairs(SERIES[:7]).rows == 6
    with pytest.raises(Singular, match="channels B, E is constant"):
        phiid_pairs(np.c_[SERIES, -2 * Y])
    with pytest.warns(UserWarning, match="nearly singular") as caught:
        phiid_pairs(np.c_[SERIES, Y + 1e-4 * X[::-1]])
        phiid(Y, Y + 1e-4 * X[::-1])
    assert [warning.filename for warning in caught] == [__file__] * 2
    with pytest.raises(Singular, match=r"rounding.*channels B, E is constant"):
        phiid_pairs(np.c_[SERIES, Y.round(1)])
    with pytest.raises(Singular, match=r"rounding.*channels x\[1\], y is constant"):
        phiid(SERIES[:, :3], Y.round(1))


def test_symbols_are_counted_as_they_are_and_not_cut():
    x, y = np.arange(1201) % 4, np.arange(1201) % 3
    assert phiid(x, y, estimator="discrete").value == pytest.approx(np.log2(12))
    with pytest.raises(ValueError, match="continuous"):
        phiid(X, Y, estimator="discrete")
    with pytest.raises(ValueError, match="two values"):
        phiid_pairs(np.c_[x, y], estimator="discrete")


def test_what_cannot_be_decomposed_is_refused():
    for call, message in [
        (lambda: phiid(X, X), "singular"),
        (lambda: phiid(X, 0 * Y), "channel y is constant"),
        (lambda: phiid(X, Y[1:]), "line up"),
        (lambda: phiid(X[:5], Y[:5]), "too few samples"),
        (lambda: phiid(X, Y, estimator="ksg"), "estimator must be"),
        (lambda: phiid(X, Y, estimator="plugin", shrinkage=0.1), "shrinkage is for"),
        (lambda: phiid_pairs(SERIES, channels=[1]), "two channels"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(OverBudget):
        phiid_pairs(SERIES, surrogates=10**9)
    with pytest.raises(KeyError, match="there are rtr"):
        phiid(X, Y)["synergy"]


def test_a_pair_prints_converts_and_plots_with_its_baseline():
    found = phiid(X, Y, surrogates=19)
    assert found.baselines["xts"].values.std() > 0
    assert found.baselines["sts"].mean > found["sts"] / 2  # Shifting keeps each one's memory.
    assert f"{found['sts']:.6f}" in str(found)
    assert json.loads(found.to_json())["atoms"] == dict(found)
    assert found.to_frame().set_index("atom")["value"].to_dict() == dict(found)
    assert [bar.get_width() for bar in found.plot().containers[0]] == list(found.values())


def test_all_pairs_print_convert_and_plot_with_their_baselines():
    every = phiid_pairs(pd.DataFrame(SERIES[:, :2], columns=["Fz", "Cz"]), surrogates=9)
    one = phiid(X, Y, surrogates=9).baselines["xty"]
    assert (every.baselines["xty"][0, 1], every.p["xty"][0, 1]) == pytest.approx((one.mean, one.p))
    row = every.to_frame().iloc[0]
    assert (row["x"], row["y"], row["xty"]) == ("Fz", "Cz", every["ytx"][1, 0])
    assert json.loads(every.to_json())["atoms"]["sts"][0] == [None, every["sts"][0, 1]]
    assert "2 channels" in str(every)
    assert every.plot(atom="xty").images[0].get_array()[0, 1] == every["xty"][0, 1]


def test_mne_objects_files_and_times_are_taken(tmp_path):
    mne = pytest.importorskip("mne")
    names = [f"e{channel}" for channel in range(SERIES.shape[1])]
    raw = mne.io.RawArray(1e-6 * SERIES.T, mne.create_info(names, 250, "eeg"), verbose=False)
    np.save(file := tmp_path / "series.npy", SERIES)
    for call in integration, phiid_pairs:
        expected = call(SERIES, lag=2).to_frame().select_dtypes("number").to_numpy()
        for found in call(raw, lag="8 ms"), call(file, lag="8 ms", rate=250):
            assert found.to_frame().select_dtypes("number").to_numpy() == pytest.approx(expected)
    x, y = SERIES.T[:2]
    for found in phiid("e0", "e1", "8 ms", data=raw), phiid(x, y, "8 ms", rate=250):
        assert dict(found) == pytest.approx(dict(phiid(x, y, 2)))
