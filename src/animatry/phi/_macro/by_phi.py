"""The search of every subset's groups and boxes for the greatest IIT 3.0 Φ.

Any one cut bounds a grain's Φ from above. So every grain first gets the cut that is likeliest to
be its least, and only those whose bounds could still earn a place get more, the highest first.
"""

from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import pairwise
from math import comb
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Cost
from animatry.phi._macro import costs, integration
from animatry.phi._macro.cut_search import CutSearch
from animatry.phi._macro.grains import Grain
from animatry.phi._macro.layouts import (
    Layouts,
    boxings,
    census,
    grouped_boxings,
    groupings,
    joined,
)
from animatry.phi._macro.ranking import BestGrain, Findings, Request, leaders
from animatry.phi._macro.threads import spans, spread
from animatry.phi._macro.trials import Trials, new_trials
from animatry.phi.complexes import major_complex
from animatry.phi.effort import JOB_SECONDS
from animatry.phi.substrate import System, Units, UnreachableState, check_reachable, members
from animatry.phi.tpms import influences
from animatry.progress import Monitor

Numbers = NDArray[np.int64]
_LISTS = {"groups": groupings, "boxes": boxings, "both": grouped_boxings}
_ADVICE = "Search fewer units with nodes= (--nodes), or fewer steps"
_KEPT = 6  # Up to this many units, the list of candidates is small enough to keep.
_OUTRIGHT = 3  # Up to this many, bounding takes longer than trying every cut.
_LONGEST_JOB = 1.0  # seconds
_WIDTH = 8  # The fewest grains that go forward together.


class _Candidates(NamedTuple):
    """In order of their numbers of macro units."""

    layouts: Layouts
    trials: Trials
    sizes: Numbers


def search(
    network: System, over: str, steps: Units, factorise: bool, request: Request
) -> BestGrain:
    n = len(network.nodes)
    listing, counts, sure = _forecast(n, over, steps)

    def require(counts: tuple[float, ...], at_least: bool = False) -> None:
        cost = listing + _cost(n, counts, steps, request.top)
        what = f"the search of the grains of {n} units"
        request.budget.require(cost, what, _ADVICE, at_least=at_least)

    # Most groups are refused as dependent, and how many are left is cheap to find out.
    most = listing + _cost(n, counts, steps, request.top)
    slight = most.seconds < JOB_SECONDS and request.budget.allows(most)
    screened = not (slight or factorise or over == "boxes")
    if over != "groups" and not request.budget.allows(most) and _sparse(network):
        # So it is for boxes that some cut leaves as they are, which here most are.
        screened, sure = True, (0.0,) * len(counts)
    require(sure if screened else counts, at_least=screened)
    with Monitor("Grains", visible=request.progress) as monitor:
        race = _Race(network, over, steps, factorise, request.workers, monitor)
        if screened:
            require(race.screen())
        least = race.run(request.top, 0.4 if screened else 0.6)

    values = least / 1e6
    ranked = leaders(values, request.top)
    if not len(ranked):
        try:
            check_reachable(network)
        except UnreachableState:
            _major_phi(network, request)  # Which raises too, unless some subset is a complex.
    trials = race.trials.take(ranked)
    findings = Findings(
        partial(_grain, network.nodes, race.layouts.take(trials["row"]), trials),
        partial(_micro, network, request),
        partial(_analyse, network, request),
    )
    count = int(np.count_nonzero(least >= 0))
    omitted = tuple(network.omitted())
    return BestGrain("phi", network.labels, count, values[ranked], findings, averaged_out=omitted)


def _sparse(network: System) -> bool:
    """Whether some unit does not feed another."""
    feeds = influences(network.conditioned())
    if network.cm is not None:
        feeds &= network.cm[np.ix_(network.nodes, network.nodes)]
    return not (feeds | np.eye(len(feeds), dtype=np.bool_)).all()


class _Race:
    """A trial for every candidate."""

    def __init__(
        self,
        network: System,
        over: str,
        steps: Units,
        factorise: bool,
        workers: int | None,
        monitor: Monitor,
    ) -> None:
        from animatry.phi._macro.bench import Bench

        self._n = n = len(network.nodes)
        listed = (_kept_candidates if n <= _KEPT else _candidates)(n, over, steps)
        self.layouts, self.trials, self._sizes = listed.layouts, listed.trials.copy(), listed.sizes
        self._bench = Bench(network, self.layouts, factorise)
        self._steps, self._workers, self._monitor = steps, workers, monitor
        self._entrants = np.arange(len(self.trials))

    def screen(self) -> tuple[float, ...]:
        """Settle all that need no concepts, and count the rest by number of macro units."""
        self._advance(self._entrants, 0, 1, 0.2)
        self._entrants = np.flatnonzero(self.trials["turn"] < self.trials["stop"])
        return tuple(np.bincount(self._sizes[self._entrants], minlength=self._n + 1).tolist())

    def run(self, top: int | None, share: float) -> Numbers:
        """Each candidate's Φ in millionths if it earns a place, and otherwise no more than that.
        It is negative if there is none. The first round is this `share` of the progress."""
        least, turn, stop = (self.trials[name] for name in ("least", "turn", "stop"))
        every = 1 << self._n
        tries, width, left = every if self._n <= _OUTRIGHT or not top else 1, _WIDTH, 0.4
        self._advance(self._entrants, tries, 1, share)
        while (unfinished := (turn < stop) & (least > 0)).any():
            floor = _floor(least[~unfinished], top)
            chosen = np.flatnonzero(unfinished & (least >= floor))
            if not len(chosen):
                break
            # Until the ranking is full, only the highest bounds are worth more cuts.
            width = max(width, top or len(chosen))
            width *= 4 if floor > 1 else 2 if tries == every else 1
            chosen = np.sort(chosen[np.argsort(-least[chosen], kind="stable")[:width]])
            tries, left = min(4 * tries, every), 0.8 * left
            self._advance(chosen, tries, floor, left / 4)
        return np.where(unfinished, 0, least)

    def _advance(self, chosen: Numbers, tries: int, floor: int, share: float) -> None:
        jobs, seconds = [], 0.0
        ends = self._sizes[chosen].searchsorted(range(1, self._n + 2)).tolist()
        for m, (start, end) in enumerate(pairwise(ends), 1):
            if start < end:
                one = _seconds(self._n, m, self._steps, 1) / 2
                turns = min(tries, max(8, int(_LONGEST_JOB / one)))
                each, alike = _seconds(self._n, m, self._steps, turns), chosen[start:end]
                jobs += [(alike[span], m, turns, each) for span in spans(len(alike), each)]
                seconds += each * len(alike)

        def perform(job: tuple[Numbers, int, int, float]) -> None:
            alike, m, turns, each = job
            self._bench.advance(self.trials, alike, m, turns, floor)
            self._monitor.advance(share * each * len(alike) / seconds)

        spread(perform, jobs[::-1], seconds, self._workers)


