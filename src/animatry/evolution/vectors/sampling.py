"""The scheme of optimisers that draw each generation from a state of their own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import pairwise
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from animatry.brains.controllers import Pack
from animatry.evolution.genomes import (
    NOBODY,
    Brood,
    Floats,
    Genomes,
    Indices,
    Members,
    SearchState,
    section,
)
from animatry.evolution.scheme import Scheme
from animatry.evolution.selection import Keeper
from animatry.evolution.vectors.encoding import Encoding
from animatry.lanes.state import TaskError
from animatry.machine import one_blas_thread

MEAN = "mean"
State = Mapping[str, NDArray[Any]]


class Sampler(ABC):
    """All that a search asks of a `Strategy`."""

    if TYPE_CHECKING:
        population: int

    @abstractmethod
    def begin(self, start: Floats, rng: Generator) -> Mapping[str, ArrayLike]:
        """The first state. `start` is a vector of zeros, or the genes to go on from.

        An entry named `mean`, with a value for each gene, is evaluated beside each generation and
        can be champion. It is the parent of that generation's genomes.
        """

    @abstractmethod
    def propose(self, state: State, rng: Generator) -> ArrayLike | tuple[ArrayLike, ArrayLike]:
        """Genomes of shape (population, genes). The state cannot be changed here.

        To give them parents, return also each one's place, or two, among the last genomes.
        """

    @abstractmethod
    def update(
        self, state: SearchState, genomes: Floats, fitness: Floats, rng: Generator
    ) -> Mapping[str, ArrayLike]:
        """The next state. `fitness` is whatever the selection goes by, and higher is better."""

    def exhausted(self, state: State) -> bool:
        """Whether to `begin` again: at a genome that the selection keeps, or else where it is."""
        return False

    def log(self, state: State) -> Mapping[str, float]:
        """Figures to record for each generation."""
        return {}

    def _upgraded(self, state: SearchState) -> SearchState:
        """Its state, from that of a search that was stored before genomes had parents."""
        raise ValueError("this state was not stored by such an optimiser")


class Sampling(Scheme):
    """A generation has each sampler's mean, if it has one, followed by its genomes."""

    def __init__(
        self, samplers: Sequence[Sampler], encoding: Encoding, keeper: Keeper | None
    ) -> None:
        self._samplers, self._encoding, self._keeper = samplers, encoding, keeper
        self._origins = np.full(len(samplers), NOBODY)  # the parent of each next mean
        self._states: list[SearchState] = [{} for _ in samplers]
        self._views: list[State] = [{} for _ in samplers]  # of the states, which cannot change them

    def express(self, genomes: Genomes) -> Pack:
        return self._encoding.express(genomes)

    def populate(self, controllers: Sequence[Any], rng: Generator) -> None:
        saved = self._encoding.encode(controllers)
        start = saved[0] if len(saved) else np.zeros(self._encoding.genes)
        self.population = Brood.founding(Genomes.of_rows(saved)).scored()
        with one_blas_thread():
            for i in range(len(self._samplers)):
                self._begin(i, start, NOBODY, rng)

    def propose(self, generation: int, first_id: int, rng: Generator) -> Brood:
        means = [self._has_mean(state) for state in self._states]
        sizes = [
            sampler.population + mean for sampler, mean in zip(self._samplers, means, strict=True)
        ]
        self._ends = np.cumsum([0, *sizes]).tolist()
        rows = np.empty((self._ends[-1], self._encoding.genes))
        brood = Brood.founding(Genomes.of_rows(rows), first_id)
        with one_blas_thread():
            for i, (first, last) in enumerate(pairwise(self._ends)):
                sampler, own = self._samplers[i], slice(first + means[i], last)
                proposed = sampler.propose(self._views[i], rng)
                genomes, places = proposed if isinstance(proposed, tuple) else (proposed, None)
                rows[own] = self._checked(sampler, genomes)
                if means[i]:
                    rows[first], brood.parents[first, 0] = self._states[i][MEAN], self._origins[i]
                    brood.parents[own, 0] = brood.ids[first]
                if places is not None and generation:
                    brood.parents[own] = _parents(sampler, places, self.population.ids[own])
        if not np.isfinite(rows).all():
            raise TaskError(
                f"its genomes or its mean held NaN or infinity in generation {generation}",
                self._samplers[0].propose,
            )
        if generation == 0 and (saved := len(self.population.ids)):
            rows[:saved], brood.parents[:saved] = self.population.genomes.rows, NOBODY
        return brood

    def select(self, told: Members, generation: int, rng: Generator) -> None:
        rows = told.genomes.rows.view()
        rows.flags.writeable = False
        with one_blas_thread():
            for i, (first, last) in enumerate(pairwise(self._ends)):
                # Saved controllers are not its samples, and would distort its update.
                if generation == 0 and len(self.population.ids):
                    best = told.merit.argmax()
                    self._begin(i, rows[best], told.ids[best], rng)
                    continue
                sampler, own = self._samplers[i], slice(last - self._samplers[i].population, last)
                state = sampler.update(self._states[i], rows[own], told.merit[own].copy(), rng)
                self._adopt(i, _arrays(state, sampler.update), told.ids[first])
                if sampler.exhausted(self._views[i]):
                    self._begin_again(i, told, first + told.merit[first:last].argmax(), rng)
        self.population = told

    def _begin_again(self, i: int, told: Members, best: int, rng: Generator) -> None:
        if self._keeper and (mates := self._keeper.mates(1, rng)):
            genomes, places, ids = mates
            self._begin(i, genomes.take(places[1]).genes, ids[1, 0], rng)
        elif self._has_mean(self._states[i]):
            self._begin(i, self._states[i][MEAN], self._origins[i], rng)
        else:
            self._begin(i, told.genomes.rows[best], told.ids[best], rng)

    def _begin(self, i: int, start: Floats, origin: int, rng: Generator) -> None:
        begin = self._samplers[i].begin
        self._adopt(i, _arrays(begin(start.copy(), rng), begin), origin)

    def _adopt(self, i: int, state: SearchState, origin: int) -> None:
        self._states[i], self._views[i], self._origins[i] = state, _read_only(state), origin

    def _has_mean(self, state: SearchState) -> bool:
        return MEAN in state and state[MEAN].shape == (self._encoding.genes,)

    def _checked(self, sampler: Sampler, genomes: Any) -> Any:
        if (shape := np.shape(genomes)) != (needed := (sampler.population, self._encoding.genes)):
            raise TaskError(
                f"it must return genomes of shape (population, genes) = {needed}, not {shape}",
                sampler.propose,
            )
        return genomes

    def log(self) -> dict[str, float]:
        logs = [x.log(state) for x, state in zip(self._samplers, self._views, strict=True)]
        try:
            return {name: sum(float(log[name]) for log in logs) / len(logs) for name in logs[0]}
        except (TypeError, ValueError):
            raise TaskError("it must return a dict of numbers", self._samplers[0].log) from None

    def save(self) -> dict[str, Any]:
        states = {f"sampler{i}_{k}": x for i, s in enumerate(self._states) for k, x in s.items()}
        return super().save() | states | {"origins": self._origins}

    def restore(self, state: SearchState) -> None:
        self._encoding.check(state)
        super().restore(state)
        self._origins = state["origins"]
        if len(self._origins) != len(self._samplers):
            raise ValueError("the state's population was shared among another number of Gaussians")
        for i, origin in enumerate(self._origins):
            self._adopt(i, section(state, f"sampler{i}_"), origin)

    def upgrade(self, state: SearchState) -> SearchState:
        with one_blas_thread():
            own = self._samplers[0]._upgraded(state)
        genomes = Genomes.of_rows(state["genomes"])
        fitness = np.resize(state["fitness"], len(state["genomes"]))
        known = {"origins": np.array([NOBODY]), "fitness": fitness, **genomes._asdict()}
        return state | known | {f"sampler0_{name}": np.asarray(x) for name, x in own.items()}


