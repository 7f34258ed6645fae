"""What a selection is: settings, and the part of a search that applies them."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from animatry.evolution.genomes import Brood, Floats, Genomes, Indices, Members, SearchState
from animatry.settings import Settings

_LARGEST = 1e150  # whose square is finite


class Selector(ABC):
    """A selection at work in one search. Its traits are the objectives or the behaviour."""

    def __init__(self) -> None:
        self.undefined = 0
        """How many of the generation just judged had a trait that could not be used."""

    @abstractmethod
    def judge(self, told: Members, traits: Floats, generation: int, rng: Generator) -> Floats:
        """Each one's merit, which the optimiser takes in place of its fitness."""

    def defined(self, traits: Floats) -> Indices:
        """The places of those whose traits can all be used. The others are counted."""
        usable = np.abs(traits) <= _LARGEST
        places = np.arange(len(traits)) if usable.all() else np.flatnonzero(usable.all(axis=1))
        self.undefined = len(traits) - len(places)
        return places

    def log(self) -> dict[str, float]:
        return {}

    def notes(self) -> list[str]:
        return []

    def exhibits(self) -> dict[str, NDArray[Any]]:
        return {}

    def save(self) -> dict[str, Any]:
        return {}

    def restore(self, state: SearchState) -> None:  # noqa: B027
        """Take up what `save` gave."""


class Keeper(Selector):
    """A selector that keeps genomes of its own, from which the parents come."""

    @property
    @abstractmethod
    def ids(self) -> Indices:
        """Of all that it keeps."""

    @abstractmethod
    def mates(self, count: int, rng: Generator) -> tuple[Genomes, Indices, Indices] | None:
        """Some genomes, and the (2, count) places there and ids of so many pairs of parents."""

    @abstractmethod
    def defenders(self) -> Brood | None:
        """Those that it wants evaluated again, since scores are noisy. They end the next `told`."""

    @abstractmethod
    def fittest(self, count: int) -> Members | None: ...

    @abstractmethod
    def exhibited(self) -> Genomes | None:
        """Those that `exhibits` describes, in its order."""


class Selection(Settings, ABC):
    """What a search selects for."""

    name: ClassVar[str]
    """What an experiment's file calls it."""
    results_version: ClassVar[int] = 2  # a generation's best is one of that generation
    needs_objectives: ClassVar[bool] = False
    """Whether `tell` must be given objectives."""
    needs_behaviour: ClassVar[bool] = False
    """Whether `tell` must be given a behaviour."""
    keeps: ClassVar[bool] = False
    """Whether it keeps genomes of its own, and chooses the parents from them."""

    def check(self, objectives: int, behaviours: int) -> None:
        """Raise ValueError if it cannot select by so many."""
        if self.needs_objectives and objectives < 1:
            raise ValueError(
                f'selection "{self.name}" needs `objectives`, such as ["right", "-connections"]'
            )
        if self.needs_behaviour and behaviours < 1:
            raise ValueError(f'selection "{self.name}" needs a `behaviour`, such as ["x", "y"]')

    def kept(self, population: int, traits: int) -> int:
        """The most genomes that it keeps of its own."""
        return 0

    def retried(self, population: int) -> int:
        """The most of those that it evaluates again in a generation, if scores are noisy."""
        return 0

    @abstractmethod
    def selector(self, population: int, traits: int, noisy: bool) -> Selector | None:
        """The part of a search that applies this selection, or None to leave the fitness as it
        is."""


def with_worst(merit: Floats, defined: Indices, count: int) -> Floats:
    """Merit for `count` genomes, of which those not `defined` come last."""
    if len(defined) == count:
        return merit
    whole = np.full(
        count, merit.min() - (np.ptp(merit) or abs(merit[0]) or 1) if len(merit) else 0.0
    )
    whole[defined] = merit
    return whole
