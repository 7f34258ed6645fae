"""Reading and assigning an array's elements on lanes, by NumPy's rules.

A computed index is moved to the nearest that is valid, and the graph notes where that changed it.
"""

import linecache
import math
import operator
import sys
from pathlib import Path
from typing import Any

import numpy as np

from animatry.lanes.arrays import along, arranged, outline
from animatry.lanes.nodes import BOOL, Axis, Selection, Shape
from animatry.lanes.primitives import NearestIndex, Put, Take
from animatry.lanes.refusals import (
    BAD_INDEX,
    COMPUTED_SLICE,
    INTO_PLAIN_ARRAY,
    MASKED_READ,
    LaneError,
)
from animatry.lanes.trace import ARRAY_FUNCTIONS, Graph, Lanes, as_real, graph_of, holds_lanes

_LIBRARIES = Path(__file__).parent, Path(np.__file__).parent


def whole_numbers(values: Any, length: int) -> Any:
    """Plain numbers as indices, by the rule for computed ones."""
    if not np.all((values >= 0) & (values < length) & (np.floor(values * 1.0) == values)):
        raise IndexError(BAD_INDEX.format(last=length - 1, length=length))
    return np.asarray(values).astype(np.intp)


def is_mask(part: Any) -> bool:
    """A single flag is not one: it is the index 0 or 1."""
    return bool(getattr(part, "dtype", None) == BOOL and part.ndim)


def first_axes(parts: list[Any], ndim: int) -> list[int]:
    """The axis at which each part of an index begins, and then where the last ends."""
    widths = [0 if x is None or x is ... else x.ndim if is_mask(x) else 1 for x in parts]
    if sum(x is ... for x in parts) > 1:
        raise IndexError("an index can have only one ellipsis")
    if sum(widths) > ndim:
        if not ndim:
            raise LaneError("this value is one number in each episode, so it cannot be indexed")
        raise IndexError(f"{sum(widths)} indices are too many for an array with {ndim} axes")
    widths = [ndim - sum(widths) if x is ... else n for x, n in zip(parts, widths, strict=True)]
    return np.cumsum([0, *widths]).tolist()  # type: ignore[no-any-return]


def _parts(graph: Graph, key: Any) -> list[Any]:
    """Each is None, the one ellipsis, a slice, lanes or a NumPy array."""
    parts: list[Any] = []
    for x in key if isinstance(key, tuple) else (key,):
        if isinstance(x, slice) and holds_lanes([x.start, x.stop, x.step]):
            raise LaneError(COMPUTED_SLICE)
        if x is None or x is ... or isinstance(x, slice):
            parts.append(x)
        else:
            parts.append(graph.array(x) if holds_lanes(x) else np.asarray(x))
    return parts if any(x is ... for x in parts) else [*parts, ...]


def _require_fit(mask: Any, shape: Shape, first: int) -> None:
    if mask.shape != shape[first : first + mask.ndim]:
        raise IndexError(f"a mask of shape {mask.shape} does not fit an array of shape {shape}")


def _selected(array: Lanes, parts: list[Any]) -> tuple[Selection, list[Lanes]]:
    """The selection, and the computed indices in it."""
    firsts, axes = first_axes(parts, array.ndim), [Axis()] * array.ndim
    shape: list[int] = []
    picks: dict[int, Any] = {}
    picking: list[tuple[int, int]] = []  # each part that picks, and how many axes come before it
    for place, (part, first) in enumerate(zip(parts, firsts, strict=False)):
        if part is None:
            shape.append(1)
        elif part is ... or isinstance(part, slice):
            for k in range(first, firsts[place + 1]):
                kept = range(array.shape[k])[slice(None) if part is ... else part]
                axes[k] = Axis(kept.start, kept.step, len(shape))
                shape.append(len(kept))
        elif is_mask(part) and isinstance(part, Lanes):
            raise LaneError(MASKED_READ)
        else:
            if is_mask(part):
                _require_fit(part, array.shape, first)
            picks.update(enumerate(part.nonzero() if is_mask(part) else [part], first))
            picking.append((place, len(shape)))
    try:
        picked = np.broadcast_shapes(*(x.shape for x in picks.values()))
    except ValueError:
        shapes = ", ".join(str(x.shape) for x in picks.values())
        raise IndexError(f"indices of shapes {shapes} cannot be broadcast together") from None
    # NumPy puts the picked axes first, unless the parts that pick are next to each other.
    at = picking[0][1] if picking and picking[-1][0] - picking[0][0] < len(picking) else 0
    axes = [x._replace(along=x.along + len(picked) * (x.along >= at)) for x in axes]
    indices = []
    for k, pick in picks.items():
        index = _within(array.graph, pick, array.shape[k]) if all(picked) else 0
        axes[k] = Axis(index) if isinstance(index, int) else Axis(computed=True)
        if isinstance(index, Lanes):
            after = (1,) * (len(shape) - at) if index.shape else ()
            indices.append(arranged(index, range(index.ndim), index.shape + after))
    return Selection(tuple(axes), (*shape[:at], *picked, *shape[at:])), indices


def _within(graph: Graph, index: Any, length: int) -> int | Lanes:
    """An index that is sure to be valid."""
    if length > graph.counts_to and (index.shape or holds_lanes(index)):
        raise LaneError(f"{graph.real} cannot count to {length}. Give the array more axes")
    if isinstance(index, Lanes):
        return _checked(index, length)
    if index.dtype.kind in "fb":
        index = whole_numbers(index, length)
    if index.dtype.kind not in "iu":
        raise IndexError("an index must be made of whole numbers, slices, masks, None and ...")
    if (outside := index[(index < -length) | (index >= length)]).size:
        raise IndexError(f"index {outside[0]} is out of bounds for an axis of length {length}")
    index = index.astype(np.intp) % length
    return graph.array(index) if index.ndim else int(index)


