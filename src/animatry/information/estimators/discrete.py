"""Information from counts of the joint symbols that occur."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Budget, Cost
from animatry.information.estimators.estimator import Estimator, Joint, Places
from animatry.information.estimators.symbols import LONG
from animatry.information.sample import Sample, Variable
from animatry.progress import Advance, ignore

_ROUNDING = 1e-13
_SMALL_TABLE = 32  # symbols. A truth table has one row for each, and is exact.
_ROWS_PER_SYMBOL = 5


class Coded(NamedTuple):
    """Symbols as numbers from 0, which are all less than `size`."""

    codes: NDArray[Any]
    size: int


@dataclass(frozen=True)
class Discrete(Estimator):
    """The plug-in estimator, or with Miller and Madow's term added to each entropy."""

    corrected: bool = False

    @property
    def name(self) -> str:  # type: ignore[override]
        return "miller_madow" if self.corrected else "discrete"

    def least_rows(self, sample: Sample) -> int:
        return 2

    def joint(self, sample: Sample, advance: Advance = ignore) -> "Counts":
        return Counts(sample, self.corrected)

    def cost(self, sample: Sample, amounts: int, budget: Budget) -> Cost:
        rows, columns = len(sample), sum(sample.widths)
        each = 1e-4 + rows * (6e-9 if 2**columns <= rows else 1e-7)
        return Cost(amounts * each + 1e-9 * rows * columns, rows * (columns + 16))

    def condensed(self, sample: Sample) -> Sample:
        codes = (_compact(_coded(blocks, len(sample))).codes for blocks in sample.variables)
        return Sample.of([[column[:, None]] for column in codes], like=sample)


class Counts(Joint):
    """How often each joint symbol occurs, and what each variable is in it."""

    def __init__(self, sample: Sample, corrected: bool) -> None:
        super().__init__()
        self._rows, self._corrected = len(sample), corrected
        variables = [_coded(blocks, self._rows) for blocks in sample.variables]
        sizes = [variable.size for variable in variables]
        codes, size = _combined(variables, self._rows)
        if math.prod(sizes) <= _room(self._rows):
            counts = _histogram(codes, size)
            seen = np.flatnonzero(counts)
            self._counts, symbols = counts[seen], list(np.unravel_index(seen, sizes))
        else:
            _, first, self._counts = np.unique(codes, return_index=True, return_counts=True)
            symbols = [variable.codes[first] for variable in variables]
        self._symbols = list(map(Coded, symbols, sizes))

        kinds = len(self._counts)
        self.facts = {"symbols": kinds, "symbols_per_row": kinds / self._rows}
        if kinds > max(_SMALL_TABLE, self._rows / _ROWS_PER_SYMBOL):
            self.doubts.append(
                f"{self._rows:,} rows hold {kinds:,} different joint symbols, too many to count "
                "fairly: the value is mostly bias. Take fewer channels, lags or bins, or more rows"
            )

    def entropy(self, a: Places) -> float:
        nats, correction = self._entropy(a)
        return nats + self._corrected * correction

    def information(self, a: Places, b: Places, given: Places = ()) -> float:
        terms = [*a, *given], [*b, *given], given, [*a, *b, *given]
        nats, correction = (np.array([1, 1, -1, -1]) @ list(map(self._entropy, terms))).tolist()
        if self._corrected:
            nats += correction
        elif len(self._counts) > _SMALL_TABLE:
            self.bias = max(self.bias, -correction)
        return nats if abs(nats) > _ROUNDING else 0.0

    def _entropy(self, a: Places) -> tuple[float, float]:
        """The plug-in estimate, and Miller and Madow's term."""
        counts = self._tally(a)[1]
        shares = counts[counts > 0] / self._rows
        return 0.0 - float(shares @ np.log(shares)), (len(shares) - 1) / (2 * self._rows)

    def least_specific_information(self, sources: Iterable[Places], target: Places) -> float:
        """Williams and Beer's I_min: the least that any source tells of each outcome, averaged."""
        outcome, told = self._tally(target)[0], []
        for source in sources:
            ratio = self._share([*source, *target]) / (self._share(source) * self._share(target))
            told.append(np.bincount(outcome, self._counts * np.log(ratio)) / self._rows)
        return max(float(np.min(told, axis=0).sum()), 0.0)

    def _share(self, a: Places) -> NDArray[np.float64]:
        """For each joint symbol, the share of the rows that agree with it in some variables."""
        codes, counts = self._tally(a)
        return np.asarray(counts[codes] / self._rows)

    def _tally(self, a: Places) -> tuple[NDArray[Any], NDArray[Any]]:
        coded = _combined([self._symbols[place] for place in a], len(self._counts))
        codes = (coded if coded.size <= _room(len(self._counts)) else _compact(coded)).codes
        return codes, np.bincount(codes, self._counts)


def _coded(blocks: Variable, rows: int) -> Coded:
    return _combined([_digits(column) for block in blocks for column in block.T], rows)


def _digits(column: NDArray[Any]) -> Coded:
    if column.dtype.kind in "iu":
        low, high = int(column.min()), int(column.max())
        if high - low < _room(len(column)):
            # A difference may wrap round in a signed type, but its bits are right.
            return Coded(
                (column - low if low else column).view(f"u{column.itemsize}"), high - low + 1
            )
    levels, codes = np.unique(column, return_inverse=True)
    return Coded(codes, len(levels))


def _combined(parts: Iterable[Coded], rows: int) -> Coded:
    """The joint symbol, as a number with a digit for each part, in as few bytes as hold it."""
    first, *others = [part for part in parts if part.size > 1] or [Coded(np.zeros(rows, "u1"), 1)]
    joint = first
    for part in others:
        if joint.size * part.size >= 1 << 62:
            joint, part = _compact(joint), _compact(part)
        size = joint.size * part.size
        kind = _holding(size)
        codes = np.multiply(joint.codes, part.size, dtype=kind, casting="unsafe")
        np.add(codes, part.codes, out=codes, dtype=kind, casting="unsafe")
        joint = Coded(codes, size)
    return joint


def _compact(coded: Coded) -> Coded:
    """With no number left unused."""
    if coded.size <= _room(len(coded.codes)):
        ranks = np.cumsum(_histogram(*coded) > 0)
        return Coded((ranks - 1).astype(_holding(ranks[-1]))[coded.codes], int(ranks[-1]))
    levels, codes = np.unique(coded.codes, return_inverse=True)
    return Coded(codes.astype(_holding(len(levels))), len(levels))


def _histogram(codes: NDArray[Any], size: int) -> NDArray[Any]:
    if len(codes) < LONG or codes.itemsize > 2:
        return np.bincount(codes.astype(np.intp, copy=False), minlength=size)
    from animatry.information.estimators.tallies import histogram

    return np.asarray(histogram(np.ascontiguousarray(codes), size).sum(axis=1))


def _holding(size: int) -> type[np.integer[Any]]:
    return np.uint8 if size <= 1 << 8 else np.uint16 if size <= 1 << 16 else np.int64


def _room(rows: int) -> int:
    """The largest table that is quicker to fill than the rows are to sort."""
    return 4 * rows + 1024
