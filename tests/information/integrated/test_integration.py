import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from animatry.budget import OverBudget
from animatry.information import Covariances, Singular, integration
from animatry.information.integrated import chance, decoding, geometry, search
from animatry.information.integrated.system import System
from animatry.information.moments import standardised
from tests.information.integrated import plain

MEASURES = list(plain.MEASURES)
SERIES = plain.simulated(4, 600, 0)


def nats(joint, measure, partition=None, **settings):
    data = Covariances(*plain.blocks(joint))
    return integration(data, measure, partition=partition, unit="nats", **settings)


def random_system(rng, n):
    """Any covariance at all, far from stationary, with a random partition of it."""
    root = rng.normal(size=(2 * n, 2 * n + rng.integers(2, 30)))
    count = rng.integers(2, n + 1)
    part = rng.permutation(np.r_[np.arange(count), rng.integers(count, size=n - count)])
    return root @ root.T, [np.flatnonzero(part == k).tolist() for k in range(count)]


@pytest.mark.parametrize("seed", range(25))
def test_each_measure_is_its_definition_and_lies_in_its_range(seed):
    rng = np.random.default_rng(seed)
    joint, parts = random_system(rng, rng.integers(2, 8))
    measures = [one for one in MEASURES if one != "phi_r" or len(parts) == 2]
    found = {one: nats(joint, one, parts).value for one in measures}
    expected = {one: plain.MEASURES[one](joint, parts) for one in measures}
    assert found == pytest.approx(expected, abs=1e-8)
    whole = plain.information(joint)
    assert 0 < found["phi_star"] <= whole and found["wms"] <= whole
    assert 0 < found["phi_g"] <= min(found["si"], whole) and found["si"] <= found["mi"]


@pytest.mark.parametrize("seed", range(10))
def test_the_bounds_on_phi_star_hold_from_any_start(seed):
    joint, parts = random_system(np.random.default_rng(seed), 6)
    betas = np.geomspace(1e-3, 1e3, 25)
    orders = np.tile(np.concatenate(parts), (len(betas), 1))
    edges = np.tile(np.cumsum([0, *map(len, parts)]), (len(betas), 1))
    found = decoding.derivatives(standardised(joint), orders, edges, betas)
    low, high, _ = decoding.bounds(found, betas).T
    decoded = plain.information(joint) - plain.phi_star(joint, parts)
    assert (low <= decoded + 1e-10).all() and (high >= decoded - 1e-10).all()


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("way", "n"), [("exhaustive", 5), ("queyranne", 9)])
def test_a_search_finds_what_the_plain_one_does(measure, way, n):
    wild = random_system(np.random.default_rng(n), n)[0] + 3 * np.eye(2 * n)
    for joint in plain.modular(n, 0), plain.modular(n, 1, between=0.01), wild:
        f = plain.across(measure, joint)
        side = getattr(plain, way)(f, n)
        found = nats(joint, measure, search=way, workers=1)
        assert found.partition[1] == tuple(sorted(side))
        assert found.value == pytest.approx(f(side), abs=1e-8)
        assert found.upper_bound == (way == "queyranne" and measure != "mi")


@pytest.mark.parametrize("noise", [1, 1e-3])
def test_the_short_cut_to_neighbouring_cuts_brackets_them(noise):
    rng = np.random.default_rng(0)
    series = plain.simulated(6, 2000, 0) @ rng.normal(size=(6, 48))
    series += noise * series.std() * rng.normal(size=series.shape)
    system, side = System(np.corrcoef(series[:-1].T, series[1:].T)), np.arange(48) % 4 // 3
    parts = np.tile(side, (30, 1))
    for row, size in zip(parts, [1] * 15 + [2] * 14 + [20], strict=True):
        row[rng.choice(np.flatnonzero(side == 0), size, replace=False)] = 1
    near, direct = system.phi_star_near(side, parts, 0.9), system.phi_star(parts, np.full(30, 0.9))
    assert np.isnan(near[-1]).all()
    assert (near[:-1, 0] <= direct[:-1, 0]).all() and (near[:-1, 1] >= direct[:-1, 1]).all()
    assert near[:-1] == pytest.approx(direct[:-1], abs=1e-7 / noise**1.6)


@pytest.mark.slow
def test_a_search_that_takes_short_cuts_makes_every_choice_as_the_plain_one(monkeypatch):
    joint, computed, exact = plain.modular(30, 5), set(), search._Known.least

    def least(self, placed, groups, *rest):
        computed.update(placed | group for group in groups)
        return exact(self, placed, groups, *rest)

    monkeypatch.setattr(search._Known, "least", least)
    found, f, asked = nats(joint, "phi_star"), plain.across("phi_star", joint), set()
    side = plain.queyranne(lambda side: asked.add(side) or f(side), 30)
    assert found.partition[1] == tuple(sorted(side))
    assert computed == {sum(1 << channel for channel in side) for side in asked if 0 in side}


