"""The effect of E against its strength, which the paper does not give."""

from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from animatry.experiment.store.results import Results
from animatry.report.findings import Plate, Table
from animatry.report.style import GREY, PALETTE, panels
from animatry.studies.reaching import claims
from animatry.studies.reaching.evidence import Evidence
from animatry.studies.reaching.published import CONDITIONS
from animatry.tasks import Reaching

_STRENGTH = {"task.energy_factor", "task.energy_strength"}
_EFFECTS = {
    "5_hit": "5_hit (% of attempts)",
    "share": "5_hit as a share of 1_hit",
    "travel": "travel (px a step)",
}


def exhibits(default: Results, readings: Iterable[Results]) -> list[Plate | Table]:
    """Nothing, unless some reading differs from the default in E's strength alone."""
    sweep = [default, *(each for each in readings if _changes(default, each) <= _STRENGTH)]
    table = effects([(price(Evidence(each).task("ER")), each.champions) for each in sweep])
    if table["price"].nunique() < 2:
        return []
    usual = price(Evidence(default).task("ER"))
    return [
        Plate(
            "energy-strength",
            "The effect of E against its strength",
            "Each point is the champions with E minus those without it, with a 95% interval. At 0 "
            "the conditions with E are repeats of those without, so any effect there is chance. At "
            "1, E is in raw pixels. The filled point is the main experiment, and a dotted line is "
            "the paper's effect. The points share their runs without E, and so part of the noise.",
            partial(_figure, table, usual),
            lambda: table,
        ),
        Table(
            "energy_strength",
            "Those effects",
            "The price is what a travel of one px a step takes from E.",
            table,
        ),
    ]


def price(task: Reaching) -> float:
    """What a travel of one px a step takes from E."""
    slight = 2.0**-20  # so that E is far from its floor
    names = ["travel", "squared_distance", "turns", "hits", "5_hit", "stick"]
    energy = task.factors(dict.fromkeys(names, np.full((1, 1), slight)))["E"]
    return round(float(1 - energy[0]) / slight, 6)


def effects(sweep: Iterable[tuple[float, pd.DataFrame]]) -> pd.DataFrame:
    """From the champions under each price."""
    rows = []
    for cost, champions in sweep:
        found = (
            claims.five_hits(champions)[0],
            claims.lasting_hits(champions)[0],
            claims.travel(champions),
        )
        runs = champions["condition"].value_counts().min()
        rows += [
            (name, cost, runs, *map(float, claim.interval))
            for name, claim in zip(_EFFECTS, found, strict=True)
        ]
    table = pd.DataFrame(rows, columns=["effect_on", "price", "runs", "estimate", "low", "high"])
    return table.sort_values(["effect_on", "price"], ignore_index=True)


def _changes(default: Results, reading: Results) -> set[str]:
    pairs = [(default.settings(name), reading.settings(name)) for name in CONDITIONS]
    return {key for a, b in pairs for key in a | b if a.get(key) != b.get(key)}


def _figure(table: pd.DataFrame, usual: float) -> Figure:
    figure, axes = panels(1, 3, (3.4, 2.9))
    for ax, (name, label) in zip(axes, _EFFECTS.items(), strict=True):
        rows, ink = table[table["effect_on"] == name], PALETTE[0]
        ax.axhline(0, color=GREY, linewidth=0.8)
        if name != "travel":
            ax.axhline(claims.published(name), color="black", linewidth=0.8, linestyle="dotted")
        ax.vlines(rows["price"], rows["low"], rows["high"], color=ink)
        ax.plot(rows["price"], rows["estimate"], "o-", color=ink, markerfacecolor="white")
        ax.plot("price", "estimate", "o", color=ink, data=rows[rows["price"] == usual])
        ax.set(xlabel="what 1 px a step takes from E", ylabel=f"effect on {label}")
    return figure
