"""Pictures of results. Each draws on the Axes that it is given, or else on a new figure."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from animatry.phi.substrate import Distinction, System
from animatry.phi.tpms import Floats
from animatry.plotting import ABOVE, BLUE, GREY, ORANGE, new_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def mechanisms(
    system: System, found: Sequence[Distinction], title: str, ax: "Axes | None"
) -> "Axes":
    """Cause φ to the left and effect φ to the right, each bar labelled with its purview."""
    ax = ax or new_axes(7, 1.8 + 0.24 * len(found))
    rows = np.arange(len(found))
    sides = (
        ("cause", ORANGE, [-each.cause_phi for each in found], [e.cause_purview for e in found]),
        ("effect", BLUE, [each.effect_phi for each in found], [e.effect_purview for e in found]),
    )
    for name, colour, widths, purviews in sides:
        bars = ax.barh(rows, widths, color=colour, label=name)
        ax.bar_label(bars, [system.name(purview) for purview in purviews], padding=3, fontsize=8)
    reach = 1.4 * max((max(each.cause_phi, each.effect_phi) for each in found), default=1)
    ax.set_yticks(rows, [system.name(each.mechanism) for each in found])
    ax.xaxis.set_major_formatter(lambda value, _: f"{abs(value):.3g}")
    ax.set(xlim=(-reach, reach), ylim=(max(len(found), 1) - 0.4, -0.6), title=title)
    ax.set(
        xlabel="←  φ over the cause purview   |   φ over the effect purview  →", ylabel="mechanism"
    )
    for text in (*ax.texts, *ax.get_yticklabels()):
        text.set_parse_math(False)  # Labels are the user's text, and may hold dollar signs.
    return ax


def baseline(
    phi: float,
    interval: tuple[float, float],
    surrogates: Floats,
    title: str,
    treatment: str,
    ax: "Axes | None",
) -> "Axes":
    """A recording's value and its interval, against a histogram of its surrogates' values."""
    ax = ax or new_axes(7, 3.5)
    ax.hist(surrogates[~np.isnan(surrogates)], bins=15, color=GREY, label=treatment)
    ax.axvline(phi, color=BLUE, label="recording")
    if not np.isnan(interval).any():
        ax.axvspan(*interval, color=BLUE, alpha=0.15, linewidth=0, label="95% interval")
    ax.set(xlabel=title, ylabel="surrogates")
    ax.use_sticky_edges = False
    ax.set_ylim(bottom=0)
    ax.legend(ncols=3, **ABOVE)
    return ax


def groups(
    rows: Mapping[str, Sequence[float]], title: str, treatment: str, ax: "Axes | None"
) -> "Axes":
    """A line for each group, from its value, the two ends of its interval, and its baseline."""
    ax = ax or new_axes(7, 1.5 + 0.25 * len(rows))
    (phi, low, high, chance), places = np.transpose(list(rows.values())), range(len(rows))
    ax.plot(phi, places, "o", color=BLUE, label="recording")
    ax.hlines(places, low, high, color=BLUE, alpha=0.3, linewidth=4, label="95% interval")
    ax.plot(chance, places, "|", color=ORANGE, markersize=12, label=treatment)
    ax.set_yticks(places, list(rows), parse_math=False)
    ax.set(ylim=(len(rows) - 0.4, -0.6), xlabel=title)
    ax.legend(ncols=3, **ABOVE)
    return ax


def states(names: Sequence[str], values: Floats, title: str, ax: "Axes | None") -> "Axes":
    """A bar for each state. An unreachable one is marked, so that it is not taken for a zero."""
    ax = ax or new_axes(6, 1 + 0.22 * len(names))
    ax.barh(range(len(names)), values, color=BLUE)
    for row in np.flatnonzero(np.isnan(values)):
        ax.annotate(" unreachable", (0, row), va="center", color=GREY, fontsize=8)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlim=(0, None), ylim=(len(names) - 0.4, -0.6), xlabel=title, ylabel="state")
    return ax


def repertoires(
    names: Sequence[str], columns: Mapping[str, Floats], over: str, title: str, ax: "Axes | None"
) -> "Axes":
    """A bar for each state of a purview, for one repertoire or for two side by side."""
    ax = ax or new_axes(min(14, max(6, 0.2 * len(names))), 3.5)
    places, width = np.arange(len(names)), 0.8 / len(columns)
    for place, (name, values) in enumerate(columns.items()):
        centres = places + (place + 0.5) * width - 0.4
        ax.bar(centres, values, width, color=(BLUE, ORANGE)[place], label=name)
    step = -(-len(names) // 64)
    ax.set_xticks(places[::step], names[::step], rotation=90 * (len(names) > 8))
    ax.set_xlabel(over, parse_math=False)
    ax.set_title(title, parse_math=False, fontsize=10)
    ax.set_ylabel("probability")
    if len(columns) > 1:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
    return ax


def effectiveness(bars: Mapping[str, Floats], ax: "Axes | None") -> "Axes":
    """A bar for each level, from its bits of effective information, of degeneracy and of noise."""
    ax = ax or new_axes(7, 1.3 + 0.45 * len(bars))
    widths = np.array(list(bars.values()))
    names = ("effective information", "lost to degeneracy", "lost to noise")
    for part, (name, colour) in enumerate(zip(names, (BLUE, ORANGE, GREY), strict=True)):
        left = widths[:, :part].sum(axis=1)
        ax.barh(list(bars), widths[:, part], left=left, color=colour, label=name)
    ax.set(xlabel="bits", ylim=(len(bars) - 0.4, -0.6))
    ax.legend(ncols=3, **ABOVE)
    return ax


def grains(
    names: Sequence[str], values: Sequence[float], micro: float, title: str, ax: "Axes | None"
) -> "Axes":
    """A bar for each grain, against a line at the best value among micro units."""
    ax = ax or new_axes(5 + 0.07 * max(map(len, names), default=0), 1.6 + 0.28 * len(names))
    ax.barh(range(len(names)), values, color=BLUE)
    ax.axvline(micro, color=ORANGE, label="micro level", linewidth=2)
    ax.set_yticks(range(len(names)), names, parse_math=False)
    ax.set(xlim=(0, None), ylim=(max(len(names), 1) - 0.4, -0.6), xlabel=title)
    ax.legend(**ABOVE)
    return ax


def relations(names: Sequence[str], totals: Floats, title: str, ax: "Axes | None") -> "Axes":
    """A cell for each two distinctions, which is blank if they are unrelated."""
    side = min(4 + 0.15 * len(names), 12)
    ax = ax or new_axes(side + 2, side)
    if len(names):
        image = ax.imshow(np.where(totals > 0, totals, np.nan), vmin=0)
        ax.figure.colorbar(image, ax=ax, label="Σφ of the relations that hold both", shrink=0.8)
    places = range(0, len(names), len(names) // 64 + 1)
    shown = [names[place] for place in places]
    ax.set_xticks(places, shown, rotation=90, fontsize=8, parse_math=False)
    ax.set_yticks(places, shown, fontsize=8, parse_math=False)
    ax.set(xlabel="mechanism", ylabel="mechanism")
    ax.set_title(title, fontsize=10)
    return ax
