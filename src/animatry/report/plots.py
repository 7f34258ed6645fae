"""Plots of any experiment's tables. Each draws on an Axes; bands and bars are 95% intervals."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from scipy import special

from animatry.experiment.store.results import Results
from animatry.formatting import spread
from animatry.measures.statistics.columns import numbers_of, range_of, require
from animatry.measures.statistics.groups import Group, groups_of
from animatry.report.overlays import enter, inks
from animatry.report.style import MOST_BANDS, as_typed, axes, colours, name_places
from animatry.report.units import label, quantity_of
from animatry.statistics.intervals import ALPHA, UNBOUNDED

_MOST_POINTS = 5000  # of a curve: more cannot be seen, and would only swell its PDF


def plot_generations(
    results: Results, column: str, ax: Axes | None = None, scale: float = 1.0
) -> Axes:
    """A column of generations.csv, times `scale`: the mean over runs of each condition.

    Further calls on the same Axes get other colours, and labels that name their folders.
    """
    require(results.generations, [], [column])
    ax, lines = axes(ax), {}
    low, high = sorted(scale * bound for bound in range_of(results, quantity_of(results, column)))
    for name, colour in inks(ax, results).items():
        if (runs := _courses(results, name, column) * scale).notna().any(axis=None):
            lines[name] = plot_band(
                ax, runs, colour, name, (low, high), among=len(results.conditions)
            )
    ax.set_xlabel("generation")
    as_typed(ax.set_ylabel(label(results, column, scale)))
    enter(ax, lines, results, column)
    return ax


def curve_table(results: Results, columns: Sequence[str]) -> pd.DataFrame:
    """The curves that `plot_generations` draws of some columns, with their bands."""
    tables = {}
    for column in columns:
        within = range_of(results, quantity_of(results, column))
        for name in results.conditions:
            tables[column, name] = band(_courses(results, name, column), within)
    table = pd.concat(tables, names=["column", "condition", "generation"])
    return table.dropna(subset="mean").reset_index()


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


def band(runs: pd.DataFrame, within: tuple[float, float] = UNBOUNDED) -> pd.DataFrame:
    """The `mean` of some columns, one a run, and its interval. Infinity leaves a gap."""
    runs = runs.iloc[spread(len(runs), _MOST_POINTS)]
    runs = runs.mask(np.isinf(runs).any(axis=1), axis=0)
    mean, counts = runs.mean(axis=1), runs.count(axis=1)
    reach = runs.sem(axis=1) * special.stdtrit(counts - 1, 1 - ALPHA / 2)
    low, high = (mean - reach).clip(*within), (mean + reach).clip(*within)
    return pd.DataFrame({"mean": mean, "low": low, "high": high, "runs": counts})


def plot_band(
    ax: Axes,
    runs: pd.DataFrame,
    colour: str,
    name: str,
    within: tuple[float, float] = UNBOUNDED,
    stepped: bool = False,
    among: int = 1,
) -> Line2D:
    """The `band` of some runs against their index. `among` many curves, it is only a line."""
    curve = band(runs, within)
    (line,) = ax.plot(curve.index, curve["mean"], color=colour, label=name, linewidth=1.3)
    line.set_drawstyle("steps-post" if stepped else "default")
    if runs.shape[1] > 2 and among <= MOST_BANDS:  # the interval of two would dwarf the curves
        # A band counts for the axes only as far as the runs reach, so it cannot flatten the curves.
        span, edges = ax.dataLim.frozen(), curve[["low", "high"]].to_numpy().T
        style: dict[str, Any] = {"alpha": 0.15, "linewidth": 0, "step": "post" if stepped else None}
        ax.fill_between(curve.index, edges[0], edges[1], color=colour, **style)
        ax.dataLim.set(span)
        finite = runs.where(np.isfinite(runs))
        shown = edges.clip(finite.min(axis=None), finite.max(axis=None)).ravel()
        ax.update_datalim(np.column_stack([np.tile(curve.index, 2), shown]))
    return line


def plot_champions(
    results: Results, column: str, ax: Axes | None = None, scale: float = 1.0
) -> Axes:
    """A column of champions.csv, times `scale`: a dot for each run, and each condition's mean."""
    groups, ax = groups_of(results, column), axes(ax)
    for place, (name, colour) in enumerate(colours(results.conditions).items()):
        values = numbers_of(groups[name].values) * scale
        x = place + np.linspace(-0.25, -0.05, len(values))
        ax.plot(x, values, "o", color=colour, markersize=3, alpha=0.6, markeredgewidth=0)
        plot_mean(ax, place + 0.1, groups[name], colour, scale)
    name_places(ax.xaxis, results.conditions)
    ax.set_xlim(-0.6, len(results.conditions) - 0.4)
    as_typed(ax.set_ylabel(label(results, column, scale)))
    return ax


def plot_mean(ax: Axes, x: float, group: Group, colour: str, scale: float = 1.0) -> None:
    """A square with its interval, a triangle for a lower bound, or a word if there is no place."""
    estimate, low, high = group.mean.times(scale)
    if not math.isfinite(estimate):
        word = "no value" if group.values.empty else "infinite"
        place: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "ha": "center"}
        ax.text(x, 0.03, word, color=colour, fontsize=7, rotation=90, **place)
    elif group.capped:
        ax.plot(x, estimate, color=colour, marker="^", markersize=6)
    else:
        errors = [[abs(estimate - bound)] for bound in (low, high)]
        ax.errorbar(x, estimate, errors, color=colour, marker="s", markersize=4, capsize=2)
