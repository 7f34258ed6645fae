"""What a table, or the experiment behind it, says of one of its columns."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from animatry.statistics.intervals import SHARE, UNBOUNDED
from animatry.statistics.samples import Floats

_NEVER_SHARES = ("loops", "modularity", "phi", "structure")  # kinds of measure
_ANY_FUNCTION = "a Python function"  # all that format 1 stored of one


class ResultsLike(Protocol):
    """What statistics reads of an experiment's `Results`."""

    @property
    def conditions(self) -> list[str]: ...
    @property
    def champions(self) -> pd.DataFrame: ...
    @property
    def individuals(self) -> pd.DataFrame: ...
    @property
    def generations(self) -> pd.DataFrame: ...
    @property
    def runs(self) -> pd.DataFrame: ...
    @property
    def manifest(self) -> Any: ...


def require(table: pd.DataFrame, labels: Sequence[str], numbers: Sequence[str]) -> None:
    """Refuse a table that lacks these columns, or whose rows they do not describe."""
    for name in (*labels, *numbers):
        if name not in table.columns:
            advice = {
                "run": ". `run` says which rows are one independent run or subject. If each row "
                "is its own, add it with table.assign(run=range(len(table)))"
            }.get(name, "")
            known = ", ".join(map(str, table.columns))
            raise ValueError(f"the table has no column {name!r}, only {known}{advice}")
        if list(table.columns).count(name) > 1:
            raise ValueError(f"the table has more than one column {name!r}")
    for name in labels:
        if blank := table[name].isna().sum():
            raise ValueError(f"the column {name!r} is empty in {blank} of {len(table)} rows")
    for name in numbers:
        try:
            numbers_of(table[name])
        except (TypeError, ValueError) as error:
            raise ValueError(f"the column {name!r} does not hold numbers: {error}") from None


def numbers_of(values: pd.Series | pd.DataFrame) -> Floats:
    numbers: Floats = values.to_numpy(float, na_value=math.nan)
    return numbers


def at_limit(table: pd.DataFrame, column: str) -> NDArray[np.bool_]:
    """The rows in which counting stopped at its limit, so that `column` is a lower bound."""
    if (flag := f"{column}_at_limit") not in table:
        return np.zeros(len(table), bool)
    counts, flags = np.nan_to_num(numbers_of(table[[column, flag]])).T
    # A user's own scores may happen to have such names.
    is_count = np.isin(flags, (0, 1)).all() and not (counts % 1).any()
    return np.asarray(flags * is_count, bool)


def share_fitness(results: ResultsLike, conditions: Sequence[str]) -> bool:
    """Whether fitness is one quantity in all these conditions."""
    settings = [results.manifest.conditions[name].settings for name in conditions]
    kinds = {(each["task.name"], each["fitness"].replace(" ", "")) for each in settings}
    unnamed = any(each["fitness"] == _ANY_FUNCTION for each in settings)
    return len(conditions) < 2 or (len(kinds) == 1 and not unnamed)


def range_of(results: ResultsLike, column: str) -> tuple[float, float]:
    """The values that a column can take, as far as every network on record shows.

    One that was never negative starts at 0. One that also never passed 1 is a share, unless it
    is a count or Φ, or has another unit.
    """
    sources = [(results.champions, column), (results.individuals, column)]
    sources += [(results.generations, prefix + column) for prefix in ("best_", "mean_")]
    seen = np.concatenate([[], *(numbers_of(table[n]) for table, n in sources if n in table)])
    if (seen < 0).any() or np.isnan(seen).all():
        return UNBOUNDED
    unitless = (results.manifest.units.get(column) or "share").startswith("share")
    if unitless and not (seen > 1).any() and not _is_count_or_phi(results, column):
        return SHARE
    return 0.0, math.inf


def _is_count_or_phi(results: ResultsLike, column: str) -> bool:
    measures = {
        key.split(".")[1]
        for condition in results.manifest.conditions.values()
        for key, kind in condition.settings.items()
        if key.startswith("measures.") and key.endswith(".name") and kind in _NEVER_SHARES
    }
    return any(f"{column}_".startswith(f"{name}_") for name in (*measures, "hidden", "connections"))
