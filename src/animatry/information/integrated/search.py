"""The search for the cut in two across which a measure is least, without normalisation."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from animatry.information.integrated.cuts import HINT, Cuts
from animatry.information.integrated.system import Floats, Parts
from animatry.progress import Advance

Search = Literal["exhaustive", "queyranne"]

_BATCH = 4096
_DISTINCT = 0.3  # The share of Queyranne's sets that are new, in typical data.


def count(search: Search, n: int) -> float:
    """About how many cuts a search computes."""
    every = 2.0 ** min(n - 1, 1000) - 1
    return every if search == "exhaustive" else min(every, n**2 / 2 + _DISTINCT * n**3 / 6)


def overhead(search: Search, n: int) -> float:
    """The seconds that a search spends on choosing among cuts."""
    return 5e-7 * count(search, n) if search == "exhaustive" else 1e-5 * n**2 + 1e-7 * n**3


def exhaustive(cuts: Cuts, advance: Advance) -> Parts:
    """The first best of all the cuts, with channel 0 in part 0."""
    n = cuts.system.n
    total, hint = 2 ** (n - 1), 1.0
    best: list[int] = []
    for start in range(1, total, _BATCH):
        sides = [*best, *range(2 * start, 2 * min(start + _BATCH, total), 2)]
        parts = _unpacked(sides, n)
        table = cuts.bounds(parts, hint)
        winner = cuts.least(parts, table)
        best, hint = [sides[winner]], table[winner, HINT]
        advance(min(_BATCH, total - start) / (total - 1))
    return np.asarray(parts[winner])


def queyranne(cuts: Cuts, advance: Advance) -> Parts:
    """Queyranne's (1998) cut, which is the best if the measure is submodular.

    Each round orders the groups of channels, notes the last as a candidate, and merges the last
    two. Sets of channels are held as the bits of an integer.
    """
    n = cuts.system.n
    known = _Known(cuts)
    groups, candidates = [1 << channel for channel in range(n)], []
    alone = dict(zip(groups, cuts.values(_unpacked(groups, n)), strict=True))
    while len(groups) > 1:
        order, waiting = groups[:1], groups[1:]
        placed, hint = groups[0], 1.0
        while len(waiting) > 1:
            offsets = np.array([alone[group] for group in waiting])
            chosen, hint = known.least(placed, waiting, offsets, hint)
            order.append(waiting.pop(chosen))
            placed |= order[-1]
        advance(len(groups) * (len(groups) - 1) / ((n**3 - n) / 3))
        candidates += waiting
        groups = [*order[:-1], order[-1] | waiting[0]]
        if len(groups) > 1:
            [alone[groups[-1]]] = cuts.values(_unpacked(groups[-1:], n))
    values = np.array([[alone[side]] * 3 for side in candidates])
    parts = _unpacked(candidates, n)
    return np.asarray(parts[cuts.least(parts, values)])


class _Known:
    """The bounds found so far on each set. A round mostly retraces the one before."""

    def __init__(self, cuts: Cuts) -> None:
        self._cuts = cuts
        self._bounds: dict[int, list[float]] = {}

    def least(
        self, placed: int, groups: list[int], offsets: Floats, hint: float
    ) -> tuple[int, float]:
        """The group that, with those placed, has the least value less its offset; and its hint."""
        sides = [placed | group for group in groups]
        unpacked = _unpacked([placed, *sides], self._cuts.system.n)
        parts = unpacked[1:]
        if new := [row for row, side in enumerate(sides) if side not in self._bounds]:
            found = self._cuts.bounds_near(unpacked[0], parts[new], hint).tolist()
            self._bounds.update(zip([sides[row] for row in new], found, strict=True))
        table = np.array([self._bounds[side] for side in sides])
        chosen = self._cuts.least(parts, table, offsets)
        self._bounds.update(zip(sides, table.tolist(), strict=True))
        return chosen, table[chosen, HINT]


def _unpacked(sides: Sequence[int], n: int) -> Parts:
    packed = b"".join([side.to_bytes((n + 7) // 8, "little") for side in sides])
    rows = np.frombuffer(packed, np.uint8).reshape(len(sides), -1)
    return np.unpackbits(rows, axis=1, count=n, bitorder="little").astype(np.intp)
