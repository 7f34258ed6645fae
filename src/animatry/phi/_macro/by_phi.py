"""The search of every subset's groups and boxes for the greatest IIT 3.0 Φ.

Any one cut bounds a grain's Φ from above. So every grain first gets the cut that is likeliest to
be its least, and only those whose bounds could still earn a place get more, the highest first.
"""

from contextlib import suppress
from functools import cache, lru_cache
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
from animatry.phi._macro.threads import JOB_SECONDS, spans, spread
from animatry.phi._macro.trials import Trials, new_trials
from animatry.phi.complexes import major_complex
from animatry.phi.substrate import System, Units, UnreachableState, check_reachable
from animatry.progress import Monitor

Numbers = NDArray[np.int64]
_LISTS = {"groups": groupings, "boxes": boxings, "both": grouped_boxings}
_ADVICE = "Search fewer units with nodes= (--nodes), or fewer steps"
_KEPT = 6  # Up to this many units, the list of candidates is small enough to keep.
_OUTRIGHT = 3  # Up to this many, bounding takes longer than trying every cut.
_WIDTH = 8  # The fewest grains that go forward together.


class _Candidates(NamedTuple):
    """In order of their numbers of macro units."""

    layouts: Layouts
    trials: Trials
    sizes: Numbers


def search(
    network: System, over: str, steps: Units, factorise: bool, request: Request
) -> BestGrain:
    n, budget = len(network.nodes), request.budget
    what = f"the search of the grains of {n} units"
    listing, counts, sure = _forecast(n, over, steps)
    whole = listing + _cost(n, counts, steps, request.top)
    # Most groups are refused as dependent, and how many are left is cheap to find out.
    screened = not (factorise or over == "boxes" or (whole.seconds < 1 and budget.allows(whole)))
    budget.require(
        listing + _cost(n, sure, steps, request.top) if screened else whole, what, _ADVICE
    )

    from animatry.phi._macro.bench import Bench

    layouts, trials, sizes = (_kept_candidates if n <= _KEPT else _candidates)(n, over, steps)
    bench, trials = Bench(network, layouts, factorise), trials.copy()
    least, turn, stop = trials["least"], trials["turn"], trials["stop"]

    def advance(chosen: Numbers, tries: int, floor: int, work: float) -> None:
        jobs, seconds = [], 0.0
        ends = sizes[chosen].searchsorted(range(1, n + 2)).tolist()
        for m in range(1, n + 1):
            if len(alike := chosen[ends[m - 1] : ends[m]]):
                each = _seconds(n, m, steps, tries)
                turns = max(1, min(tries, int(20 * JOB_SECONDS / costs.structure_seconds(m))))
                jobs += [
                    (alike[span], m, tries and turns, each) for span in spans(len(alike), each)
                ]
                seconds += each * len(alike)

        def perform(job: tuple[Numbers, int, int, float]) -> None:
            alike, m, turns, each = job
            bench.advance(trials, alike, m, turns, floor)
            monitor.advance(work * each * len(alike) / seconds)

        spread(perform, jobs[::-1], seconds, request.workers)

    with Monitor("Grains", visible=request.progress) as monitor:
        chosen = np.arange(len(trials))
        if screened:
            advance(chosen, 0, 1, 0.2)
            chosen = np.flatnonzero(turn < stop)
            left = tuple(np.bincount(sizes[chosen], minlength=n + 1).tolist())
            budget.require(listing + _cost(n, left, steps, request.top), what, _ADVICE)
        tries, width, work = 1 << n if n <= _OUTRIGHT or not request.top else 1, _WIDTH, 0.4
        advance(chosen, tries, 1, 0.6 - 0.2 * screened)
        while (unfinished := (turn < stop) & (least > 0)).any():
            floor = _floor(least[~unfinished], request.top)
            chosen = np.flatnonzero(unfinished & (least >= floor))
            if not len(chosen):
                least[unfinished] = 0  # They are candidates, but have no place.
                break
            # Until the ranking is full, only the highest bounds are worth more cuts.
            width = max(width, request.top or len(chosen))
            width *= 4 if floor > 1 else 2 if tries == 1 << n else 1
            chosen = np.sort(chosen[np.argsort(-least[chosen], kind="stable")[:width]])
            tries, work = min(4 * tries, 1 << n), 0.8 * work
            advance(chosen, tries, floor, work / 4)

    def grain(number: int) -> Grain:
        mask, row, duration = trials[number].tolist()[:3]
        nodes = tuple(unit for bit, unit in enumerate(network.nodes) if mask >> bit & 1)
        return layouts.grain(row, nodes, duration)

    def analyse(chosen: Grain) -> integration.MacroResult:
        cuts = CutSearch(network.part(chosen.nodes), chosen, True, budget)
        return integration.analyse(cuts, request.workers, request.progress)

    def micro() -> float:
        with suppress(UnreachableState):
            return _micro_phi(network, request)
        return 0.0

    values = least / 1e6
    ranked = leaders(values, request.top)
    if not len(ranked):
        try:
            check_reachable(network)
        except UnreachableState:
            _micro_phi(network, request)  # Which raises too, unless some subset is a complex.
    count = int(np.count_nonzero(least >= 0))
    findings = Findings(grain, micro, analyse)
    return BestGrain("phi", network.labels, count, values[ranked], ranked, findings)


def _micro_phi(network: System, request: Request) -> float:
    tpm, state, cm, nodes = network.tpm, network.state, network.cm, network.nodes
    return major_complex(
        tpm, state, cm, nodes, labels=network.labels, progress=request.progress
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
    """The cost of listing and setting up the candidates; their counts by number of macro units;
    and the counts of those that cannot be dependent."""
    counts, sure, seconds = np.zeros(n + 1), np.zeros(n + 1), 0.0
    for size in range(1, n + 1):
        for kind, durations in _kinds(size, over, steps):
            found = comb(n, size) * len(durations) * np.array(census(size, kind))
            counts[: size + 1] += found
            safe = size + 1 if kind == "boxes" else 2
            sure[:safe] += found[:safe]
            seconds += found.sum() * (costs.outline_seconds(size) + costs.tpm_seconds(size))
    return Cost(seconds, (180 + 12 * n) * counts.sum()), (*counts.tolist(),), (*sure.tolist(),)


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
