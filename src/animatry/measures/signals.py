"""An agent's signals by name, and a test run in which they are recorded.

The names are the columns of `Trajectories.to_frame`, such as `input.angle`, `output.torque`,
`state.angle` and `y[0]`. A prefix may be left off where only one signal has the name, and an
array's name stands for all its entries. `inputs`, `outputs` and `units` stand for all of those.
"""

import math
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from animatry.brains.controllers import AnyController
from animatry.budget import GIGABYTES, Budget, Cost, OverBudget
from animatry.engine import Evaluator, Script, Task, draw
from animatry.engine.backends.external import ExternalTask
from animatry.engine.episodes import Seed, count_episodes
from animatry.information import Singular
from animatry.information.options import Options
from animatry.information.quantities import Quantity
from animatry.information.rows import Unestimable
from animatry.lanes.state import STEP
from animatry.measures.activity import VALUES_AT_ONCE, with_steps
from animatry.measures.measure import Measure, require_controller
from animatry.phi.tpms import Floats

Names = Annotated[tuple[str, ...], BeforeValidator(lambda x: (x,) if isinstance(x, str) else x)]
"""A setting that takes one name or several."""

NO_VALUE = Unestimable, Singular, OverBudget
"""What one controller may cause, where the settings are sound."""
_POOLED_EPISODES, _STEPWISE_EPISODES = 20, 500
_LEAST_EPISODES = 16
_SECONDS_A_VALUE = 1e-8
_MOST_LISTED = 30


class Channel(NamedTuple):
    """One number at each step: an entry of a field, or with no field, a neuron."""

    label: str
    field: str | None
    entry: tuple[int, ...]


