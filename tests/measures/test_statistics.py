import numpy as np
import pandas as pd
import pytest
from scipy import stats

from animatry.measures import statistics


def runs_of_relatives(rng, shifts, runs, relatives=20):
    """Runs differ far more than their members do, as in evolution."""
    rows = [
        (name, run, shift + level + rng.normal(0, 0.1))
        for name, shift in shifts.items()
        for run, level in enumerate(rng.exponential(size=runs))
        for _ in range(relatives)
    ]
    return pd.DataFrame(rows, columns=["condition", "run", "value"])


def test_false_positives_come_at_the_stated_rate_under_a_true_null(monkeypatch):
    monkeypatch.setattr("gc.collect", lambda: None)  # statsmodels calls it for each correction
    monkeypatch.setattr(statistics, "runs_needed", abs)
    rng, trials = np.random.default_rng(0), 400
    tables = (runs_of_relatives(rng, {"a": 0, "b": 0}, 8, 3) for _ in range(trials))
    results = pd.concat(statistics.compare(table, "value", resamples=399) for table in tables)
    low, high = stats.binom.interval(0.99, trials, 0.05)
    assert low <= (results["p_holm"] <= 0.05).sum() <= high
    assert ((results["low"] > 0) | (results["high"] < 0)).sum() <= high


def test_a_real_effect_is_found_and_corrected_by_holm():
    table = runs_of_relatives(np.random.default_rng(1), {"a": 0, "b": 0, "c": 3}, 12)
    result = statistics.compare(table, "value").set_index(["condition", "against"])
    assert (result["p_holm"] < 0.05).to_dict() == {
        ("b", "a"): False,
        ("c", "a"): True,
        ("c", "b"): True,
    }
    assert result["p_holm"].min() == pytest.approx(3 * result["p"].min())
    assert result.loc[("c", "a"), "low"] < 3 < result.loc[("c", "a"), "high"]


def test_a_contrast_of_two_groups_is_welchs_interval():
    a, b = [1, 2, 4, 9, np.nan], [3, 3.5, 2]
    expected = stats.ttest_ind(a[:-1], b, equal_var=False).confidence_interval()
    assert statistics.contrast([a, b], [1, -1])[1:] == pytest.approx(tuple(expected))
    assert np.isnan(statistics.contrast([a, b[:1]], [1, -1]).low)


def test_runs_needed_match_cohens_table():
    assert [statistics.runs_needed(g) for g in (0.2, 0.5, -0.8, 0.0)] == [394, 64, 26, np.inf]


def test_hedges_g_of_a_worked_case():
    assert statistics.effect_size([3, 4, 5], [1, 2, 3]).estimate == pytest.approx(2 * 0.8)


def test_variance_explained_excludes_zero_exactly_when_f_is_past_its_tail():
    critical = stats.f.isf(0.025, 3, 16)
    assert statistics.variance_explained(0.99 * critical, 3, 16).low == 0
    estimate, low, high = statistics.variance_explained(1.01 * critical, 3, 16)
    assert 0 < low < estimate < high < 1


def test_a_correlation_that_is_only_size_vanishes_given_size():
    rng = np.random.default_rng(0)
    size = rng.normal(size=500)
    table = pd.DataFrame({"condition": "a", "run": 0, "size": size, "flat": 1.0})
    table["loops"], table["success"] = size + 0.5 * rng.normal(size=(2, 500))
    assert statistics.correlations(table, "loops", "success").item() > 0.7
    assert abs(statistics.correlations(table, "loops", "success", ["size"]).item()) < 0.12
    assert np.isnan(statistics.correlations(table, "loops", "flat").item())
