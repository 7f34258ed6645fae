"""Sets of any number of units, as bit masks and with no tables behind them."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from animatry.lanes.cache import lean_helper
from animatry.phi._subsets import Ints


@intrinsic  # type: ignore[untyped-decorator]
def bit_count(typing_context: Any, units: Any) -> Any:
    """The number of units in a set."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(*args)


@intrinsic  # type: ignore[untyped-decorator]
def lowest(typing_context: Any, units: Any) -> Any:
    """The first unit of a set that is not empty."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@lean_helper
def pack(state: int, units: int) -> int:
    """The bits of `state` that belong to `units`, moved together."""
    packed = 0
    state &= units
    while state:
        packed |= 1 << bit_count(units & (state & -state) - 1)
        state &= state - 1
    return packed


@lean_helper
def union(neighbours: Ints, units: int) -> int:
    """All the neighbours of these units."""
    found = 0
    while units:
        found |= neighbours[lowest(units)]
        units &= units - 1
    return found


@lean_helper
def linked(neighbours: Ints, mechanism: int, purview: int) -> bool:
    """Whether edges from the mechanism's units to their neighbours in the purview join the two
    into one piece. If not, some partition severs nothing."""
    reached = neighbours[lowest(mechanism)] & purview
    left, before = mechanism & mechanism - 1, 0
    while left and left != before:
        before = rest = left
        while rest:
            beside = neighbours[lowest(rest)] & purview
            if beside & reached:
                reached |= beside
                left ^= rest & -rest
            rest &= rest - 1
    return bool(left == 0 and reached == purview and purview != 0)
