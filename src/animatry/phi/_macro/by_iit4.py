"""The search for IIT 4.0's intrinsic units, and for the complexes that they form.

A set of micro units is admissible as a macro unit if, as a system, it is more integrated than
anything that can be built within it. Smaller sets are settled first, because they add to that.
"""

from functools import cache, partial
from itertools import combinations
from math import comb

import numpy as np

from animatry.budget import Cost
from animatry.phi._iit4.candidate import ties
from animatry.phi._macro import intrinsic
from animatry.phi._macro.grains import Grain, IntrinsicUnit
from animatry.phi._macro.pool import Pool, count_maps, decode, map_value, score_systems
from animatry.phi._macro.ranking import BestGrain, Findings, Request, leaders
from animatry.phi._macro.threads import spans, spread
from animatry.phi._subsets import Ints
from animatry.phi.quantities import IIT4
from animatry.phi.substrate import System, Units, check_reachable, state_number
from animatry.phi.tpms import Floats
from animatry.progress import Monitor

_ADVICE = "Search fewer units with nodes= (--nodes), or lower largest= (--largest)"


def search(network: System, largest: int, request: Request) -> BestGrain:
    what = f"the search for intrinsic units among {len(network.nodes)}"
    least = _least_cost(len(network.state), len(network.nodes))
    request.budget.require(least, what, _ADVICE, at_least=True)
    census = _Census(network, request)
    for size, footprints in enumerate(_footprints(network.nodes), 1):
        # The pool is known only by degrees, so the estimate rises with it.
        if size > 2 and size <= largest + 1 and len(network.nodes) > 4:
            request.budget.require(census.cost(), what, _ADVICE, at_least=size <= largest)
        census.score(footprints)
        if 1 < size <= largest:
            census.admit(footprints)

    scores = census.scores
    values = np.concatenate(list(scores.values()))
    counts = list(map(len, scores.values()))
    footprints_of, starts = np.repeat(list(scores), counts), np.cumsum([0, *counts])

    ranked, complexes = leaders(values, request.top), _complexes(values, footprints_of)
    listed = np.concatenate((ranked, complexes))
    numbers = listed - starts[starts.searchsorted(listed, "right") - 1]
    findings = Findings(
        partial(_grain, census.pool, footprints_of[listed].tolist(), numbers.tolist()),
        partial(max, 0.0, float(values[starts[:-1]].max())),
        partial(_analyse, network, request),
    )
    return BestGrain(
        "iit4",
        network.labels,
        int(np.count_nonzero(values >= 0)),
        values[ranked],
        findings,
        tuple(map(_units, census.sets[len(network.nodes) :])),
        tuple(values[complexes].tolist()),
    )


def _grain(pool: Pool, footprints: list[int], numbers: list[int], place: int) -> Grain:
    sets, rows = pool.sets.tolist(), np.empty((footprints[place].bit_count(), 2), np.int64)
    sizes, units = [members.bit_count() for members in sets], []
    for entry, kind in rows[
        : decode(pool, sizes, footprints[place], numbers[place], rows)
    ].tolist():
        size = sizes[entry]
        table = (map_value(size, kind, state, state.bit_count()) for state in range(1 << size))
        units.append(IntrinsicUnit(_units(sets[entry]), 1, tuple(table)))
    return Grain(_units(footprints[place]), units=tuple(units))


def _analyse(network: System, request: Request, grain: Grain) -> intrinsic.IntrinsicResult:
    with Monitor(IIT4.title, visible=request.progress) as monitor:
        return intrinsic.analyse([network], grain, IIT4, request, monitor.advance)


