"""Sets of units as bit masks, and tables with an entry for every state of every set.

Unit i is bit i, and has `sizes[i]` values. The states of a set are numbered with its first unit
changing fastest. A *table* holds the states of all the sets end to end, those of set K from
`start[K]` on. For n binary units it has 3**n entries.
"""

from functools import lru_cache

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.masks import lowest

CAUSE, EFFECT = 0, 1
TOLERANCE = 1e-13


@lean_helper
def highest(units: int) -> int:
    """The set that holds only the last of these units."""
    while units & (units - 1):
        units &= units - 1
    return units


@lean_helper
def slack(value: float) -> float:
    """How far from `value` another number can be and still tie with it."""
    return TOLERANCE * max(1.0, abs(value))


@lean_helper
def next_value(state: int, size: int) -> tuple[int, int]:
    """The state of the other units, and the value of the first, which has `size` values."""
    if size == 2:
        return state >> 1, state & 1
    return state // size, state % size


@lru_cache(32)
def starts(sizes: tuple[int, ...]) -> Ints:
    """The array `start`, whose last item is the length of a table."""
    states = np.ones(1, np.int64)
    for size in sizes:
        states = np.concatenate([states, states * size])
    return np.concatenate([[0], np.cumsum(states)])


@kernel
def locate(start: Ints, sizes: Ints, state: int) -> Ints:
    """For each set, the entry that agrees with this state of the whole system."""
    entries, values = np.empty(len(start) - 1, np.int64), np.empty(len(sizes), np.int64)
    for unit in range(len(sizes)):
        state, values[unit] = next_value(state, sizes[unit])
    entries[0] = 0
    for units in range(1, len(entries)):
        unit, others = lowest(units), units & (units - 1)
        entries[units] = start[units] + (entries[others] - start[others]) * sizes[unit]
        entries[units] += values[unit]
    return entries


@lean_helper
def average_out(table: Floats, start: Ints, sizes: Ints) -> None:
    """Complete a table from its entries for the whole system, by averaging over absent units."""
    whole = len(start) - 2
    for kept in range(whole - 1, -1, -1):
        unit = lowest(whole ^ kept)
        # Every earlier unit is kept, so their states number `step`.
        size, step = sizes[unit], start[1 << unit] - start[(1 << unit) - 1]
        source, out = table[start[kept | 1 << unit] :], table[start[kept] : start[kept + 1]]
        if size == 2 and not step & (step - 1):
            for state in range(len(out)):
                off = state + (state & -step)
                out[state] = 0.5 * (source[off] + source[off + step])
            continue
        for first in range(0, len(out), step):
            for state in range(step):
                total = 0.0
                for value in range(size):
                    total += source[first * size + value * step + state]
                out[first + state] = total / size


@lean_helper
def multiply_in(product: Floats, states: int, chances: Floats, out: Floats) -> None:
    """Add a last unit to an independent distribution over so many states. `out` may be it."""
    for value in range(len(chances) - 1, -1, -1):
        chance, part = chances[value], out[value * states :]
        for state in range(states):
            part[state] = product[state] * chance


@lean_helper
def total_of(values: Floats) -> float:
    """A sum in four strands, which is quicker than one, and gathers less rounding."""
    a = b = c = d = 0.0
    for place in range(len(values) >> 2):
        a, b = a + values[4 * place], b + values[4 * place + 1]
        c, d = c + values[4 * place + 2], d + values[4 * place + 3]
    for place in range(len(values) & -4, len(values)):
        a += values[place]
    return (a + b) + (c + d)
