"""A film as the player reads it: rounded to what a screen can show, and packed small."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.engine import deltas
from animatry.engine.film import Film
from animatry.engine.picture import BLANK, Grid, Mark, Picture
from animatry.formatting import listed
from animatry.report import marks

MOST_CHANGES = 300_000  # bytes in a film
_COARSE_CELLS, _COARSE_SHADES = 128, 32
_PLACES = 2048  # across a picture: finer than the screen's pixels
_FARTHEST = 1e5  # pictures' widths

Blobs = dict[str, int]
"""Each packed array's number. What many films share, such as a map, is there once."""


def packed(film: Film, blobs: Blobs, most: int = MOST_CHANGES) -> dict[str, Any]:
    """The film, with its arrays added to `blobs`. If its changes would take more than `most` bytes,
    its changing maps lose detail, and then it loses frames."""
    stride, coarse = 1, False
    while True:
        packer = _Packer(dict(blobs), coarse)
        shown = packer.film(film.every(stride))
        if packer.changes <= most or (coarse and shown["frames"] <= 2):
            blobs |= packer.blobs
            return shown | {"reduced": coarse}
        if coarse:
            stride = max(stride + 1, stride * packer.changes // most)
        stride, coarse = max(1, min(stride, len(film.steps) - 1)), True


def _coarsened(levels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    for axis in 1, 2:
        if (cells := levels.shape[axis]) > _COARSE_CELLS:
            middles = (np.arange(_COARSE_CELLS) + 0.5) * cells / _COARSE_CELLS
            levels = levels.take(middles.astype(int), axis)
    shade = (BLANK - 1) / _COARSE_SHADES
    nearest = np.r_[np.rint(np.rint(np.arange(BLANK) / shade) * shade), BLANK]
    return np.asarray(nearest.astype(np.uint8)[levels])


class _Packer:
    def __init__(self, blobs: Blobs, coarse: bool) -> None:
        self.blobs, self.coarse = blobs, coarse
        self.changes = 0
        """The bytes that fewer frames would shrink."""

    def film(self, film: Film) -> dict[str, Any]:
        activity = np.nan_to_num(film.activity.astype(float), posinf=0, neginf=0)
        low, step = activity.min(axis=0), np.ptp(activity, axis=0) / 255
        levels = np.rint((activity - low) / np.where(step > 0, step, 1)).astype(np.uint8)
        shown = {
            "frames": len(film.steps),
            "every": int(np.diff(film.steps).max(initial=1)),
            "activity": self._series(levels) | {"low": _brief(low), "step": _brief(step)},
            "scores": listed(film.scores),
        }
        if not (picture := film.picture):
            return shown
        drawn = [
            self._grid(mark, picture) if isinstance(mark, Grid) else self._mark(mark, picture)
            for mark in picture.marks
        ]
        keys = marks.keys(picture)
        return shown | {"picture": {"x": picture.x, "y": picture.y, "marks": drawn, "keys": keys}}

    def _grid(self, grid: Grid, picture: Picture) -> dict[str, Any]:
        edges = {"x": grid.x or picture.x, "y": grid.y or picture.y}
        palette = self._series(marks.palette(grid)[None])
        levels = _coarsened(grid.levels) if self.coarse and marks.changes(grid) else grid.levels
        return {"kind": "grid", "levels": self._series(levels), "palette": palette, **edges}

    def _mark(self, mark: Mark, picture: Picture) -> dict[str, Any]:
        width = float(max(np.ptp(picture.x), np.ptp(picture.y)))
        centre = np.mean([picture.x, picture.y], axis=1)
        return {
            "kind": mark.kind,
            "colours": list(mark.colours),
            "points": self._lengths(deltas.once_if_still(mark.points) - centre, width, _PLACES),
            "size": self._lengths(deltas.once_if_still(mark.size), width, 8 * _PLACES),
            "shown": self._series(marks.shown(mark)),
        }

    def _lengths(self, values: NDArray[Any], width: float, places: int) -> dict[str, Any]:
        shares = np.clip(np.nan_to_num(values.astype(float)), *(_FARTHEST * width * np.r_[-1, 1]))
        levels = np.rint(shares / width * places).astype(np.int64)
        low = int(levels.min(initial=0))
        narrow = (levels - low).astype(np.min_scalar_type(levels.max(initial=0) - low))
        return self._series(narrow) | {"low": low * width / places, "step": width / places}

    def _series(self, frames: NDArray[Any]) -> dict[str, Any]:
        frames = deltas.once_if_still(frames)
        text = base64.b64encode(deltas.pack(frames)).decode()
        self.changes += len(text) * (len(frames) > 1)
        blob = self.blobs.setdefault(text, len(self.blobs))
        return {"blob": blob, "shape": frames.shape, "bytes": frames.itemsize}


def _brief(values: NDArray[Any]) -> list[float]:
    return [float(f"{value:.5g}") for value in values]
