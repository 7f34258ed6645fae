"""The two halves of a step, as both forms of a task run them: on arrays and on lanes."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from animatry.engine.episodes import Episodes
from animatry.engine.task import Task
from animatry.formatting import abridged
from animatry.lanes.state import ACT, DONE, SENSE, STEP, State, TaskError, changes

Fields = Mapping[str, Any]
_MOST_NAMES = 19  # in a message


@dataclass(frozen=True)
class Step:
    """Calls a task's functions and holds them to the contract."""

    task: Task
    episodes: Episodes
    delay: Callable[[Any, int], Any]
    watch: Callable[[str, Any], None] | None = None
    """Sees each assignment to the state, while the task's own line is still on the stack."""
    together: bool = False
    """Whether each value holds one number of every episode, and is not one episode's array."""

    def sense(self, fields: Fields) -> tuple[list[Any], dict[str, Any]]:
        """The inputs, as numbers and arrays to be read in turn; and the fields that changed."""
        s = self.state(fields, SENSE)
        return self._inputs(self.task.sense(s)), self.changes(fields, s)

    def act(self, fields: Fields, outputs: Any) -> dict[str, Any]:
        """The fields that changed."""
        s = self.state(fields, ACT)
        if self.task.act(s, outputs) is not None:
            raise TaskError(
                "it must assign to the state's fields, and return nothing", self.task.act
            )
        return self.changes(fields, s) | _frozen(fields, {STEP: fields[STEP] + 1})

    def state(self, fields: Fields, stream: int) -> State:
        # An item may be assigned in place, and the array as it was is still needed.
        own = {name: fields[name].copy() for name in self.episodes.shapes}
        fixed = frozenset((*self.episodes.table_names, *self.episodes.shared))
        return State({**fields, **own}, fixed, stream, self.delay, self.watch)

    def changes(self, before: Fields, s: State) -> dict[str, Any]:
        return _frozen(before, changes(s, before))

    def _inputs(self, sensed: Any) -> list[Any]:
        task, names, clones = self.task, self.task.inputs, self.task.bodies
        is_array = getattr(sensed, "ndim", 0) > self.together
        if not (is_array or isinstance(sensed, tuple | list)):
            listed = abridged(names, _MOST_NAMES)
            raise TaskError(f"it must return a tuple of inputs: ({listed},)", task.sense)
        parts = [sensed] if is_array and not self.together else list(sensed)
        parts = [np.stack(x) if isinstance(x, tuple | list) else x for x in parts]
        shapes = [() if self.together else getattr(x, "shape", ()) for x in parts]
        if clones > 1:
            if strays := [shape for shape in shapes if shape[-1:] not in ((), (1,), (clones,))]:
                raise TaskError(
                    f"it returned inputs of shape {strays[0]}, but the last axis must be the "
                    f"{clones} clones",
                    task.sense,
                )
            shapes = [shape[:-1] for shape in shapes]
            parts = [np.broadcast_to(x, (*n, clones)) for x, n in zip(parts, shapes, strict=True)]
        if (count := sum(map(math.prod, shapes))) != len(names):
            raise TaskError(
                f"it returned {count} values, but the task names {len(names)} inputs: "
                + abridged(names, _MOST_NAMES),
                task.sense,
            )
        return parts


def _frozen(before: Fields, changed: Fields) -> dict[str, Any]:
    """An episode that is done keeps its state."""
    if DONE not in before:
        return dict(changed)
    return {name: np.where(before[DONE], before[name], x) for name, x in changed.items()}
