"""The form in which an experiment takes a measure."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal, Self

from numpy.typing import ArrayLike
from pydantic import ValidationError

from animatry.brains import Brain, Cohort
from animatry.brains.controllers import AnyController, Pack
from animatry.brains.network import Population
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.settings import Settings


class Measure(Settings, ABC):
    """Numbers that describe a controller. Subclass it; the annotated fields are its settings."""

    suffixes: ClassVar[Sequence[str]] = ("",)
    """Added to the measure's name in an experiment, to name each of its columns."""
    rehearsed: ClassVar[bool] = False
    """Whether a built-in measure is tried on one controller before any run, as a user's is."""

    of: Literal["champions", "individuals", "generations", "lineage"] = "individuals"
    """Which controllers are measured. Champions always are. `individuals` adds the best few of each
    snapshot and of the last generation. `generations` adds those and each generation's best.
    `lineage` adds the ancestors on a line of descent."""

    @classmethod
    def from_arguments(cls, **arguments: Any) -> Self:
        """The measure for a function's arguments, or one sentence on the first that is wrong."""
        try:
            return cls(**arguments)
        except ValidationError as error:
            fault = error.errors()[0]
        name, rule = str(*fault["loc"][:1]), fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "extra_forbidden":
            raise ValueError(f"there is no setting {name}; there are {', '.join(cls.model_fields)}")
        if name in arguments:
            rule = f"{name} should {rule.partition(' should ')[2] or rule}, not {arguments[name]!r}"
        raise ValueError(rule)

    def columns(self, name: str) -> list[str]:
        """The names of its columns in the tables, if the experiment calls the measure `name`."""
        return [name + suffix for suffix in self.suffixes]

    def check(self, task: Task) -> None:
        """Raise ValueError if this measure does not fit the task."""

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        """What a fitness reads where this measure is NaN. If that is NaN too, the run fails there.

        It is asked before any run whose fitness reads this measure, and raises ValueError if the
        measure cannot guide that search.

        Args:
            first: A controller of the first generation.
            grows: Whether the search can make larger ones.
            penalised: Whether the fitness falls as this measure rises.
        """
        return math.nan

    @abstractmethod
    def __call__(self, task: Task, networks: Pack, seed: Seed) -> ArrayLike:
        """A row for each controller, with a value for each column. NaN marks one not computed."""


def require_controller(given: object) -> None:
    if isinstance(given, Brain):
        raise TypeError(
            f"{type(given).__name__} is a brain, and this takes a controller: make one with its "
            "`build` or its `random`"
        )
    if not isinstance(given, AnyController):
        raise TypeError(f"expected one controller, not {type(given).__name__}")


def as_sequence(given: AnyController | Iterable[AnyController]) -> Sequence[AnyController]:
    """One controller or many, which may be of several kinds."""
    if isinstance(given, Population | Cohort):
        return given
    many: Any = given if isinstance(given, Iterable) and not isinstance(given, Brain) else [given]
    for member in (members := list(many)):
        require_controller(member)
    return members
