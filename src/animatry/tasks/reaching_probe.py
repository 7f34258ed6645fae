"""Reaching with decoys around the sensed position, and senses that can be spoilt.

The probe wraps a task and calls only its public methods, so it serves any subclass as it is.
"""

from collections.abc import Mapping, Sequence
from typing import Any, cast

import numpy as np

from animatry.engine import State
from animatry.engine.task import Each, Shared
from animatry.engine.wrapper import Wrapper
from animatry.tasks.reaching import Reaching, supposing

_BODY = ("theta1", "theta2", "hand_x", "hand_y", "held", "handle_x", "handle_y")
_SHOWN, _OWN = "shown__", "probe__"  # prefixes that keep the probe's fields from the task's
_TURNS = {"behind": (-1, 0), "left": (0, 1), "right": (0, -1)}  # of the lag: cosine, sine
_TARGET_INPUTS = ("target distance", "target angle")


class Probe(Wrapper):
    """Scores: the task's `on_target`, the same for each of `decoys`, and the sums `lag`, `sensed`
    (of all inputs), `squared_distance`, `ahead` and `near`.

    A blind or numb arm senses a second world, which has the same body and takes the same actions.
    """

    task: Reaching
    blind: bool = False
    """Whether all but the body, the stick and touch come from another attempt."""
    numb: bool = False
    """Whether the hand never feels the target."""
    lateness: float = 1.0
    """Multiplies the age of whatever is sensed late."""

    @property
    def duration(self) -> int:
        return self.task.duration

    @property
    def cases(self) -> int | None:
        return self.task.cases

    @property
    def decoys(self) -> list[str]:
        return [f"{sight}_{side}" for sight in self._sights for side in _TURNS]

    @property
    def _sights(self) -> tuple[str, ...]:
        """A subclass's own `sense` may show the target elsewhere than `sensed` puts it."""
        own = type(self.task).sense is not Reaching.sense and {*_TARGET_INPUTS} <= {*self.inputs}
        return ("sensed", "read") if own else ("sensed",)

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        first = dict(self.task.start(rng, episodes))
        if self.blind or self.numb:
            first |= {
                _SHOWN + name: _of_another_attempt(value) if self.blind else value
                for name, value in first.items()
                if name not in _BODY and not isinstance(value, Shared)
            }
        lags = [f"{sight}_{axis}" for sight in self._sights for axis in "xy"]
        return first | {_OWN + name: 0.0 for name in (*self.decoys, *lags, "lag", "sensed")}

    def sense(self, s: State) -> Sequence[Any]:
        late = _View(s, lateness=self.lateness)
        inputs = self._named(self._late().sense(cast(State, late)))
        self._note_lags(s, inputs)
        if self.blind or self.numb:
            touch = {"touch": inputs["touch"] * float(not self.numb)} if "touch" in inputs else {}
            inputs = self._named(self.task.sense(_shown(s))) | touch
        _add(s, "sensed", sum(abs(1.0 * value) for value in inputs.values()))
        return tuple(inputs.values())

    def _named(self, sensed: Any) -> dict[str, Any]:
        """Each input by itself, though some came as arrays."""
        arrays = (np.stack(x) if isinstance(x, tuple | list) else x for x in sensed)
        parts = (np.ravel(x) if getattr(x, "ndim", 0) else [x] for x in arrays)
        return dict(zip(self.inputs, (x for part in parts for x in part), strict=True))

    def _late(self) -> Reaching:
        def target(s: State, offset: float) -> tuple[Any, Any]:
            return self.task.target(s, offset + (self.lateness - 1) * np.minimum(offset, 0))

        return self.task if self.lateness == 1 else _rewired(self.task, target=target)

    def _note_lags(self, s: State, inputs: Mapping[str, Any]) -> None:
        """Store the way from where the target appears to where it is."""
        true_x, true_y = self.task.target(supposing(s), 0)
        x, y = self.task.sensed(supposing(s))
        lags = {"sensed_x": true_x - x, "sensed_y": true_y - y}
        _add(s, "lag", abs(true_x - x) + abs(true_y - y))
        if "read" in self._sights:
            distance, angle = (inputs[name] for name in _TARGET_INPUTS)
            dx, dy = self.task.offset_from(distance, angle, s.theta1 + s.theta2)
            lags["read_x"] = np.where(distance > 0, true_x - s.hand_x - dx, true_x - x)
            lags["read_y"] = np.where(distance > 0, true_y - s.hand_y - dy, true_y - y)
        for name, lag in lags.items():
            setattr(s, _OWN + name, lag)

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        shown = _shown(s)  # with the body as it is before the step
        self._late().act(s, outputs)
        if self.blind or self.numb:
            felt = s.run * float(not self.numb) > 0
            _rewired(self.task, touches=lambda *_: felt).act(shown, outputs)

        true_x, true_y = self.task.target(supposing(s), 1)
        for sight in self._sights:
            lag_x, lag_y = (getattr(s, f"{_OWN}{sight}_{axis}") for axis in "xy")
            for side, (cos, sin) in _TURNS.items():
                dx = s.hand_x - true_x - ((cos - 1) * lag_x - sin * lag_y)
                dy = s.hand_y - true_y - ((cos - 1) * lag_y + sin * lag_x)
                _add(s, f"{sight}_{side}", self.task.touches(supposing(s), dx**2 + dy**2))

    def score(self, s: State) -> dict[str, Any]:
        return {
            "on_target": self.task.score(s).get("on_target", s.hits / self.duration),
            **{name: getattr(s, _OWN + name) / self.duration for name in self.decoys},
            **{name: getattr(s, _OWN + name) for name in ("lag", "sensed")},
            **{name: getattr(s, name) for name in ("squared_distance", "ahead", "near")},
        }


class _View:
    """The state under another prefix, or with longer delay lines. `kept` fields stay here."""

    def __init__(self, s: State, prefix: str = "", lateness: float = 1.0, **kept: Any) -> None:
        vars(self).update(kept, _state=s, _prefix=prefix, _lateness=lateness)

    def _name(self, name: str) -> str:
        prefixed = f"{self._prefix}{name}"
        return prefixed if hasattr(self._state, prefixed) else name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._state, self._name(name))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(self):
            vars(self)[name] = value
        else:
            setattr(self._state, self._name(name), value)

    def delayed(self, value: Any, steps: int) -> Any:
        return self._state.delayed(value, round(steps * self._lateness))


def _shown(s: State) -> State:
    return cast(State, _View(s, _SHOWN, **{name: getattr(s, name) for name in _BODY}))


def _rewired(task: Reaching, **methods: Any) -> Reaching:
    """A copy whose other methods call these in place of its own."""
    return task.model_copy(update=methods)


def _of_another_attempt(value: Any) -> Any:
    if isinstance(value, Each):
        return Each(_of_another_attempt(value.values))
    return np.roll(value, 1, axis=0) if np.ndim(value) else value


def _add(s: State, name: str, amount: Any) -> None:
    setattr(s, _OWN + name, getattr(s, _OWN + name) + amount)
