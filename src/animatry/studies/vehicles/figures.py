"""The exhibits that answer to the vehicles paper's, and its figures of whole populations."""

from functools import cache, partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from animatry.experiment.store.tables import RUN
from animatry.measures.statistics import mean
from animatry.report.findings import Plate, Table
from animatry.report.overview import WIRING
from animatry.report.style import GREY, PALETTE, colours, panels
from animatry.report.tabulations import stacked
from animatry.studies.vehicles import portraits
from animatry.studies.vehicles.evidence import Evidence
from animatry.studies.vehicles.papers_tests import LEVELS, levels, table_one
from animatry.studies.vehicles.sets import TYPES, Regressor, first_sets, places, set_means


def exhibits(
    evidence: Evidence, regress_on: Regressor, perplexity: float, linkage: str, kind: str
) -> list[Plate | Table]:
    samples = portraits.samples(evidence, kind)
    tables = {evidence.column(name): evidence.individuals(name) for name in evidence.measures}
    embedded = cache(partial(_embedded, evidence, perplexity, linkage))
    return [
        Plate(
            "fig1-network",
            "Fig. 1: the network",
            f"A late {kind} individual. {WIRING}",
            partial(portraits.wiring, evidence, samples["late, high"]),
            partial(portraits.wiring_table, evidence, samples["late, high"]),
        ),
        Plate(
            "fig3-tpm",
            "Fig. 3: from activity to a TPM",
            "That individual's hidden neurons early in its test run, split at their medians, and "
            "the share of each state's transitions that led to each other state. Grey rows were "
            "never seen.",
            partial(portraits.counting, evidence, samples["late, high"]),
            partial(portraits.counting_table, evidence, samples["late, high"]),
        ),
        Plate(
            "fig4-evolution",
            "Fig. 4: evolution, and the best paths",
            "The top two rows show the cost, which is the fitness negated, on a linear and a log "
            "axis. Each coloured line is a run's best so far. The dashed line is the mean of the "
            "populations that live on, so it leaves out the offspring that were tried and "
            "discarded. The bottom row shows each run's champion from both starts, over the ideal "
            "path in grey. The star is the lamp.",
            partial(_evolution, evidence),
            partial(_evolution_table, evidence),
        ),
        Table(
            "table1",
            "Table 1: the paper's tests",
            "These are the paper's tests over individuals: Kruskal and Wallis's H between the "
            "types, and the F of a repeated-measures analysis of variance between generations. "
            "Both grow with the number of runs, so ours and its p are of the first five sets of "
            "each type. They count relatives as independent, and so the last column repeats the "
            "analysis of variance on the means of all the sets.",
            table_one(tables),
        ),
        Plate(
            "fig5-phi",
            "Fig. 5: Φ over generations",
            "Boxes are of individuals, grey lines join each run's means, and the dotted line is "
            "their regression. Each row is one way of taking Φ. If its TPM was counted from "
            "behaviour, the last row is the coverage.",
            partial(_phi, tables, regress_on),
            partial(stacked, tables, "measure"),
        ),
        Table(
            "phi_by_generation",
            "Mean Φ and coverage",
            "Each row gives the mean over runs of one type's Φ in one generation.",
            phi_by_generation(tables),
        ),
        Plate(
            "fig6-tsne",
            "Fig. 6: t-SNE of the weights",
            "The first five sets of each type, early and late, coloured by type, by set and by "
            "three agglomerative clusters of the Φ of both generations. The middle titles say how "
            "often a genome's nearest neighbour, in the weights themselves, is from its own run.",
            lambda: _embedding(embedded()),
            embedded,
        ),
        Plate(
            "fig7-individuals",
            f"Fig. 7: three {kind} individuals",
            "From the sets of Fig. 6, these have the highest Φ early, and the highest and the "
            "lowest late. Each path is the test run that Φ was taken from, over the ideal path in "
            "grey. It is thick for the length of a trial, which is all that evolution saw. The "
            "transitions are of all the hidden neurons, but Φ and its coverage leave out those "
            "that never change, and those that only settle unless the measure keeps them. The "
            "paper's three had Φ of 2.085, 1.446 and 0.",
            partial(portraits.individuals, evidence, samples),
            partial(portraits.individuals_table, evidence, samples),
        ),
    ]


