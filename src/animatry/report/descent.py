"""Who descends from whom: species over the generations, and measures along a lineage."""

from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from animatry.formatting import spread
from animatry.report.dataframes import condition_colours, label_axes, required
from animatry.report.plots import plot_band
from animatry.report.style import MOST_NAMED, axes, legend

_PIXELS = 1200, 600
_MOST_GENERATIONS = 2000  # at which a mean is drawn
_FEWEST_FOR_A_BAND = 5  # ancestors differ so much that the interval of fewer would fill the plot
_STEPS: dict[str, Any] = {"drawstyle": "steps-post"}
_ENDED: dict[str, Any] = {"marker": "o", "markersize": 3, "markeredgewidth": 0}


def plot_species(species: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The population stacked by species, the oldest lowest, as from `results.species()`.

    Twenty colours are used in turn. A sampled generation stands for those up to the next.
    """
    columns = ["generation", "species", "size"]
    rows, ax = required(species, "species", columns).sort_values(columns[:2]), axes(ax)
    label_axes(ax, "generation", "controllers, by species")
    if not (rows["size"] > 0).any():
        return ax
    generation, sizes = rows["generation"].to_numpy(), rows["size"].to_numpy()
    sampled, first = np.unique(generation, return_index=True)
    start, end = int(sampled[0]), int(sampled[-1])
    tops, most = sizes.cumsum(), int(np.add.reduceat(sizes, first).max())

    # An image costs the same for three species as for thirty thousand.
    shown = sampled.searchsorted(start + np.array(spread(end - start + 1, _PIXELS[0])), "right") - 1
    member = (tops - sizes)[first[shown]] + np.array(spread(most, _PIXELS[1]))[:, None]
    row = tops.searchsorted(member, "right")
    inks = mpl.colormaps["tab20"](np.r_[0:20:2, 1:20:2])
    image = inks[pd.factorize(rows["species"])[0][row.clip(max=len(rows) - 1)] % len(inks)]
    image[row >= np.r_[first[1:], len(rows)][shown]] = 0
    extent = start - 0.5, end + 0.5, 0, most
    ax.imshow(image, origin="lower", extent=extent, aspect="auto", interpolation="nearest")
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    return ax


def plot_lineage(lineage: pd.DataFrame, column: str, ax: Axes | None = None) -> Axes:
    """A column of `results.lineage` against each ancestor's generation of birth.

    An ancestor's value stands until the next is born. The thick line is the mean over runs, in
    which one that has ended keeps its last value. From five runs up it has a 95% band, and fewer
    are each drawn as a thin line, with a dot at its end.
    """
    rows, ax = required(lineage, "lineage", ["generation", column]), axes(ax)
    rows = rows.assign(**{name: "" for name in ("condition", "run") if name not in rows})
    means, inks = [], condition_colours(rows)
    for name, ink in inks.items():
        own = rows[rows["condition"] == name].drop_duplicates(["run", "generation"], keep="last")
        lines = {
            run: line.set_index(line["generation"])[column].astype(float).sort_index()
            for run, line in own.groupby("run")
        }
        births = np.unique(own["generation"])
        times = births[spread(len(births), _MOST_GENERATIONS)]
        runs = pd.DataFrame({run: x.reindex(times, method="ffill") for run, x in lines.items()})
        if runs.isna().all(axis=None):
            continue
        if len(lines) >= _FEWEST_FOR_A_BAND:
            within = (-np.inf if (rows[column] < 0).any() else 0.0), np.inf
            means.append(plot_band(ax, runs, ink, str(name), within, stepped=True, among=len(inks)))
            continue
        for line in lines.values():
            ax.plot(line, color=ink, linewidth=0.5, alpha=0.5, markevery=[-1], **_ENDED, **_STEPS)
        means += ax.plot(runs.mean(axis=1), color=ink, label=str(name), linewidth=1.3, **_STEPS)
    label_axes(ax, "generation of birth", column)
    if 1 < len(means) <= MOST_NAMED:
        legend(ax, means)
    return ax