def test_a_search_of_many_batches_finds_two_separate_modules():
    joint = np.zeros((28, 28))
    for seed, module in enumerate(([0, 1, 3, 4, 8, 9, 13], [2, 5, 6, 7, 10, 11, 12])):
        columns = np.r_[module, np.add(module, 14)]
        joint[np.ix_(columns, columns)] = plain.modular(7, seed, between=1)
    found = nats(joint, "phi_star")
    assert (found.search, found.partition[1]) == ("exhaustive", (2, 5, 6, 7, 10, 11, 12))
    assert found.value == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("measure", ["phi_star", "phi_g"])
def test_threads_change_nothing(measure):
    joint = plain.modular(28 if measure == "phi_star" else 14, 3)
    one, three = (nats(joint, measure, workers=workers) for workers in (1, 3))
    assert (one.value, one.partition) == (three.value, three.partition)


@pytest.mark.filterwarnings("ignore:the data are nearly singular")
def test_phi_g_converges_where_plain_sweeps_crawl():
    rng = np.random.default_rng(0)
    past = rng.normal(size=(300, 4))
    present = past @ rng.normal(size=(4, 4)) + 0.01 * rng.normal(size=(300, 4))
    past[:, 2:] = past[:, :2] + 0.02 * past[:, 2:]
    present[:, 2:] = present[:, :2] + 0.02 * rng.normal(size=(300, 2))
    joint, parts = np.corrcoef(past.T, present.T), [[0, 1], [2, 3]]
    converged = plain.phi_g(joint, parts)
    assert plain.phi_g(joint, parts, sweeps=geometry._SWEEPS) > converged + 1e-6
    assert converged - 1e-7 < nats(joint, "phi_g", parts).value < converged + 1e-9

    root = np.linalg.cholesky(joint)
    past, missed, noise = root[:4, :4].copy(), root[4:, :4].copy(), root[4:, 4:] @ root[4:, 4:].T
    missed -= plain.regression(joint, parts)[0] @ past
    for _ in range(5):
        missed, _ = geometry._quasi_newton(past, missed, noise, np.array([0, 2, 4]))
    reached = np.linalg.slogdet(noise + missed @ missed.T)[1] - np.linalg.slogdet(noise)[1]
    assert reached / 2 == pytest.approx(converged, abs=1e-6)


@pytest.mark.parametrize("measure", MEASURES)
def test_units_offsets_and_order_change_nothing(measure):
    usual = integration(SERIES, measure)
    rescaled = integration(np.add(SERIES, [1e5, 0, -3, 0]) * [1e-6, -1e-200, 1e200, 5], measure)
    assert rescaled.value == pytest.approx(usual.value, abs=1e-9)
    table = pd.DataFrame(SERIES, columns=list("ABCD"))[list("CADB")]
    relabelled = integration(table, measure)
    assert relabelled.value == pytest.approx(usual.value, abs=1e-10)
    assert set(map(frozenset, relabelled.parts)) == set(map(frozenset, usual.parts))
    assert integration(table, measure, partition=usual.parts).value == pytest.approx(usual.value)


def test_rows_neither_cross_trials_nor_hold_gaps():
    series = plain.simulated(3, 50_000, 1) + np.linspace(0, 9, 50_000)[:, None]
    series[[77, 30_000], [0, 2]] = np.nan
    trials = np.split(series, [2, 40, 41, 100, 200])
    rows = np.vstack([np.hstack([trial[:-2], trial[2:]]) for trial in trials])
    rows = rows[~np.isnan(rows).any(axis=1)]
    found = integration(trials, "phi_star", 2, "atomic", unit="nats")
    assert found.rows == len(rows)
    assert found.value == pytest.approx(plain.phi_star(np.cov(rows.T), [[0], [1], [2]]), abs=1e-11)


def test_axes_and_channels_choose_the_data():
    usual = integration(SERIES[:, [3, 1, 0]]).value
    assert integration(SERIES.T, axes="channel,sample", channels=[3, 1, 0]).value == usual
    assert integration(SERIES, lag="8 ms", rate=250).value == integration(SERIES, lag=2).value
    data = Covariances(*plain.blocks(np.cov(SERIES[:-1].T, SERIES[1:].T)), labels=list("wxyz"))
    assert integration(data, channels=["z", "x", "w"]).value == pytest.approx(usual)