def phi_by_generation(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    rows = []
    for column, table in tables.items():
        phi = set_means(table)
        coverage = set_means(table, "coverage") if "coverage" in table else phi * np.nan
        rows += [
            (column, kind, g, *mean(phi[g][kind]), coverage[g][kind].mean())
            for kind in TYPES
            for g in phi.columns
        ]
    names = ["measure", "type", "generation", "mean", "low", "high", "coverage"]
    return pd.DataFrame(rows, columns=names)


def _evolution(evidence: Evidence) -> Figure:
    figure, axes = panels(3, 4, (2.9, 2.4), sharey="row", height_ratios=(2, 2, 3))
    results, inks = evidence.results, colours(evidence.results.conditions)
    cost = "MSE (m²)" if results.settings(TYPES[0])["fitness"] == "-mse" else "cost"
    for kind, (linear, log, paths) in zip(TYPES, axes.reshape(3, 4).T, strict=True):
        best = _least_costs(evidence, kind)
        for ax in linear, log:
            ax.plot(best, color=inks[kind], linewidth=0.6)
            ax.plot(evidence.errors.loc[kind].mean(), "k--", linewidth=1)
            ax.set_xlabel("generation")
        linear.set_title(kind)
        log.set_yscale("log")
        log.yaxis.set_major_formatter("{x:g}")
        log.yaxis.set_minor_formatter("")
        state = evidence.trials[kind]
        portraits.draw_arena(paths, state["ideal_x"][0], state["ideal_y"][0])
        x, y = (np.concatenate(state[axis]).T for axis in "xy")
        paths.plot(x, y, color=inks[kind], linewidth=0.6)
    for ax in axes[0], axes[4]:
        ax.set_ylabel(cost)
    return figure


def _least_costs(evidence: Evidence, kind: str) -> pd.DataFrame:
    """The best so far by generation, with a column for each run."""
    rows = evidence.results.generations[evidence.results.generations["condition"] == kind]
    return -rows.pivot(index="generation", columns="run", values="best_fitness").cummax()


def _evolution_table(evidence: Evidence) -> pd.DataFrame:
    costs, paths = {}, {}
    for kind in TYPES:
        best, kept = _least_costs(evidence, kind).T.stack(), evidence.errors.loc[kind].stack()
        costs[kind] = pd.DataFrame({"best_so_far": best, "population_mean": kept}).reset_index()
        state, champions = evidence.trials[kind], evidence.results.champions
        runs = champions["run"][champions["condition"] == kind]
        _, starts, steps = state["x"].shape
        index = pd.MultiIndex.from_product(
            [runs, range(starts), range(steps)], names=["run", "start", "step"]
        )
        places = {name: state[name].ravel() for name in ("x", "y", "ideal_x", "ideal_y")}
        paths[kind] = pd.DataFrame(places, index).reset_index()
    return stacked({"costs": stacked(costs, "type"), "paths": stacked(paths, "type")}, "part")


def _phi(tables: dict[str, pd.DataFrame], regress_on: Regressor) -> Figure:
    rows = [(label, table, "phi") for label, table in tables.items()]
    if counted := next((label for label in tables if "coverage" in tables[label]), None):
        rows.append((f"coverage of {counted}", tables[counted], "coverage"))
    figure, axes = panels(len(rows), 4, (2.9, 2.4), sharey="row")
    for row, (label, table, column) in zip(axes.reshape(-1, 4), rows, strict=True):
        for ax, (kind, colour) in zip(row, colours(TYPES).items(), strict=True):
            _draw_boxes(ax, table[table["condition"] == kind], column, colour, regress_on)
            ax.set(title=kind, xlabel="generation")
        row[0].set_ylabel(label)
    return figure


def _draw_boxes(
    ax: Axes, individuals: pd.DataFrame, column: str, colour: str, regress_on: Regressor
) -> None:
    groups = {g: x.dropna() for g, x in individuals.groupby("generation")[column]}
    at = places(list(groups), regress_on)
    ax.boxplot(
        list(groups.values()),
        positions=at,
        widths=0.07 * max(at[-1], 1),
        manage_ticks=False,
        patch_artist=True,
        boxprops={"facecolor": colour, "alpha": 0.8},
        medianprops={"color": "black"},
        flierprops={"markersize": 2, "markeredgewidth": 0.4},
    )
    ax.set_xticks(at, list(map(str, groups)))
    ax.tick_params(axis="x", labelsize=7)
    ax.plot(at, set_means(individuals, column).T, color=GREY, linewidth=0.4, alpha=0.6, zorder=0)
    if np.count_nonzero(sizes := list(map(len, groups.values()))) > 1:
        line = np.polyfit(at.repeat(sizes), np.concatenate(list(groups.values())), 1)
        ax.plot(at, np.polyval(line, at), "k:", linewidth=2, zorder=4)


def _embedded(evidence: Evidence, perplexity: float, linkage: str) -> pd.DataFrame:
    """The early and the late individuals, with the `level` of their Φ, their places `x` and `y`,
    and whether their nearest neighbour is of their `own_run`."""
    from sklearn.manifold import TSNE
    from sklearn.neighbors import NearestNeighbors
    from threadpoolctl import threadpool_limits

    table = first_sets(evidence.individuals())
    table = table[table["generation"].isin([evidence.early, evidence.late])]
    parts = []
    for _, rows in table.assign(level=levels(table["phi"], linkage)).groupby("generation"):
        keys = pd.MultiIndex.from_frame(rows[evidence.weights.index.names])
        weights = evidence.weights.reindex(keys).to_numpy()
        embedding = TSNE(perplexity=min(perplexity, (len(rows) - 1) / 3), random_state=0)
        with threadpool_limits(1):  # on so few points, threads mostly wait for each other
            x, y = embedding.fit_transform(weights).T
        runs = rows.groupby(RUN).ngroup().to_numpy()
        nearest = NearestNeighbors(n_neighbors=1).fit(weights).kneighbors()[1][:, 0]
        parts.append(rows.assign(x=x, y=y, own_run=runs[nearest] == runs))
    return pd.concat(parts)


def _embedding(table: pd.DataFrame) -> Figure:
    level = table["level"]
    spans = table["phi"].groupby(level).agg(["min", "max"])
    names = {name: f"{name}, {low:.2f} to {high:.2f}" for name, low, high in spans.itertuples()}
    shades = dict(zip(LEVELS, ("#BBBBBB", PALETTE[4], "black"), strict=True))
    labellings = {
        "type": (table["condition"], colours(TYPES)),
        "set": (table["run"], colours(sorted(table["run"].unique()))),
        "Φ": (level.map(names), {names[name]: shades[name] for name in LEVELS if name in names}),
    }
    figure, axes = panels(3, 2, (4.4, 3.1))
    for (generation, rows), column in zip(
        table.groupby("generation"), axes.reshape(3, 2).T, strict=False
    ):
        for ax, (name, (labels, inks)) in zip(column, labellings.items(), strict=True):
            for label, ink in inks.items():
                x, y = rows.loc[labels[rows.index] == label, ["x", "y"]].to_numpy().T
                ax.plot(x, y, "o", color=ink, markersize=3, markeredgewidth=0, label=label)
            title = f"generation {generation}, by {name}"
            ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2", title=title)
        column[1].set_title(f"{column[1].get_title()}: {rows['own_run'].mean():.0%} own")
    for ax, (name, (_, inks)) in zip(axes[1::2], labellings.items(), strict=True):
        if inks:
            ax.legend(
                title=name, loc="upper left", bbox_to_anchor=(1, 1), markerscale=2, handletextpad=0
            )
    return figure
