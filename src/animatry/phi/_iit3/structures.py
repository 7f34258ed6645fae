"""The distance between two cause-effect structures."""

import numpy as np

from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.emd import emd
from animatry.phi._iit3.repertoires import cause_repertoire, marginals, severs, surviving, vertices
from animatry.phi._iit3.transport import set_prices, ship
from animatry.phi._iit3.vectors import WIDTH, greater, load, splat, store, total
from animatry.phi._iit3.workspace import Records, Work, halted, spend
from animatry.phi._subsets import EMPTY, Floats
from animatry.phi._subsets.masks import bit_count


@deferred_helper
def slack(structure: Records) -> int:
    """How far another choice among tied cause purviews could move a structure, in millionths.

    Such a choice moves a concept by no more than the size of its purview.
    """
    most = 0
    for index in range(len(structure)):
        most += structure[index].tied * structure[index].phi * bit_count(structure[index].cause)
    return most


@deferred_helper
def locate(work: Work, cut: int, structure: Records, points: Floats) -> None:
    """Give each concept of a structure its point: its cause marginals, then its effect's."""
    padded = points.shape[1] // 2
    for entry in range(0, points.size, WIDTH):
        store(points, entry, splat(0.0))
    for index in range(len(structure)):
        concept, mechanism = structure[index], work.mechanisms[index]
        if not concept.phi:
            continue
        cause_repertoire(work, cut, mechanism, concept.cause, concept.cause, work.first)
        marginals(work.first, concept.cause, points[index], EMPTY)
        for unit in range(len(work.inputs)):
            kept = mechanism & surviving(work, cut, unit)
            change = work.forecast[kept, unit] - work.forecast[0, unit]
            points[index, padded + unit] = change * (concept.effect >> unit & 1)


@deferred_helper
def apart(first: Floats, a: int, second: Floats, b: int, length: int) -> float:
    """The summed difference of two stretches of numbers, which start at `a` and `b`."""
    difference = splat(0.0)
    for offset in range(0, length, WIDTH):
        difference = difference + abs(load(first, a + offset) - load(second, b + offset))
    return float(total(difference))


@deferred_helper
def _moment_bound(work: Work, severed: Records) -> float:
    """Along each axis of concept space, and on each side of the null concept, moving one
    structure onto the other costs at least the difference of their moments."""
    old, new, axes, bound = work.points[0], work.points[1], work.points.shape[2], 0.0
    for axis in range(0, axes, WIDTH):
        signed, absolute = splat(0.0), splat(0.0)
        for index in range(len(severed)):
            before = splat(work.intact[index].phi) * load(old, index * axes + axis)
            after = splat(severed[index].phi) * load(new, index * axes + axis)
            signed = signed + (before - after)
            absolute = absolute + (abs(before) - abs(after))
        bound += total(greater(abs(signed), abs(absolute)))
    return bound


@deferred_helper
def add_depots(
    work: Work, rows: int, columns: int, index: int, supply: int, demand: int
) -> tuple[int, int]:
    """List a mechanism among the sources, the sinks or both. Returns their new numbers."""
    if supply > 0:
        work.sources[rows].concept, work.sources[rows].mass = index, supply
    if demand > 0:
        work.sinks[columns].concept, work.sinks[columns].mass = index, demand
    return rows + (supply > 0), columns + (demand > 0)


@deferred_helper
def _pose(work: Work, cut: int, severed: Records) -> tuple[int, int]:
    """List the mass to be moved, and the cost of moving the effects along each route."""
    rows, columns, balance = EMPTY, EMPTY, 0
    for index in range(len(severed) - 1, 0, -1):
        a, b, mechanism = work.intact[index], severed[index], work.mechanisms[index]
        supply, demand = a.phi, b.phi
        balance += supply - demand
        if (a.cause == b.cause and a.effect == b.effect) and not (
            severs(work, cut, a.cause, mechanism) or severs(work, cut, mechanism, a.effect)
        ):
            supply, demand = supply - demand, demand - supply
        rows, columns = add_depots(work, rows, columns, index, supply, demand)
    rows, columns = add_depots(work, rows, columns, EMPTY, -balance, balance)
    old, new, padded = work.points[0], work.points[1], work.points.shape[2] // 2
    for row in range(rows):
        a = (2 * work.sources[row].concept + 1) * padded
        for column in range(columns):
            b = (2 * work.sinks[column].concept + 1) * padded
            work.effect_cost[row, column] = apart(old, a, new, b, padded)
    return rows, columns


