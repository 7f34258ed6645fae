"""Prediction on any task: what a controller's memory tells of the world, beyond its senses."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, cast

import numpy as np
from pydantic import Field

from animatry.brains import Brain, Phenotype
from animatry.brains.controllers import AnyController
from animatry.budget import HOURS, Cost
from animatry.engine import Evaluator, Task, Trajectories
from animatry.engine.episodes import Seed
from animatry.information import Course, quantities
from animatry.information.course import course, needed_steps
from animatry.lanes.state import TaskError
from animatry.measures.reflex import Reflex
from animatry.measures.signals import (
    NO_VALUE,
    Names,
    OfSignals,
    Recorder,
    one_controller,
)
from animatry.phi.tpms import Floats

if TYPE_CHECKING:
    import pandas as pd

_FIRST_EPISODES = 4  # in which most units show that they matter
_SECONDS_A_NEURON = 1e-9  # in one step
_LOOKS = 20  # at the outputs, in an episode


class _Courses(NamedTuple):
    """From the neurons that bear on action, from all, and from the inputs; and the names of the
    units that do not."""

    heeded: Course
    held: Course
    sensed: Course
    idle: list[str]


class Foresight(OfSignals):
    """The bits that a controller's neurons tell of some fields, now or later, beyond what its
    present inputs tell. See information.md.

    It is estimated step by step, for a linear reader, minus its baseline. A unit counts only if
    holding it still changes what the controller does, and `_held` counts the others too.
    `_sensed` is what the present inputs tell already, and so leave no room to foresee.
    `_row_share` is the share of the rows that were there to use, which falls if episodes end early.
    """

    suffixes: ClassVar[Sequence[str]] = ("", "_held", "_sensed", "_row_share")
    results_version: ClassVar[int] = 3

    fields: Names = Field(min_length=1)
    """What the neurons are to tell of. Give one name or several, of fields of the state or of
    inputs."""
    ahead: int = Field(0, ge=0)
    """How many steps into the future those fields are taken."""
    resolution: float = Field(0.1, ge=0.01, le=10)
    """Each field is blurred by noise of this share of its standard deviation, so that even an exact
    copy of it has finite information. At 0.1, such a copy has 3.3 bits."""

    def columns(self, name: str) -> list[str]:
        return [*super().columns(name), *self.step_columns(name)]

    def check(self, task: Task) -> None:
        super().check(task)
        self.chosen_steps(task, quantities.representation(self.ahead))

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        """Nothing stands in where a search would gain by losing the value."""
        return math.nan if penalised else 0.0

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Floats:
        run = self._recorder(task, seed)
        rows = np.full((len(networks), len(self.columns(""))), np.nan)
        for row, controller in zip(rows, networks, strict=True):
            if isinstance(found := self._attempt(run, controller), _Courses):
                row[:] = self._row(run, found)
        return rows

    def _row(self, run: Recorder, found: _Courses) -> list[float]:
        means = [told.mean(_excess(told)) for told in (found.heeded, found.held, found.sensed)]
        heeded = _excess(found.heeded)
        return [*means, found.heeded.counts.mean() / len(run.episodes), *heeded[: len(self.at)]]

    def _attempt(self, run: Recorder, controller: AnyController) -> _Courses | str:
        """What is found, or why nothing is."""
        try:
            return self._found(run, controller)
        except NO_VALUE as fault:
            return str(fault)

    def _found(self, run: Recorder, controller: AnyController) -> _Courses:
        quantity = replace(quantities.representation(self.ahead), measure="foresight")
        chosen = self.chosen_steps(run.task, quantity)
        steps = needed_steps(quantity, chosen)
        options = self.options(run.seed, estimator="gaussian", prune=True)
        taken = len(run.episodes) * (sum(chosen) + run.task.duration)
        run.budget.require(
            Cost(taken * (_SECONDS_A_NEURON * controller.neurons)),
            f"finding the reflexes of {len(run.episodes):,} episodes at {len(chosen):,} steps",
            "Ask for fewer moments, episodes or steps",
        )
        names = {"fields": self.fields, "neurons": ("inputs", "outputs", "units")}
        channels = {role: run.channels(controller, named) for role, named in names.items()}
        fields, neurons = run.record(controller, channels, steps).values()
        inputs, first_unit = controller.inputs, controller.inputs + controller.outputs

        reflex, known = Reflex(run.task, controller, chosen[-1], run.seed), neurons.copy()
        for step in chosen:
            now = known[:, steps.index(step)]
            if (live := ~np.isnan(now).any(axis=1)).any():
                now[live, inputs:] = reflex(now[live, :inputs], step)[:, inputs:]
        remembers = np.fmax.reduce(abs(neurons - known), axis=(0, 1)) > self.margin
        signals = {
            "target": self._blurred(self.steadied(fields), np.random.default_rng(options.seed + 1)),
            "given": self.steadied(known),
        }

        def told_by(kept: Any) -> Course:
            told = course(
                quantity, signals | {"source": self.steadied(neurons[..., kept])}, chosen, options
            )
            facts = {"fields": ", ".join(self.fields), "resolution": self.resolution}
            return replace(told, details=facts | told.details)

        held = told_by(remembers)
        units = (first_unit + np.flatnonzero(remembers[first_unit:])).tolist()
        idle = self._idle(run, controller, {u: np.nanmin(neurons[..., u]) for u in units})
        remembers[idle] = False
        names_of_idle = [controller.unit_names[unit - first_unit] for unit in idle]
        senses = {"target": signals["target"], "source": signals["given"]}
        sensed = course(quantity, senses, chosen, options)
        return _Courses(told_by(remembers) if idle else held, held, sensed, names_of_idle)

    def _blurred(self, fields: Floats, rng: np.random.Generator) -> Floats:
        if np.isnan(fields).all(axis=(0, 1)).any():
            return fields
        blur = self.resolution * np.nanstd(fields, axis=(0, 1))
        return np.asarray(fields + blur * rng.standard_normal(fields.shape))

    def _idle(self, run: Recorder, controller: AnyController, held: dict[int, float]) -> list[int]:
        """The units that can each be held at such a value, and change no output and no score."""
        evaluator, every = Evaluator(run.task, "float64"), -(-run.task.duration // _LOOKS)
        evaluator.keeps_state = False
        outputs = slice(controller.inputs, controller.inputs + controller.outputs)
        free = controller
        if isinstance(controller, Phenotype):
            # A step with clamps rounds otherwise, so the control has one that holds nothing.
            free = replace(controller, clamped={0: math.nan, **controller.clamped})

        def deeds(done: Trajectories) -> list[Floats]:
            return [done.activity[..., outputs], *done.scores.values()]

        idle, first = list(held), np.arange(min(_FIRST_EPISODES, len(run.episodes)))
        for episodes in run.episodes.take(first), run.episodes:
            usual = deeds(evaluator.record(free, episodes, every)) if idle else []
            for unit in tuple(idle):
                try:
                    done = evaluator.record(controller.clamp({unit: held[unit]}), episodes, every)
                    pairs = zip(deeds(done), usual, strict=True)
                    same = all(np.allclose(*pair, 0, self.margin, equal_nan=True) for pair in pairs)
                except TaskError:
                    same = False
                if not same:
                    idle.remove(unit)
        return idle


def _excess(told: Course) -> Floats:
    chance = {step: baseline.mean for step, baseline in told.baselines.items()}
    return told.values - [chance.get(step, math.nan) for step in told.steps.tolist()]


def foresight(
    task: Task,
    controllers: AnyController | Iterable[AnyController],
    fields: str | Sequence[str],
    *,
    seed: Seed = 0,
    hours: float = HOURS,
    **settings: Any,
) -> "pd.DataFrame":
    """A row for each controller. See `Foresight` for the settings and the first columns.

    `idle` names the units that count only in `held`, and `note` says why a row is NaN.
    """
    import pandas as pd

    measure = Foresight.from_arguments(fields=fields, hours=hours, **settings)
    measure.check(task)
    run, rows = measure._recorder(task, seed), []
    columns = [column[1:] or "foresight" for column in measure.columns("")]
    many = isinstance(controllers, Iterable) and not isinstance(controllers, Brain)
    for given in cast(Iterable[Any], controllers) if many else [controllers]:
        if isinstance(found := measure._attempt(run, one_controller(task, given)), _Courses):
            rows.append([*measure._row(run, found), ", ".join(found.idle), ""])
        else:
            rows.append([*[math.nan] * len(columns), "", found])
    return pd.DataFrame(rows, columns=[*columns, "idle", "note"])


def foresight_course(
    task: Task,
    controller: AnyController,
    fields: str | Sequence[str],
    *,
    seed: Seed = 0,
    hours: float = HOURS,
    **settings: Any,
) -> Course:
    """One controller's foresight at each step, beside its baseline, which is not taken off."""
    measure = Foresight.from_arguments(fields=fields, hours=hours, **settings)
    measure.check(task)
    run = measure._recorder(task, seed)
    return measure._found(run, one_controller(task, controller)).heeded
