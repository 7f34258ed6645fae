"""One run of NEAT, a generation at a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from animatry.evolution.neat.breeding import CLONE, UNCHANGED, Breeder
from animatry.evolution.neat.founders import encode, misfit
from animatry.evolution.neat.genes import NEURON, Genomes, Indices
from animatry.evolution.neat.history import History
from animatry.evolution.neat.selection import Standing, select
from animatry.evolution.neat.settings import Neat
from animatry.evolution.neat.species import Species
from animatry.evolution.optimiser import Problem, Search, State
from animatry.evolution.wiring import Wiring
from animatry.network import Network, Population


class Generation(NamedTuple):
    """Genomes from the oldest to the youngest, with an entry for each in the arrays."""

    genomes: Genomes
    species: Species
    ids: Indices
    labels: Indices
    """Places in `species`."""
    cycles: Indices
    primed: NDArray[np.bool_]
    markings: int
    """How many had been given once it was bred."""
    capped: float
    """The share of its offspring for which a cap on size stopped a mutation."""


class NeatSearch(Search):
    """`ask` breeds from the generation last told; `tell` only ranks."""

    def __init__(self, settings: Neat, problem: Problem) -> None:
        super().__init__(settings, problem)
        self._settings = settings
        self._breeder = Breeder(settings, problem)
        self._fitness = np.zeros(settings.population)

    def _populate(self, networks: Sequence[Network], rng: Generator) -> None:
        size, rules = self._settings.population, self._breeder.rules
        founders = networks or [self._minimal()]
        for index, network in enumerate(founders):
            if reason := misfit(network, rules):
                which = f"network {index}" if networks else "the first network"
                raise ValueError(f"{which} does not fit NEAT's settings: {reason}")
        genomes, innovations = encode(founders, rules.guess)
        self._breeder.history = History.of(innovations)
        ids = np.arange(size)
        mothers = ids % len(founders)
        if networks:
            fathers = np.where(ids < len(networks), UNCHANGED, CLONE)
            genomes, _ = self._breeder.breed(genomes, mothers, fathers, rng)
        else:
            genomes = genomes.take(mothers)
            free = genomes.genes["source"] != NEURON
            free |= rules.biases & (genomes.genes["marking"] >= rules.inputs)
            genomes.genes["value"][free] = rng.uniform(-1, 1, free.sum())
        species, labels = Species.none(self._settings.threshold).admit(
            genomes, ids[:0], self._settings
        )
        cycles = np.array([network.cycles for network in founders])[mothers]
        # Priming changes nothing in a network without delays, so its offspring may have it.
        primed = [n.primed or (rules.guess and not n.delayed.any()) for n in founders]
        self._told = Generation(
            genomes, species, ids, labels, cycles, np.array(primed)[mothers], self._markings, 0.0
        )

    def _minimal(self) -> Network:
        shape = self.problem.controller.replace(recurrent=False)
        wiring = Wiring(replace(self.problem, controller=shape))
        return wiring.express(np.zeros((1, wiring.genes)))[0]

    @property
    def _markings(self) -> int:
        return int(self._breeder.history.used[0])

    def _propose(self, rng: Generator) -> Population:
        self._bred = self._breed(rng) if self.generation else self._told
        return self._express(self._bred.genomes, self._bred.cycles, self._bred.primed)

    def _breed(self, rng: Generator) -> Generation:
        told, neat, standing = self._told, self._settings, self._standing
        best = standing.fitness[standing.champions]
        species = told.species._replace(
            record=np.maximum(best, told.species.record),
            stale=np.where(best > told.species.record, 0, told.species.stale + 1),
        )
        if neat.selection == "species":
            species = species._replace(representatives=told.genomes.take(standing.champions))
        plan = select(standing, species.stale, neat, rng)

        mothers = np.append(plan.survivors, plan.mothers)
        fathers = np.append(np.full(len(plan.survivors), UNCHANGED), plan.fathers)
        genomes, capped = self._breeder.breed(told.genomes, mothers, fathers, rng)

        continued, labels = np.unique(told.labels[mothers], return_inverse=True)
        species, labels = species.only(continued).admit(
            genomes, labels[: len(plan.survivors)], neat
        )
        born = len(plan.mothers)
        ids = np.append(told.ids[plan.survivors], told.ids[-1] + 1 + np.arange(born))
        cycles, primed = told.cycles[mothers], told.primed[mothers]
        return Generation(
            genomes, species, ids, labels, cycles, primed, self._markings, capped / born
        )

    def _express(self, genomes: Genomes, cycles: Indices, primed: NDArray[np.bool_]) -> Population:
        rules = self._breeder.rules
        return genomes.express(rules.inputs, rules.outputs, cycles, primed, rules.guess)

    def _select(self, fitness: NDArray[np.float64]) -> None:
        self._settle(self._bred, fitness)

    def _settle(self, generation: Generation, fitness: NDArray[np.float64]) -> None:
        self._told, self._fitness = generation, fitness
        self._standing = Standing.of(fitness, generation.genomes.sizes, generation.labels)

    def _best(self, count: int) -> tuple[Population, NDArray[np.float64]]:
        told, best = self._told, self._standing.order[:count]
        networks = self._express(told.genomes.take(best), told.cycles[best], told.primed[best])
        return networks, self._fitness[best]

    def _log(self) -> dict[str, float]:
        return {"species": len(self._told.species.record), "capped": self._told.capped}

    def _save(self) -> dict[str, Any]:
        values = self._told._asdict()
        genomes, species = values.pop("genomes"), values.pop("species")._asdict()
        representatives = species.pop("representatives")
        return {
            **values,
            **species,
            **genomes._asdict(),
            "representative_genes": representatives.genes,
            "representative_start": representatives.start,
            "innovations": self._breeder.history.innovations[: self._told.markings],
            "fitness": self._fitness,
        }

    def _restore(self, state: State) -> None:
        self._breeder.history = History.of(state["innovations"])
        representatives = Genomes(state["representative_genes"], state["representative_start"])
        generation = Generation(
            Genomes(state["genes"], state["start"]),
            Species(representatives, state["record"], state["stale"], float(state["threshold"])),
            state["ids"],
            state["labels"],
            state["cycles"],
            state["primed"],
            int(state["markings"]),
            float(state["capped"]),
        )
        self._settle(generation, state["fitness"])
