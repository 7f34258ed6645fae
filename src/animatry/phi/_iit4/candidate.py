"""One system's specified states, its minimum partition, and φ_s."""

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import and_
from typing import Any, NamedTuple

from animatry.phi._iit4.partitions import lossless_split, minimum_cut
from animatry.phi._iit4.sets import CAUSE, EFFECT, TOLERANCE
from animatry.phi._iit4.sides import Sides, sides
from animatry.phi._iit4.whole import cut_losses, inputs, specify_system
from animatry.phi._subsets import Floats, Ints
from animatry.phi.effort import Effort
from animatry.phi.substrate import System
from animatry.progress import Advance

_UNITS_A_JOB = 9  # A job tries the heard sets that agree on all but this many units.
_UNITS_SCREENED = 7  # From here on, a look at the simplest cuts costs little beside the search.
_UNITS_ALONE = 11  # Up to here, one state's search is a single job.


class Partition(NamedTuple):
    phi: float = 0.0
    size: int = 1
    blocks: Ints | None = None  # As `minimum_cut` gives them; None if there was no search.


class Specified(NamedTuple):
    """A state that the system specifies on one side, with that side's minimum partition."""

    state: int
    information: float
    selectivity: float
    partition: Partition


def ties(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def weaker(first: Partition, second: Partition) -> Partition:
    """The one that loses less for each connection, or if they tie, more in all."""
    by_first, by_second = first.phi / first.size, second.phi / second.size
    if by_first and by_second and ties(by_first, by_second):
        return first if first.phi >= second.phi else second
    return first if by_first <= by_second else second


def losses(both: Sides, row: list[float]) -> Floats:
    """`cut_losses` for a row of `specify_system`."""
    (side, state, _, selectivity), (cause, effect, sizes, present) = row, both
    if side == EFFECT:
        return cut_losses(effect, sizes, present, int(state), selectivity)
    return cut_losses(cause, sizes, int(state), 0, selectivity)


class Candidate:
    """A system with its φ_s.

    Attributes:
        pairs: The specified states that have φ_s, as lists of causes and of effects. Any cause of
            such a pair of lists goes with any effect.
    """

    def __init__(self, system: System, effort: Effort, advance: Advance) -> None:
        self.system, self.sides = system, sides(system)
        self._sets = 1 << len(system.nodes)
        found = specify_system(*self.sides).tolist()
        causes = [row for row in found if row[0] == CAUSE]
        self.information: tuple[float, float] = found[0][2], found[-1][2]
        effects = found[len(causes) :]
        jobs = len(found) * 3 ** len(system.nodes) / 3**_UNITS_ALONE
        with effort.threads(jobs / 2) as spread:
            search = partial(self._search, spread=spread, advance=advance, states=len(found))
            cause_groups = search(causes, all(self.information))
            effect_groups = search(effects, any(phi for phi, _ in cause_groups))
        pairs = [
            (weaker(c[0].partition, e[0].partition).phi, c, e)
            for c in cause_groups.values()
            for e in effect_groups.values()
        ]
        self.phi_s = max(phi for phi, _, _ in pairs)
        self.pairs = [(c, e) for phi, c, e in pairs if ties(phi, self.phi_s)]

    @property
    def pair_count(self) -> int:
        return sum(len(causes) * len(effects) for causes, effects in self.pairs)

    def capped(self, chosen: Callable[[], tuple[Specified, Specified]]) -> float:
        """φ_s as revised by Mayner, Marshall and Tononi 2026: no more than either side's intrinsic
        information, or the surprisal of the state that it specifies.

        Args:
            chosen: Gives the pair of greatest Φ. It is called only if the choice matters.
        """
        if not self.phi_s:
            return 0.0

        def cap(selectivity: float) -> float:
            return min(self.phi_s, *self.information, -math.log2(selectivity))

        shares = [[[e.selectivity for e in side] for side in pair] for pair in self.pairs]
        capped = cap(max(max(map(max, pair)) for pair in shares))
        if not ties(capped, cap(min(max(map(min, pair)) for pair in shares))):
            capped = cap(max(each.selectivity for each in chosen()))
        return capped if capped > TOLERANCE else 0.0

    def why_zero(self) -> str:
        if self.phi_s:
            return "a specified state is certain, which the 2026 revision counts as 0"
        heard = inputs(self.sides.effect, self.sides.sizes).tolist()
        ancestors = [senders | 1 << unit for unit, senders in enumerate(heard)]
        for via in range(len(heard)):
            ancestors = [each | ancestors[via] * (each >> via & 1) for each in ancestors]
        if reduce(and_, ancestors) != self._sets - 1:
            return "the system is not strongly connected"
        for name, information in zip(("cause", "effect"), self.information, strict=True):
            if not information:
                return f"the system specifies no {name}"
        return "a cut leaves a specified state at least as likely"

    def _search(
        self,
        rows: list[list[float]],
        needed: bool,
        spread: Callable[..., Iterator[Any]],
        advance: Advance,
        states: int,
    ) -> dict[tuple[float, int], list[Specified]]:
        """One side's states, grouped by the φ and the size of their minimum partitions."""
        partitions: Iterator[Partition]
        if not needed:
            partitions = (Partition() for _ in rows)
        elif self._sets <= 1 << _UNITS_ALONE:
            partitions = spread(self._minimum, rows)
        else:
            share = lambda done: advance(done / states)  # noqa: E731
            partitions = (self._minimum_in_jobs(row, spread, share) for row in rows)
        groups: dict[tuple[float, int], list[Specified]] = {}
        for (_, state, information, selectivity), partition in zip(rows, partitions, strict=True):
            each = Specified(int(state), information, selectivity, partition)
            groups.setdefault((partition.phi, partition.size), []).append(each)
            if not needed or self._sets <= 1 << _UNITS_ALONE:
                advance(1 / states)
        return groups

    def _minimum(self, row: list[float]) -> Partition:
        loss = losses(self.sides, row)
        screened = lossless_split(loss) if self._sets >> _UNITS_SCREENED else None
        return Partition(*screened or minimum_cut(loss, 0, self._sets))

    def _minimum_in_jobs(
        self, row: list[float], spread: Callable[..., Iterator[Any]], advance: Advance
    ) -> Partition:
        """The jobs and their order are fixed, so the number of threads changes nothing."""
        loss, step = losses(self.sides, row), 1 << _UNITS_A_JOB
        if screened := lossless_split(loss):
            advance(1)
            return Partition(*screened)
        firsts, fixed = range(0, self._sets, step), len(self.system.nodes) - _UNITS_A_JOB
        found = spread(lambda first: Partition(*minimum_cut(loss, first, first + step)), firsts)
        best, left = Partition(math.inf), 1.0
        for first, partition in zip(firsts, found, strict=True):
            best = weaker(best, partition)
            if not best.phi:
                break
            advance(share := 2 ** (fixed - first.bit_count()) / 3**fixed)
            left -= share
        advance(left)
        return best
