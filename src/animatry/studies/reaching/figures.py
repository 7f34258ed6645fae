"""Figures that answer to the reaching paper's Figs 2 to 7, and its values beside ours."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from animatry.brains.network import Network
from animatry.experiment.store.tables import RUN
from animatry.formatting import brief
from animatry.measures.statistics import mean
from animatry.report import draw_network, plot_champions, plot_generations
from animatry.report.findings import Plate, Table
from animatry.report.overview import WIRING
from animatry.report.plots import curve_table
from animatry.report.style import colours, name_ticks, panels
from animatry.report.tabulations import link_table, stacked
from animatry.studies.reaching import scenes
from animatry.studies.reaching.evidence import Evidence, by_condition, share
from animatry.studies.reaching.papers_test import PapersTest
from animatry.studies.reaching.published import ATTEMPTS, CONDITIONS, PUBLISHED
from animatry.tasks import Reaching

PAPER: dict[str, Any] = {"marker": "x", "color": "black", "linewidth": 0, "zorder": 4}
"""How the paper's values are marked."""
_PLACES = np.arange(len(CONDITIONS))
_PORTS = Reaching.inputs, Reaching.outputs


def performance(test: PapersTest) -> list[Plate | Table]:
    """Figs 2 to 5."""
    return [
        beside_the_paper(test.evidence),
        Plate(
            "fig2-task",
            "Fig. 2: the task",
            "The arm senses the target where it was some steps ago, and hits it when the true "
            "target is inside the hand's ring. Beyond the inner arc only the stick can reach it.",
            partial(scenes.task_figure, test),
            partial(scenes.task_table, test),
        ),
        Plate(
            "fig3-first-network",
            "Fig. 3: a first network",
            WIRING,
            partial(_draw_first_network, test),
            lambda: link_table(_first_network(test), *_PORTS),
        ),
        Plate(
            "fig4-population",
            "Fig. 4: the population over generations",
            "Each curve is the mean over runs of the population's mean. With three runs or more, "
            "its band is the 95% interval. Crosses are the paper's first and last total_hits. Each "
            "condition has its own fitness formula, so only hits can be compared between them. A "
            "run that stopped early holds its last value.",
            partial(_population, test),
            partial(curve_table, test.results, ["mean_fitness", "mean_hits"]),
        ),
        Plate(
            "fig5-best",
            "Fig. 5: the best individuals",
            f"The top row follows the paper: one champion of each condition is tested {test.tests} "
            "times on 100 attempts, which shows only the noise of testing. The bottom row has "
            "every run's champion, and so shows the noise of evolving. Its squares are means, with "
            "their 95% intervals. Crosses are the paper's medians.",
            partial(_best, test),
            partial(_best_table, test),
        ),
    ]


def portraits(test: PapersTest) -> list[Plate | Table]:
    """Figs 6 and 7."""
    return [
        Plate(
            "fig6-behaviour",
            "Fig. 6: behaviour",
            f"Each panel follows a tested champion for {scenes.LAPSE} steps, with later moments "
            "drawn more vividly. Like the paper's, they are chosen to show both kinds of "
            "behaviour, and say nothing of how common each is. The top row is from the attempt, "
            "out of 100, with the most hits, while the hand keeps nearest the true target. The "
            "bottom row is from the attempt with the most travel among those with a hit, while the "
            "hand ranges widest after its first swing.",
            partial(scenes.behaviour_figure, test),
            partial(scenes.behaviour_table, test),
        ),
        Plate(
            "fig7-networks",
            "Fig. 7: their networks",
            WIRING,
            partial(_networks, test),
            partial(_links, test),
        ),
    ]


def beside_the_paper(evidence: Evidence) -> Table:
    champions, last = evidence.results.champions, evidence.last_generations
    first = evidence.generations.query("generation == 0")
    most = evidence.bests.groupby(RUN)["loops"].max().reset_index()
    ours = {
        "first_hits": ("first population's mean total_hits", first, first["mean_hits"] * ATTEMPTS),
        "last_hits": ("last population's mean total_hits", last, last["mean_hits"] * ATTEMPTS),
        "1_hit": ("champion's 1_hit (% of attempts)", champions, champions["1_hit"] * ATTEMPTS),
        "5_hit": ("champion's 5_hit (% of attempts)", champions, champions["5_hit"] * ATTEMPTS),
        "share": ("5_hit as a share of 1_hit", champions, share(champions)),
        "most_loops": ("most loops in a generation's best", most, most["loops"]),
    }
    rows, shown = [], []
    for column, (words, table, values) in ours.items():
        cells = []
        for name, runs in zip(CONDITIONS, by_condition(table, values), strict=True):
            paper, spread = PUBLISHED[column][name], pd.Series(runs).quantile([0.5, 0, 1])
            rows.append((column, name, paper, *spread, mean(runs).estimate))
            median, least, greatest = map(brief, spread)
            cells.append(f"{median} ({least} to {greatest}); paper {brief(round(paper, 2))}")
        shown.append((words, *cells))
    columns = ["quantity", "condition", "paper", "median", "least", "most", "mean"]
    return Table(
        "beside_the_paper",
        "Our values beside the paper's",
        "Each cell gives the median of our runs and their range, and then the paper's one run as "
        "read from its figures. Loops are counted only up to a limit. The nearer the values "
        "without E are to the paper's, the fairer is a verdict on the size of E's effect.",
        pd.DataFrame(rows, columns=columns),
        pd.DataFrame(shown, columns=["quantity", *CONDITIONS]),
    )


