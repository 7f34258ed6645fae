"""A genetic algorithm of vectors, after Pae and Krichmar's evolved Braitenberg vehicles."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, model_validator

from animatry.brains.controllers import Pack
from animatry.evolution.genomes import Brood, Floats, Genomes, Indices, Members, SearchState
from animatry.evolution.optimiser import Optimiser, portion
from animatry.evolution.problem import Problem
from animatry.evolution.scheme import Breeding, FromKeeper, Scheme, Variation
from animatry.evolution.selection import ByFitness, Keeper, Selection
from animatry.evolution.vectors.encoding import Encoding
from animatry.evolution.vectors.mating import mate
from animatry.evolution.vectors.slots import contest, vary_copies


class Genetic(Optimiser):
    """A genetic algorithm in which each genome holds a slot until a varied copy of it does better.

    The size of mutations, σ, follows the one-fifth rule: it grows while many copies succeed, and
    otherwise shrinks. Under `pareto` or `map-elites` the selection chooses the parents, and only
    `population`, `mutated`, `sigma_max`, `initial_weight`, `weight_limit`, `mating` and `decades`
    apply.
    """

    name: ClassVar[str] = "ga"

    population: int = Field(100, ge=4, le=1_000_000)
    """The number of slots. With a noisy fitness or with novelty, a generation has twice as many
    controllers, because each slot is evaluated again beside its copy."""
    parents: float = Field(0.25, gt=0, le=0.5)
    """The share of the slots, from the best down, that may be the parents of a child. There are at
    least two."""
    children: float = Field(0.1, ge=0, le=0.5)
    """The share of all the copies that are replaced by a child of two parents. They are drawn from
    the slots that cannot be parents."""
    mutated: float = Field(0.1, gt=0, le=1)
    """The share of each copy's genes that get Gaussian noise. At least one gene does."""
    sigma_max: float = Field(1.0, gt=0, le=100)
    """The first and largest standard deviation of that noise, σ."""
    sigma_min: float = Field(0.1, gt=0, le=100)
    """The smallest value to which σ can fall."""
    sigma_step: float = Field(0.01, ge=0, le=100)
    """How much σ rises or falls after each generation."""
    sigma_reset: int = Field(200, ge=0)
    """σ returns to `sigma_max` once in this many generations. With 0, it never does."""
    success: float = Field(0.2, ge=0, le=1)
    """σ rises if more than this share of the copies take their slots, and otherwise falls."""
    initial_weight: float = Field(1.0, gt=0, le=100)
    """The first genes are drawn evenly between minus and plus this value."""
    weight_limit: float | None = Field(None, gt=0)
    """If this is given, the genes of a varied copy are clipped to within this of 0."""
    forced_children: bool = False
    """Whether a child of two parents takes its slot even if it is no fitter than the genome
    there."""
    mating: Literal["auto", "line", "binary"] = "auto"
    """How two parents are crossed under `pareto` or `map-elites`. With `line`, the child lies on
    the line through them. `binary` is simulated binary crossover, in which each gene ends near one
    parent's. `auto` is `binary` under `pareto`, and otherwise `line`."""
    decades: float = Field(1.5, ge=0, le=10)
    """Under `pareto` or `map-elites`, each offspring draws its own σ, evenly on a logarithmic
    scale, from this many powers of ten below `sigma_max`."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.sigma_min > self.sigma_max:
            raise ValueError(f"sigma_min ({self.sigma_min}) exceeds sigma_max ({self.sigma_max})")
        return self

    def _proposed(self, noisy: bool, selection: Selection) -> int:
        defended = not selection.keeps and (noisy or not isinstance(selection, ByFitness))
        return self.population * (1 + defended)

    def _scheme(self, problem: Problem, keeper: Keeper | None) -> Scheme:
        vectors = Vectors(self, problem)
        return FromKeeper(vectors, keeper) if keeper else Slots(self, vectors, problem.shifting)


class Vectors(Variation):
    crossover = 1.0

    def __init__(self, settings: Genetic, problem: Problem) -> None:
        self._settings, self._encoding = settings, Encoding(problem)
        self._mutated = max(1, portion(settings.mutated, problem.genes))
        self._parents = max(2, portion(settings.parents, settings.population))
        usual = "binary" if problem.selection.needs_objectives else "line"
        self._line = (usual if settings.mating == "auto" else settings.mating) == "line"
        # Offspring go in these by turns, since fresh memory takes longer to get than to fill.
        shape = settings.population * problem.selection.keeps, problem.genes
        self._spare, self._in_use = np.empty(shape), np.empty(shape)
        self.children = min(
            portion(settings.children, settings.population), settings.population - self._parents
        )

    def express(self, genomes: Genomes) -> Pack:
        return self._encoding.express(genomes)

    def first(self, controllers: Sequence[Any], rng: Generator) -> Genomes:
        size, reach = self._settings.population, self._settings.initial_weight
        if not controllers:
            return Genomes.of_rows(rng.uniform(-reach, reach, (size, self._encoding.genes)))
        saved = self._encoding.encode(controllers)
        slots = Brood.founding(Genomes.of_rows(saved[np.arange(size) % len(saved)])).scored()
        genomes = self.copies(slots, 0, self._settings.sigma_max, rng)[0]
        genomes.rows[: len(saved)] = saved
        return genomes

    def copies(
        self, slots: Members, children: int, sigma: float, rng: Generator
    ) -> tuple[Genomes, Indices]:
        """A varied copy of each slot, or for some a child of two of the best, and their parents."""
        size, genes = len(slots.ids), self._encoding.genes
        copies, parents = slots.genomes.genes.copy(), np.empty((size, 2), np.int64)
        noise = rng.standard_normal((size, self._mutated))
        draws = rng.random(children * (3 + genes // 2) + noise.size)
        ranking = (-slots.merit).argsort(kind="stable")
        vary_copies(
            copies, slots.ids, parents, ranking, self._parents, children, sigma, noise, draws
        )
        return Genomes(self._limited(copies), slots.genomes.start), parents

    def vary(self, parents: Genomes, mothers: Indices, fathers: Indices, rng: Generator) -> Genomes:
        offspring = self._spare
        mate(
            parents.rows, mothers, fathers, self._line, self._mutated, self._settings.sigma_max,
            self._settings.decades, self._encoding.bounded, rng, offspring,
        )  # fmt: skip
        return Genomes.of_rows(self._limited(offspring))

    def settle(self) -> None:
        self._spare, self._in_use = self._in_use, self._spare

    def _limited(self, genes: Floats) -> Floats:
        limit = self._settings.weight_limit
        return genes.clip(-limit, limit) if limit else genes

    def restore(self, state: SearchState) -> None:
        self._encoding.check(state)


class Slots(Breeding):
    def __init__(self, settings: Genetic, vectors: Vectors, shifting: bool) -> None:
        super().__init__(vectors)
        self._settings, self._vectors, self._shifting = settings, vectors, shifting
        self._sigma, self._successes = settings.sigma_max, 0

    def breed(self, generation: int, first_id: int, rng: Generator) -> Brood:
        slots, sigma = self.population, self._next_sigma(generation)
        genomes, parents = self._vectors.copies(slots, self._vectors.children, sigma, rng)
        copies = Brood(genomes, np.arange(first_id, first_id + len(parents)), parents)
        # A stored merit is stale, or the luckiest so far, so a slot must defend its place afresh.
        return copies.then(slots.brood) if self._shifting else copies

    def select(self, told: Members, generation: int, rng: Generator) -> None:
        if generation == 0:  # the contest changes them in place
            self.population = told.take(np.arange(len(told.ids)))
            return
        slots = self.population
        if self._shifting:
            slots.fitness[:], slots.merit[:] = (x[len(slots.ids) :] for x in told[3:])
        self._sigma = self._next_sigma(generation)
        self._successes = contest(
            slots.genomes.genes, *slots[1:], told.genomes.genes, *told[1:],
            self._settings.forced_children,
        )  # fmt: skip

    def _next_sigma(self, generation: int) -> float:
        s, done = self._settings, generation - 1
        if done == 0 or (s.sigma_reset and done % s.sigma_reset == 0):
            return s.sigma_max
        step = s.sigma_step if self._successes / s.population > s.success else -s.sigma_step
        return min(max(self._sigma + step, s.sigma_min), s.sigma_max)

    def log(self) -> dict[str, float]:
        fitness = self.population.fitness
        return {
            "sigma": self._sigma,
            "successes": self._successes,
            "kept_mean": float(np.add.reduce(fitness)) / len(fitness),
            "kept_best": fitness.item(fitness.argmax()),
        }

    def save(self) -> dict[str, Any]:
        return super().save() | {"sigma": self._sigma, "successes": self._successes}

    def restore(self, state: SearchState) -> None:
        super().restore(state)
        self._sigma, self._successes = float(state["sigma"]), int(state["successes"])

    def upgrade(self, state: SearchState) -> SearchState:
        return state | Genomes.of_rows(state["slots"])._asdict()