@deferred_helper
def _bound_costs(
    work: Work, other: Work, cut: int, severed: Records, rows: int, columns: int
) -> None:
    """Moving a cause repertoire costs at least the change in its marginals, and at least the mass
    that has to move. The second is the better bound for large purviews."""
    old, new, padded = work.points[0], work.points[1], work.points.shape[2] // 2
    first, second, states = work.spread[0], work.spread[1], work.spread.shape[2]
    for row in range(rows if states else 0):
        index = work.sources[row].concept
        purview = work.intact[index].cause
        cause_repertoire(work, EMPTY, work.mechanisms[index], purview, states - 1, first[row])
    for column in range(columns if states else 0):
        index = work.sinks[column].concept
        purview = severed[index].cause
        cause_repertoire(other, cut, work.mechanisms[index], purview, states - 1, second[column])
    for row in range(rows):
        a = 2 * work.sources[row].concept * padded
        for column in range(columns):
            causes = apart(old, a, new, 2 * work.sinks[column].concept * padded, padded)
            moved = 0.5 * apart(first, row * states, second, column * states, states)
            work.cost[row, column] = max(causes, moved) + work.effect_cost[row, column]
    spend(work, rows * columns * (8 + states // 12))


@deferred_helper
def cause_surplus(
    work: Work, other: Work, cut: int, severed: Records, before: int, after: int
) -> int:
    """Put the difference of two concepts' cause repertoires in `work.surplus`. Returns the units
    over which that is."""
    a, b, surplus = work.intact[before].cause, severed[after].cause, work.surplus
    cause_repertoire(work, EMPTY, work.mechanisms[before], a, a | b, surplus)
    cause_repertoire(other, cut, work.mechanisms[after], b, a | b, work.first)
    for state in range(0, vertices(a | b), WIDTH):
        store(surplus, state, load(surplus, state) - load(work.first, state))
    return int(a | b)


@deferred_helper
def least_cost(
    work: Work, other: Work, cut: int, severed: Records, rows: int, columns: int, ceiling: float
) -> float:
    """Solve a transport problem whose points, depots and effects' costs are set, or return a bound
    above `ceiling`. The sinks are concepts of `other` under the cut.

    Only the routes that a least plan uses need their exact cost.
    """
    sources, sinks, cost, flow = work.sources, work.sinks, work.cost, work.shipped
    _bound_costs(work, other, cut, severed, rows, columns)
    set_prices(work, rows, columns)
    while True:
        dual, settled = ship(work, rows, columns, ceiling), True
        if dual > ceiling or halted(work):
            return dual
        spend(work, rows * columns)
        for column in range(columns):
            for row in range(rows):
                if not flow[column, row] or work.effect_cost[row, column] < 0:
                    continue
                before, after = sources[row].concept, sinks[column].concept
                over = cause_surplus(work, other, cut, severed, before, after)
                true_cost = emd(work, bit_count(over), np.inf) + work.effect_cost[row, column]
                work.effect_cost[row, column] = -1.0
                if true_cost > cost[row, column] + 1e-13:
                    cost[row, column] = true_cost
                    sources[row].left += flow[column, row]
                    sinks[column].left += flow[column, row]
                    flow[column, row] = 0
                    settled = False
        if settled:
            return dual


@deferred_helper
def distance(work: Work, cut: int, severed: Records, ceiling: float) -> float:
    """The cost, in millionths, of moving the intact structure onto a cut one, or a bound above
    `ceiling`. The intact concepts must have been located, in `work.points[0]`."""
    locate(work, cut, severed, work.points[1])
    bound = _moment_bound(work, severed)
    if bound > ceiling:
        return bound
    rows, columns = _pose(work, cut, severed)
    return max(least_cost(work, work, cut, severed, rows, columns, ceiling), 0.0)
