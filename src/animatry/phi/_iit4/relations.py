"""The relations among distinctions, summed and counted in closed form (the paper's S3).

An atom is a unit with a value: bit i stands for unit i as in the cause state, and bit n + i for
unit i as in the effect state where that is different.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._iit4.sets import CAUSE, EFFECT
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.masks import bit_count

_SAFE_EXPONENT = 900
NO_CHOICES = np.empty((0, 3), np.int64)


class Sums(NamedTuple):
    """Σφ of the distinctions, and of the relations. From 11 units on, the second can pass the
    largest float, so it is kept as `scaled`·2**`shift`."""

    distinctions: float = 0.0
    scaled: float = 0.0
    shift: float = 0.0

    @property
    def relations(self) -> float:
        try:
            return math.ldexp(self.scaled, int(self.shift))
        except OverflowError:
            return math.inf

    @property
    def phi(self) -> float:
        return self.distinctions + self.relations

    @property
    def exact(self) -> float | Fraction:
        """Φ, however large."""
        return Fraction(self.scaled) * 2 ** int(self.shift) if self.shift else self.phi


class Distinctions(NamedTuple):
    """Arrays are indexed by mechanism, and a mechanism is a distinction if it has both purviews."""

    phis: Floats
    causes: Ints
    effects: Ints
    differ: int  # The units whose values differ between the cause state and the effect state.

    def sums(self) -> Sums:
        return Sums(*sums_over_choices(*self, NO_CHOICES, 0, 1)[0].tolist())

    def census(self) -> tuple[int, list[int]]:
        """The number of self-relations, and `terms`: by inclusion and exclusion over the sets of
        shared atoms, there are Σ terms[h]·C(h, k) relations among k ≥ 2 distinctions."""
        own, terms = _census(self.causes, self.effects, self.differ)
        return own, terms.tolist()

    def relation_count(self) -> int:
        own, terms = self.census()
        return own + sum(term * ((1 << h) - h - 1) for h, term in enumerate(terms) if term)


@kernel
def _census(causes: Ints, effects: Ints, differ: int) -> tuple[int, Ints]:
    sets, own, found = len(causes), 0, 0
    terms, sharing = np.empty(sets + 1, np.int64), np.empty(sets, np.int64)
    for mechanism in range(sets):
        terms[mechanism] = 0
        found += causes[mechanism] != 0 and effects[mechanism] != 0
        own += causes[mechanism] & effects[mechanism] & ~differ != 0
    terms[found] = 1  # This cancels the empty set.
    # A set of atoms is some `early` ones of the cause state, and some `late` ones of the other.
    for late in range(differ + 1):
        if late & ~differ:
            continue
        for early in range(sets):
            sharing[early] = 0
        for mechanism in range(sets):
            cause, effect = causes[mechanism], effects[mechanism]
            if cause and effect and effect & late == late:
                sharing[cause | effect & ~differ] += 1
        for unit in range(bit_count(sets - 1)):
            for early in range(sets):
                if not early >> unit & 1:
                    sharing[early] += sharing[early | 1 << unit]
        for early in range(sets):
            terms[sharing[early]] += 1 if (bit_count(early) + bit_count(late)) & 1 else -1
    return own, terms[: found + 1]


@kernel
def sums_over_choices(
    phis: Floats, causes: Ints, effects: Ints, differ: int, choices: Ints, first: int, stop: int
) -> Floats:
    """A row of `Sums` for each of these ways to choose among tied purviews.

    `choices` has a row of side, mechanism and purview for each option, with rivals together.
    """
    sets, out = len(phis), np.empty((stop - first, 3))
    purviews, density, atoms = (
        np.empty((2, sets), np.int64),
        np.empty(sets),
        np.empty(sets, np.int64),
    )
    for mechanism in range(sets):
        purviews[CAUSE, mechanism] = causes[mechanism]
        purviews[EFFECT, mechanism] = effects[mechanism]
    for way in range(first, stop):
        rest, begin = way, 0
        for end in range(1, len(choices) + 1):
            side, mechanism = choices[begin, 0], choices[begin, 1]
            if end == len(choices) or choices[end, 0] != side or choices[end, 1] != mechanism:
                purviews[side, mechanism] = choices[begin + rest % (end - begin), 2]
                rest, begin = rest // (end - begin), end
        _add_up(phis, purviews, differ, density, atoms, out[way - first])
    return out


@lean_helper
def _add_up(
    phis: Floats, purviews: Ints, differ: int, density: Floats, atoms: Ints, out: Floats
) -> None:
    n = bit_count(len(phis) - 1)
    distinctions, relations, length = 0.0, 0.0, 0
    for mechanism in range(len(phis)):
        cause, effect = purviews[CAUSE, mechanism], purviews[EFFECT, mechanism]
        if not (cause and effect):
            continue
        own = cause | effect & ~differ | (effect & differ) << n
        share = phis[mechanism] / bit_count(own)
        distinctions += phis[mechanism]
        relations += share * bit_count(cause & effect & ~differ)
        place = length
        while place and density[place - 1] < share:
            density[place], atoms[place] = density[place - 1], atoms[place - 1]
            place -= 1
        density[place], atoms[place] = share, own
        length += 1
    # A distinction is the least dense member of a relation with any set of denser ones.
    shift = 0
    for atom in range(2 * n):
        subsets, one = 1.0, 1.0
        total, own_shift = 0.0, 0
        for place in range(length):
            if atoms[place] >> atom & 1:
                total += density[place] * (subsets - one)
                if subsets < 2.0**_SAFE_EXPONENT:
                    subsets *= 2
                else:
                    total, one, own_shift = total / 2, one / 2, own_shift + 1
        most = max(shift, own_shift)
        relations = math.ldexp(relations, shift - most) + math.ldexp(total, own_shift - most)
        shift = most
    out[0], out[1], out[2] = distinctions, relations, shift
