"""The tables that the reaching paper's claims are judged on. None needs an attempt to be played."""

from functools import cached_property
from typing import Any

import pandas as pd

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.measures import count_loops
from animatry.studies.reaching.published import CONDITIONS
from animatry.tasks import Reaching


class Evidence:
    """Of complete runs only."""

    def __init__(self, results: Results) -> None:
        self.results = results

    def task(self, condition: str) -> Reaching:
        task = self.results.task(condition)
        assert isinstance(task, Reaching)
        return task

    @cached_property
    def generations(self) -> pd.DataFrame:
        return self.results.generations.merge(self.results.champions[RUN])

    @cached_property
    def last_generations(self) -> pd.DataFrame:
        return _last(self.generations)

    @cached_property
    def last_populations(self) -> pd.DataFrame:
        return _last(self.results.individuals)

    @cached_property
    def bests(self) -> pd.DataFrame:
        """The fittest of each generation, with its loops and its scores on validation attempts."""
        counts = []
        for condition, run in self.results.champions[RUN].itertuples(index=False):
            limit = self.results.settings(condition)["measures.loops.limit"]
            stored = self.results.networks(condition, run)
            best = stored.where(stored.rank == 0)
            for generation, network in zip(best.generation, best.networks, strict=True):
                loops = count_loops(network, limit)
                counts.append((condition, run, generation, loops, loops == limit))
        key = [*RUN, "generation"]
        scores = self.generations.set_index(key).filter(regex="^best_")
        scores = scores.rename(columns=lambda name: name.removeprefix("best_"))
        return pd.DataFrame(counts, columns=[*key, "loops", "loops_at_limit"]).join(scores, key)


def _last(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["generation"] == table.groupby(RUN)["generation"].transform("max")]


def by_condition(table: pd.DataFrame, values: Any) -> list[Any]:
    """A column, or a series beside the table, split into R, RT, ER and ERT."""
    column = table[values] if isinstance(values, str) else values
    return [column[(table["condition"] == name).to_numpy()].to_numpy(float) for name in CONDITIONS]


def share(table: pd.DataFrame) -> "pd.Series[float]":
    """Of the attempts with a hit, those with five in a row. It is NaN if there was no hit."""
    return table["5_hit"] / table["1_hit"]
