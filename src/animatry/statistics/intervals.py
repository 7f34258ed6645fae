"""Means, differences of means and shares, each with its interval."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from animatry.formatting import brief
from animatry.statistics.samples import Samples, Undefined

ALPHA = 0.05
SHARE, UNBOUNDED = (0.0, 1.0), (-math.inf, math.inf)


class Interval(NamedTuple):
    """An estimate and its bounds. Those that the data cannot give are NaN, for a `reason`."""

    estimate: float
    low: float = math.nan
    high: float = math.nan

    @property
    def reason(self) -> str:
        return next((x.reason for x in self if isinstance(x, Undefined)), "")

    def within(self, low: float, high: float) -> "Interval":
        """Cut to the values that the quantity can take."""
        return Interval(*(x if math.isnan(x) else min(max(x, low), high) for x in self))

    def times(self, factor: float) -> "Interval":
        """In another unit, or with the other sign."""
        estimate, *ends = (x if math.isnan(x) else factor * x for x in self)
        return Interval(estimate, *(ends if factor > 0 else ends[::-1]))

    @property
    def texts(self) -> tuple[str, ...]:
        """The three numbers, with as many figures as it takes to tell the ends apart."""
        apart = (n for n in range(3, 7) if brief(self.low, n) != brief(self.high, n))
        figures = next(apart, 3)
        return tuple(brief(x, figures) for x in self)

    def __str__(self) -> str:
        if math.isnan(self.estimate):
            return f"undefined ({self.reason})" if self.reason else "undefined"
        estimate, low, high = self.texts
        return estimate if math.isnan(self.low) else f"{estimate} [{low}, {high}]"


def contrast(
    groups: Sequence[ArrayLike], weights: Sequence[float], alpha: float = ALPHA
) -> Interval:
    """A weighted sum of the groups' means, with Welch's interval."""
    if len(groups) != len(weights):
        raise ValueError(f"there are {len(groups)} groups and {len(weights)} weights")
    if not (np.isfinite(weights).all() and np.any(weights)):
        raise ValueError(f"the weights must be finite and not all 0, unlike {weights}")
    if not 0 < alpha < 1:
        raise ValueError(f"alpha must be between 0 and 1, not {alpha}")
    samples = Samples.of([group for group, weight in zip(groups, weights, strict=True) if weight])
    return interval_of(samples, [weight for weight in weights if weight], alpha)


def interval_of(samples: Samples, weights: Sequence[float], alpha: float = ALPHA) -> Interval:
    obstacle, sizes = samples.obstacle, samples.sizes
    if obstacle and sizes.min() == 0:
        return Interval(obstacle)
    infinities = {
        weight * x for weight, group in zip(weights, samples.groups, strict=True)
        for x in group[np.isinf(group)].tolist()
    }  # fmt: skip
    if len(infinities) > 1:
        return Interval(Undefined("infinite values pull both ways"))
    estimate = infinities.pop() if infinities else samples.weighted_mean(weights)
    if obstacle:
        return Interval(estimate * samples.unit, obstacle, obstacle)

    error, freedom = samples.error(weights)
    # Runs that each succeed or fail at even odds can agree by luck, with this chance.
    if not error and 0.5 ** (sizes.sum() - 1) > alpha:
        unknown = Undefined("so few runs may be equal by chance")
        return Interval(estimate * samples.unit, unknown, unknown)
    reach = float(special.stdtrit(freedom, 1 - alpha / 2)) * error
    if not samples.deviations.all():  # Welch would take a group of ties to be known exactly
        pooled = samples.pooled_deviation * math.hypot(*np.divide(weights, np.sqrt(sizes)))
        reach = max(reach, float(special.stdtrit((sizes - 1).sum(), 1 - alpha / 2)) * pooled)
    return Interval(*(x * samples.unit for x in (estimate, estimate - reach, estimate + reach)))


def mean(values: ArrayLike, within: tuple[float, float] = UNBOUNDED) -> Interval:
    """With Student's interval, cut to the range `within` which the quantity lies.

    A share, within (0, 1), that is 0 or 1 in every run is a `proportion` of the runs.
    """
    array = np.asarray(values, float)
    array = array[~np.isnan(array)]
    if tuple(within) == SHARE and len(array) > 1 and np.isin(array, SHARE).all():
        return proportion(int(array.sum()), len(array))
    if (outside := array[(array < within[0]) | (array > within[1])]).size:
        raise ValueError(f"{outside[0]} is not within {within}")
    return contrast([array], [1]).within(*within)


def proportion(successes: int, runs: int) -> Interval:
    """With Clopper and Pearson's exact interval."""
    if not 0 <= successes <= runs:
        raise ValueError(f"there cannot be {successes} successes in {runs} runs")
    if not runs:
        return Interval(Undefined("no run has a value"))
    bounds = stats.binomtest(successes, runs).proportion_ci(1 - ALPHA)
    return Interval(successes / runs, *map(float, bounds))
