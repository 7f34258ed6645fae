"""The earth mover's distance between two distributions over the states of k units.

Mass travels along the edges of the k-cube at a cost of 1 each. By duality the distance is the
greatest Σ height·surplus over heights that change by exactly 1 along every edge.
"""

from itertools import combinations

import numpy as np

from animatry.phi._iit3.flow import least_flow
from animatry.phi._subsets import SIZE, Record, helper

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


@helper
def millionths(value: float) -> int:
    """Round to six decimals, half to even. Noise in the last bits never decides a half."""
    return int(np.rint(np.rint(value * 1e12) / 1e6))


@helper
def emd(cube: Record, k: int, floor: float, ceiling: float) -> float:
    """The cost of levelling `cube.surplus[:2**k]`, the difference of two distributions.

    It is exact between `floor` and `ceiling`. Below the floor the result may be an upper bound,
    and above the ceiling a lower bound.
    """
    d = cube.surplus
    if k <= 1:
        return float(abs(d[0]))
    if k == 2:
        return float(max(abs(d[0] + d[1]) + abs(d[0] + d[2]), abs(d[0] + d[3])))
    if k == 3:
        return _three_units(cube)
    if k == 4:
        return _four_units(cube)
    if floor > 0:
        bound = _folding_cost(cube, k)
        if bound < floor:
            return bound
    return least_flow(cube, k, ceiling)


@helper
def _three_units(cube: Record) -> float:
    """The best of the 3-cube's height functions, by the heights of its four even vertices.

    Those are all 0 or 2. An odd vertex then stands at 1, unless its three neighbours are level
    and leave it free to go up or down.
    """
    d = cube.surplus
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


@helper
def _four_units(cube: Record) -> float:
    """The best of the 4-cube's 990 height functions, without listing them.

    Each is a plane or, up to sign, has even vertices at 2 or 0 and odd ones at 1 or 3. Lowering
    an even vertex gains its deficit and raising an odd one its surplus, but the two may not be
    neighbours. With each odd vertex moved to its antipode, the largest sets that can all gain
    are the faces, the vertices with their neighbours, all the even and all the odd.
    """
    d, gain = cube.surplus, cube.folded
    best = 0.0
    for axis in range(4):
        lean = 0.0
        for vertex in range(8):
            lean += d[vertex + (vertex & -(1 << axis))]
        best += abs(lean)
    for sign in (1.0, -1.0):
        level, evens, odds = 0.0, 0.0, 0.0
        for half in range(8):
            even = 2 * half + (SIZE[half] & 1)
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


@helper
def _folding_cost(cube: Record, k: int) -> float:
    """The cost of a quick plan: level the two halves of one axis, add them, and go on."""
    d = cube.folded
    for vertex in range(1 << k):
        d[vertex] = cube.surplus[vertex]
    cost = 0.0
    for axis in range(k - 1, -1, -1):
        half = 1 << axis
        for vertex in range(half):
            cost += abs(d[vertex] - d[vertex + half])
            d[vertex] += d[vertex + half]
    return 0.5 * cost
