"""The relations among distinctions, summed and counted in closed form (the paper's S3).

An atom is a unit with a value: bit i stands for unit i as in the cause state, and bit n + i for
unit i as in the effect state where that is different.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._iit4.sets import CAUSE, EFFECT, Floats, Ints, count

_SAFE_EXPONENT = 900
_CELLS = 1 << 20  # How many sets of atoms are counted at once.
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

    def atoms(self) -> tuple[Ints, Ints, Ints]:
        """The mechanisms that are distinctions, and the atoms of their causes and effects."""
        n, (found,) = len(self.phis).bit_length() - 1, np.nonzero(self.causes * self.effects)
        effects = self.effects[found]
        return found, self.causes[found], effects & ~self.differ | (effects & self.differ) << n

    def census(self) -> tuple[int, list[int]]:
        """The number of self-relations, and `terms`: by inclusion and exclusion over the sets of
        shared atoms, there are Σ terms[h]·C(h, k) relations among k ≥ 2 distinctions."""
        found, causes, effects = self.atoms()
        atoms, early = (causes | effects)[:, None], np.arange(len(self.phis))
        late = early[early & ~self.differ == 0] * len(early)
        has_late = (atoms & late == late).astype(np.float32)
        terms, step = np.zeros(len(found) + 1), max(1, _CELLS // len(late))
        terms[-1] = 1  # This cancels the empty set.
        for first in range(0, len(early), step):
            some = early[first : first + step]
            sharing = (atoms & some == some).T.astype(np.float32) @ has_late
            signs = 2.0 * (np.bitwise_count(some[:, None] | late) & 1) - 1
            terms += np.bincount(sharing.astype(np.intp).ravel(), signs.ravel(), len(terms))
        return int(np.count_nonzero(causes & effects)), terms.astype(np.int64).tolist()

    def relation_count(self) -> int:
        own, terms = self.census()
        return own + sum(term * ((1 << h) - h - 1) for h, term in enumerate(terms) if term)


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
    n = count(len(phis) - 1)
    distinctions, relations, length = 0.0, 0.0, 0
    for mechanism in range(len(phis)):
        cause, effect = purviews[CAUSE, mechanism], purviews[EFFECT, mechanism]
        if not (cause and effect):
            continue
        own = cause | effect & ~differ | (effect & differ) << n
        share = phis[mechanism] / count(own)
        distinctions += phis[mechanism]
        relations += share * count(cause & effect & ~differ)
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
