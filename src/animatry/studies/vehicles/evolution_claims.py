"""The vehicles paper's claims about what evolves: behaviour, fitness and weights."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from animatry.experiment.store.tables import RUN
from animatry.formatting import brief
from animatry.measures.statistics import mean
from animatry.report.findings import Claim
from animatry.studies.vehicles.sets import TYPES, greatest_of_types, mean_of_types
from animatry.tasks.vehicles import LAMP

Floats = NDArray[np.float64]
LEVEL_FROM = 500  # the generation
_APPROACHING = ("2B", "3A")


def detour(x: Floats, y: Floats, heading: Floats) -> Floats:
    """How much further from the lamp paths keep, in metres, than points as far straight ahead.

    The last axis is time, and is averaged. Distance alone would not do: the ideal 2A turns away,
    yet ends nearer the lamp than it began.
    """
    position = x + 1j * y
    start = position[..., :1]
    straight = start + abs(position - start) * np.exp(1j * heading[..., :1])
    lamp = complex(*LAMP[:2])
    return np.asarray((abs(position - lamp) - abs(straight - lamp)).mean(axis=-1))


def behaviours(champions: pd.DataFrame) -> Iterator[Claim]:
    """From a row for each run, with the columns condition, detour and mse."""
    for kind in TYPES:
        rows, toward = champions[champions["condition"] == kind], kind in _APPROACHING
        way = "toward" if toward else "away from"
        yield Claim(
            f"behaviour-{kind}",
            f"Evolved {kind} turns {way} the lamp",
            "shown by the best path (Fig. 4)",
            "a champion's mean distance from the lamp in m, minus that of driving straight on",
            mean(rows["detour"]),
            f"the worst champion's MSE is {rows['mse'].max():.1e} m²",
            above=-np.inf if toward else 0,
            below=0 if toward else np.inf,
            title=f"{kind} turns {way} the lamp",
        )


def levels_off(errors: pd.DataFrame, margin: float) -> Claim:
    """From the population's mean error: a row for each type and run, a column a generation.

    On a linear scale the first generations dwarf the rest, and a curve that keeps halving looks
    flat. So the fall is that of the logarithm.
    """

    def late_share(curves: pd.DataFrame) -> pd.Series:
        first, middle, last = curves[0], curves[LEVEL_FROM], curves[curves.columns.max()]
        return (middle - last) / (first - last).where(first > last)

    linear = late_share(errors).groupby("condition").mean()
    return Claim(
        "fitness-levels-off",
        f"In all four types, fitness levels off near generation {LEVEL_FROM}",
        "shown by the curves (Fig. 4)",
        "the share of the fall in the population's log error that comes after generation "
        f"{LEVEL_FROM}, in the type where it is greatest",
        greatest_of_types(late_share(errors.where(errors > 0).apply(np.log))),
        "on a linear axis, " + ", ".join(f"{kind} {brief(linear[kind])}" for kind in TYPES),
        below=margin,
        title=f"Fitness levels off by {LEVEL_FROM}",
    )


def weights_converge(weights: pd.DataFrame, early: int, late: int) -> Claim:
    """From a column for each weight, and a row an individual, by condition, run and generation."""
    spread = weights.groupby([*RUN, "generation"]).std(ddof=0).mean(axis=1).unstack()
    before, after = spread[early], spread[late]
    return Claim(
        "weights-converge",
        "Weights converge",
        "shown by t-SNE (Fig. 6)",
        f"the standard deviation of a weight among a run's best, in generation {late} minus that "
        f"in generation {early}",
        mean_of_types(after - before),
        "; ".join(f"{k} {before[k].mean():.2f} to {after[k].mean():.2f}" for k in TYPES),
        below=0,
        title="Weights converge",
    )
