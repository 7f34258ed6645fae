"""Correlations among the members of a run, and their mean over runs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from animatry.measures.statistics.columns import numbers_of, require
from animatry.statistics.intervals import Interval, mean
from animatry.statistics.samples import Floats, Undefined, standardised

_NEARLY_PERFECT = 0.999


def correlations(table: pd.DataFrame, x: str, y: str, given: Sequence[str] = ()) -> pd.Series:
    """Pearson's r of two columns within each run, after regressing out the columns `given`.

    Where it is NaN, the result's `attrs["reasons"]` says why, by condition and run.
    """
    names = [x, y, *([given] if isinstance(given, str) else given)]
    require(table, ["condition", "run"], names)
    runs = table.groupby(["condition", "run"], sort=False, observed=True)
    found = {key: _partial(numbers_of(rows[names]), x, y) for key, rows in runs}
    index = pd.MultiIndex.from_tuples(list(found), names=["condition", "run"])
    result = pd.Series(list(found.values()), index, float)
    result.attrs["reasons"] = {
        key: r.reason for key, r in found.items() if isinstance(r, Undefined)
    }
    return result


def mean_correlation(correlations: ArrayLike) -> Interval:
    """The mean of one correlation a run, taken on Fisher's scale."""
    r = np.asarray(correlations, float)
    r = r[~np.isnan(r)]
    if (abs(r) > 1).any():
        raise ValueError(f"a correlation lies from -1 to 1, unlike {r[abs(r) > 1][0]}")
    if len(np.unique(r.round(12))) < 2:
        return mean(r, within=(-1, 1))
    # A perfect correlation is infinite on that scale, and would outweigh all the other runs.
    edge = abs(r)[abs(r) < 1 - 1e-12].max(initial=_NEARLY_PERFECT)
    fisher = mean(np.arctanh(r.clip(-edge, edge)))
    return Interval(*(z if np.isnan(z) else float(np.tanh(z)) for z in fisher))


def _partial(values: Floats, *names: str) -> float:
    """Of the first two columns, given the others."""
    values = values[~np.isnan(values).any(axis=1)]
    if np.isinf(values).any():
        return Undefined("a value is infinite")
    too_few = Undefined(f"{len(values)} rows are too few, as any values would fit a line")
    if len(values) < 3:
        return too_few
    values = np.column_stack([standardised(column) for column in values.T])
    pair, given = values[:, :2], values[:, 2:]
    fit, _, rank, _ = np.linalg.lstsq(given, pair, rcond=1e-12)
    if len(values) < 3 + rank:
        return too_few
    left = pair - given @ fit
    for name, column in zip(names, left.T, strict=True):
        if abs(column).max() <= 1e-9:
            return Undefined(f"{name} does not vary" + " apart from what is given" * bool(rank))
    return float(np.clip(left[:, 0] @ left[:, 1] / np.linalg.norm(left, axis=0).prod(), -1, 1))
