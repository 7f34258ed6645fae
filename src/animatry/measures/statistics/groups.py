"""Each condition's runs in one column: those that count, those that do not, and their mean."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from animatry.measures.statistics.columns import (
    ResultsLike,
    at_limit,
    numbers_of,
    range_of,
    require,
)
from animatry.statistics.intervals import UNBOUNDED, Interval, mean
from animatry.statistics.rounding import without_rounding
from animatry.statistics.samples import unit_of


@dataclass(frozen=True)
class Group:
    """The runs of one condition."""

    name: Hashable
    values: pd.Series
    """Of the runs that count, by their labels."""
    dropped: dict[str, int]
    """How many do not, by the reason."""
    at_limit: pd.Index
    """The runs whose value is only a lower bound."""
    range: tuple[float, float]
    """The values that the column can take."""

    @property
    def capped(self) -> int:
        return int(self.values.index.isin(self.at_limit).sum())

    @property
    def mean(self) -> Interval:
        """With no upper bound if any count stopped at its limit."""
        interval = mean(self.values, self.range)
        if not self.capped:
            return interval
        low = self.range[0] if math.isnan(interval.low) else interval.low
        return Interval(interval.estimate, low, math.inf)

    def paired_with(self, other: "Group") -> "Group":
        kept = self.values[self.values.index.isin(other.values.index)]
        alone = {"without a partner": len(self.values) - len(kept)}
        return replace(self, values=kept, dropped=self.dropped | alone)

    def remarks(self) -> Iterator[str]:
        if dropped := [f"{count} {why}" for why, count in self.dropped.items() if count]:
            yield f"left out of {self.name}: {', '.join(dropped)}"
        if self.capped:
            yield f"a lower bound for {self.name}, with {self.capped} of its runs at the limit"


def groups_of(
    source: pd.DataFrame | ResultsLike, column: str, unit: str = "run"
) -> dict[Hashable, Group]:
    """From a table, or from the champions of `Results`, which also knows of failed runs."""
    results = None if isinstance(source, pd.DataFrame) else source
    table: pd.DataFrame = results.champions if results else source
    if results and table.empty:  # no run is complete, so the table lacks its usual columns
        table = pd.DataFrame(columns=list(dict.fromkeys(["condition", "run", column])))
    require(table, ["condition", unit], [column])
    means, capped = _run_means(table, column, unit), table[at_limit(table, column)]
    missing = results.runs[results.runs["status"] != "complete"] if results else None
    bounds = range_of(results, column) if results else UNBOUNDED
    groups: dict[Hashable, Group] = {}
    for name in results.conditions if results else means:
        values = means.get(name, pd.Series(dtype=float))
        dropped = {"with no value": int(values.isna().sum())}
        if missing is not None:
            dropped |= missing.loc[missing["condition"] == name, "status"].value_counts().to_dict()
        limited = pd.Index(capped.loc[capped["condition"] == name, unit])
        groups[name] = Group(name, values.dropna(), dropped, limited, bounds)
    return groups


def _run_means(table: pd.DataFrame, column: str, unit: str) -> dict[Hashable, pd.Series]:
    """For each condition, the mean of each `unit`. One that holds several runs weighs them alike.

    A unit with infinite values takes the first of them, so that it is never dropped as NaN.
    """
    values = without_rounding(numbers_of(table[column]))
    scale, infinite = unit_of(values), np.isinf(values)
    keys = list(dict.fromkeys(["condition", unit, *(["run"] if "run" in table else [])]))
    index = pd.MultiIndex.from_frame(table[keys].astype(object))
    means = pd.Series(np.where(infinite, 0, values / scale), index)
    for level in list(range(len(keys))), [0, 1]:
        means = means.groupby(level=level, sort=False, dropna=False).mean()
    means *= scale
    if infinite.any():
        means.update(pd.Series(values, index)[infinite].groupby(level=[0, 1]).first())
    return {name: runs.droplevel(0) for name, runs in means.groupby(level=0, sort=False)}
