"""Entropies of sets of a Gaussian's columns."""

import numpy as np
from numpy.typing import NDArray

from animatry.information.integrated.lapack import Matrix, factor, gather, half_log_det, scratch
from animatry.lanes.cache import kernel


@kernel
def entropies(
    joint: Matrix, inverse: Matrix, whole: float, sets: NDArray[np.bool_]
) -> NDArray[np.float64]:
    """Half the log determinant of the block of `joint` that each row of `sets` picks.

    A block's determinant is the whole's times that of the rest of the inverse, so a set of more
    than half the columns costs only as much as those that it leaves out.

    Args:
        whole: The value for all the columns.
    """
    n = len(joint)
    work, members, found = scratch(n), np.empty(n, np.intp), np.empty(len(sets))
    for row in range(len(sets)):
        size = 0
        for column in range(n):
            size += sets[row, column]
        small, size = 2 * size <= n, 0
        for column in range(n):
            if sets[row, column] == small:
                members[size] = column
                size += 1
        block = work[:size, :size]
        gather(block, joint if small else inverse, members[:size])
        factor(block)
        found[row] = half_log_det(block) + (0.0 if small else whole)
    return found
