"""Rows of different lengths, stored end to end."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Indices = NDArray[np.int64]


def starts(sizes: ArrayLike) -> Indices:
    """Where each row begins, and lastly where they all end."""
    lengths = np.asarray(sizes)
    found = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=found[1:])
    return found


def positions(index: ArrayLike, rows: int) -> Indices:
    """Which of so many rows an index picks, by NumPy's rules for masks and negative numbers."""
    given = np.atleast_1d(index)
    return np.arange(rows)[given] if given.size else np.zeros(0, np.int64)


def entries(start: Indices, chosen: Indices) -> tuple[Indices, Indices]:
    """Where the rows at some `positions` would begin end to end, and where their entries lie now.

    It suits many short rows, and several arrays that are divided alike.
    """
    if len(chosen) == 1:  # a generation's best: common enough to be quick
        first, last = start[chosen[0]], start[chosen[0] + 1]
        return np.array([0, last - first]), np.arange(first, last)
    sizes = start[chosen + 1] - start[chosen]
    packed = starts(sizes)
    return packed, np.repeat(start[chosen] - packed[:-1], sizes) + np.arange(packed[-1])


def take(values: NDArray[Any], start: Indices, chosen: Indices) -> tuple[Indices, NDArray[Any]]:
    """As `entries`, but it gives their values. It suits rows that are long or few."""
    firsts, lasts = start[chosen], start[chosen + 1]
    rows = [values[first:last] for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True)]
    return starts(lasts - firsts), np.concatenate([values[:0], *rows])
