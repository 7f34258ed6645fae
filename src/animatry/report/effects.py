"""The figure that opens a report: a row for each effect, with its interval."""

import math
import textwrap
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import setp
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from animatry.formatting import spread
from animatry.report.findings import Claim, Verdict
from animatry.report.style import GREY, PALETTE, as_typed, name_ticks, panels, shortened
from animatry.statistics.intervals import Interval

MOST_LINES = 15
"""Of the names of effects."""
_WIDTH = 4.9  # inches: at this, its text can be read on a phone
LOOKS: dict[Verdict, tuple[str, str]] = {
    "reproduced": (PALETTE[0], "o"),
    "not reproduced": (PALETTE[2], "X"),
    "inconclusive": (GREY, "s"),
}
"""The colour and the marker of each verdict."""


class Effect(NamedTuple):
    """A row of the figure."""

    name: str
    interval: Interval
    clear: bool = True


def effects_figure(effects: Sequence[Effect], quantity: str, differences: bool) -> Figure:
    """Effects on one axis. Those that are not clear are grey and hollow.

    However many there are, they fit on a screen. Then only some of them are named.
    """
    lines = max(effect.name.count("\n") + 1 for effect in effects)
    named = spread(len(effects), MOST_LINES // lines)
    height = 0.75 + len(named) * (0.15 * lines + (0.2 if len(effects) < 6 else 0.03))
    figure, (ax,) = panels(1, 1, (_WIDTH, height))
    if differences:
        ax.axvline(0, color="black", linewidth=0.7)
    for row, (_, interval, clear) in enumerate(effects):
        ink = PALETTE[0] if clear else GREY
        draw_interval(ax, row, interval, ink, "o", ink if clear else "white")
    if len(effects) > 2 * MOST_LINES:
        setp(ax.lines, linewidth=0.7, markersize=3, markeredgewidth=0.7)
    _name_rows(ax, [x.name if row in named else "" for row, x in enumerate(effects)], 8.5)
    ax.locator_params(axis="x", nbins=5)
    as_typed(ax.set_xlabel("\n".join(textwrap.fill(x, 42) for x in quantity.splitlines())))
    return figure


def claims_figure(claims: Sequence[Claim]) -> Figure:
    """Each claim's statistic on a scale of its own, which has the claim's bound in the middle."""
    figure, (ax,) = panels(1, 1, (_WIDTH, 0.45 + 0.175 * len(claims)))
    for row, claim in enumerate(claims):
        bounds = [x for x in (claim.above, claim.below) if math.isfinite(x)] or [0.0]
        points = np.array([*claim.interval, claim.above, claim.below]) - np.mean(bounds)
        *interval, above, below = points / (abs(points[np.isfinite(points)]).max(initial=0) or 1)
        holds = np.clip([above, below], -1.1, 1.1)
        ax.fill_between(holds, row - 0.42, row + 0.42, color=PALETTE[0], alpha=0.13, linewidth=0)
        draw_interval(ax, row, Interval(*interval), *LOOKS[claim.verdict])
        numbers = "undefined" if math.isnan(claim.interval.estimate) else str(claim.interval)
        ax.text(1.18, row, numbers, va="center", fontsize=7)
    _name_rows(ax, [shortened(claim.title or claim.claim, 38) for claim in claims], 7.5)
    ax.set(xlim=(-1.1, 1.1), xticks=[])
    ax.spines[:].set_visible(False)
    verdict_key(figure)
    return figure


def draw_interval(
    ax: Axes, row: float, interval: Interval, colour: str, marker: str, face: str | None = None
) -> None:
    """A marker with a bar. An end that is unbounded is an arrowhead at the edge of the plot."""
    estimate, *ends = interval
    for end, edge, arrow in zip(ends, (0.01, 0.99), "<>", strict=True):
        if math.isinf(end):
            ax.plot(
                edge, row, arrow, color=colour, markersize=4, transform=ax.get_yaxis_transform()
            )
        else:
            ax.plot([estimate, end], [row, row], color=colour, linewidth=1.4)
    ax.plot(estimate, row, marker, color=colour, markerfacecolor=face or colour, markersize=4.5)


def verdict_key(figure: Figure) -> None:
    """Say above the figure what the marker of each verdict is."""
    keys = [Line2D([], [], color=c, marker=m, label=verdict) for verdict, (c, m) in LOOKS.items()]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))


def _name_rows(ax: Axes, names: Sequence[str], size: float) -> None:
    name_ticks(ax.yaxis, names, fontsize=size)
    ax.set_ylim(len(names) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
