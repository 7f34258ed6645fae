"""NumPy's functions that make, rearrange and join arrays, on lanes."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from animatry.lanes.nodes import Axis, Selection, Shape
from animatry.lanes.primitives import Join, Reshape, Take
from animatry.lanes.refusals import LaneError
from animatry.lanes.trace import ARRAY_FUNCTIONS, Lanes, as_real, graph_of


def arranged(x: Lanes, places: Sequence[int], shape: Shape) -> Lanes:
    """With its axis k as axis places[k] of `shape`, and repeated along the others."""
    axes = (
        Axis(0, 1, place) if length == shape[place] else Axis()
        for place, length in zip(places, x.shape, strict=True)
    )
    return Take(Selection(tuple(axes), shape))(x)


def outline(shape: Shape) -> Any:
    """An array that takes no memory, on which NumPy works out shapes and raises its own errors."""
    return np.broadcast_to(False, shape)


def _reshape(a: Lanes, shape: Any) -> Lanes:
    shape = outline(a.shape).reshape(shape).shape
    if [n for n in shape if n != 1] != [n for n in a.shape if n != 1]:
        return Reshape(shape)(a)
    if shape == a.shape:
        return a
    places = (k for k, n in enumerate(shape) if n != 1)
    axes = (Axis() if n == 1 else Axis(0, 1, next(places)) for n in a.shape)
    return Take(Selection(tuple(axes), shape))(a)


def _ravel(a: Lanes) -> Lanes:
    return _reshape(a, a.size)


def _transpose(a: Lanes, axes: Any = None) -> Lanes:
    shape = outline(a.shape).transpose(axes).shape
    order = range(a.ndim)[::-1] if axes is None else normalize_axis_tuple(axes, a.ndim)
    return arranged(a, [order.index(k) for k in range(a.ndim)], shape)


def _swapaxes(a: Lanes, axis1: int, axis2: int) -> Lanes:
    order = list(range(a.ndim))
    i, j = normalize_axis_tuple((axis1, axis2), a.ndim, allow_duplicate=True)
    order[i], order[j] = j, i
    return _transpose(a, order)


def moveaxis(a: Lanes, source: Any, destination: Any) -> Lanes:
    return _transpose(a, np.moveaxis(outline(tuple(range(a.ndim))), source, destination).shape)


def _broadcast_to(array: Lanes, shape: Any) -> Lanes:
    shape = np.broadcast_to(outline(array.shape), shape).shape
    return arranged(array, range(len(shape) - array.ndim, len(shape)), shape)


def _flip(m: Lanes, axis: Any = None) -> Lanes:
    axes = range(m.ndim) if axis is None else normalize_axis_tuple(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if k in axes else 1) for k in range(m.ndim))]


def _roll(a: Lanes, shift: Any, axis: Any = None) -> Lanes:
    if axis is None:
        return _reshape(_roll(_ravel(a), shift, 0), a.shape)
    if any(isinstance(x, Lanes) for x in (shift if isinstance(shift, tuple | list) else [shift])):
        raise LaneError(
            "np.roll takes only a fixed shift on lanes. Write x[(np.arange(n) - k) % n]"
        )
    starts = [0] * a.ndim
    for amount, k in np.broadcast(shift, normalize_axis_tuple(axis, a.ndim, allow_duplicate=True)):
        starts[k] = (starts[k] - operator.index(amount)) % max(1, a.shape[k])
    axes = (Axis(start, 1, k, wraps=start > 0) for k, start in enumerate(starts))
    return Take(Selection(tuple(axes), a.shape))(a)


def _tile(A: Lanes, reps: Any) -> Lanes:
    counts = np.atleast_1d(reps).tolist()
    counts = [1] * (A.ndim - len(counts)) + counts
    A = _reshape(A, (1,) * (len(counts) - A.ndim) + A.shape)
    pairs = list(zip(counts, A.shape, strict=True))
    repeated = arranged(A, range(1, 2 * A.ndim, 2), sum(pairs, ()))
    return _reshape(repeated, tuple(map(math.prod, pairs)))


def _repeat(a: Lanes, repeats: Any, axis: int | None = None) -> Lanes:
    a, axis = along(a, axis)
    places = np.repeat(np.arange(a.shape[axis]), repeats)
    return a[(slice(None),) * axis + (places,)]


def _diagonal(a: Lanes) -> Lanes:
    if a.ndim != 2:
        raise LaneError("on lanes, a diagonal is taken only of a matrix. Write x[..., i, i]")
    return Take(Selection((Axis(0, 1, 0),) * 2, (min(a.shape),)))(a)


def _diag(v: Lanes) -> Any:
    return np.where(np.eye(len(v), dtype=bool), v, False) if v.ndim == 1 else _diagonal(v)


def along(a: Lanes, axis: int | None) -> tuple[Lanes, int]:
    """The array, flattened if there is no axis, and the axis counted from the front."""
    if axis is None or not a.shape:
        a, axis = _ravel(a), axis or 0
    return a, normalize_axis_index(axis, a.ndim)


def _alike(arrays: Any) -> list[Lanes]:
    """As lanes of one type."""
    parts = list(map(graph_of(arrays).array, arrays))
    return parts if len({x.dtype for x in parts}) == 1 else list(map(as_real, parts))


def _concatenate(arrays: Any, axis: int | None = 0) -> Lanes:
    parts = _alike(arrays)
    if axis is None:
        parts, axis = list(map(_ravel, parts)), 0
    if not all(x.shape for x in parts):
        raise LaneError("single numbers cannot be concatenated. Use np.stack or np.hstack")
    axis = normalize_axis_index(axis, parts[0].ndim)
    if len({(x.ndim, x.shape[:axis], x.shape[axis + 1 :]) for x in parts}) > 1:
        shapes = ", ".join(str(x.shape) for x in parts)
        raise ValueError(f"arrays of shapes {shapes} cannot be joined along axis {axis}")
    parts = [x for x in parts if x.shape[axis]] or parts[:1]
    return Join(axis)(*parts) if len(parts) > 1 else parts[0]


def _stack(arrays: Any, axis: int = 0) -> Lanes:
    return _concatenate([_expand_dims(x, axis) for x in _alike(arrays)], axis)


def _expand_dims(a: Lanes, axis: Any) -> Lanes:
    return _reshape(a, np.expand_dims(outline(a.shape), axis).shape)


def _at_least(dimensions: int, x: Lanes) -> Lanes:
    return _reshape(x, (1,) * (dimensions - x.ndim) + x.shape)


def _hstack(tup: Any) -> Lanes:
    parts = [_at_least(1, x) for x in _alike(tup)]
    return _concatenate(parts, int(parts[0].ndim > 1))


def _split(ary: Lanes, indices_or_sections: Any, axis: int = 0) -> list[Lanes]:
    ary, axis = along(ary, axis)
    pieces = np.split(np.arange(ary.shape[axis]), indices_or_sections)
    slices = (slice(piece[0], piece[-1] + 1) if piece.size else slice(0) for piece in pieces)
    return [ary[(slice(None),) * axis + (piece,)] for piece in slices]


def _pad(array: Lanes, pad_width: Any, mode: str = "constant", constant_values: Any = 0) -> Any:
    for axis, widths in enumerate(np.broadcast_to(pad_width, (array.ndim, 2)).tolist()):
        if mode == "constant" and not np.ndim(constant_values):
            before, after = ((*array.shape[:axis], n, *array.shape[axis + 1 :]) for n in widths)
            edges = [_full_like(array, constant_values, shape=shape) for shape in (before, after)]
            array = _concatenate([edges[0], array, edges[1]], axis)
        elif mode in ("edge", "wrap", "reflect", "symmetric"):
            places = np.pad(np.arange(array.shape[axis]), widths, mode)  # type: ignore[call-overload]
            array = array[(slice(None),) * axis + (places,)]
        else:
            raise LaneError("on lanes np.pad takes one constant, edge, wrap, reflect or symmetric")
    return array


def _full_like(a: Lanes, fill_value: Any, dtype: Any = None, shape: Any = None) -> Lanes:
    value = a.graph.array(fill_value).astype(a.dtype if dtype is None else dtype)
    return _broadcast_to(value, a.shape if shape is None else shape)


def _filled_like(function: Any, number: int) -> Any:
    def filled(a: Lanes, dtype: Any = None, shape: Any = None) -> Lanes:
        if not a.shape and dtype is None and shape is None:
            return a.graph.call(function, lambda x: x.graph.lift(number, x.dtype), a)  # type: ignore[no-any-return]
        return _full_like(a, number, dtype, shape)

    return filled


ARRAY_FUNCTIONS.update(
    {
        np.shape: lambda a: a.shape,
        np.ndim: lambda a: a.ndim,
        np.size: lambda a, axis=None: np.size(outline(a.shape), axis),
        np.copy: lambda a: a,
        np.reshape: _reshape,
        np.ravel: _ravel,
        np.transpose: _transpose,
        np.swapaxes: _swapaxes,
        np.moveaxis: moveaxis,
        np.broadcast_to: _broadcast_to,
        np.expand_dims: _expand_dims,
        np.squeeze: lambda a, axis=None: _reshape(a, outline(a.shape).squeeze(axis).shape),
        np.flip: _flip,
        np.flipud: lambda m: _flip(m, 0),
        np.fliplr: lambda m: _flip(m, 1),
        np.roll: _roll,
        np.tile: _tile,
        np.repeat: _repeat,
        np.diagonal: _diagonal,
        np.diag: _diag,
        np.concatenate: _concatenate,
        np.stack: _stack,
        np.hstack: _hstack,
        np.vstack: lambda tup: _concatenate([_at_least(2, x) for x in _alike(tup)]),
        np.column_stack: lambda tup: _concatenate(
            [x if x.ndim > 1 else _reshape(x, (x.size, 1)) for x in _alike(tup)], 1
        ),
        np.append: lambda arr, values, axis=None: _concatenate([arr, values], axis),
        np.split: _split,
        np.pad: _pad,
        np.full_like: _full_like,
        np.zeros_like: _filled_like(np.zeros_like, 0),
        np.ones_like: _filled_like(np.ones_like, 1),
    }
)
