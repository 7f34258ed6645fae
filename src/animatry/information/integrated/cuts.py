"""One measure of one system across partitions, each computed only as closely as a choice needs."""

from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from animatry.information.integrated.quantities import Quantity
from animatry.information.integrated.system import Floats, Parts, System

LOW, HIGH, HINT = range(3)  # The columns of a table of bounds.
TIE = 1e-10  # nats

_CLOSED = 1e-13
_MOST_ROUNDS = 200
_FEW = 4
_LEAST_JOB, _LONGEST_JOB = 5e-4, 0.1  # seconds


@dataclass(frozen=True)
class Cuts:
    """A system and a measure, with any threads that share the work. They change no value."""

    system: System
    quantity: Quantity
    pool: Executor | None = None
    workers: int = 1

    def bounds(self, parts: Parts, hints: Floats | float = 1.0) -> Floats:
        """A table of bounds, with a row for each partition."""
        hints = np.full(len(parts), hints)
        seconds = len(parts) * seconds_each(self.quantity, self.system.n)
        jobs = max(min(self.workers, seconds / _LEAST_JOB), seconds / _LONGEST_JOB)
        if (jobs := min(int(jobs), len(parts))) < 2:
            return self._bounds(parts, hints)
        each = self.pool.map if self.pool else map
        shares = np.array_split(parts, jobs), np.array_split(hints, jobs)
        return np.vstack(list(each(self._bounds, *shares)))

    def bounds_near(self, side: Parts, parts: Parts, hint: float) -> Floats:
        """`bounds` for cuts whose part 1 is `side` and a few channels more."""
        if not self.quantity.near or len(parts) < _FEW:
            return self.bounds(parts, hint)
        table = self.quantity.near(self.system, side, parts, hint)
        if (missing := np.isnan(table).any(axis=1)).any():
            table[missing] = self.bounds(parts[missing], hint)
        return table

    def values(self, parts: Parts) -> Floats:
        table = self.bounds(parts)
        for _ in range(_MOST_ROUNDS):
            if not self._tighten(parts, table, np.arange(len(parts))):
                break
        return table[:, HIGH]

    def least(self, parts: Parts, table: Floats, offsets: Floats | float = 0.0) -> int:
        """The first partition whose value, less its offset, ties with the least.

        Its table of bounds is tightened in place, only where they leave the choice open.
        """
        for _ in range(_MOST_ROUNDS):
            ceiling = (table[:, HIGH] - offsets).min() + TIE
            rivals = np.flatnonzero(table[:, LOW] - offsets <= ceiling)
            if len(rivals) == 1 or not self._tighten(parts, table, rivals):
                break
        return int(rivals[0])

    def _tighten(self, parts: Parts, table: Floats, rows: Parts) -> bool:
        """Narrow the bounds in those rows, and say whether any were still apart."""
        rows = rows[table[rows, HIGH] - table[rows, LOW] > _CLOSED]
        if len(rows):
            found = self.bounds(parts[rows], table[rows, HINT])
            # A step always lowers the upper bound, until rounding hides what is left to gain.
            stalled = (found[:, HIGH] >= table[rows, HIGH]) & (
                found[:, HIGH] < self.system.information
            )
            found[stalled, LOW] = found[stalled, HIGH]
            table[rows] = found
        return len(rows) > 0

    def _bounds(self, parts: Parts, hints: Floats) -> Floats:
        found = self.quantity.bounds(self.system, parts, hints)
        if np.isnan(found).any():
            raise FloatingPointError("the data are too nearly singular to factor: use shrinkage=")
        return found


def seconds_each(quantity: Quantity, n: int) -> float:
    constant, linear, square, cube = quantity.seconds
    return constant + n * (linear + n * (square + n * cube))