def _first_network(test: PapersTest) -> Network:
    first: Network = test.results.networks("R", test.tested["R"]).networks[0]
    return first


def _draw_first_network(test: PapersTest) -> Figure:
    figure, (ax,) = panels(1, 1, (4.8, 3.4))
    draw_network(_first_network(test), ax, *_PORTS)
    return figure


def _population(test: PapersTest) -> Figure:
    figure, (fitness, hits) = panels(1, 2, (4.8, 3.2))
    results = test.results
    plot_generations(results, "mean_fitness", fitness).set_ylabel("mean fitness")
    plot_generations(results, "mean_hits", hits, ATTEMPTS)
    hits.set_ylabel("mean total_hits (steps in 100 attempts)")
    hits.plot(0, PUBLISHED["first_hits"].mean(), **PAPER)
    for name, colour in colours(results.conditions).items():
        if (end := PUBLISHED["generations"][name] - 1) < results.settings(name)["generations"]:
            hits.plot(end, PUBLISHED["last_hits"][name], **PAPER | {"color": colour})
    return figure


def _best(test: PapersTest) -> Figure:
    figure, axes = panels(2, 3)
    champions, colour = test.results.champions, colours(test.results.conditions)
    inks = [colour[name] for name in CONDITIONS]
    for column, metric in enumerate(("1_hit", "5_hit")):
        above, below = axes[column], axes[3 + column]
        _boxes(above, by_condition(test.table, metric), _PLACES, inks, 0.6)
        above.plot(_PLACES, PUBLISHED[metric], **PAPER)
        name_ticks(above.xaxis, CONDITIONS)
        plot_champions(test.results, metric, below, ATTEMPTS)
        below.plot(_PLACES + 0.3, PUBLISHED[metric][test.results.conditions], **PAPER)
        for ax in above, below:
            ax.set_ylabel(f"{metric} (% of attempts)")
    for ax, table, scale in (axes[2], test.table, 1), (axes[5], champions, ATTEMPTS):
        for metric, side, faces in ("1_hit", -0.2, ["white"] * len(inks)), ("5_hit", 0.2, inks):
            _boxes(ax, by_condition(table, table[metric] * scale), _PLACES + side, faces, 0.36)
            ax.plot(_PLACES + side, PUBLISHED[metric], **PAPER)
        name_ticks(ax.xaxis, CONDITIONS)
        ax.set_ylabel("% of attempts")
    keys = [
        Patch(facecolor="white", edgecolor="black", label="1_hit, in (c) and (f)"),
        Patch(facecolor=inks[0], edgecolor="black", label="5_hit"),
        Line2D([], [], label="the paper", **PAPER),
    ]
    figure.legend(handles=keys, loc="outside upper right", ncols=3)
    for ax, letter in zip(axes, "abcdef", strict=True):
        ax.set_title(f"({letter})", loc="left")
    return figure


def _best_table(test: PapersTest) -> pd.DataFrame:
    """In % of attempts, as in the figure."""
    metrics, champions = ["1_hit", "5_hit"], test.results.champions
    every = champions[RUN].join(champions[metrics] * ATTEMPTS)
    return stacked({"above": test.table[[*RUN, "test", *metrics]], "below": every}, "row")


def _boxes(ax: Axes, groups: list[Any], places: Any, faces: list[str], width: float) -> None:
    drawn = ax.boxplot(
        groups,
        positions=places,
        widths=width,
        patch_artist=True,
        medianprops={"color": "black"},
        flierprops={"markersize": 3},
    )
    for box, face in zip(drawn["boxes"], faces, strict=True):
        box.set_facecolor(face)
    ax.set_xlim(-0.6, len(CONDITIONS) - 0.4)


def _networks(test: PapersTest) -> Figure:
    figure, axes = panels(2, 2, (5.0, 3.9))
    for ax, name in zip(axes, CONDITIONS, strict=True):
        network = test.champion(name)
        draw_network(network, ax, *_PORTS)
        ax.set_title(f"{name}: {network.connections} connections, {network.hidden} hidden")
    return figure


def _links(test: PapersTest) -> pd.DataFrame:
    return stacked(
        {name: link_table(test.champion(name), *_PORTS) for name in CONDITIONS}, "condition"
    )
