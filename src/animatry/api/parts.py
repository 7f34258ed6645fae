"""Tasks, brains and optimisers as a caller gives them: by name or file, or as a class or object."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from animatry.brains import Brain
from animatry.engine import Task
from animatry.experiment.config.document import flatten, nested
from animatry.experiment.config.faults import Faults
from animatry.experiment.config.parts import FAMILIES
from animatry.experiment.config.sources import is_source, load_class, load_classes
from animatry.settings import Settings
from animatry.storage import Location
from animatry.tasks import TASKS, Gym

OneBrain = Brain | type[Brain] | Location
Brains = OneBrain | Sequence[OneBrain] | None


def parts_in(given: Any, tables: Sequence[str]) -> list[Any]:
    """The classes, or the object, that `given` stands for, of the kinds that fill some tables."""
    bases = tuple(FAMILIES[table].base for table in tables)
    known = {
        name: kind
        for table in tables
        for name, kind in FAMILIES[table].built_in.items()
        if issubclass(kind, bases)
    }
    if issubclass(class_of(given), bases):
        return [given]
    if is_source(given):
        found = load_classes(str(given), bases, Path())
        return [kind for kind in found if not _is_groundwork(kind, found)]
    if isinstance(given, str | PathLike) and str(given) in known:
        return [known[str(given)]]
    raise ValueError(
        f"{given!r} is not a .py file, a {' or '.join(base.__name__ for base in bases)}, "
        f"or one of {', '.join(known)}"
    )


def _is_groundwork(kind: type, others: Sequence[type]) -> bool:
    """Whether a class is left for others in its file to complete."""
    unfinished = getattr(kind, "__abstractmethods__", ())
    return bool(unfinished) and any(issubclass(x, kind) and x is not kind for x in others)


def class_of(part: Any) -> Any:
    """Of a part that is given either as a class or as an object."""
    return part if isinstance(part, type) else type(part)


def brains_by_name(brains: Brains) -> dict[str, Any]:
    """By the names that stored controllers know them by."""
    if brains is None:
        return {}
    listed = brains if isinstance(brains, list | tuple) else [brains]
    names = {kind: name for name, kind in FAMILIES["controller"].built_in.items()}
    found = [part for given in listed for part in parts_in(given, ["controller"])]
    return {names.get(class_of(part), class_of(part).__name__): part for part in found}


def built(part: Any, settings: Mapping[str, Any], table: str) -> Any:
    """An object of a class, or a copy of an object, with some settings."""
    if isinstance(part, Settings):
        return part.replace(**settings) if settings else part
    faults = Faults(part.__name__, {})
    made = faults.build(part, nested(settings, part), f"{table}.")
    faults.raise_any()
    return made


def task_of(
    task: Task | Location, settings: Mapping[str, Any], saved: Mapping[str, Any] | None = None
) -> Task:
    """A task with some settings. Those in `saved`, by task name, apply only to that task."""
    settings = {key.removeprefix("task."): value for key, value in settings.items()}
    if isinstance(task, Task):
        return task.replace(**settings)
    kind = TASKS.get(str(task)) or load_class(str(task), Task, Path())  # type: ignore[type-abstract]
    name = str(task) if task in TASKS else kind.__name__
    stored = {**kind.assumed_if_absent, **saved[name]} if saved and name in saved else {}
    if issubclass(kind, Gym):
        _refuse_modules(kind, nested(stored, kind), settings)
    made: Task = built(kind, {**stored, **settings}, "task")
    return made


def _refuse_modules(kind: type[Gym], stored: Mapping[str, Any], given: Mapping[str, Any]) -> None:
    """Gymnasium imports the module in "module:Name-v0", and some environments take such an id as
    an option. That must be the user's word, and never a file's."""
    usual = kind.model_construct()
    own = flatten({key: getattr(usual, key, None) for key in ("id", "options")})
    chosen = flatten(given)
    for key, value in flatten({key: stored.get(key) for key in ("id", "options")}).items():
        if ":" in str(value) and key not in chosen and value != own.get(key):
            raise ValueError(
                f"the network's task.{key} is {value!r}, which may import a module. If you trust "
                f"it, give that value yourself with --set task.{key}=..."
            )