def test_the_baseline_keeps_each_part_whole_and_gives_the_bias():
    series = np.hstack([plain.simulated(3, 500, 1), plain.simulated(3, 500, 2)])
    apart = integration(series, "si", partition=[[0, 1, 2], [3, 4, 5]], surrogates=99, unit="nats")
    assert apart.baseline.p > 0.05
    assert 1.5 * 9 / 500 < apart.baseline.mean < 3 * 9 / 500  # Memory adds to white noise's bias.
    ring, again = (integration(SERIES, surrogates=19, seed=4) for _ in range(2))
    assert ring.baseline.p == 0.05 and (ring.baseline.values == again.baseline.values).all()


@pytest.mark.parametrize("kind", ["shift", "trials", "phase"])
def test_a_surrogate_leaves_each_parts_past_and_present_as_they_were(kind):
    trials = [SERIES[start : start + 60 + start // 20].copy() for start in range(0, 500, 100)]
    trials[1][7, 2] = np.nan
    moved = next(chance.each(trials, 2, kind, np.random.default_rng(0), [[0, 3], [1, 2]]))
    before, after = (
        np.cov(np.hstack(rows.blocks()).T) for rows in (chance.past_and_present(trials, 2), moved)
    )
    together = np.equal.outer(*[[0, 1, 1, 0] * 2] * 2)
    assert after[together] == pytest.approx(before[together])
    assert abs(after - before)[~together].min() > 1e-6


@pytest.mark.parametrize("kind", ["shift", "phase"])
def test_the_baseline_of_smooth_unrelated_channels_is_their_bias(kind):
    """A jump where a trial's ends were joined would halve it."""
    noise = np.random.default_rng(0).normal(size=(25, 8, 500, 2))
    smooth = signal.sosfilt(signal.butter(4, 0.05, output="sos"), noise, axis=2)[:, :, 300:]
    found = [integration(x, "si", 1, "atomic", surrogates=4, surrogate=kind) for x in smooth]
    value, baseline = np.mean([(one.value, one.baseline.mean) for one in found], axis=0)
    assert 0.7 < baseline / value < 1.4


def test_by_default_short_trials_of_unrelated_channels_beat_their_baseline_by_chance_alone():
    walks = np.random.default_rng(0).normal(size=(40, 12, 20, 2)).cumsum(axis=2).cumsum(axis=2)
    walks -= walks.mean(axis=2, keepdims=True)
    found = [integration(x, "mi", 1, "atomic", surrogates=9).baseline for x in walks]
    assert found[0].surrogate == "trials"
    assert np.mean([baseline.p for baseline in found]) == pytest.approx(0.55, abs=0.12)
    mostly_one = np.split(SERIES, range(10, 90, 10))
    assert integration(mostly_one, surrogates=1).baseline.surrogate == "shift"


def test_a_value_that_is_mostly_the_methods_is_pointed_out():
    with pytest.warns(UserWarning, match="29 rows.*mostly bias") as caught:
        integration(SERIES[:30])
    assert caught[0].filename == __file__
    with pytest.warns(UserWarning, match="rests on the shrinkage.*average reference"):
        integration(SERIES - SERIES.mean(axis=1, keepdims=True), shrinkage="ledoit_wolf")


def test_a_channel_without_values_is_named():
    with pytest.raises(ValueError, match=r"there are 0.*Channel C lacks the most values, 600"):
        integration(SERIES * [1, 1, np.nan, 1])


def test_surrogates_are_shrunk_as_the_data_were():
    found = integration(
        SERIES[:30], shrinkage="ledoit_wolf", surrogates=2, surrogate=lambda t, _: t
    )
    assert found.shrinkage > 0 and found.baseline.values == pytest.approx(found.value)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_long_recording_is_never_copied(dtype):
    series = np.random.default_rng(0).normal(size=(400_000, 16)).astype(dtype)
    integration(series[:500], "si")
    for surrogates, share in (0, 0.2), (2, 0.9):
        tracemalloc.start()
        integration(series, "si", 1, "atomic", surrogates=surrogates)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < share * series.nbytes


@pytest.mark.parametrize(
    ("series", "cause"),
    [
        (SERIES[:9], "at least 9 rows, and there are 8.*shrinkage"),
        (SERIES * [1, 0, 1, 1] + 0.1, "channel B is constant"),
        (np.c_[SERIES, np.arange(600) == 0], "channel E is constant"),
        (np.c_[SERIES, (SERIES[:, 0] + 7.3) - SERIES[:, 0]], "channel E is constant"),
        (np.c_[SERIES, SERIES[:, 1] - SERIES[:, 3]], "rank 4.*channels B, D, E.*Leave out 1"),
        ((SERIES - SERIES.mean(1, keepdims=True)).astype("f4"), "average reference"),
        (np.c_[SERIES[1:], SERIES[:-1, 0]], "the past fixes 1 weighted sum.*channel E"),
        (signal.sosfilt(signal.butter(4, 1e-4, output="sos"), SERIES, axis=0), "filter"),
    ],
)
def test_singular_data_are_refused_with_the_cause(series, cause):
    with pytest.raises(Singular, match=cause):
        integration(series)


@pytest.mark.parametrize(("step", "dtype"), [(0.001, "f8"), (0.01, "f4"), (0.195, "f8")])
def test_rounding_hides_no_lost_rank(step, dtype):
    def stored(series):
        return ((series / step).round() * step * [1, 1, -1e-6, 1] + [0, 3, 0, 0]).astype(dtype)

    referenced = stored(SERIES - SERIES.mean(axis=1, keepdims=True))
    with pytest.raises(ValueError, match=r"rounding.*rank 3.*average reference"):
        integration(referenced)
    with pytest.warns(UserWarning, match="rests on the shrinkage.*average reference"):
        integration(referenced, shrinkage="ledoit_wolf")
    alike = SERIES + 10 * SERIES[:, :1]  # They are close, but differ by more than rounding.
    assert integration(stored(alike)).value == pytest.approx(integration(alike).value, rel=0.2)


def test_nor_does_it_if_the_samples_were_whole_numbers_before_the_reference():
    counts = np.random.default_rng(0).normal(0, 50, (500, 12)).round()
    with pytest.raises(ValueError, match=r"rounding.*rank 11.*average reference"):
        integration((counts - counts.mean(axis=1, keepdims=True)).round(), partition="atomic")
    assert integration((counts / 20).round(), "si", partition="atomic").rows == 499


def test_nearly_singular_data_are_pointed_out():
    with pytest.warns(UserWarning, match="nearly singular.*average reference") as caught:
        integration(SERIES - 0.9999 * SERIES.mean(axis=1, keepdims=True))
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"measure": "phi"}, "there are mutual_information"),
        ({"lag": 0}, "lag must be"),
        ({"channels": [0]}, "at least two channels"),
        ({"partition": [0, 0, 1, 1]}, "list of parts"),
        ({"partition": [[0, 1], [2]]}, "leaves out D"),
        ({"partition": [[0, 1], [1, 2, 3]]}, "B is in two parts"),
        ({"partition": [[0, 1, 2, 3]]}, "at least two parts"),
        ({"partition": [[0, 1, 2, 3], []]}, "empty"),
        ({"partition": "atomic", "measure": "phi_r"}, "two parts, not 4"),
        ({"partition": "atomic", "search": "queyranne"}, "not both"),
        ({"search": "greedy"}, "search must be"),
        ({"shrinkage": 1}, "shrinkage must be"),
        ({"shrinkage": np.nan}, "shrinkage must be"),
        ({"workers": 0}, "workers must be"),
    ],
)
def test_wrong_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        integration(SERIES, **settings)


