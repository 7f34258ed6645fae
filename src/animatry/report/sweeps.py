"""Plots of an outcome over an experiment's grid of settings."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from animatry.experiment.store.results import Results
from animatry.measures.statistics.groups import Group, groups_of
from animatry.report.overlays import JOINT
from animatry.report.plots import plot_mean
from animatry.report.style import as_typed, axes, colours, legend, name_places
from animatry.report.units import label

_NAMED = ""  # the column of a grid's points that has the named condition, beside the settings
_MOST_WRITTEN = 5  # cells along a side of a heat map that has room for their numbers
Groups = Mapping[Hashable, Group]


def plot_sweep(results: Results, column: str, ax: Axes | None = None, scale: float = 1.0) -> Axes:
    """A column of champions.csv, times `scale`, along the grid's longest axis, with a curve for
    each value of the others.

    A grid of two axes that each have more than two values is drawn as a heat map.
    """
    if (points := _points(results)).empty:
        raise ValueError("these results have no grid; use plot_champions")
    groups, ax, name = groups_of(results, column), axes(ax), label(results, column, scale)
    along = points.drop(columns=_NAMED, errors="ignore").nunique().idxmax()
    others = [key for key in points if key != along]
    if len(others) == 1 and points[others[0]].nunique() > 2 and others != [_NAMED]:
        _heat_map(ax, points, along, others[0], groups, scale, name)
    else:
        _curves(ax, points, along, others, groups, scale)
        ax.set_ylabel(name)
    as_typed(ax.set_xlabel(along), ax.yaxis.label)
    return ax


def _points(results: Results) -> pd.DataFrame:
    """A row for each condition: its place on the grid, and the named condition that it varies.

    Folders that were loaded together need not share a grid, so their settings fill the gaps.
    """
    conditions = results.manifest.conditions
    keys = dict.fromkeys(key for condition in conditions.values() for key in condition.grid)
    places = [c.settings | c.grid for c in conditions.values()]
    points = pd.DataFrame(
        {key: [_place(place.get(key, "not set")) for place in places] for key in keys},
        index=list(conditions),
    )
    named = [_without_point(name, len(c.grid)) for name, c in conditions.items()]
    return points.assign(**{_NAMED: named}) if keys and len(set(named)) > 1 else points


def _place(value: Any) -> float | str:
    number = isinstance(value, int | float) and not isinstance(value, bool)
    return value if number and math.isfinite(value) else str(value)


def _without_point(condition: str, axes: int) -> str:
    """Such as `a: calm` from `a: calm, delay=2`, and `a` from `a: delay=2`."""
    folder, _, name = condition.rpartition(JOINT)
    parts = name.split(", ")
    return JOINT.join(filter(None, [folder, ", ".join(parts[: len(parts) - axes])]))


def _curves(
    ax: Axes, points: pd.DataFrame, along: str, others: list[str], groups: Groups, scale: float
) -> None:
    """Each point keeps its condition's colour, so curves are told apart by their dashes."""
    places, inks = points[along], colours(list(points.index))
    if places.dtype.kind not in "iuf":
        codes, ticks = pd.factorize(places)
        places = pd.Series(codes, points.index)
        name_places(ax.xaxis, ticks)
    curves = dict(list(points.groupby(others, sort=False))) if others else {(): points}
    lines = []
    for i, (key, curve) in enumerate(curves.items()):
        x = places[curve.index].sort_values()
        x = x + 0.015 * np.ptp(places) * (i - (len(curves) - 1) / 2)  # so that bars do not overlap
        name = ", ".join(f"{k}={v}" if k else v for k, v in zip(others, key, strict=True))
        dashes = (0, (5, 1.5, *[1, 1.5] * (i - 1))) if i else "solid"
        y = [scale * groups[condition].mean.estimate for condition in x.index]
        lines += ax.plot(x, y, color="#444444", linewidth=1, linestyle=dashes, label=name)
        ax.update_datalim(np.column_stack([x, x]), updatey=False)  # even where there is no value
        for condition, place in x.items():
            plot_mean(ax, place, groups[condition], inks[condition], scale)
    if others:
        legend(ax, lines, handlelength=3)


def _heat_map(
    ax: Axes, points: pd.DataFrame, x: str, y: str, groups: Groups, scale: float, name: str
) -> None:
    columns, rows = list(points[x].unique()), list(points[y].unique())
    cells = {
        (rows.index(row), columns.index(column)): groups[condition]
        for condition, row, column in zip(points.index, points[y], points[x], strict=True)
    }
    means = np.full((len(rows), len(columns)), np.nan)
    for cell, group in cells.items():
        means[cell] = scale * group.mean.estimate
    image = ax.imshow(means, origin="lower", aspect="auto", cmap="viridis")
    bar = ax.figure.colorbar(image, ax=ax, label=name)
    for (row, column), group in cells.items() if max(means.shape) <= _MOST_WRITTEN else ():
        shade = np.asarray(image.norm(means[row, column]))
        ink = "white" if 0 <= shade <= 0.6 else "black"
        ax.text(column, row, _cell(group, scale), ha="center", va="center", fontsize=7, color=ink)
    name_places(ax.xaxis, columns)
    name_places(ax.yaxis, rows)
    ax.set_ylabel(y)
    as_typed(bar.ax.yaxis.label)


def _cell(group: Group, scale: float) -> str:
    interval = group.mean.times(scale)
    estimate, low, high = interval.texts
    if group.capped:
        return f"≥ {estimate}"
    return estimate if math.isnan(interval.high) else f"{estimate}\n{low} to\n{high}"
