import pickle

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


@pytest.mark.slow
def test_false_positives_come_at_the_stated_rate_under_a_true_null():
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


def table_of(**groups):
    rows = [(name, run, x) for name, values in groups.items() for run, x in enumerate(values)]
    return pd.DataFrame(rows, columns=["condition", "run", "value"])


def compared(a, b, **options):
    return statistics.compare(table_of(a=a, b=b), "value", [("a", "b")], **options).iloc[0]


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: (4 * rng.normal(size=3), rng.normal(size=9)),
        lambda rng: (rng.random(3) < 0.3, rng.random(9) < 0.3),
    ],
    ids=["a small group is the more spread", "a small group is often all ties"],
)
def test_false_positives_stay_rare_where_either_test_alone_fails(draw):
    rng, trials = np.random.default_rng(0), 400
    found = sum(statistics.p_value(*draw(rng)) <= 0.05 for _ in range(trials))
    assert found <= stats.binom.ppf(0.99, trials, 0.05)


def test_no_interval_excludes_a_zero_that_the_test_allows():
    a, b = [0.01, 0.02, 0.03], [0.0, 0.01, 0.02, 0.0, 1, 1, 1, 1, 1, 0.9, 0.0, 0.03]
    row = compared(a, b)
    assert statistics.contrast([a, b], [1, -1]).high < 0
    assert row["p"] > 0.05
    assert row["high"] == row["g_high"] == 0


def test_a_small_group_of_ties_is_not_taken_to_be_known_exactly():
    _, low, high = statistics.contrast([[0] * 3, [0, 1] * 6], [1, -1])
    assert low < 0 < high


@pytest.mark.parametrize("paired", [None, "run"])
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ([0.7] * 10, [0.7] * 7),
        ([0.1 + 0.2] * 6, [0.3] * 6),
        ([0.1 + 0.2, 0.3] * 4, [0.3] * 9),
        ([0.0] * 6, [-0.0] * 6),
        ([1.7e308] * 6, [1.7e308] * 9),
    ],
)
def test_equal_constants_do_not_differ(a, b, paired):
    row = compared(a, b, paired=paired)
    assert row[["difference", "low", "high", "p", "p_holm"]].tolist() == [0, 0, 0, 1, 1]
    assert np.isnan(row["g"])
    assert "do not vary" in row["note"]


def test_unequal_constants_differ_only_if_there_are_runs_enough():
    assert compared([1] * 5, [0] * 5)[["low", "high", "p"]].tolist() == [1, 1, 2 / 252]
    row = compared([1] * 2, [0] * 2)
    assert (row["difference"], row["p"]) == (1, 2 / 6)
    assert np.isnan(row["low"])
    assert "by chance" in row["note"]


@pytest.mark.parametrize("paired", [None, "run"])
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-300, 0), (1e-170, 0), (1e200, 0), (1e307, 0), (1, 1e12), (0.1, 0.7)]
)
def test_the_unit_and_origin_change_nothing(scale, shift, paired):
    a, b = np.array([3.0, 5, 4, 9, 3, 6]), np.array([1.0, 3, 4, 2, 4, 1])
    usual = compared(a, b, paired=paired)
    row = compared(a * scale + shift, b * scale + shift, paired=paired)
    sized, free = ["difference", "low", "high"], ["g", "g_low", "g_high", "p"]
    assert (row[sized] / scale).tolist() == pytest.approx(usual[sized].tolist(), abs=1e-3)
    assert row[free].tolist() == pytest.approx(usual[free].tolist(), abs=1e-3)


@pytest.mark.parametrize(
    ("a", "b", "reason"),
    [
        ([1, 2, np.inf], [1, 2, np.inf], "infinite in 1 of the runs of a and 1 of the runs of b"),
        ([1, 2, -np.inf], [1, 2, 3], "infinite in 1 of the runs of a"),
        ([1], [1, 2, 3], "one run"),
        ([np.nan, np.nan], [1, 2, 3], "no run of a"),
    ],
)
@pytest.mark.parametrize("paired", [None, "run"])
def test_what_cannot_be_tested_is_undefined_with_the_reason(a, b, reason, paired):
    row = compared(a, b, paired=paired)
    assert row[["low", "high", "g", "runs_needed", "p", "p_holm"]].isna().all()
    assert reason in row["note"]
    for function in statistics.p_value, statistics.permutation_p:
        assert function(a, b).reason
    assert statistics.effect_size(a, b).reason
    assert statistics.contrast([a, b], [1, -1]).reason


def test_opposite_infinities_within_a_run_are_not_dropped_as_nan():
    table = table_of(a=[1, 2, 3, np.inf, -np.inf], b=[1, 2, 3]).replace({"run": {4: 3}})
    assert "infinite" in statistics.compare(table, "value")["note"].item()


