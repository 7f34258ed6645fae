"""Gaussian measures of integration, for controllers that may be too large for exact Φ."""

import math
import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from animatry import information
from animatry.brains.controllers import AnyController
from animatry.budget import HOURS, OverBudget
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.information import Baseline, Course, Value, quantities
from animatry.information.course import needed_steps
from animatry.information.integrated.chance import past_and_present
from animatry.information.integrated.lattice import ATOMS
from animatry.information.moves import Immovable
from animatry.information.rows import Unestimable
from animatry.measures.loops import recurrent_parts
from animatry.measures.signals import (
    Channel,
    Names,
    OfSignals,
    Recorder,
    one_controller,
)
from animatry.measures.stillness import still_neurons
from animatry.phi.recordings.binarise import on_thresholds
from animatry.phi.tpms import Floats
from animatry.signals.recording import Recording
from animatry.signals.surrogates import Kind

Group = list[list[int]]
"""A system's channels: in one list if its cut is to be found, or else in one for each part."""

_SPARE_ROWS = 8  # With barely enough, shrinkage would give a number made of noise alone.


class Found(NamedTuple):
    """A result, and what an experiment tables of it."""

    result: Value
    value: float
    chance: Floats
    units: float = 0
    side: float = 0
    upper_bound: bool = False


