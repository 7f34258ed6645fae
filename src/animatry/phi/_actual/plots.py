"""Pictures of accounts and chains. Each draws on the Axes that it is given, or on a new figure."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from animatry.phi._actual.links import Link
from animatry.phi._subsets import Floats, Ints
from animatry.plotting import ABOVE, BLUE, GREY, ORANGE, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BIG_ALPHA = r"$\mathcal{A}$"  # The default font lacks the letter.
_MOST_BARS = 30  # of each kind
_LARGEST_DISC = 520  # square points


def bars(
    kinds: Mapping[str, Sequence[tuple[str, float, str]]],
    title: str,
    symbol: str,
    noun: str,
    ax: "Axes | None",
) -> "Axes":
    """A labelled bar for each name, strength and note. Of very many, the strongest are drawn."""
    count = sum(min(len(rows), _MOST_BARS) for rows in kinds.values())
    ax, names = ax or new_axes(7, 1.6 + 0.24 * count), list[str]()
    for (kind, rows), colour in zip(kinds.items(), (ORANGE, BLUE)[-len(kinds) :], strict=True):
        if not rows:
            continue
        strongest = np.sort(np.argsort([-row[1] for row in rows], kind="stable")[:_MOST_BARS])
        own, values, notes = zip(*(rows[row] for row in strongest), strict=True)
        some = f" (the strongest {len(own)} of {len(rows):,})" * (len(own) < len(rows))
        places = len(names) + np.arange(len(own))
        drawn = ax.barh(places, values, color=colour, label=f"its {kind}{some}")
        ax.bar_label(drawn, notes, padding=3, fontsize=8, parse_math=False)
        names += own
    most = max((row[1] for rows in kinds.values() for row in rows), default=0) or 1
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set(xlim=(0, 1.4 * most), ylim=(max(count, 1) - 0.4, -0.6), ylabel=noun)
    ax.set_xlabel(f"{symbol.replace('𝒜', BIG_ALPHA)} (bits)")
    keyed = len(kinds) > 1 and count > 0
    ax.set_title(title, pad=24 if keyed else 6)
    if keyed:
        ax.legend(ncols=2, borderpad=0, **ABOVE)
    return ax


def course(series: Mapping[str, Floats], ax: "Axes | None") -> "Axes":
    """Some values of each transition in a batch."""
    ax = ax or new_axes(7, 3.5)
    for (name, values), colour in zip(series.items(), (ORANGE, BLUE, "black"), strict=False):
        ax.plot(values, ".", color=colour, label=name)
    ax.set(xlabel="transition", ylabel="bits")
    ax.locator_params(axis="x", integer=True)
    ax.legend(ncols=3, **ABOVE)
    return ax


def chain(
    labels: Sequence[str],
    roles: Sequence[str],
    states: Ints,
    shares: Floats,
    causes: Sequence[Sequence[Link]],
    title: str,
    ax: "Axes | None",
) -> "Axes":
    """Units down and time across. A disc's area is a share, and a line joins a cause to what it
    explains, as thickly as their part in the links."""
    from matplotlib.collections import LineCollection

    depth, units = shares.shape
    ax = ax or new_axes(min(14, max(7, 3.6 + 0.75 * depth)), max(3, 1.3 + 0.42 * units))
    order = np.argsort([("sensor", "hidden", "motor").index(role) for role in roles], kind="stable")
    row, sensed = np.argsort(order), np.array([role == "sensor" for role in roles])
    colours = np.where(sensed, BLUE, ORANGE)

    flow = np.zeros((depth, units, units))
    for step, found in enumerate(causes):
        for link in found:
            for purview in link.purviews:
                pairs = len(link.purviews) * len(purview) * len(link.occurrence)
                flow[step][np.ix_(purview, link.occurrence)] += link.alpha / pairs
    joined = np.argwhere(flow)
    lines = [[(-step - 1, row[cause]), (-step, row[target])] for step, cause, target in joined]
    widths = 0.3 + 3.2 * flow[flow > 0] / (flow.max(initial=0) or 1)
    style = {"colors": colours[joined[:, 1]].tolist(), "alpha": 0.45, "zorder": 1}
    ax.add_collection(LineCollection(lines, linewidths=widths.tolist(), **style))

    most, room = shares.max(initial=0), min(1, 20 / max(depth, 1)) ** 2
    for kind, name, colour in (sensed, "from a sensor", BLUE), (~sensed, "from within", ORANGE):
        earlier, unit = np.nonzero(shares * kind)
        areas = room * _LARGEST_DISC * shares[earlier, unit] / most
        ax.scatter(-earlier - 1, row[unit], areas, colour, linewidths=0, zorder=2)
        ax.scatter([], [], 90, colour, label=name)
    for on, name in (1, "on"), (0, "off"):
        back, unit = np.nonzero(states == on)
        face = "black" if on else "white"
        ax.scatter(
            -back, row[unit], 14, face, edgecolors="black", linewidths=0.6, label=name, zorder=3
        )
    acting = row[[role == "motor" for role in roles]]
    ax.scatter(0 * acting, acting, 170, "none", marker="s", edgecolors="black", label="the action")

    for border in np.flatnonzero(np.diff([roles.index(roles[unit]) for unit in order])):
        ax.axhline(border + 0.5, color=GREY, linewidth=0.5, zorder=0)
    ax.set_yticks(row, labels, parse_math=False)
    ax.set(xlim=(-depth - 0.5, 0.5), ylim=(units - 0.4, -0.6), xlabel="steps from the action")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.set_title(title, fontsize=11)
    key = f"largest share\n{most:.2f} bits" if most else None
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, title=key, labelspacing=0.8)
    return ax
