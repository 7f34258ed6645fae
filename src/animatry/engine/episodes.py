"""Episodes drawn from a task, checked and packed for the engine."""

import hashlib
import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry import memory
from animatry.engine.task import Each, Shared, Task
from animatry.lanes.state import DONE, NOISE_KEYS, STEP, TaskError, name_fault, noise_keys

Seed = int | Sequence[int]
Arrays = dict[str, NDArray[Any]]
USUAL_EPISODES = 100
_MARK_ARRAYS = "Give an array in each episode as Each(...), and one for all as Shared(...)"
_SAMPLE = 3
_UNASKED = 2**20  # episode-steps: so few are drawn with no estimate of their memory


@dataclass(frozen=True, eq=False)
class Episodes:
    """The first state of some episodes."""

    fields: tuple[str, ...]
    """Single numbers first, so that each one's place here is also its row, and then arrays."""
    flags: frozenset[str]
    """The fields, tables and shared arrays that are true or false."""
    start: NDArray[np.float64]
    """(rows, episodes), with a row for each entry of each field."""
    table_names: tuple[str, ...]
    """The fields that were given a value for each step."""
    tables: NDArray[np.float64]
    """(tables, steps, episodes)"""
    from_zero: frozenset[str] = frozenset()
    """The numbers that were given as one 0 for all episodes."""
    shapes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)
    """Of the fields that are arrays."""
    shared: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """The arrays that all episodes read."""

    def __len__(self) -> int:
        return int(self.start.shape[1])

    @cached_property
    def form(self) -> tuple[Any, ...]:
        """All that a trace of the task depends on."""
        shared = tuple((name, array.shape) for name, array in self.shared.items())
        shapes = tuple(self.shapes.items())
        return self.fields, self.flags, self.table_names, self.from_zero, shapes, shared

    def take(self, episodes: ArrayLike) -> "Episodes":
        """The episodes at these positions, each with its own noise."""
        chosen = np.atleast_1d(episodes)
        return replace(self, start=self.start[:, chosen], tables=self.tables[:, :, chosen])

    def digest(self) -> str:
        """It is equal for episodes with the same first state, tables and random draws."""
        found = hashlib.sha256(repr((self.fields, self.table_names, [*self.shared])).encode())
        for array in self.start, self.tables, *self.shared.values():
            found.update(array.tobytes())
        return found.hexdigest()[:16]

    def with_noise(self, seed: Seed) -> "Episodes":
        """The same starts and tables, with other draws of `s.normal()` and `s.uniform()`."""
        start, rows = self.start.copy(), [self.fields.index(name) for name in NOISE_KEYS]
        start[rows] = noise_keys(np.random.default_rng(seed), (len(rows), len(self)))
        return replace(self, start=start)

    def unflagged(self) -> "Episodes":
        """The same, with flags taken as numbers."""
        return replace(self, flags=frozenset())

    def shared_numbers(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        """The shared arrays end to end."""
        if dtype not in self._casts:
            parts = [np.zeros(0), *map(np.ravel, self.shared.values())]
            with np.errstate(over="ignore"):
                self._casts[dtype] = np.concatenate(parts, dtype=dtype)
        return self._casts[dtype]

    @cached_property
    def _casts(self) -> dict[np.dtype[Any], NDArray[Any]]:
        return {}

    def rows(self, without: Collection[str] = ()) -> dict[str, slice]:
        """The rows of each field, once those `without` are taken out."""
        found, first = {}, 0
        for name in self.fields:
            if name not in without:
                found[name] = slice(first, first := first + math.prod(self.shapes.get(name, ())))
        return found

    def field_at(self, row: int, without: Collection[str] = ()) -> str:
        """The field that owns a row, once those `without` are taken out."""
        return next(name for name, rows in self.rows(without).items() if row < rows.stop)

    def named(self, values: NDArray[Any], without: Collection[str] = ()) -> dict[str, Any]:
        """Each field of (rows, ..., episodes), with its own axes last and flags as booleans.

        Those `without` rows there have kept their first values. Shared arrays come as they are.
        """
        state = dict(zip(self.fields[: len(self.fields) - len(self.shapes)], values, strict=False))
        if self.shapes:
            own, first = self.rows(without), self.rows()
            for name, shape in self.shapes.items():
                part = values[own[name]] if name in own else self.start[first[name]]
                part = np.moveaxis(part, 0, -1).reshape(part.shape[1:] + shape)
                part = part != 0 if name in self.flags else part
                state[name] = (
                    part if name in own else np.broadcast_to(part, values.shape[1:] + shape)
                )
        for name in self.flags & state.keys() - self.shapes.keys():
            state[name] = state[name] != 0
        return state | dict(self.shared)


def draw(task: Task, episodes: int | None = None, seed: Seed = 0) -> Episodes:
    """Draw episodes: by default 100, or all of a task that lists its cases."""
    count = count_episodes(task, episodes)
    if count * task.duration > _UNASKED and count > 1:
        memory.require(
            draw_bytes(task, count),
            f"drawing {count:,} episodes of {task.duration:,} steps",
            "Ask for fewer, or compute what the tables hold from s.step or s.uniform()",
        )
    rng = np.random.default_rng(seed)
    first, arrays, shared = _first_state(task, rng, count)
    fields: dict[str, Any] = {name: x for name, x in first.items() if x.ndim < 2}
    tables = {name: x for name, x in first.items() if x.ndim == 2}
    given = first | arrays | shared
    flags = frozenset(name for name, x in given.items() if x.dtype == bool or name == DONE)
    fields[STEP] = 0
    fields.update(zip(NOISE_KEYS, noise_keys(rng, (len(NOISE_KEYS), count)), strict=True))
    rows = len(fields) + sum(x.size for x in arrays.values()) // count
    if arrays:
        memory.require(8 * rows * count, f"drawing {count:,} episodes", "Use Shared, or take fewer")
    start, stacked = np.empty((rows, count)), np.empty((len(tables), task.duration, count))
    for row, value in zip(
        (*start[: len(fields)], *stacked), (fields | tables).values(), strict=True
    ):
        row[:] = np.transpose(value)
    zeros = frozenset(name for name, x in fields.items() if np.ndim(x) == 0 and x == 0) - flags
    shapes = {name: x.shape[1:] for name, x in arrays.items()}
    drawn = Episodes(
        (*fields, *arrays), flags, start, tuple(tables), stacked, zeros, shapes, shared
    )
    for name, x in arrays.items():
        start[drawn.rows()[name]] = x.reshape(count, x.size // count).T
    return drawn


def count_episodes(task: Task, episodes: int | None) -> int:
    """How many episodes there will be. A task that lists its cases is run on just those."""
    cases = task.cases
    if cases is not None and not (isinstance(cases, int | np.integer) and cases >= 1):
        raise TaskError(f"`cases` must be a property that counts them, or None, not {cases!r}")
    if episodes is not None and episodes < 1:
        raise ValueError(f"episodes must be at least 1, not {episodes}")
    if cases and episodes not in (None, cases):
        raise ValueError(
            f"{type(task).__name__} lists {cases} `cases`, so it cannot be run on {episodes} "
            "episodes. Leave the number out, or choose some with draw(task).take(...)"
        )
    return int(episodes or cases or USUAL_EPISODES)


def sample(task: Task, seed: Seed = 0) -> Episodes:
    """As few episodes as the task will give, to see its fields."""
    return draw(task, task.cases or (_SAMPLE if task.duration < _UNASKED else 1), seed)


def draw_bytes(task: Task, episodes: int) -> int:
    """The most memory that `draw` takes, judged from one episode.

    Listed cases come only all together, so they are taken to have no tables.
    """
    first: dict[str, NDArray[Any]] = {}
    if not task.cases:
        with suppress(ValueError, IndexError):  # a true fault will show in the real draw
            plain, arrays, _ = _first_state(task, np.random.default_rng(0), 1)
            first = plain | arrays
    numbers = sum(x.size for x in first.values()) + 1 + len(NOISE_KEYS)
    return 2 * 8 * numbers * episodes  # as `start` gives them, and packed


def _first_state(task: Task, rng: np.random.Generator, count: int) -> tuple[Arrays, Arrays, Arrays]:
    """The numbers and tables, the arrays of each episode, and the shared ones."""
    try:
        first = task.start(rng, count)
    except MemoryError as error:
        raise TaskError(f"its episodes do not fit in memory. {error}", task.start) from None
    if not isinstance(first, Mapping):
        raise TaskError(f"it must return a dict of fields, not {type(first).__name__}", task.start)
    for name, given in first.items():
        if fault := _fault(task, name, given, count):
            raise TaskError(fault, task.start)
    plain, arrays, shared = Arrays(), Arrays(), Arrays()
    for name, given in first.items():
        value = _values(given)
        if isinstance(given, Shared):
            shared[name] = value.astype(bool if value.dtype == bool else float)
            shared[name].flags.writeable = False
        else:
            (arrays if isinstance(given, Each) and value.ndim > 1 else plain)[name] = value
    return plain, arrays, shared


def _values(given: Any) -> NDArray[Any]:
    return np.asarray(given.values if isinstance(given, Each | Shared) else given)


def _fault(task: Task, name: str, given: Any, episodes: int) -> str:
    if fault := name_fault(name):
        return fault
    if isinstance(given, tuple | list) and not _lists_episodes(task, name, given, episodes):
        return (
            f"it gave {name!r} as a {type(given).__name__}, but a field holds one number in each "
            f"episode. {_MARK_ARRAYS}. For one number for each episode, give np.array(...)"
        )
    value, table = _values(given), (episodes, task.duration)
    if value.dtype.kind not in "biuf":
        return f"{name!r} must be numbers, not {value.dtype}"
    if name == DONE and (isinstance(given, Shared) or (value.ndim > 1 and isinstance(given, Each))):
        return "`done` is one flag in each episode, which ends it for all clones"
    if isinstance(given, Each) and value.shape[:1] != (episodes,):
        return (
            f"it gave {name!r} as Each of shape {value.shape}, but the first axis must be the "
            f"{episodes} episodes. For the same in each, use np.tile or np.broadcast_to"
        )
    if not isinstance(given, Each | Shared) and value.shape not in ((), (episodes,), table):
        return (
            f"it gave {name!r} the shape {value.shape}. A field is one number, one for each "
            f"episode {(episodes,)}, or a table of episodes by steps {table}. {_MARK_ARRAYS}"
        )
    return f"it gave NaN for {name!r}" if np.isnan(value).any() else ""


def _lists_episodes(task: Task, name: str, given: Sequence[Any], episodes: int) -> bool:
    """Whether a tuple or list has an entry for each episode, and is not that long by chance."""
    if task.cases or len(given) != episodes:
        return isinstance(given, list) and len(given) == task.cases
    other = 1 if episodes > 1 else 2
    return _values(task.start(np.random.default_rng(0), other).get(name, ())).shape[:1] == (other,)
