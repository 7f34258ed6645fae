"""Min-cost flow along the edges of a cube, by the primal-dual method.

Every vertex has a height, which changes by exactly 1 along each edge. Mass runs downhill freely,
and uphill only to undo earlier flow. When the sources can reach no sink, all that they can reach
is raised by 2, which turns the edges around that region downhill. Only the slopes are stored.

Sets of vertices are bits in words, so a whole layer of a breadth-first search costs a few shifts.
The first six axes run within a word, and the others between words.
"""

from typing import Any, NamedTuple

import numpy as np

from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.pointers import raw
from animatry.phi._iit3.workspace import MOST_AXES, Work, spend
from animatry.phi._subsets import EMPTY, Floats
from animatry.phi._subsets.masks import lowest

_WHOLE = 2.0**56  # Flows are integers, so that an emptied vertex is exactly empty.
_OFF = np.array([sum(1 << v for v in range(64) if not v >> axis & 1) for axis in range(6)])


class _Cube(NamedTuple):
    """Pointers into `Scratch.cube`, whose tables are flat."""

    k: int
    words: int
    excess: Any  # (vertex,)
    path: Any  # (step,) the axes of a path
    flow: Any  # (vertex, k) what it has received along an axis
    # Sets of vertices.
    sources: Any
    sinks: Any
    reached: Any
    open: Any  # (word, MOST_AXES) those that can send along an axis
    layers: Any  # (depth, word)


@deferred_helper
def _cube(work: Work, k: int) -> _Cube:
    room, vertices, words = work.cube, 1 << k, max(1 << k >> 6, 1)
    sets = vertices * (2 + k)
    return _Cube(
        k,
        words,
        raw(room),
        raw(room[vertices:]),
        raw(room[2 * vertices :]),
        raw(room[sets:]),
        raw(room[sets + words :]),
        raw(room[sets + 2 * words :]),
        raw(room[sets + 3 * words :]),
        raw(room[sets + (3 + MOST_AXES) * words :]),
    )


@deferred_helper
def _across(vertices: int, axis: int) -> int:
    """The neighbours of a word's vertices along one of the first six axes."""
    return int((vertices & _OFF[axis]) << (1 << axis) | vertices >> (1 << axis) & _OFF[axis])


@deferred_helper
def _start(cube: _Cube, surplus: Floats) -> tuple[int, int]:
    """Take as heights the plane that slopes with the marginals. Returns the dual value and the
    mass to move."""
    k, words, excess, folded = cube.k, cube.words, cube.excess, cube.path
    total = 0
    for vertex in range(1 << k):
        excess[vertex] = folded[vertex] = int(surplus[vertex] * _WHOLE)
        total += excess[vertex]
    excess[0] -= total
    for edge in range(k << k):
        cube.flow[edge] = 0

    left = 0
    for word in range(words):
        sources, sinks = 0, 0
        for place in range(min(1 << k, 64)):
            here = excess[64 * word + place]
            sources |= int(here > 0) << place
            sinks |= int(here < 0) << place
            left += max(here, 0)
        cube.sources[word], cube.sinks[word] = sources, sinks
        cube.open[word * MOST_AXES + 5] = 0  # Five units leave one of a word's axes unused.

    dual = 0
    for axis in range(k):
        lean = 0
        for pair in range(1 << k - axis - 1):
            lean += folded[2 * pair + 1]
            folded[pair] = folded[2 * pair] + folded[2 * pair + 1]
        dual += abs(lean)
        for word in range(words):
            on = ~_OFF[axis] if axis < 6 else -(word >> axis - 6 & 1)
            cube.open[word * MOST_AXES + axis] = on if lean > 0 else ~on
    return dual, left


@deferred_helper
def _spread(cube: _Cube, depth: int) -> int:
    """Find the next layer of the search. Returns 0 if it is empty."""
    k, words, layer, found = cube.k, cube.words, depth * cube.words, 0
    for word in range(words):
        fresh = 0
        for axis in range(6):
            fresh |= _across(cube.layers[layer + word] & cube.open[word * MOST_AXES + axis], axis)
        for axis in range(6, k):
            other = word ^ 1 << axis - 6
            fresh |= cube.layers[layer + other] & cube.open[other * MOST_AXES + axis]
        fresh &= ~cube.reached[word]
        cube.layers[layer + words + word] = fresh
        cube.reached[word] |= fresh
        found |= fresh
    return found