def test_an_undefined_value_keeps_its_reason():
    interval = pickle.loads(pickle.dumps(statistics.mean([np.inf, -np.inf])))
    assert str(interval) == "undefined (infinite values pull both ways)"
    assert statistics.mean([1, np.inf]).estimate == np.inf
    assert statistics.mean([]).reason == statistics.proportion(0, 0).reason == "no run has a value"


def test_pairing_finds_a_rise_in_every_subject():
    asleep = np.arange(1, 9) / 10
    awake = [0.1472, 0.2496, 0.3481, 0.4541, 0.5485, 0.6542, 0.7544, 0.8579]
    table = table_of(asleep=asleep, awake=awake).sample(frac=1, random_state=0)
    assert statistics.compare(table, "value")["p"].item() > 0.6
    by_subject = table.rename(columns={"run": "subject"})
    expected = stats.ttest_rel(awake, asleep).confidence_interval()
    for rows, key in (table, "run"), (by_subject, "subject"):
        row = statistics.compare(rows, "value", [("awake", "asleep")], paired=key).iloc[0]
        assert row["p"] == 2 / 256
        assert (row["low"], row["high"]) == pytest.approx(tuple(expected))
    assert np.isnan(compared(asleep + 0.05, asleep, paired="run")["g"])


def test_dropped_runs_are_counted():
    row = compared([1, np.nan, 2, 4, np.nan], [1, 2, 3])
    assert row["runs":"dropped_against"].tolist() == [3, 3, 2, 0]
    assert "left out of a: 2 with no value" in row["note"]
    row = compared([1, np.nan, 2, 4, np.nan], [1, 2, 3], paired="run")
    assert row["runs":"dropped_against"].tolist() == [2, 2, 3, 1]
    assert row["difference"] == -0.5


def test_a_count_at_its_limit_is_a_lower_bound():
    table = table_of(a=[1, 2, 3, 4], b=[90, 100, 100, 95], c=[100] * 4, d=[100] * 4)
    table["value_at_limit"] = table["value"] == 100
    rows = statistics.compare(table, "value").set_index(["condition", "against"])
    assert 0 < rows.loc[("b", "a"), "low"] < rows.loc[("b", "a"), "high"] == np.inf
    assert np.isnan(rows.loc[("c", "b"), "difference"])
    assert np.isnan(rows.loc[("d", "c"), "p"])
    assert rows["note"].str.contains("lower bound").all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.drop(columns="run"), "no column 'run'"),
        (lambda t: t.drop(columns="condition"), "no column 'condition'"),
        (lambda t: t.assign(value="high"), "'value' does not hold numbers"),
        (lambda t: t.assign(run=[0, None, 0, 1]), "'run' is empty in 1 of 4"),
        (lambda t: t[:2], "only the condition 'a'"),
        (lambda t: t[:0], "no rows"),
    ],
)
def test_a_table_that_cannot_be_compared_is_refused_by_name(change, message):
    with pytest.raises(ValueError, match=message):
        statistics.compare(change(table_of(a=[1, 2], b=[3, 4])), "value")


def test_labels_and_values_may_be_of_any_pandas_type():
    table = table_of(a=[1, 2, None, 4], b=[3, 4, 8])
    other = table.assign(
        condition=pd.Categorical(table["condition"].map({"a": 10, "b": 20}), [5, 20, 10]),
        value=table["value"].astype("Int64"),
    )
    rows = [statistics.compare(t, "value").loc[0, "difference":"dropped"] for t in (table, other)]
    assert rows[0].tolist() == rows[1].tolist()


def test_a_share_stays_between_0_and_1():
    assert statistics.mean([0.22, 0.45], within=(0, 1)) == (0.335, 0, 1)
    assert statistics.mean([1] * 5, within=(0, 1)).low == pytest.approx(0.025**0.2)


@pytest.mark.parametrize("shift", [0, 0.01, 1, 30, 400, 1e5])
@pytest.mark.parametrize("runs", [2, 5, 300])
def test_the_interval_of_g_is_the_noncentral_one(shift, runs):
    a = stats.zscore(np.arange(runs), ddof=1)
    g, low, high = statistics.effect_size(a + shift, a)
    assert low < g < high
    rng, freedom = np.random.default_rng(0), 2 * runs - 2
    noise = rng.normal(size=10**5) * np.sqrt(2 / runs)
    spread = np.sqrt(rng.chisquare(freedom, 10**5) / freedom)
    beyond = [np.mean((bound + noise) / spread > shift) for bound in (low, high)]
    assert beyond == pytest.approx([0.025, 0.975], abs=0.002)


