"""What an IIT 3.0 analysis is expected to take.

The search drops most of its work by bounds, so its time depends on the TPM as well as on the
wiring. A short search is simply run, and a long one is judged from some of its mechanisms. Work is
counted and never timed, so an estimate is the same on every machine.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from animatry.budget import Budget, Cost
from animatry.phi._iit3.cuts import Search
from animatry.phi._iit3.search import BOUND, run
from animatry.phi._iit3.sizes import mechanism_seconds, room
from animatry.phi._iit3.workspace import ALLOWED, CUT, ENDLESS, ON_MARGINALS, SPENT, TURN
from animatry.phi._subsets import Floats
from animatry.phi.effort import MODEST
from animatry.phi.quantities import FEWER_UNITS, IIT3
from animatry.phi.substrate import System, UnreachableState
from animatry.progress import ignore

_TRIAL = 0.25  # The seconds that an estimate may spend on the whole search, and on mechanisms.
_SAMPLE = 32  # mechanisms
_HOPELESS = 1e6  # seconds. Beyond, an order of magnitude is estimate enough.
_MOST_PROBED = 5e8  # bytes


class _Pace(NamedTuple):
    unfolding: float  # The seconds to find the concepts.
    concepts: float  # The share of the mechanisms that are concepts.
    effects: float  # The seconds to find the effects under one cut.


def require(system: System, budget: Budget, *, cuts: bool = True, times: int = 1) -> None:
    """Refuse Φ, or else the concepts found so many times over, unless that fits the budget."""
    if not IIT3.surely_within(budget, n := len(system.nodes)):
        once = cost(system, cuts=cuts)
        what = f"the {IIT3.title if cuts else 'concepts'} of {n} units"
        budget.require(replace(once, seconds=times * once.seconds), what, FEWER_UNITS)


def cost(system: System, *, cuts: bool = True) -> Cost:
    """The CPU time and memory for Φ, or without `cuts` for the concepts alone."""
    n = len(system.nodes)
    reading = Cost(6e-5 + 1e-8 * n * 2.0**n, 24.0 * n * 2.0**n)
    try:
        search = Search.of(system, MODEST)
    except UnreachableState:
        return reading
    if cuts and search.why_zero():
        return reading
    size = sum(room(search.layout))
    seconds = extrapolated(search) if cuts else _pace(search).unfolding
    if cuts and seconds < 4 * _TRIAL and size < _MOST_PROBED:
        search.model.counters[ALLOWED] = 1e9 * _TRIAL
        search.verdict(ignore)
        spent = search.model.counters[SPENT] / 1e9
        seconds = spent if spent <= _TRIAL else max(seconds, 1.5 * _TRIAL)
    return replace(reading + Cost(float(seconds)), size=reading.size + size)


def extrapolated(search: Search) -> float:
    """The time of the whole search. Every cut has its effects found. Then some share of the cuts
    have their causes found too, which is greater where units are densely wired and noisy, and
    where more mechanisms are concepts. That share is a fit to runs of 6 to 12 units."""
    unsampled = _whole_search(search, _usual_pace(search))
    if unsampled > _HOPELESS and _rich_in_concepts(search):
        return unsampled
    return _whole_search(search, _pace(search))


def _whole_search(search: Search, pace: _Pace) -> float:
    density = np.bitwise_count(search.inputs).mean() / search.n
    noise = 4 * (search.tpm * (1 - search.tpm)).mean()
    share = 0.1 * pace.concepts**1.3 * density**3 * np.exp(1.8 * noise)
    return float(2 * pace.unfolding + len(search.cuts) * (pace.effects + share * pace.unfolding))


def _pace(search: Search) -> _Pace:
    typical = mechanism_seconds(search.layout)[1:]
    order = typical.argsort(kind="stable")
    count = min(_SAMPLE, len(typical), int(_TRIAL * len(typical) / search.typical))
    while count >= 3:
        chosen = order[(2 * np.arange(count) + 1) * len(order) // (2 * count)]
        sample = search.only(search.layout.mechanisms[1 + chosen].tolist())
        if sum(room(sample.layout)) <= _MOST_PROBED:
            return _pace_of(sample, typical[chosen], search)
        count //= 2
    return _usual_pace(search)


def _rich_in_concepts(search: Search) -> bool:
    """Whether a few of the quicker mechanisms all are concepts, as the usual pace supposes. One of
    the slowest could alone keep a refusal waiting for seconds."""
    typical = mechanism_seconds(search.layout)[1:]
    chosen = typical.argsort(kind="stable")[np.arange(1, 4) * len(typical) // 16]
    sample = search.only(search.layout.mechanisms[1 + chosen].tolist())
    if typical[chosen].sum() > _TRIAL or sum(room(sample.layout)) > _MOST_PROBED:
        return False
    return int(np.count_nonzero(sample.unfold().model.intact["phi"])) == len(chosen)


def _usual_pace(search: Search) -> _Pace:
    # Samples show that with many inputs a unit, the flows of exact distances outgrow the rest.
    flows = 1.6 ** max(float(np.bitwise_count(search.inputs).mean()) - 7, 0)
    return _Pace(flows * search.typical, 1.0, 2e-8 * _halves(search))


def _pace_of(sample: Search, typical: Floats, search: Search) -> _Pace:
    counters = sample.model.counters
    counters[ALLOWED] = 2e9 * _TRIAL
    sample.unfold()
    done = min(int(counters[TURN]), len(typical))  # They are taken from the last.
    # Mechanisms share the marginals of their parts, so a sample has more than its share of those.
    own = (counters[SPENT] - counters[ON_MARGINALS]) / 1e9 / typical[-done:].sum()
    concepts = (np.count_nonzero(sample.model.intact["phi"]) + 0.5) / (done + 0.5)

    cuts = np.zeros(_SAMPLE, CUT)
    cuts["mask"] = 1 + np.arange(_SAMPLE) * 2654435761 % len(search.cuts)  # Well scattered.
    counters[[TURN, SPENT, ALLOWED]] = 0, 0, ENDLESS
    run(sample.model, cuts, BOUND)
    effects = counters[SPENT] / 1e9 / _SAMPLE * _halves(search) / _halves(sample)
    return _Pace(search.typical * (own + 0.1), concepts, effects)


def _halves(search: Search) -> float:
    """The work on effects grows with the ways in which each mechanism can be split."""
    return float((8 + 2.0 ** np.bitwise_count(search.layout.mechanisms)).sum())
