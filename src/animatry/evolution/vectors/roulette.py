"""The textbook genetic algorithm, with the constants of Kwon and Choe (2008)."""

from typing import Any

import numpy as np
from numpy.random import Generator
from pydantic import Field

from animatry.evolution.genomes import NOBODY, Floats, SearchState
from animatry.evolution.vectors.sampling import State
from animatry.evolution.vectors.strategy import Strategy


class Roulette(Strategy):
    """Parents are drawn in proportion to their fitness, and crossed at one point. None lives on.

    Where any fitness is negative, all are counted from the lowest. First genes and mutations are
    triangular: the difference of two uniform draws on [0, 1].
    """

    name = "roulette"

    crossover: float = Field(0.7, ge=0, le=1)
    """The chance that two parents swap their genes after a random point."""
    mutated: float = Field(0.2, ge=0, le=1)
    """The chance that each gene changes."""
    step: float = Field(0.3, ge=0, le=1000)
    """The most by which a gene changes in one mutation."""

    def begin(self, start: Floats, rng: Generator) -> dict[str, Any]:
        genomes = start + rng.triangular(-1, 0, 1, (self.population, len(start)))
        return {"genomes": genomes, "parents": np.full((self.population, 2), NOBODY)}

    def propose(self, state: State, rng: Generator) -> tuple[Any, Any]:
        return state["genomes"], state["parents"]

    def update(
        self, state: SearchState, genomes: Floats, fitness: Floats, rng: Generator
    ) -> dict[str, Any]:
        count, genes = genomes.shape
        usable = np.isfinite(fitness)
        shares = np.where(usable, fitness - fitness[usable].min(initial=0), 0)
        pairs = -(-count // 2)
        couples = rng.choice(count, (pairs, 2), p=shares / shares.sum() if shares.any() else None)
        cuts = np.where(rng.random(pairs) < self.crossover, rng.integers(0, genes, pairs), genes)
        parents, cuts = np.vstack([couples, couples[:, ::-1]])[:count], np.tile(cuts, 2)[:count]
        heads, tails = genomes[parents.T]
        children = np.where(np.arange(genes) < cuts[:, None], heads, tails)
        changed = rng.random(children.shape) < self.mutated
        children[changed] += self.step * rng.triangular(-1, 0, 1, changed.sum())
        # The main parent is the one that gave more genes.
        parents = np.where(2 * cuts[:, None] < genes, parents[:, ::-1], parents)
        parents[(cuts % genes == 0) | (parents[:, 0] == parents[:, 1]), 1] = NOBODY
        return {"genomes": children, "parents": parents}