def _grain(nodes: Units, layouts: Layouts, trials: Trials, place: int) -> Grain:
    mask, steps = int(trials["nodes"][place]), int(trials["steps"][place])
    return layouts.grain(place, members(mask, nodes), steps)


def _analyse(network: System, request: Request, grain: Grain) -> integration.MacroResult:
    cuts = CutSearch(network.part(grain.nodes), grain, True, request.budget)
    return integration.analyse(cuts, request)


def _micro(network: System, request: Request) -> float:
    with suppress(UnreachableState):
        return _major_phi(network, request)
    return 0.0


def _major_phi(network: System, request: Request) -> float:
    micro = network.tpm, network.state, network.cm, network.nodes
    return major_complex(
        *micro,
        labels=network.labels,
        progress=request.progress,
        workers=request.workers,
        hours=request.budget.hours,
        gigabytes=request.budget.gigabytes,
    ).phi


def _floor(finished: Numbers, top: int | None) -> int:
    """The least Φ, in millionths, that could still earn a place."""
    if top is None or len(finished) < top:
        return 1
    best = np.partition(finished, -top)[-top:]
    return max(1, int(min(best[0], best.max() - 1)))


def _kinds(size: int, over: str, steps: Units) -> list[tuple[str, Units]]:
    """The kinds of layout for a subset of this size, each with its numbers of steps."""
    kinds = [("groups", (1,)), ("boxes", steps), ("both", steps)]
    if over == "both":
        return kinds[:size]
    return [each for each in kinds if each[0] == over]


def _candidates(n: int, over: str, steps: Units) -> _Candidates:
    parts, blocks, start = [], [], 0
    for size in range(1, n + 1):
        masks = np.flatnonzero(np.bitwise_count(np.arange(1 << n)) == size).tolist()
        for kind, durations in _kinds(size, over, steps):
            parts.append(_LISTS[kind](size))
            rows = start + np.arange(len(parts[-1].on))
            blocks += [new_trials(mask, rows, each) for mask in masks for each in durations]
            start += len(rows)
    layouts, trials = joined(parts), np.concatenate(blocks)
    sizes = layouts.sizes()[trials["row"]]
    order = np.argsort(sizes, kind="stable")
    return _Candidates(layouts, trials[order], sizes[order])


_kept_candidates = lru_cache(maxsize=16)(_candidates)


@lru_cache(maxsize=64)
def _forecast(n: int, over: str, steps: Units) -> tuple[Cost, tuple[float, ...], tuple[float, ...]]:
    """The cost of listing and setting up the candidates; the counts, by number of macro units, of
    those that may have Φ; and of those among them that cannot be dependent."""
    counts, sure, listed, seconds = np.zeros(n + 1), np.zeros(n + 1), 0.0, 0.0
    for size in range(1, n + 1):
        for kind, durations in _kinds(size, over, steps):
            found = comb(n, size) * np.array(census(size, kind))
            listed += (own := len(durations) * found.sum())
            seconds += own * (costs.outline_seconds(size) + costs.tpm_seconds(size))
            # Boxes that run for one step are seen at once to have no Φ.
            found *= sum(kind == "groups" or each > 1 for each in durations)
            counts[: size + 1] += found
            safe = size + 1 if kind == "boxes" else 2
            sure[:safe] += found[:safe]
    return Cost(seconds, (180 + 12 * n) * listed), (*counts.tolist(),), (*sure.tolist(),)


@lru_cache(maxsize=64)
def _cost(n: int, counts: tuple[float, ...], steps: Units, top: int | None) -> Cost:
    """To bound so many candidates of each number of macro units, and to finish the leaders."""
    seconds, places = 0.0, top or sum(counts)
    largest = max((m for m, count in enumerate(counts) if count), default=1)
    for m in range(largest, 0, -1):
        finished = min(places, counts[m])
        seconds += counts[m] * _seconds(n, m, steps, 1) + finished * _seconds(n, m, steps, 1 << n)
        places -= finished
    return Cost(seconds, costs.size(n, largest))


@cache
def _seconds(n: int, m: int, steps: Units, tries: int) -> float:
    """For so many cuts of one grain, in boxes of even sizes."""
    if not tries:
        return costs.outline_seconds(n) + costs.tpm_seconds(n)
    sizes = [(n + box) // m for box in range(m)]
    tpm = sum(costs.tpm_seconds(n, sizes * (each > 1), each) for each in steps) / len(steps)
    return (1 + tries) * (tpm + costs.structure_seconds(m))
