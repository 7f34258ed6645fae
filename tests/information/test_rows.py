import json

import numpy as np
import pytest

from animatry.information import Baseline, Value
from animatry.information.rows import Lagged, Rows


@pytest.mark.parametrize("size", [1, 7, None])
def test_rows_stay_within_a_trial_and_hold_no_missing_value(size):
    rng = np.random.default_rng(0)
    x, y = ([rng.random((length, width)) for length in (30, 2, 0, 6, 19)] for width in (2, 1))
    x[0][[4, 20], 1] = y[4][9] = np.nan
    expected = np.array(
        [
            [*a[t - 1], *a[t - 3], *b[t + 2]]
            for a, b in zip(x, y, strict=True)
            for t in range(3, len(a) - 2)
        ]
    )
    expected = expected[~np.isnan(expected).any(axis=1)]
    rows = Rows(Lagged(x, [1, 3]), Lagged(y, [-2]))
    assert len(rows) == len(expected)
    assert np.array_equal(np.vstack([np.hstack(chunk) for chunk in rows.chunks(size)]), expected)
    assert np.array_equal(np.hstack(rows.blocks()), expected)


def test_chunks_are_views_of_the_data():
    trials = [np.zeros((3, 100), np.float32).T]
    for blocks in Rows(Lagged(trials, [2]), Lagged(trials)).chunks(40):
        assert all(np.shares_memory(block, trials[0]) for block in blocks)


def test_too_few_rows_and_infinite_values_are_refused():
    trials = [np.array([[0.0], [1], [np.nan], [3]])]
    with pytest.raises(ValueError, match=r"at least 2 rows, and there are 1 .* 2 rows hold a miss"):
        Rows(Lagged(trials, [0, 1])).require(2, "storage")
    with pytest.raises(ValueError, match="infinite"):
        len(Rows(Lagged([np.array([[0.0], [np.inf]])])))


def test_a_value_carries_its_baseline():
    baseline = Baseline("shift", np.array([0.1, 0.2, 0.6]), 0.5)
    value = Value(
        value=0.5, measure="storage", estimator="ksg", unit="bits", rows=9, baseline=baseline
    )
    assert (float(value), f"{value:.2f}", baseline.p) == (0.5, "0.50", 0.5)
    assert json.loads(value.to_json())["baseline"]["mean"] == pytest.approx(0.3)
    assert value.to_frame().loc[0, "p"] == 0.5
    assert "storage = 0.500000 bits" in str(value)
