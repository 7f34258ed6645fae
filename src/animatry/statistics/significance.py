"""How likely a difference between two groups is to arise by chance."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special, stats

from animatry.statistics.intervals import ALPHA
from animatry.statistics.samples import Floats, Samples, standardised

RESAMPLES = 9999
_TIE = 1e-9  # between two values of a statistic that runs from -1 to 1
_VALUES_AT_ONCE = 2**22
_LEAST_FOR_WELCH = 4
_RAREST = 1e-3  # Smaller numbers are taken for errors or the like, and not for rates.


def p_value(
    first: ArrayLike,
    second: ArrayLike,
    resamples: int = RESAMPLES,
    *,
    paired: bool = False,
    maybe_shares: bool = True,
) -> float:
    """The two-sided p of a difference in means: the largest of several tests'.

    `permutation_p` is exact for groups that are alike, however skewed or tied, but is too often
    small when one of two small groups is the more spread. `welch_p` holds there. Neither allows
    for a rare outcome that no run showed, so p is at least `unseen_outcome_p`, if `maybe_shares`.
    """
    p = permutation_p(first, second, resamples, paired=paired)
    if math.isnan(p):
        return p
    samples = Samples.of([first, second])
    return max(
        p,
        0 if paired else welch_p(samples),
        unseen_outcome_p(samples) * maybe_shares,
    )


def unseen_outcome_p(samples: Samples) -> float:
    """The chance that one group's runs would all be 0, or all 1, if each could be either and their
    mean were that of the other group, whose shares vary. It is 0 for any other data."""
    if samples.obstacle:
        return 0.0
    groups = [group * samples.unit for group in samples.groups]
    for tied, other in groups, groups[::-1]:
        shares = ((other > 0) & (other < 1)).all() and np.ptp(other) > 0
        if shares and tied[0] in (0, 1) and (tied == tied[0]).all():
            rate = abs(other.mean() - tied[0])
            return float((1 - rate) ** len(tied)) if rate >= _RAREST else 0.0
    return 0.0


def welch_p(samples: Samples) -> float:
    """The two-sided p of a t test that lets the groups' spreads differ."""
    error, freedom = samples.error(samples.signs)
    if (least := samples.sizes.min()) < min(_LEAST_FOR_WELCH, samples.sizes.max()):
        freedom = least - 1  # Hsu's, since so few runs misjudge Welch's beside a larger group
    t = abs(samples.weighted_mean(samples.signs)) / error if error else math.inf
    return 2 * float(special.stdtr(freedom, -t))


def permutation_p(
    first: ArrayLike, second: ArrayLike, resamples: int = RESAMPLES, *, paired: bool = False
) -> float:
    """The two-sided p of Welch's t over shuffled groups, or of the mean over swapped pairs.

    It is exact if there are no more arrangements than `resamples`.
    """
    samples = Samples.of_two(first, second, paired)
    if samples.obstacle:
        return samples.obstacle
    if not samples.weighted_mean(samples.signs):
        return 1.0
    values = np.concatenate(samples.groups)
    test = stats.permutation_test(
        [values] if paired else np.split(standardised(values), samples.sizes[:1]),
        _balance if paired else _studentised,
        permutation_type="samples" if paired else "independent",
        n_resamples=resamples,
        batch=max(1, _VALUES_AT_ONCE // len(values)),
        rng=np.random.default_rng(0),
    )
    # SciPy's own margin for ties is narrower than the rounding of data such as tenths.
    gaps = test.null_distribution - test.statistic
    observed = int(len(gaps) < _arrangements(samples))  # a random draw counts what was seen too
    tail = min((gaps <= _TIE).sum(), (gaps >= -_TIE).sum())
    return min(1.0, 2 * (int(tail) + observed) / (len(gaps) + observed))


def least_p(samples: Samples) -> float:
    """The smallest p that permuting so many runs can give."""
    return 2 / _arrangements(samples)


def fewest_runs(tests: int = 1, *, paired: bool = False) -> int:
    """The fewest runs a condition with which one of so many tests can pass Holm's correction."""
    samples = ((n, Samples.of_two(np.arange(n), np.arange(n), paired)) for n in itertools.count(2))
    return next(n for n, each in samples if tests * least_p(each) <= ALPHA)


def holm(p: Sequence[float]) -> Floats:
    """Holm's correction, for as many tests as have a p."""
    corrected = np.asarray(p, float).copy()
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    corrected[order] = np.maximum.accumulate(corrected[order] * np.arange(len(order), 0, -1))
    return corrected.clip(max=1)


def _arrangements(samples: Samples) -> int:
    first, *second = samples.sizes.tolist()
    return math.comb(first + second[0], first) if second else 1 << first


def _studentised(a: Any, b: Any, axis: int) -> Any:
    """Welch's t, mapped in order onto -1 to 1, so that it is finite for constant groups."""
    difference = a.mean(axis) - b.mean(axis)
    variance = sum(x.var(axis, ddof=1) / x.shape[axis] for x in (a, b))
    return difference / np.sqrt(variance + difference**2)


def _balance(differences: Any, axis: int) -> Any:
    return differences.sum(axis) / abs(differences).sum(axis)
