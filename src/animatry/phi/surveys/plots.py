"""The picture of a survey."""

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from animatry.plotting import ABOVE, COLOURS, new_axes
from animatry.statistics.intervals import mean

Means = Mapping[tuple[Any, ...], list[float]]  # Those of the subjects, in each condition.


def conditions(rows: Sequence[tuple[str, bool, Means]], title: str, ax: Axes | None) -> Axes:
    """A band for each analysis, from its name, whether a test found a difference, and its means."""
    keys = list(dict.fromkeys(key for _, _, means in rows for key in means))
    ax = ax or new_axes(7, min(1.5 + len(rows) * (0.15 + 0.15 * len(keys)), 16))
    colours: Any = COLOURS
    if len(keys) > len(colours):
        colours = mpl.colormaps["viridis"](np.linspace(0, 0.9, len(keys)))
    for place, (_, _, means) in enumerate(rows):
        if place % 2:
            ax.axhspan(place - 0.5, place + 0.5, color="0.96", linewidth=0, zorder=0)
        for number, key in enumerate(keys):
            y, own = place + 0.8 * ((number + 0.5) / len(keys) - 0.5), means.get(key, [])
            centre, low, high = mean(own)
            ax.plot(own, [y] * len(own), "|", color=colours[number], alpha=0.5)
            ax.plot([low, high], [y, y], color=colours[number], linewidth=2)
            ax.plot(centre, y, "o", color=colours[number])
    ax.axvline(0, color="0.6", linewidth=0.8, zorder=1)
    names = [fill(name, 36, max_lines=2) + " *" * found for name, found, _ in rows]
    ax.set_yticks(range(len(rows)), names, parse_math=False)
    starred = "; * a test finds a difference" * any(found for _, found, _ in rows)
    ax.set_xlabel(f"{title}\nsubjects, and their mean with its 95% interval{starred}")
    ax.set_ylim(len(rows) - 0.5, -0.5)
    if len(keys) > 1:
        marks = [Line2D([], [], color=colours[number], marker="o") for number in range(len(keys))]
        legend = ax.legend(marks, ["name"] * len(keys), ncols=4, **ABOVE)
        for text, key in zip(legend.get_texts(), keys, strict=True):
            text.set(text=", ".join(key), parse_math=False)  # as typed, even with a leading _
    return ax
