"""The analysis that findings/joint.toml states."""

import numpy as np
import pandas as pd
from scipy import stats

from animatry.measures import statistics

CELLS = [(energy, delayed) for energy in (False, True) for delayed in (True, False)]


def labelled(champions):
    """With each champion's side of the two factors, and its edge."""
    return champions.assign(
        energy=champions["condition"].str.startswith("E"),
        delayed=champions["condition"].str.endswith("500"),
        edge=champions["prediction_numb"] - champions["prediction_decoy"],
    )


def cells(table):
    """A row for each condition, with its means and how many of its champions predict."""
    means = ["on_target", "edge", "travel", "stick", *phis(table)]
    by_condition = table.groupby("condition", sort=False)
    counts = by_condition["prediction_predictive"].agg(runs="size", predict="sum")
    return counts.join(by_condition[means].mean()).reset_index()


def effects(table):
    """The four hypotheses and the check on travel, and the first three for each other Φ."""
    delayed = table[table["delayed"]]
    predict_or_need_not = table[~table["delayed"] | (table["prediction_predictive"] == 1)]
    of_energy, of_delay = [-0.5, -0.5, 0.5, 0.5], [0.5, -0.5, 0.5, -0.5]
    of_energy_if_delayed = [-1, 0, 1, 0]
    rows = []
    for phi in phis(table):
        rows += [
            (phi, "E less no E", *contrast(table, phi, of_energy)),
            (phi, "predictors less no delay", *contrast(predict_or_need_not, phi, of_delay)),
            (phi, "rank correlation with edge", *rank_correlation(delayed, phi, "edge")),
        ]
    rows.append(("travel", "E less no E", *contrast(table, "travel", of_energy)))
    for column in "travel", "edge":
        effect = contrast(table, column, of_energy_if_delayed)
        rows.append((column, "E less no E, with a delay", *effect))
    return pd.DataFrame(rows, columns=["measure", "effect", "estimate", "low", "high"])


def phis(table):
    return [column for column in table if column.endswith(("_iit3", "_iit4"))]


def contrast(table, column, weights):
    groups = [table[(table["energy"] == e) & (table["delayed"] == d)][column] for e, d in CELLS]
    return statistics.contrast(groups, weights)


def rank_correlation(table, x, y):
    def rho(x, y, axis=-1):
        return stats.pearsonr(*stats.rankdata([x, y], axis=-1), axis=axis).statistic

    pair = table[x], table[y]
    resampled = stats.bootstrap(pair, rho, paired=True, rng=np.random.default_rng(0))
    return rho(*pair), *resampled.confidence_interval
