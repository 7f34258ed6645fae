"""The four types of vehicle and their runs, which the paper calls sets."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from animatry.experiment.store.tables import RUN
from animatry.measures.statistics import ALPHA, Interval, contrast

Regressor = Literal["generation", "order"]
TYPES = ("2A", "2B", "3A", "3B")
PAPERS_SETS = 5  # of each type
PAPERS_INDIVIDUALS = 25  # of each set and generation


def first_sets(table: pd.DataFrame) -> pd.DataFrame:
    """The rows of as many runs as the paper had, since its statistics grow with their number."""
    return table[table.groupby("condition")["run"].rank(method="dense") <= PAPERS_SETS]


def set_means(individuals: pd.DataFrame, column: str = "phi") -> pd.DataFrame:
    """A row for each type and run, and a column for each generation."""
    return individuals.groupby([*RUN, "generation"])[column].mean().unstack()


def places(generations: Sequence[int], regress_on: Regressor) -> NDArray[np.float64]:
    """Where the stored generations stand on the axis of a regression: as they are, or evenly."""
    if regress_on == "order":
        return np.linspace(generations[0], generations[-1], len(generations))
    return np.array(generations, float)


def mean_of_types(values: pd.Series) -> Interval:
    """From a value for each type and run."""
    return contrast([values[kind] for kind in TYPES], [1 / len(TYPES)] * len(TYPES))


def greatest_of_types(values: pd.Series) -> Interval:
    """The greatest of the types' means, which is below a bound only if all four are."""
    each, any_one = (
        [contrast([values[kind]], [1], alpha) for kind in TYPES]
        # Any one type may refute such a claim, so only that side needs Bonferroni's correction.
        for alpha in (ALPHA, ALPHA / len(TYPES))
    )
    if unknown := [interval for interval in each if np.isnan(interval.estimate)]:
        return unknown[0]
    estimate, _, high = np.max(each, axis=0).tolist()
    return Interval(estimate, float(np.max(any_one, axis=0)[1]), high)
