"""The vehicles paper's claims, each with one statistic, and its Table 1."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from animatry.measures.statistics import Interval, contrast, mean, proportion, variance_explained
from animatry.report.findings import Claim
from animatry.studies.vehicles.evidence import TYPES, Evidence, repeated_anova

PUBLISHED_H = {0: 5.3053, 100: 25.4399, 200: 57.9434, 500: 59.1832, 1000: 110.0884}
PUBLISHED_F = {"2A": 18.7849, "2B": 22.9872, "3A": 7.8776, "3B": 24.0576}
_SUBJECTS = 125  # of each type in the paper


def judge(evidence: Evidence, level_margin: float, type_margin: float) -> list[Claim]:
    return [
        *_falls(evidence),
        *_changes(evidence),
        *_types(evidence, type_margin),
        *_evolution(evidence, level_margin),
        *_individuals(evidence),
    ]


def _over_types(values: pd.Series, weights: tuple[float, ...] = (0.25,) * 4) -> Interval:
    """From a value for each type and run."""
    return contrast([values[kind] for kind in TYPES], weights)


def _falls(evidence: Evidence) -> Iterator[Claim]:
    for name in (name for name in ("phi", "phi_off") if name in evidence.columns):
        column, unseen = evidence.columns[name], evidence.readings[name].unseen
        means = evidence.set_means(column)
        for kind in TYPES:
            rows = evidence.individuals[evidence.individuals["condition"] == kind].dropna(
                subset=column
            )
            slope = (
                np.polyfit(rows["generation"], rows[column], 1)[0] * 1000 if len(rows) else np.nan
            )
            first, last = means[0][kind], means[evidence.late][kind]
            yield Claim(
                f"{name}-falls-{kind}",
                f"Φ falls as {kind} evolves (context node read as “{unseen}”)",
                "a falling regression line (Fig. 5)",
                f"a run's mean {column}, generation {evidence.late} less generation 0",
                mean(last - first),
                f"{first.mean():.2f} to {last.mean():.2f}; slope {slope:+.2f} in 1,000 generations",
                below=0,
            )


def _changes(evidence: Evidence) -> Iterator[Claim]:
    for kind, f in PUBLISHED_F.items():
        papers = evidence.papers_anova(evidence.phi, kind)
        yield Claim(
            f"generation-matters-{kind}",
            f"Φ differs between generations in {kind}, in either direction",
            f"F = {f}, p < .0001 (Table 1b)",
            "partial η² of generation, on the runs' mean Φ",
            variance_explained(*repeated_anova(evidence.set_means(evidence.phi).loc[kind])[:3]),
            f"F = {papers.f:.3g}, p = {papers.p:.2g}",
            above=0,
            size=f / (f + _SUBJECTS - 1),
        )


def _types(evidence: Evidence, margin: float) -> Iterator[Claim]:
    means = evidence.set_means(evidence.phi)
    for generation in (g for g in PUBLISHED_H if g in evidence.generations):
        groups = [means[generation][kind].dropna() for kind in TYPES]
        varied = min(map(len, groups)) > 1 and any(group.nunique() > 1 for group in groups)
        f = stats.f_oneway(*groups).statistic if varied else np.nan
        h, published = evidence.kruskal_wallis(evidence.phi, generation), PUBLISHED_H[generation]
        yield Claim(
            f"types-{'differ' if generation else 'alike'}-{generation}",
            f"The types {'do not ' * (not generation)}differ in Φ at generation {generation}",
            f"H = {published}, p {'< .0001' if generation else '= 0.1508'} (Table 1a)",
            "η² of type, on the runs' mean Φ",
            variance_explained(f, 3, sum(map(len, groups)) - 4),
            "H = {:.3g}, p = {:.2g}".format(*h),
            above=0 if generation else -np.inf,
            below=np.inf if generation else margin,
            size=(published - 3) / (4 * _SUBJECTS - 4) if generation else None,
        )


def _evolution(evidence: Evidence, margin: float) -> Iterator[Claim]:
    champions = evidence.results.champions.set_index(["condition", "run"])
    yield Claim(
        "behaviour",
        "Evolved 2A and 3B leave the lamp, while 2B and 3A approach it",
        "shown by the best paths (Fig. 4)",
        "champions' final distance to the lamp in m, 2A and 3B less 2B and 3A",
        _over_types(champions["final"], (0.5, -0.5, -0.5, 0.5)),
        f"the worst champion's MSE is {champions['mse'].max():.1e} m²",
        above=0,
    )
    log = evidence.results.generations
    curves = log.pivot(index=["condition", "run"], columns="generation", values=mean_fitness(log))
    if evidence.late > 500:
        gain = curves[evidence.late] - curves[0]
        yield Claim(
            "fitness-levels-off",
            "Fitness levels off near generation 500",
            "shown by the curves (Fig. 4)",
            "share of the population's gain in fitness made after generation 500",
            _over_types((curves[evidence.late] - curves[500]) / gain),
            below=margin,
        )
    early, late = (
        evidence.at(g)
        .groupby(["condition", "run"])[["rank"]]
        .apply(lambda rows: evidence.weights(rows).std(axis=0).mean())
        for g in (evidence.early, evidence.late)
    )
    yield Claim(
        "weights-converge",
        "Weights converge",
        "shown by t-SNE (Fig. 6)",
        f"SD of a weight among a run's best, generation {evidence.late} less {evidence.early}",
        _over_types(late - early),
        "; ".join(f"{k} {early[k].mean():.2f} to {late[k].mean():.2f}" for k in TYPES),
        below=0,
    )


def mean_fitness(log: pd.DataFrame) -> str:
    """The column for the population that lives on, which in the paper's GA is not its trials."""
    return "kept_mean" if "kept_mean" in log else "mean_fitness"


def _individuals(evidence: Evidence) -> Iterator[Claim]:
    phi = evidence.individuals[evidence.phi]
    yield Claim(
        "phi-below-one",
        "Mean Φ is mostly below 1",
        "means below 1; individuals from 0 to 2.09",
        "a run's mean Φ over all stored generations",
        _over_types(evidence.set_means(evidence.phi).mean(axis=1)),
        f"individuals from {phi.min():.2f} to {phi.max():.2f}",
        below=1,
    )
    late = evidence.at(evidence.late)
    high = (evidence.clusters(evidence.late) == "high").groupby(
        [late["condition"], late["run"]]
    ).mean() > 0.5
    yield Claim(
        "high-phi-confined",
        "Late high Φ is confined to a few runs",
        "one set of 20, of type 2B (Fig. 6)",
        "share of runs with most of their last individuals in the high cluster",
        proportion(int(high.sum()), len(high)),
        ", ".join(f"{kind} {high[kind].sum()} of {len(high[kind])}" for kind in TYPES),
        below=0.25,
    )


def table_one(evidence: Evidence) -> pd.DataFrame:
    rows = []
    for column in evidence.columns.values():
        for generation in evidence.generations:
            ours = evidence.kruskal_wallis(column, generation)
            rows.append(
                (
                    column,
                    "H over types",
                    f"generation {generation}",
                    PUBLISHED_H.get(generation, np.nan),
                    *ours,
                    np.nan,
                )
            )
        for kind, published in PUBLISHED_F.items():
            papers, runs = (
                evidence.papers_anova(column, kind),
                repeated_anova(evidence.set_means(column).loc[kind]),
            )
            rows.append((column, "F over generations", kind, published, papers.f, papers.p, runs.p))
    return pd.DataFrame(
        rows, columns=["measure", "test", "of", "published", "ours", "p", "p on set means"]
    )
