"""The distance between the structures of two different TPMs, for kernels to call.

A micro cut gives a system of macro units a new TPM, whose null concept is no longer the intact
one. So each concept is measured against its own system's null concept, effects are compared only
on the two purviews, and the distance between concepts is no metric: mass goes straight from
source to sink, and only whole concepts that both structures share are left out.
"""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel
from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.emd import millionths
from animatry.phi._iit3.layout import Layout, lay_out
from animatry.phi._iit3.pointers import joined
from animatry.phi._iit3.repertoires import enter, tabulate, vertices
from animatry.phi._iit3.search import MARGIN, find_concept
from animatry.phi._iit3.structures import add_depots, cause_surplus, least_cost, locate, slack
from animatry.phi._iit3.workspace import Model, Scratch, Work, new_model, new_scratch
from animatry.phi._subsets import EMPTY, Floats

_SAME = 1e-12


class Comparison(NamedTuple):
    """Room for two structures of one number of units. Callers need not look inside.

    Every unit may feed every other, so a mechanism's place in a structure is its mask.
    """

    intact: Model
    altered: Model
    scratch: Scratch


def comparison(n: int) -> Comparison:
    return _allocate(lay_out(np.full(n, (1 << n) - 1), np.arange(1 << n)))


@kernel
def _allocate(layout: Layout) -> Comparison:
    intact = new_model(layout)
    return Comparison(intact, new_model(layout), new_scratch(intact))


@deferred_helper
def hold(pair: Comparison, tpm: Floats, state: int) -> tuple[int, int]:
    """Find the intact structure, in a reachable state. Returns its number of concepts, and how
    far, in millionths, another choice among tied purviews of equal size could move it."""
    work, count = joined(pair.intact, pair.scratch), 0
    tabulate(pair.intact, tpm, state)
    enter(work, EMPTY)
    for mechanism in range(1, len(tpm)):
        find_concept(work, mechanism, work.intact[mechanism])
        count += work.intact[mechanism].phi > 0
    locate(work, EMPTY, work.intact, work.points[0])
    return count, slack(work.intact)


@deferred_helper
def compare(
    pair: Comparison, tpm: Floats, state: int, senders: int, receivers: int, ceiling: int
) -> tuple[int, int]:
    """The distance from the held structure to this TPM's, and how far ties could move the latter.

    Both are in millionths. A distance that passes `ceiling` by more than that slack may be only a
    lower bound. A mechanism can be a concept only if it is one in the held structure, or else has
    units among both the `senders` and the `receivers`, which are masks.
    """
    work, other = joined(pair.intact, pair.scratch), joined(pair.altered, pair.scratch)
    altered = other.intact
    tabulate(pair.altered, tpm, state)
    enter(other, EMPTY)
    for mechanism in range(1, len(tpm)):
        altered[mechanism].phi = 0
        if work.intact[mechanism].phi or (mechanism & senders and mechanism & receivers):
            find_concept(other, mechanism, altered[mechanism])
    locate(other, EMPTY, altered, work.points[1])
    rows, columns = _pose(work, other)
    most = ceiling + slack(altered) + MARGIN
    found = least_cost(work, other, EMPTY, altered, rows, columns, most)
    return millionths(max(found, 0.0) * 1e-6), slack(altered)


@deferred_helper
def _effects_apart(work: Work, other: Work, before: int, after: int) -> float:
    """The distance between two mechanisms' effects. Mechanism 0 is the other's own null concept."""
    a, b = work.intact[before].effect, other.intact[after].effect
    first = work.forecast if before else other.forecast
    second = other.forecast if after else work.forecast
    total = 0.0
    for unit in range(first.shape[1]):
        if (a | b) >> unit & 1:
            x, y = before * (a >> unit & 1), after * (b >> unit & 1)
            total += abs(first[x, unit] - second[y, unit])
    return total


@deferred_helper
def _shared(work: Work, other: Work, mechanism: int) -> bool:
    a, b = work.intact[mechanism], other.intact[mechanism]
    if not a.phi or a.phi != b.phi or a.cause != b.cause or a.effect != b.effect:
        return False
    most = _effects_apart(work, other, mechanism, mechanism)
    over = cause_surplus(work, other, EMPTY, other.intact, mechanism, mechanism)
    for state in range(vertices(over)):
        most = max(most, abs(work.surplus[state]))
    return most <= _SAME


@deferred_helper
def _pose(work: Work, other: Work) -> tuple[int, int]:
    """List the mass to be moved, and the cost of moving the effects along each route."""
    rows, columns, balance = EMPTY, EMPTY, 0
    for mechanism in range(len(work.intact) - 1, 0, -1):
        supply, demand = work.intact[mechanism].phi, other.intact[mechanism].phi
        balance += supply - demand
        if not _shared(work, other, mechanism):
            rows, columns = add_depots(work, rows, columns, mechanism, supply, demand)
    rows, columns = add_depots(work, rows, columns, EMPTY, -balance, balance)
    for row in range(rows):
        for column in range(columns):
            before, after = work.sources[row].concept, work.sinks[column].concept
            work.effect_cost[row, column] = _effects_apart(work, other, before, after)
    return rows, columns
