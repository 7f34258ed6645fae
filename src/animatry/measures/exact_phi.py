"""Integrated information, Φ, of a controller at work."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field, model_validator

from animatry import phi
from animatry.brains.controllers import AnyController
from animatry.budget import GIGABYTES, Budget, Cost
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.measures.activity import recorded_trials, require_episodes, with_steps
from animatry.measures.interventions import interventional_tpm
from animatry.measures.loops import recurrent_parts
from animatry.measures.measure import Measure, as_sequence
from animatry.measures.stillness import constant_neurons, still_neurons
from animatry.phi.costs import checked_cost
from animatry.phi.quantities import named
from animatry.phi.recordings.averages import time_averages, visits
from animatry.phi.recordings.binarise import level_of, on_thresholds, rows_of
from animatry.phi.tpms import Floats

_HOURS_BY_SIZE = 24.0  # more than any part of eight neurons takes
_UNDEFINED = np.nan, np.nan
_NOTHING_RECURRENT = 0.0, 1.0  # Φ is 0, and no row of a TPM had to be guessed


class Phi(Measure):
    """Φ of the most integrated recurrent part of a controller, from a float64 test run.

    A part is a strongly connected set of two or more neurons that switch; with none, Φ is 0. The
    column's name ends with the theory's measure, as in `phi_iit3`. A counted or surrogate TPM
    adds `phi_coverage`, the share of its rows that were seen.
    """

    results_version: ClassVar[int] = 4
    assumed_if_absent: ClassVar[Mapping[str, Any]] = {"tpm": "counted", "settling": "kept"}

    measure: Literal["iit3", "iit4", "iit4_2026", "iit4_structure"] = "iit3"
    """Which Φ is taken. `iit3` is IIT 3.0's Φ, `iit4` is IIT 4.0's φ_s, `iit4_2026` is its revision
    of 2026, and `iit4_structure` is IIT 4.0's structure Φ."""
    tpm: Literal["interventional", "counted", "surrogate"] = "interventional"
    """Where the transition probabilities come from. `interventional` sets the neurons to each state
    and sees what follows. `counted` counts the transitions in the test run. `surrogate` counts them
    after shifting the neurons against each other in time, to show what chance gives. Giving
    `unseen` or `divide_by` without this asks for `counted`."""
    episodes: tuple[int, ...] = Field((0,), min_length=1)
    """Which episodes make the test run in which the controller is recorded, counting from 0."""
    steps: int | None = Field(None, ge=2)
    """The length of the test run, if it is not to be the task's own."""
    levels: int = Field(2, ge=2, le=256)
    """How many levels each neuron's activity is cut into. The neuron spends an equal share of its
    time at each. More than two need a measure of IIT 4.0."""
    margin: float = Field(1e-6, ge=0)
    """Activity within this of a neuron's median counts as tied with it. Tied values join whichever
    side of the median has fewer samples."""
    settling: Literal["left_out", "kept"] = "left_out"
    """Whether neurons that only settle, and do not go on switching, are `left_out` of Φ or `kept`.
    One that never changes is always left out."""
    unseen: Literal["uniform", "off"] = "uniform"
    """What a counted TPM says of a state that never occurred. With `uniform`, each neuron is next
    on either side of its median with probability ½. With `off`, each comes to rest: on its usual
    side or, if it has none, on the side where it began."""
    divide_by: Literal["row", "run"] = "row"
    """How counts become probabilities. With `row`, each is divided by the visits to its own state.
    With `run`, each is divided by the length of the whole run, and the rest of its row follows the
    rule for `unseen` states."""
    state: Literal["weighted", "frequent", "last", "greatest"] = "weighted"
    """Φ belongs to a state, so this says which is reported. `weighted` is the mean over the visited
    states, weighted by time. `frequent` is the most frequent state, or the mean if several tie.
    `last` is the last state, and `greatest` is the one with the highest Φ. Unreachable states are
    left out."""
    contexts: int = Field(200, ge=1)
    """Each intervention is tried at this many evenly spaced moments of the test run."""
    hours: float = Field(0.002, gt=0)
    """Φ is not computed for a part that is expected to take more than this many hours of CPU time,
    over all its states. The default is 7 seconds, or 24 hours if `most_units` is given."""
    gigabytes: float = Field(GIGABYTES, gt=0)
    """Φ is not computed for a part that is expected to take more memory than this."""
    most_units: int | None = Field(None, ge=2)
    """If this is given, Φ is not computed for a part with more neurons than this."""
    stand_in: float | None = None
    """What a fitness reads for a Φ that is not computed. By default it reads 0. You must give this
    if Φ lowers the fitness and networks can grow, since outgrowing the limits would otherwise
    pay."""

    @model_validator(mode="before")
    @classmethod
    def _rules_for_counts_ask_for_counts(cls, given: Any) -> Any:
        about_counts = isinstance(given, dict) and given.keys() & {"unseen", "divide_by"}
        return {"tpm": "counted"} | given if about_counts else given

    @model_validator(mode="before")
    @classmethod
    def _a_limit_by_size_is_the_one_that_binds(cls, given: Any) -> Any:
        by_size = isinstance(given, dict) and given.get("most_units") is not None
        return {"hours": _HOURS_BY_SIZE} | given if by_size else given

    @model_validator(mode="after")
    def _only_iit4_takes_more_levels(self) -> "Phi":
        if self.levels > 2 and self.measure == "iit3":
            raise ValueError(
                f'IIT 3.0 takes only two levels, not {self.levels}: use measure = "iit4"'
            )
        return self

    def columns(self, name: str) -> list[str]:
        coverage = [] if self.tpm == "interventional" else [f"{name}_coverage"]
        return [f"{name}_{self.measure}", *coverage]

    def check(self, task: Task) -> None:
        require_episodes(with_steps(task, self.steps), self.episodes)

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        if (duration := with_steps(task, self.steps).duration) < 2:
            raise ValueError("Φ needs a transition, and this task's episodes have a single step")
        size = max(map(len, recurrent_parts(first)), default=0)
        states = min(self._states(size), duration * len(self.episodes))
        states = 1 if self.state in ("frequent", "last") else states
        typical = Cost(states * named(self.measure).seconds(size))
        by_size = self.most_units is not None
        limit = f"most_units = {self.most_units}" if by_size else f"hours = {self.hours:g}"
        if not self._within_reach(size) or not (by_size or self._budget.allows(typical)):
            raise ValueError(
                f"Φ cannot guide this search: its networks start with a recurrent part of {size} "
                f"neurons, and Φ is computed up to {limit}. Use fewer hidden neurons, or raise that"
            )
        if self.stand_in is None and grows and penalised:
            raise ValueError(
                f"Φ lowers this fitness, and is not computed past {limit}, so networks would gain "
                "by outgrowing it. Set the measure's stand_in to the Φ that such a network is to "
                "be charged"
            )
        return self.stand_in or 0.0

    @property
    def _budget(self) -> Budget:
        return Budget(self.hours, self.gigabytes)

    def _states(self, size: int) -> float:
        return float(min(self.levels**size, 2**64))

    def _within_reach(self, size: int) -> bool:
        """Whether the limits allow so much as the TPM of a part of this size."""
        states = self._states(size)
        tried = self.contexts * size * states if self.tpm == "interventional" else 0
        making = Cost(2e-8 * (tried + states**2), 48 * states**2)
        return size <= (self.most_units or size) and self._budget.allows(making)

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Floats:
        runs = zip(networks, self.trials(task, networks, seed), strict=True)
        values = np.reshape([self.of_trials(*run, seed) for run in runs], (-1, 2))
        return values[:, 0] if self.tpm == "interventional" else values

    def trials(
        self, task: Task, networks: Iterable[AnyController], seed: Seed
    ) -> Iterator[list[Floats]]:
        """Each controller's (steps, neurons) activity in each episode and clone of the test run."""
        return recorded_trials(with_steps(task, self.steps), networks, self.episodes, seed)

    def counted(
        self, part: Sequence[int], trials: list[Floats], thresholds: Floats | None = None
    ) -> phi.Estimate:
        """The transitions of some neurons: between their `levels` if their medians are given, and
        otherwise between on and off."""
        activity = phi.Recording([trial[:, part] for trial in trials], tuple(map(str, part)))
        # With more levels, it is still the split at the median that says which neurons settle.
        in_levels = self.levels > 2 and thresholds is not None
        count = partial(phi.estimate, activity, unseen=self.unseen, gigabytes=self.gigabytes)
        if in_levels:
            estimate = count(levels=self.levels, margin=self.margin)
        else:
            estimate = (
                count(margin=self.margin) if thresholds is None else count(threshold=thresholds)
            )
        if self.settling == "kept" or in_levels:
            return replace(estimate, settled=np.zeros_like(estimate.settled))
        return estimate

    def left_out(
        self, network: AnyController, trials: list[Floats], thresholds: Floats
    ) -> list[int]:
        """The neurons that can belong to no part."""
        if self.settling == "kept":
            return constant_neurons(trials, thresholds)
        return still_neurons(network, trials, thresholds, self.margin)

    def of_trials(
        self, network: AnyController, trials: list[Floats], seed: Seed
    ) -> tuple[float, float]:
        """Φ from a controller's activity, and the coverage of the part that has it."""
        if not (parts := recurrent_parts(network)):
            return _NOTHING_RECURRENT
        if not (trials := [trial for trial in trials if len(trial) > 1]):
            return _UNDEFINED
        activity = np.concatenate(trials)
        thresholds = on_thresholds(list(activity.T), "median", self.margin)
        constant = self.left_out(network, trials, thresholds)
        if any(neuron in constant for part in parts for neuron in part):
            parts = recurrent_parts(network, without=constant)
        if not all(self._within_reach(len(p)) and np.isfinite(activity[:, p]).all() for p in parts):
            return _UNDEFINED

        found = []
        for part in parts:
            recorded = self.counted(part, trials, thresholds[part])
            estimate = recorded.canonical
            if self.tpm == "interventional":
                split = map(level_of, recorded.samples, rows_of(recorded.thresholds))
                active = recorded.upright(np.column_stack(list(split)))
                tpm = interventional_tpm(
                    network, part, trials, active, self.contexts, constant, seed, recorded.sizes
                )
            else:
                if self.tpm == "surrogate":
                    estimate = phi.surrogate(estimate, np.random.default_rng(seed))
                tpm = self._counted_tpm(estimate)
            found.append((self._over_states(tpm, estimate), estimate.coverage))
        if any(np.isnan(value) for value, _ in found):
            return np.nan, min(coverage for _, coverage in found)
        return max(found, default=_NOTHING_RECURRENT)

    def _counted_tpm(self, estimate: phi.Estimate) -> Floats:
        if self.divide_by == "row":
            return estimate.tpm
        seen = estimate.counts.sum(axis=1) / estimate.counts.sum()
        seen = seen.reshape(-1, *[1] * estimate.after_unseen.ndim)
        return np.asarray(seen * estimate.tpm + (1 - seen) * estimate.after_unseen)

    def _over_states(self, tpm: Floats, estimate: phi.Estimate) -> float:
        weights = estimate.occupancy
        if self.state == "frequent":
            weights = (weights == weights.max()).astype(float)
        if self.state == "last":
            weights = np.eye(len(weights))[estimate.transitions[-1] % len(weights)]
        budget, sizes = self._budget, estimate.sizes
        if not budget.allows(
            checked_cost(visits(tpm, weights, sizes), named(self.measure), budget)
        ):
            return np.nan
        [average] = time_averages([(tpm, weights)], self.measure, 1, False, sizes, budget)
        return float(np.fmax.reduce(average.per_state)) if self.state == "greatest" else average.phi


class CountedPhi(np.ndarray[Any, np.dtype[np.float64]]):
    """An array of Φ from counted TPMs. `coverage` has the share of each one's rows that were seen.

    Indexing and arithmetic give plain arrays.
    """

    coverage: Floats | None = None

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return np.asarray(array)[()]

    def __repr__(self) -> str:
        return str(np.asarray(self)) + (
            "" if self.coverage is None else f" with coverage {self.coverage}"
        )

    __str__ = __repr__


def controller_phi(
    task: Task,
    networks: AnyController | Iterable[AnyController],
    *,
    seed: Seed = 0,
    **settings: Any,
) -> Floats:
    """Φ of each controller on a task, or NaN where it is not computed. See `Phi` for the settings.

    From a counted or surrogate TPM, the array also has each value's `coverage`.
    """
    measure = Phi.from_arguments(**settings)
    measure.check(task)
    values = measure(task, as_sequence(networks), seed)
    if values.ndim == 1:
        return values
    counted = values[:, 0].view(CountedPhi)
    counted.coverage = values[:, 1]
    return counted
