"""How each run of the maze study ended, and how the paper's did."""

from math import nan
from typing import NamedTuple

import pandas as pd

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN

MAZES, SEARCHES = ("medium", "hard"), ("novelty", "objective", "random")
PAPERS_RUNS = 40


class Published(NamedTuple):
    solved: int
    evaluations: float = nan
    deviation: float = nan
    connections: float = nan


# Of the 2011 paper, as several digests of it agree.
PUBLISHED = {
    "medium-novelty": Published(40, 18_274, 20_447, 24.6),
    "medium-objective": Published(40, 56_334, 48_705, 66.74),
    "medium-random": Published(21),
    "hard-novelty": Published(39, 35_109, 30_236),
    "hard-objective": Published(3),
    "hard-random": Published(4),
}


def outcomes(results: Results) -> pd.DataFrame:
    """A row for each complete run: whether it was `solved`, its `evaluations` until it was or
    until it ended, and the `connections` of its solution.

    Every genome of every generation counts, even if it lived on or its score was remembered.
    """
    log = results.generations
    ended = log.groupby(RUN)["generation"].max().rename("ended")
    first = log[log["mean_solved"] > 0].groupby(RUN)["generation"].min().rename("first")
    runs = results.champions[[*RUN, "connections"]].join(ended, on=RUN).join(first, on=RUN)
    size = {name: results.settings(name)["optimiser.population"] for name in results.conditions}
    solved, generations = runs["first"].notna(), runs["first"].fillna(runs["ended"]) + 1
    return runs[RUN].assign(
        solved=solved,
        evaluations=(generations * runs["condition"].map(size)).astype(int),
        connections=runs["connections"].where(solved),
    )
