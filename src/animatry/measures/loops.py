"""Recurrent loops: simple cycles, self-loops included, and the sets of neurons that they join."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from animatry.brains.controllers import AnyController, Pack
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.lanes.cache import kernel
from animatry.measures.measure import Measure, require_controller

USUAL_LIMIT = 100_000
_MOST_LIMIT = 10**18
Indices = NDArray[np.int64]


def count_loops(network: AnyController, limit: int = USUAL_LIMIT) -> int:
    """The number of simple cycles. It can explode, so `limit` itself means "at least so many".

    They are those of the controller's `wiring`, so a connection of weight 0 closes none.
    """
    require_controller(network)
    if not 1 <= limit <= _MOST_LIMIT:
        raise ValueError(f"limit must be from 1 to {_MOST_LIMIT:.0e}, not {limit}")
    wiring, neurons = network.wiring, np.arange(network.neurons + 1)
    links = np.unique(wiring.source.astype(np.int64) * network.neurons + wiring.target)
    source, target = np.divmod(links, network.neurons)
    inward = target.argsort(kind="stable")
    first_out, first_in = source.searchsorted(neurons), target[inward].searchsorted(neurons)
    return _count(source, target, first_out, inward, first_in, int(limit))


def recurrent_parts(network: AnyController, without: Sequence[int] = ()) -> list[list[int]]:
    """The strongly connected sets of two or more neurons, once those `without` are taken out."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    source, target, *_ = network.wiring
    live = ~np.isin(source, without)
    links = (np.ones(live.sum()), (source[live], target[live]))
    _, labels = connected_components(coo_array(links, (network.neurons,) * 2), connection="strong")
    sizes = np.bincount(labels)
    return [np.flatnonzero(labels == label).tolist() for label in np.flatnonzero(sizes > 1)]


class Loops(Measure):
    """The number of loops, which are paths that return to their first neuron without passing any
    neuron twice. The column that ends in `_at_limit` is 1 if counting stopped at the limit."""

    suffixes = ("", "_at_limit")
    results_version = 2

    limit: int = Field(USUAL_LIMIT, ge=1, le=_MOST_LIMIT)
    """Counting stops at this many loops, and the count is then a lower bound."""

    def __call__(self, task: Task, networks: Pack, seed: Seed) -> NDArray[Any]:
        counts = np.array([count_loops(network, self.limit) for network in networks])
        return np.column_stack([counts, counts == self.limit])


@kernel
def _count(
    source: Indices,
    target: Indices,
    first_out: Indices,
    inward: Indices,
    first_in: Indices,
    limit: int,
) -> int:
    """Johnson's (1975) search, for the cycles whose lowest neuron is each root in turn.

    Links are in order of source, and `inward` lists them by target. A neuron that led nowhere
    stays blocked, with its links `waiting`, until the target of one of them is freed.
    """
    neurons, loops = len(first_out) - 1, 0
    work = np.empty((5, neurons), np.int64)
    path, cursor, closed, blocked, freeing = work[0], work[1], work[2], work[3], work[4]
    # Both hold the root whose search set them, so that nothing need be cleared between roots.
    blocked[:], waiting = -1, np.full(len(source), -1)
    for root in range(neurons):
        if first_in[root] == first_in[root + 1] or source[inward[first_in[root + 1] - 1]] < root:
            continue  # nothing leads back to it
        top, path[0], cursor[0], closed[0], blocked[root] = 0, root, first_out[root], 0, root
        while top >= 0:
            neuron = path[top]
            if cursor[top] < first_out[neuron + 1]:
                onward = target[cursor[top]]
                cursor[top] += 1
                if onward == root:
                    loops, closed[top] = loops + 1, 1
                    if loops == limit:
                        return loops
                elif onward > root and blocked[onward] != root:
                    top += 1
                    path[top], cursor[top], closed[top] = onward, first_out[onward], 0
                    blocked[onward] = root
                continue
            if closed[top]:
                closed[max(top - 1, 0)], blocked[neuron], freeing[0], queued = 1, -1, neuron, 1
                while queued:
                    queued -= 1
                    freed = freeing[queued]
                    for place in range(first_in[freed], first_in[freed + 1]):
                        link = inward[place]
                        other = source[link]
                        if waiting[link] == root and blocked[other] == root:
                            blocked[other], freeing[queued], queued = -1, other, queued + 1
                        waiting[link] = -1
            else:
                for link in range(first_out[neuron], first_out[neuron + 1]):
                    waiting[link] = root
            top -= 1
    return loops
