"""Pareto fronts."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from animatry.formatting import brief
from animatry.report.dataframes import axes_of, condition_colours, label_axes, numbers
from animatry.report.style import PALETTE, axes, legend, name_ticks, shortened


def plot_front(
    front: pd.DataFrame, ax: Axes | None = None, columns: Sequence[str] | None = None
) -> Axes:
    """A front, as from `results.front()`: a staircase for two objectives, or for any other number,
    a line across an axis for each.

    Args:
        front: With a column `run`, it holds a front for each; and `condition` gives them colours.
        columns: The objectives to show, each to be maximised; by default all.
    """
    names = axes_of(front, "front", columns)
    ax, points = axes(ax), numbers(front, names)
    defined = ~np.isnan(points).any(axis=1)
    front, points = front[defined], points[defined]
    condition, run = (np.asarray(front.get(c, [""] * len(front))) for c in ("condition", "run"))
    unused = {"": PALETTE[2 * len(ax.collections) % len(PALETTE)]}  # by earlier calls
    inks = condition_colours(front) if "condition" in front else unused
    alpha = 1.0 if len(set(run)) < 2 else 0.55
    if len(names) == 2:
        for name, number in dict.fromkeys(zip(condition, run, strict=True)):
            _staircase(ax, points[(condition == name) & (run == number)], names, inks[name], alpha)
        label_axes(ax, *(_label(name) for name in names))
    elif len(points):
        _parallel(ax, points, names, [inks[name] for name in condition])
    if len(inks) > 1:
        keys = [Line2D([], [], color=ink, label=str(name)) for name, ink in inks.items()]
        legend(ax, keys, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


def _is_cost(name: str) -> bool:
    """An objective such as "-connections" is shown as the quantity that is to be lowered."""
    return bool(re.fullmatch(r"-\s*\w+", name))


def _label(name: str) -> str:
    return f"{name[1:].strip()} (lower is better)" if _is_cost(name) else name


def _signs(names: Sequence[str]) -> NDArray[Any]:
    return np.array([-1.0 if _is_cost(name) else 1.0 for name in names])


def _staircase(ax: Axes, points: NDArray[Any], names: list[str], ink: str, alpha: float) -> None:
    """The steps bound all that the points beat. Seen in two of more objectives, some lie within."""
    ordered = points[np.lexsort(points.T[::-1])]
    best = ordered[ordered[:, 1] >= np.maximum.accumulate(ordered[::-1, 1])[::-1]]
    ax.plot(*(best * _signs(names)).T, drawstyle="steps-pre", color=ink, linewidth=1, alpha=alpha)
    x, y = (points * _signs(names)).T
    ax.scatter(x, y, s=14, color=ink, alpha=alpha, linewidths=0)


def _parallel(ax: Axes, points: NDArray[Any], names: list[str], inks: list[str]) -> None:
    worst, best = points.min(axis=0), points.max(axis=0)
    heights = np.where(best > worst, (points - worst) / np.where(best > worst, best - worst, 1), 1)
    places = np.broadcast_to(np.arange(len(names)), points.shape)
    alpha = float(np.clip(4 / np.sqrt(len(points)), 0.1, 0.9))
    paths = list(np.stack([places, heights], axis=-1))
    ax.add_collection(LineCollection(paths, colors=inks, linewidths=0.9, alpha=alpha))
    ax.scatter(places, heights, s=8, color=np.repeat(inks, len(names)), alpha=alpha, linewidths=0)
    for place, (sign, low, high) in enumerate(zip(_signs(names), worst, best, strict=True)):
        ax.plot([place, place], [0, 1], color="black", linewidth=0.7)
        ax.text(place, 1.03, brief(sign * high), ha="center", va="bottom", fontsize=7.5)
        ax.text(place, -0.03, brief(sign * low), ha="center", va="top", fontsize=7.5)
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if len(names) > 3 else {}
    name_ticks(ax.xaxis, [shortened(n[_is_cost(n) :].strip(), 18) for n in names], **slant)
    ax.set(xlim=(-0.35, len(names) - 0.65), ylim=(-0.12, 1.12), yticks=[], ylabel="better →")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
