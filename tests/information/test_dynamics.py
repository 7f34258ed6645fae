import json
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from scipy.signal import butter, sosfilt

from animatry import information as inf
from animatry.budget import OverBudget
from tests.information import plain_estimators as plain

QUICK = settings(max_examples=25, deadline=None, derandomize=True)
SEEDS = st.integers(0, 10**6)
crowded = pytest.mark.filterwarnings("ignore:.*too many to count")


def driven(samples=1000, coupling=1.0, seed=0):
    """White noise, and a noisy copy of it a sample later."""
    x, noise = np.random.default_rng(seed).normal(size=(2, samples))
    return x, coupling * np.roll(x, 1) + noise


def bits(samples, seed=0):
    return np.random.default_rng(seed).integers(2, size=samples)


@crowded
@QUICK
@given(
    SEEDS,
    st.sampled_from([2, 3, 16, 256, 10**12]),
    st.sampled_from([1, 2, 8, 70]),
    st.sampled_from(["i8", "f8", "u8", "i1", "u1"]),
    st.booleans(),
)
def test_counts_match_the_definition(seed, alphabet, width, dtype, corrected):
    rng = np.random.default_rng(seed)
    words = (rng.integers(alphabet, size=(40, width + 3)) - alphabet // 2).astype(dtype)
    a, b, c = np.split(words[rng.integers(40, size=300)], [width, width + 1], axis=1)
    estimator = "miller_madow" if corrected else "discrete"
    found = inf.mutual_information(a, b, c, estimator=estimator, unit="nats", axes="sample,channel")
    h = partial(plain.counted_entropy, corrected=corrected)
    assert found.value == pytest.approx(plain.from_entropies(h, a, b, c), abs=1e-12)


@pytest.mark.parametrize(
    ("k", "symbols"), [(1, [0, 1]), (8, [-1, 1]), (1, [0, 256]), (1, [3, -253])]
)
def test_long_series_are_counted_as_short_ones_are(k, symbols):
    x = bits(200_003)
    y = np.roll(x, 1) ^ (bits(len(x), 1) & bits(len(x), 2))
    past = sum(y[k - lag : -lag] << (lag - 1) for lag in range(1, k + 1))

    def h(*columns):
        shares = np.unique(sum(c << 10 * i for i, c in enumerate(columns)), return_counts=True)[1]
        return -(shares / len(past) * np.log2(shares / len(past))).sum()

    expected = h(x[k - 1 : -1], past) + h(y[k:], past) - h(past) - h(x[k - 1 : -1], y[k:], past)
    found = inf.transfer_entropy(np.take(symbols, x), np.take(symbols, y), k)
    assert found.value == pytest.approx(expected, abs=1e-12)


@pytest.mark.filterwarnings("ignore:the value is near", "ignore:the signals change")
@pytest.mark.filterwarnings("ignore:.*mostly bias")
@QUICK
@given(SEEDS, st.sampled_from([30, 64, 65, 129, 450]), st.integers(1, 6), st.integers(0, 3))
def test_neighbours_and_covariances_match_their_definitions(seed, rows, k, exclude):
    rng = np.random.default_rng(seed)
    widths = rng.integers([1, 1, 0], 4)
    mixed = rng.standard_t(3, (rows, widths.sum())) @ rng.normal(size=(widths.sum(),) * 2)
    a, b, c = np.split(mixed + rng.normal(size=mixed.shape), np.cumsum(widths)[:2], axis=1)
    trials = [np.split(signal, [11]) for signal in (a, b, c) if signal.size]
    time = np.arange(rows) + 100 * (np.arange(rows) >= 11)
    found = inf.mutual_information(*trials, neighbours=k, exclude=exclude, unit="nats")
    expected = plain.ksg(a, b, c, k, abs(time - time[:, None]) <= exclude)
    assert (found.estimator, found.value) == ("ksg", pytest.approx(expected, abs=1e-12))
    linear = inf.mutual_information(*trials, estimator="gaussian", unit="nats")
    assert linear.value == pytest.approx(plain.from_entropies(plain.gaussian_entropy, a, b, c))


@pytest.mark.parametrize("how", [{"estimator": "ksg"}, {"estimator": "gaussian"}, {"bins": 3}])
def test_known_transfer_is_found_in_any_units_and_in_one_direction(how):
    x, y = driven(5001)
    forward = inf.transfer_entropy(x, y, **how).value
    assert forward == pytest.approx(0.31 if "bins" in how else 0.5, abs=0.04)
    assert abs(inf.transfer_entropy(y, x, **how).value) < 0.03
    assert inf.transfer_entropy(-1e200 * x, 1e-9 * y + 1e-8, **how).value == pytest.approx(forward)
    assert inf.transfer_entropy(np.full_like(x, 0.1), y, **how).value == 0


def test_threads_change_nothing():
    x, y = driven(34_000)
    assert len({inf.transfer_entropy(x, y, workers=n).value for n in (1, 3)}) == 1


def test_the_default_suits_the_data_or_refuses():
    x, y = driven()
    assert inf.mutual_information(x > 0, 0.5 * (x > 0)).estimator == "discrete"
    assert inf.entropy([0, 1, 2, 3]).value == pytest.approx(2)
    assert inf.mutual_information(x > 0, x).value == pytest.approx(1, abs=0.03)
    readings = np.rint(1000 * x), np.rint(1000 * y)
    with pytest.raises(ValueError, match="too many to count"):
        inf.mutual_information(*readings)
    with pytest.warns(UserWarning, match="too many to count"):
        assert inf.mutual_information(*readings, estimator="discrete").details["symbols"] > 990


def test_ties_do_not_break_the_neighbours():
    x, y = driven(3000)
    tied = partial(inf.transfer_entropy, estimator="ksg")
    assert tied(np.rint(4 * x), np.rint(4 * y)).value == pytest.approx(0.5, abs=0.06)
    assert abs(tied(y.clip(0, 1), x.clip(0, 1)).value) < 0.04


@pytest.mark.parametrize(
    "bend",
    [lambda x: np.r_[1e36, x[1:]], lambda x: np.exp(4 * x), lambda x: x + 1e4 * (x > 0)],
    ids=["outlier", "tail", "clusters"],
)
def test_far_values_do_not_hide_the_rest_from_the_neighbours(bend):
    x, y = driven(3000)
    assert inf.transfer_entropy(bend(x), bend(y)).value == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("mixing", [[[1, 0], [0, 1000]], [[1, 1], [0, 0.001]], [[1e-9, 0], [1, 2]]])
def test_a_flat_cloud_has_the_entropy_of_its_volume(mixing):
    cloud = np.random.default_rng(0).normal(size=(2000, 2)) @ np.array(mixing).T
    expected = np.log2(2 * np.pi * np.e * abs(np.linalg.det(mixing)))
    assert inf.entropy(cloud).value == pytest.approx(expected, abs=0.1)


def test_a_value_that_is_mostly_bias_or_rounding_says_so():
    x, y = driven(2000, coupling=0)
    with pytest.warns(UserWarning, match="mostly bias"):
        inf.mutual_information(np.rint(4 * x), np.rint(4 * y))
    with pytest.warns(UserWarning, match=r"about 0\.24 bits"):
        inf.storage(x[:80], 20, estimator="gaussian")
    with pytest.warns(UserWarning, match="how they were rounded"):
        inf.mutual_information(np.c_[x, y].round(1), (x + y).round(1), estimator="gaussian")


def test_neighbours_say_when_they_cannot_be_trusted():
    x = driven()[0]
    with pytest.warns(UserWarning, match="true value is infinite"):
        inf.mutual_information(x, np.tanh(x))
    slow = [np.convolve(z, np.hanning(30), "valid") for z in driven(3000, 0)]
    with pytest.warns(UserWarning, match="exclude="):
        fooled = inf.mutual_information(*slow, given=np.roll(slow[0], 1000)).value
    assert (
        fooled > 0.1 > abs(inf.mutual_information(*slow, np.roll(slow[0], 1000), exclude=30).value)
    )


@QUICK
@given(st.lists(st.integers(0, 12), min_size=4, max_size=30), st.integers(2, 4))
def test_bins_are_the_same_for_a_mirrored_signal(powers, bins):
    x = 3.0 ** np.array(powers)
    h = inf.entropy(x, bins=bins).value
    assert inf.mutual_information(x, -x, bins=bins).value == pytest.approx(h)
    assert (h > 0) == (len(set(powers)) > 1)


def test_thresholds_and_gaps():
    found = inf.entropy([0.1, 0.5, np.nan, 0.6, 7.0], bins=[0.5])
    assert (found.value, found.rows, found.details["bins"]) == (pytest.approx(1), 4, [0.5])


@QUICK
@given(SEEDS)
def test_parts_are_not_negative_and_sum_to_the_whole(seed):
    rng = np.random.default_rng(seed)
    a, b, target = rng.integers(3, size=(8, 3))[rng.integers(8, size=60)].T
    least, mmi = (inf.decomposition(a, b, target, redundancy=r) for r in ("imin", "mmi"))
    whole = inf.mutual_information(np.c_[a, b], target).value
    assert min(*least.parts.values(), *mmi.parts.values()) >= 0
    assert least.redundant <= mmi.redundant
    assert [least.value, sum(least.parts.values())] == pytest.approx([whole] * 2)


def backwards(trials, rng):
    return [np.roll(trial[::-1], rng.integers(50), axis=0) for trial in trials]


@pytest.mark.parametrize("kind", ["shift", "trials", "phase", backwards])
@pytest.mark.parametrize("how", [{"estimator": "gaussian"}, {"bins": 2}])
def test_a_baseline_tells_transfer_from_chance(kind, how):
    x, y = (np.split(signal, np.arange(1, 12) * 83) for signal in driven())
    x[2][7] = np.nan
    call = partial(inf.transfer_entropy, surrogates=19, surrogate=kind, axes="trial,sample", **how)
    forward, back = call(x, y), call(y, x)
    assert call(x, y, surrogate=None).baseline.surrogate == "trials"
    assert (forward.baseline.p, forward.rows) == (0.05, 987)
    assert forward.baseline.mean < forward.value / 10
    assert back.baseline.p > 0.05
    assert call(x, y).baseline.mean == forward.baseline.mean != call(x, y, seed=1).baseline.mean


def test_unrelated_slow_signals_pass_their_baseline_by_chance_alone():
    walks = np.random.default_rng(0).normal(size=(100, 2, 409))
    walks = np.apply_along_axis(np.convolve, 2, walks, np.ones(10), "valid")
    p = [inf.mutual_information(*pair, bins=2, surrogates=19).baseline.p for pair in walks]
    assert np.mean(np.array(p) <= 0.05) <= 0.1
    assert np.mean(p) == pytest.approx(0.525, abs=0.1)


def test_the_baseline_of_storage_is_its_bias():
    """A shift would now and then lay the past on the present, and always keep a cycle."""
    cycle = inf.storage(np.arange(401) % 2, surrogates=19)
    assert (cycle.value, cycle.baseline.p, cycle.baseline.surrogate) == (1, 0.05, "shuffle")
    noise = inf.storage(driven(51)[0], estimator="gaussian", unit="nats", surrogates=199)
    assert noise.baseline.mean == pytest.approx(1 / (2 * 50), rel=0.3)


def test_new_phases_leave_the_history_of_a_smooth_source_as_it_was():
    """A jump where a trial's ends were joined would halve the baseline."""
    noise = np.random.default_rng(0).normal(size=(40, 2, 4, 300, 1))
    smooth = sosfilt(butter(4, 0.05, output="sos"), noise, axis=3)[:, :, :, 200:]
    how = {"estimator": "gaussian", "surrogates": 4, "surrogate": "phase"}
    found = [inf.transfer_entropy(x, y, 2, 2, **how) for x, y in smooth]
    value, baseline = np.mean([(one.value, one.baseline.mean) for one in found], axis=0)
    assert 0.75 < baseline / value < 1.4


def test_every_form_of_the_same_trials_gives_one_value(tmp_path):
    x, y = (signal.reshape(4, 50) for signal in driven(200))
    call = partial(inf.transfer_entropy, estimator="gaussian")
    expected = call(x[..., None], y[..., None])
    table = pd.DataFrame({"trial": np.repeat(range(4), 50), "x": x.ravel(), "y": y.ravel()})
    table.to_csv(file := tmp_path / "pair.csv", index=False)
    gaps = [np.c_[signal, np.full(4, np.nan)].ravel() for signal in (x, y)]
    for found in (
        call(x, y, axes="trial,sample"),
        call(x.tolist(), list(map(pd.Series, y)), axes="trial,sample"),
        call(x[:, None], y[:, None], axes="trial,channel,sample"),
        call(pd.Series(gaps[0]), np.ma.masked_invalid(gaps[1])),
        call(table[["trial", "x"]], table[["trial", "y"]]),
        call("x", ["y"], data=file),
        call(1, 0, data=np.stack([y, x], axis=2)),
    ):
        assert (found.value, found.rows) == (pytest.approx(expected.value), 196)


X, Y = driven(100)
PEOPLE = pd.DataFrame({"subject": np.repeat([1, 2], 50), "x": X, "y": Y})


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: inf.transfer_entropy(X, Y[1:]), "source has 100 samples but the target has 99"),
        (lambda: inf.entropy([X, Y]), "whether they are trials"),
        (lambda: inf.entropy(np.array([X, Y])), "transposed"),
        (lambda: inf.entropy([]), "there are 0"),
        (lambda: inf.entropy(["a", "b"]), "real numbers"),
        (lambda: inf.entropy([0, 1, np.inf]), "infinite"),
        (lambda: inf.entropy(np.r_[X, np.inf], bins=2), "infinite"),
        (lambda: inf.entropy(X * np.nan), "missing value"),
        (lambda: inf.entropy(X, estimator="discrete"), "continuous"),
        (lambda: inf.entropy(X.clip(0)), "tied"),
        (lambda: inf.entropy(np.c_[X, 0 * X], estimator="gaussian"), "constant"),
        (lambda: inf.entropy(X, surrogates=9), "no baseline"),
        (lambda: inf.entropy(X, unit="bytes"), "unit must"),
        (lambda: inf.entropy(X, bins=1), "bins must"),
        (lambda: inf.entropy(X, bins=2, estimator="ksg"), "does not count"),
        (lambda: inf.entropy(X > 0, exclude=3), "belong to"),
        (lambda: inf.storage(X, 10**12), "too few samples"),
        (lambda: inf.storage(X, 1.5), "k must"),
        (lambda: inf.storage(X[:5]), "at least 6 rows, and there are 4"),
        (lambda: inf.sensor_motor(X > 0, Y > 0, surrogates=9, surrogate="phase"), "symbols"),
        (lambda: inf.storage(X, surrogates=9, surrogate="phase"), "keep a signal's memory"),
        (lambda: inf.entropy(np.c_[X, 2 * X]), "minus infinity"),
        (lambda: inf.mutual_information(X, 2 * X, estimator="gaussian"), "singular"),
        (lambda: inf.mutual_information(X, None), "b is None"),
        (lambda: inf.mutual_information("x", "y", data=PEOPLE), "2 groups"),
        (lambda: inf.decomposition(X, Y, X * Y, redundancy="imin"), "I_min"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_work_is_refused_by_its_estimate():
    x, y = driven(20_000)
    with pytest.raises(OverBudget, match="surrogates"):
        inf.transfer_entropy(x, y, surrogates=10**8)
    assert inf.transfer_entropy(x, y, hours=1 / 3600).rows == 19_999  # where the bound is too high


def test_results_print_tabulate_and_draw():
    a, b = bits(400), bits(400, 1)
    found = inf.decomposition(a, b, a ^ b, surrogates=19)
    assert found["synergistic"] > 0.98
    assert found.baselines["synergistic"].p == 0.05
    assert json.loads(found.to_json())["redundancy"] == "imin"
    assert found.to_frame().set_index("part").loc["unique_a", "value"] == found.unique_a
    assert "synergistic" in str(found)
    widths = [bar.get_width() for bar in found.plot(Figure().subplots()).patches]
    assert widths == list(found.parts.values())
    value = inf.storage(a, surrogates=19)
    assert value.plot(Figure().subplots()).lines[0].get_xdata()[0] == value.value


def test_a_short_count_loads_no_compiler():
    code = (
        "import sys, animatry; animatry.information.entropy([0, 1]); exit('numba' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