def _checked(index: Lanes, length: int) -> Lanes:
    graph, node = index.graph, index.node
    if not length:
        raise IndexError("an axis of length 0 has no element to index")
    if index.dtype == BOOL and length > 1:
        return index.astype(float)
    index = as_real(index)
    nearest = NearestIndex(length)(index)
    if (
        node.op in ("argmin", "argmax")
        and graph.nodes[node.operands[0]].shape[node.value] <= length
    ):
        return nearest  # it cannot fail, but a replay may put any number in its place
    failure = (nearest != index).any()
    if failure.index not in graph.failures:
        graph.failures.append(failure.index)
        graph.checks.append(_at_the_users_line(BAD_INDEX.format(last=length - 1, length=length)))
    return nearest


def _at_the_users_line(message: str) -> str:
    frame = sys._getframe()
    while frame.f_back and any(map(Path(frame.f_code.co_filename).is_relative_to, _LIBRARIES)):
        frame = frame.f_back
    file, number = frame.f_code.co_filename, frame.f_lineno
    source = linecache.getline(file, number, frame.f_globals).strip()
    place = f"{Path(file).name}, line {number}, in {frame.f_code.co_name}"
    return f"{place}: {message}" + (f"\n    {source}" if source else "")


def _read(array: Lanes, key: Any) -> Lanes:
    selection, indices = _selected(array, _parts(array.graph, key))
    return Take(selection)(array, *indices)


def _assign(array: Any, key: Any, value: Any, adds: bool = False) -> None:
    if not isinstance(array, Lanes):
        raise LaneError(INTO_PLAIN_ARRAY)
    if array.fixed:
        raise LaneError(array.fixed)
    parts = _parts(array.graph, key)
    value = array.graph.array(value).astype(array.dtype)
    if not adds and any(is_mask(x) and isinstance(x, Lanes) for x in parts):
        parts, value = _unmasked(array, parts, value)
    selection, indices = _selected(array, parts)
    while value.ndim > len(selection.shape) and value.shape[0] == 1:
        value = value[0]
    np.broadcast_to(outline(value.shape), selection.shape)  # for NumPy's error
    if selection == Selection.whole(array.shape) and not adds:
        array.index = array.graph.broadcast(value, array.shape).index
    elif all(selection.shape):
        array.index = Put(selection, adds)(array, value, *indices).index


def _unmasked(array: Lanes, parts: list[Any], value: Lanes) -> tuple[list[Any], Lanes]:
    """An assignment through a computed mask, as one to all the elements that it might pick."""
    place, *others = (k for k, x in enumerate(parts) if getattr(x, "shape", ()))
    mask, firsts = parts[place], first_axes(parts, array.ndim)
    if others:
        raise LaneError("a computed mask cannot be mixed with another array of indices or flags")
    _require_fit(mask, array.shape, firsts[place])

    def axes_from(k: int) -> int:
        kept = parts[k] is ... or isinstance(parts[k], slice)
        return 1 if parts[k] is None else kept * (firsts[k + 1] - firsts[k])

    after = sum(map(axes_from, range(place + 1, len(parts))))
    if any(length != 1 for length in value.shape[::-1][after:]):
        raise LaneError(
            "a computed mask picks more elements in some episodes than in others, so all must be "
            "given one value. Write x = np.where(mask, values, x)"
        )
    parts = [*parts[:place], *[slice(None)] * mask.ndim, *parts[place + 1 :]]
    mask = mask[(..., *[None] * after)]
    value = value.reshape(value.shape[max(0, value.ndim - after) :])
    chosen: Any = np.where(mask, value, array[tuple(parts)])
    return parts, chosen


def _at(ufunc: np.ufunc, array: Any, key: Any, value: Any) -> None:
    if ufunc not in (np.add, np.subtract) or array.dtype.kind != "f":
        raise LaneError("only np.add.at and np.subtract.at run on lanes, and only on numbers")
    value = as_real(graph_of(array, key, value).array(value))
    _assign(array, key, value if ufunc is np.add else -value, adds=True)


def _take(a: Lanes, indices: Any, axis: int | None = None, mode: str = "raise") -> Lanes:
    a, axis = along(a, axis)
    indices = a.graph.array(indices) if holds_lanes(indices) else np.asarray(indices)
    indices = indices * 1 if indices.dtype == BOOL else indices
    if mode != "raise":
        length = a.shape[axis]
        indices = {"wrap": indices % length, "clip": np.clip(indices, 0, length - 1)}[mode]
    return a[(slice(None),) * axis + (indices,)]


def places_along(shape: Shape, indices: Any, axis: int) -> tuple[Any, ...]:
    """The index that goes through every place on the other axes."""
    every = (np.arange(n).reshape(-1, *[1] * (len(shape) - 1 - k)) for k, n in enumerate(shape))
    return tuple(indices if k == axis else places for k, places in enumerate(every))


def _take_along_axis(arr: Any, indices: Any, axis: int | None = -1) -> Lanes:
    array, axis = along(graph_of(arr, indices).array(arr), axis)
    return array[places_along(array.shape, indices, axis)]


def _unravel_index(indices: Lanes, shape: Shape) -> tuple[Any, ...]:
    flat = _checked(indices, math.prod(shape))
    return tuple(flat // math.prod(shape[k + 1 :]) % length for k, length in enumerate(shape))


ARRAY_FUNCTIONS.update(
    {
        operator.getitem: _read,
        operator.setitem: _assign,
        "at": _at,
        np.take: _take,
        np.unravel_index: _unravel_index,
        np.divmod: lambda x1, x2: (x1 // x2, x1 % x2),
        np.take_along_axis: _take_along_axis,
    }
)
