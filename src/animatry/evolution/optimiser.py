"""An optimiser's settings, and what they allow."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

from numpy.typing import NDArray

from animatry import memory
from animatry.brains import Brain, Cohort
from animatry.brains.controllers import AnyController, pack
from animatry.evolution.problem import GENE_BYTES, Controller, Kind, Problem
from animatry.evolution.scheme import Scheme
from animatry.evolution.search import Search
from animatry.evolution.selection import SELECTIONS, ByFitness, Keeper, Selection
from animatry.settings import Settings

_KINDS: dict[Kind, tuple[str, str]] = {
    "networks": ("networks", '"neat", "ga", "cma" or "es"'),
    "arrays": ("brains whose genes are arrays", '"ga", "cma" or "es"'),
    "bytes": ("brains whose genome is bytes", '"byte-ga"'),
}
_COPIES_KEPT = 4  # of a selection's own genomes: with room to replace them, and in the state


class Optimiser(Settings, ABC):
    """An optimiser's settings. They never change; `start` gives the part that does."""

    name: ClassVar[str]
    """What an experiment's file calls it."""
    evolves: ClassVar[tuple[Kind, ...]] = ("networks", "arrays")
    """The kinds of controller that it can evolve."""
    grows: ClassVar[bool] = False
    """Whether its controllers can get larger."""
    population: int
    """The number of genomes in each generation."""

    def start(
        self,
        inputs: int,
        outputs: int,
        controller: Controller | Brain | None = None,
        *,
        seed: int | Sequence[int] = 0,
        noisy: bool = False,
        networks: Sequence[AnyController] = (),
        state: Mapping[str, NDArray[Any]] | None = None,
        selection: Selection | str | None = None,
        objectives: int = 0,
        behaviours: int = 0,
    ) -> Search:
        """Begin a search: at random, from saved controllers, or from where `state` was taken.

        A new search that cannot fit in memory is refused before any is taken.

        Args:
            noisy: Whether a controller's scores may differ between generations.
            networks: Saved controllers to evolve on from.
            selection: What to select for, if not fitness.
            objectives, behaviours: How many of each `tell` will give for a controller.
        """
        entropy = tuple(map(int, seed)) if isinstance(seed, Iterable) else (int(seed),)
        if min(entropy, default=-1) < 0:
            raise ValueError(f"a seed is one or more whole numbers from 0 up, not {seed}")
        problem = self._problem(
            inputs, outputs, controller, noisy, selection, objectives, behaviours, entropy
        )
        if state is None:  # a search under way holds some of the memory that it needs
            self._require_memory(problem)
        selector = problem.selection.selector(self.population, problem.traits, noisy)
        scheme = self._scheme(problem, selector if isinstance(selector, Keeper) else None)
        search = Search(self._identity(problem), problem, scheme, selector)
        if state is None:
            search._begin(self._founders(problem, networks))
        else:
            search._resume(state)
        return search

    def bytes_needed(
        self,
        inputs: int,
        outputs: int,
        controller: Controller | Brain | None = None,
        noisy: bool = False,
        selection: Selection | str | None = None,
        objectives: int = 0,
        behaviours: int = 0,
    ) -> int:
        """About how much memory one run takes at its peak: the search, a copy of its state, and a
        generation's controllers while they are evaluated. The episodes are not counted."""
        given = inputs, outputs, controller, noisy, selection, objectives, behaviours
        problem = self._problem(*given)
        return self._bytes(problem) + self._bytes_kept(problem)

    def check(
        self,
        inputs: int,
        outputs: int,
        controller: Controller | Brain | None = None,
        noisy: bool = False,
        selection: Selection | str | None = None,
        objectives: int = 0,
        behaviours: int = 0,
    ) -> None:
        """Raise the ValueError that a random `start` would, without its time or its memory."""
        given = inputs, outputs, controller, noisy, selection, objectives, behaviours
        problem = self._problem(*given)
        self._require_memory(problem)
        self._check(problem)

    def evaluated(self, noisy: bool = False, selection: Selection | str | None = None) -> int:
        """The most controllers in a generation."""
        chosen = _selection(selection)
        return self._proposed(noisy, chosen) + noisy * chosen.retried(self.population)

    def shape(self, controller: Controller | Brain | None = None) -> Controller | Brain:
        """`controller`, with this optimiser's choices for the settings that it leaves open."""
        if isinstance(controller, Brain):
            return controller
        given = controller.model_dump(exclude_unset=True) if controller else {}
        return Controller(**(self._usual_shape() | given))

    def _problem(
        self,
        inputs: int,
        outputs: int,
        controller: Controller | Brain | None,
        noisy: bool,
        selection: Selection | str | None,
        objectives: int,
        behaviours: int,
        seed: tuple[int, ...] = (0,),
    ) -> Problem:
        if min(inputs, outputs) < 1:
            raise ValueError(f"a controller needs inputs and outputs, not {inputs} and {outputs}")
        chosen = _selection(selection)
        chosen.check(objectives, behaviours)
        traits = objectives * chosen.needs_objectives + behaviours * chosen.needs_behaviour
        shape = self.shape(controller)
        problem = Problem(int(inputs), int(outputs), shape, seed, noisy, chosen, traits)
        form = problem.architecture
        if form and problem.kind == "arrays" and not problem.genes:
            raise ValueError(
                f"the brain {form.name} has no gene that can vary, so there is nothing to evolve. "
                "Give it a Gene with a range, or use `evaluate` to score it as it is"
            )
        if problem.kind not in self.evolves:
            own = " and ".join(_KINDS[kind][0] for kind in self.evolves)
            given = f"the brain {form.name}" if form else "networks"
            raise ValueError(
                f"{self.name} evolves only {own}. For {given}, use the optimiser "
                f"{_KINDS[problem.kind][1]}"
            )
        return problem

    def _identity(self, problem: Problem) -> str:
        identity = (
            f"{self.name} with a population of {self.population}, "
            f"{problem.inputs} inputs and {problem.outputs} outputs"
        )
        if problem.architecture:
            identity += f", of the brain {problem.architecture.name}"
        if not problem.by_fitness:
            identity += f', with selection "{problem.selection.name}"'
        return identity + (f" of {problem.traits} numbers" if problem.traits else "")

    def _founders(self, problem: Problem, controllers: Sequence[AnyController]) -> list[Any]:
        if not len(controllers):
            return []
        saved, form = pack(controllers), problem.architecture
        what = "controllers" if form else "networks"
        if len(saved) > self.population:
            raise ValueError(f"{len(saved)} {what} do not fit a population of {self.population}")
        if (saved.inputs, saved.outputs) != (problem.inputs, problem.outputs):
            raise ValueError(
                f"the {what} have {saved.inputs} inputs and {saved.outputs} outputs, "
                f"but {problem.inputs} and {problem.outputs} are needed"
            )
        theirs = saved.architecture if isinstance(saved, Cohort) else None
        found, needed = (
            f"{x.name} controllers with the genes {dict(x.shapes)}" if x else "networks"
            for x in (theirs, form)
        )
        if found != needed:
            raise ValueError(f"these are {found}, but the search evolves {needed}")
        if isinstance(saved, Cohort) and any(one.clamped or one.forgetful for one in saved):
            raise ValueError(
                "a controller that is clamped or forgetful cannot be evolved on, since its "
                "offspring inherit only its genes. Start from the intact controller"
            )
        return list(saved)

    def _require_memory(self, problem: Problem) -> None:
        what = (
            f"{self.name} with a population of {self.population:,}, {problem.inputs:,} inputs, "
            f"{problem.size_in_words} and {problem.outputs:,} outputs"
        )
        own, kept = self._bytes(problem), self._bytes_kept(problem)
        fewer = problem.selection.needs_behaviour and kept > own
        memory.require(own + kept, what, "Use fewer cells" if fewer else self._thrift(problem))

    def _bytes_kept(self, problem: Problem) -> int:
        kept = problem.selection.kept(self.population, problem.traits)
        return kept * _COPIES_KEPT * self._genome_bytes(problem)

    def _genome_bytes(self, problem: Problem) -> int:
        return GENE_BYTES * problem.genes

    def _bytes(self, problem: Problem) -> int:
        """For `bytes_needed`, without what the selection keeps."""
        count = self.evaluated(problem.noisy, problem.selection)
        return count * problem.controller_bytes + 5 * self.population * self._genome_bytes(problem)

    def _thrift(self, problem: Problem) -> str:
        """How to make do with less memory."""
        return "Lower the population, or the controller's hidden neurons"

    def _check(self, problem: Problem) -> None:
        """Raise ValueError if these settings cannot begin this problem."""

    def _proposed(self, noisy: bool, selection: Selection) -> int:
        """The most that its scheme asks for in a generation."""
        return self.population

    def _usual_shape(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def _scheme(self, problem: Problem, keeper: Keeper | None) -> Scheme: ...


def _selection(given: Selection | str | None) -> Selection:
    if isinstance(given, Selection):
        return given
    if given is None:
        return ByFitness()
    if not isinstance(given, str) or given not in SELECTIONS:
        raise ValueError(f"there is no selection {given!r}; there are {', '.join(SELECTIONS)}")
    return SELECTIONS[given]()


def portion(share: float, total: int) -> int:
    """That share of a whole number, with halves rounded up."""
    return int(share * total + 0.5)
