"""Find the faults of a task, a brain or an optimiser before anything evolves."""

from collections.abc import Iterator, Mapping
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from animatry.api.parts import built, class_of, parts_in, task_of
from animatry.brains import Brain
from animatry.engine import Scores, Task, checks
from animatry.engine.brain_checks import check_brain, rehearse_brain
from animatry.engine.faults import explain, is_explained
from animatry.evolution import check_optimiser
from animatry.experiment import Experiment
from animatry.experiment.condition import dumped
from animatry.experiment.config.document import flatten, section
from animatry.experiment.config.parts import FAMILIES, is_built_in
from animatry.experiment.config.rehearsal import require_stateless
from animatry.settings import Settings
from animatry.storage import Location

_PORTS = 3, 2  # inputs and outputs, where no task says how many
_TABLES = ("task", "controller", "optimiser")


class Passed(NamedTuple):
    """A part, or a brain on a task, in which no fault was found."""

    what: str
    scores: Scores
    """Of a random controller, if a task took part."""


def check(
    subject: Any = None,
    settings: Mapping[str, Any] | None = None,
    *,
    task: Task | Location | None = None,
) -> Scores:
    """Try a task, a brain or an optimiser, and raise at the first fault.

    Tasks and brains are run both as plain NumPy and compiled, and the two must agree. Returns a
    random controller's scores on the last task that was tried, if any was.

    Args:
        subject: An object, a class, a built-in name, or a .py file with any number of parts. It
            may also be an `Experiment` or its file, whose parts are tried as each condition sets
            them.
        settings: Changes, by name or as "task.steps" and "controller.hidden". Those of an
            experiment's file are by their keys in that file.
        task: The task to try a brain on. By default these are the tasks of its own file.
    """
    if subject is None:
        subject, task = task, None
    scored = [passed.scores for passed in checked(subject, settings or {}, task) if passed.scores]
    return scored[-1] if scored else {}


def checked(
    subject: Any, settings: Mapping[str, Any], task: Task | Location | None
) -> Iterator[Passed]:
    """Each check as it passes, so that a command can tell of it at once."""
    is_file = isinstance(subject, str | PathLike) and (
        Path(subject).suffix.lower() == ".toml" or Path(subject, "experiment.toml").is_file()
    )
    if not (is_file or isinstance(subject, Experiment)):
        return _checked_parts(subject, settings, task)
    if task is not None:
        raise ValueError("an experiment names its own task, so no other can be given")
    if settings and not is_file:
        raise ValueError("settings can change an experiment's file, but not an `Experiment`")
    return _checked_conditions(Experiment.load(subject, settings) if is_file else subject)


def _checked_conditions(experiment: Experiment) -> Iterator[Passed]:
    """Loading has rehearsed every part. What several conditions share is tried once."""
    tried: set[object] = set()

    def is_new(*parts: Settings | None) -> bool:
        key = tuple((type(part), repr(dumped(part))) for part in parts if part)
        new = key not in tried
        tried.add(key)
        return new

    for name, condition in experiment.conditions.items():
        task, controller, optimiser = condition.task, condition.controller, condition.optimiser
        brain = controller if isinstance(controller, Brain) else None
        try:
            if is_new(task, brain):
                yield Passed(f"In {name}, {_title(task, brain)}", checks.check(task, 0, brain))
            if not is_built_in(optimiser) and is_new(optimiser, controller):
                check_optimiser(optimiser, len(task.inputs), len(task.outputs), controller)
                yield Passed(f"In {name}, {type(optimiser).__name__}", {})
        except Exception as error:
            if not is_explained(error):
                raise
            raise ValueError(f"in the condition {name}: {explain(error)}") from error


def _title(task: Task, brain: Brain | None) -> str:
    return " on ".join(type(part).__name__ for part in (brain, task) if part)


def _checked_parts(
    subject: Any, settings: Mapping[str, Any], task: Task | Location | None
) -> Iterator[Passed]:
    found = parts_in(subject, _TABLES)
    given = {t: [x for x in found if issubclass(class_of(x), FAMILIES[t].base)] for t in _TABLES}
    if task is not None and not given["controller"]:
        raise ValueError(f"a task is given to try a brain on, but {subject} has no brain")
    present = [table for table in _TABLES if given[table]]
    own = _by_table(settings, present + ["task"] * (task is not None))
    tasks, brains, optimisers = ([built(x, own[t], t) for x in given[t]] for t in _TABLES)
    worlds = tasks if task is None else [task_of(task, own["task"])]

    for each in tasks:
        yield Passed(type(each).__name__, checks.check(each))
    for brain in brains:
        if not is_built_in(brain):
            size = (len(worlds[0].inputs), len(worlds[0].outputs)) if worlds else _PORTS
            (rehearse := partial(rehearse_brain, brain, *size))()
            require_stateless(brain, rehearse)
        if not worlds:
            check_brain(brain, *_PORTS)
            yield Passed(type(brain).__name__, {})
        for world in worlds:
            yield Passed(_title(world, brain), checks.check(world, 0, brain))
    for optimiser in optimisers:
        check_optimiser(optimiser)
        yield Passed(type(optimiser).__name__, {})


def _by_table(settings: Mapping[str, Any], present: list[str]) -> dict[str, dict[str, Any]]:
    """A setting that names no table is of the first that is present."""
    named = flatten({key: x for key, x in settings.items() if key in _TABLES})
    for key, value in settings.items():
        if key not in _TABLES:
            named[key if key.partition(".")[0] in _TABLES else f"{present[0]}.{key}"] = value
    if strays := [key for key in named if key.partition(".")[0] not in present]:
        raise ValueError(f"{strays[0]} is set, but no {strays[0].partition('.')[0]} is checked")
    return {table: section(named, table) for table in _TABLES}
