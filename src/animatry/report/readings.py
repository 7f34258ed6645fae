"""Each claim under every reading of the open points, and which claims survive them all."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from animatry.experiment.store.results import Results
from animatry.measures.statistics import contrast
from animatry.report.effects import LOOKS, draw_interval, verdict_key
from animatry.report.findings import Claim, Plate, Table, Verdict
from animatry.report.outcomes import outcomes
from animatry.report.style import as_typed, name_ticks, panels
from animatry.report.units import scale_of, shown_label

DEFAULT = "(default)"  # which no reading can be called
_GROUPS = HOLDS, FAILS, DEPENDS, HOLDS_SO_FAR, FAILS_SO_FAR, OPEN = (
    "holds throughout",
    "fails throughout",
    "depends on a constant",
    "holds wherever it is settled",
    "fails wherever it is settled",
    "is never settled",
)
_ACROSS, _MOST_DIFFERENCES = 4, 12


@dataclass(frozen=True)
class Judged:
    """One reading, with its version of each claim by id."""

    name: str
    about: str
    changes: Mapping[str, object]
    runs: int
    claims: Mapping[str, Claim]

    @property
    def constants(self) -> str:
        """What it changes, as in "task.delay = 250"."""
        keys = [re.sub(r"^conditions\.[^.]+\.", "", key) for key in self.changes]
        changes = dict.fromkeys(
            f"{k} = {x}" for k, x in zip(keys, self.changes.values(), strict=True)
        )
        if len(changes) > 3:
            return f"{self.name} ({len(changes)} settings)"
        return ", ".join(changes) or self.name


def exhibits(readings: Sequence[Judged]) -> list[Plate | Table]:
    """The first reading is the experiment itself."""
    claims = list(readings[0].claims.values())
    if not claims:
        return []
    sorted_claims = pd.DataFrame(
        [(claim.id, claim.claim, *_standing(claim.id, readings)) for claim in claims],
        columns=["id", "claim", "standing", "readings"],
    ).sort_values("standing", key=lambda column: column.map(_GROUPS.index), kind="stable")
    effects = pd.DataFrame(
        [
            (claim.id, reading.name, reading.runs, *claim.interval, claim.verdict)
            for reading in readings
            for claim in reading.claims.values()
        ],
        columns=["id", "reading", "runs", "estimate", "low", "high", "verdict"],
    )
    listed = pd.DataFrame(
        [(r.name, r.about, r.constants, r.runs) for r in readings[1:]],
        columns=["reading", "about", "changes", "runs of each condition"],
    )
    return [
        Table(
            "readings_claims",
            "Which claims survive every reading",
            "A claim depends on a constant if one reading reproduces it and another does not. "
            "A reading that is inconclusive counts neither way. Among many readings with few runs, "
            "some verdicts will differ by chance.",
            sorted_claims,
            sorted_claims.drop(columns="id"),
        ),
        Plate(
            "readings",
            "Each claim under every reading",
            "Each claim's statistic with its 95% interval. The claim holds in the shaded part, and "
            "a dotted line marks the published size where one is known.",
            partial(_figure, claims, readings),
            lambda: effects,
        ),
        Table(
            "readings_effects",
            "The readings",
            "Each is an experiment of its own, in this folder's readings/.",
            effects,
            listed,
        ),
    ]


def _standing(claim: str, readings: Sequence[Judged]) -> tuple[str, str]:
    """Its group, and the readings that put it there."""
    by_verdict: dict[Verdict, list[Judged]] = {verdict: [] for verdict in LOOKS}
    for reading in readings:
        judged = reading.claims.get(claim)
        by_verdict[judged.verdict if judged else "inconclusive"].append(reading)
    holds, fails, unsettled = by_verdict.values()
    if holds and fails:
        sides = ("Holds", holds), ("Fails", fails)
        return DEPENDS, " ".join(f"{word}: {_listed(side)}." for word, side in sides)
    if not (holds or fails):
        return OPEN, ""
    if not unsettled:
        return HOLDS if holds else FAILS, ""
    names = "; ".join(reading.name for reading in unsettled)
    return HOLDS_SO_FAR if holds else FAILS_SO_FAR, f"Inconclusive: {names}."


def _listed(readings: Sequence[Judged]) -> str:
    return "; ".join(reading.constants for reading in readings)


def _figure(claims: Sequence[Claim], readings: Sequence[Judged]) -> Figure:
    across = min(len(claims), _ACROSS)
    size = 2.3 + 1.4 / across, 0.95 + 0.17 * len(readings)
    figure, axes = panels(-(-len(claims) // across), across, size, sharey=True)
    for ax, claim in zip(axes, claims, strict=False):
        _panel(ax, claim, [reading.claims.get(claim.id) for reading in readings])
        name_ticks(ax.yaxis, [reading.name for reading in readings])
    axes[0].set_ylim(len(readings) - 0.4, -0.6)
    for ax in axes[len(claims) :]:
        ax.remove()
    verdict_key(figure)
    return figure


def _panel(ax: Axes, claim: Claim, versions: Sequence[Claim | None]) -> None:
    for row, version in enumerate(versions):
        if version:
            draw_interval(ax, row, version.interval, *LOOKS[version.verdict])
    for bound in filter(math.isfinite, (claim.above, claim.below)):
        ax.axvline(bound, color="black", linewidth=0.6)
    if claim.size is not None:
        ax.axvline(claim.size, color="black", linewidth=0.8, linestyle=":")
    left, right = ax.get_xlim()
    if math.isfinite(claim.above) or math.isfinite(claim.below):
        shaded = max(claim.above, left), min(claim.below, right)
        ax.axvspan(*shaded, color=LOOKS["reproduced"][0], alpha=0.07, linewidth=0)
    ax.set_xlim(left, right)
    as_typed(ax.set_title(textwrap.fill(claim.title or claim.id, 34), fontsize=8.5))


def claims_of_differences(results: Results, default: Results) -> list[Claim]:
    """What stands for claims where there is no study: that each condition differs from the first
    as it does in the default reading."""
    first, *others = default.conditions
    claims = []
    for column in outcomes(default):
        for other in others if column in results.champions else ():
            found, expected = (
                contrast([_values(each, name, column) for name in (other, first)], [1, -1])
                for each in (results, default)
            )
            if not abs(expected.estimate) > 0:  # equal or undefined, so there is no side to claim
                continue
            side = "lower" if (lower := expected.estimate < 0) else "higher"
            claims.append(
                Claim(
                    id=f"{column}: {other}",
                    title=f"{shown_label(default, column)}: {other} minus {first}",
                    claim=f"{column} is {side} in {other} than in {first}",
                    paper="",
                    statistic="the difference between the means of their champions",
                    interval=found.times(scale_of(default, column)),
                    above=-math.inf if lower else 0,
                    below=0 if lower else math.inf,
                )
            )
    return claims[:_MOST_DIFFERENCES]


def _values(results: Results, condition: str, column: str) -> pd.Series:
    return results.champions.loc[results.champions["condition"] == condition, column]
