"""The exhibits that answer to the vehicles paper's, and its figures of whole populations."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from animatry.experiment.store.tables import RUN
from animatry.measures.statistics import mean
from animatry.report.findings import Plate, Table
from animatry.report.overview import WIRING
from animatry.report.style import GREY, PALETTE, colours, panels
from animatry.studies.vehicles import portraits
from animatry.studies.vehicles.evidence import Evidence
from animatry.studies.vehicles.papers_tests import LEVELS, levels, table_one
from animatry.studies.vehicles.sets import TYPES, Regressor, first_sets, places, set_means


def exhibits(
    evidence: Evidence, regress_on: Regressor, perplexity: float, linkage: str, kind: str
) -> list[Plate | Table]:
    samples = portraits.samples(evidence, kind)
    tables = {evidence.column(name): evidence.individuals(name) for name in evidence.measures}
    return [
        Plate(
            "fig1-network",
            "Fig. 1: the network",
            f"A late {kind} individual. {WIRING}",
            partial(portraits.wiring, evidence, samples["late, high"]),
        ),
        Plate(
            "fig3-tpm",
            "Fig. 3: from activity to a TPM",
            "That individual's hidden neurons early in its test run, split at their medians, and "
            "the share of each state's transitions that led to each other state. Grey rows were "
            "never seen.",
            partial(portraits.counting, evidence, samples["late, high"]),
        ),
        Plate(
            "fig4-evolution",
            "Fig. 4: evolution, and the best paths",
            "Above: the cost, which is the fitness negated, on a linear and a log axis. Each "
            "coloured line is a run's best so far, and the dashed line is the mean of the "
            "surviving populations. Below: each run's champion from both starts, over the ideal "
            "path (grey). The star is the lamp.",
            partial(_evolution, evidence),
        ),
        Table(
            "table1",
            "Table 1: the paper's tests",
            "Kruskal-Wallis and repeated-measures ANOVA over individuals, as in the paper. Both "
            "grow with the number of runs, so ours and its p are of the first five sets of each "
            "type. They count relatives as independent; the last column repeats the ANOVA on the "
            "means of all the sets.",
            table_one(tables),
        ),
        Plate(
            "fig5-phi",
            "Fig. 5: Φ over generations",
            "Boxes are of individuals, grey lines join each run's means, and the dotted line is "
            "their regression. Each row is one way of taking Φ. The last row, if Φ "
            "was counted, is its coverage: the share of a TPM's rows that were seen, for the "
            "neurons that Φ is taken of.",
            partial(_phi, tables, regress_on),
        ),
        Table(
            "phi_by_generation",
            "Mean Φ and coverage",
            "The mean over runs, with its 95% interval. Where coverage is low, Φ mostly reflects "
            "the rule for states that were never seen.",
            phi_by_generation(tables),
        ),
        Plate(
            "fig6-tsne",
            "Fig. 6: t-SNE of the weights",
            "The first five sets of each type, early and late, coloured by type, by set and by "
            "three agglomerative clusters of the Φ of both generations. The middle titles say how "
            "often a genome's nearest neighbour, in the weights themselves, is from its own run.",
            partial(_embedding, evidence, perplexity, linkage),
        ),
        Plate(
            "fig7-individuals",
            f"Fig. 7: three {kind} individuals",
            "From the sets of Fig. 6: the highest Φ early, and the highest and lowest late. Each "
            "path is the test run that Φ was taken from. It is thick for the length of a trial, "
            "which is all that evolution saw, over the ideal path (grey). The transitions are of "
            "all the hidden neurons, but Φ and its coverage leave out those that never change, "
            "and those that only settle unless the measure keeps them. "
            "The paper's three had Φ of 2.085, 1.446 and 0.",
            partial(portraits.individuals, evidence, samples),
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
        rows = results.generations[results.generations["condition"] == kind]
        best = -rows.pivot(index="generation", columns="run", values="best_fitness").cummax()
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


def _embedding(evidence: Evidence, perplexity: float, linkage: str) -> Figure:
    from sklearn.manifold import TSNE
    from sklearn.neighbors import NearestNeighbors
    from threadpoolctl import threadpool_limits

    table = first_sets(evidence.individuals())
    table = table[table["generation"].isin([evidence.early, evidence.late])]
    level = levels(table["phi"], linkage)
    spans = table["phi"].groupby(level).agg(["min", "max"])
    names = {name: f"{name}, {low:.2f} to {high:.2f}" for name, low, high in spans.itertuples()}
    shades = dict(zip(LEVELS, ("#BBBBBB", PALETTE[4], "black"), strict=True))
    labellings = {
        "type": (table["condition"], colours(TYPES)),
        "set": (table["run"], colours(sorted(table["run"].unique()))),
        "Φ": (level.map(names), {names[name]: shades[name] for name in LEVELS if name in names}),
    }
    figure, axes = panels(3, 2, (4.4, 3.1))
    for generation, column in zip(
        (evidence.early, evidence.late), axes.reshape(3, 2).T, strict=True
    ):
        rows = table[table["generation"] == generation]
        keys = pd.MultiIndex.from_frame(rows[evidence.weights.index.names])
        weights = evidence.weights.reindex(keys).to_numpy()
        embedding = TSNE(perplexity=min(perplexity, (len(rows) - 1) / 3), random_state=0)
        with threadpool_limits(1):  # on so few points, threads mostly wait for each other
            points = embedding.fit_transform(weights)
        for ax, (name, (labels, inks)) in zip(column, labellings.items(), strict=True):
            for label, ink in inks.items():
                x, y = points[labels[rows.index] == label].T
                ax.plot(x, y, "o", color=ink, markersize=3, markeredgewidth=0, label=label)
            title = f"generation {generation}, by {name}"
            ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2", title=title)
        runs = rows.groupby(RUN).ngroup().to_numpy()
        nearest = NearestNeighbors(n_neighbors=1).fit(weights).kneighbors()[1][:, 0]
        column[1].set_title(f"{column[1].get_title()}: {(runs[nearest] == runs).mean():.0%} own")
    for ax, (name, (_, inks)) in zip(axes[1::2], labellings.items(), strict=True):
        if inks:
            ax.legend(
                title=name, loc="upper left", bbox_to_anchor=(1, 1), markerscale=2, handletextpad=0
            )
    return figure
