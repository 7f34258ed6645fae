"""A candidate's Φ-structure: its distinctions for the specified states of greatest Φ."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from animatry.budget import Cost
from animatry.phi._iit4 import winners
from animatry.phi._iit4.candidate import Candidate, Specified
from animatry.phi._iit4.relations import Distinctions, Sums
from animatry.phi._iit4.rules import LARGEST_PURVIEW, LEAST_PHI
from animatry.phi._iit4.sets import CAUSE, EFFECT
from animatry.phi._iit4.ties import Choices, exceeds
from animatry.phi._iit4.winners import Congruent
from animatry.phi.effort import Effort
from animatry.phi.ties import Allowance, PhiRange
from animatry.phi.tpms import state_values
from animatry.progress import Advance, Monitor


class Side(NamedTuple):
    specified: Specified
    values: tuple[int, ...]
    congruent: Congruent


class Structure:
    """Searches the mechanisms when it is made.

    Attributes:
        pair, distinctions, sums: The specified states, and what the rule for ties makes of them.
        options: Their distinctions' tied purviews, as in `Choices`.
        tied: Whether other tied purviews, or other tied states, could give another Φ.
    """

    pair: tuple[Specified, Specified]
    distinctions: Distinctions
    sums: Sums
    tied = False
    _best: tuple[Side, Side] | None = None

    def __init__(self, candidate: Candidate, rule: str, effort: Effort, advance: Advance) -> None:
        states = [{e.state for pair in candidate.pairs for e in pair[side]} for side in range(2)]
        self._levels = tuple(candidate.sides.sizes.tolist())
        self.winners = winners.search(candidate.sides, states, effort, advance)
        self._phis = np.minimum(*self.winners.phis)
        self._pairs = [
            (self._distinct(CAUSE, causes), self._distinct(EFFECT, effects))
            for causes, effects in candidate.pairs
        ]
        if rule == LARGEST_PURVIEW and candidate.pair_count == 1:
            for cause, effect in self._each_pair():
                self._consider(cause, effect, self._largest(cause, effect))
        else:
            self._compare(rule, effort)

    def _compare(self, rule: str, effort: Effort) -> None:
        """Try every pair of states, and if the rule asks for it, every way to choose purviews."""
        pairs = sum(len(causes) * len(effects) for causes, effects in self._pairs)
        first = next(self._each_pair())
        each = self._choices(*first).seconds_each()
        what = "the comparison of the structures of this system's tied states"
        overhead = 2e-5 + 1e-6 * len(self.winners.rows) * (rule != LARGEST_PURVIEW)
        effort.budget.require(Cost(pairs * (each + overhead)), what, 'Use measure="iit4"')
        ways = pairs
        if rule != LARGEST_PURVIEW:
            ways = sum(self._choices(*pair).ways for pair in self._each_pair())
            what = f'trying every choice of tied purviews for ties="{rule}"'
            advice = "Use the default rule and see phi_range(any_size=True)"
            effort.budget.require(Cost(min(ways, 1e200) * each), what, advice)
        with Monitor("Ties", ways, visible=effort.progress) as monitor:
            for cause, effect in self._each_pair():
                if rule == LARGEST_PURVIEW:
                    self._consider(cause, effect, self._largest(cause, effect))
                    monitor.advance(1)
                    continue
                choices = self._choices(cause, effect)
                for least, greatest, tried in choices.extremes():
                    way = least if rule == LEAST_PHI else greatest
                    monitor.advance(tried)
                self._consider(cause, effect, choices.settled(way.number))

    def _consider(self, cause: Side, effect: Side, found: Distinctions) -> None:
        """Keep the greatest Φ, and among equals the lowest states."""
        sums, states = found.sums(), (cause.specified.state, effect.specified.state)
        if not self.tied and (cause.congruent.tied or effect.congruent.tied):
            self.tied = bool(self._choices(cause, effect).options)
        if self._best is not None:
            more, less = exceeds(sums.exact, self.sums.exact), exceeds(self.sums.exact, sums.exact)
            self.tied |= more or less
            if less or (not more and states > tuple(each.state for each in self.pair)):
                return
        self._best, self.pair = (cause, effect), (cause.specified, effect.specified)
        self.distinctions, self.sums = found, sums

    @property
    def options(self) -> dict[tuple[int, int], list[int]]:
        return self._choices(*self._best).options if self._best and self.tied else {}

    def order_matters(self) -> bool:
        """Whether the order of the units chose among purviews of one size, for any tied states."""
        return any(self._choices(*pair, any_size=False).options for pair in self._each_pair())

    def phi_range(self, any_size: bool, allowance: Allowance) -> PhiRange:
        """Of the tied pairs of specified states the greatest Φ wins, however its purviews fall."""
        floors, greatest, complete = [], self.sums.phi, True
        for cause, effect in self._each_pair():
            floors.append(self._largest(cause, effect).sums().phi)
            greatest = max(greatest, floors[-1])
            try:
                allowance.check()
                for low, high, _ in self._choices(cause, effect, any_size).extremes():
                    floors[-1], greatest = low.sums.phi, max(greatest, high.sums.phi)
                    allowance.check()
            except TimeoutError:
                complete = False
        return PhiRange(min(self.sums.phi, max(floors)), greatest, complete)

    def _distinct(self, side: int, states: list[Specified]) -> list[Side]:
        """The lowest of each set of states that agree with the same winners, and so have one Φ."""
        kept: dict[bytes, Side] = {}
        for each in states:
            congruent = self.winners.congruent(side, each.state)
            if (key := congruent.winners.tobytes()) not in kept:
                kept[key] = Side(each, state_values(each.state, self._levels), congruent)
        return list(kept.values())

    def _each_pair(self) -> Iterator[tuple[Side, Side]]:
        return ((c, e) for causes, effects in self._pairs for c in causes for e in effects)

    def _largest(self, cause: Side, effect: Side) -> Distinctions:
        values = enumerate(zip(cause.values, effect.values, strict=True))
        differ = sum(1 << unit for unit, (before, after) in values if before != after)
        return Distinctions(self._phis, cause.congruent.purviews, effect.congruent.purviews, differ)

    def _choices(self, cause: Side, effect: Side, any_size: bool = True) -> Choices:
        rows = self.winners.rows[cause.congruent.winners | effect.congruent.winners, :3]
        return Choices(self._largest(cause, effect), rows, any_size=any_size)
