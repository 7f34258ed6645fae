"""NumPy's reductions, products of arrays and sorting, on lanes.

Each goes along one axis at a time, the last first, in order of index. So no result depends on how
it is compiled.
"""

import math
import operator
from collections.abc import Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from animatry.lanes.arrays import along, arranged, moveaxis
from animatry.lanes.indexing import places_along
from animatry.lanes.nodes import BOOL
from animatry.lanes.primitives import Fold
from animatry.lanes.refusals import LaneError
from animatry.lanes.trace import ARRAY_FUNCTIONS, Lanes, as_mask, as_real, graph_of

_LONGEST_SUM = 2048  # a longer one is taken in blocks, or its rounding would grow with its length
_BLOCK = 256
_MOST_SORTED = 256
_FOLDS = {np.add: "sum", np.multiply: "prod", np.minimum: "min", np.maximum: "max"}
_FOLDS |= {np.logical_or: "any", np.logical_and: "all"}


def _axes(a: Lanes, axis: Any) -> Sequence[int]:
    return range(a.ndim) if axis is None else sorted(normalize_axis_tuple(axis, a.ndim))


def _kept(result: Lanes, a: Lanes, axes: Sequence[int], keepdims: bool) -> Any:
    shape = [1 if k in axes else length for k, length in enumerate(a.shape)]
    return result.reshape(shape) if keepdims else result


def _reduce(op: str, a: Lanes, axis: Any = None, *, keepdims: bool = False) -> Any:
    axes = _axes(a, axis)
    if op in ("min", "max") and not all(a.shape[k] for k in axes):
        raise ValueError(f"an empty array has no {op}")
    if a.dtype == BOOL:
        op = {"min": "all", "max": "any"}.get(op, op)
    result = as_mask(a) if op in ("any", "all") else as_real(a)
    for k in reversed(axes):
        result = _sum(result, k) if op == "sum" else Fold(op, k)(result)
    return _kept(result, a, axes, keepdims)


def _sum(x: Lanes, axis: int) -> Any:
    blocks, before = x.shape[axis] // _BLOCK, (slice(None),) * axis
    if x.shape[axis] <= _LONGEST_SUM:
        return Fold("sum", axis)(x)
    most, rest = x[(*before, slice(blocks * _BLOCK))], x[(*before, slice(blocks * _BLOCK, None))]
    most = most.reshape(*x.shape[:axis], blocks, _BLOCK, *x.shape[axis + 1 :])
    return _sum(_sum(most, axis + 1), axis) + _sum(rest, axis)


def _place(op: str, a: Lanes, axis: int | None = None, *, keepdims: bool = False) -> Any:
    x, k = along(as_real(a), axis)
    if not x.shape[k]:
        raise ValueError(f"an empty array has no {op}")
    if x.shape[k] > x.graph.counts_to:
        raise LaneError(f"{x.dtype} cannot count to {x.shape[k]}. Take {op} along an axis")
    return _kept(Fold(op, k)(x), a, range(a.ndim) if axis is None else [k], keepdims)


def _scan(op: str, a: Lanes, axis: int | None = None) -> Lanes:
    a, axis = along(as_real(a), axis)
    return Fold(op, axis)(a)


def _count(a: Lanes, axis: Any) -> int:
    return math.prod(a.shape[k] for k in _axes(a, axis))


