"""The search through every mechanism, in jobs, and the winners that agree with a system's state."""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel
from animatry.phi._iit4.costs import structure_cost, table_sizes
from animatry.phi._iit4.information import tabulate
from animatry.phi._iit4.mechanisms import ENTRY, MECHANISM, PURVIEW, SIDE, find_winners
from animatry.phi._iit4.sets import locate, starts
from animatry.phi._iit4.sides import Sides
from animatry.phi._subsets import Bools, Floats, Ints
from animatry.phi._subsets.masks import bit_count
from animatry.phi.effort import JOB_SECONDS, Effort
from animatry.progress import Advance

_ROWS_A_JOB = 1 << 15  # The room for winners that a job sets aside.


class Congruent(NamedTuple):
    """What agrees with one specified state."""

    winners: Bools  # For each of `Winners.rows`
    purviews: Ints  # For each mechanism, the largest, then the lowest mask; or 0 if there is none
    tied: bool  # Whether any mechanism has several


class Winners(NamedTuple):
    phis: Floats  # (side, mechanism)
    rows: Ints  # As `find_winners` lists them
    sizes: Ints
    start: Ints

    def congruent(self, side: int, state: int) -> Congruent:
        return Congruent(*_congruent(self.rows, side, locate(self.start, self.sizes, state)))


def agreeing(start: Ints, sizes: Ints, states: list[set[int]]) -> Bools:
    """For each side, a table of the entries that agree with any of its states of the system."""
    wanted = np.zeros((2, start[-1]), np.bool_)
    for marks, side in zip(wanted, states, strict=True):
        for state in side:
            marks[locate(start, sizes, state)] = True
    return wanted


def search(sides: Sides, states: list[set[int]], effort: Effort, advance: Advance) -> Winners:
    """The winners that agree with any of these states of the system, which are listed by side."""
    levels = tuple(sides.sizes.tolist())
    start, sets = starts(levels), 1 << len(levels)
    tables, wanted = tabulate(*sides), agreeing(start, sides.sizes, states)
    phis, most = np.zeros((2, sets)), int(np.count_nonzero(wanted))
    seconds = structure_cost(levels).seconds
    step = min(sets, int(sets * JOB_SECONDS / seconds), _ROWS_A_JOB // most) or 1

    def job(first: int) -> Ints:
        out = np.empty((step * most, 4), np.int64)
        listed, _ = find_winners(first, min(first + step, sets), tables, wanted, phis, out)
        return out[:listed].copy()

    firsts, found = range(1, sets, step), []
    shared, each = table_sizes(levels)
    with effort.threads(
        min(len(firsts), (1e9 * effort.budget.gigabytes - shared) / each)
    ) as spread:
        for first, rows in zip(firsts, spread(job, firsts), strict=True):
            found.append(rows)
            advance(min(step, sets - first) / (sets - 1))
    return Winners(phis, np.concatenate(found), sides.sizes, start)


@kernel
def _congruent(rows: Ints, side: int, entries: Ints) -> tuple[Bools, Ints, bool]:
    agree, purviews = np.empty(len(rows), np.bool_), np.empty(len(entries), np.int64)
    for mechanism in range(len(purviews)):
        purviews[mechanism] = 0
    tied = False
    for row in range(len(rows)):
        mechanism, purview = rows[row, MECHANISM], rows[row, PURVIEW]
        agree[row] = rows[row, SIDE] == side and rows[row, ENTRY] == entries[purview]
        if agree[row]:
            tied |= purviews[mechanism] != 0
            if bit_count(purview) >= bit_count(purviews[mechanism]):  # Masks come in falling order.
                purviews[mechanism] = purview
    return agree, purviews, tied
