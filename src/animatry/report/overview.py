"""The figures that every experiment gets, with no plotting code of its own."""

from collections.abc import Callable
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.formatting import spread
from animatry.measures.statistics.columns import at_limit, share_fitness
from animatry.report.findings import Plate
from animatry.report.layout import MOST_NAMES
from animatry.report.networks import draw_network
from animatry.report.outcomes import outcomes, summary
from animatry.report.plots import curve_table, plot_champions, plot_generations
from animatry.report.scenes import time_lapse
from animatry.report.style import MOST_BANDS, MOST_NAMED, Panel, sheet
from animatry.report.sweeps import plot_sweep
from animatry.report.tabulations import film_table, link_table, stacked
from animatry.report.units import scale_of

_MOST_PORTRAITS = 9
_MOST_TRACKED = 6
_PANEL = 3.7, 2.8  # inches
WIRING = (
    "Inputs are on the left, outputs on the right and the other neurons between. A black link with "
    "an arrow excites its target, and a dashed blue one with a disc inhibits it. A wider link has "
    "a greater weight, and two bars mark a link that is delayed by a step."
)


def champions(results: Results) -> Plate:
    """Each outcome by condition, or over the grid if there is one."""
    columns, names = outcomes(results), results.conditions
    if axes := {
        key for condition in results.manifest.conditions.values() for key in condition.grid
    }:
        plot, size = plot_sweep, (5.5, 3.0) if len(axes) == 1 and len(names) > 20 else _PANEL
        caption = "Each square or cell is the mean of a condition's runs, with its 95% interval."
    else:
        plot, letters = plot_champions, min(max(map(len, names)), 24) * (len(names) > 3)
        size = max(_PANEL[0], 1 + 0.17 * min(len(names), MOST_NAMED)), _PANEL[1] + 0.03 * letters
        caption = "Each dot is a run. A square is the mean of the runs, with its 95% interval."
    if any(at_limit(results.champions, column).any() for column in columns):
        caption += " A triangle or ≥ marks a lower bound, where counting stopped at its limit."
    return Plate(
        "champions",
        "The champions in each condition",
        caption,
        partial(_by_column, results, plot, columns, size),
        partial(_champions_table, results, columns),
    )


def _champions_table(results: Results, columns: list[str]) -> pd.DataFrame:
    """The means that are drawn, and the runs behind them."""
    table = results.champions
    values = pd.concat(table[RUN].assign(outcome=column, value=table[column]) for column in columns)
    return stacked({"mean": summary(results).rows, "run": values}, "part")


def progress(results: Results) -> Plate:
    """Fitness, the outcomes and the size of the networks, over the generations."""
    log = results.generations
    tracked = [f"best_{column}" for column in outcomes(results) if column != "fitness"]
    tracked = [column for column in tracked if column in log][:_MOST_TRACKED]
    columns = ["best_fitness", "mean_fitness", *["kept_mean"] * ("kept_mean" in log), *tracked]
    if "mean_connections" in log and log["mean_connections"].nunique() > 1:
        columns.append("mean_connections")
    caption = "Each curve is the mean of a condition's runs."
    if len(results.conditions) > MOST_BANDS:
        caption += " So many leave no room for their intervals, which are in the CSV file."
    elif results.manifest.header.runs > 2:
        caption += " Its band is the 95% interval."
    if tracked:
        caption += (
            f" A curve such as {tracked[0]} follows each generation's fittest controller, as it "
            "scores in validation."
        )
    if "kept_mean" in columns:
        caption += (
            " The offspring that are tried do worse whenever mutation grows stronger, as when the "
            "genetic algorithm resets it, so mean_fitness may plunge while kept_mean does not."
        )
    if not share_fitness(results, results.conditions):
        caption += " Each condition has its own fitness, so those curves cannot be compared."
    if len(results.conditions) > MOST_NAMED:
        caption += " There are too many for a key: the colours run from violet to green in order."
    return Plate(
        "generations",
        "Evolution",
        caption,
        partial(_by_column, results, plot_generations, columns, _PANEL),
        partial(curve_table, results, columns),
    )


def portraits(results: Results) -> list[Plate]:
    """The champion of each condition's first run: what it does, and how it is wired."""
    firsts = first_runs(results)
    chosen = firsts.iloc[spread(len(firsts), _MOST_PORTRAITS)]
    replays = {str(name): results.replays(name, run)[-1] for name, run in chosen.items()}
    # A champion that breaks its task in the filmed episodes has no film.
    if not (films := {name: film for name, x in replays.items() for film in x.films[:1]}):
        return []
    wired = {name: (replays[name].drawing, x.inputs, x.outputs) for name, x in films.items()}
    letters = max(len(name) for film in films.values() for name in film.inputs + film.outputs)
    inputs = min(max(len(film.inputs) for film in films.values()), MOST_NAMES)
    size = (3.6, 3.6) if inputs <= 10 and letters <= 12 else (5.5, max(3.9, 0.16 * inputs))
    lapses: list[Panel] = [(name, partial(time_lapse, film)) for name, film in films.items()]
    networks: list[Panel] = [
        (name, partial(draw_network, drawing, inputs=inputs, outputs=outputs))
        for name, (drawing, inputs, outputs) in wired.items()
    ]
    which = "The champion of each condition's first run"
    if len(films) < len(firsts):
        which = f"The champions of the first runs of {len(films)} of the {len(firsts)} conditions"
    pictured = any(film.picture for film in films.values())
    how = "Later moments are drawn more vividly." if pictured else "Time runs from left to right."
    return [
        Plate(
            "behaviour",
            "What the champions do",
            f"{which}, in one episode. {how}",
            partial(sheet, lapses, size),
            lambda: stacked({name: film_table(x) for name, x in films.items()}, "condition"),
        ),
        Plate(
            "networks",
            "How the champions are wired",
            f"{which}. {WIRING}",
            partial(sheet, networks, size),
            lambda: stacked({name: link_table(*x) for name, x in wired.items()}, "condition"),
        ),
    ]


def first_runs(results: Results) -> pd.Series:
    """The number of each condition's first complete run."""
    return results.champions.groupby("condition", sort=False)["run"].first()


def _by_column(
    results: Results, plot: Callable[..., Axes], columns: list[str], size: tuple[float, float]
) -> Figure:
    drawn = [partial(plot, results, c, scale=scale_of(results, c)) for c in columns]
    return sheet([("", draw) for draw in drawn], size, one_key=True)