def test_p_holm_and_runs_needed_agree_with_scipy_and_statsmodels():
    from statsmodels.stats.multitest import multipletests
    from statsmodels.stats.power import TTestPower

    rng = np.random.default_rng(2)
    a, b, c = rng.normal([[0], [0.5], [1.5]], size=(3, 12))
    rows = statistics.compare(table_of(a=a, b=b, c=c), "value", resamples=999)
    assert rows["p_holm"].tolist() == pytest.approx(multipletests(rows["p"], method="holm")[1])
    for first in a[:3], a:  # exact, then drawn at random
        expected = stats.permutation_test(
            (first, b),
            lambda x, y, axis: stats.ttest_ind(x, y, axis=axis, equal_var=False).statistic,
            rng=np.random.default_rng(0),
        )
        assert statistics.permutation_p(first, b) == pytest.approx(expected.pvalue)
    pairs = np.ceil(TTestPower().solve_power(0.5, alpha=0.05, power=0.8))
    assert statistics.runs_needed(0.5, paired=True) == pairs
    assert statistics.runs_needed(1e300) == statistics.runs_needed(np.inf) == 2


def test_variance_explained_has_an_answer_for_any_f():
    for f in 0, 1e-300, 1e-3, 9e5, 2e6, 1e300:
        estimate, low, high = statistics.variance_explained(f, 3, 16)
        assert 0 <= low <= estimate <= high <= 1
    assert statistics.variance_explained(np.inf, 3, 16).estimate == 1
    assert statistics.variance_explained(np.nan, 3, 16).reason
    assert statistics.variance_explained(2, 3, 0).reason


def test_correlations_of_awkward_runs():
    x, y = np.array([1.0, 2, 4, 3, 7]), np.array([2.0, 1, 5, 5, 6])
    runs = [(x * 1e300, y * 1e-300), (x + 1e12, y), (x[:2], y[:2]), (x, y * np.inf)]
    runs.append((x, [0.3, 0.1 + 0.2] * 2 + [0.3]))
    table = pd.concat(
        pd.DataFrame({"condition": "a", "run": i, "x": x, "y": y}) for i, (x, y) in enumerate(runs)
    )
    r = statistics.correlations(table, "x", "y")
    assert r[:2].tolist() == pytest.approx([np.corrcoef(x, y)[0, 1]] * 2)
    assert r[2:].isna().all()
    for run, reason in (2, "too few"), (3, "infinite"), (4, "y does not vary"):
        assert reason in r.attrs["reasons"]["a", run]


def test_the_mean_of_perfect_correlations_is_perfect():
    assert statistics.mean_correlation([1.0] * 6) == (1, 1, 1)
    assert 0.9995 < statistics.mean_correlation([0.9995, 0.9999]).estimate < 0.9999
    assert statistics.mean_correlation([np.nan]).reason


def test_paired_false_positives_come_at_the_stated_rate():
    rng, trials = np.random.default_rng(0), 400
    draws = rng.normal(0, 5, (trials, 1, 8)) + rng.exponential(size=(trials, 2, 8))
    found = sum(statistics.p_value(a, b, paired=True) <= 0.05 for a, b in draws)
    low, high = stats.binom.interval(0.99, trials, 0.05)
    assert low <= found <= high


@pytest.mark.parametrize("paired", [None, "run"])
def test_rounding_is_no_difference_but_a_tiny_one_is(paired):
    single, spread = np.float32, np.linspace(1, 2, 8)
    for a, b in [
        ([0.1 + 0.2 - 0.3] * 8, [0.0] * 8),
        ([0.1 + 0.2 - 0.3, 1.1 + 2.2 - 3.3] * 4, [0.3 - 0.2 - 0.1] * 8),
        ([single(0.1) + single(0.6)] * 8, [single(0.7)] * 8),
    ]:
        assert compared(a, b, paired=paired)[["difference", "p"]].tolist() == [0, 1]
        assert statistics.p_value(a, b, paired=bool(paired)) == 1
    for a, b in [
        (1e-20 * spread, 1e-18 * spread),
        (0 * spread, 1e-18 * spread),
        ([1e-20] * 8, [1e-18] * 8),
        ([single(4e6)] * 8, [single(4e6 + 1)] * 8),
    ]:
        assert compared(a, b, paired=paired)["p"] < 0.01


@pytest.mark.parametrize("paired", ["condition", "x"])
def test_runs_are_not_paired_by_their_condition_or_their_value(paired):
    table = pd.DataFrame({"condition": list("aabb"), "run": [0, 1, 0, 1], "x": [1, 2, 3, 5]})
    with pytest.raises(ValueError, match="cannot be paired by"):
        statistics.compare(table, "x", paired=paired)


def test_runs_that_all_fail_may_hide_a_rare_success():
    shares = np.linspace(0.08, 0.12, 10)
    assert statistics.p_value([0] * 10, shares) == pytest.approx(0.9**10)
    assert statistics.p_value(1 - shares, [1] * 10) == pytest.approx(0.9**10)
    row = compared([0] * 10, shares)
    assert row["high"] >= 0
    assert "rare other outcome" in row["note"]
    for a, b in ([0] * 40, shares), ([0] * 10, shares + 0.5), ([0] * 10, shares + 5):
        assert statistics.p_value(a, b) < 0.05
