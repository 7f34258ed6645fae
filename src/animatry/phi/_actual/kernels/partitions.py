"""What is left of each entry of a table after its best partition.

No partition is listed. `best[M, Z]` is the most that M can keep, whole or in blocks, from any of
the units of Z. A partition of M is then a split in two, whose halves each keep their best.
"""

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._actual.kernels import BLOCK
from animatry.phi._subsets import Floats, Ints

_WITHIN = BLOCK - 1


@kernel
def weigh(
    table: Floats, best: Floats, left: Floats, reach: Ints, two_blocks: bool, occurrences: Ints
) -> None:
    """Fill those rows of `best` and of `left`, which may be the table itself.

    Every subset of an occurrence must have been weighed before it.
    """
    parted = np.zeros(table.shape[1])
    for occurrence in occurrences:
        second = rest = occurrence & (occurrence - 1)
        while second:
            first = occurrence ^ second
            _share_out(best[first], best[second], reach[first], reach[second], parted)
            second = (second - 1) & rest

        kept, within, purview = best[occurrence], reach[occurrence] | _WITHIN, 0
        while True:
            whole = table[occurrence, purview]
            left[occurrence, purview] = _greater(0.0, whole - parted[purview])
            most, units = _greater(whole, 0.0 if two_blocks else parted[purview]), purview
            while units:
                most = _greater(most, kept[purview ^ (units & -units)])
                units &= units - 1
            kept[purview], parted[purview] = most, 0.0
            purview = (purview - within) & within
            if purview == 0:
                break


@lean_helper
def _share_out(one: Floats, other: Floats, own: int, others: int, parted: Floats) -> None:
    """Raise `parted` to what two blocks keep, by their rows of `best` and their reaches.

    A unit that only one of them reaches goes to that one.
    """
    within, base = (own | others) & ~_WITHIN, 0
    while True:
        contested, given = base & own & others, 0
        first, second = base & ~others, base & others
        p0, p1, p2, p3 = _block(parted, base)
        while True:
            a0, a1, a2, a3 = _block(one, first | given)
            b0, b1, b2, b3 = _block(other, second ^ given)
            p0 = _greater(p0, a0 + b0)
            p1 = _greater(p1, _greater(a0 + b1, a1 + b0))
            p2 = _greater(p2, _greater(a0 + b2, a2 + b0))
            p3 = _greater(p3, _greater(_greater(a0 + b3, a3 + b0), _greater(a1 + b2, a2 + b1)))
            given = (given - contested) & contested
            if given == 0:
                break
        parted[base], parted[base + 1], parted[base + 2], parted[base + 3] = p0, p1, p2, p3
        base = (base - within) & within
        if base == 0:
            break


@lean_helper
def _block(row: Floats, base: int) -> tuple[float, float, float, float]:
    at, one = np.uint64(base), np.uint64(1)  # An unsigned index is not checked for wrapping.
    return row[at], row[at + one], row[at + one + one], row[at + one + one + one]


@lean_helper
def _greater(one: float, other: float) -> float:
    """One instruction, where `max` also looks for NaN."""
    return one if one > other else other


@kernel
def best_split(best: Floats, reach: Ints, occurrence: int, purview: int) -> tuple[float, int, int]:
    """What the best split in two keeps, and one of its halves: 0 if it is the total cut."""
    most, half, share = 0.0, 0, 0
    second = rest = occurrence & (occurrence - 1)
    while second:
        first = occurrence ^ second
        within, given = purview & reach[first], 0
        while True:
            kept = best[first, given] + best[second, (purview ^ given) & reach[second]]
            if kept > most:
                most, half, share = kept, first, given
            given = (given - within) & within
            if given == 0:
                break
        second = (second - 1) & rest
    return most, half, share
