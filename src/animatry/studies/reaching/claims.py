"""The reaching paper's claims, as its figures support them. Each rule takes a plain table.

A table has the columns `condition` and `run`. Hits are an attempt's, and 1_hit and 5_hit are shares
of attempts, as the task scores them; the statistics are of 100 attempts, as in the paper.
"""

import numpy as np
import pandas as pd

from animatry.formatting import listed
from animatry.measures.statistics import ALPHA, Interval, contrast, correlations, mean_correlation
from animatry.report.findings import Claim
from animatry.studies.reaching.evidence import by_condition, share
from animatry.studies.reaching.published import ATTEMPTS, CONDITIONS, MANN_WHITNEY_P, PUBLISHED

# Weights on R, RT, ER and ERT.
WITHOUT_E, WITH_E, EFFECT_OF_E = (0.5, 0.5, 0, 0), (0, 0, 0.5, 0.5), (-0.5, -0.5, 0.5, 0.5)
_WITH_AND_WITHOUT = "with E minus without it"


def judge(
    last: pd.DataFrame, champions: pd.DataFrame, bests: pd.DataFrame, success: str, margin: float
) -> list[Claim]:
    """From each run's last generation, its champion, and the best of each of its generations."""
    return [
        population_hits(last),
        one_hit(champions, margin),
        *five_hits(champions),
        *lasting_hits(champions),
        travel(champions),
        *loops(bests, success),
    ]


def published(column: str, weights: tuple[float, ...] = EFFECT_OF_E) -> float:
    return float(np.dot(weights, PUBLISHED[column].to_numpy()))


def _read(column: str, figure: str, conditions: tuple[str, ...] = CONDITIONS) -> str:
    values = {name: round(PUBLISHED[column][name], 2) for name in conditions}
    return f"{listed(values)} (Fig. {figure})"


def population_hits(last: pd.DataFrame) -> Claim:
    r, rt, er, ert = by_condition(last, last["mean_hits"] * ATTEMPTS)
    # ER must beat each rival, while any one may beat it: only that needs Bonferroni's correction.
    each, any_one = (
        [contrast([er, rival], [1, -1], a) for rival in (r, rt, ert)] for a in (ALPHA, ALPHA / 3)
    )
    estimate, low, _ = np.min(each, axis=0)
    size = float(PUBLISHED["last_hits"]["ER"] - PUBLISHED["last_hits"].drop("ER").max())
    return Claim(
        "population-hits",
        "The population's hits are highest under ER",
        f"{size:.0f}, from {_read('last_hits', '4')}",
        "the last generation's mean total_hits under ER, minus that of the best other condition",
        Interval(estimate, low, np.min(any_one, axis=0)[2]),
        above=0,
        size=size,
        title="Hits: ER minus the best other",
    )


def one_hit(champions: pd.DataFrame, margin: float) -> Claim:
    return Claim(
        "1_hit-no-effect",
        "E has no clear effect on 1_hit",
        f"{published('1_hit'):g}, from {_read('1_hit', '5a')}",
        f"the champions' 1_hit in % of attempts, {_WITH_AND_WITHOUT}",
        contrast(by_condition(champions, champions["1_hit"] * ATTEMPTS), EFFECT_OF_E),
        above=-margin,
        below=margin,
        title="Effect of E on 1_hit",
    )


def five_hits(champions: pd.DataFrame) -> list[Claim]:
    five = by_condition(champions, champions["5_hit"] * ATTEMPTS)
    found = [
        Claim(
            "5_hit-with-E",
            "E raises 5_hit",
            f"{published('5_hit'):g}, from {_read('5_hit', '5b')}",
            f"the champions' 5_hit in % of attempts, {_WITH_AND_WITHOUT}",
            contrast(five, EFFECT_OF_E),
            above=0,
            size=published("5_hit"),
            title="Effect of E on 5_hit",
        )
    ]
    for (high, low), p in MANN_WHITNEY_P.items():
        weights = tuple((name == high) - (name == low) for name in CONDITIONS)
        size = published("5_hit", weights)
        found.append(
            Claim(
                f"5_hit-{high}-over-{low}",
                f"5_hit is higher under {high} than {low}",
                f"{size:g}, from {_read('5_hit', '5b', (high, low))}; p = {p:.3g}",
                f"the champions' 5_hit in % of attempts, under {high} minus under {low}",
                contrast(five, weights),
                above=0,
                size=size,
                title=f"5_hit: {high} minus {low}",
            )
        )
    return found


def lasting_hits(champions: pd.DataFrame) -> list[Claim]:
    shares, statistic = by_condition(champions, share(champions)), "5_hit as a share of 1_hit"
    with_e, without = published("share", WITH_E), published("share", WITHOUT_E)
    return [
        Claim(
            "share-with-E",
            "E raises the share of attempts with a hit that have five in a row",
            f"{published('share'):.2f}, from {_read('share', '5c')}",
            f"the champions' {statistic}, {_WITH_AND_WITHOUT}",
            contrast(shares, EFFECT_OF_E),
            above=0,
            size=published("share"),
            title="Effect of E on 5_hit / 1_hit",
        ),
        Claim(
            "hits-last-with-E",
            "With E, nearly all attempts with a hit have five in a row",
            f"{with_e:.2f}, from {_read('share', '5c', CONDITIONS[2:])}",
            f"the champions' {statistic}, with E",
            contrast(shares, WITH_E).within(0, 1),
            # A half would not do, as the paper's arms pass that without E.
            above=round((with_e + without) / 2, 2),
            size=with_e,
            title="5_hit / 1_hit with E",
        ),
        Claim(
            "hits-last-without-E",
            "Without E, over half of the attempts with a hit have five in a row",
            f"{without:.2f}, from {_read('share', '5c', CONDITIONS[:2])}",
            f"the champions' {statistic}, without E",
            contrast(shares, WITHOUT_E).within(0, 1),
            above=0.5,
            size=without,
            title="5_hit / 1_hit without E",
        ),
    ]


def travel(champions: pd.DataFrame) -> Claim:
    return Claim(
        "sweeps-without-E",
        "Without E arms sweep; with it they travel less",
        "no number; chosen attempts are shown (Fig. 6)",
        f"the champions' travel in px a step, {_WITH_AND_WITHOUT}",
        contrast(by_condition(champions, "travel"), EFFECT_OF_E),
        below=0,
        title="Effect of E on travel",
    )


def loops(bests: pd.DataFrame, success: str) -> list[Claim]:
    r = correlations(bests, "loops", success)
    found = [
        Claim(
            f"loops-{name}",
            f"Loops go with success under {name}",
            f"{PUBLISHED['r'][name]} (Fig. 8)",
            f"Pearson's r of loops and {success} over the best of each generation of a run",
            mean_correlation(r[name]),
            above=0,
            size=float(PUBLISHED["r"][name]),
            title=f"r of loops and success: {name}",
        )
        for name in CONDITIONS
    ]
    more = Claim(
        "loops-more-with-E",
        "Loops go with success more strongly with E",
        f"{published('r'):.3g}, from {_read('r', '8')}",
        f"that r, {_WITH_AND_WITHOUT}",
        contrast([r[name] for name in CONDITIONS], EFFECT_OF_E),
        above=0,
        size=published("r"),
        title="Effect of E on r of loops and success",
    )
    return [*found, more]
