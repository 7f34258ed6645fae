"""How a task looks. One description serves the time-lapse, the GIF and the player.

An array is read by its rank. With two axes it is (frames, items). With one, it has a value for
each frame in `line`, `disc`, `square` and `trail`, and for each item in their plurals.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Point = tuple[Any, Any]
"""x and y: each a number, or an array with one for each frame, or of (frames, items)."""
Points = ArrayLike | tuple[Any, Any]
"""An array of (items, 2) or (frames, items, 2), a list of points, or a pair of arrays x and y."""
Colours = str | Sequence[str]
"""Any of Matplotlib's names, or several that the items take in turn."""
Span = tuple[float, float]
Kind = Literal["line", "disc", "square", "trail"]

BLANK = 255
"""The level of a cell that has no value."""


@dataclass(frozen=True)
class Mark:
    """One or many things of a kind. Sizes are in the task's units.

    Until it is filmed, an array that never changes has a single frame.
    """

    kind: Kind
    points: NDArray[np.float32]
    """(frames, items, corners, 2)"""
    size: NDArray[np.float32]
    """(frames, items)"""
    visible: NDArray[np.bool_]
    """(frames, items)"""
    colours: Sequence[str]
    label: str

    ARRAYS = ("points", "size", "visible")


@dataclass(frozen=True)
class Grid:
    """A map of coloured cells."""

    levels: NDArray[np.uint8]
    """(frames, along x, along y): each cell's place in `colours`."""
    colours: Sequence[str]
    """With their opacity, from that of the lower limit to that of the upper, and then `BLANK`'s."""
    limits: Span
    x: Span | None
    y: Span | None
    label: str

    ARRAYS = ("levels",)


@dataclass(frozen=True)
class Picture:
    """What a task's `picture` returns: some marks, and the part of the plane to show."""

    marks: Sequence[Mark | Grid]
    """Drawn in order."""
    x: Span
    """The values at the left edge and at the right."""
    y: Span
    """The values at the bottom edge and at the top."""
    unit: str = ""
    """Of length, for the axes."""

    def __post_init__(self) -> None:
        marks = list(self.marks)
        if strays := [mark for mark in marks if not isinstance(mark, Mark | Grid)]:
            raise ValueError(f"a Picture takes a list of marks, not of {type(strays[0]).__name__}")
        vars(self).update(marks=marks, x=_span(self.x, "x"), y=_span(self.y, "y"))


def line(
    *points: Point, width: Any, colour: Colours = "black", label: str = "", visible: Any = True
) -> Mark:
    """Straight lines from each point to the next."""
    return _one("line", points, width, colour, label, visible)


def disc(
    centre: Point, radius: Any, colour: Colours = "black", label: str = "", visible: Any = True
) -> Mark:
    """A filled circle."""
    return _one("disc", [centre], radius, colour, label, visible)


def square(
    centre: Point, half_side: Any, colour: Colours = "black", label: str = "", visible: Any = True
) -> Mark:
    """A filled square, whose sides lie along the axes."""
    return _one("square", [centre], half_side, colour, label, visible)


def trail(
    point: Point, width: Any, colour: Colours = "black", label: str = "", visible: Any = True
) -> Mark:
    """The path that a point has taken so far. It has a gap wherever the point was not visible."""
    return _one("trail", [point], width, colour, label, visible)


def segments(
    starts: Points,
    ends: Points,
    width: Any,
    colour: Colours = "black",
    label: str = "",
    visible: Any = True,
) -> Mark:
    """A straight line for each item, from its start to its end."""
    return _many("line", [starts, ends], width, colour, label, visible)


def discs(
    centres: Points, radius: Any, colour: Colours = "black", label: str = "", visible: Any = True
) -> Mark:
    """A filled circle for each item."""
    return _many("disc", [centres], radius, colour, label, visible)


def squares(
    centres: Points, half_side: Any, colour: Colours = "black", label: str = "", visible: Any = True
) -> Mark:
    """A filled square for each item."""
    return _many("square", [centres], half_side, colour, label, visible)


def trails(
    points: Points, width: Any, colour: Colours = "black", label: str = "", visible: Any = True
) -> Mark:
    """The path that each item has taken so far."""
    return _many("trail", [points], width, colour, label, visible)


def grid(
    values: ArrayLike,
    x: Span | None = None,
    y: Span | None = None,
    colour: str = "black",
    label: str = "",
    *,
    colour_map: Any = None,
    limits: Span | None = None,
) -> Grid:
    """A map whose first index runs along x and whose second runs along y, as in `walls[i, j]`.

    Args:
        values: (along x, along y), or (frames, along x, along y) if they change. NaN is clear.
        x, y: The outer edges of the first and the last cell; by default, those of the picture.
        colour: That of cells at the upper limit, which fades to clear at the lower.
        colour_map: One of Matplotlib's, or its name, in place of `colour`.
        limits: By default the least and the greatest value in the episode, and for `colour`, 0 too.
    """
    cells = np.asarray(values)
    if cells.ndim not in (2, 3) or not cells.size or cells.dtype.kind not in "biuf":
        raise ValueError(
            "a grid is numbers of shape (along x, along y), or (frames, along x, along y), not "
            f"{cells.dtype} of shape {cells.shape}"
        )
    cells = cells.reshape(-1, *cells.shape[-2:])
    low, high = _limits(cells, colour_map is None) if limits is None else _span(limits, "limits")
    levels = np.empty(cells.shape, np.uint8)
    for frame, own in zip(levels, cells, strict=True):  # a whole film's copies would be large
        share = np.clip((own.astype(float) - low) / (high - low), 0, 1)
        frame[:] = np.where(np.isnan(share), BLANK, np.rint(share * (BLANK - 1)))
    edges = (None if span is None else _span(span, name) for span, name in ((x, "x"), (y, "y")))
    return Grid(levels, _scale(colour, colour_map), (low, high), next(edges), next(edges), label)


