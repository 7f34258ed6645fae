"""NEAT's own scheme: species share out the offspring, and a stalled run starts afresh."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from animatry.brains.network import Population
from animatry.evolution.genomes import (
    Brood,
    Floats,
    Genomes,
    Indices,
    Members,
    SearchState,
    highest,
)
from animatry.evolution.neat.founders import encode
from animatry.evolution.neat.genes import set_stepping
from animatry.evolution.neat.settings import NeatSettings
from animatry.evolution.neat.species import Species
from animatry.evolution.neat.succession import Succession
from animatry.evolution.neat.topologies import Topologies
from animatry.evolution.scheme import Breeding

_ELDER = "elder_"


class Era(NamedTuple):
    """The part of a run since its start or its last restart."""

    patience: int
    """The fewest generations without a record that end it; 0 if nothing does."""
    restarts: int = 0
    peak: float = -np.inf
    climb: int = 0
    """Generations up to the peak."""
    plateau: int = 0
    """Generations since."""

    def after(self, best: float) -> "Era":
        if best > self.peak:
            return Era(self.patience, self.restarts, best, self.climb + self.plateau + 1, 0)
        return Era(*self[:4], self.plateau + 1)

    @property
    def over(self) -> bool:
        return self.patience > 0 and self.plateau >= max(self.patience, self.climb)

    def following(self) -> "Era":
        return Era(self.patience + -(-self.patience // 4), self.restarts + 1)


class Speciation(Breeding):
    """Its population runs from the oldest genome to the youngest."""

    def __init__(self, neat: NeatSettings, topologies: Topologies, shifting: bool) -> None:
        super().__init__(topologies)
        self._neat, self._topologies, self._shifting = neat, topologies, shifting
        self._succession = Succession(neat)
        # The champion of earlier eras. In the population it would soon take over again.
        self._elder: Members | None = None

    def populate(self, controllers: Sequence[Any], rng: Generator) -> None:
        super().populate(controllers, rng)
        # With noise a record is mostly luck, and novelty falls as it is found, so going without a
        # record shows nothing.
        era = Era(0 if controllers or self._shifting else self._neat.restart)
        self._bred = self._species, self._era = Species.of(self.population.genomes, self._neat), era

    def breed(self, generation: int, first_id: int, rng: Generator) -> Brood:
        told, neat = self.population, self._neat
        era = self._era.after(told.merit.item(self._order[0]))
        if era.over:
            genomes = self._topologies.afresh(rng)
            self._bred = Species.of(genomes, neat, self._species.founded), era.following()
            return Brood.founding(genomes, first_id)
        lineup = self._succession.lineup(told, self._order, self._species, first_id, rng)
        genomes = self._topologies.vary(
            told.genomes, lineup.mothers, lineup.fathers, rng, lineup.survivors
        )
        parents = told.genomes, lineup.champions
        self._bred = (
            lineup.species.admit(genomes, lineup.mothers, lineup.survivors, *parents, neat),
            era,
        )
        return Brood(genomes, lineup.ids, lineup.parents)

    def select(self, told: Members, generation: int, rng: Generator) -> None:
        if self._bred[1].restarts > self._era.restarts:
            self._elder = self.fittest(1)
        super().select(told, generation, rng)
        (self._species, self._era), self._order = self._bred, self._ranked(told.merit)

    def _ranked(self, values: Floats) -> Indices:
        if self._neat.ties == "older":
            return highest(values, len(values))
        return np.lexsort((self.population.genomes.sizes, -values))

    def fittest(self, count: int) -> Members:
        told, elder = self.population, self._elder
        best = (self._ranked(told.fitness) if self._shifting else self._order)[:count]
        if not elder or elder.fitness[0] < told.fitness[best[-1]]:
            return told.take(best)
        return elder if count == 1 else elder.then(told.take(best)).fittest(len(best))

    @property
    def living(self) -> Indices:
        return (
            np.append(self.population.ids, self._elder.ids) if self._elder else self.population.ids
        )

    def species(self) -> tuple[Indices, Indices]:
        return self._species.ids.copy(), np.bincount(self._species.labels)

    def log(self) -> dict[str, float]:
        figures = {"species": len(self._species.ids), **self._topologies.log()}
        if self._neat.restart:
            figures["restarts"] = self._era.restarts
        return figures

    def notes(self) -> list[str]:
        if 2 * len(self._species.ids) <= self._neat.population:
            return self._topologies.notes()
        remedy = "lower optimiser.species" if self._neat.species else "raise optimiser.threshold"
        crowded = (
            "there were more than half as many species as genomes, so few could mate. For "
            f"fewer, {remedy}"
        )
        return [crowded, *self._topologies.notes()]

    def save(self) -> dict[str, Any]:
        species = self._species._asdict()
        species["representative_genes"], species["representative_start"] = species.pop("founders")
        species["species_ids"] = species.pop("ids")
        elder = self._elder.saved(_ELDER) if self._elder else {}
        return super().save() | species | self._era._asdict() | elder

    def restore(self, state: SearchState) -> None:
        super().restore(state)
        self._species = Species(
            state["labels"],
            state["species_ids"],
            state["record"],
            state["stale"],
            Genomes(state["representative_genes"], state["representative_start"]),
            float(state["threshold"]),
            int(state["founded"]),
        )
        self._era = Era._make(state[name].item() for name in Era._fields)
        self._bred, self._order = (self._species, self._era), self._ranked(self.population.merit)
        if self._era.restarts:
            self._elder = Members.restored(state, _ELDER)

    def upgrade(self, state: SearchState) -> SearchState:
        set_stepping(Genomes(state["genes"], state["start"]), state["cycles"], state["primed"])
        count = len(state["record"])
        state = state | {"species_ids": np.arange(count), "founded": np.array(count)}
        if state["restarts"]:
            genomes, _ = encode(Population.from_arrays(state, _ELDER), self._topologies.guess)
            # Its own id was not kept, and that of a first founder is long out of use.
            state |= Brood.founding(genomes).scored(state[_ELDER + "fitness"]).saved(_ELDER)
        return state
