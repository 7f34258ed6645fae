"""Many paired tests of the same subjects, corrected for their number."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from animatry.statistics.samples import Floats, Samples
from animatry.statistics.significance import RESAMPLES

_TIE = 1e-9


def paired_family(pairs: Sequence[tuple[ArrayLike, ArrayLike]]) -> tuple[Floats, Floats]:
    """Each test's two-sided permutation p, and the same after Westfall and Young's step-down.

    A subject's two values are swapped in all the tests at once, and each t is compared with the
    greatest of those that are no larger. So tests that say much the same cost little, and the
    least possible p does not grow with their number, as it would by Holm's correction.

    Args:
        pairs: For each test, two values of every subject in one order, or NaN where there is
            none. A test with fewer than two pairs has NaN for its p, and is not counted.
    """
    values = np.asarray(pairs, float)
    present = ~np.isnan(values).any(axis=1)
    differences = np.zeros(present.shape)
    tested = np.flatnonzero(present.sum(axis=1) > 1)
    for test in tested:
        [own] = Samples.of_two(values[test, 0], values[test, 1], paired=True).groups
        # The sum of these rises with t, and has a variance of 1 over the swaps.
        differences[test, present[test]] = own / (np.linalg.norm(own) or 1)
    differences = differences[:, present[tested].any(axis=0)]
    signs, observed = _swaps(differences.shape[1]), abs(differences.sum(axis=1))
    p, corrected = np.full((2, len(values)), np.nan)
    greatest, order = np.zeros(len(signs)), tested[np.argsort(observed[tested])]
    for test in order:
        greatest = np.maximum(greatest, swapped := abs(signs @ differences[test]))
        p[test], corrected[test] = (
            np.mean(x >= observed[test] - _TIE) for x in (swapped, greatest)
        )
    corrected[order[::-1]] = np.maximum.accumulate(corrected[order[::-1]])
    return p, corrected


def _swaps(subjects: int) -> Floats:
    """Every way if there are few, or else random ones. The first swaps nobody."""
    if (count := 1 << max(subjects - 1, 0)) <= RESAMPLES:  # Swapping everybody changes no |t|.
        swapped = np.arange(count)[:, None] >> np.arange(subjects) & 1
    else:
        swapped = np.random.default_rng(0).integers(2, size=(1 + RESAMPLES, subjects))
        swapped[0] = 0
    return 1.0 - 2 * swapped
