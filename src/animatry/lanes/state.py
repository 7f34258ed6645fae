"""The record of numbers that a task or a brain keeps from step to step."""

import difflib
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.lanes.methods import ArrayMethods

STEP, DONE = "step", "done"
SENSE, ACT, THINK = range(3)  # the streams of noise
NOISE_KEYS = ("_key0", "_key1")  # two, because float32 holds only 24 bits exactly
_READ_ONLY = "is set by the engine, or is a table or Shared, so it cannot be assigned"
_ARRAYS = "a field keeps the shape that `start` gave it, and a task's array is given as Each(...)"


class TaskError(ValueError):
    """A task or a brain that breaks its contract.

    `culprit` is its function at fault, if that has returned.
    """

    def __init__(self, message: str, culprit: Any = None) -> None:
        code = getattr(culprit, "__code__", None)
        place = (
            f"{Path(code.co_filename).name}, line {code.co_firstlineno}, in {code.co_name}: "
            if code
            else ""
        )
        super().__init__(place + message)


class Place(NamedTuple):
    """Where lanes hold a field: in consecutive rows, from `row` up."""

    row: int
    shape: tuple[int, ...] = ()
    flag: bool = False

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def load(self, graph: Any) -> Any:
        value = graph.load(self.row, self.shape)
        return value != 0 if self.flag else value

    def filled(self, graph: Any, value: Any) -> Any:
        """A value to store here. An array of flags may go only where the rows hold 0 and 1."""
        value = graph.broadcast(value, self.shape)
        return value.astype(float) if self.shape and not self.flag else value


class State:
    """The fields that `start` returned, as attributes, and `step`, which counts from 0."""

    def __init__(
        self,
        fields: Mapping[str, Any],
        fixed: frozenset[str] = frozenset(),
        stream: int = 0,
        delay: Callable[[Any, int], Any] | None = None,
        watch: Callable[[str, Any], Any] | None = None,
    ) -> None:
        own = {"_fixed": fixed | {STEP}, "_draws": stream << 16, "_delay": delay, "_watch": watch}
        vars(self).update(fields, _first=fields, **own)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(self._unknown(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in vars(self):
            raise TaskError(self._unknown(name))
        if name in self._fixed:
            raise TaskError(f"s.{name} {_READ_ONLY}")
        if isinstance(first := self._first[name], ArrayMethods):
            value = _fitted(name, value, first.shape)
        elif isinstance(value, tuple | list):
            raise TaskError(f"s.{name} holds one number, not {len(value)}; {_ARRAYS}")
        instead = self._watch(name, value) if self._watch else None
        vars(self)[name] = value if instead is None else instead

    def _unknown(self, name: str) -> str:
        close = difflib.get_close_matches(name, [n for n in vars(self) if n[0] != "_"], 1)
        advice = f"did you mean {close[0]!r}?" if close else "give it a first value in `start`"
        return f"the state has no field {name!r}; {advice}"

    def uniform(self, shape: int | tuple[int, ...] = ()) -> Any:
        """Fresh noise in (0, 1). It depends only on the seed, the episode and the step."""
        if np.size(shape) and np.asarray(shape).dtype.kind != "i":
            raise TaskError(f"noise takes a shape, not {shape!r}; scale and shift what it gives")
        vars(self)["_draws"] += 1
        first, second, step = (vars(self)[name].astype(np.uint32) for name in (*NOISE_KEYS, STEP))
        bits = _scramble(_scramble(_scramble(step) + first) + _scramble(second) + self._draws)
        if shape != ():
            places = np.arange(np.prod(shape)).reshape(shape) + 0 * self.step
            bits = _scramble(bits + _scramble(places.astype(np.uint32)))
        return ((bits >> 9).astype(float) + 0.5) * 2.0**-23

    def normal(self, shape: int | tuple[int, ...] = ()) -> Any:
        """Fresh noise with mean 0 and standard deviation 1."""
        return np.sqrt(-2 * np.log(self.uniform(shape))) * np.cos(2 * math.pi * self.uniform(shape))

    def delayed(self, value: Any, steps: int) -> Any:
        """What `value` was `steps` steps ago; until then, what it was at first."""
        if not isinstance(steps, int | np.integer) or steps < 0:
            raise TaskError(f"a delay must be a whole number of steps, 0 or more, not {steps!r}")
        if self._delay is None:
            raise TaskError("only a task's `sense` and `act` have delays; keep the past in a field")
        return self._delay(value, int(steps)) if steps else value


def noise_keys(rng: np.random.Generator, shape: int | tuple[int, ...]) -> NDArray[np.int64]:
    """Fresh values for the fields in `NOISE_KEYS`."""
    return rng.integers(2**24, size=shape)


def drew_noise(s: State) -> bool:
    return bool(vars(s)["_draws"] & 0xFFFF)


def changes(s: State, before: Mapping[str, Any]) -> dict[str, Any]:
    """The fields that no longer hold what they did `before`, checked."""
    found = {}
    for name, old in before.items():
        new = vars(s)[name]
        if new is old or getattr(new, "index", None) == getattr(old, "index", False):
            continue
        if name in vars(s)["_fixed"]:
            raise TaskError(f"s.{name} {_READ_ONLY}")
        if is_flag(old) and not is_flag(new):
            raise TaskError(
                f"s.{name} is a flag, but was given a number. Assign it a comparison, or "
                "start it as 0 to make it a number"
            )
        found[name] = new
    return found


def is_flag(value: Any) -> bool:
    return isinstance(value, bool) or getattr(value, "dtype", None) == np.bool_


def _fitted(name: str, value: Any, shape: tuple[int, ...]) -> Any:
    """A value that broadcasts to one episode's field."""
    if isinstance(value, tuple | list) or getattr(value, "dtype", None) == np.dtype(object):
        value = np.stack(list(value))
    given = getattr(value, "shape", ())
    fits = all(m in (1, n) for m, n in zip(given[::-1], shape[::-1], strict=False))
    if len(given) > len(shape) or not fits:
        holds = f"an array of shape {shape}" if shape else "one number"
        raise TaskError(f"s.{name} holds {holds}, and cannot take shape {given}; {_ARRAYS}")
    return value


def name_fault(name: object) -> str:
    """Why a field cannot have this name, if it cannot."""
    if not isinstance(name, str):
        return f"a field's name must be text, not {name!r}"
    if name == STEP or name.startswith("_") or hasattr(State, name):
        return f"a field cannot be called {name!r}: the engine uses that name"
    return ""


def _scramble(bits: Any) -> Any:
    """A bijection of 32-bit integers in which each bit flips about half of the others."""
    bits = (bits ^ (bits >> 16)) * 0x85EBCA6B  # MurmurHash3's public-domain constants
    bits = (bits ^ (bits >> 13)) * 0xC2B2AE35
    return bits ^ (bits >> 16)