def _arrays(state: Any, source: Any) -> SearchState:
    """The state as it would come back from a file."""
    if not isinstance(state, Mapping):
        raise TaskError(f"it must return the state as a dict, not {type(state).__name__}", source)
    arrays, seen = {}, set()
    for name, value in state.items():
        try:
            array = np.asarray(value, order="C")
        except ValueError:  # rows of different lengths
            array = np.array(None)
        if array.dtype.kind not in "biufc" or not (isinstance(name, str) and name.isidentifier()):
            raise TaskError(
                f"a state holds numbers and arrays of numbers under plain names, so that it can be "
                f"stored, but {name!r} holds a {type(value).__name__}",
                source,
            )
        # Entries that share memory would part on resuming. A view may be of the genomes.
        alone = array.base is None and array.flags.writeable and id(array) not in seen
        arrays[name] = array if alone else array.copy()
        seen.add(id(array))
    return arrays


def _read_only(state: SearchState) -> State:
    views = {name: value.view() for name, value in state.items()}
    for view in views.values():
        view.flags.writeable = False
    return MappingProxyType(views)


def _parents(sampler: Sampler, given: ArrayLike, ids: Indices) -> Indices:
    places, count = np.asarray(given), sampler.population
    shaped = places.shape in ((count,), (count, 1), (count, 2)) and places.dtype.kind in "iu"
    if not (shaped and places.min() >= NOBODY and places.max() < count):
        raise TaskError(
            f"parents are one or two places for each genome, from 0 to {count - 1}, or -1 for none",
            sampler.propose,
        )
    places, parents = places.reshape(count, -1), np.full((count, 2), NOBODY)
    parents[:, : places.shape[1]] = np.where(places < 0, NOBODY, ids[places])
    return parents
