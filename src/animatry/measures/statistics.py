"""Statistics whose unit is the independent evolutionary run. Intervals are 95%."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import optimize, stats

from animatry.formatting import brief

ALPHA = 0.05
POWER = 0.8


class Interval(NamedTuple):
    """An estimate and its bounds, which are NaN if there were too few runs."""

    estimate: float
    low: float = math.nan
    high: float = math.nan

    def __str__(self) -> str:
        bounds = "" if math.isnan(self.low) else f" [{brief(self.low)}, {brief(self.high)}]"
        return brief(self.estimate) + bounds


def _defined(values: ArrayLike) -> NDArray[np.float64]:
    array = np.asarray(values, float)
    return np.extract(~np.isnan(array), array)


def contrast(
    groups: Sequence[ArrayLike], weights: Sequence[float], alpha: float = ALPHA
) -> Interval:
    """A weighted sum of the groups' means, with Welch's interval. NaN values are left out."""
    samples = [_defined(group) for group in groups]
    sizes = np.array([len(sample) for sample in samples])
    if sizes.min() == 0:
        return Interval(math.nan)
    estimate = float(np.dot(weights, [sample.mean() for sample in samples]))
    if sizes.min() == 1:
        return Interval(estimate)
    shares = np.square(weights) * [sample.var(ddof=1) for sample in samples] / sizes
    if not (variance := shares.sum()):
        return Interval(estimate, estimate, estimate)
    freedom = 1 / ((shares / variance) ** 2 / (sizes - 1)).sum()
    reach = float(stats.t.ppf(1 - alpha / 2, freedom) * math.sqrt(variance))
    return Interval(estimate, estimate - reach, estimate + reach)


def mean(values: ArrayLike) -> Interval:
    return contrast([values], [1])


def mean_correlation(correlations: ArrayLike) -> Interval:
    """The mean of one correlation a run, taken on Fisher's scale."""
    return Interval(*np.tanh(mean(np.arctanh(np.clip(correlations, -0.999, 0.999)))).tolist())


def proportion(successes: int, runs: int) -> Interval:
    """With Clopper and Pearson's exact interval."""
    return Interval(successes / runs, *stats.binomtest(successes, runs).proportion_ci(1 - ALPHA))


def _noncentrality(survival: Any) -> list[float]:
    """The bounds on a noncentrality, given the chance at each of exceeding what was seen."""

    def solve(chance: float) -> float:
        if survival(0.0) >= chance:
            return 0.0
        reach = 1.0
        while survival(reach) < chance:
            reach *= 2
        return float(optimize.brentq(lambda x: survival(x) - chance, 0, reach))

    return [solve(ALPHA / 2), solve(1 - ALPHA / 2)]


def variance_explained(f: float, between: float, within: float) -> Interval:
    """Partial η² from an F statistic and its degrees of freedom, with the noncentral interval."""
    if not (within > 0 and 0 <= f < 1e6):
        return Interval(math.nan)
    bounds = _noncentrality(lambda shift: stats.ncf.sf(f, between, within, max(shift, 1e-9)))
    low, high = (shift / (shift + between + within + 1) for shift in bounds)
    return Interval(f * between / (f * between + within), low, high)


def effect_size(first: ArrayLike, second: ArrayLike) -> Interval:
    """Hedges' g of `first` over `second`, with its large-sample interval."""
    a, b = _defined(first), _defined(second)
    freedom = len(a) + len(b) - 2
    if min(len(a), len(b)) < 2 or not (squares := len(a) * a.var() + len(b) * b.var()):
        return Interval(math.nan)
    g = (a.mean() - b.mean()) / math.sqrt(squares / freedom) * (1 - 3 / (4 * freedom - 1))
    error = math.sqrt(1 / len(a) + 1 / len(b) + g**2 / (2 * (freedom + 2)))
    reach = stats.norm.ppf(1 - ALPHA / 2) * error
    return Interval(float(g), float(g - reach), float(g + reach))


def permutation_p(first: ArrayLike, second: ArrayLike, resamples: int = 9999) -> float:
    """The two-sided p of a difference in means, studentised so that spreads may differ."""
    a, b = _defined(first), _defined(second)
    if min(len(a), len(b)) < 2:
        return math.nan

    def welch(a: Any, b: Any, axis: int) -> Any:
        variance = sum(x.var(axis, ddof=1) / x.shape[axis] for x in (a, b))
        return (a.mean(axis) - b.mean(axis)) / np.sqrt(variance + 1e-300)

    rng = np.random.default_rng(0)
    return float(stats.permutation_test((a, b), welch, n_resamples=resamples, rng=rng).pvalue)


def runs_needed(g: float) -> float:
    """Runs a condition for an 80% chance of finding an effect of size g; inf past a million."""
    from statsmodels.stats.power import TTestIndPower

    def shortfall(runs: float) -> float:
        return float(np.nan_to_num(TTestIndPower().power(abs(g), runs, ALPHA), nan=1.0) - POWER)

    if math.isnan(g):
        return math.nan
    if shortfall(1e6) < 0:
        return math.inf
    return 2 if shortfall(2) >= 0 else math.ceil(optimize.brentq(shortfall, 2, 1e6))


def compare(
    table: pd.DataFrame,
    column: str,
    pairs: Sequence[tuple[str, str]] | None = None,
    resamples: int = 9999,
) -> pd.DataFrame:
    """Differences between conditions in one column of a results table.

    The rows of a run are averaged first, since relatives are no independent evidence. Gives, for
    each pair (by default all), the difference and Hedges' g with their intervals, a permutation p
    before and after Holm's correction, and the runs that an effect of that size needs.
    """
    from statsmodels.stats.multitest import multipletests

    known = [*table.columns, *table["condition"].unique()]
    if unknown := [name for name in (column, *np.ravel(pairs or ())) if name not in known]:
        raise ValueError(f"the table has no {str(unknown[0])!r}, only {', '.join(known)}")
    runs = table.groupby(["condition", "run"], sort=False)[column].mean()
    groups = {name: values.to_numpy() for name, values in runs.groupby("condition", sort=False)}
    rows = []
    for first, second in [p[::-1] for p in combinations(groups, 2)] if pairs is None else pairs:
        a, b = groups[first], groups[second]
        g, p = effect_size(a, b), permutation_p(a, b, resamples)
        rows.append((first, second, *contrast([a, b], [1, -1]), *g, runs_needed(g.estimate), p))
    names = "condition against difference low high g g_low g_high runs_needed p"
    result = pd.DataFrame(rows, columns=names.split()).assign(p_holm=math.nan)
    if (tested := result["p"].notna()).any():
        result.loc[tested, "p_holm"] = multipletests(result["p"][tested], method="holm")[1]
    return result


def correlations(table: pd.DataFrame, x: str, y: str, given: Sequence[str] = ()) -> pd.Series:
    """Pearson's r of two columns within each run, after regressing out the columns `given`.

    It is NaN for a run in which either has nothing left to vary.
    """

    def within(run: pd.DataFrame) -> float:
        values = run[[x, y, *given]].dropna().to_numpy(float)
        basis = np.column_stack([np.ones(len(values)), values[:, 2:]])
        left = values[:, :2] - basis @ np.linalg.lstsq(basis, values[:, :2])[0]
        if (np.linalg.norm(left, axis=0) <= 1e-9 * np.linalg.norm(values[:, :2], axis=0)).any():
            return math.nan
        return float(np.corrcoef(left.T)[0, 1])

    return table.groupby(["condition", "run"], sort=False)[[x, y, *given]].apply(within)
