"""The plain tables that the vehicles paper's claims and figures are drawn from."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from animatry.brains.network import Network
from animatry.engine import record
from animatry.experiment.config.document import section
from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.measures import Phi
from animatry.studies.vehicles.evolution_claims import detour
from animatry.studies.vehicles.sets import TYPES
from animatry.tasks import Vehicle

_INDIVIDUAL = [*RUN, "generation", "rank"]


class Evidence:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.measures = _measures_of_phi(results.settings(TYPES[0]))
        """Each way in which the experiment takes Φ. The claims are judged on the one called phi."""
        # Runs that stop early have last generations of their own, which pair with nothing.
        table = results.individuals.merge(results.champions[RUN])
        runs = table.drop_duplicates([*RUN, "generation"])["generation"].value_counts()
        self.generations: list[int] = sorted(runs.index[runs == len(results.champions)])
        self._stored = table[table["generation"].isin(self.generations)].reset_index(drop=True)
        self.late = self.generations[-1]
        self.early = self.generations[1 if len(self.generations) > 2 else 0]

    def column(self, measure: str) -> str:
        return self.measures[measure].columns(measure)[0]

    def individuals(self, measure: str = "phi") -> pd.DataFrame:
        """With that measure's value as phi, and its coverage where that was stored."""
        names = {self.column(measure): "phi", f"{measure}_coverage": "coverage"}
        return self._stored.filter([*_INDIVIDUAL, *names]).rename(columns=names)

    def task(self, kind: str) -> Vehicle:
        task = self.results.task(kind)
        assert isinstance(task, Vehicle)
        return task

    def network(self, individual: pd.Series) -> Network:
        """For a row of `individuals`."""
        stored = self.results.networks(individual["condition"], individual["run"])
        same = (stored.generation == individual["generation"]) & (stored.rank == individual["rank"])
        network: Network = stored.networks[int(same.argmax())]
        return network

    @cached_property
    def weights(self) -> pd.DataFrame:
        """Of the early and the late individuals, by condition, run, generation and rank."""
        tables = {}
        for kind, run in self.results.champions[RUN].itertuples(index=False):
            stored = self.results.networks(kind, run)
            genomes = stored.networks.weight.reshape(len(stored.rank), -1)
            index = pd.MultiIndex.from_arrays([stored.generation, stored.rank])
            tables[kind, run] = pd.DataFrame(genomes, index)
        table = pd.concat(tables, names=_INDIVIDUAL)
        wanted = self._stored[self._stored["generation"].isin([self.early, self.late])]
        return table[~table.index.duplicated()].reindex(
            pd.MultiIndex.from_frame(wanted[_INDIVIDUAL])
        )

    @cached_property
    def errors(self) -> pd.DataFrame:
        """The population's mean cost: a row for each type and run, and a column a generation."""
        log = self.results.generations.merge(self.results.champions[RUN])
        # The population that lives on, which in the paper's GA is not its trials.
        column = "kept_mean" if "kept_mean" in log else "mean_fitness"
        return -log.pivot(index=RUN, columns="generation", values=column)

    @cached_property
    def trials(self) -> dict[str, dict[str, Any]]:
        """The state of each type's champions: each field is (runs, starts, steps)."""
        return {
            kind: record(
                self.task(kind),
                [self.results.champion(kind, run) for run in runs],
                workers=1,
                precision="float64",
            ).state
            for kind, runs in self.results.champions.groupby("condition")["run"]
        }

    @property
    def champions(self) -> pd.DataFrame:
        """With each one's detour, over both starts."""
        table = self.results.champions.assign(detour=np.nan)
        for kind, s in self.trials.items():
            detours = detour(s["x"], s["y"], s["heading"]).mean(axis=1)
            table.loc[table["condition"] == kind, "detour"] = detours
        return table


def _measures_of_phi(settings: dict[str, Any]) -> dict[str, Phi]:
    found = {}
    for name in dict.fromkeys(key.split(".")[0] for key in section(settings, "measures")):
        own = section(settings, f"measures.{name}")
        if own.pop("name") == "phi" and own["of"] != "champions":
            found[name] = Phi.restore(own)
    return found
