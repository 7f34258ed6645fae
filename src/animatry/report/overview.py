"""The figures that every experiment gets, with no plotting code of its own."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from animatry.experiment.store.results import Results
from animatry.measures.statistics.columns import at_limit, share_fitness
from animatry.report.findings import Plate
from animatry.report.networks import draw_network
from animatry.report.outcomes import outcomes
from animatry.report.plots import plot_champions, plot_generations
from animatry.report.scenes import time_lapse
from animatry.report.style import sheet
from animatry.report.sweeps import plot_sweep

_MOST_PORTRAITS = 8


def champions(results: Results) -> Plate:
    swept = any(condition.grid for condition in results.manifest.conditions.values())
    plot, dots = (plot_sweep, "") if swept else (plot_champions, " Each dot is a run.")
    columns = outcomes(results)
    caption = f"The mean over runs, with its 95% interval.{dots}"
    if any(at_limit(results.champions, column).any() for column in columns):
        caption += " A triangle or ≥ marks a lower bound, where counting stopped at its limit."
    draw = partial(grid_of, results, plot, columns)
    return Plate("champions", "Champions by condition", caption, draw)


def progress(results: Results) -> Plate:
    tracked = [f"best_{column}" for column in outcomes(results) if column != "fitness"]
    columns = [
        "best_fitness",
        "mean_fitness",
        *[c for c in tracked if c in results.generations][:6],
    ]
    if "mean_connections" in (log := results.generations) and log["mean_connections"].nunique() > 1:
        columns.append("mean_connections")
    caption = (
        "Means over runs, with 95% bands from three runs up. Fitness is from training; the other "
        "“best” curves are each generation's best on validation episodes."
    )
    if not share_fitness(results, results.conditions):
        caption += " Each condition has its own fitness, so those curves cannot be compared."
    return Plate(
        "generations", "Evolution", caption, partial(grid_of, results, plot_generations, columns)
    )


def portraits(results: Results) -> list[Plate]:
    """The champion of each condition's first run: what it does, and how it is wired."""
    firsts = first_runs(results).iloc[:_MOST_PORTRAITS]

    def each(draw: Callable[..., object]) -> Figure:
        drawn = [(name, partial(draw, results.replays(name, i)[-1])) for name, i in firsts.items()]
        return sheet(drawn, (3.4, 3.6), 4)

    behaviour = partial(each, lambda replay, ax: time_lapse(replay.films[0], ax))
    wiring = partial(
        each, lambda r, ax: draw_network(r.drawing, ax, r.films[0].inputs, r.films[0].outputs)
    )
    caption = "The champion of each condition's first run in one episode. Vivid is recent."
    return [
        Plate("behaviour", "Behaviour", caption, behaviour),
        Plate("networks", "Networks", WIRING, wiring),
    ]


WIRING = (
    "Inputs are on the left, outputs on the right and the other neurons between. Excitatory links "
    "are solid with an arrow, and inhibitory ones dashed with a disc. Width follows weight, and "
    "two bars mark a link that is delayed by a step."
)


def first_runs(results: Results) -> pd.Series:
    """The number of each condition's first complete run."""
    return results.champions.groupby("condition", sort=False)["run"].first()


def grid_of(results: Results, plot: Callable[..., Axes], columns: list[str]) -> Figure:
    def draw(place: int, ax: Axes) -> None:
        if (legend := plot(results, columns[place], ax).get_legend()) and place:
            legend.remove()

    return sheet([("", partial(draw, place)) for place in range(len(columns))], (3.7, 2.8), 3)
