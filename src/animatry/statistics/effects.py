"""Sizes of effects, and the runs that it takes to find them."""

import math
from bisect import bisect_left

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, special, stats

from animatry.statistics.intervals import ALPHA, Interval
from animatry.statistics.samples import Samples, Undefined

POWER = 0.8
_TAILS = (ALPHA / 2, 1 - ALPHA / 2)
_MOST_RUNS = 10**6
# Past this F, or t², only the denominator's chance matters, and the exact series converge badly.
_OVERWHELMING = 1e6


def effect_size(first: ArrayLike, second: ArrayLike, *, paired: bool = False) -> Interval:
    """Hedges' g of `first` over `second`, with the noncentral interval of Welch's t.

    Its unit is the groups' pooled standard deviation, or that of the differences if `paired`.
    """
    samples = Samples.of_two(first, second, paired)
    if samples.obstacle:
        return Interval(samples.obstacle)
    if not (deviation := samples.pooled_deviation):
        return Interval(Undefined("the runs do not vary, so g has no unit"))
    if (pooled_freedom := int((samples.sizes - 1).sum())) < 2:
        return Interval(Undefined("g needs three pairs"))
    difference = samples.weighted_mean(samples.signs)
    error, freedom = samples.error(samples.signs)
    low, high = (x * (error / deviation) for x in _t_noncentralities(difference / error, freedom))
    return Interval(difference / deviation * (1 - 3 / (4 * pooled_freedom - 1)), low, high)


def variance_explained(f: float, between: float, within: float) -> Interval:
    """Partial η² from an F statistic and its degrees of freedom, with the noncentral interval."""
    if not (within > 0 and between > 0):
        return Interval(Undefined("there are too few runs or groups"))
    if not f >= 0:
        return Interval(Undefined("there is no F, as when nothing varies"))
    if math.isinf(explained := float(f) * between):
        unknown = Undefined("the runs do not vary within groups")
        return Interval(1.0, unknown, unknown)
    shifts = (_f_noncentrality(f, between, within, tail) for tail in _TAILS)
    low, high = (1 - (between + within + 1) / (shift + between + within + 1) for shift in shifts)
    estimate = explained / (explained + within)
    return Interval(estimate, low, max(high, estimate))


def runs_needed(g: float, *, paired: bool = False) -> float:
    """Runs a condition for an 80% chance of finding an effect of size g; inf past a million."""
    if math.isnan(g):
        return g if isinstance(g, Undefined) else Undefined("the effect is undefined")
    groups = 1 if paired else 2

    def enough(runs: int) -> bool:
        freedom, shift = groups * (runs - 1), abs(g) * math.sqrt(runs / groups)
        critical = special.stdtrit(freedom, 1 - ALPHA / 2)
        if shift > 3 * critical:  # power is then over 0.99, and the far tail underflows
            return True
        missed = special.nctdtr(freedom, shift, [critical, -critical])
        return bool(1 - np.nan_to_num(missed) @ [1, -1] >= POWER)

    runs = bisect_left(range(_MOST_RUNS + 1), True, lo=2, key=enough)
    return runs if runs <= _MOST_RUNS else math.inf


def _t_noncentralities(t: float, freedom: float) -> tuple[float, float]:
    """The noncentralities at which a t of this size lies on either edge of the central 95%."""
    if t < 0:
        low, high = _t_noncentralities(-t, freedom)
        return -high, -low

    def rough(tail: float) -> float:
        return t * math.sqrt(special.chdtri(freedom, 1 - tail) / freedom)

    def solve(tail: float) -> float:
        if t * t > _OVERWHELMING:
            return rough(tail)
        # The answer is a quantile of a sum of two independent terms, so theirs bracket it.
        around = (tail / 2, 0.25) if tail < 0.5 else (0.75, (1 + tail) / 2)
        ends = [rough(x) + special.ndtri(x) for x in around]
        return float(optimize.brentq(lambda x: 1 - special.nctdtr(freedom, x, t) - tail, *ends))

    return solve(_TAILS[0]), solve(_TAILS[1])


def _f_noncentrality(f: float, between: float, within: float, tail: float) -> float:
    """The noncentrality at which an F of this size is exceeded with the chance `tail`."""
    if f > _OVERWHELMING:
        return float(f) * between * float(stats.chi2.ppf(tail, within)) / within

    def excess(shift: float) -> float:
        return float(stats.ncf.sf(f, between, within, max(shift, 1e-9))) - tail

    if not f or excess(0) >= 0:
        return 0.0
    reach = 1.0
    while excess(reach) < 0:
        reach *= 2
    return float(optimize.brentq(excess, 0, reach))
