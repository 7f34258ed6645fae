"""The page of an experiment whose runs have not all ended.

It shows each run by itself. A mean, a comparison or a verdict would be of whichever runs happened
to end first, and could be taken for the final one.
"""

from datetime import datetime
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.formatting import brief, spread
from animatry.measures.statistics.columns import at_limit, share_fitness
from animatry.report.exhibits import Cells, inline
from animatry.report.findings import Plate
from animatry.report.outcomes import outcomes
from animatry.report.page import PAGE, render
from animatry.report.style import GREY, PALETTE, sheet, shortened
from animatry.report.units import scale_of, shown_label

_OF_A_RUN = [*RUN, "generations", "status", "note"]
_MOST_PANELS = 24
_MOST_POINTS = 500  # of a curve


def partial_page(results: Results, extends: bool) -> str:
    """The page's HTML, with its figure inside it. This only reads the folder.

    Args:
        results: What there is so far of the latest plan.
        extends: Whether that plan adds to a finished experiment.
    """
    complete = int((results.runs["status"] == "complete").sum())
    tally = f"{complete} of {len(results.runs)} runs are complete"
    begun = list(results.generations["condition"].unique())
    return render(
        "partial.html",
        header=results.manifest.header,
        tally=tally,
        made=datetime.now().astimezone().strftime("%Y-%m-%d %H:%M:%S %Z"),
        extends=extends,
        earlier=PAGE if extends and (results.folder / PAGE).exists() else None,
        curves=inline(_plate(results, begun, f"Partial: {tally}")) if begun else None,
        champions=_champions(results),
        runs=_runs(results),
    )


def _champions(results: Results) -> Cells:
    table = results.champions
    cells = table[RUN].copy()
    for column in outcomes(results):
        values = zip(
            table[column] * scale_of(results, column), at_limit(table, column), strict=True
        )
        cells[shown_label(results, column)] = ["≥ " * bool(cap) + brief(x) for x, cap in values]
    return Cells.of(cells, len(cells))


def _runs(results: Results) -> Cells:
    runs = results.runs
    planned = runs["condition"].map(lambda name: results.settings(name)["generations"])
    done = runs["generations"].astype(str) + " of " + planned.astype(str)
    return Cells.of(runs.assign(generations=done)[_OF_A_RUN], len(runs))


def _plate(results: Results, begun: list[str], title: str) -> Plate:
    caption = (
        "Each line is one run. A grey one is complete, and an orange one is not. Fitness in "
        "training flatters the best controller, which may only have been lucky."
    )
    if not_drawn := len(begun[_MOST_PANELS:]):
        caption += f" The curves of {not_drawn} more conditions are not drawn."
    draw = partial(_curves, results, begun[:_MOST_PANELS], title)
    return Plate("so-far", "Each run's best fitness", caption, draw, lambda: results.generations)


def _curves(results: Results, conditions: list[str], title: str) -> Figure:
    panels = [(shortened(name, 40), partial(_draw, results, name)) for name in conditions]
    figure = sheet(panels, (3.3, 2.5))
    figure.suptitle(title)  # in the picture, so that a copy of it says so too
    if share_fitness(results, conditions):
        lows, highs = zip(*(ax.get_ylim() for ax in figure.axes), strict=True)
        for ax in figure.axes:
            ax.set_ylim(min(lows), max(highs))
    return figure


def _draw(results: Results, condition: str, ax: Axes) -> None:
    def own(table: pd.DataFrame) -> pd.DataFrame:
        return table[table["condition"] == condition]

    complete = set(own(results.champions)["run"])
    for run, rows in own(results.generations).groupby("run"):
        shown = rows.iloc[spread(len(rows), _MOST_POINTS)]
        style: dict[str, Any] = {"color": GREY if run in complete else PALETTE[2], "linewidth": 1}
        ax.plot(shown["generation"], shown["best_fitness"], ".-", markevery=[-1], **style)
    last = max(1, results.settings(condition)["generations"] - 1)
    ax.set(xlim=(-0.02 * last, 1.02 * last), xlabel="generation", ylabel="best fitness in training")
    ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
