"""The vehicles paper's claims about Φ.

Each takes a table of individuals with the columns condition, run, generation, rank and phi, and
coverage if Φ was counted.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from animatry.experiment.store.tables import RUN
from animatry.formatting import brief
from animatry.measures.statistics import Interval, Undefined, mean, proportion, variance_explained
from animatry.report.findings import Claim
from animatry.studies.vehicles import papers_tests
from animatry.studies.vehicles.papers_tests import PUBLISHED_F, PUBLISHED_H
from animatry.studies.vehicles.sets import (
    PAPERS_INDIVIDUALS,
    PAPERS_SETS,
    TYPES,
    Regressor,
    first_sets,
    greatest_of_types,
    places,
    set_means,
)

_SUBJECTS = PAPERS_SETS * PAPERS_INDIVIDUALS  # of each type and generation
_FEW = 0.25  # of the runs: the most that the paper's one set of twenty is compatible with


def slopes(individuals: pd.DataFrame, regress_on: Regressor = "generation") -> pd.Series:
    """Of each run's regression line through its mean Φ, in 1,000 generations."""
    means = set_means(individuals)
    x = (means.notna() * places(list(means.columns), regress_on)).where(means.notna())
    x = x.sub(x.mean(axis=1), axis=0)
    y = means.sub(means.min(axis=1), axis=0)  # so that a constant has a slope of exactly 0
    return 1000 * (x * y).sum(axis=1) / (x * x).sum(axis=1)


def falls(
    individuals: pd.DataFrame, regress_on: Regressor = "generation", name: str = "phi"
) -> Iterator[Claim]:
    """`name` is the measure's, which tells the claims of a second way of taking Φ apart."""
    slope, aside = slopes(individuals, regress_on), "" if name == "phi" else f" ({name})"
    statistic = "the slope of a run's regression line, in Φ per 1,000 generations"
    yield Claim(
        f"{name}-falls-all",
        f"Φ falls as all four types evolve{aside}",
        "four falling regression lines (Fig. 5)",
        f"{statistic}, in the type that falls least",
        greatest_of_types(slope),
        f"{sum(slope[kind].mean() < 0 for kind in TYPES)} of the 4 lines fall",
        below=0,
        title=f"Φ falls in all types{aside}",
    )
    for kind in TYPES:
        yield Claim(
            f"{name}-falls-{kind}",
            f"Φ falls as {kind} evolves{aside}",
            "a falling regression line (Fig. 5)",
            statistic,
            mean(slope[kind]),
            _first_to_last(individuals[individuals["condition"] == kind]),
            below=0,
            title=f"Φ falls in {kind}{aside}",
        )


def _first_to_last(individuals: pd.DataFrame) -> str:
    generations, parts = individuals.groupby("generation"), []
    for column, words in ("phi", "mean Φ"), ("coverage", "coverage"):
        if column in individuals:
            first, last = generations[column].mean().iloc[[0, -1]]
            parts.append(f"{words} from {brief(first)} to {brief(last)}")
    return ", with ".join(parts)


def generation_matters(
    individuals: pd.DataFrame, regress_on: Regressor = "generation"
) -> Iterator[Claim]:
    """The paper's ANOVA has no direction, but is offered as evidence of the fall."""
    table = individuals.dropna(subset="phi")
    run = [table[label] for label in RUN]
    phi = table["phi"] - table["phi"].groupby(run).transform("min")
    centred = phi - phi.groupby(run).transform("mean")
    fitted = centred.groupby([*run, table["generation"]]).transform("mean")
    explained = ((fitted**2).groupby(run).sum() / (centred**2).groupby(run).sum()).fillna(0)
    signed = explained * np.sign(slopes(individuals, regress_on))
    for kind, f in PUBLISHED_F.items():
        papers = papers_tests.over_generations(first_sets(individuals), kind)
        share = f / (f + _SUBJECTS - 1)
        yield Claim(
            f"generation-matters-{kind}",
            f"Generation affects Φ in {kind}, and lowers it",
            f"F = {f}, p < .0001 (Table 1b), a share of {share:.2f}",
            "the share of the variance of a run's Φ that generation explains, negative if Φ falls",
            mean(signed[kind], within=(-1, 1)),
            f"F = {brief(papers.f)}, p = {papers.p:.2g}, which has no direction",
            below=0,
            size=-share,
            title=f"Generation lowers Φ in {kind}",
        )