@deferred_helper
def _send(cube: _Cube, here: int, axis: int, amount: int) -> None:
    there = here ^ 1 << axis
    cube.flow[here * cube.k + axis] -= amount
    cube.flow[there * cube.k + axis] += amount
    emptied = int(cube.flow[here * cube.k + axis] == 0)
    cube.open[(here >> 6) * MOST_AXES + axis] ^= emptied << (here & 63)
    cube.open[(there >> 6) * MOST_AXES + axis] |= 1 << (there & 63)


@deferred_helper
def _room(cube: _Cube, here: int, axis: int, amount: int) -> int:
    """How much of `amount` an open edge takes. Uphill, that is only what came down it."""
    received = cube.flow[here * cube.k + axis]
    return int(min(amount, received) if received > 0 else amount)


@deferred_helper
def _settle(cube: _Cube, source: int, sink: int, amount: int) -> None:
    cube.excess[source] -= amount
    cube.excess[sink] += amount
    cube.sources[source >> 6] ^= int(cube.excess[source] == 0) << (source & 63)
    cube.sinks[sink >> 6] ^= int(cube.excess[sink] == 0) << (sink & 63)


@deferred_helper
def _serve_neighbours(cube: _Cube) -> int:
    """Most mass has only one edge to cross, and that needs no search. Returns the mass moved."""
    moved = 0
    for word in range(cube.words):
        for axis in range(6):
            ready = cube.sources[word] & cube.open[word * MOST_AXES + axis]
            ready &= _across(cube.sinks[word], axis)
            while ready:
                source = 64 * word + lowest(ready)
                sink = source ^ 1 << axis
                amount = _room(cube, source, axis, min(cube.excess[source], -cube.excess[sink]))
                _send(cube, source, axis, amount)
                _settle(cube, source, sink, amount)
                moved += amount
                ready &= ready - 1
    return moved


@deferred_helper
def _augment(cube: _Cube, depth: int, sink: int) -> int:
    """Send mass to the sink along a path back through the layers, if one is still open."""
    k, words, here = cube.k, cube.words, sink
    amount = -cube.excess[sink]
    for step in range(depth - 1, -1, -1):
        layer, word, axes = step * words, here >> 6, 0
        for axis in range(6):
            senders = cube.layers[layer + word] & cube.open[word * MOST_AXES + axis]
            axes |= (senders >> (here & 63 ^ 1 << axis) & 1) << axis
        for axis in range(6, k):
            other = word ^ 1 << axis - 6
            senders = cube.layers[layer + other] & cube.open[other * MOST_AXES + axis]
            axes |= (senders >> (here & 63) & 1) << axis
        if not axes:
            cube.layers[layer + words + word] &= ~(1 << (here & 63))  # A dead end.
            return 0
        axis = cube.path[step] = lowest(axes)
        here = here ^ 1 << axis
        amount = _room(cube, here, axis, amount)
    amount = min(amount, cube.excess[here])
    _settle(cube, here, sink, amount)
    cube.layers[here >> 6] = cube.sources[here >> 6]
    for step in range(depth):
        _send(cube, here, cube.path[step], amount)
        here = here ^ 1 << cube.path[step]
    return int(amount)


@deferred_helper
def _raise_reached(cube: _Cube) -> None:
    for word in range(cube.words):
        inside = cube.reached[word]
        for axis in range(cube.k):
            beside = _across(inside, axis) if axis < 6 else cube.reached[word ^ 1 << axis - 6]
            border = inside ^ beside
            place = word * MOST_AXES + axis
            cube.open[place] = cube.open[place] & ~border | inside & border


@deferred_helper
def least_flow(work: Work, k: int, ceiling: float) -> float:
    """The least cost of levelling `work.surplus[:2**k]`, or a lower bound above `ceiling`."""
    cube = _cube(work, k)
    words, steps = cube.words, 0
    dual, left = _start(cube, work.surplus)
    while left and dual < ceiling * _WHOLE:
        left -= _serve_neighbours(cube)
        for word in range(words):
            cube.layers[word] = cube.reached[word] = cube.sources[word]
        depth, before = EMPTY, left
        while left and _spread(cube, depth):
            depth += 1
            steps += words
            for word in range(words):
                while cube.layers[depth * words + word] & cube.sinks[word]:
                    place = lowest(cube.layers[depth * words + word] & cube.sinks[word])
                    left -= _augment(cube, depth, 64 * word + place)
                    steps += depth
        if left == before:
            _raise_reached(cube)
            dual += 2 * left
    spend(work, (10 << k) + 12 * steps)
    return dual / _WHOLE
