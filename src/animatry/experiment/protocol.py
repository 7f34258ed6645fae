"""The top-level settings of an experiment."""

from collections.abc import Callable
from typing import Any, Literal

from pydantic import Field, field_validator

from animatry.settings import Settings

NAME = r"^\w([\w .,=+-]{0,98}[\w+])?$"  # safe as a folder, and no formula to a spreadsheet


class Header(Settings):
    """What all the conditions of an experiment share."""

    name: str = Field(pattern=NAME)
    """The experiment's name, which is also that of its results folder. By default it is the file's
    name."""
    description: str = ""
    """The question or the hypothesis, which is shown at the top of the report."""
    seed: int = Field(0, ge=0, lt=2**32)
    """The number from which all randomness comes. Each random stream depends only on this, the
    condition's name, the run's number and what the stream is for."""
    runs: int = Field(5, ge=1, le=100_000)
    """How many times each condition is evolved, independently."""
    outcomes: tuple[str, ...] = ()
    """The columns of champions.csv that the report compares between conditions, with the main one
    first. By default they are the fitness, if the conditions share one, and then the task's scores
    and the measures."""


class Protocol(Settings):
    """How a condition is evolved and tested."""

    fitness: str | Callable[..., Any] = ""
    """The number that evolution maximises. It is a Python function, or a formula of the task's
    scores and factors, any measures, `hidden` and `connections`. By default it is the task's own.
    The champion is chosen by it, whatever the selection is."""
    objectives: tuple[str | Callable[..., Any], ...] = ()
    """Several aims that the selection `pareto` maximises together. Each is written as the fitness
    is, and may also read `fitness`. Under any other selection they do not affect evolution, but the
    front of the last population is still found."""
    behaviour: tuple[str | Callable[..., Any], ...] = ()
    """A few numbers that describe a controller, by which `novelty` and `map-elites` tell
    controllers apart. Each is written as the fitness is. They are recorded under any selection."""
    generations: int = Field(100, ge=1, le=10_000_000)
    """How many generations are evaluated in each run. They are numbered from 0."""
    stop_at: float | None = None
    """A run ends early once a controller reaches this fitness. To rule out luck, that controller
    must reach it again on each of five fresh sets of episodes, unless the task lists its cases."""
    episodes: int | None = Field(None, ge=1, le=1_000_000)
    """How many episodes each controller is evaluated on in training. By default there are 100, or
    all the cases of a task that lists them."""
    redraw: bool = True
    """Whether each generation meets new episodes. The controllers of one generation always meet the
    same ones. A brain that draws noise gets new noise in any case."""
    start_from: tuple[str, ...] = ()
    """The files of saved controllers to go on evolving from. The first generation descends from
    them."""
    validation_episodes: int | None = Field(None, ge=1, le=1_000_000)
    """How many fresh episodes the champion is chosen on. The candidates are each generation's best
    and the last population. By default there are twice as many as `episodes`, but at least 30 and
    at most 100,000."""
    test_episodes: int | None = Field(None, ge=1, le=1_000_000)
    """How many further fresh episodes the champion's reported scores come from. By default there
    are five times as many as `validation_episodes`."""
    snapshots: tuple[int, ...] = ()
    """The generations whose best controllers are stored and measured, as those of the last
    generation always are. Any that a run does not reach are passed over."""
    keep: int = Field(10, ge=1)
    """How many of the best controllers of each snapshot, and of the last generation, are stored and
    measured."""
    keep_every: int | None = Field(None, ge=1)
    """The best genome, and an ancestor on each line of descent, are kept once in this many
    generations. By default every generation is kept until such genomes come to 10 MB. Then every
    second one is kept until the run is twice as long, every fourth until it is four times as long,
    and so on. A new best so far is always kept."""
    lineage_of: Literal["champion", "last", "first-born"] = "champion"
    """Whose ancestors the lineage table holds. They can be those of the `champion`, of the fittest
    member of the `last` generation, or of that generation's `first-born`, whatever its fitness."""
    precision: Literal["float32", "float64"] = "float32"
    """The precision in which the world and the controller are run, both in evolving and for the
    tables. float64 takes two to three times as long."""
    device: Literal["cpu", "cuda"] = "cpu"
    """Where controllers are evolved and champions are chosen. One results folder never mixes the
    two devices."""

    @field_validator("objectives", "behaviour", mode="before")
    @classmethod
    def _listed(cls, given: Any) -> Any:
        listed = [given] if isinstance(given, str) or callable(given) else given
        if not isinstance(listed, list | tuple) or not all(
            isinstance(x, str) or callable(x) for x in listed
        ):
            raise ValueError('should be a list of formulas, such as ["x", "-connections"]')
        return listed

    @property
    def definitions(self) -> dict[str, tuple[str | Callable[..., Any], ...]]:
        """The formulas and functions, by their keys."""
        return {
            "fitness": (self.fitness,),
            "objectives": self.objectives,
            "behaviour": self.behaviour,
        }
