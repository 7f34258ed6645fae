"""The earth mover's distance between two distributions over the states of k units.

Mass travels along the edges of the k-cube at a cost of 1 each. By duality the distance is the
greatest Σ height·surplus over heights that change by exactly 1 along every edge.
"""

from itertools import combinations
from typing import Any

import numpy as np

from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.flow import least_flow
from animatry.phi._iit3.pointers import raw
from animatry.phi._iit3.vectors import WIDTH, greater, lesser, load, opposites, splat, store, total
from animatry.phi._iit3.workspace import Work, spend
from animatry.phi._subsets import Floats
from animatry.phi._subsets.masks import bit_count

SOLVED = 4  # Up to this many units, the distance has a formula.

# The vertices of the 4-cube's 24 square faces.
_FACES = np.array(
    [
        (corner, corner | a, corner | b, corner | a | b)
        for a, b in combinations((1, 2, 4, 8), 2)
        for corner in range(16)
        if not corner & (a | b)
    ],
    np.uint8,
)


@deferred_helper
def millionths(value: float) -> int:
    """Round to six decimals, half to even. Noise in the last bits never decides a half."""
    return int(np.rint(np.rint(value * 1e12) / 1e6))


@deferred_helper
def emd(work: Work, k: int, ceiling: float) -> float:
    """The cost of levelling `work.surplus`, the difference of two distributions over k units; or
    a lower bound above `ceiling`."""
    if k > SOLVED:
        return least_flow(work, k, ceiling)
    return _by_formula(work, k)


@deferred_helper
def plan_cost(work: Work, k: int, floor: float) -> float:
    """An upper bound on `emd`. It is rough if that brings it below `floor`, and else close."""
    if k < SOLVED:
        return _by_formula(work, k)
    spend(work, 10 + (1 << k - 2))
    rough = _folding_cost(work.surplus, work.first, k)
    if rough < floor:
        return rough
    if k == SOLVED:
        return _by_formula(work, k)
    spend(work, 30 + (k << k - 2))
    return min(rough, _greedy_cost(work.surplus, work.first, k))


@deferred_helper
def _by_formula(work: Work, k: int) -> float:
    d = raw(work.surplus)
    if k <= 2:  # Each of four states stands twice in the vector.
        return float(2 * max(abs(d[0] + d[1]) + abs(d[0] + d[2]), abs(d[0] + d[3])))
    if k == 3:
        return _three_units(work.surplus)
    spend(work, 60)
    return _four_units(work.surplus, work.first)


@deferred_helper
def _three_units(surplus: Floats) -> float:
    """The best of the 3-cube's height functions, by the heights of its four even vertices.

    Those are all 0 or 2. An odd vertex then stands at 1, unless its three neighbours are level
    and leave it free to go up or down.
    """
    d = raw(surplus)
    even = (d[0], d[3], d[5], d[6])
    opposite = (d[7], d[4], d[2], d[1])
    odd = opposite[0] + opposite[1] + opposite[2] + opposite[3]
    best = abs(opposite[0]) + abs(opposite[1]) + abs(opposite[2]) + abs(opposite[3])
    for i in range(4):
        lean = 2 * even[i] + odd - opposite[i]
        best = max(best, abs(lean) + abs(opposite[i]))
    for i in range(1, 4):
        best = max(best, abs(2 * (even[0] + even[i]) + odd))
    return float(best)


@deferred_helper
def _four_units(surplus: Floats, room: Floats) -> float:
    """The best of the 4-cube's 990 height functions, without listing them.

    Each is a plane or, up to sign, has even vertices at 2 or 0 and odd ones at 1 or 3. Lowering
    an even vertex gains its deficit and raising an odd one its surplus, but the two may not be
    neighbours. With each odd vertex moved to its antipode, the largest sets that can all gain
    are the faces, the vertices with their neighbours, all the even and all the odd.
    """
    d, gain = raw(surplus), raw(room)
    best = 0.0
    for axis in range(4):
        lean = 0.0
        for vertex in range(8):
            lean += d[vertex + (vertex & -(1 << axis))]
        best += abs(lean)
    for sign in (1.0, -1.0):
        level, evens, odds = 0.0, 0.0, 0.0
        for half in range(8):
            even = 2 * half + (bit_count(half) & 1)
            gain[even] = max(-sign * d[even], 0.0)
            gain[even ^ 1] = max(sign * d[even ^ 14], 0.0)
            level += sign * d[even]
            evens += gain[even]
            odds += gain[even ^ 1]
        for face in range(24):
            a, b, c, e = _FACES[face, 0], _FACES[face, 1], _FACES[face, 2], _FACES[face, 3]
            evens = max(evens, (gain[a] + gain[b]) + (gain[c] + gain[e]))
        for v in range(16):
            odds = max(odds, gain[v] + (gain[v ^ 1] + gain[v ^ 2]) + (gain[v ^ 4] + gain[v ^ 8]))
        best = max(best, level + 2 * max(evens, odds))
    return best


@deferred_helper
def _fold(source: Floats, target: Floats, half: int) -> float:
    """Level the two halves of the cube's last axis, and add them. Returns the cost."""
    cost = splat(0.0)
    for vertex in range(0, half, WIDTH):
        off, on = load(source, vertex), load(source, vertex + half)
        cost = cost + abs(on - off)
        store(target, vertex, on + off)
    return float(0.5 * total(cost))


@deferred_helper
def _folding_cost(surplus: Floats, room: Floats, k: int) -> float:
    """The cost of a quick plan, which folds one axis after another."""
    cost = _fold(surplus, room, 1 << k - 1)
    for axis in range(k - 2, 2, -1):
        cost += _fold(room, room, 1 << axis)
    return cost + _three_units(room)


@deferred_helper
def _handed(here: Any, there: Any) -> Any:
    """What each vertex can hand to a neighbour that lacks it, or take from one that has it."""
    zero = splat(0.0)
    wanted = zero - there
    return greater(lesser(here, wanted), zero) + lesser(greater(here, wanted), zero)


@deferred_helper
def _greedy_cost(surplus: Floats, room: Floats, k: int) -> float:
    """The cost of a better plan, in which neighbours settle all that they can before each fold."""
    for vertex in range(0, 1 << k, WIDTH):
        store(room, vertex, load(surplus, vertex))
    cost, half = 0.0, splat(0.5)
    for last in range(k - 1, 2, -1):
        moved = splat(0.0)
        for vertex in range(0, 2 << last, WIDTH):
            here = load(room, vertex)
            a = _handed(here, opposites(here)[0])
            here = here - a
            b = _handed(here, opposites(here)[1])
            here = here - b
            c = _handed(here, opposites(here)[2])
            store(room, vertex, here - c)
            moved = moved + (abs(a) + abs(b) + abs(c)) * half
        for axis in range(3, last + 1):
            for pair in range(0, 1 << last, WIDTH):
                vertex = pair + (pair & -(1 << axis))
                here, there = load(room, vertex), load(room, vertex + (1 << axis))
                amount = _handed(here, there)
                store(room, vertex, here - amount)
                store(room, vertex + (1 << axis), there + amount)
                moved = moved + abs(amount)
        cost += total(moved) + _fold(room, room, 1 << last)
    return float(cost + _three_units(room))
