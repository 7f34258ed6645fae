"""The contract between a task and the engine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import Field, model_validator

from animatry.engine.picture import Picture
from animatry.lanes.state import State, TaskError
from animatry.settings import Settings

Scores = dict[str, NDArray[np.float64]]
"""Named arrays of shape (controllers, episodes)."""

MOST_STEPS = 2**24  # float32 counts no further


@dataclass(frozen=True, eq=False)
class Each:
    """In `start`, a field that is an array in each episode. Its first axis is the episodes'."""

    values: ArrayLike


@dataclass(frozen=True, eq=False)
class Shared:
    """In `start`, one array that all episodes read and none changes, such as a map."""

    values: ArrayLike


class Task(Settings, ABC):
    """A world and a body. Subclass it; the annotated fields are its settings.

    Each step the engine calls `sense`, updates the controller and calls `act`. Write those two for
    one episode, in NumPy, with `np.where` in place of `if` on anything in the state. The same
    source then runs on arrays and on compiled lanes.

    A task that defines `clones` has so many copies of the controller in an episode, each with a
    state of its own. Its inputs and outputs then have a last axis of clones.
    """

    results_version: ClassVar[int] = 2  # in 1, float32 sums have no tails

    inputs: ClassVar[Sequence[str]]
    """The names of what `sense` returns."""
    outputs: ClassVar[Sequence[str]]
    """The names of what `act` receives."""
    output_range: ClassVar[tuple[float, float]] = (-1.0, 1.0)
    """What `act` expects of them: (-1, 1) as from tanh, or (0, 1) as from a sigmoid."""
    units: ClassVar[Mapping[str, str]] = {}
    """The unit of any score that has one, for the report's axes."""
    fitness: ClassVar[str] = ""
    """The formula of scores and factors that an experiment maximises unless it names another."""

    steps: int = Field(1000, ge=1, le=MOST_STEPS)
    """The most steps in an episode."""

    @model_validator(mode="after")
    def _steps_can_be_counted(self) -> Self:
        if not 1 <= self.steps <= MOST_STEPS:  # a subclass's own default drops the field's range
            raise ValueError(f"steps must be from 1 to {MOST_STEPS}, not {self.steps}")
        return self

    @property
    def cases(self) -> int | None:
        """How many episodes there are, if `start` lists them all and nothing is random."""
        return None

    @property
    def bodies(self) -> int:
        """How many clones of the controller act in an episode."""
        clones = getattr(self, "clones", 1)  # undeclared, so that it may be a setting or a property
        if not (isinstance(clones, int | np.integer) and clones >= 1):
            raise TaskError(f"`clones` must be a whole number from 1 up, not {clones!r}")
        return int(clones)

    @property
    def output_activation(self) -> str:
        """The activation that spans `output_range`."""
        return "sigmoid" if self.output_range[0] == 0 else "tanh"

    @property
    def duration(self) -> int:
        """The most steps in which the controller acts."""
        return self.steps

    @abstractmethod
    def start(
        self, rng: np.random.Generator, episodes: int
    ) -> Mapping[str, ArrayLike | Each | Shared]:
        """Every field of the state, at the start. This is plain NumPy and may branch.

        A value is one number, one for each episode, or an (episodes, steps) table of which each
        step sees its own column, or an array marked as `Each` or `Shared`. True and False make a
        flag. A flag named `done` ends an episode.
        """

    @abstractmethod
    def sense(self, s: State) -> Any:
        """The controller's inputs: an array, or a tuple of numbers and arrays, taken in turn."""

    @abstractmethod
    def act(self, s: State, outputs: Any) -> None:
        """Advance the state one step, by assigning to its fields. `outputs` is an array."""

    @abstractmethod
    def score(self, s: State) -> Mapping[str, ArrayLike]:
        """Named scores from the final state, whose fields are (controllers, episodes, ...) arrays.

        NaN marks a score that an episode leaves undefined.
        """

    def factors(self, scores: Scores) -> Mapping[str, ArrayLike]:
        """Further named terms for fitness formulas, each with one value for each controller."""
        return {}

    def picture(self, s: State) -> Picture | None:
        """How an episode looks, from a state whose fields have one value for each frame."""
        return None
