"""A genetic algorithm of byte strings, after Albantakis, Hintze, Koch, Adami and Tononi (2014)."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from animatry.brains import Cohort
from animatry.evolution.draws import boxed
from animatry.evolution.genomes import (
    NOBODY,
    Brood,
    Floats,
    Genomes,
    Indices,
    highest,
    shares_below,
)
from animatry.evolution.optimiser import Optimiser
from animatry.evolution.problem import Kind, Problem
from animatry.evolution.scheme import Breeding, FromKeeper, Scheme, Variation
from animatry.evolution.selection import Keeper
from animatry.evolution.strings.buffers import Buffers
from animatry.evolution.strings.mutation import LONGEST, duplications, offspring
from animatry.lanes.cache import kernel


class ByteGenetic(Optimiser):
    """Each child draws one parent, the likelier the fitter it is. Then bytes are redrawn, and a
    stretch may be duplicated and another deleted.

    Under `pareto` or `map-elites` the selection chooses the parents, so `base`, `pressure` and
    `elites` do not apply.
    """

    name: ClassVar[str] = "byte-ga"
    evolves: ClassVar[tuple[Kind, ...]] = ("bytes",)
    grows: ClassVar[bool] = True

    population: int = Field(100, ge=2, le=1_000_000)
    """Genomes in each generation."""
    base: float | None = Field(None, ge=1)
    """If given, a parent's chance is in proportion to this to the power of its fitness. Otherwise
    it goes by rank, so that the scale of the fitness does not matter."""
    pressure: float = Field(50.0, ge=1)
    """By rank, the best genome is so many times likelier to be a parent than the worst."""
    elites: int = Field(1, ge=0)
    """How many of the best live on unchanged. At least one genome is always new."""
    point: float = Field(0.005, ge=0, lt=1)
    """The chance that each byte is redrawn."""
    duplication: float = Field(0.05, ge=0, le=1)
    """The chance that a copy of a random stretch is then inserted at a random place."""
    deletion: float = Field(0.02, ge=0, le=1)
    """The chance that a random stretch is then deleted."""
    segment: int | None = Field(None, ge=0, le=LONGEST // 2)
    """The longest such stretch. By default it is half of the brain's least length."""
    first: Literal["random", "blank"] = "random"
    """The first genomes are random bytes, sown with the brain's motif, or are children of a genome
    in which every byte is `blank`."""
    sown_every: int = Field(500, ge=0)
    """A random first genome gets a motif in each stretch of so many bytes; 0 for none."""
    blank: int = Field(127, ge=0, le=255)
    """The byte that fills a blank genome."""
    first_point: float = Field(0.01, ge=0, lt=1)
    """In place of `point`, for the children of a blank genome."""

    def _genome_bytes(self, problem: Problem) -> int:
        return problem.string.most + self._segment(problem)

    def _segment(self, problem: Problem) -> int:
        return max(1, problem.string.least // 2) if self.segment is None else self.segment

    def _thrift(self, problem: Problem) -> str:
        return "Lower the population, or the most bytes in a genome"

    def _check(self, problem: Problem) -> None:
        if (longest := self._genome_bytes(problem)) > LONGEST:
            raise ValueError(
                f"a genome could grow to {longest:,} bytes, and the most is {LONGEST:,}"
            )

    def _scheme(self, problem: Problem, keeper: Keeper | None) -> Scheme:
        self._check(problem)
        strings = Strings(self, problem)
        return FromKeeper(strings, keeper) if keeper else Wheel(self, strings)


class Strings(Variation):
    crossover = 0.0

    def __init__(self, settings: ByteGenetic, problem: Problem) -> None:
        assert problem.architecture
        self._settings, self._architecture = settings, problem.architecture
        self._string, self._segment = problem.string, settings._segment(problem)
        self._buffers = Buffers()

    def express(self, genomes: Genomes) -> Cohort:
        return Cohort(self._architecture, *genomes)

    def first(self, controllers: Sequence[Any], rng: Generator) -> Genomes:
        settings, length, size = self._settings, self._string.initial, self._settings.population
        if controllers:
            saved = Cohort.of(controllers)
            mothers = np.arange(size) % len(saved)
            return self.children(Genomes(saved.genomes, saved.start), mothers, len(saved), rng)
        if settings.first == "blank":
            blank = Genomes.of_rows(np.full((1, length), settings.blank, np.uint8))
            return self.children(blank, np.zeros(size, np.int64), 0, rng, settings.first_point)
        rows = rng.integers(256, size=(size, length), dtype=np.uint8)
        motif = np.frombuffer(self._string.motif, np.uint8)
        if settings.sown_every and 0 < len(motif) <= length:
            stride = max(len(motif), min(settings.sown_every, length))
            firsts = np.arange(length // stride) * stride
            places = firsts + rng.integers(stride - len(motif) + 1, size=(size, len(firsts)))
            rows[np.arange(size)[:, None, None], places[..., None] + np.arange(len(motif))] = motif
        return Genomes.of_rows(rows)

    def vary(self, parents: Genomes, mothers: Indices, fathers: Indices, rng: Generator) -> Genomes:
        return self.children(parents, mothers, 0, rng)

    def children(
        self,
        parents: Genomes,
        mothers: Indices,
        unchanged: int,
        rng: Generator,
        point: float | None = None,
    ) -> Genomes:
        hits = -math.log1p(-(self._settings.point if point is None else point))
        chance, box = self._settings.duplication, boxed(rng)
        duplicating, room = duplications(parents.start, mothers, chance, self._segment, box)
        genomes = self._buffers.lend(room)
        start = offspring(
            parents.genes, parents.start, mothers, unchanged, hits, duplicating,
            self._settings.deletion, self._segment, self._string.least, self._string.most, box,
            genomes,
        )  # fmt: skip
        return Genomes(genomes[: start[-1]], start)


class Wheel(Breeding):
    def __init__(self, settings: ByteGenetic, strings: Strings) -> None:
        super().__init__(strings)
        self._settings, self._strings = settings, strings
        self._elites = min(settings.elites, settings.population - 1)

    def breed(self, generation: int, first_id: int, rng: Generator) -> Brood:
        settings, (genomes, ids, parents, _, merit) = self._settings, self.population
        if settings.base is None:
            chances = settings.pressure ** shares_below(merit)
        else:
            chances = settings.base ** (merit - merit[merit.argmax()])
        kept = self._elites
        mothers, descent = _spin(chances, ids, boxed(rng))
        own = np.arange(first_id - kept, first_id - kept + len(ids))
        if kept:
            mothers[:kept] = best = highest(merit, kept)
            own[:kept], descent[:kept] = ids[best], parents[best]
        return Brood(self._strings.children(genomes, mothers, kept, rng), own, descent)

    def log(self) -> dict[str, float]:
        return {"bytes": len(self.population.genomes.genes) / len(self.population.ids)}


@kernel
def _spin(chances: Floats, ids: Indices, box: Sequence[Generator]) -> tuple[Indices, Indices]:
    """A mother for each child: her place, and the child's row of parents."""
    wheel, descent = chances.cumsum(), np.full((len(ids), 2), NOBODY)
    mothers = np.searchsorted(wheel[:-1], box[0].random(len(ids)) * wheel[-1], "right")
    for child, mother in enumerate(mothers):
        descent[child, 0] = ids[mother]
    return mothers, descent
