"""A task stepped on NumPy arrays in float64: slow, but open to a debugger and to any controller."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.engine.episodes import Episodes
from animatry.engine.scores import final_scores
from animatry.engine.step import Step
from animatry.engine.task import Scores, Task
from animatry.engine.traced import uses_arrays
from animatry.lanes.methods import Rebinding
from animatry.lanes.plain import plain
from animatry.lanes.state import DONE

_ALL = slice(None)


class _Values(Rebinding, np.ndarray[Any, Any]):
    """An array that `+=` never alters, as with lanes."""


class ArrayWorld:
    """Episodes in progress. Call `sense` and `act` in turn.

    A task of single numbers is stepped in all its episodes at once, and any other in one at a time.
    """

    def __init__(self, task: Task, episodes: Episodes, watch: Any = None) -> None:
        self.task, self.episodes = task, episodes
        self.values = episodes.start.copy()
        """(rows, episodes)"""
        self.steps = 0
        self._watch = watch
        self._rows = episodes.rows()
        self._lines: dict[tuple[object, int], deque[Any]] = {}
        self._calls: dict[object, int] = {}
        self._current: object = None

    @cached_property
    def together(self) -> bool:
        """Whether all episodes are stepped at once. Only tracing the task can tell."""
        with suppress(Exception):  # a task that cannot be traced is here to be debugged
            return not uses_arrays(self.task, self.episodes)
        return False

    @cached_property
    def _step(self) -> Step:
        return Step(self.task, self.episodes, self._delay, self._watch, self.together)

    @property
    def fields(self) -> dict[str, Any]:
        """The whole state. All but the shared arrays have a first axis of episodes."""
        columns = self.episodes.tables[:, min(self.steps, self.task.duration - 1)].view(_Values)
        fields = self.episodes.named(self.values.copy().view(_Values))
        for name, column in zip(self.episodes.table_names, columns, strict=True):
            fields[name] = column != 0 if name in self.episodes.flags else column
        return fields

    @property
    def done(self) -> NDArray[np.bool_]:
        """Which episodes the task itself has ended."""
        if DONE not in self._rows:
            return np.zeros(len(self.episodes), bool)
        return np.asarray(self.values[self._rows[DONE].start] != 0)

    def sense(self) -> NDArray[np.float64]:
        """(inputs, episodes), or (inputs, clones, episodes) if there are clones."""
        self._calls.clear()
        inputs = np.zeros((len(self.task.inputs) * self.task.bodies, len(self.episodes)))
        for episode, fields in self._turns():
            parts, changes = self._step.sense(fields)
            self._apply(episode, changes)
            if self.together:
                for row, part in zip(inputs, parts, strict=True):
                    row[:] = part
            else:
                inputs[:, episode] = np.concatenate([np.asarray(x, float).ravel() for x in parts])
        return inputs.reshape(self._ports(self.task.inputs))

    def act(self, outputs: Sequence[ArrayLike] | NDArray[Any]) -> None:
        """Apply outputs of shape (outputs, episodes), or (outputs, clones, episodes)."""
        given, shape = np.array(outputs, float), self._ports(self.task.outputs)
        given = np.broadcast_to(given[..., None] if given.ndim < len(shape) else given, shape)
        for episode, fields in self._turns():
            own = given.view(_Values) if self.together else plain(given[..., episode])
            self._apply(episode, self._step.act(fields, own))
        self.steps += 1

    def scores(self) -> Scores:
        """The scores so far, each (1, episodes)."""
        return final_scores(self.task, self.episodes, self.values[:, None].copy())

    def _ports(self, names: Sequence[str]) -> tuple[int, ...]:
        return len(names), *[self.task.bodies] * (self.task.bodies > 1), len(self.episodes)

    def _turns(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        """The episodes that are stepped at once, and their state."""
        fields, shared = self.fields, self.episodes.shared
        with np.errstate(all="ignore"):  # both sides of a `where` are computed
            if self.together:
                yield _ALL, fields
                return
            for episode in np.flatnonzero(~self.done):
                self._current = episode
                own = {n: np.asarray(x)[episode] for n, x in fields.items() if n not in shared}
                maps = {name: plain(array, read_only=True) for name, array in shared.items()}
                yield episode, {name: plain(x) for name, x in own.items()} | maps

    def _apply(self, episode: Any, changes: dict[str, Any]) -> None:
        for name, value in changes.items():
            if not self.together:
                value = np.broadcast_to(
                    np.asarray(value), self.episodes.shapes.get(name, ())
                ).ravel()
            self.values[self._rows[name], episode] = value

    def _delay(self, value: Any, steps: int) -> Any:
        call = self._calls[self._current] = self._calls.get(self._current, 0) + 1
        line = self._lines.setdefault((self._current, call), deque(maxlen=steps + 1))
        line.append(np.array(value, float))
        return line[0].view(_Values) if self.together else plain(line[0])
