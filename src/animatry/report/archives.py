"""Behaviour space: the archive as a map of it, and where a search has been."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from animatry.report.dataframes import axes_of, colour_bar, label_axes, numbers, required
from animatry.report.style import PALETTE, axes

EMPTY = "#EEEEEE"
_PIXELS = 400  # across a map of centroids' cells
_MOST_AS_VECTORS = 3000
Floats = NDArray[np.float64]


def plot_archive(
    archive: pd.DataFrame,
    ax: Axes | None = None,
    columns: Sequence[str] | None = None,
    value: str | None = None,
    limits: tuple[float, float] | None = None,
) -> Axes:
    """An archive, as from `results.archive()`: a map of two behaviours, or a profile along one.

    Where several members fall in one cell of the map, it has the greatest. Members are dots if
    the archive has no cells, or if its centroids have more dimensions than are shown.

    Args:
        columns: One or two of the behaviours; by default the first two.
        value: The column to show: by default `fitness`, or if there is none, `generation`.
        limits: Of the values on the scale.
    """
    names = _one_or_two(archive, "archive", columns)
    value = value or ("fitness" if "fitness" in archive else "generation")
    ax, values = axes(ax), numbers(required(archive, "archive", [value]), value)
    points, edges = numbers(archive, names), _edges(archive, names)
    placed = ~np.isnan(points).any(axis=1)
    points, values = points[placed], values[placed]
    if len(names) == 1:
        _profile(ax, points, values, edges)
        label_axes(ax, names[0], value)
        ax.set_ylim(limits)
        return ax
    shades: ScalarMappable
    if edges:
        best = _best_in_cells(points, values, edges)
        shades = ax.pcolormesh(*edges, best.T, rasterized=True)
        ax.set_facecolor(EMPTY)
    elif "centroids" in archive.attrs and len(archive.attrs["axes"]) == 2:
        shades = _regions(ax, points, values, *_centroids(archive, names))
    else:
        order = np.argsort(np.nan_to_num(values, nan=-np.inf), kind="stable")
        shades = _dots(ax, points[order], values[order], "viridis")
    shades.set_clim(*limits or (None, None))
    colour_bar(ax, shades, value)
    label_axes(ax, *names)
    return ax


def plot_behaviours(
    behaviours: pd.DataFrame, ax: Axes | None = None, columns: Sequence[str] | None = None
) -> Axes:
    """Where a search has been, as from `results.behaviours()`: two behaviours coloured by
    generation, or one against the generation. `columns` chooses them; by default the first two."""
    names = _one_or_two(behaviours, "behaviours", columns)
    required(behaviours, "behaviours", ["generation"])
    # Shuffled, so that neither the early nor the late generations hide the others.
    ax, rows = axes(ax), behaviours.sample(frac=1, random_state=0)
    if len(names) == 2:
        dots = _dots(ax, numbers(rows, names), numbers(rows, "generation"), "plasma")
        colour_bar(ax, dots, "generation", ticks=MaxNLocator("auto", integer=True))
    else:
        names = ["generation", *names]
        fitness = numbers(rows, "fitness") if "fitness" in rows else np.zeros(len(rows))
        dots = _dots(ax, numbers(rows, names), fitness, "viridis")
        if "fitness" in rows:
            colour_bar(ax, dots, "fitness")
    label_axes(ax, *names)
    return ax


def cells_of(archive: pd.DataFrame) -> int:
    """How many cells an archive has, or 0 if it is not divided."""
    if "edges" in archive.attrs:
        return int(np.prod([len(edges) - 1 for edges in archive.attrs["edges"]]))
    return len(archive.attrs.get("centroids", ()))


def _one_or_two(frame: pd.DataFrame, what: str, columns: Sequence[str] | None) -> list[str]:
    names = axes_of(frame, what, columns)
    if columns is not None and len(names) > 2:
        raise ValueError(f"a plot shows one or two behaviours, not {len(names)}")
    return names[:2]


def _edges(archive: pd.DataFrame, names: list[str]) -> list[Floats]:
    """Of the cells along each axis, if they make a grid. Centroids on a line do."""
    known = list(archive.attrs.get("axes", ()))
    if not set(names) <= set(known):
        return []
    if "edges" in archive.attrs:
        return [np.asarray(archive.attrs["edges"][known.index(name)], float) for name in names]
    if "centroids" in archive.attrs and len(known) == 1:
        centroids, ((low, high),) = _centroids(archive, names)
        line = np.sort(centroids[:, 0])
        return [np.r_[low, (line[1:] + line[:-1]) / 2, high]]
    return []


def _centroids(archive: pd.DataFrame, names: list[str]) -> tuple[Floats, Floats]:
    """(cells, behaviours) and each behaviour's range, in which distances are measured."""
    centroids = np.asarray(archive.attrs["centroids"], float)
    spanned = np.column_stack([centroids.min(axis=0), centroids.max(axis=0)])
    ranges = np.asarray(archive.attrs.get("ranges", spanned), float)
    order = [list(archive.attrs["axes"]).index(name) for name in names]
    return centroids[:, order], ranges[order]


def _best_in_cells(points: Floats, values: Floats, edges: list[Floats]) -> Floats:
    """A member beyond the edges is in the cell at the edge, as it is in the archive."""
    best = np.full([len(own) - 1 for own in edges], np.nan)
    cells = (own[1:-1].searchsorted(x, "right") for own, x in zip(edges, points.T, strict=True))
    np.fmax.at(best, tuple(cells), values)
    return best


def _profile(ax: Axes, points: Floats, values: Floats, edges: list[Floats]) -> None:
    ax.scatter(points[:, 0], values, s=12, color=PALETTE[0], linewidths=0, zorder=3)
    if edges:
        best, (own,) = _best_in_cells(points, values, edges), edges
        ax.hlines(best, own[:-1], own[1:], color=PALETTE[0], linewidth=1.2)
        gaps = np.flatnonzero(np.isnan(best))
        spans = list(zip(own[gaps], np.diff(own)[gaps], strict=True))
        ax.broken_barh(spans, (0, 1), transform=ax.get_xaxis_transform(), color=EMPTY, zorder=0)
        ax.update_datalim([(own[0], 0), (own[-1], 0)], updatey=False)


def _regions(ax: Axes, points: Floats, values: Floats, centroids: Floats, ranges: Floats) -> Any:
    from scipy.spatial import KDTree

    low, span = ranges[:, 0], np.where(np.ptp(ranges, axis=1) > 0, np.ptp(ranges, axis=1), 1)
    tree, best = KDTree((centroids - low) / span), np.full(len(centroids), np.nan)
    np.fmax.at(best, tree.query(((points - low) / span).clip(0, 1))[1], values)
    middles = (np.arange(_PIXELS) + 0.5) / _PIXELS
    nearest = tree.query(np.stack(np.meshgrid(middles, middles), axis=-1))[1]
    extent = low[0], low[0] + span[0], low[1], low[1] + span[1]
    ax.set_facecolor(EMPTY)
    return ax.imshow(
        best[nearest], origin="lower", extent=extent, aspect="auto", interpolation="nearest"
    )


def _dots(ax: Axes, points: Floats, values: Floats, colour_map: str) -> ScalarMappable:
    size = float(np.clip(9000 / max(len(points), 1), 3, 18))
    style: dict[str, Any] = {"linewidths": 0, "rasterized": len(points) > _MOST_AS_VECTORS}
    return ax.scatter(points[:, 0], points[:, 1], size, values, cmap=colour_map, **style)
