"""The arrays in which one system is analysed, and the rule for ties."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from animatry.phi._subsets import Floats, helper
from animatry.phi.quantities import MAX_UNITS

CAUSE, EFFECT = 0, 1
INPUTS, OUTPUTS, BOTH = 0, 1, 2  # What a cut severs of a block.
TOLERANCE = 1e-13

# A state that the whole system specifies on one side, with that side's minimum partition.
SPECIFIED = np.dtype(
    [
        ("state", np.int64),
        ("information", np.float64),
        ("selectivity", np.float64),
        ("phi", np.float64),
        ("size", np.int64),
        ("block", np.int64, MAX_UNITS),  # For each unit, the mask of its block.
        ("label", np.int64, MAX_UNITS),
    ]
)

# The search through the set partitions of a mechanism's or purview's units, a block a level.
LADDER = np.dtype(
    [
        ("score", np.float64, (MAX_UNITS + 1, MAX_UNITS)),
        ("rest", np.int64, MAX_UNITS + 1),
        ("block", np.int64, MAX_UNITS + 1),
    ]
)


class Tables(NamedTuple):
    """Each unit's probabilities, averaged over every set of absent inputs."""

    cause: Floats  # (unit, table) P(its present state | the past state of a set)
    effect: Floats  # (value, unit, table) P(it has that value next | the state of a set)
    log_cause: Floats  # (table, MAX_UNITS)
    log_effect: Floats  # (value, set, MAX_UNITS) with the set in its present state


class Specification(NamedTuple):
    """What one mechanism says about every state of every purview, on one side."""

    selectivity: Floats  # (table,)
    information: Floats  # (table,)
    scratch: Floats  # (table,)
    loss: Floats  # (set, MAX_UNITS) the φ that a unit loses when only this set informs it


class Workspace(NamedTuple):
    tables: Tables
    specification: Specification
    ladder: NDArray[np.void]  # (1,) of LADDER


@register_jitable  # type: ignore[untyped-decorator]
def allocate(n: int) -> Workspace:
    sets, table = 1 << n, 3**n
    return Workspace(
        Tables(
            np.empty((n, table)),
            np.empty((2, n, table)),
            np.zeros((table, MAX_UNITS)),
            np.zeros((2, sets, MAX_UNITS)),
        ),
        Specification(
            np.empty(table), np.empty(table), np.empty(table), np.empty((sets, MAX_UNITS))
        ),
        np.empty(1, LADDER),
    )


@helper
def slack(value: float) -> float:
    """How far from `value` another number can be and still tie with it."""
    return TOLERANCE * max(1.0, abs(value))
