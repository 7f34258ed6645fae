"""An amount of information, with how it was estimated and what chance alone would give."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from animatry.information import plots
from animatry.information.units import Unit
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ROUNDING = 1e-12


def reaches(
    chance: NDArray[np.float64], observed: NDArray[np.float64] | float
) -> NDArray[np.bool_]:
    """Which surrogates' values are as great as the data's, but for rounding."""
    return np.asarray(chance >= observed - _ROUNDING * np.maximum(np.abs(observed), 1))


@dataclass(frozen=True, eq=False)
class Baseline:
    """A measure of surrogates: the same data, with the relation in question destroyed.

    Attributes:
        surrogate: How they were made, such as "shift".
        values: The measure of each, in the result's unit.
        observed: The measure of the data.
    """

    surrogate: str
    values: NDArray[np.float64] = field(repr=False)
    observed: float

    @property
    def mean(self) -> float:
        """The mean of the surrogates' values."""
        return float(self.values.mean())

    @property
    def interval(self) -> tuple[float, float]:
        """The range that holds the middle 95% of the surrogates' values."""
        low, high = np.quantile(self.values, [0.025, 0.975])
        return float(low), float(high)

    @property
    def p(self) -> float:
        """The share of the surrogates, and the data itself, that reach the data's value."""
        return (1 + int(reaches(self.values, self.observed).sum())) / (1 + len(self.values))

    def to_dict(self) -> dict[str, Any]:
        """How the surrogates were made, with their `mean`, `interval` and `p`."""
        made = {"surrogate": self.surrogate, "surrogates": len(self.values)}
        return made | {"mean": self.mean, "interval": self.interval, "p": self.p}

    def to_row(self) -> dict[str, float]:
        low, high = self.interval
        return {"baseline": self.mean, "baseline_low": low, "baseline_high": high, "p": self.p}

    def __str__(self) -> str:
        low, high = map(number, self.interval)
        return (
            f"{number(self.mean)} [{low}, {high}] in {len(self.values):,} surrogates "
            f"({self.surrogate}); p = {self.p:.3g}"
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Value(Result):
    """An amount of information. `float(result)` is its value.

    Attributes:
        measure: What was measured, such as "transfer_entropy".
        estimator: How, such as "ksg".
        rows: The number of moments that it was estimated from, or None for given covariances.
        baseline: The same measure of surrogates, if any were asked for.
        details: The settings and facts that are needed to repeat or judge it, as plain data.
    """

    value: float
    measure: str
    estimator: str
    unit: Unit
    rows: int | None
    baseline: Baseline | None = None
    details: dict[str, Any] = field(default_factory=dict)

    def announced(self, stacklevel: int) -> Self:
        """This result, once any reason to distrust it has been raised as a warning."""
        if note := self.details.get("note"):
            warnings.warn(note, stacklevel=stacklevel + 1)
        return self

    def __float__(self) -> float:
        return float(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def to_dict(self) -> dict[str, Any]:
        return self._facts() | {"baseline": self.baseline and self.baseline.to_dict()}

    def to_frame(self) -> "pd.DataFrame":
        """One row, with the value, how it was estimated, and any baseline."""
        row = self._facts() | (self.baseline.to_row() if self.baseline else {})
        return frame(self.measure, [row], list(row)[1:])

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The value, against a histogram of its surrogates' values if it has any."""
        label = f"{self._title} ({self.unit})"
        if self.baseline is None:
            return plots.bars({self.estimator: self.value}, label, ax)
        return plots.baseline(self.value, self.baseline.values, label, ax)

    def __repr__(self) -> str:
        facts = [("estimator", self.estimator), ("rows", f"{self.rows:,}")]
        facts += [(name.replace("_", " "), fact) for name, fact in self.details.items()]
        if self.baseline:
            facts.append(("baseline", str(self.baseline)))
        return "\n".join([f"{self._title} = {number(self.value)} {self.unit}", *aligned(facts)])

    @property
    def _title(self) -> str:
        return self.measure.replace("_", " ")

    def _frame_of(
        self, column: str, amounts: Mapping[str, float], baselines: Mapping[str, Baseline]
    ) -> "pd.DataFrame":
        """A row for each of the amounts that sum to the value, named in `column`."""
        rows = []
        for name, value in amounts.items():
            row = {column: name} | self._facts() | {"value": value}
            del row["measure"]
            rows.append(row | (baselines[name].to_row() if baselines else {}))
        return frame(self.measure, rows, list(rows[0]))

    def _facts(self) -> dict[str, Any]:
        named = ("measure", "value", "unit", "estimator", "rows")
        return {name: getattr(self, name) for name in named} | self.details
