"""What kernels do with tables that have an entry for each state of some binary units."""

import numpy as np
from numpy.typing import NDArray

from animatry.lanes.cache import lean_helper
from animatry.phi._subsets import Floats, Ints
from animatry.phi.tpms import LEAST_CHANCE

Table = NDArray[np.int32]  # A part of `Layouts`.


@lean_helper
def extend(index: Ints, unit: int, place: int) -> None:
    """Double a table over the states of the units before `unit`, which adds `place` when on."""
    for state in range(1 << unit):
        index[state | 1 << unit] = index[state] + place


@lean_helper
def reachable(tpm: Floats, n: int, state: int) -> bool:
    for past in range(1 << n):
        chance = 1.0
        for unit in range(n):
            chance *= tpm[past, unit] if state >> unit & 1 else 1.0 - tpm[past, unit]
        if chance > LEAST_CHANCE:
            return True
    return False


@lean_helper
def fold(values: Floats, unit: int, chance: float, out: Floats) -> None:
    """Average a function of the units up to `unit` over that one, which is on with this chance.

    This form keeps a certainty exactly 0 or 1, and so an unreachable state unreachable.
    """
    high = values[1 << unit :]
    for state in range(1 << unit):
        out[state] = values[state] + chance * (high[state] - values[state])


@lean_helper
def multiply_out(chances: Floats, n: int, out: Floats) -> None:
    """The distribution of the state of n independent units, which are on with these chances."""
    out[0] = 1.0
    for unit in range(n):
        for state in range(1 << unit):
            out[state | 1 << unit] = out[state] * chances[unit]
            out[state] *= 1.0 - chances[unit]
