"""The IIT 4.0 search for one system, which goes only as far as the question needs."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from animatry.phi._iit4.mechanisms import find_winners
from animatry.phi._iit4.partitions import specify_system
from animatry.phi._iit4.relations import congruent_purviews, relation_sum, relation_terms
from animatry.phi._iit4.sides import likelihood
from animatry.phi._iit4.workspace import CAUSE, EFFECT, SPECIFIED, TOLERANCE, Workspace, allocate
from animatry.phi._subsets import PACK, SIZE, START, Bools, Floats, Ints
from animatry.phi._subsets.connectivity import strongly_connected
from animatry.phi.substrate import System
from animatry.progress import Advance

_MECHANISMS_A_STEP = 32


class Specified(NamedTuple):
    """A state that the system specifies on one side, with that side's minimum partition."""

    state: int
    information: float
    selectivity: float
    phi: float
    size: int
    block: Ints
    label: Ints


class Structure(NamedTuple):
    """The distinctions for one pair of specified states. Arrays are indexed by mechanism, and a
    mechanism is a distinction if it has both purviews."""

    phis: Floats
    causes: Ints
    effects: Ints
    differ: int

    def sums(self) -> tuple[float, float]:
        """Σφ of the distinctions, and of the relations."""
        return relation_sum(*self)

    def relation_count(self) -> int:
        terms = np.zeros(len(self.phis), np.int64)
        own = relation_terms(self.causes, self.effects, self.differ, terms)
        return own + sum(term * (2**h - h - 1) for h, term in enumerate(terms.tolist()))


def positive(value: float) -> bool:
    return value > TOLERANCE


def ties(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)


def weaker(cause: Specified, effect: Specified) -> Specified:
    """The side whose minimum partition is the system's."""
    by_cause, by_effect = cause.phi / cause.size, effect.phi / effect.size
    if by_cause and by_effect and ties(by_cause, by_effect):
        return cause if cause.phi >= effect.phi else effect
    return cause if by_cause <= by_effect else effect


class Candidate:
    """φ_s is known at once. The mechanisms are searched when something first needs them."""

    def __init__(self, system: System, advance: Advance) -> None:
        self.n = n = len(system.nodes)
        self._advance, self._state = advance, system.index
        self._tpm = system.conditioned()
        chances = likelihood(system)
        self._work: Workspace = allocate(n)
        tables, specification, _ = self._work
        found = np.zeros((2, 1 << n), SPECIFIED)
        counts = specify_system(chances, self._tpm, self._state, tables, specification, found)
        causes, effects = (
            [Specified(*record) for record in found[side, : counts[side]].tolist()]
            for side in (CAUSE, EFFECT)
        )
        pairs = [(weaker(c, e).phi, c, e) for c in causes for e in effects]
        self.phi_s = max(phi for phi, _, _ in pairs)
        self.pairs = [(c, e) for phi, c, e in pairs if ties(phi, self.phi_s)]
        self._purviews: dict[tuple[int, int], Ints] = {}
        self._any_tied = False

    @cached_property
    def winners(self) -> tuple[Floats, Bools]:
        """Each side's greatest φ by mechanism, and a table of the purview states that have it."""
        sets = 1 << self.n
        phis, winners = np.zeros((2, sets)), np.zeros((2, sets, 3**self.n), np.bool_)
        for first in range(1, sets, _MECHANISMS_A_STEP):
            stop = min(first + _MECHANISMS_A_STEP, sets)
            find_winners(first, stop, self._state, *self._work, phis, winners)
            self._advance((stop - first) / (sets - 1))
        return phis, winners

    @cached_property
    def specified(self) -> tuple[Specified, Specified]:
        """The cause and effect states: of greatest φ_s, then of greatest Φ, then the lowest."""
        if len(self.pairs) == 1:
            return self.pairs[0]
        totals = [sum(self.structure(c.state, e.state).sums()) for c, e in self.pairs]
        most = max(totals)
        return next(p for p, total in zip(self.pairs, totals, strict=True) if ties(total, most))

    def structure(self, cause_state: int, effect_state: int) -> Structure:
        return Structure(
            np.minimum(*self.winners[0]),
            self._congruent(CAUSE, cause_state),
            self._congruent(EFFECT, effect_state),
            cause_state ^ effect_state,
        )

    def tied_purviews(self, cause_state: int, effect_state: int) -> dict[tuple[int, int], Ints]:
        """By side and distinction, the largest congruent purviews, where there are several."""
        _, causes, effects, _ = self.structure(cause_state, effect_state)
        if not self._any_tied:
            return {}
        sets, found = 1 << self.n, {}
        for side, state, chosen in ((CAUSE, cause_state, causes), (EFFECT, effect_state, effects)):
            tied = self.winners[1][side][:, START[:sets] + PACK[:sets, state]]
            tied &= SIZE[chosen, None] == SIZE[:sets]
            for mechanism in np.flatnonzero((tied.sum(axis=1) > 1) & (causes * effects > 0)):
                found[side, int(mechanism)] = np.flatnonzero(tied[mechanism])
        return found

    def order_matters(self) -> bool:
        """Whether the order of the units chose a purview, and so could change Φ."""
        return any(self.tied_purviews(cause.state, effect.state) for cause, effect in self.pairs)

    def capped_phi_s(self) -> float:
        """φ_s as revised by Mayner, Marshall and Tononi 2026: no more than either side's
        intrinsic information, or the surprisal of the state that it specifies."""
        if not self.phi_s:
            return 0.0
        caps = (min(side.information, -math.log2(side.selectivity)) for side in self.specified)
        capped = min(self.phi_s, *caps)
        return capped if positive(capped) else 0.0

    def why_zero(self) -> str:
        cause, effect = self.specified
        if self.phi_s:
            return "a specified state is certain, which the 2026 revision counts as 0"
        if not strongly_connected(self._tpm, np.full(self.n, (1 << self.n) - 1)):
            return "the system is not strongly connected"
        for name, side in (("cause", cause), ("effect", effect)):
            if not positive(side.information):
                return f"the system specifies no {name}"
        return "a cut leaves a specified state at least as likely"

    def _congruent(self, side: int, state: int) -> Ints:
        if (side, state) not in self._purviews:
            self._purviews[side, state] = purviews = np.empty(1 << self.n, np.int64)
            self._any_tied |= congruent_purviews(self.winners[1][side], state, purviews)
        return self._purviews[side, state]
