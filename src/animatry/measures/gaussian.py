"""Gaussian measures of integration, for controllers that may be too large for exact Φ."""

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from animatry import information
from animatry.brains.controllers import AnyController
from animatry.budget import OverBudget
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.measures.integration import Phi, recurrent_parts
from animatry.measures.measure import Measure, as_sequence
from animatry.measures.stillness import still_neurons
from animatry.phi.recordings.binarise import levels
from animatry.signals.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]

_EPISODES = 8


class Found(NamedTuple):
    """A value in bits, with the part that has it: its size, that of its cut's smaller side, and the
    rows that it was estimated from."""

    value: float = math.nan
    units: float = math.nan
    side: float = math.nan
    rows: float = math.nan
    cut: str = ""
    note: str = ""


class GaussianIntegration(Measure):
    """A Gaussian measure of integration, in bits, across the minimum cut of a controller's most
    integrated recurrent part. It describes linear relations in behaviour, and is no estimate of
    exact Φ: see integration.md.

    The parts are those of `phi`, and with none the value is 0. The column's name ends with the
    measure. `_units` is the size of the part, `_side` that of its cut's smaller side, and `_rows`
    the number of transitions.
    """

    measure: Literal[
        "phi_star",
        "phi_g",
        "phi_r",
        "whole_minus_sum",
        "stochastic_interaction",
        "mutual_information",
    ] = "phi_star"
    """Which measure."""
    lag: int = Field(1, ge=1)
    """The steps from past to present."""
    shrinkage: float = Field(0.01, ge=0, lt=1)
    """The share of each neuron's variance that is taken to be noise in observing it. Without
    noise, a controller's value can be infinite. With 0, such a value is NaN."""
    episodes: int | None = Field(None, ge=1, le=1_000_000)
    """How many episodes make the test run: by default 8, or all of a task's cases."""
    steps: int | None = Field(None, ge=2)
    """The length of the test run, if not the task's."""
    margin: float = Field(1e-6, ge=0)
    """A neuron that varies by no more than this is left out, as is one that only settles."""
    minutes: float = Field(10, gt=0)
    """A part that is expected to take longer than this is marked as not computed."""

    def columns(self, name: str) -> list[str]:
        return [f"{name}_{suffix}" for suffix in (self.measure, "units", "side", "rows")]

    def check(self, task: Task) -> None:
        self._test_run(task).check(task)
        if (steps := (task.replace(steps=self.steps) if self.steps else task).duration) <= self.lag:
            raise ValueError(f"a lag of {self.lag} needs episodes of more than {steps} steps")

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        if penalised or self.measure == "whole_minus_sum":
            return math.nan  # A search would gain by losing the value, so none stands in.
        return 0.0

    def __call__(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Floats:
        return np.reshape([found[:4] for found in self.each(task, networks, seed)], (-1, 4))

    def each(self, task: Task, networks: Sequence[AnyController], seed: Seed) -> Iterator[Found]:
        return map(self.of_trials, networks, self._test_run(task).trials(task, networks, seed))

    def of_trials(self, network: AnyController, trials: list[Floats]) -> Found:
        """From a controller's (steps, neurons) activity in each trial."""
        trials = [trial for trial in trials if len(trial) > self.lag]
        rows = sum(len(trial) - self.lag for trial in trials)
        if parts := recurrent_parts(network):
            if not rows:
                return Found(rows=0, note="no episode lasts longer than the lag")
            if not all(np.isfinite(trial[:, part]).all() for trial in trials for part in parts):
                return Found(rows=rows, note="a neuron's activity is not finite")
            parts = recurrent_parts(network, without=self._still(network, trials))
        if not parts:
            return Found(0.0, 0, 0, rows, note="no two neurons that switch are in a loop")
        found = [self._of_part(trials, part, rows) for part in parts]
        return max(found, key=lambda one: math.inf if math.isnan(one.value) else one.value)

    def _still(self, network: AnyController, trials: list[Floats]) -> list[int]:
        thresholds = levels(list(np.concatenate(trials).T), "median", self.margin)
        still = set(still_neurons(network, trials, thresholds, self.margin))
        for moment in slice(-self.lag), slice(self.lag, None):
            reach = np.ptp(np.concatenate([trial[moment] for trial in trials]), axis=0)
            still.update(np.flatnonzero(reach <= self.margin).tolist())
        return sorted(still)

    def _of_part(self, trials: list[Floats], part: list[int], rows: int) -> Found:
        undefined = Found(units=len(part), rows=rows)
        if rows <= 2 * len(part):  # Shrinkage would give a number, but one made of noise alone.
            return undefined._replace(note=f"{rows} rows are too few for {len(part)} neurons")
        activity = Recording([trial[:, part] for trial in trials], tuple(map(str, part)))
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "the data are nearly singular")  # It is float64.
                result = information.integration(
                    activity,
                    self.measure,
                    self.lag,
                    shrinkage=self.shrinkage,
                    hours=self.minutes / 60,
                    workers=1,
                    progress=False,
                )
        except information.Singular as error:
            return undefined._replace(note=str(error))
        except OverBudget:
            return undefined._replace(note=f"it would take more than minutes = {self.minutes:g}")
        note = "an upper bound, by Queyranne's search" * result.upper_bound
        side = min(map(len, result.partition))
        return Found(result.value, len(part), side, rows, result.cut, note)

    def _test_run(self, task: Task) -> Phi:
        count = self.episodes or task.cases or _EPISODES
        return Phi(episodes=tuple(range(count)), steps=self.steps)


def gaussian_integration(
    task: Task,
    controllers: AnyController | Iterable[AnyController],
    *,
    seed: Seed = 0,
    **settings: Any,
) -> "pd.DataFrame":
    """A row for each controller, with the settings that `GaussianIntegration` describes.

    `cut` names the neurons on each side, and `note` says why a value is 0, NaN or only a bound.
    """
    import pandas as pd

    measure = GaussianIntegration.from_arguments(**settings)
    measure.check(task)
    table = pd.DataFrame(measure.each(task, as_sequence(controllers), seed), columns=Found._fields)
    table.insert(0, "measure", measure.measure)
    table.insert(2, "shrinkage", measure.shrinkage)
    return table