def _limits(cells: NDArray[Any], with_zero: bool) -> Span:
    finite = (frame[np.isfinite(frame)] for frame in cells)
    ends = [float(end) for own in finite if own.size for end in (own.min(), own.max())]
    ends += [0.0] * (with_zero or not ends)
    return min(ends), max(ends) if max(ends) > min(ends) else min(ends) + max(1, abs(min(ends)))


def _scale(colour: str, colour_map: Any) -> list[str]:
    shares = np.linspace(0, 1, BLANK)
    if colour_map is None:
        solid = _hex(colour)
        return [*(f"{solid}{round(255 * share):02x}" for share in shares), f"{solid}00"]
    from matplotlib import colormaps  # slow to import

    rows = colormaps.get_cmap(colour_map)(shares, bytes=True)
    return [*(f"#{row.tobytes().hex()}" for row in rows), "#00000000"]


def _hex(colour: str) -> str:
    if isinstance(colour, str) and re.fullmatch("black|#[0-9A-Fa-f]{6}", colour):
        return colour.replace("black", "#000000")
    from matplotlib.colors import to_hex  # slow to import

    return to_hex(colour)


def _span(given: Any, name: str) -> Span:
    if np.shape(given) != (2,) or not np.isfinite(given).all() or given[0] == given[1]:
        raise ValueError(f"{name} must be two different numbers, as in (0, 1), not {given!r}")
    return float(given[0]), float(given[1])


def _one(
    kind: Kind, points: Sequence[Any], size: Any, colour: Colours, label: str, visible: Any
) -> Mark:
    if not points or not all(_is_pair(point) for point in points):
        raise ValueError("each point of a mark is a pair, as in (s.x, s.y)")
    arrays = (*(z for point in points for z in point), size, visible)
    return _mark(kind, [_by_frame(array) for array in arrays], colour, label)


def _many(
    kind: Kind, corners: Sequence[Any], size: Any, colour: Colours, label: str, visible: Any
) -> Mark:
    arrays = (*(z for points in corners for z in _coordinates(points)), size, visible)
    return _mark(kind, [np.atleast_2d(array) for array in arrays], colour, label)


def _is_pair(point: Any) -> bool:
    return (isinstance(point, tuple | list) or np.ndim(point) > 0) and len(point) == 2


def _by_frame(given: Any) -> NDArray[Any]:
    array = np.asarray(given)
    return array.reshape(-1, 1) if array.ndim < 2 else array


def _coordinates(points: Any) -> Sequence[Any]:
    """x and y, each with at most the axes (frames, items)."""
    if isinstance(points, np.ndarray):
        if points.shape[-1:] == (2,):
            return points[..., 0], points[..., 1]
    elif isinstance(points, tuple | list):
        if all(isinstance(point, tuple | list) and len(point) == 2 for point in points):
            each = np.broadcast_arrays(*(np.atleast_1d(z) for point in points for z in point))
            return np.transpose(each[::2]), np.transpose(each[1::2])
        if len(points) == 2:
            return points
    raise ValueError(
        "many points are an array of (items, 2) or (frames, items, 2), a list of pairs, or a pair "
        f"of arrays (x, y), not {getattr(points, 'shape', None) or type(points).__name__}"
    )


def _mark(kind: Kind, arrays: list[NDArray[Any]], colour: Colours, label: str) -> Mark:
    """From x and y of each corner, the size and the visibility, each (frames or 1, items or 1)."""
    shapes = sorted({array.shape for array in arrays} - {(1, 1)})
    if any(len(shape) > 2 for shape in shapes):
        raise ValueError(f"a mark's arrays have at most the axes (frames, items), not {shapes}")
    try:
        _, items = np.broadcast_shapes((1, 1), *shapes)
    except ValueError:
        raise ValueError(
            f"as (frames, items), this mark's arrays are {' and '.join(map(str, shapes))}, which "
            "do not fit together. A value for each frame is written s.x[:, None] in `discs` and "
            "the other plurals, and one for each item is written a[None] in `disc` and its like"
        ) from None
    *coordinates, size, visible = (np.broadcast_to(a, (len(a), items)) for a in arrays)
    if (size < 0).any():
        raise ValueError(f"a mark's size cannot be negative, and this one is {size.min()}")
    with np.errstate(over="ignore"):
        stacked = np.stack(np.broadcast_arrays(*coordinates), axis=-1).astype(np.float32)
    points = stacked.reshape(len(stacked), items, len(coordinates) // 2, 2)
    colours = [_hex(name) for name in ([colour] if isinstance(colour, str) else colour)]
    if not colours:
        raise ValueError("a mark needs a colour")
    return Mark(kind, points, size.astype(np.float32), visible != 0, colours, str(label))
