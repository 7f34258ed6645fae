"""The reaching paper's claims, each with one statistic."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from scipy.stats import mannwhitneyu

from animatry.formatting import listed
from animatry.measures.statistics import ALPHA, Interval, contrast, correlations, mean_correlation
from animatry.report.findings import Claim
from animatry.studies.reaching.evidence import (
    ATTEMPTS,
    CONDITIONS,
    Evidence,
    by_condition,
    last_generation,
)

Success = Literal["5_hit", "1_hit", "on_target"]
EFFECT_OF_E = (-0.5, -0.5, 0.5, 0.5)  # weights on R, RT, ER and ERT
HALVES = (0.5, 0.5)
PUBLISHED_R = {"R": 0.38, "RT": 0.17, "ER": 0.59, "ERT": 0.51}


def judge(evidence: Evidence, success: Success, margin: float) -> list[Claim]:
    return [
        _population_hits(evidence),
        *_hits(evidence, margin),
        *_behaviour(evidence),
        *_loops(evidence, success),
    ]


def _ranked(values: list[float]) -> str:
    return listed(dict(sorted(zip(CONDITIONS, values, strict=True), key=lambda pair: -pair[1])))


def _population_hits(evidence: Evidence) -> Claim:
    last = last_generation(evidence.results.generations)
    r, rt, er, ert = by_condition(last, last["mean_hits"] * ATTEMPTS)
    # ER must beat each rival, while any one may beat it: only that needs Bonferroni's correction.
    each, any_one = (
        [contrast([er, rival], [1, -1], a) for rival in (r, rt, ert)] for a in (ALPHA, ALPHA / 3)
    )
    estimate, low, _ = np.min(each, axis=0)
    tested = last[last["run"] == last["condition"].map(evidence.tested)]
    return Claim(
        "population-hits",
        "The population's hits are highest under ER",
        "ER well above the others (Fig. 4)",
        "last generation's mean total_hits, ER less its nearest rival",
        Interval(estimate, low, np.min(any_one, axis=0)[2]),
        _ranked([x.item() * ATTEMPTS for x in by_condition(tested, "mean_hits")]),
        above=0,
    )


def _hits(evidence: Evidence, margin: float) -> Iterator[Claim]:
    champions, test = evidence.results.champions, evidence.papers_test
    once, five = (
        by_condition(champions, champions[name] * ATTEMPTS) for name in ("1_hit", "5_hit")
    )
    tested_once, tested_five = by_condition(test, "1_hit"), by_condition(test, "5_hit")
    yield Claim(
        "1_hit-no-effect",
        "E has no clear effect on 1_hit",
        "the order is ERT, R, ER, RT (Fig. 5a)",
        "champions' 1_hit of 100, with E less without",
        contrast(once, EFFECT_OF_E),
        _ranked([values.mean() for values in tested_once]),
        above=-margin,
        below=margin,
    )
    for without, with_e, p in (0, 2, "9.71e-07"), (1, 3, "1.36e-11"):
        high, low = CONDITIONS[with_e], CONDITIONS[without]
        a, b = tested_five[with_e], tested_five[without]
        yield Claim(
            f"5_hit-{high}-over-{low}",
            f"5_hit is higher under {high} than {low}",
            f"Mann-Whitney p = {p}, n = 31 tests of one individual (Fig. 5b)",
            f"champions' 5_hit of 100, {high} less {low}",
            contrast([five[with_e], five[without]], [1, -1]),
            listed({high: a.mean(), low: b.mean()})
            + f"; two-sided p = {mannwhitneyu(a, b).pvalue:.3g}",
            above=0,
        )
    ratios = by_condition(champions, champions["5_hit"] / champions["1_hit"])
    tested = {
        n: f.sum() / max(o.sum(), 1)
        for n, f, o in zip(CONDITIONS, tested_five, tested_once, strict=True)
    }
    statistic = "champions' 5_hit as a share of 1_hit"
    yield Claim(
        "hits-last-with-E",
        "With E, most attempts with a hit have five in a row",
        "most do (Fig. 5c)",
        statistic,
        contrast(ratios[2:], HALVES),
        listed({name: tested[name] for name in CONDITIONS[2:]}),
        above=0.5,
    )
    yield Claim(
        "hits-pass-without-E",
        "Without E, most attempts with a hit do not",
        "most do not (Fig. 5c)",
        statistic,
        contrast(ratios[:2], HALVES),
        listed({name: tested[name] for name in CONDITIONS[:2]}),
        below=0.5,
    )


def _behaviour(evidence: Evidence) -> Iterator[Claim]:
    travel, lead = (by_condition(evidence.results.champions, name) for name in ("travel", "lead"))
    paper = "shown in chosen attempts (Fig. 6)"
    yield Claim(
        "sweeps-without-E",
        "Without E the arm sweeps; with it the hand dwells",
        paper,
        "champions' travel in px a step, with E less without",
        contrast(travel, EFFECT_OF_E),
        below=0,
    )
    yield Claim(
        "leads-with-E",
        "With E the hand is ahead of the sensed target, nearer the true one",
        paper,
        "champions' lead with E: 0 at the sensed position, 1 at the true one",
        contrast(lead[2:], HALVES),
        above=0.5,
    )
    yield Claim(
        "E-adds-lead",
        "The hand is further ahead with E than without",
        paper,
        "champions' lead, with E less without",
        contrast(lead, EFFECT_OF_E),
        above=0,
    )


def _loops(evidence: Evidence, success: Success) -> Iterator[Claim]:
    r = correlations(evidence.last_populations, "loops", success)
    for name, published in PUBLISHED_R.items():
        yield Claim(
            f"loops-{name}",
            f"Loops go with success under {name}",
            f"r = {published} (Fig. 8)",
            f"Pearson's r of loops and {success} in a run's last population",
            mean_correlation(r[name]),
            f"r = {Interval(r[name, evidence.tested[name]])}",
            above=0,
            size=published,
        )
    published = float(np.dot(EFFECT_OF_E, list(PUBLISHED_R.values())))
    yield Claim(
        "loops-more-with-E",
        "Loops go with success more strongly with E",
        f"r is higher by {published:.3g} (Fig. 8)",
        "that r, with E less without",
        contrast([r[name] for name in CONDITIONS], EFFECT_OF_E),
        str(
            Interval(
                np.dot(
                    EFFECT_OF_E, [r[run] for run in ((n, evidence.tested[n]) for n in CONDITIONS)]
                )
            )
        ),
        above=0,
        size=published,
    )