def types_differ(individuals: pd.DataFrame, margin: float) -> Iterator[Claim]:
    for generation, published in PUBLISHED_H.items():
        if (rows := individuals[individuals["generation"] == generation]).empty:
            continue
        h, p = papers_tests.over_types(first_sets(individuals), generation)
        share, alike = published / (len(TYPES) * _SUBJECTS - 1), generation == 0
        word = "are alike" if alike else "differ"
        yield Claim(
            f"types-{word.split()[-1]}-{generation}",
            f"The types {word} in Φ at generation {generation}",
            f"H = {published}, p {'= 0.1508' if alike else '< .0001'} (Table 1a), "
            f"a share of {share:.2f}",
            "the share of the variance of the individuals' ranks in Φ that type explains",
            _explained_by_type(rows.dropna(subset="phi")),
            f"H = {brief(h)}, p = {p:.2g}",
            above=-np.inf if alike else 0,
            below=margin if alike else np.inf,
            size=None if alike else share,
            title=f"Types {word} at {generation}",
        )


def _explained_by_type(individuals: pd.DataFrame) -> Interval:
    """H / (individuals − 1), with an interval from the F test of the runs' mean ranks."""
    ranks = individuals.assign(phi=individuals["phi"].rank())
    runs = ranks.groupby(RUN)["phi"].mean()
    groups = [means for _, means in runs.groupby("condition")]
    if len(groups) < len(TYPES) or min(map(len, groups)) < 2:
        return Interval(Undefined("a type has fewer than two runs with a Φ"))
    if all(group.nunique() == 1 for group in groups):
        return Interval(Undefined("the runs do not vary"))
    total, freedom = ranks["phi"].var(ddof=0), len(runs) - len(TYPES)
    of_type = runs.groupby("condition").transform("mean")
    noise = ((runs - of_type) ** 2).sum() / freedom
    _, *bounds = variance_explained(stats.f_oneway(*groups).statistic, len(TYPES) - 1, freedom)
    # η² / (1 − η²) is the variance between types, in units of that between the runs of one type.
    low, high = (share / (1 - share) * noise / total for share in bounds)
    estimate = of_type.var(ddof=0) / total
    return Interval(estimate, min(low, estimate), max(high, estimate)).within(0, 1)


def mostly_below_one(individuals: pd.DataFrame) -> Claim:
    means = set_means(individuals)
    cells = np.array([mean(means[g][kind]) for kind in TYPES for g in means.columns])
    estimate, possibly, surely = (cells < 1).mean(axis=0).tolist()
    unknown = Undefined("a type has too few runs with a Φ")
    interval = Interval(estimate, *([unknown] * 2 if np.isnan(cells).any() else [surely, possibly]))
    phi = individuals["phi"]
    return Claim(
        "phi-below-one",
        "Mean Φ is mostly below 1",
        "most of the means of Fig. 5; individuals from 0 to at least 2.09",
        "the share of the means, one for each type and generation, that are below 1",
        Interval(unknown) if np.isnan(cells[:, 0]).any() else interval,
        f"{(cells[:, 0] < 1).sum()} of {len(cells)} means; "
        f"individuals from {brief(phi.min())} to {brief(phi.max())}",
        above=0.5,
        title="Mean Φ is mostly below 1",
    )


def high_in_few_runs(individuals: pd.DataFrame, high: float) -> Claim:
    """`high` is fixed, since clustering would call the top of any sample high."""
    last = individuals[individuals["generation"] == individuals["generation"].max()]
    last = last.dropna(subset="phi")
    runs = (last["phi"] >= high).groupby([last[label] for label in RUN]).mean() > 0.5
    return Claim(
        "high-phi-confined",
        "A few runs, and only a few, keep a high Φ to the end",
        "one set of 20, of type 2B (Fig. 6)",
        f"the share of runs in which most of the last individuals have a Φ of {high:g} or more",
        proportion(int(runs.sum()), len(runs)),
        ", ".join(f"{kind} {x.sum()} of {len(x)}" for kind, x in runs.groupby("condition")),
        above=0,
        below=_FEW,
        size=1 / (len(TYPES) * PAPERS_SETS),
        title="High Φ stays in a few runs",
    )
