"""How pairs of a controller and an episode are dealt into blocks. No layout changes a result."""

import math
from collections import defaultdict
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from animatry.brains.network.anatomy import Packed
from animatry.brains.network.merging import can_merge, merged_size
from animatry.engine.design import Design, Needs
from animatry.lanes.registers import AVX512, Registers

# With AVX-512, by the bytes in a number. Each is one more compilation, so there are few. 112 is for
# the usual 100 episodes. Other processors take a half or a quarter of each.
_WIDTHS = {4: (16, 64, 112), 8: (32,)}
_MIXED_WIDTHS = {4: (32, 64, 112), 8: (32,)}
_MOST_BYTES = 2**28  # in one block, unless it has a single lane
_CACHED_BYTES = 2**15, 3 * 2**18  # about what the first two caches hold

# Rough costs, in the time that a small task takes for a step of one lane of AVX-512: 1.5 ns.
_LATENCY = 32  # of a step, however few its lanes
_EDGE = 0.1  # for a register, if its lanes share the weight
_OWN_EDGE = 0.3, 0.3, 0.45  # if they do not, by the cache that the weights come from
_EDGE_LATENCY = 0.25
_MERGING, _MERGING_A_BLOCK, _MERGING_AN_EDGE = 50_000, 7_000, 8
_MOST_LOST_A_CALL, _MOST_LOST = 1e6, 1e7


class Layout(NamedTuple):
    width: int
    mixed: bool = False
    """Whether the lanes of a block hold different controllers, and so their own weights."""


class Work(NamedTuple):
    """What the choice of a layout depends on."""

    controllers: int
    episodes: int
    steps: int
    dtype: np.dtype[Any]
    registers: Registers
    needs: Needs
    edges: int = 0
    """Of the average network."""
    alike: bool = True
    """Whether the controllers differ only in their numbers, or else must be merged to be mixed."""


def choose_layout(
    work: Work, may_mix: bool = True, varied: Packed | None = None, design: Design | None = None
) -> Layout:
    """The quickest layout. `varied` has the networks if their topologies differ.

    Each layout of a `design` is compiled apart. So a small call makes do with one that this process
    has used, until the time lost in that way shows that such calls are common.
    """

    def possible(layout: Layout) -> bool:
        if not layout.mixed or not may_mix or varied is None:
            return may_mix or not layout.mixed
        rows = merged_size(varied, layout.width)
        return rows * layout.width * work.dtype.itemsize <= _MOST_BYTES and can_merge(varied)

    quickest = next(filter(possible, _quickest_first(work)))
    if design is None or quickest in (used := _history(design, work.dtype)).layouts:
        return quickest
    for layout in _quickest_first(work):
        if layout in used.layouts and possible(layout):
            loss = _cost(work, layout) - _cost(work, quickest)
            used.lost[quickest] += loss
            if loss < _MOST_LOST_A_CALL and used.lost[quickest] < _MOST_LOST:
                return layout
            break
    used.layouts.add(quickest)
    return quickest


class _History(NamedTuple):
    layouts: set[Layout]
    lost: defaultdict[Layout, float]
    """For want of each of the others."""


@lru_cache(maxsize=256)
def _history(design: Design, dtype: np.dtype[Any]) -> _History:
    return _History(set(), defaultdict(float))


@lru_cache(maxsize=1024)
def _quickest_first(work: Work) -> list[Layout]:
    size, divisor = work.dtype.itemsize, _narrowing(work.registers)
    layouts = [Layout(1), *(Layout(width // divisor) for width in _WIDTHS[size])]
    if work.controllers > 1:
        layouts += [Layout(width // divisor, mixed=True) for width in _MIXED_WIDTHS[size]]

    def fits(layout: Layout) -> bool:
        lane = sum(work.needs) + layout.mixed * work.edges
        return layout.width == 1 or layout.width * lane * size <= _MOST_BYTES

    return sorted(filter(fits, layouts), key=partial(_cost, work))


def _narrowing(registers: Registers) -> int:
    """How many times narrower than with AVX-512 the blocks are. A neuron's sums stay in registers
    while its edges are added, and are spilled to memory if they take more than half of them."""
    return math.ceil(4 * max(_WIDTHS[4]) / (registers.bytes * registers.file / 2))


@lru_cache(maxsize=1024)
def step_cost(work: Work, layout: Layout) -> float:
    """Of one block."""
    (width, mixed), size, edges = layout, work.dtype.itemsize, float(work.edges)
    in_register, slowness = work.registers.bytes / size, AVX512.bytes / work.registers.bytes
    if mixed and not work.alike:  # as in NEAT, where 16 relatives have 3 times the edges of one
        edges *= max(1, in_register / work.episodes) ** 0.35 * 1.2

    def caches_filled(numbers: float) -> int:
        return sum(numbers * width * size > capacity for capacity in _CACHED_BYTES)

    lane = slowness * (1 + caches_filled(work.needs.state + mixed * work.needs.genes) / 2)
    world = width * lane + _LATENCY
    edge = _OWN_EDGE[caches_filled(edges)] if mixed else _EDGE
    network = edges * max(_EDGE_LATENCY, edge * width / in_register)
    return world * (1.15 if mixed else 1.0) + network


def _cost(work: Work, layout: Layout) -> float:
    stepping = work.steps * step_cost(work, layout)
    if not layout.mixed:
        return work.controllers * -(-work.episodes // layout.width) * stepping
    blocks = -(-work.controllers * work.episodes // layout.width)
    if work.alike:
        return blocks * (stepping + work.edges * layout.width)
    members = max(blocks, work.controllers)
    return (
        _MERGING + blocks * (stepping + _MERGING_A_BLOCK) + members * work.edges * _MERGING_AN_EDGE
    )
