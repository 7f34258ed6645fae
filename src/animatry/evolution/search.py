"""One run of an optimiser, behind ask and tell."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains.controllers import Pack
from animatry.evolution.genomes import (
    NOBODY,
    Brood,
    Floats,
    Indices,
    Members,
    SearchState,
    highest,
    section,
)
from animatry.evolution.problem import Problem
from animatry.evolution.scheme import Scheme
from animatry.evolution.selection import Keeper, Selector

_JUMP = 0x9E3779B97F4A7C15F39CC0605CEDC835  # the stride of NumPy's PCG64DXSM.jumped
_SELECTION, _LEADER = "selection_", "champion_"


class Search:
    """`ask` for controllers, and `tell` their fitness, which is higher for better ones.

    `Optimiser.start` makes one.
    """

    def __init__(
        self, identity: str, problem: Problem, scheme: Scheme, selector: Selector | None
    ) -> None:
        self.problem = problem
        """What it was started for: the controller, its inputs and outputs, and the selection."""
        self.generation = 0
        """How many generations have been told."""
        self._identity, self._scheme, self._selector = identity, scheme, selector
        self._keeper = selector if isinstance(selector, Keeper) else None
        self._asked: tuple[Brood, Pack] | None = None
        self._proposed = self._next_id = 0
        self._ids, self._parents = np.zeros(0, np.int64), np.zeros((0, 2), np.int64)
        self._leader: Members | None = None  # the fittest last told, which selection may drop
        self._offered: dict[int, Members] = {}
        self._bits = np.random.PCG64DXSM(problem.seed)
        self._origin = self._bits.state
        self._rng = np.random.Generator(self._bits)

    def ask(self) -> Pack:
        """The controllers to evaluate, as a `Population` of networks or a brain's `Cohort`.

        Until `tell`, asking again gives the same ones.
        """
        if self._asked is None:
            rng = self._generator(1 + self.generation)
            brood = self._scheme.propose(self.generation, self._next_id, rng)
            self._proposed = len(brood.ids)
            if self._keeper and (defenders := self._keeper.defenders()):
                brood = brood.then(defenders)
            self._asked = brood, self._scheme.express(brood.genomes)
        return self._asked[1]

    def tell(
        self,
        fitness: ArrayLike,
        objectives: ArrayLike | None = None,
        behaviour: ArrayLike | None = None,
    ) -> None:
        """Take one finite fitness for each controller of the last `ask`, and a row of objectives
        or of behaviour if the selection needs them."""
        if self._asked is None:
            raise RuntimeError("call ask() before tell()")
        brood, values = self._asked[0], np.array(fitness, np.float64)
        if values.shape != brood.ids.shape:
            raise ValueError(f"expected {len(brood.ids)} fitnesses, not shape {values.shape}")
        # These find any NaN too, in a third of the time of min and max.
        lowest, best = values.item(values.argmin()), values.item(values.argmax())
        if not (math.isfinite(lowest) and math.isfinite(best)):
            genome = int(np.argmin(np.isfinite(values)))
            raise ValueError(f"genome {genome} has fitness {values[genome]}")
        told = Members(*brood, values, values)
        if self._selector:
            traits = self._traits(len(values), objectives, behaviour)
            merit = self._selector.judge(told, traits, self.generation, self._rng)
            self._leader = told.fittest(1)
            told = told._replace(merit=merit)
            if self._proposed < len(values):
                told = told.take(np.arange(self._proposed))
        self._scheme.select(told, self.generation, self._rng)
        self._ids, self._parents = brood.ids, brood.parents
        self._next_id = max(self._next_id, brood.ids.item(brood.ids.argmax()) + 1)
        self.generation += 1
        self._asked, self._offered = None, {}

    @property
    def ids(self) -> Indices:
        """The id of each controller of the generation last asked for. One that is asked for again
        keeps its id."""
        return (self._asked[0].ids if self._asked else self._ids).copy()

    @property
    def parents(self) -> Indices:
        """(controllers, 2): the ids of each one's main parent and of its other, or -1."""
        return (self._asked[0].parents if self._asked else self._parents).copy()

    @property
    def living(self) -> Indices:
        """The ids that may yet be a parent, be asked again or be offered by `best`, sorted."""
        held = self._keeper, self._leader, self._asked and self._asked[0]
        return np.unique(np.concatenate([self._scheme.living, *(x.ids for x in held if x)]))

    def best(self, count: int = 1) -> tuple[Pack, Floats]:
        """Up to `count` of the fittest that the search held at the last `tell`, and their fitness.

        The fittest of that generation is among them even if selection dropped it, so the fittest
        of all is offered in the generation that finds it, and afterwards only while it lives.
        """
        best = self._fittest(count)
        return self._scheme.express(best.genomes), best.fitness.copy()

    def best_ids(self, count: int = 1) -> Indices:
        """The ids of the controllers that `best(count)` gives, in the same order."""
        return self._fittest(count).ids.copy()

    def log(self) -> dict[str, float]:
        """Figures worth recording for the generation just told."""
        if not self.generation:
            return {}
        return self._scheme.log() | self._selector.log() if self._selector else self._scheme.log()

    def notes(self) -> list[str]:
        """Sentences on whatever was amiss in the generation just told.

        They hold no figure that changes during a run, so that a set of them stays small.
        """
        if not self.generation:
            return []
        said = self._selector.notes() if self._selector else []
        return said + self._scheme.notes()

    def exhibits(self) -> dict[str, NDArray[Any]]:
        """The front or the archive, as arrays to draw."""
        return self._selector.exhibits() if self._selector else {}

    def exhibited(self) -> Pack | None:
        """The controllers of the front or of MAP-Elites' archive, in the order of `exhibits`."""
        genomes = self._keeper.exhibited() if self._keeper else None
        return self._scheme.express(genomes) if genomes else None

    def species(self) -> tuple[Indices, Indices] | None:
        """The ids and sizes of the species in the generation just told, if it has species."""
        return self._scheme.species() if self.generation else None

    @property
    def state(self) -> SearchState:
        """The search as the last `tell` left it, for `Optimiser.start(state=...)`."""
        values = self._scheme.save() | {"search": self._identity, "generation": self.generation}
        values |= {"next_id": self._next_id, "told_ids": self._ids, "told_parents": self._parents}
        if self._selector:
            own = self._selector.save() | {"undefined": self._selector.undefined}
            values |= {_SELECTION + name: value for name, value in own.items()}
        if self._leader:
            values |= self._leader.saved(_LEADER)
        return {name: np.array(value) for name, value in values.items()}

    def _begin(self, controllers: Sequence[Any]) -> None:
        self._scheme.populate(controllers, self._generator(0))

    def _resume(self, state: Mapping[str, NDArray[Any]]) -> None:
        if (found := str(state.get("search", "no search"))) != self._identity:
            raise ValueError(f"the state is of {found}, but this is {self._identity}")
        arrays = {name: np.array(value) for name, value in state.items()}
        if "next_id" not in arrays:
            arrays = _with_descent(self._scheme.upgrade(arrays))
        self.generation, self._next_id = int(arrays["generation"]), int(arrays["next_id"])
        self._ids, self._parents = arrays["told_ids"], arrays["told_parents"]
        self._scheme.restore(arrays)
        if self._selector:
            own = section(arrays, _SELECTION)
            self._selector.restore(own)
            self._selector.undefined = int(own["undefined"])
        if _LEADER + "ids" in arrays:
            self._leader = Members.restored(arrays, _LEADER)

    def _generator(self, stream: int) -> np.random.Generator:
        # A stream for each generation leaves no generator to store, and jumping to it is several
        # times quicker than seeding a new one.
        self._bits.state = self._origin
        self._bits.advance(stream * _JUMP)
        return self._rng

    def _traits(
        self, count: int, objectives: ArrayLike | None, behaviour: ArrayLike | None
    ) -> Floats:
        selection, shape = self.problem.selection, (count, self.problem.traits)
        if not shape[1]:
            return np.zeros(shape)
        name = "objectives" if selection.needs_objectives else "behaviour"
        given = objectives if selection.needs_objectives else behaviour
        if given is None:
            raise ValueError(f'selection "{selection.name}" needs tell(fitness, {name}=...)')
        traits = np.array(given, np.float64, order="C")
        if traits.shape != shape and (traits.shape, 1) != (shape[:1], shape[1]):
            raise ValueError(f"expected {name} of shape {shape}, not {traits.shape}")
        return traits.reshape(shape)

    def _fittest(self, count: int) -> Members:
        if self.generation == 0:
            raise RuntimeError("call tell() before best()")
        if count < 1:
            raise ValueError(f"count must be at least 1, not {count}")
        if count not in self._offered:
            self._offered[count] = (
                self._merged(count) if self._leader else self._scheme.fittest(count)
            )
        return self._offered[count]

    def _merged(self, count: int) -> Members:
        assert self._leader
        # Of equals the first is offered, so those that live on come first.
        groups = [self._scheme.fittest(count), self._leader]
        if self._keeper and (kept := self._keeper.fittest(count)):
            groups.insert(0, kept)
        if count == 1:
            return max(groups, key=lambda group: group.fitness.item(0))
        offered = reduce(Members.then, groups)
        order = highest(offered.fitness, len(offered.ids))
        once = np.sort(np.unique(offered.ids[order], return_index=True)[1])
        return offered.take(order[once[:count]])


def _with_descent(state: SearchState) -> SearchState:
    """An older state, whose genomes become founders."""
    count = len(state["start"]) - 1
    ids, parents = state.get("ids", np.arange(count)), np.full((count, 2), NOBODY)
    unused = np.array(ids.max() + 1 if state["generation"] else 0)
    known = {"ids": ids, "parents": parents, "merit": state["fitness"].copy(), "next_id": unused}
    return state | known | {"told_ids": ids.copy(), "told_parents": parents.copy()}
