"""Groups and boxes as arrays for the kernels, and every one that a search tries."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.phi._macro.grains import Box, Grain, Group
from animatry.phi.substrate import Units

KINDS = ("groups", "boxes", "both")
Table = NDArray[np.int32]


class Layouts(NamedTuple):
    """A row for each grain. Its micro units are numbered from 0, and spare columns hold 0."""

    output: Table  # (grain, micro unit) the output of its box, which is itself if it has none
    group: Table  # (grain, micro unit) its macro unit
    on: Table  # (grain, macro unit) the mask of the numbers of active outputs at which it is on

    def sizes(self) -> NDArray[np.intp]:
        """Each grain's number of macro units."""
        return np.asarray(np.count_nonzero(self.on, axis=1))

    def take(self, rows: NDArray[np.int64]) -> "Layouts":
        return Layouts(*(table.take(rows, axis=0) for table in self))

    def grain(self, row: int, nodes: Units, steps: int = 1) -> Grain:
        """One row, on these units of a network. A stage that changes nothing is left out."""
        output, group, on = (table[row, : len(nodes)].tolist() for table in self)
        outputs = sorted(set(output))
        boxes = tuple(
            Box(tuple(u for u, o in zip(nodes, output, strict=True) if o == own), nodes[own])
            for own in outputs
        )
        groups = tuple(
            Group(
                tuple(nodes[own] for own in outputs if group[own] == unit),
                tuple(count for count in range(len(nodes) + 1) if counts >> count & 1),
            )
            for unit, counts in enumerate(on)
            if counts
        )
        boxed = len(boxes) < len(nodes) or steps > 1
        return Grain(nodes, groups * (len(groups) < len(boxes)), boxes * boxed, steps)


@lru_cache(maxsize=64)
def layout(grain: Grain) -> Layouts:
    place = {unit: position for position, unit in enumerate(grain.nodes)}
    output, group, on = np.zeros((3, 1, len(place)), np.int32)
    output[0] = range(len(place))
    for box in grain.boxes:
        output[0, [place[unit] for unit in box.units]] = place[box.output]
    for unit, members in enumerate(grain.members()):
        group[0, [place[member] for member in members]] = unit
        on[0, unit] = sum(1 << count for count in grain.groups[unit].on) if grain.groups else 2
    return Layouts(output, group, on)


def groupings(n: int) -> Layouts:
    """Every grouping of n units but the micro grain, with those of one partition together."""
    return _stack([_with_counts(blocks) for blocks in _coarse(n)], n)


def boxings(n: int) -> Layouts:
    """Every way to box n units that hides one."""
    return _stack([_with_outputs(blocks) for blocks in _coarse(n)], n)


def grouped_boxings(n: int) -> Layouts:
    """Every boxing of n units into several boxes, with every grouping of those."""
    boxed, parts = boxings(n), []
    for count in range(2, n):
        outer, rows = groupings(count), np.flatnonzero(boxed.sizes() == count)
        group = outer.group[:, boxed.group[rows]].reshape(-1, n)
        output = np.tile(boxed.output[rows], (len(outer.on), 1))
        parts.append(Layouts(output, group, outer.on.repeat(len(rows), axis=0)))
    return _stack(parts, n)


def joined(parts: list[Layouts]) -> Layouts:
    return _stack(parts, max(part.group.shape[1] for part in parts))


def count_partitions(n: int, ways: Callable[[int], float]) -> list[float]:
    """By number of blocks, the partitions of n units, with `ways(size)` choices for each block."""
    table = [[1.0] + [0.0] * n]
    for units in range(1, n + 1):
        sizes = range(1, units + 1)
        weights = [(comb(units - 1, size - 1) * ways(size), table[units - size]) for size in sizes]
        table.append([0.0] + [sum(w * rest[m] for w, rest in weights) for m in range(n)])
    return table[n]


@cache
def census(n: int, kind: str) -> tuple[float, ...]:
    """By number of macro units, how many `groupings` ("groups"), `boxings` ("boxes") or
    `grouped_boxings` ("both") there are, without listing them."""
    if kind == "both":
        inner = census(n, "boxes")
        return tuple(
            sum(inner[b] * census(b, "groups")[m] for b in range(max(m, 2), n))
            for m in range(n + 1)
        )
    counts = count_partitions(n, (lambda size: 2**size - 1) if kind == "groups" else float)
    return (*counts[:n], float(n == 1))


def _coarse(n: int) -> Iterator[Units]:
    """Each unit's block, in every partition but that into single units. A lone unit counts."""
    return (blocks for blocks in _partitions(n) if n == 1 or max(blocks) < n - 1)


def _partitions(n: int) -> Iterator[Units]:
    if n == 1:
        yield (0,)
        return
    for blocks in _partitions(n - 1):
        yield from ((*blocks, block) for block in range(max(blocks) + 2))


def _choices(counts: list[int]) -> Table:
    """A row for each way to choose one of so many things for every block."""
    return np.indices(counts, np.int32).reshape(len(counts), -1).T


def _with_counts(blocks: Units) -> Layouts:
    on = 2 + 2 * _choices([2 ** blocks.count(block) - 1 for block in range(max(blocks) + 1)])
    output, group = (
        np.tile(row, (len(on), 1)) for row in np.array([range(len(blocks)), blocks], np.int32)
    )
    return Layouts(output, group, on)


def _with_outputs(blocks: Units) -> Layouts:
    sizes = np.bincount(blocks)
    outputs = np.argsort(blocks, kind="stable")[sizes.cumsum() - sizes + _choices(sizes.tolist())]
    rank = outputs.argsort(axis=1).argsort(axis=1)
    return Layouts(outputs[:, blocks], rank[:, blocks], np.full_like(outputs, 2))


def _stack(parts: list[Layouts], width: int) -> Layouts:
    tables = np.zeros((3, sum(len(part.on) for part in parts), width), np.int32)
    start = 0
    for part in parts:
        for table, rows in zip(tables, part, strict=True):
            table[start : start + len(rows), : rows.shape[1]] = rows
        start += len(part.on)
    return Layouts(*tables)
