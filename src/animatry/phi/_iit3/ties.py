"""How far IIT 3.0's Φ depends on the choice among tied purviews.

Each structure, intact or cut, makes its own choices. Those of a structure turn like the wheels
of an odometer, a wheel for each tied side of a concept, so that from any start they all come up.
"""

import math
from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel
from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.cuts import Search
from animatry.phi._iit3.details import concepts_of
from animatry.phi._iit3.emd import millionths
from animatry.phi._iit3.pointers import joined
from animatry.phi._iit3.structures import distance, locate
from animatry.phi._iit3.workspace import ENDLESS, Model, Records, Scratch, new_scratch
from animatry.phi._subsets import EMPTY, Ints
from animatry.phi.ties import Allowance, PhiRange

_GLANCE = 8  # The choices tried under each cut in the first, quick pass.
_WORK_A_STEP = 1 << 16  # Kernels return to look at the clock after about so many pairs of concepts.
# A wheel's columns: whose it is, where its purviews start and stop in a list, and the one shown.
_CONCEPT, _IS_EFFECT, _START, _STOP, _SHOWN = range(5)


class _Choices(NamedTuple):
    structure: Records
    wheels: Ints
    purviews: Ints


def cut_distance(intact: Search, cut: int) -> float:
    """The distance from an unfolded structure to the one under a cut, with the usual choices."""
    severed = intact.under(cut).unfold().model.intact
    fixed = _Choices(severed, np.empty((0, 5), np.int64), np.empty(0, np.int64))
    return _sweep(intact.model, cut, fixed, 1, False)[0] / 1e6


def phi_range(
    search: Search, phi: float, any_size: bool, per_cut: bool, allowance: Allowance
) -> PhiRange:
    """The least and greatest Φ over all choices, and whether there was time to try them all."""
    least = greatest = round(phi * 1e6)
    farthest = dict.fromkeys(search.cuts, least)

    def reach(cut: int, most: float) -> int:
        nonlocal least
        steps, far = int(min(totals[cut], most)), 0
        for done in range(0, steps, stride):
            allowance.check()
            follow = most == _GLANCE and not done
            span = _sweep(search.model, cut, choices[cut], min(stride, steps - done), follow)
            least, far = min(least, span[0]), max(far, span[1])
        farthest[cut] = max(farthest[cut], far)
        return far

    def found(complete: bool) -> PhiRange:
        top = min(farthest.values()) if per_cut else greatest
        return PhiRange(least / 1e6, top / 1e6, complete)

    try:
        with allowance.paused():  # The first use compiles.
            choices = [_choices(search, any_size)]
            _sweep(search.model, 0, choices[0], 0, False)
        for cut in search.cuts:
            allowance.check()
            choices.append(_choices(search.under(cut), any_size))
        totals = [math.prod((w[:, _STOP] - w[:, _START]).tolist()) for _, w, _ in choices]
        stride = max(1, _WORK_A_STEP // len(search.model.mechanisms) ** 2)
        # Vary the intact structure first, so that a search that is cut short has spread widely.
        for most in (_GLANCE, math.inf):
            for _ in range(totals[0]):
                # Φ is the least over cuts, and each cut's choices are made separately.
                greatest = max(greatest, min(reach(cut, most) for cut in search.cuts))
                _turn(choices[0])
    except TimeoutError:
        return found(complete=False)
    return found(complete=True)


def _choices(search: Search, any_size: bool) -> _Choices:
    wheels, purviews = [], list[int]()
    for concept in concepts_of(search.unfold().model):
        for is_effect, side in enumerate((concept.cause, concept.effect)):
            size = side.purview.bit_count()
            tied = [each for each in side.winners if any_size or each.bit_count() == size]
            if len(tied) > 1:
                start, shown = len(purviews), tied.index(side.purview)
                wheels.append((concept.place, is_effect, start, start + len(tied), start + shown))
                purviews += tied
    table = np.array(wheels, np.int64).reshape(-1, 5)
    return _Choices(search.model.intact, table, np.array(purviews, np.int64))


@deferred_helper
def _show(choices: _Choices, wheel: Ints, place: int) -> None:
    wheel[_SHOWN] = place
    if wheel[_IS_EFFECT]:
        choices.structure[wheel[_CONCEPT]].effect = choices.purviews[place]
    else:
        choices.structure[wheel[_CONCEPT]].cause = choices.purviews[place]


@kernel
def _turn(choices: _Choices) -> None:
    """Move to the next choice. A wheel that comes round to its start turns the next."""
    for wheel in choices.wheels:
        if wheel[_SHOWN] + 1 < wheel[_STOP]:
            _show(choices, wheel, wheel[_SHOWN] + 1)
            return
        _show(choices, wheel, wheel[_START])


@kernel
def _sweep(model: Model, cut: int, choices: _Choices, steps: int, follow: bool) -> tuple[int, int]:
    """The least and greatest distance, in millionths, over this cut's next `steps` choices.

    With `follow`, they start from the intact structure's, wherever that is possible.
    """
    for wheel in choices.wheels:
        intact = model.intact[wheel[_CONCEPT]]
        for place in range(wheel[_START], wheel[_STOP] if follow and intact.phi else 0):
            if choices.purviews[place] == (intact.effect if wheel[_IS_EFFECT] else intact.cause):
                _show(choices, wheel, place)
    return _distances(model, new_scratch(model), cut, choices, steps)


@deferred_helper
def _distances(
    model: Model, scratch: Scratch, cut: int, choices: _Choices, steps: int
) -> tuple[int, int]:
    work, near, far = joined(model, scratch), ENDLESS, 0
    locate(work, EMPTY, work.intact, work.points[0])
    for _ in range(steps):
        found = millionths(distance(work, cut, choices.structure, np.inf) * 1e-6)
        near, far = min(near, found), max(far, found)
        _turn(choices)
    return near, far
