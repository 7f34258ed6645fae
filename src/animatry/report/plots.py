"""Plots of any experiment's tables. Each draws on an Axes; bands and bars are 95% intervals."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy import stats

from animatry.experiment.store.results import Results
from animatry.measures.statistics.columns import numbers_of, range_of, require
from animatry.measures.statistics.groups import Group, groups_of
from animatry.report.overlays import enter, inks
from animatry.report.style import as_typed, axes, colours, name_ticks
from animatry.statistics.intervals import UNBOUNDED

_MOST_POINTS = 5000  # of a curve: more cannot be seen, and would only swell its PDF


def label(results: Results, column: str, quantity: str | None = None) -> str:
    """A column's name, with the unit of its `quantity` if the task gave one."""
    unit = results.manifest.units.get(quantity or column)
    return f"{column} ({unit})" if unit else column


def plot_generations(
    results: Results, column: str, ax: Axes | None = None, scale: float = 1.0
) -> Axes:
    """A column of generations.csv, times `scale`: the mean over runs of each condition.

    Further calls on the same Axes get other colours, and labels that name their folders.
    """
    require(results.generations, [], [column])
    ax, lines = axes(ax), {}
    quantity = column[5:] if column.startswith(("best_", "mean_")) else column
    low, high = sorted(scale * bound for bound in range_of(results, quantity))
    for name, colour in inks(ax, results).items():
        if (runs := _courses(results, name, column) * scale).notna().any(axis=None):
            lines[name] = plot_band(ax, runs, colour, name, (low, high))
    ax.set_xlabel("generation")
    as_typed(ax.set_ylabel(label(results, column, quantity)))
    enter(ax, lines, results, column)
    return ax


def _courses(results: Results, condition: str, column: str) -> pd.DataFrame:
    """A column for each complete run, or if there is none, for each run as far as it has got."""
    rows = results.generations[results.generations["condition"] == condition]
    complete = results.champions.loc[results.champions["condition"] == condition, "run"]
    if len(complete):
        rows = rows[rows["run"].isin(complete)]
    runs = rows.pivot(index="generation", columns="run", values=column).astype(float)
    unkept = []
    if column.startswith("best_") and column != "best_fitness" and "best_connections" in rows:
        # A mean of only the runs that kept a generation's best would be one of their records.
        unkept = rows.loc[rows["best_connections"].isna(), "generation"].unique().tolist()
    if len(complete):
        # A run that stopped early holds its last value, or only slow runs would be left.
        for run, last in rows.groupby("run")["generation"].max().items():
            runs.loc[last:, run] = runs.loc[last, run]
    return runs.drop(index=unkept)


def plot_band(
    ax: Axes,
    runs: pd.DataFrame,
    colour: str,
    name: str,
    within: tuple[float, float] = UNBOUNDED,
    stepped: bool = False,
) -> Line2D:
    """The mean of some columns, one a run, against their index. Infinity leaves a gap."""
    if len(runs) > _MOST_POINTS:
        runs = runs.iloc[np.linspace(0, len(runs) - 1, _MOST_POINTS).astype(int)]
    runs = runs.mask(np.isinf(runs).any(axis=1), axis=0)
    mean, reach = runs.mean(axis=1), runs.sem(axis=1) * stats.t.ppf(0.975, runs.count(axis=1) - 1)
    (line,) = ax.plot(runs.index, mean, color=colour, label=name, linewidth=1.3)
    line.set_drawstyle("steps-post" if stepped else "default")
    if runs.shape[1] > 2:  # the interval of two runs would dwarf the curves
        # A band counts for the axes only as far as the runs reach, so it cannot flatten the curves.
        span, edges = ax.dataLim.frozen(), np.clip([mean - reach, mean + reach], *within)
        ax.fill_between(
            runs.index,
            edges[0],
            edges[1],
            color=colour,
            alpha=0.15,
            linewidth=0,
            step="post" if stepped else None,
        )
        ax.dataLim.set(span)
        shown = edges.clip(runs.min(axis=None), runs.max(axis=None)).ravel()
        ax.update_datalim(np.column_stack([np.tile(runs.index, 2), shown]))
    return line


def plot_champions(
    results: Results, column: str, ax: Axes | None = None, scale: float = 1.0
) -> Axes:
    """A column of champions.csv, times `scale`: a dot for each run, and each condition's mean."""
    groups, ax = groups_of(results, column), axes(ax)
    for place, (name, colour) in enumerate(colours(results.conditions).items()):
        values = numbers_of(groups[name].values) * scale
        spread = np.linspace(-0.25, -0.05, len(values))
        ax.plot(
            place + spread, values, "o", color=colour, markersize=3, alpha=0.6, markeredgewidth=0
        )
        plot_mean(ax, place + 0.1, groups[name], colour, scale)
    slant: dict[str, Any] = {}
    if sum(map(len, results.conditions)) > 28:
        slant = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    name_ticks(ax.xaxis, results.conditions, **slant)
    ax.set_xlim(-0.6, len(results.conditions) - 0.4)
    as_typed(ax.set_ylabel(label(results, column)))
    return ax


def plot_mean(ax: Axes, x: float, group: Group, colour: str, scale: float = 1.0) -> None:
    """A square with its interval, a triangle for a lower bound, or a word if there is no place."""
    estimate, low, high = (scale * value for value in group.mean)
    if not math.isfinite(estimate):
        word = "no value" if group.values.empty else "infinite"
        place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "ha": "center"}
        ax.text(x, 0.03, word, color=colour, fontsize=7, rotation=90, **place)
    elif group.capped:
        ax.plot(x, estimate, color=colour, marker="^", markersize=6)
    else:
        errors = [[abs(estimate - bound)] for bound in sorted((low, high))]
        ax.errorbar(x, estimate, errors, color=colour, marker="s", markersize=4, capsize=2)
