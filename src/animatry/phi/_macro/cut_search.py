"""The search through the micro cuts of one system at one grain."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Budget, Cost
from animatry.phi._iit3.severed import Cut
from animatry.phi._macro import costs
from animatry.phi._macro.grains import Grain
from animatry.phi._macro.layouts import layout
from animatry.phi._macro.threads import spans, spread
from animatry.phi._macro.trials import DEPENDENT, UNREACHABLE_MICRO, Trials, new_trials
from animatry.phi.substrate import System, members
from animatry.progress import Advance

ADVICE = "Use fewer macro units or steps, or fewer micro units with nodes= (--nodes)"
_LONGEST_OUTLINE = 2.0  # seconds
_FIRST = np.zeros(1, np.int64)


class DependentUnits(ValueError):
    """The macro units are not independent given their present state, as IIT requires."""


class CutSearch:
    """The macro system and the `cost` are known at once, and a system that has no Φ is refused.

    Args:
        every: Whether `distances` will be wanted, and not just the `least`.
    """

    def __init__(
        self, micro: System, grain: Grain, factorise: bool, budget: Budget, *, every: bool = False
    ) -> None:
        self.micro, self.grain = micro, grain
        self._n, self._m, self._each, size = _extent(grain)
        self._cuts = (1 << self._n) - 2
        what = f"Φ of {self._n} units as {self._m} macro units"
        self.cost, outline = Cost(1e-4 + 2**self._n * self._each, size), Cost(self._each, size)
        # One cut's worth of work shows whether the rest is needed, if a refusal can wait for it.
        if every or outline.seconds > _LONGEST_OUTLINE or not budget.allows(outline):
            budget.require(self.cost, what, ADVICE)

        from animatry.phi._macro.bench import Bench

        self._bench = Bench(micro, layout(grain), factorise)
        self._whole = new_trials((1 << self._n) - 1, _FIRST, grain.steps)
        self._outline = self._whole.copy()
        self._tpm = self._bench.advance(self._outline, _FIRST, self._m, 0, 1)
        least = self._outline["least"][0]
        if least == DEPENDENT:
            raise DependentUnits(
                f"the groups {', '.join(self.macro().labels)} are not independent given their "
                "present state, as IIT requires. To keep each one's marginals, use "
                "factorise=True (--factorise)"
            )
        if least < 0:
            raise (micro if least == UNREACHABLE_MICRO else self.macro()).unreachable()
        self.cost = self.cost if least else outline
        budget.require(self.cost, what, ADVICE)

    def macro(self) -> System:
        units = tuple(range(self._m))
        state = tuple(int(self._outline["state"][0]) >> unit & 1 for unit in units)
        return System(self._tpm, state, units, None, self.grain.labels(self.micro.labels))

    def cut(self, mask: int) -> Cut:
        return Cut(members(mask, self.micro.nodes), members(~mask, self.micro.nodes))

    def least(self, workers: int | None, advance: Advance) -> tuple[float, int, bool]:
        """Φ, the mask of its cut's senders or else 0, and whether a tie could change it."""
        if self._outline["least"][0]:
            trials = self._run(workers, advance, _FIRST[:0])
        else:
            trials = self._outline
            advance(1)
        least, mask = min(zip(trials["least"].tolist(), trials["cut"].tolist(), strict=True))
        return least / 1e6, mask, min(trials["doubt"].tolist()) <= least + 1

    def distances(self, workers: int | None, advance: Advance) -> NDArray[np.int64]:
        """In millionths, by the mask of the cut's senders."""
        distances = np.zeros(1 << self._n, np.int64)
        self._run(workers, advance, distances)
        return distances

    def _run(self, workers: int | None, advance: Advance, distances: NDArray[np.int64]) -> Trials:
        """Share the cuts out among trials, which stop at 0 unless they are to fill `distances`."""
        jobs = spans(self._cuts, self._each, self._each + costs.outline_seconds(self._n))
        trials, floor = self._whole.repeat(len(jobs)), int(not len(distances))
        trials["turn"], trials["stop"] = [job.start for job in jobs], [job.stop for job in jobs]

        def perform(job: int) -> None:
            if trials["least"][job] >= floor:
                self._bench.advance(trials, _FIRST + job, self._m, self._cuts, floor, distances)
            advance((jobs[job].stop - jobs[job].start) / self._cuts)

        if jobs:
            perform(0)
        if len(jobs) > 1:
            # The first job had the likeliest cuts, and sets a ceiling for the rest.
            trials["least"], trials["cut"] = trials["least"][0], trials["cut"][0]
            spread(perform, range(1, len(jobs)), self._cuts * self._each, workers)
        return trials


@lru_cache(maxsize=64)
def _extent(grain: Grain) -> tuple[int, int, float, float]:
    """The numbers of micro and macro units, the seconds for one cut, and the bytes."""
    n, m = len(grain.nodes), len(grain.members())
    each = costs.tpm_seconds(n, (len(box.units) for box in grain.boxes), grain.steps)
    return n, m, each + costs.structure_seconds(m), costs.size(n, m)
