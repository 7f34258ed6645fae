"""Groups of values made safe for arithmetic: of any magnitude, and without rounding's noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.statistics.rounding import without_rounding

Floats = NDArray[np.float64]

ROUNDING = 2.0**-48
"""Values that differ by less than this share of their size, 16 rounding errors, are equal."""


class Undefined(float):
    """A NaN that says why there is no number."""

    reason: str

    def __new__(cls, reason: str) -> Self:
        self = super().__new__(cls, math.nan)
        self.reason = reason
        return self

    def __repr__(self) -> str:
        return f"undefined ({self.reason})"


@dataclass(frozen=True)
class Samples:
    """Groups of values in a `unit` near the largest, so that squares stay within float64."""

    groups: list[Floats]
    unit: float

    @classmethod
    def of(cls, groups: Sequence[ArrayLike]) -> Self:
        arrays = _cleaned(groups)
        unit = unit_of(np.concatenate(arrays))
        return cls([_levelled(x[~np.isnan(x)] / unit) for x in arrays], unit)

    @classmethod
    def of_two(cls, first: ArrayLike, second: ArrayLike, paired: bool) -> Self:
        """Two groups, or the one group of their differences if they are paired."""
        if not paired:
            return cls.of([first, second])
        a, b = _cleaned([first, second])
        if len(a) != len(b):
            raise ValueError(f"paired groups must be of one size, not {len(a)} and {len(b)}")
        pairs = np.stack([a, b])[:, ~(np.isnan(a) | np.isnan(b))]
        if np.isinf(pairs).any():
            return cls([np.full(pairs.shape[1], math.inf)], 1.0)
        a, b = pairs = pairs / (unit := unit_of(pairs))
        noise = ROUNDING * abs(pairs).max(axis=0)
        differences = np.where(abs(a - b) <= noise, 0, a - b)
        if len(a) and (differences - noise).max() <= (differences + noise).min():
            differences[:] = differences[noise.argmin()]
        return cls([differences / (finer := unit_of(differences))], unit * finer)

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.array([len(group) for group in self.groups])

    @property
    def means(self) -> Floats:
        return np.array([x[0] if (x == x[0]).all() else x.mean() for x in self.groups])

    @property
    def deviations(self) -> Floats:
        """Each group's standard deviation, which is exactly 0 for a constant."""
        scaled = [(x - x[0], unit_of(x - x[0])) for x in self.groups]
        return np.array([(x / unit).std(ddof=1) * unit for x, unit in scaled])

    @property
    def pooled_deviation(self) -> float:
        freedoms = self.sizes - 1
        return math.hypot(*self.deviations * np.sqrt(freedoms / freedoms.sum()))

    @property
    def signs(self) -> list[float]:
        """The weights of the difference, for what `of_two` gives."""
        return [1.0, -1.0][: len(self.groups)]

    @property
    def obstacle(self) -> Undefined | None:
        """Why nothing can be inferred from these groups, if that is so."""
        if self.sizes.min() == 0:
            return Undefined("no run has a value")
        if any(np.isinf(group).any() for group in self.groups):
            return Undefined("a value is infinite")
        return Undefined("one run shows no spread") if self.sizes.min() == 1 else None

    def weighted_mean(self, weights: Sequence[float]) -> float:
        terms = np.multiply(weights, self.means)
        total = math.fsum(terms)
        return 0.0 if abs(total) <= ROUNDING * abs(terms).max() else total

    def error(self, weights: Sequence[float]) -> tuple[float, float]:
        """The standard error of the weighted mean, and Welch's degrees of freedom."""
        errors = np.multiply(weights, self.deviations) / np.sqrt(self.sizes)
        if not (error := math.hypot(*errors)):
            return 0.0, float((self.sizes - 1).sum())
        return error, float(1 / ((errors / error) ** 4 / (self.sizes - 1)).sum())


def unit_of(values: Floats) -> float:
    """A power of two near the largest finite value, by which dividing is exact."""
    largest = abs(values[np.isfinite(values)]).max(initial=0)
    return math.ldexp(0.5, math.frexp(largest)[1])


def standardised(values: Floats) -> Floats:
    """Finite values about their mean, with the largest at 1; all 0 if they are a constant."""
    values = _levelled(values / unit_of(values))
    centred: Floats = values - values[0]
    centred -= centred.mean()
    centred /= abs(centred).max() or 1.0
    return centred


def _cleaned(groups: Sequence[ArrayLike]) -> list[Floats]:
    arrays = [np.asarray(group, float).ravel() for group in groups]
    ends = np.cumsum([len(array) for array in arrays])
    return np.split(without_rounding(np.concatenate(arrays)), ends[:-1])


def _levelled(values: Floats) -> Floats:
    """The same values, or one constant if they differ only by rounding."""
    if len(values) and np.isfinite(values).all() and np.ptp(values) <= ROUNDING * abs(values[0]):
        return np.full_like(values, values[0])
    return values
