"""Plots of any experiment's tables. Each draws on an Axes; bands and bars are 95% intervals."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import stats

from animatry.experiment.results import Results
from animatry.measures import statistics
from animatry.report.style import PALETTE, axes, colours

_MOST_IN_LEGEND = 12


def label(results: Results, column: str) -> str:
    """A column's name, with its unit if the task gave one."""
    unit = results.manifest.units.get(column.removeprefix("best_").removeprefix("mean_"))
    return f"{column} ({unit})" if unit else column


def plot_generations(
    results: Results, column: str, ax: Axes | None = None, scale: float = 1.0
) -> Axes:
    """A column of generations.csv, times `scale`: the mean over runs of each condition."""
    ax = axes(ax)
    for name, colour in colours(results.conditions).items():
        rows = results.generations[results.generations["condition"] == name]
        if rows[column].notna().any():
            # A run that stopped early holds its last value, or only slow runs would be left.
            runs = rows.pivot(index="generation", columns="run", values=column) * scale
            for run, last in rows.groupby("run")["generation"].max().items():
                runs.loc[last:, run] = runs.loc[last, run]
            plot_band(ax, runs, colour, name)
    ax.set(xlabel="generation", ylabel=label(results, column))
    if 1 < len(results.conditions) <= _MOST_IN_LEGEND:
        ax.legend()
    return ax


def plot_band(ax: Axes, runs: pd.DataFrame, colour: str, name: str) -> None:
    """The mean of some columns, one a run, against their index."""
    mean, reach = runs.mean(axis=1), runs.sem(axis=1) * stats.t.ppf(0.975, runs.count(axis=1) - 1)
    ax.plot(runs.index, mean, color=colour, label=name, linewidth=1.3)
    if runs.shape[1] > 2:  # the interval of two runs would dwarf the curves
        # The axes span the runs themselves, so that a wide band does not flatten the curves.
        span = ax.dataLim.frozen()
        ax.fill_between(
            runs.index, mean - reach, mean + reach, color=colour, alpha=0.15, linewidth=0
        )
        ax.dataLim.set(span)
        ax.update_datalim(
            [(runs.index[0], extreme) for extreme in (runs.min(axis=None), runs.max(axis=None))]
        )


def plot_champions(
    results: Results, column: str, ax: Axes | None = None, scale: float = 1.0
) -> Axes:
    """A column of champions.csv, times `scale`: a dot for each run, and each condition's mean."""
    ax = axes(ax)
    for place, (name, colour) in enumerate(colours(results.conditions).items()):
        values = _of(results, name, column) * scale
        spread = np.linspace(-0.25, -0.05, len(values))
        ax.plot(
            place + spread, values, "o", color=colour, markersize=3, alpha=0.6, markeredgewidth=0
        )
        _error_bars(ax, [place + 0.1], [statistics.mean(values)], colour, linestyle="none")
    slant: dict[str, Any] = {}
    if sum(map(len, results.conditions)) > 28:
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    ax.set_xticks(range(len(results.conditions)), results.conditions, **slant)
    ax.set(ylabel=label(results, column), xlim=(-0.6, len(results.conditions) - 0.4))
    return ax


def plot_sweep(results: Results, column: str, ax: Axes | None = None) -> Axes:
    """A column of champions.csv along the grid's longest axis, with a curve for each of the rest.

    A grid of two axes that each have more than two values is drawn as a heat map.
    """
    ax, points = axes(ax), _grid(results)
    if points.empty:
        raise ValueError(f"{results.name} has no grid")
    along, *others = points.nunique().sort_values(ascending=False, kind="stable").index
    intervals = {name: statistics.mean(_of(results, name, column)) for name in points.index}
    ticks = list(points[along].unique())
    if len(others) == 1 and points[others[0]].nunique() > 2 and others != [""]:
        _heat_map(ax, points, along, others[0], intervals, label(results, column))
    else:
        numeric = pd.api.types.is_numeric_dtype(points[along]) and points[along].dtype != bool
        curves = dict(list(points.groupby(others, sort=False))) if others else {(): points}
        for (key, curve), colour in zip(
            curves.items(), colours(list(curves)).values(), strict=True
        ):
            curve = curve.sort_values(along) if numeric else curve
            x = curve[along] if numeric else [ticks.index(value) for value in curve[along]]
            name = ", ".join(f"{k}={v}" if k else v for k, v in zip(others, key, strict=True))
            _error_bars(ax, x, [intervals[c] for c in curve.index], colour, label=name or None)
        if not numeric:
            ax.set_xticks(range(len(ticks)), map(str, ticks))
        if others:
            ax.legend()
        ax.set_ylabel(label(results, column))
    ax.set_xlabel(along or "condition")
    return ax


def _grid(results: Results) -> pd.DataFrame:
    """A row for each condition: its point, and under "" the named condition that it varies."""
    points = pd.DataFrame({name: c.grid for name, c in results.manifest.conditions.items()}).T
    points = points.infer_objects()
    named = [
        name.rsplit(", ", points.shape[1])[: -points.shape[1] or None] for name in points.index
    ]
    if not points.empty and len({"".join(name) for name in named}) > 1:
        points[""] = ["".join(name) for name in named]
    return points


def _of(results: Results, condition: str, column: str) -> Any:
    return results.champions.loc[results.champions["condition"] == condition, column].to_numpy(
        float
    )


def _error_bars(
    ax: Axes, x: Any, intervals: list[statistics.Interval], colour: str = PALETTE[0], **options: Any
) -> None:
    estimate, low, high = np.transpose(intervals)
    errors = estimate - low, high - estimate
    ax.errorbar(x, estimate, errors, color=colour, marker="s", markersize=4, capsize=2, **options)


def _heat_map(
    ax: Axes,
    points: pd.DataFrame,
    x: str,
    y: str,
    intervals: dict[str, statistics.Interval],
    name: str,
) -> None:
    columns, rows = list(points[x].unique()), list(points[y].unique())
    cells = {(rows.index(p[y]), columns.index(p[x])): intervals[c] for c, p in points.iterrows()}
    means = np.full((len(rows), len(columns)), np.nan)
    for cell, interval in cells.items():
        means[cell] = interval.estimate
    image = ax.imshow(means, origin="lower", aspect="auto", cmap="viridis")
    ax.figure.colorbar(image, ax=ax, label=name)
    for (row, column), (estimate, _, high) in cells.items() if len(columns) <= 8 else ():
        text = f"{estimate:.3g}" + ("" if np.isnan(high) else f"\n±{high - estimate:.2g}")
        ink = "black" if estimate > np.nanmin(means) * 0.4 + np.nanmax(means) * 0.6 else "white"
        ax.text(column, row, text, ha="center", va="center", fontsize=7, color=ink)
    ax.set_xticks(range(len(columns)), map(str, columns))
    ax.set_yticks(range(len(rows)), map(str, rows))
    ax.set_ylabel(y)
