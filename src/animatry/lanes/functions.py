"""The NumPy functions that run on lanes, each in terms of a few exact operations."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from animatry.lanes import algebra, maths
from animatry.lanes.nodes import BOOL
from animatry.lanes.refusals import MASKED_READ, LaneError
from animatry.lanes.trace import FUNCTIONS, Lanes, as_mask, as_real, graph_of


def _kinds(*args: Any) -> set[str]:
    return {x.dtype.kind for x in args if isinstance(x, Lanes)}


def _type_of(*args: Any) -> np.dtype[Any]:
    return next(x.dtype for x in args if isinstance(x, Lanes))


def _unsigned(*args: Any) -> bool:
    """Whether all are unsigned lanes, or integers that fit them."""
    return _kinds(*args) == {"u"} and all(
        isinstance(x, Lanes)
        or (isinstance(x, int | np.integer) and 0 <= x <= np.iinfo(_type_of(*args)).max)
        for x in args
    )


def _flags(*args: Any) -> bool:
    return all(
        x.dtype == BOOL if isinstance(x, Lanes) else isinstance(x, bool | np.bool_) for x in args
    )


def _arithmetic(op: str, *args: Any) -> Lanes:
    """On unsigned integers if all are such; else on reals, with true as 1."""
    return (
        graph_of(*args).apply(op, _type_of(*args), *args) if _unsigned(*args) else _real(op, *args)
    )


def _factors(x: Any) -> list[Lanes]:
    if isinstance(x, Lanes) and x.node.op == "multiply" and x.dtype.kind == "f":
        return [Lanes(x.graph, index) for index in x.node.operands]
    return []


# A product that is added is always fused, here and not by the compiler, which would decide
# differently at each width.
def _add(a: Any, b: Any) -> Lanes:
    if _flags(a, b):
        raise LaneError(
            "NumPy takes the sum of two flags as `or`, which is seldom meant. Write a | b for "
            "that, or 1 * a + b to count them"
        )
    if factors := _factors(a):
        return _arithmetic("fma", *factors, b)
    if factors := _factors(b):
        return _arithmetic("fma", *factors, a)
    return _arithmetic("add", a, b)


def _subtract(a: Any, b: Any) -> Lanes:
    if factors := _factors(a):
        return _arithmetic("fma", *factors, -as_real(b) if isinstance(b, Lanes) else -1.0 * b)
    if factors := _factors(b):
        return _arithmetic("fma", -factors[0], factors[1], a)
    return _arithmetic("subtract", a, b)


def _multiply(a: Any, b: Any) -> Lanes:
    return _logical("and", a, b) if _flags(a, b) else _arithmetic("multiply", a, b)


def _real(op: str, *args: Any) -> Lanes:
    graph = graph_of(*args)
    return graph.apply(op, graph.real, *map(as_real, args))


def _compare(op: str, a: Any, b: Any) -> Lanes:
    if op == "not_equal" and not isinstance(b, Lanes) and b == 0 and a.shape:
        return graph_of(a).apply("nonzero", BOOL, as_real(a))  # so that a program shows its flags
    return graph_of(a, b).apply(op, BOOL, *((a, b) if _unsigned(a, b) else map(as_real, (a, b))))


def _logical(op: str, *args: Any) -> Lanes:
    return graph_of(*args).apply(op, BOOL, *map(as_mask, args))


def _bitwise(op: str, *args: Any) -> Lanes:
    if _unsigned(*args):
        return _arithmetic(op, *args)
    if _kinds(*args) != {"b"} or "shift" in op:
        raise LaneError(
            "&, | and ~ need true-or-false values. Put each comparison in brackets, as in "
            "(a > 0) & (b > 0), and start a flag as False, not 0"
        )
    if any(not isinstance(x, Lanes) and x not in (0, 1) for x in args):
        raise LaneError("~ turns a Python bool into a number. For a setting, write `not`")
    return _logical(op, *args)


def _shift(op: str, bits: Any, places: Any) -> Any:
    shifted = _bitwise(op, bits, places)
    return _where(places < 8 * shifted.dtype.itemsize, shifted, np.zeros_like(shifted))


def _where(condition: Any, a: Any = None, b: Any = None) -> Any:
    if a is None or b is None:
        raise LaneError(MASKED_READ)
    if not isinstance(condition, Lanes):
        return a if condition else b
    graph = condition.graph
    if _flags(a, b) or _unsigned(a, b):
        kind = BOOL if _flags(a, b) else _type_of(a, b)
        return graph.apply("select", kind, as_mask(condition), a, b)
    return graph.apply("select", graph.real, as_mask(condition), as_real(a), as_real(b))


def _extreme(op: str, a: Any, b: Any) -> Any:
    if not isinstance(a, Lanes):
        a, b = b, a
    if _flags(a, b) or _unsigned(a, b):
        return _where(a < b if op == "lesser" else a > b, a, b)
    # The one instruction keeps a NaN in a. One in b must be asked for.
    result = _real(op, a, b)
    return a.graph.lift(_where(np.isnan(b), b, result), result.dtype)


def _clip(x: Any, a_min: Any = None, a_max: Any = None, min: Any = None, max: Any = None) -> Any:
    for bound, limit in (
        (np.maximum, a_min),
        (np.maximum, min),
        (np.minimum, a_max),
        (np.minimum, max),
    ):
        x = x if limit is None else bound(x, limit)
    return x


def _round(x: Lanes, decimals: int = 0) -> Any:
    if not decimals:
        return np.rint(x)
    scale = 10.0 ** abs(decimals)
    return np.rint(x * scale) / scale if decimals > 0 else np.rint(x / scale) * scale


def _lifted(function: Callable[..., Any]) -> Callable[..., Any]:
    def on_reals(*args: Any) -> Any:
        graph = graph_of(*args)
        return function(*(graph.lift(as_real(x), graph.real) for x in args))

    return on_reals


def _division(function: Callable[..., Any], a: Any, b: Any) -> Any:
    if not _unsigned(a, b):
        return _lifted(function)(a, b)
    b = graph_of(a, b).lift(b, _type_of(a, b))
    return _where(b == 0, 0, _arithmetic(function.__name__, a, _where(b == 0, 1, b)))


def _power(x: Any, exponent: Any) -> Any:
    x, exponent = as_real(x), as_real(exponent)
    if not isinstance(exponent, Lanes):
        if exponent == 0.5:
            return np.sqrt(x)
        if exponent in range(1, algebra.MOST_FACTORS + 1):
            return reduce(np.multiply, [x] * int(exponent))
    return graph_of(x, exponent).call(np.power, algebra.power, x, exponent)


def _listed(function: Any, body: Callable[..., Any], *args: Any) -> Any:
    return graph_of(*args).call(function, body, *args)


COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_EXACT = (np.negative, np.absolute, np.sqrt, np.floor, np.ceil, np.trunc, np.rint, np.copysign)
_ELEMENTARY = (maths.sin, maths.cos, maths.tan, maths.arctan2, maths.exp, maths.log, maths.tanh)

# Each use of these is listed in the graph's `calls`.
_BASIC: dict[Any, Callable[..., Any]] = {
    **{ufunc: partial(_compare, ufunc.__name__) for ufunc in COMPARISONS},
    **{ufunc: partial(_real, ufunc.__name__) for ufunc in (*_EXACT, np.divide)},
    **{getattr(np, f.__name__): _lifted(f) for f in (*_ELEMENTARY, algebra.hypot)},
    np.add: _add,
    np.subtract: _subtract,
    np.multiply: _multiply,
    np.floor_divide: partial(_division, algebra.floor_divide),
    np.remainder: partial(_division, algebra.remainder),
    np.where: _where,
    np.minimum: partial(_extreme, "lesser"),
    np.maximum: partial(_extreme, "larger"),
    np.logical_and: partial(_logical, "and"),
    np.logical_or: partial(_logical, "or"),
    np.logical_xor: partial(_logical, "xor"),
    np.logical_not: partial(_logical, "not"),
    np.bitwise_and: partial(_bitwise, "and"),
    np.bitwise_or: partial(_bitwise, "or"),
    np.bitwise_xor: partial(_bitwise, "xor"),
    np.invert: partial(_bitwise, "not"),
    np.left_shift: partial(_shift, "left_shift"),
    np.right_shift: partial(_shift, "right_shift"),
}
# These are only other ways to write those.
_DERIVED: dict[Any, Callable[..., Any]] = {
    np.positive: as_real,
    np.fabs: np.absolute,
    np.square: lambda x: as_real(x) * as_real(x),
    np.power: _power,
    np.round: _round,
    np.sign: lambda x: np.where(abs(x) > 0, np.copysign(1.0, x), abs(x)),
    np.radians: lambda x: x * (math.pi / 180),
    np.deg2rad: np.radians,
    np.degrees: lambda x: x * (180 / math.pi),
    np.rad2deg: np.degrees,
    np.clip: _clip,
    np.isnan: lambda x: x != x,
    np.isinf: lambda x: abs(x) == math.inf,
    np.isfinite: lambda x: abs(x) < math.inf,
    np.arctan: lambda x: np.arctan2(x, 1.0),
    np.arcsin: lambda x: np.arctan2(x, np.sqrt((1.0 - x) * (1.0 + x))),
    np.arccos: lambda x: np.arctan2(np.sqrt((1.0 - x) * (1.0 + x)), x),
}
FUNCTIONS.update({f: partial(_listed, f, body) for f, body in _BASIC.items()} | _DERIVED)