class GaussianIntegration(OfSignals):
    """A Gaussian measure of integration, in bits: of a controller's most integrated recurrent part,
    or of named signals. It describes linear relations in behaviour, and tracks exact Φ only weakly:
    see integration.md.

    The column's name ends with the measure or the atom. `_baseline` is the mean of surrogates,
    `_units` the number of channels, `_side` that in the smallest part, and `_rows` the number of
    transitions. `_upper_bound` is 1 if the search may have missed a lower cut. Constant channels
    are left out, and if nothing is then left to cut, the value is 0.
    """

    measure: Literal[
        "phi_star",
        "phi_g",
        "phi_r",
        "whole_minus_sum",
        "stochastic_interaction",
        "mutual_information",
        "phiid",
    ] = "phi_star"
    """Which measure of integration is taken. If no `partition` is given, ΦID is taken across the
    cut that has the least Φ_R."""
    atom: str = "sts"
    """Which of the sixteen atoms of `phiid` is reported."""
    signals: Names | None = None
    """The names of the inputs, outputs, units or fields of the state that make the system. It is
    cut where it is least integrated. By default the systems are the controller's recurrent parts,
    as for `phi`."""
    partition: tuple[Names, ...] | None = Field(None, min_length=2)
    """To choose the cut yourself, give the signals of each part here instead of `signals`, as in
    `["inputs", "units"]`."""
    lag: int = Field(1, ge=1)
    """How many steps lie between the past and the present."""
    shrinkage: float = Field(0.01, ge=0, lt=1)
    """The share of each channel's variance that is taken to be noise in observing it. It keeps the
    value finite for a controller that has no noise of its own. With 0, a value that would be
    infinite is NaN."""
    stepwise: bool = False
    """By default all the steps of all the episodes are pooled. If this is true, the measure is
    instead estimated across the episodes at each of some steps, and those values are averaged.
    Giving `at` also asks for that."""
    surrogates: int = Field(19, ge=0, le=100_000)
    """How many surrogates make the baseline, which shows what chance alone would give. Each repeats
    the search for a cut, so a fitness is quicker with 0."""

    @model_validator(mode="after")
    def _settings_suit_the_measure(self) -> Self:
        if self.signals is not None and self.partition:
            raise ValueError("give signals or a partition of them, not both")
        if not all(self._named):
            raise ValueError("signals, and each part of a partition, must name at least one signal")
        if self.atom not in ATOMS:
            raise ValueError(f"there is no atom {self.atom!r}; there are {', '.join(ATOMS)}")
        if self.atom != "sts" and self.measure != "phiid":
            raise ValueError(f'atom belongs to measure = "phiid", and this is "{self.measure}"')
        if self.measure in ("phi_r", "phiid") and len(self._named) > 2:
            raise ValueError(f"{self.measure} is defined for two parts, not {len(self._named)}")
        return self

    @property
    def _named(self) -> Sequence[Sequence[str]]:
        return self.partition or ([] if self.signals is None else [self.signals])

    @property
    def _by_step(self) -> bool:
        return self.stepwise or bool(self.at)

    @property
    def _amount(self) -> str:
        return self.atom if self.measure == "phiid" else self.measure

    def columns(self, name: str) -> list[str]:
        suffixes = self._amount, "baseline", "units", "side", "upper_bound", "rows"
        return [*(f"{name}_{suffix}" for suffix in suffixes), *self.step_columns(name)]

    def check(self, task: Task) -> None:
        super().check(task)
        self.chosen_steps(task, quantities.mutual_information(self.lag))

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        """Nothing stands in where a search would gain by losing the value."""
        return math.nan if penalised or self.measure in ("whole_minus_sum", "phiid") else 0.0

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Floats:
        run, table = (
            self._recorder(task, seed),
            np.full((len(networks), len(self.columns(""))), np.nan),
        )
        for row, controller in zip(table, networks, strict=True):
            with suppress(Unestimable, OverBudget):
                result, value, chance, *facts = self._found(run, controller)
                steps = result.values if self.at and isinstance(result, Course) else ()
                row[:] = (
                    value,
                    chance.mean() if len(chance) else np.nan,
                    *facts,
                    result.rows,
                    *steps,
                )
        return table

    def _found(self, run: Recorder, controller: AnyController) -> Found:
        channels, named = self._channels(run, controller)
        labels, pair = [c.label for c in channels], quantities.mutual_information(self.lag)
        chosen = self.chosen_steps(run.task, pair)
        steps = needed_steps(pair, chosen) if self._by_step else range(run.task.duration)
        values = run.record(controller, {"all": channels}, steps)["all"]
        if not self._by_step:
            known = ~np.isnan(values).all(axis=2)
            ends = (known * np.arange(1, len(steps) + 1)).max(axis=1)
            trials = [episode[:end] for episode, end in zip(values, ends, strict=True)]
            groups = self.groups(controller, trials, named)
            return self.greatest(Recording(trials, tuple(labels)), groups, run.seed)

        # Shuffled episodes lie end to end with gaps between, so that a shift pairs them at random.
        values = np.random.default_rng(0).permutation(values)
        each = self.model_copy(update={"lag": 1, "hours": self.hours / len(chosen)})
        course: dict[int, Found] = {}
        for step in chosen:
            rows = np.full((len(values), 3, len(labels)), np.nan)
            rows[:, :2] = values[:, [steps.index(step - self.lag), steps.index(step)]]
            trials = [rows.reshape(-1, len(labels))]
            try:
                groups = each.groups(controller, trials, named)
                course[step] = each.greatest(Recording(trials, tuple(labels)), groups, run.seed)
            except _TooFew as error:
                if step == chosen[0]:
                    raise Unestimable(f"at step {step:,}, {error}") from None
        return self._course(chosen, course)

    def _channels(self, run: Recorder, controller: AnyController) -> tuple[list[Channel], Group]:
        """Those to record, and the places among them of any that were named."""
        if not self._named:
            return run.channels(controller, ("inputs", "outputs", "units")), []
        parts = [run.channels(controller, names) for names in self._named]
        channels = [channel for part in parts for channel in part]
        if twice := [channel.label for channel in channels if channels.count(channel) > 1]:
            raise ValueError(f"{twice[0]} is in two parts of the partition")
        # A network may have no units, and something must be recorded all the same.
        spare = [] if channels else run.channels(controller, ["outputs"])
        return channels + spare, [list(map(channels.index, part)) for part in parts]

    def groups(
        self, controller: AnyController, trials: list[Floats], named: Group | None = None
    ) -> list[Group]:
        """The systems that can be cut, once their idle channels are left out."""
        moments = past_and_present(trials, self.lag).blocks()
        _require_rows(len(moments[0]), 0)
        reach = np.minimum(*(np.ptp(moment, axis=0) for moment in moments))
        idle: Collection[int] = set(np.flatnonzero(reach <= self.margin).tolist())
        if named:
            parts = [live for part in named if (live := [c for c in part if c not in idle])]
            enough = len(parts) > 1 if self.partition else parts and len(parts[0]) > 1
            return [parts] if enough else []
        if not self._by_step and recurrent_parts(controller, without=[*idle]):
            trials = [trial for trial in trials if len(trial) > self.lag]
            medians = on_thresholds(list(np.concatenate(trials).T), "median", self.margin)
            idle = {*idle, *still_neurons(controller, trials, medians, self.margin)}
        return [[part] for part in recurrent_parts(controller, without=[*idle])]

    def greatest(self, activity: Recording, groups: list[Group], seed: Seed = 0) -> Found:
        """The measure of the most integrated of some systems."""
        rows = len(past_and_present(activity.trials, self.lag))
        if not groups:
            loopless = "no two neurons that switch are in a loop"
            cause = "too few of the signals vary" if self._named else loopless
            named: dict[str, Any] = {"measure": self._amount, "estimator": "gaussian", "rows": rows}
            nothing = Value(value=0.0, unit="bits", details={"because": cause}, **named)
            return Found(nothing, 0.0, np.zeros(self.surrogates))
        _require_rows(rows, max(sum(map(len, group)) for group in groups))
        shared = self.model_dump(include={"lag", "shrinkage", "hours", "gigabytes"})
        shared |= {"seed": np.random.SeedSequence(seed), "progress": False}
        with warnings.catch_warnings():
            # Rounding hides nothing in float64, and there is a column for the baseline.
            warnings.filterwarnings("ignore", "the data are nearly singular|.* mostly bias")
            if len(groups) > 1:
                groups = [max(groups, key=lambda g: self._integration(activity, g, **shared).value)]
            measured = partial(self._measured, activity, groups[0], shared)
            kinds: list[Kind] = ["shift"] if self._by_step else ["trials", "shift"]
            for kind in kinds:
                with suppress(Immovable):
                    return measured(kind, self.surrogates)
            return measured("shift", 0)

    def _integration(
        self, activity: Recording, group: Group, **options: Any
    ) -> information.Integration:
        names = [[activity.labels[channel] for channel in part] for part in group]
        return information.integration(
            activity,
            "phi_r" if self.measure == "phiid" else self.measure,
            partition=names if self.partition else None,
            channels=[name for part in names for name in part],
            workers=1,
            **options,
        )

    def _measured(
        self, activity: Recording, group: Group, shared: dict[str, Any], kind: Kind, count: int
    ) -> Found:
        moved: dict[str, Any] = {"surrogate": kind, "surrogates": count}
        whole = self._integration(
            activity, group, **shared, **moved if self.measure != "phiid" else {}
        )
        result: Value = whole
        value, baseline = whole.value, whole.baseline
        if self.measure == "phiid":
            x, y = whole.parts
            atoms = information.phiid(x, y, data=activity, **shared, **moved)
            cut = {"cut": whole.cut, "search": whole.search or "none"}
            result = replace(atoms, details=atoms.details | cut)
            value, baseline = atoms[self.atom], atoms.baselines.get(self.atom)
        chance = baseline.values if baseline else np.empty(0)
        side = min(map(len, whole.partition))
        return Found(result, value, chance, len(whole.labels), side, whole.upper_bound)

    def _course(self, steps: list[int], found: dict[int, Found]) -> Found:
        """The steps' results together. Their means are weighted by their rows."""
        counts = np.array([found[step].result.rows if step in found else 0 for step in steps])
        _, values, chances, units, sides, bounds = zip(*found.values(), strict=True)
        value, chance, size, side = (
            np.average(column, axis=0, weights=counts[counts > 0])
            for column in (values, chances, units, sides)
        )
        details = {"lag": self.lag, "shrinkage": self.shrinkage, "upper_bound": any(bounds)}
        each = found.items() if self.surrogates else ()
        course = Course(
            value=float(value),
            measure=self._amount,
            estimator="gaussian",
            unit="bits",
            rows=int(counts.sum()),
            baseline=Baseline("trials", chance, float(value)) if self.surrogates else None,
            details=details,
            steps=np.array(steps),
            values=np.array([found[step].value if step in found else np.nan for step in steps]),
            counts=counts,
            baselines={step: Baseline("trials", one.chance, one.value) for step, one in each},
            parts={},
        )
        return Found(course, course.value, chance, float(size), float(side), any(bounds))


class _TooFew(Unestimable):
    """Step by step, this costs only the step at which too few episodes are left."""


def _require_rows(rows: int, channels: int) -> None:
    if rows < (least := 2 * channels + _SPARE_ROWS):
        raise _TooFew(f"too few samples: there are {rows:,} rows, and it takes at least {least:,}")


def gaussian_integration(
    task: Task,
    controller: AnyController,
    measure: str = "phi_star",
    *,
    seed: Seed = 0,
    hours: float = HOURS,
    **settings: Any,
) -> Value:
    """One measure of one controller at work, with the settings of `GaussianIntegration`.

    The result prints, plots and converts. It is a `Course` if `stepwise` or `at` is given, and
    otherwise an `Integration` or all the `Atoms`; or a plain 0 that says why. What an experiment
    would mark NaN is refused here with its cause.
    """
    checked = GaussianIntegration.from_arguments(measure=measure, hours=hours, **settings)
    checked.check(task)
    return checked._found(checked._recorder(task, seed), one_controller(task, controller)).result
