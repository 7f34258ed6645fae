"""Neighbours in the maximum norm, from a k-d tree whose leaves are wide enough for vector lanes.

A tree is the tuple (points, order, low, high). `points` is (leaves, columns, LEAF), padded with
infinities, and `order` gives the row of each. Node n has the children 2n and 2n + 1, which share
its leaves equally, and the corners `low[n]` and `high[n]`. The root is 1.
"""

import numpy as np
from numpy.typing import NDArray

from animatry.lanes.cache import kernel, lean_helper

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Tree = tuple[Floats, Ints, Floats, Floats]

LEAF = 64
_DEPTH = 64


def tree_of(columns: Floats) -> Tree:
    """From (columns, rows)."""
    width, rows = columns.shape
    leaves = -(-rows // LEAF)
    nodes = 2 << (leaves - 1).bit_length()
    padded = np.full((width, leaves * LEAF), np.inf)
    padded[:, :rows] = columns
    order, low, high = np.arange(rows), np.empty((nodes, width)), np.empty((nodes, width))
    _split(padded, order, low, high, np.zeros((nodes, 2), np.int64))
    points = np.ascontiguousarray(padded.reshape(width, leaves, LEAF).swapaxes(0, 1))
    return points, order, low, high


@kernel
def _split(columns: Floats, order: Ints, low: Floats, high: Floats, spans: Ints) -> None:
    """Put the rows in the tree's order, halving each node across its longest side."""
    spans[1, 1] = columns.shape[1] // LEAF
    for node in range(1, len(spans)):
        first, last = spans[node, 0], spans[node, 1]
        if first == last:
            continue
        start, stop, longest = first * LEAF, min(last * LEAF, len(order)), 0
        for c in range(len(columns)):
            least, most = np.inf, -np.inf
            for i in range(start, stop):
                value = columns[c, np.uint64(i)]
                least, most = value if value < least else least, value if value > most else most
            low[node, c], high[node, c] = least, most
            if most - least > high[node, longest] - low[node, longest]:
                longest = c
        if last - first > 1:
            middle = (first + last) // 2
            _select(columns, order, longest, start, stop - 1, middle * LEAF)
            spans[2 * node, 0], spans[2 * node, 1] = first, middle
            spans[2 * node + 1, 0], spans[2 * node + 1, 1] = middle, last


@lean_helper
def _select(columns: Floats, order: Ints, by: int, left: int, right: int, place: int) -> None:
    """Hoare's selection: no row before `place` is then above a later one in the column `by`."""
    luck = 1
    while left < right:
        luck = luck * 48271 % 2147483647  # A fixed pivot would be slow on a ramp that turns back.
        pivot, i, j = columns[by, left + luck % (right - left + 1)], left, right
        while i <= j:
            while columns[by, i] < pivot:
                i += 1
            while columns[by, j] > pivot:
                j -= 1
            if i <= j:
                for c in range(len(columns)):
                    columns[c, i], columns[c, j] = columns[c, j], columns[c, i]
                order[i], order[j] = order[j], order[i]
                i, j = i + 1, j - 1
        if j < place:
            left = i
        if place < i:
            right = j


@kernel
def reach(tree: Tree, places: Ints, times: Ints, exclude: int, k: int, out: Floats) -> None:
    """For the rows at some places in the tree, the distance to the k-th nearest row among those
    more than `exclude` apart in time."""
    points, order, low, high = tree
    here, distances, nearest = np.empty(points.shape[1]), np.empty(LEAF), np.empty(k)
    stack = np.empty((_DEPTH, 3), np.int64)
    for place in places:
        own, now = place // LEAF, times[order[place]]
        for c in range(len(here)):
            here[c] = points[own, c, place % LEAF]
        for i in range(k):
            nearest[i] = np.inf
        # The row's own leaf is searched first, and then ever larger branches beside it.
        node, first, last, top = 1, 0, len(points), 0
        while last - first > 1:
            middle = (first + last) // 2
            if own < middle:
                top = _push(stack, top, 2 * node + 1, middle, last)
                node, last = 2 * node, middle
            else:
                top = _push(stack, top, 2 * node, first, middle)
                node, first = 2 * node + 1, middle
        top, radius = _push(stack, top, node, first, last), np.inf
        while top:
            top -= 1
            node, first, last = stack[top, 0], stack[top, 1], stack[top, 2]
            if _extent(low, high, node, here)[0] >= radius:
                continue
            if last - first > 1:
                top = _push_children(stack, top, node, first, last, own)
            elif _within(points, first, here, radius, distances):
                for j in range(LEAF):
                    if (
                        distances[j] < radius
                        and abs(times[order[first * LEAF + j]] - now) > exclude
                    ):
                        radius = _insert(nearest, distances[j])
        out[order[place]] = radius


@kernel
def count(tree: Tree, places: Ints, radii: Floats, out: Ints) -> None:
    """For the rows at some places in the tree, how many rows are strictly within their radii."""
    points, order, low, high = tree
    here, distances = np.empty(points.shape[1]), np.empty(LEAF)
    stack = np.empty((_DEPTH, 3), np.int64)
    for place in places:
        radius, found = radii[order[place]], 0
        for c in range(len(here)):
            here[c] = points[place // LEAF, c, place % LEAF]
        top = _push(stack, 0, 1, 0, len(points))
        while top:
            top -= 1
            node, first, last = stack[top, 0], stack[top, 1], stack[top, 2]
            near, far = _extent(low, high, node, here)
            if near >= radius:
                continue
            if far < radius:
                found += min(last * LEAF, len(order)) - first * LEAF
            elif last - first > 1:
                top = _push_children(stack, top, node, first, last, 0)
            else:
                found += _within(points, first, here, radius, distances)
        out[order[place]] = found


@lean_helper
def _push(stack: Ints, top: int, node: int, first: int, last: int) -> int:
    stack[top, 0], stack[top, 1], stack[top, 2] = node, first, last
    return top + 1


@lean_helper
def _push_children(stack: Ints, top: int, node: int, first: int, last: int, own: int) -> int:
    """The one that is nearer in the tree's order to the leaf `own` comes off first."""
    middle, swap = (first + last) // 2, int(own < first)
    _push(stack, top + swap, 2 * node, first, middle)
    _push(stack, top + 1 - swap, 2 * node + 1, middle, last)
    return top + 2


@lean_helper
def _extent(low: Floats, high: Floats, node: int, here: Floats) -> tuple[float, float]:
    """The distances to the nearest and the farthest point of a node's box."""
    near = far = 0.0
    for c in range(len(here)):
        below, above = low[np.uint64(node), c] - here[c], here[c] - high[np.uint64(node), c]
        outer, inner = below if below > above else above, -(below if below < above else above)
        near, far = outer if outer > near else near, inner if inner > far else far
    return near, far


@lean_helper
def _within(points: Floats, leaf: int, here: Floats, radius: float, distances: Floats) -> int:
    """Find the distance to each point of a leaf, and count those within the radius."""
    at, lanes, x = np.uint64(leaf), points.shape[2], here[0]
    for j in range(lanes):
        distances[j] = abs(points[at, 0, j] - x)
    for c in range(len(here) - 1):
        x = here[c + 1]
        for j in range(lanes):
            gap = abs(points[at, c + 1, j] - x)
            distances[j] = gap if gap > distances[j] else distances[j]
    found = 0
    for j in range(lanes):
        found += distances[j] < radius
    return found


@lean_helper
def _insert(nearest: Floats, distance: float) -> float:
    """Keep the least distances in order, without a branch, and give the greatest of them."""
    kept = distance
    for i in range(len(nearest)):
        old = nearest[i]
        kept, distance = old if old < distance else distance, old if old > distance else distance
        nearest[i] = kept
    return kept