class Recorder:
    """Episodes that are drawn once, and in which one controller after another is recorded.

    Args:
        clone: The body whose neurons are taken, if the task has several.
    """

    def __init__(self, task: Task, episodes: int, seed: Seed, clone: int, budget: Budget) -> None:
        self.task, self.episodes = task, draw(task, episodes, seed)
        self.seed, self._clone = seed, clone
        self.budget, self._evaluator = budget, Evaluator(task, "float64")
        fields = (*self.episodes.fields, *self.episodes.table_names)
        self._shapes = {
            name: self.episodes.shapes.get(name, ())
            for name in ([STEP] if isinstance(task, ExternalTask) else fields)
            if not name.startswith("_")
        }

    def channels(self, controller: AnyController, names: Sequence[str]) -> list[Channel]:
        """Those that some names stand for, each once."""
        groups = {"input": self.task.inputs, "output": self.task.outputs}
        groups["unit"] = controller.unit_names
        neurons = (f"{kind}.{name}" for kind, group in groups.items() for name in group)
        known = [Channel(label, None, (place,)) for place, label in enumerate(neurons)]
        known += [
            Channel(f"state.{name}" + f"[{','.join(map(str, entry))}]" * bool(entry), name, entry)
            for name, shape in self._shapes.items()
            for entry in np.ndindex(shape)
        ]
        return list(dict.fromkeys(found for name in names for found in _named(name, known)))

    def record(
        self,
        controller: AnyController,
        signals: Mapping[str, Sequence[Channel]],
        steps: Sequence[int],
    ) -> dict[str, Floats]:
        """Each signal at some rising steps: (episodes, steps, channels), NaN after an episode ends.

        At a step, the fields are as the controller met them, the inputs are what it sensed there,
        and the units and outputs are what it made of those.
        """
        wanted = list(dict.fromkeys(channel for group in signals.values() for channel in group))
        evaluator, count = self._evaluator, len(self.episodes)
        evaluator.keeps_state = any(channel.field not in (None, STEP) for channel in wanted)
        every = math.gcd(*steps) or self.task.duration
        width = controller.neurons * self.task.bodies + 1
        width += evaluator.keeps_state * (len(self.episodes.start) + len(self.episodes.tables))
        each = width * (self.task.duration // every + 1)
        self.budget.require(
            Cost(
                _SECONDS_A_VALUE * count * (each + self.task.duration),
                8 * (3 * each + 4 * count * len(steps) * len(wanted)),
            ),
            f"recording {count:,} episodes of {self.task.duration:,} steps",
            "Ask for fewer episodes or steps",
        )
        values, frames = np.empty((len(wanted), count, len(steps))), np.array(steps) // every
        stride = max(1, VALUES_AT_ONCE // each)
        for first in range(0, count, stride):
            some = self.episodes.take(np.arange(first, min(first + stride, count)))
            run = evaluator.record(controller, some, every)
            activity = run.activity[0]
            activity = activity[:, :, self._clone] if self.task.bodies > 1 else activity
            ended = np.isnan(run.state[STEP][0][:, frames])
            for out, (label, field, entry) in zip(values, wanted, strict=True):
                found = (run.state[field][0] if field else activity)[:, frames, *entry]
                if not (np.isfinite(found) | ended | (np.isnan(found) & bool(field))).all():
                    raise Unestimable(f"{label} is not always finite")
                out[first : first + stride] = np.where(ended, np.nan, found)
        return {
            role: np.moveaxis(values[[wanted.index(channel) for channel in group]], 0, -1)
            for role, group in signals.items()
        }


class OfSignals(Measure):
    """A measure of named signals, in a float64 test run."""

    rehearsed: ClassVar[bool] = True

    episodes: int | None = Field(None, ge=1, le=1_000_000)
    """How many episodes make the test run. By default a task that lists its cases runs them all.
    Any other runs 20, or 500 if the measure is taken step by step."""
    steps: int | None = Field(None, ge=1)
    """The length of the test run, if it is not to be the task's own."""
    moments: int = Field(10, ge=1, le=10_000)
    """If the measure is taken step by step, it is taken at no more than this many evenly spaced
    steps."""
    at: tuple[int, ...] = Field((), max_length=10_000)
    """The steps at which to take it instead, counting from 0. Each gets a column of its own, such
    as `_at_35`."""
    clone: int = Field(0, ge=0)
    """Which clone's neurons are recorded, if the task has several, counting from 0."""
    margin: float = Field(1e-6, ge=0)
    """A signal that varies by no more than this counts as constant."""
    surrogates: int = Field(19, ge=1, le=100_000)
    """How many surrogates make the baseline. Each is a rearranged copy of the recording, which
    shows what chance alone would give."""
    hours: float = Field(0.02, gt=0)
    """A value is not computed if it is expected to take more than this many hours of CPU time for
    one controller."""
    gigabytes: float = Field(GIGABYTES, gt=0)
    """A value is not computed if it is expected to take more memory than this."""

    @property
    def _by_step(self) -> bool:
        """Whether it is estimated across the episodes at some steps, and not over all steps."""
        return True

    def check(self, task: Task) -> None:
        count_episodes(with_steps(task, self.steps), self.episodes)
        if self.clone >= task.bodies:
            raise ValueError(f"there is no clone {self.clone}: the task has {task.bodies}, from 0")
        if self._by_step and (count := self._episodes(task)) < _LEAST_EPISODES:
            raise ValueError(
                f"step by step, episodes are compared with each other, so there must be at least "
                f"{_LEAST_EPISODES}, and {'the task lists' if task.cases else 'there are'} {count}"
            )

    def _episodes(self, task: Task) -> int:
        usual = _STEPWISE_EPISODES if self._by_step else _POOLED_EPISODES
        return self.episodes or task.cases or usual

    def _recorder(self, task: Task, seed: Seed) -> Recorder:
        test, budget = with_steps(task, self.steps), Budget(self.hours, self.gigabytes)
        return Recorder(test, self._episodes(task), seed, self.clone, budget)

    def options(self, seed: Seed, **more: Any) -> Options:
        own = int(np.random.SeedSequence(seed).generate_state(1)[0])
        shared = self.model_dump(include={"surrogates", "hours", "gigabytes"})
        return Options(**shared | more, seed=own, workers=1, progress=False)

    def chosen_steps(self, task: Task, quantity: Quantity) -> list[int]:
        """Those at which to measure: `at`, or the middles of equal stretches."""
        duration = with_steps(task, self.steps).duration
        if quantity.span > duration:
            raise ValueError(
                f"these lags span {quantity.span:,} steps, and an episode has only {duration:,}"
            )
        possible = range(max(quantity.lags), duration + min(quantity.lags))
        if strays := [step for step in self.at if step not in possible]:
            raise ValueError(
                f"there is no value at step {strays[0]:,}: with these lags the steps run from "
                f"{possible[0]:,} to {possible[-1]:,}"
            )
        if self.at or len(possible) <= self.moments:
            return sorted(set(self.at)) or list(possible)
        half = -(-len(possible) // (2 * self.moments))
        return list(possible[half :: 2 * half])

    def step_columns(self, name: str) -> list[str]:
        return [f"{name}_at_{step}" for step in sorted(set(self.at))]

    def steadied(self, values: Floats) -> Floats:
        """With 0 for each channel that hardly varies along the first axis, or if there is none,
        with one such channel."""
        if not values.shape[-1]:
            return np.zeros((*values.shape[:-1], 1))
        reach = np.fmax.reduce(values) - np.fmin.reduce(values)
        return np.where(reach <= self.margin, 0 * values, values)


def one_controller(task: Task, given: Any) -> AnyController:
    """A script, which is a brain without genes, stands for its one controller."""
    if isinstance(given, Script):
        return given.build(len(task.inputs), len(task.outputs))
    require_controller(given)
    return given  # type: ignore[no-any-return]


def _named(name: str, known: Sequence[Channel]) -> list[Channel]:
    if name in ("inputs", "outputs", "units"):
        return [channel for channel in known if channel.label.startswith(f"{name[:-1]}.")]
    for labels in [c.label for c in known], [c.label.partition(".")[2] for c in known]:
        pairs = zip(known, labels, strict=True)
        if found := [c for c, label in pairs if name in (label, label.partition("[")[0])]:
            if len(kinds := dict.fromkeys(c.label.partition(".")[0] for c in found)) > 1:
                choices = " or ".join(f'"{kind}.{name}"' for kind in kinds)
                raise ValueError(f'several signals are called "{name}": write {choices}')
            return found
    whole = list(dict.fromkeys(channel.label.partition("[")[0] for channel in known))
    listed = get_close_matches(name, whole, _MOST_LISTED, 0) if len(whole) > _MOST_LISTED else whole
    raise ValueError(
        f'there is no signal "{name}". There are inputs, outputs, units, {", ".join(listed)}'
        + " and more" * (len(listed) < len(whole))
    )
