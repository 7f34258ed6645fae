"""Internal state predictability (Kwon and Choe 2008): how well a unit's past foretells it."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from pydantic import Field

from animatry.engine import Task, record
from animatry.engine.episodes import Seed
from animatry.lanes.cache import kernel
from animatry.measures.measure import Measure, as_sequence

if TYPE_CHECKING:
    import pandas as pd

Floats = NDArray[np.float64]
_ROUNDING = 1e-6  # of a unit's size: float32 alone moves it by less
_SPAN = (0.1, 0.9)  # which a sigmoid can reach
_MOST_EPISODES = 1000


class Predictability(Measure):
    """The percentage of its next values that a small network learns to foretell from a hidden
    unit's last few, as the mean over the units.

    A unit that is at rest in the windows that test it is left out, and `_units` counts the others.
    With none, or with too few windows, the result is NaN. `_windows` says how many were used.
    """

    suffixes = ("", "_units", "_windows")
    results_version = 3

    past: int = Field(4, ge=1, le=1000)
    """How many past values the next is foretold from. Together with that next value, they make a
    window."""
    hidden: int = Field(3, ge=1, le=1000)
    """The number of hidden neurons in the predictor, which is the small network that learns."""
    updates: int = Field(100_000, ge=1, le=100_000_000)
    """How many steps of online backpropagation train the predictor. They cycle through the training
    windows."""
    rate: float = Field(0.2, gt=0, le=100)
    """The learning rate of those steps."""
    training: int = Field(3000, ge=1, le=10_000_000)
    """How many windows, from the first on, train the predictor."""
    testing: int = Field(1000, ge=1, le=10_000_000)
    """How many of the windows that follow test it. If there are too few for both, they are shared
    in the same ratio."""
    least_windows: int = Field(100, ge=3)
    """The result is NaN if there are fewer windows than this, unless no more were asked for."""
    tolerance: float = Field(0.1, gt=0, le=1)
    """A prediction is right if it errs by less than this share of the tested values' range."""
    rescale: bool = True
    """Whether each unit's values are first stretched to span 0.1 to 0.9, so that their scale does
    not matter. If not, as in the paper, a unit that leaves 0 to 1 makes the result NaN."""
    at_rest: float = Field(0.01, ge=0, lt=1)
    """A unit has come to rest if its tested values span no more than this share of all its values.
    With 0, as in the paper, only a constant is left out, and a unit that settles scores about 0."""
    episodes: int | None = Field(None, ge=1, le=1_000_000)
    """How many episodes are recorded. By default there are enough to give all the windows, if none
    ends early. A task that lists its cases runs them all, and gives its windows in a random order
    of the cases."""

    def check(self, task: Task) -> None:
        if task.duration <= self.past:
            raise ValueError(
                f"predictability needs episodes of more than {self.past} steps, and this task's "
                f"have {task.duration}"
            )

    def __call__(self, task: Task, networks: Any, seed: Seed) -> Floats:
        enough = math.ceil((self.training + self.testing) / (task.duration - self.past))
        episodes = task.cases or self.episodes or min(enough, _MOST_EPISODES)
        # Cases are listed kind by kind, so the first would not be a fair sample of them.
        order = np.random.default_rng(seed).permutation(episodes) if task.cases else slice(None)
        rows = []
        for one in as_sequence(networks):
            activity = record(task, [one], episodes=episodes, seed=seed, workers=1).activity[0]
            activity = activity[order]
            if activity.ndim == 4:  # each clone's life is a trial
                activity = np.concatenate(activity.swapaxes(1, 2))
            units, windows = self.of_units(activity[..., one.inputs + one.outputs :], seed)
            known = units[~np.isnan(units)]
            rows.append((known.mean() if len(known) else np.nan, len(known), windows))
        return np.array(rows, float).reshape(-1, 3)

    def of_units(self, activity: Floats, seed: Seed = 0) -> tuple[Floats, int]:
        """Each unit's percentage, and the windows used, from (trials, steps, units) activity in
        which NaN marks the steps after a trial's end. No window spans two trials."""
        found, wanted = np.full(activity.shape[-1], np.nan), self.training + self.testing
        if activity.shape[1] <= self.past or not len(found):
            return found, 0
        every = sliding_window_view(activity, self.past + 1, axis=1)
        ended = np.isnan(activity).any(axis=-1)
        trials, steps = np.nonzero(~sliding_window_view(ended, self.past + 1, axis=1).any(axis=-1))
        windows = every[trials[:wanted], steps[:wanted]].astype(float)
        count, split = len(windows), max(1, len(windows) * self.training // wanted)
        if count < min(self.least_windows, wanted):
            return found, count
        if not self.rescale and (windows.min() < 0 or windows.max() > 1):
            return found, count
        # Every unit's predictor starts alike, so that the units' order does not matter.
        rng = np.random.default_rng(seed)
        first = rng.uniform(-0.5, 0.5, (self.hidden, self.past + 1))
        second = rng.uniform(-0.5, 0.5, self.hidden + 1)
        for unit, own in enumerate(windows.swapaxes(0, 1)):
            if not np.isfinite(own).all() or self._rests(own, own[split:, -1]):
                continue
            own = np.interp(own, (own.min(), own.max()), _SPAN) if self.rescale else own.copy()
            guesses = _foretold(own, split, first.copy(), second.copy(), self.updates, self.rate)
            truth = own[split:, -1]
            found[unit] = 100 * np.mean(abs(guesses - truth) < self.tolerance * np.ptp(truth))
        return found, count

    def _rests(self, every: Floats, tested: Floats) -> bool:
        least = max(_ROUNDING * abs(tested).max(), self.at_rest * np.ptp(every))
        return bool(np.ptp(tested) <= least)


@kernel
def _foretold(
    windows: Floats, split: int, first: Floats, second: Floats, updates: int, rate: float
) -> Floats:
    """Learn from the windows before `split`, then guess the last value of each of the rest.

    Both layers are sigmoid, and each neuron's last weight is its bias.
    """
    hidden, past = len(first), windows.shape[1] - 1
    inner, guesses = np.empty(hidden), np.empty(len(windows) - split)
    for turn in range(updates + len(guesses)):
        row = turn % split if turn < updates else split + turn - updates
        total = second[hidden]
        for j in range(hidden):
            drive = first[j, past]
            for i in range(past):
                drive += first[j, i] * windows[row, i]
            inner[j] = 1 / (1 + math.exp(-drive))
            total += second[j] * inner[j]
        guess = 1 / (1 + math.exp(-total))
        if turn >= updates:
            guesses[turn - updates] = guess
            continue
        push = rate * (windows[row, past] - guess) * guess * (1 - guess)
        for j in range(hidden):
            back = push * second[j] * inner[j] * (1 - inner[j])
            second[j] += push * inner[j]
            for i in range(past):
                first[j, i] += back * windows[row, i]
            first[j, past] += back
        second[hidden] += push
    return guesses


def predictability(
    task: Task, controllers: Any, *, seed: Seed = 0, **settings: Any
) -> "pd.DataFrame":
    """A row for each controller, with the settings and columns that `Predictability` describes."""
    import pandas as pd

    measure = Predictability.from_arguments(**settings)
    measure.check(task)
    return pd.DataFrame(measure(task, controllers, seed), columns=measure.columns("isp"))