def _mean(a: Lanes, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.sum(axis, keepdims=keepdims) / _count(a, axis)


def _var(a: Lanes, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    squares = (a - _mean(a, axis, keepdims=True)) ** 2
    return squares.sum(axis, keepdims=keepdims) / max(0, _count(a, axis) - ddof)


def _std(a: Lanes, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    return np.sqrt(_var(a, axis, ddof=ddof, keepdims=keepdims))


def _norm(x: Lanes, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    vector = len(_axes(x, axis)) == 1
    if ord is None or ord == (2 if vector else "fro"):
        return np.sqrt(np.square(x).sum(axis, keepdims=keepdims))
    if not vector or ord not in (1, math.inf):
        raise LaneError("on lanes, np.linalg.norm takes only a vector's `ord` of 1, 2 or np.inf")
    return _reduce("sum" if ord == 1 else "max", abs(x), axis, keepdims=keepdims)


def _diff(a: Lanes, n: int = 1, axis: int = -1) -> Any:
    (axis,) = _axes(a, axis)
    for _ in range(n):
        later, earlier = (a[(slice(None),) * axis + (x,)] for x in (slice(1, None), slice(-1)))
        a = later != earlier if a.dtype == BOOL else later - earlier
    return a


def _contract(operands: Sequence[Lanes], names: Sequence[Sequence[Any]], kept: Any) -> Any:
    """The product of arrays with named axes, summed over all but the `kept` names."""
    order = list(dict.fromkeys([*kept, *(name for axes in names for name in axes)]))
    factors = []
    for x, axes in zip(operands, names, strict=True):
        lengths = dict(zip(axes, x.shape, strict=True))
        if x.shape != tuple(lengths[name] for name in axes):
            raise ValueError("axes of one array that have the same letter must be equally long")
        shape = tuple(lengths.get(name, 1) for name in order)
        factors.append(arranged(x, list(map(order.index, axes)), shape))
    product = reduce(operator.mul, factors)
    op = "any" if product.dtype == BOOL else "sum"
    return _reduce(op, product, tuple(range(len(kept), len(order))))


def _pair(a: Any, b: Any) -> tuple[Lanes, Lanes]:
    graph = graph_of(a, b)
    return graph.array(a), graph.array(b)


def _inner_names(a: Lanes, b: Lanes) -> tuple[list[Any], list[Any]]:
    """The last one or two axes of each factor of a matrix product."""
    if not a.shape or not b.shape or a.shape[-1] != b.shape[-min(2, b.ndim)]:
        raise ValueError(
            f"shapes {a.shape} and {b.shape} do not fit in a matrix product: the first must have "
            "as many columns as the second has rows"
        )
    return ["row", "inner"][-a.ndim :], ["inner", "column"][: b.ndim]


def _matmul(x1: Any, x2: Any) -> Any:
    a, b = _pair(x1, x2)
    left, right = _inner_names(a, b)
    stacks = [[*range(2 - x.ndim, 0)] for x in (a, b)]
    kept = [*max(stacks, key=len), *left[:-1], *right[1:]]
    return _contract((a, b), (stacks[0] + left, stacks[1] + right), kept)


def _dot(a: Any, b: Any) -> Any:
    a, b = _pair(a, b)
    if not a.shape or not b.shape:
        return a * b
    left, right = _inner_names(a, b)
    left, right = [*range(a.ndim - 2), *left], [*range(2 - b.ndim, 0), *right]
    return _contract((a, b), (left, right), [name for name in left + right if name != "inner"])


def _einsum(subscripts: Any, *operands: Any, optimize: Any = False) -> Any:
    if not isinstance(subscripts, str) or "." in subscripts:
        raise LaneError('on lanes, np.einsum takes a letter for every axis, as in "ij,j->i"')
    arrays = list(map(graph_of(*operands).array, operands))
    np.einsum(subscripts, *(np.zeros((1,) * x.ndim) for x in arrays))  # for NumPy's errors
    given, arrow, kept = subscripts.replace(" ", "").partition("->")
    once = sorted(name for name in given if name != "," and given.count(name) == 1)
    return _contract(arrays, given.split(","), kept if arrow else once)


def _outer(ufunc: Any, a: Any, b: Any) -> Any:
    a, b = _pair(a, b)
    return ufunc(a[(..., *[None] * b.ndim)], b)


def _cross(a: Any, b: Any) -> Any:
    a, b = _pair(a, b)
    if a.shape[-1:] != (3,) or b.shape[-1:] != (3,):
        raise LaneError("np.cross takes vectors of 3. In a plane, write a[0] * b[1] - a[1] * b[0]")
    return np.roll(a, -1, -1) * np.roll(b, 1, -1) - np.roll(a, 1, -1) * np.roll(b, -1, -1)


def _ufunc_reduce(ufunc: Any, array: Lanes, axis: Any = 0, keepdims: bool = False) -> Any:
    if ufunc not in _FOLDS:
        raise LaneError(f"np.{ufunc.__name__}.reduce does not run on lanes. Loop over the elements")
    return _reduce(_FOLDS[ufunc], array, axis, keepdims=keepdims)


def _sorted(places: bool, a: Lanes, axis: int | None = -1, kind: Any = None) -> Any:
    """Each element goes to its rank, the count of those before it. Ties keep their order."""
    a, axis = along(a, axis)
    length, last = a.shape[axis], moveaxis(a, axis, -1)
    if length > _MOST_SORTED:
        raise LaneError(
            f"at most {_MOST_SORTED} values can be sorted on lanes. For the least few, take "
            "np.argmin, assign np.inf there in a copy, and repeat"
        )
    this, other, order = last[..., :, None], last[..., None, :], np.arange(length)
    above, below = ((x > y) | (np.isnan(x) & (y == y)) for x, y in ((this, other), (other, this)))
    rank = (above | (~below & np.tri(length, k=-1, dtype=bool))).sum(-1)
    values = a.graph.broadcast(order, last.shape) if places else last
    result: Any = np.zeros_like(values)
    result[places_along(last.shape, rank, a.ndim - 1)] = values
    return moveaxis(result, -1, axis)


ARRAY_FUNCTIONS.update(
    {
        **{getattr(np, op): partial(_reduce, op) for op in _FOLDS.values()},
        np.amin: partial(_reduce, "min"),
        np.amax: partial(_reduce, "max"),
        np.argmin: partial(_place, "argmin"),
        np.argmax: partial(_place, "argmax"),
        np.cumsum: partial(_scan, "cumsum"),
        np.cumprod: partial(_scan, "cumprod"),
        np.mean: _mean,
        np.var: _var,
        np.std: _std,
        np.count_nonzero: lambda a, axis=None, *, keepdims=False: _reduce(
            "sum", as_mask(a), axis, keepdims=keepdims
        ),
        np.linalg.norm: _norm,
        np.diff: _diff,
        np.trace: lambda a: a.diagonal().sum(),
        np.matmul: _matmul,
        np.dot: _dot,
        np.einsum: _einsum,
        np.outer: lambda a, b: _outer(np.multiply, *(x.ravel() for x in _pair(a, b))),
        np.cross: _cross,
        np.sort: partial(_sorted, False),
        np.argsort: partial(_sorted, True),
        "outer": _outer,
        "reduce": _ufunc_reduce,
    }
)
