"""The earth mover's distance between two distributions over the states of k units.

Mass travels along the edges of the k-cube at a cost of 1 each. By duality the distance is the
greatest Σ height·surplus over heights that change by exactly 1 along every edge.
"""

import numpy as np

from animatry.phi._subsets import Record, helper

_WHOLE = 2.0**54  # Flows are integers, so that an emptied vertex is exactly empty.
_UNLIMITED = 1 << 61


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
    variation = 0.0
    for vertex in range(1 << k):
        variation += abs(d[vertex])
    if 0.5 * variation >= ceiling:
        return 0.5 * variation
    if floor > 0.5 * variation:
        bound = _folding_cost(cube, k)
        if bound < floor:
            return bound
    return _least_flow(cube, k, ceiling)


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


@helper
def _least_flow(cube: Record, k: int, ceiling: float) -> float:
    """Primal-dual min-cost flow, which stops once the dual value passes `ceiling`.

    Mass runs downhill freely, and uphill only to undo earlier flow; `room` says how much. When a
    source can reach no deficit, all that it can reach is raised by 2, which turns the edges
    around that region downhill.
    """
    excess, room, seen = cube.excess, cube.room, cube.seen
    queue, parent, axes = cube.queue, cube.parent, cube.axis
    vertices = 1 << k
    total = 0
    for vertex in range(vertices):
        excess[vertex] = int(cube.surplus[vertex] * _WHOLE)
        total += excess[vertex]
        seen[vertex] = 0
    excess[0] -= total

    # The first heights are a plane that slopes with the marginals.
    dual, bottom = 0, 0
    for axis in range(k):
        lean = 0
        for vertex in range(vertices):
            lean += excess[vertex] * (vertex >> axis & 1)
        dual += abs(lean)
        bottom |= int(lean < 0) << axis
    for vertex in range(vertices):
        for axis in range(k):
            room[vertex, axis] = ((vertex ^ bottom) >> axis & 1) * _UNLIMITED

    search = 0
    for rank in range(vertices):
        source = rank ^ bottom
        while excess[source] > 0:
            search += 1
            seen[source] = search
            queue[0] = source
            head, tail = 0, 1
            while head < tail:
                here = queue[head]
                if excess[here] < 0:
                    amount = min(excess[source], -excess[here])
                    step = np.uint64(head)
                    while step:
                        amount = min(amount, room[queue[parent[step]], axes[step]])
                        step = parent[step]
                    step = np.uint64(head)
                    while step:
                        room[queue[parent[step]], axes[step]] -= amount
                        room[queue[step], axes[step]] += amount
                        step = parent[step]
                    excess[source] -= amount
                    excess[here] += amount
                    if excess[source] == 0 or excess[here] < 0:
                        break
                for axis in range(k):
                    there = here ^ np.uint64(1 << axis)
                    fresh = (room[here, axis] > 0) & (seen[there] != search)
                    seen[there] = max(seen[there], search * fresh)
                    queue[tail], parent[tail], axes[tail] = there, head, axis
                    tail += fresh
                head += 1
            if head < tail:
                continue
            gain = 0
            for index in range(tail):
                here = queue[index]
                gain += excess[here]
                for axis in range(k):
                    there = here ^ np.uint64(1 << axis)
                    if seen[there] != search:
                        room[here, axis], room[there, axis] = _UNLIMITED, 0
            dual += 2 * gain
            if dual >= ceiling * _WHOLE:
                return dual / _WHOLE
    return dual / _WHOLE