class _Census:
    """The pool so far, and in `scores` the φ_s of each system on each footprint so far."""

    def __init__(self, network: System, request: Request) -> None:
        self._network, self._request = network, request
        state = state_number(network.state)
        self._arrays = network.tpm, check_reachable(network).prod(axis=1), state
        self.sets = [1 << unit for unit in network.nodes]
        self.pool = Pool(np.array(self.sets), np.ones(len(network.tpm), np.int64))
        self.scores: dict[int, Floats] = {}
        self._most = {0: 0.0}  # The greatest φ_s on a footprint or within it.

    def score(self, footprints: Units) -> None:
        """Score the systems that the pool makes on footprints of one size."""
        ways = self.pool.ways
        for footprint in footprints:
            ways[footprint] = sum(
                count_maps(units.bit_count()) * ways[footprint ^ units]
                for units in self._openings(footprint)
            )
            self.scores[footprint] = np.empty(ways[footprint])
        self._fill([(footprint, 0) for footprint in footprints])

    def admit(self, footprints: Units) -> None:
        """Add to the pool each of these sets that beats every system within it."""
        admitted = []
        for footprint in footprints:
            micro, *others = self.scores[footprint].tolist()
            parts = (footprint ^ 1 << unit for unit in _units(footprint))
            rival = max(0.0, *others, *map(self._within, parts))
            if micro > rival and not ties(micro, rival):
                maps, start = count_maps(footprint.bit_count()), len(others) + 1
                self.scores[footprint] = np.concatenate((self.scores[footprint], np.empty(maps)))
                self.pool.ways[footprint] += maps
                admitted.append((footprint, start))
        if admitted:
            self.sets += [footprint for footprint, _ in admitted]
            self.pool = Pool(np.array(self.sets), self.pool.ways)
            self._fill(admitted)

    def cost(self) -> Cost:
        """Of the whole search, if no more sets are admitted."""
        n, k = len(self._network.state), len(self._network.nodes)
        by_units, seconds, count = {0: np.eye(k + 1)[0]}, 0.0, 0.0
        for size, footprints in enumerate(_footprints(self._network.nodes), 1):
            each = np.array([_system_seconds(size, m) for m in range(k + 1)])
            for footprint in footprints:
                by_units[footprint] = ways = np.zeros(k + 1)
                for units in self._openings(footprint):
                    ways[1:] += count_maps(units.bit_count()) * by_units[footprint ^ units][:-1]
                seconds += ways @ each + self._table_seconds(footprint)
                count += ways.sum()
        return Cost(seconds, 64 * count + _least_cost(n, k).size)

    def _openings(self, footprint: int) -> list[int]:
        """The sets of the pool that can hold the footprint's lowest unit."""
        lowest = footprint & -footprint
        return [units for units in self.sets if units & lowest and not units & ~footprint]

    def _within(self, footprint: int) -> float:
        if footprint not in self._most:
            parts = (footprint ^ 1 << unit for unit in _units(footprint))
            self._most[footprint] = max(*self.scores[footprint].tolist(), *map(self._within, parts))
        return self._most[footprint]

    def _table_seconds(self, footprint: int) -> float:
        sizes = (units.bit_count() for units in self.sets if not units & ~footprint)
        work = sum(count_maps(size) * (3 + (1 << size)) for size in sizes)
        return 2e-9 * work * len(self._network.tpm)

    def _fill(self, tails: list[tuple[int, int]]) -> None:
        """Score each footprint's systems from a number on."""
        size = tails[0][0].bit_count()
        each = _system_seconds(size, size - (size > 4))
        jobs = [
            (footprint, start + span.start, self.scores[footprint][start:][span])
            for footprint, start in tails
            for span in spans(len(self.scores[footprint]) - start, each)
        ]
        count = sum(len(out) for _, _, out in jobs)

        def perform(job: tuple[int, int, Floats]) -> None:
            score_systems(*self._arrays, self.pool, *job)
            monitor.advance(len(job[2]))

        title = f"Systems on {size} micro units"
        with Monitor(title, count, visible=self._request.progress) as monitor:
            spread(perform, jobs, count * each, self._request.workers)


def _complexes(values: Floats, footprints: Ints) -> Ints:
    """The systems that beat all that overlap them, even those that are themselves beaten."""
    order = np.argsort(-values)[: np.count_nonzero(values > 0)]
    values, footprints = values[order], footprints[order]
    above = np.bitwise_or.accumulate(np.concatenate(([0], footprints)))[:-1]
    found = []
    for place in np.flatnonzero(footprints & above == 0).tolist():
        phi_s = float(values[place])
        rivals = values[place + 1 :][footprints[place + 1 :] & footprints[place] != 0]
        if not (len(rivals) and ties(phi_s, rivals[0])):
            found.append((-round(phi_s, 11), order[place]))
    return np.array([number for _, number in sorted(found)], np.int64)


@cache
def _units(mask: int) -> Units:
    return tuple(unit for unit in range(mask.bit_length()) if mask >> unit & 1)


@cache
def _footprints(nodes: Units) -> list[Units]:
    """The masks of the non-empty subsets, by size."""
    bits = [1 << unit for unit in nodes]
    return [tuple(map(sum, combinations(bits, size + 1))) for size in range(len(nodes))]


@cache
def _system_seconds(size: int, m: int) -> float:
    """For one system of m macro units on `size` micro units."""
    return 1e-6 + 3e-9 * m * 2.0**size + 8e-5 * 3.0 ** (m - 6)


@cache
def _least_cost(n: int, k: int) -> Cost:
    """To search k of a network's n units, if no set is admissible."""
    each = (3e-5 + _system_seconds(size, size) + 1e-8 * size * 2.0**n for size in range(k + 1))
    return Cost(sum(comb(k, size) * time for size, time in enumerate(each)), 16 * 4.0**k)
