"""The correlations of a recording's past and present, gathered a chunk at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Cost
from animatry.information.rows import Rows

Floats = NDArray[np.float64]

_BLOCK = 1 << 17  # values, which stay in the processor's cache
_RANGE = 1e100
_GLANCE = 2000  # rows
_COARSEST = 0.5  # standard deviations. Values that lie further apart are symbols.
_ROUNDING = 4 * np.finfo(float).eps


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean and scatter of rows, in units of `scale` and measured from `origin`.

    Each block is centred on its own mean before any product is taken (Chan, Golub and LeVeque),
    so neither an offset nor a drift costs digits, and the scale keeps squares within range.
    """

    rows: Rows
    scale: Floats
    origin: Floats
    mean: Floats
    scatter: Floats

    @classmethod
    def of(cls, rows: Rows) -> "Moments":
        with np.errstate(all="ignore"):
            found = cls._in_units(rows, None)
            size = np.maximum(found.spread, abs(found.origin))
        if ((size > 1 / _RANGE) & (size < _RANGE)).all():
            return found
        largest = np.max([abs(block).max(axis=0) for block, _ in _blocks(rows)], axis=0)
        return cls._in_units(rows, np.ldexp(0.5, np.frexp(largest)[1]))

    @classmethod
    def _in_units(cls, rows: Rows, scale: Floats | None) -> "Moments":
        width, count = sum(term.width for term in rows.terms), 0
        mean, scatter = np.zeros(width), np.zeros((width, width))
        for block, spare in _blocks(rows):
            if scale is not None:
                block /= scale
            if not count:
                origin = block[0].copy()
            block -= origin
            shift = np.ones(len(block)) @ block / len(block)
            block -= shift
            shift -= mean
            # The row after the block carries what the difference of the two means adds.
            spare[-1] = shift * np.sqrt(count * len(block) / (count + len(block)))
            scatter += spare.T @ spare
            count += len(block)
            mean += shift * len(block) / count
        return cls(rows, np.ones(width) if scale is None else scale, origin, mean, scatter)

    @cached_property
    def spread(self) -> Floats:
        return np.sqrt(self.scatter.diagonal() / len(self.rows))

    @property
    def constant(self) -> NDArray[np.bool_]:
        """The columns that vary by no more than rounding."""
        return self.spread <= _ROUNDING * abs(self.origin + self.mean)

    @cached_property
    def correlation(self) -> Floats:
        return standardised(self.scatter)

    def rounding(self, columns: Sequence[int]) -> Floats:
        """The share of some columns' variance that comes of rounding them to even steps."""
        blocks, count = [], 0
        for chunk in self.rows.chunks(_GLANCE):
            blocks.append(np.hstack(chunk)[:, columns])
            if (count := count + len(chunk[0])) >= _GLANCE:
                break
        values = np.vstack(blocks) / self.scale[columns] / self.spread[columns]
        gaps = np.diff(np.sort(values, axis=0), axis=0)
        step = gaps.min(axis=0, where=gaps > 0, initial=np.inf)
        near = np.minimum(gaps / step, 10)  # Over wider gaps, a step's own error would add up.
        even = (abs(near - near.round()) < 0.1).all(axis=0) & (gaps == 0).any(axis=0)
        return np.where(even & (step < _COARSEST), step**2 / 12, 0)

    def ledoit_wolf(self) -> float:
        """The shrinkage towards the identity that Ledoit and Wolf (2004) estimate to be best."""
        fourth = 0.0
        for block, _ in _blocks(self.rows):
            z = (block / self.scale - self.origin - self.mean) / self.spread
            fourth += float((np.einsum("ij,ij->i", z, z) ** 2).sum())
        count, squares = len(self.rows), float((self.correlation**2).sum())
        error, distance = (fourth / count - squares) / count, squares - len(self.mean)
        return max(error / distance, 0.0) if error < distance else 1.0


def standardised(covariance: Floats) -> Floats:
    spread = np.sqrt(covariance.diagonal())
    return covariance / spread / spread[:, None]


def cost(rows: int, width: int) -> Cost:
    return Cost(rows * width * (2e-9 + 2e-11 * width), 8 * (3 * _BLOCK + 4 * width**2))


def _blocks(rows: Rows) -> Iterator[tuple[Floats, Floats]]:
    """Float64 copies of the rows, each also with one row to spare. Short trials share a block."""
    edges = np.cumsum([0, *(term.width for term in rows.terms)])
    size = min(max(_BLOCK // int(edges[-1]), 256), len(rows))
    buffer, filled = np.empty((size + 1, edges[-1])), 0
    for chunk in rows.chunks(size):
        if filled + len(chunk[0]) > size:
            yield buffer[:filled], buffer[: filled + 1]
            filled = 0
        for start, values in zip(edges, chunk, strict=False):
            buffer[filled : filled + len(values), start : start + values.shape[1]] = values
        filled += len(chunk[0])
    yield buffer[:filled], buffer[: filled + 1]
