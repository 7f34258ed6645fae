"""The distance between the structures of two different TPMs, for kernels to call.

A micro cut gives a system of macro units a new TPM, whose null concept is no longer the intact
one. So each concept is measured against its own system's null concept, effects are compared only
on the two purviews, and the distance between concepts is no metric: mass goes straight from
source to sink, and only whole concepts that both structures share are left out.
"""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel
from animatry.phi._iit3.emd import emd, millionths
from animatry.phi._iit3.repertoires import cause_repertoire
from animatry.phi._iit3.structures import _apart, _locate, unfold
from animatry.phi._iit3.transport import set_prices, ship
from animatry.phi._iit3.workspace import Workspace, allocate
from animatry.phi._subsets import EMPTY, SIZE, Floats, helper

_SAME = 1e-12


class Comparison(NamedTuple):
    """Room for two structures of one number of units. Callers need not look inside."""

    intact: Workspace
    altered: Workspace


def comparison(n: int) -> Comparison:
    pair = Comparison(allocate(n), allocate(n))
    for work in pair:
        work.mechanisms.inputs[:] = (1 << n) - 1
    return pair


@kernel
def hold(pair: Comparison, tpm: Floats, state: int) -> tuple[int, int]:
    """Find the intact structure, in a reachable state. Returns its number of concepts, and how
    far, in millionths, another choice among tied purviews of equal size could move it."""
    _find(pair.intact, tpm, state)
    count = 0
    for mechanism in range(1, len(tpm)):
        count += pair.intact.concepts[0, mechanism].phi > 0
    return count, _slack(pair.intact)


@kernel
def compare(
    pair: Comparison, tpm: Floats, state: int, senders: int, receivers: int, ceiling: int
) -> tuple[int, int]:
    """The distance from the held structure to this TPM's, and how far ties could move the latter.

    Both are in millionths. A distance that passes `ceiling` by more than that slack may be only a
    lower bound. A mechanism can be a concept only if it is one in the held structure, or else has
    units among both the `senders` and the `receivers`, which are masks.
    """
    _find(pair.altered, tpm, state)
    for mechanism in range(1, len(tpm)):
        split = mechanism & senders and mechanism & receivers
        if not split and not pair.intact.concepts[0, mechanism].phi:
            pair.altered.concepts[0, mechanism].phi = 0
    slack = _slack(pair.altered)
    return millionths(max(_distance(pair, ceiling + slack + 1.6), 0.0) * 1e-6), slack


@helper
def _find(work: Workspace, tpm: Floats, state: int) -> None:
    mechanisms, repertoires, search, _, cubes, concepts, _ = work
    unfold(tpm, state, EMPTY, EMPTY + 1, mechanisms, repertoires, search, cubes, concepts)
    _locate(mechanisms, cubes[0], EMPTY, concepts[0])


@helper
def _slack(work: Workspace) -> int:
    total = 0
    for mechanism in range(1, work.concepts.shape[1]):
        concept = work.concepts[0, mechanism]
        total += concept.tied * concept.phi * SIZE[concept.cause]
    return total


@helper
def _effects_apart(pair: Comparison, before: int, after: int) -> float:
    """The distance between two mechanisms' effects. Mechanism 0 is the other's own null concept."""
    a, b = pair.intact.concepts[0, before].effect, pair.altered.concepts[0, after].effect
    first = (pair.intact if before else pair.altered).mechanisms.forecast
    second = (pair.altered if after else pair.intact).mechanisms.forecast
    total = 0.0
    for unit in range(first.shape[1]):
        if (a | b) >> unit & 1:
            x, y = before * (a >> unit & 1), after * (b >> unit & 1)
            total += abs(first[x, unit] - second[y, unit])
    return total


@helper
def _cause_surplus(pair: Comparison, before: int, after: int) -> int:
    """Put the difference of two cause repertoires in the cube, and return its dimension."""
    intact, altered = pair
    a, b, cube = intact.concepts[0, before].cause, altered.concepts[0, after].cause, intact.cube[0]
    cause_repertoire(intact.mechanisms, EMPTY, before, a, a | b, cube.surplus)
    cause_repertoire(altered.mechanisms, EMPTY, after, b, a | b, cube.folded)
    for state in range(1 << SIZE[a | b]):
        cube.surplus[state] -= cube.folded[state]
    return int(SIZE[a | b])


@helper
def _shared(pair: Comparison, mechanism: int) -> bool:
    a, b = pair.intact.concepts[0, mechanism], pair.altered.concepts[0, mechanism]
    if not a.phi or a.phi != b.phi or a.cause != b.cause or a.effect != b.effect:
        return False
    most = _effects_apart(pair, mechanism, mechanism)
    for state in range(1 << _cause_surplus(pair, mechanism, mechanism)):
        most = max(most, abs(pair.intact.cube[0].surplus[state]))
    return most <= _SAME


@helper
def _pose(pair: Comparison) -> tuple[int, int]:
    """List the mass to be moved, at costs that are bounded below by the cause marginals."""
    sources, sinks, cost, exact, _ = pair.intact.transport
    intact, altered = pair.intact.concepts[0], pair.altered.concepts[0]
    rows, columns, balance = 0, 0, 0
    for mechanism in range(len(intact) - 1, -1, -1):
        supply, demand = intact[mechanism].phi, altered[mechanism].phi
        balance += supply - demand
        if mechanism == 0:
            supply, demand = max(-balance, 0), max(balance, 0)
        elif _shared(pair, mechanism):
            continue
        if supply:
            sources[rows].mechanism, sources[rows].mass = mechanism, supply
            rows += 1
        if demand:
            sinks[columns].mechanism, sinks[columns].mass = mechanism, demand
            columns += 1
    for row in range(rows):
        for column in range(columns):
            before, after = sources[row].mechanism, sinks[column].mechanism
            causes = _apart(intact[before], altered[after], EMPTY)
            cost[row, column] = causes + _effects_apart(pair, before, after)
            exact[row, column] = False
    return rows, columns


@helper
def _distance(pair: Comparison, ceiling: float) -> float:
    """The least cost of transport, or a bound above `ceiling`. Only used routes are made exact."""
    transport, cube = pair.intact.transport, pair.intact.cube[0]
    sources, sinks, cost, exact, flow = transport
    rows, columns = _pose(pair)
    set_prices(transport, rows, columns)
    while True:
        total = ship(transport, rows, columns, ceiling)
        if total > ceiling:
            return total
        settled = True
        for column in range(columns):
            for row in range(rows):
                if exact[row, column] or not flow[column, row]:
                    continue
                before, after = sources[row].mechanism, sinks[column].mechanism
                causes = emd(cube, _cause_surplus(pair, before, after), 0.0, np.inf)
                true_cost = causes + _effects_apart(pair, before, after)
                exact[row, column] = True
                if true_cost > cost[row, column] + 1e-13:
                    cost[row, column] = true_cost
                    sources[row].left += flow[column, row]
                    sinks[column].left += flow[column, row]
                    flow[column, row] = 0
                    settled = False
        if settled:
            return total
