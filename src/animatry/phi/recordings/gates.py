"""Whether channels with few values behave as a system's own units.

Such a unit draws its next value by itself, from the present state alone. Signals that were split
do not: what they share shows at zero lag, and what the split hid shows as a longer memory.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from animatry.phi.recordings.estimate import numbered
from animatry.phi.recordings.transitions import Estimate
from animatry.phi.tpms import Floats, value_table

_LEVEL = 0.01  # the share of true systems of gates that are doubted


def are_gates(found: Estimate) -> bool:
    """Given the present state, no next value depends on another's, or on its own previous one."""
    from scipy.special import chdtrc

    sums = [found.counts @ _powers(*pair) for pair in combinations(found.states.T, 2)]
    statistics = [x for x in map(_dependence, sums + _memories(found)) if x is not None]
    return not statistics or bool(chdtrc(len(statistics), sum(statistics)) > _LEVEL)


def _powers(first: NDArray[np.int64], second: NDArray[np.int64]) -> Floats:
    """The terms whose sums give the covariance and the variances of two levels."""
    terms = np.ones(len(first)), first, second, first**2, second**2, first * second
    return np.column_stack(terms)


def _memories(found: Estimate) -> list[Floats]:
    """For each channel and state, the sums of `_powers` of its previous and next levels."""
    lag, trial = found.lag, found.trial_of_sample
    states, complete, total = numbered(found.samples, found.thresholds)
    times = slice(None, -2 * lag), slice(lag, -lag), slice(2 * lag, None)
    whole = trial[times[0]] == trial[times[2]]
    for time in times:
        whole &= complete[time]
    before, now, after = (states[time][whole] for time in times)
    sums = []
    for level, size in zip(found.states.T, found.sizes, strict=True):
        cells = (now.astype(np.int64) * size + level[before]) * size + level[after]
        counts = np.bincount(cells, minlength=total * size**2).reshape(total, -1)
        sums.append(counts @ _powers(*value_table((size, size)).T))
    return sums


def _dependence(sums: Floats) -> float | None:
    """Mantel's χ² for a linear trend, from a row of sums for each state, if they can vary at all.
    For two levels it is that of Cochran, Mantel and Haenszel."""
    total, a, b, squares_a, squares_b, both = sums[sums[:, 0] > 1].T
    spreads = (total * squares_a - a**2) * (total * squares_b - b**2)
    variance = (spreads / (total**2 * (total - 1))).sum()
    excess = max(abs((both - a * b / total).sum()) - 0.5, 0)
    return float(excess**2 / variance) if variance else None
