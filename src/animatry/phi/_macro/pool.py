"""The φ_s of every system that a pool of intrinsic units can make on some micro units.

The systems that use exactly the micro units of one mask, their footprint, are numbered so that a
search can share them out and keep only their values. System 0 is that of the micro units.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from animatry.lanes.cache import helper, kernel, lean_helper
from animatry.phi._iit4.bare import phi_s
from animatry.phi._macro.states import extend, fold, reachable
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.masks import bit_count


class Pool(NamedTuple):
    sets: Ints  # The masks of the micro units and then of the admissible sets, by rising size.
    ways: Ints  # (footprint,) its number of systems


class _Background(NamedTuple):
    rows: Ints  # (state,) what it adds to the number of the network's state
    past: Floats  # (state,) its weight as the state before the present
    held: int  # The present state.


@register_jitable  # type: ignore[untyped-decorator]
def count_maps(size: int) -> int:
    """The first 2**size − 1 maps are on at some counts. The rest need all of a proper subset."""
    return (2 << size) - 3


@register_jitable  # type: ignore[untyped-decorator]
def map_value(size: int, kind: int, state: int, active: int) -> int:
    """The value of the map numbered `kind` in a state of its units, of which `active` are on."""
    counted = (1 << size) - 1
    if kind < counted:
        return (kind + 1) << 1 >> active & 1
    needed = kind - counted + 1
    return int(state & needed == needed)


@register_jitable  # type: ignore[untyped-decorator]
def decode(pool: Pool, sizes: Ints, footprint: int, number: int, out: Ints) -> int:
    """Put each unit of a system in a row of `out`, as its place in `pool.sets` and its map.
    Returns how many units there are."""
    count = 0
    while footprint:
        for place in range(len(pool.sets)):
            units = pool.sets[place]
            if units & footprint & -footprint and not units & ~footprint:
                after = pool.ways[footprint ^ units]
                if number < count_maps(sizes[place]) * after:
                    out[count, 0], out[count, 1] = place, number // after
                    footprint, number, count = footprint ^ units, number % after, count + 1
                    break
                number -= count_maps(sizes[place]) * after
    return count


@kernel
def score_systems(
    tpm: Floats, joint: Floats, state: int, pool: Pool, footprint: int, first: int, out: Floats
) -> None:
    """Fill `out` with φ_s, or -1 if unreachable, for the systems from number `first` on.

    Args:
        joint: For each past state of the network, the chance of its present `state`.
    """
    n, k = tpm.shape[1], bit_count(footprint)
    own, rest = np.empty(1 << k, np.int64), np.empty(1 << n - k, np.int64)
    present, held = _rows(footprint, n, state, own), _rows(~footprint, n, state, rest)
    background = _Background(rest, np.zeros(len(rest)), held)
    for other in range(len(rest)):
        for row in range(len(own)):
            background.past[other] += joint[own[row] | rest[other]]

    # Each unit's tables are made when a system first uses it.
    sizes, starts, total = np.empty_like(pool.sets), np.empty_like(pool.sets), 0
    for place in range(len(sizes)):
        sizes[place], starts[place] = bit_count(pool.sets[place]), total
        total += 0 if pool.sets[place] & ~footprint else count_maps(sizes[place])
    chances, values = np.empty((total, 2, len(own))), np.empty((total, len(own)), np.int64)
    made, scratch = np.zeros(total), np.empty((2, len(own)))
    units, macro = np.empty((k, 2), np.int64), np.empty(len(own), np.int64)
    for item in range(len(out)):
        m = decode(pool, sizes, footprint, first + item, units)
        for row in range(len(own)):
            macro[row] = 0
        for unit in range(m):
            members, kind = pool.sets[units[unit, 0]], units[unit, 1]
            entry = units[unit, 0] = starts[units[unit, 0]] + kind
            if not made[entry]:
                made[entry] = 1
                _tabulate(tpm, members, kind, own, background, scratch, chances[entry])
                _read(members, kind, own, values[entry])
            for row in range(len(own)):
                macro[row] |= values[entry, row] << unit
        sides = np.zeros((2, 1 << m, m))
        _merge(chances, units, macro, scratch[0], sides)
        out[item] = _score(sides[0], sides[1], macro[present])


@helper
def _score(causes: Floats, effects: Floats, state: int) -> float:
    """φ_s from the two TPMs, the first of which is overwritten."""
    states, m = causes.shape
    if not (reachable(causes, m, state) and reachable(effects, m, state)):
        return -1.0
    for unit in range(m):
        for past in range(0 if state >> unit & 1 else states):
            causes[past, unit] = 1.0 - causes[past, unit]
    return phi_s(causes, effects, state)


@lean_helper
def _rows(mask: int, n: int, state: int, out: Ints) -> int:
    """List what each state of the masked units adds to the number of the network's state, and
    return the one that they are in."""
    out[0], bit, present = 0, 0, 0
    for unit in range(n):
        if mask >> unit & 1:
            extend(out, bit, 1 << unit)
            present |= (state >> unit & 1) << bit
            bit += 1
    return present


@lean_helper
def _read(units: int, kind: int, own: Ints, out: Ints) -> None:
    """A macro unit's value in each state of the footprint."""
    for row in range(len(own)):
        state, size, rest = 0, 0, units
        while rest:
            state |= (own[row] & rest & -rest != 0) << size
            rest, size = rest & rest - 1, size + 1
        out[row] = map_value(size, kind, state, bit_count(state))


@lean_helper
def _tabulate(
    tpm: Floats, units: int, kind: int, own: Ints, rest: _Background, scratch: Floats, out: Floats
) -> None:
    """P(the macro unit is on next) in each state of the footprint, for causes and for effects."""
    size, table, folded = bit_count(units), scratch[0], scratch[1]
    for state in range(1 << size):
        table[state] = map_value(size, kind, state, bit_count(state))
    for row in range(len(own)):
        total, weight = 0.0, 0.0
        for other in range(len(rest.rows)):
            values, left = table, size
            for unit in range(tpm.shape[1] - 1, -1, -1):
                if units >> unit & 1:
                    left -= 1
                    fold(values, left, tpm[own[row] | rest.rows[other], unit], folded)
                    values = folded
            total += rest.past[other] * values[0]
            weight += rest.past[other]
            if other == rest.held:
                out[1, row] = values[0]
        out[0, row] = total / weight


@lean_helper
def _merge(chances: Floats, units: Ints, macro: Ints, counts: Floats, sides: Floats) -> None:
    """Average the units' chances over the micro states of each macro state."""
    _, states, m = sides.shape
    for state in range(states):
        counts[state] = 0.0
    for row in range(len(macro)):
        counts[macro[row]] += 1.0
        for unit in range(m):
            for side in range(2):
                sides[side, macro[row], unit] += chances[units[unit, 0], side, row]
    for side in range(2):
        for state in range(states):
            for unit in range(m):
                sides[side, state, unit] /= counts[state]