def test_wrong_covariances_are_named():
    eye = np.eye(2)
    for blocks, message in [
        ((eye, eye[:1], eye), r"\(n, n\)"),
        ((eye, 2 * eye, eye), "negative variance"),
        (([[1, 0.5], [0, 1]], 0 * eye, eye), "symmetric"),
        ((eye, np.nan * eye, eye), "finite"),
        ((np.diag([1, 0]), 0 * eye, eye), "B is constant"),
    ]:
        with pytest.raises(ValueError, match=message):
            integration(Covariances(*blocks))


def test_subjects_are_not_pooled_unasked():
    table = pd.DataFrame(SERIES, columns=list("abcd")).assign(subject=np.arange(600) // 300)
    with pytest.raises(ValueError, match="2 groups"):
        integration(table)


def test_a_search_is_refused_by_its_estimate():
    with pytest.raises(OverBudget, match="40 channels across every cut"):
        integration(plain.simulated(40, 2000, 0), search="exhaustive")


def test_a_result_prints_converts_and_plots():
    found = integration(SERIES, "phi_g", search="queyranne", surrogates=3)
    assert str(found).startswith(f"Φ_G = {found.value:.6f} bits")
    assert found.cut in str(found) and "upper bound" in str(found)
    data = json.loads(found.to_json())
    assert (data["measure"], data["estimator"], data["unit"]) == ("phi_g", "gaussian", "bits")
    assert data["partition"] == [list(part) for part in found.partition]
    assert found.to_frame().loc[0, ["value", "cut", "p"]].tolist() == [found.value, found.cut, 0.25]
    assert found.plot().get_xlabel() == "Φ_G (bits)"
