"""The ways to choose among a distinction's tied purviews, and the Φ that each way gives."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from animatry.phi._iit4.relations import NO_CHOICES, Distinctions, Sums, sums_over_choices
from animatry.phi._iit4.sets import TOLERANCE
from animatry.phi._subsets import Ints
from animatry.phi.effort import JOB_SECONDS

Size = float | Fraction


class Way(NamedTuple):
    """One way to settle every tie, by its number, with the sums that it gives."""

    number: int
    sums: Sums


def exceeds(a: Size, b: Size) -> bool:
    """Whether the first Φ is greater than the second, and does not tie with it."""
    if isinstance(a, float) and isinstance(b, float):
        return a - b > TOLERANCE * max(1, a)
    return Fraction(a) - Fraction(b) > Fraction(TOLERANCE) * Fraction(max(1.0, a))


class Choices:
    """The tied purviews of the distinctions for one pair of specified states.

    Attributes:
        options: By side and mechanism, the purviews that tie, the largest first.
    """

    def __init__(self, found: Distinctions, winners: Ints, *, any_size: bool = True) -> None:
        """`winners` has a row of side, mechanism and purview for each congruent winner."""
        self._found = found
        listed: dict[tuple[int, int], list[int]] = {}
        is_distinction = (found.causes * found.effects)[winners[:, 1]] > 0
        for side, mechanism, purview in winners[is_distinction].tolist():
            listed.setdefault((side, mechanism), []).append(purview)
        self.options: dict[tuple[int, int], list[int]] = {}
        for place, purviews in listed.items():
            purviews.sort(key=lambda purview: (-purview.bit_count(), purview))
            size = purviews[0].bit_count()
            rivals = [each for each in purviews if any_size or each.bit_count() == size]
            if len(rivals) > 1:
                self.options[place] = rivals
        self.ways = math.prod(map(len, self.options.values()))

    def seconds_each(self) -> float:
        """How long one way takes to try."""
        sets = len(self._found.phis)
        found = int(np.count_nonzero(self._found.causes * self._found.effects))
        return 1e-7 + 1e-9 * sets + 2e-9 * found * sets.bit_length() + 2e-10 * found**2

    def extremes(self) -> Iterator[tuple[Way, Way, int]]:
        """After each job, the first ways of least and of greatest Φ, and how many it tried."""
        rows = [(*place, each) for place, purviews in self.options.items() for each in purviews]
        choices = np.array(rows, np.int64) if rows else NO_CHOICES
        step = max(1, int(JOB_SECONDS / self.seconds_each()))
        least = greatest = Way(0, self._found.sums())
        for first in range(0, self.ways, step):
            tried = sums_over_choices(*self._found, choices, first, min(first + step, self.ways))
            shifts = tried[:, 2].astype(np.int32)
            with np.errstate(over="ignore"):
                totals = [
                    np.ldexp(tried[:, 0], -shift) + np.ldexp(tried[:, 1], shifts - shift)
                    for shift in (shifts.min(), shifts.max())
                ]
            low, high = (
                Way(first + int(place), Sums(*tried[place].tolist()))
                for place in (totals[0].argmin(), totals[1].argmax())
            )
            least = low if exceeds(least.sums.exact, low.sums.exact) else least
            greatest = high if exceeds(high.sums.exact, greatest.sums.exact) else greatest
            yield least, greatest, len(tried)

    def settled(self, way: int) -> Distinctions:
        purviews = np.array([self._found.causes, self._found.effects])
        for place, rivals in self.options.items():
            way, choice = divmod(way, len(rivals))
            purviews[place] = rivals[choice]
        return self._found._replace(causes=purviews[0], effects=purviews[1])
