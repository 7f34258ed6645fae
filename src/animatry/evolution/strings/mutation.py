"""A generation of byte strings, copied and mutated in one compiled pass."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from animatry.evolution.draws import SPLITMIX_STRIDE, splitmix
from animatry.evolution.genomes import Indices, Octets, copy_into
from animatry.lanes.cache import helper, kernel

LONGEST = 2**24
"""Bytes in a genome. One draw gives a byte's new value and its place, with 16 bits to spare."""


@kernel
def duplications(
    start: Indices, mothers: Indices, chance: float, segment: int, box: Sequence[Generator]
) -> tuple[NDArray[np.bool_], int]:
    """Which children are to gain a stretch, and the most bytes that all of them can then take."""
    duplicating, room = box[0].random(len(mothers)) < chance, 0
    for i, mother in enumerate(mothers):
        room += start[mother + 1] - start[mother] + segment * duplicating[i]
    return duplicating, room


@kernel
def offspring(
    parents: Octets,
    start: Indices,
    mothers: Indices,
    unchanged: int,
    hits_a_byte: float,
    duplicating: NDArray[np.bool_],
    deletion: float,
    segment: int,
    least: int,
    most: int,
    box: Sequence[Generator],
    genomes: Octets,
) -> Indices:
    """Put a child of each mother in `genomes`, and give their starts. The first are `unchanged`.

    A Poisson number of hits at uniform places redraws each byte independently, with the chance
    1 − exp(−`hits_a_byte`), at a cost that depends only on the hits.
    """
    ends, rng = np.zeros(len(mothers) + 1, np.int64), box[0]
    stretch, counter = np.empty(segment, np.uint8), np.uint64(rng.random() * 2.0**53)
    for i in range(len(mothers)):
        child, mother = genomes[ends[i] :], parents[start[mothers[i]] : start[mothers[i] + 1]]
        size = len(mother)
        copy_into(child, mother)
        if i >= unchanged:
            counter = _redraw(child[:size], rng.poisson(hits_a_byte * size), counter)
            if duplicating[i] and size < most:
                first, length = _segment(size, min(segment, size), rng)
                place = int(rng.random() * size)
                copy_into(stretch, child[first : first + length])
                _move(child, place + length, place, size - place)
                copy_into(child[place:], stretch[:length])
                size += length
            if rng.random() < deletion and size > least:
                first, length = _segment(size, min(segment, size - 1), rng)
                _move(child, first, first + length, size - first - length)
                size -= length
        ends[i + 1] = ends[i] + size
    return ends


@helper
def _redraw(genome: Octets, hits: int, counter: np.uint64) -> np.uint64:
    """With SplitMix64's draws, which are inlined where a generator's would each take a call."""
    size = np.uint64(len(genome))
    for _ in range(hits):
        counter += SPLITMIX_STRIDE
        bits = splitmix(counter)
        genome[(bits >> np.uint64(25)) * size >> np.uint64(39)] = np.uint8(bits & np.uint64(255))
    return counter


@helper
def _segment(size: int, longest: int, rng: Generator) -> tuple[int, int]:
    length = int(rng.random() * (longest + 1))
    return int(rng.random() * (size - length)), length


@helper
def _move(genome: Octets, to: int, origin: int, count: int) -> None:
    """By way of a copy, since a loop between stretches that overlap goes a byte at a time."""
    copy_into(genome[to:], genome[origin : origin + count].copy())
