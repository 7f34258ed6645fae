"""The ask-and-tell contract that every optimiser keeps."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field

from animatry.network import Network, Population
from animatry.network.activations import Activation
from animatry.settings import Settings

State = dict[str, NDArray[Any]]
"""All that a search has learnt, as plain arrays: a checkpoint is just this value."""


class Controller(Settings):
    """The shape of the networks. Where a setting is not given, the optimiser may choose it."""

    hidden: int = Field(4, ge=0, le=1000)
    """Hidden neurons. NEAT starts with none unless told."""
    recurrent: bool = True
    """Whether connections may form loops, which give a network memory."""
    biases: bool = True
    """Whether neurons have biases."""
    activation: Activation = "tanh"
    """The hidden neurons' activation."""
    output_activation: Activation = "tanh"
    """The outputs' activation. An experiment picks the one that spans its task's range."""


@dataclass(frozen=True)
class Problem:
    """All that an optimiser knows of what it is solving."""

    inputs: int
    outputs: int
    controller: Controller
    seed: tuple[int, ...]
    noisy: bool
    """Whether a network's fitness may differ from one generation to the next."""


class Search(ABC):
    """One run of an optimiser: `ask` for networks, `tell` their fitness (higher is better)."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.generation = 0
        """How many generations have been told."""
        self._asked: Population | None = None

    def ask(self) -> Population:
        """The networks to evaluate. Until `tell`, asking again gives the same ones."""
        if self._asked is None:
            self._asked = self._propose(self._generator(0))
        return self._asked

    def tell(self, fitness: ArrayLike) -> None:
        """Take one finite fitness for each network of the last `ask`."""
        if self._asked is None:
            raise RuntimeError("call ask() before tell()")
        values = np.array(fitness, np.float64)
        if values.shape != (len(self._asked),):
            raise ValueError(f"expected {len(self._asked)} fitnesses, not shape {values.shape}")
        if not np.isfinite(values).all():
            genome = int(np.argmin(np.isfinite(values)))
            raise ValueError(f"genome {genome} has fitness {values[genome]}")
        self._select(values)
        self.generation += 1
        self._asked = None

    @property
    def state(self) -> State:
        """The search as the last `tell` left it, for `Optimiser.start(state=...)`."""
        return {"generation": np.array(self.generation)} | self._save()

    def _generator(self, purpose: int) -> np.random.Generator:
        # A stream for each generation leaves no generator to store.
        return np.random.default_rng([*self.problem.seed, self.generation, purpose])

    @abstractmethod
    def best(self, count: int = 1) -> tuple[Population, NDArray[np.float64]]:
        """Up to `count` of the population as the last `tell` left it, and their fitness."""

    def log(self) -> dict[str, float]:
        """Figures worth recording for the generation just told."""
        return {}

    @abstractmethod
    def _populate(self, networks: Sequence[Network]) -> None:
        """Prepare generation 0: from these networks, or at random if there are none."""

    @abstractmethod
    def _propose(self, rng: np.random.Generator) -> Population: ...

    @abstractmethod
    def _select(self, fitness: NDArray[np.float64]) -> None: ...

    @abstractmethod
    def _save(self) -> State: ...

    @abstractmethod
    def _restore(self, state: Mapping[str, NDArray[Any]]) -> None: ...


class Optimiser(Settings, ABC):
    """An optimiser's settings. They never change; `start` gives the part that does."""

    name: ClassVar[str]

    def start(
        self,
        inputs: int,
        outputs: int,
        controller: Controller | None = None,
        *,
        seed: int | Sequence[int] = 0,
        noisy: bool = False,
        networks: Sequence[Network] = (),
        state: Mapping[str, NDArray[Any]] | None = None,
    ) -> Search:
        """Begin a search: at random, from saved `networks`, or from where `state` was taken.

        Pass `noisy=True` if a network's fitness may differ between generations.
        """
        entropy = tuple(int(part) for part in np.atleast_1d(seed))
        search = self._search(Problem(inputs, outputs, self.shape(controller), entropy, noisy))
        if state is None:
            search._populate(networks)
        else:
            search.generation = int(state["generation"])
            search._restore(state)
        return search

    def shape(self, controller: Controller | None = None) -> Controller:
        """`controller`, with this optimiser's choices for the settings that it leaves open."""
        given = controller.model_dump(exclude_unset=True) if controller else {}
        return Controller(**(self._usual_shape() | given))

    def _usual_shape(self) -> dict[str, Any]:
        return {}

    @abstractmethod
    def _search(self, problem: Problem) -> Search: ...
