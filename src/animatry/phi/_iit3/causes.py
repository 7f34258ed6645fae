"""Core causes: the greatest over purviews of the least over partitions, by branch and bound."""

import numpy as np

from animatry.phi._iit3.emd import emd, millionths
from animatry.phi._iit3.repertoires import severs
from animatry.phi._iit3.workspace import Repertoires, Search
from animatry.phi._subsets import (
    EMPTY,
    LOWEST,
    MAX_UNITS,
    PACK,
    SIZE,
    START,
    Floats,
    Record,
    helper,
)

_UNKNOWN = -(1 << 40)


@helper
def _marginal_bound(bias: Floats, mechanism: int, purview: int, m1: int, z1: int) -> float:
    """No partition is nearer than the summed change that it makes to the marginals."""
    whole, first, second = (
        bias[mechanism, purview],
        bias[m1, z1],
        bias[mechanism ^ m1, purview ^ z1],
    )
    bound = 0.0
    for unit in range(MAX_UNITS):
        bound += abs(whole[unit] - first[unit] - second[unit])
    return bound


@helper
def _partition_phi(
    repertoires: Repertoires,
    cube: Record,
    mechanism: int,
    purview: int,
    m1: int,
    z1: int,
    floor: int,
    ceiling: int,
) -> int:
    """The distance to the repertoire with the part (m1, z1) cut off, as exact as `emd`."""
    cause, scale = repertoires.cause, repertoires.scale
    m2, z2 = mechanism ^ m1, purview ^ z1
    whole = cause[mechanism, START[purview] :]
    first, pack1 = cause[m1, START[z1] :], PACK[PACK[purview, z1]]
    second, pack2 = cause[m2, START[z2] :], PACK[PACK[purview, z2]]
    whole_scale, parts_scale = scale[mechanism, purview], scale[m1, z1] * scale[m2, z2]
    for state in range(1 << SIZE[purview]):
        parts = first[pack1[state]] * second[pack2[state]]
        cube.surplus[state] = whole[state] * whole_scale - parts * parts_scale
    return millionths(emd(cube, SIZE[purview], (floor - 0.6) * 1e-6, (ceiling - 0.4) * 1e-6))


@helper
def _guess_partition(bias: Floats, mechanism: int, purview: int, out: Record) -> None:
    """Find the one-unit part with the least bound. It is usually the minimum partition."""
    least, part_mechanism, part_purview = np.inf, 0, 0
    rest = mechanism
    while rest:
        bit = rest & -rest
        rest ^= bit
        bound = _marginal_bound(bias, mechanism, purview, bit, EMPTY)
        if bound < least:
            least, part_mechanism = bound, bit
    rest = purview
    while rest:
        bit = rest & -rest
        rest ^= bit
        bound = _marginal_bound(bias, mechanism, purview, EMPTY, bit)
        if bound < least:
            least, part_mechanism, part_purview = bound, 0, bit
    out.guess, out.part_mechanism, out.part_purview = least, part_mechanism, part_purview


@helper
def _least_partition(
    repertoires: Repertoires,
    cube: Record,
    mechanism: int,
    purview: int,
    guess: Record,
    least: int,
    floor: int,
) -> int:
    """Improve on the guessed partition's φ, `least`, or give up once that is below `floor`."""
    others = mechanism ^ 1 << LOWEST[mechanism]
    m1 = others
    while True:
        z1 = purview
        while m1 | z1:
            bound = _marginal_bound(repertoires.bias, mechanism, purview, m1, z1)
            if bound < (least - 0.4) * 1e-6:
                m, z = guess.part_mechanism, guess.part_purview
                if (m1 != m or z1 != z) and (m1 != mechanism ^ m or z1 != purview ^ z):
                    phi = _partition_phi(
                        repertoires, cube, mechanism, purview, m1, z1, floor, least
                    )
                    least = min(least, phi)
                    if least < floor:
                        return least
            if not z1:
                break
            z1 = (z1 - 1) & purview
        if not m1:
            return least
        m1 = (m1 - 1) & others


@helper
def _precedes(purview: int, rival: int) -> bool:
    """The rule for ties: the larger purview, then the first in lexicographic order."""
    if SIZE[purview] != SIZE[rival]:
        return bool(SIZE[purview] > SIZE[rival])
    return bool(purview >> LOWEST[purview ^ rival] & 1)


@helper
def core_cause(
    repertoires: Repertoires, search: Search, cube: Record, cut: int, mechanism: int, out: Record
) -> None:
    """Find the purview of greatest φ. The intact system must have been searched before a cut."""
    purviews, intact = search.purviews, search.intact[mechanism]
    winners = search.winners[cut, mechanism]
    sets = len(purviews)
    favourite, highest = 0, -1.0
    for purview in range(1, sets):
        guess = purviews[purview]
        winners[purview] = False
        guess.guess = -1.0
        if severs(cut, purview, mechanism) and not (mechanism & cut and purview & ~cut):
            continue  # Some unit is cut off from the whole other side, so φ is 0.
        _guess_partition(repertoires.bias, mechanism, purview, guess)
        if guess.guess > highest:
            favourite, highest = purview, guess.guess

    best = 0
    for turn in range(sets):
        # The favourite goes first, to set a floor that most others quickly fall below.
        purview = sets - turn if turn else favourite
        guess = purviews[purview]
        if (turn and purview == favourite) or not purview or guess.guess < 0:
            continue
        floor = max(best, 1)
        phi = _UNKNOWN if cut == 0 or severs(cut, purview, mechanism) else intact[purview]
        if phi < 0 and -1 - phi >= floor:
            m1, z1 = guess.part_mechanism, guess.part_purview
            phi = _partition_phi(repertoires, cube, mechanism, purview, m1, z1, floor, -_UNKNOWN)
            if phi >= floor:
                phi = _least_partition(repertoires, cube, mechanism, purview, guess, phi, floor)
            if cut == 0:
                intact[purview] = phi if phi >= floor else -1 - phi
        if phi < floor:
            continue
        if phi > best:
            for other in range(sets):
                winners[other] = False
            best, out.cause, out.tied = phi, purview, False
        else:
            if SIZE[purview] >= SIZE[out.cause]:
                out.tied = SIZE[purview] == SIZE[out.cause]
            if _precedes(purview, out.cause):
                out.cause = purview
        winners[purview] = True
    out.cause_phi = best


@helper
def forget(search: Search, mechanism: int) -> None:
    """Mark the mechanism's uncut φ as unknown over every purview."""
    for purview in range(len(search.purviews)):
        search.intact[mechanism, purview] = _UNKNOWN
