"""How figures look: one colour a condition, and users' text as it was typed."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from animatry.formatting import spread
from animatry.plotting import AMBER, BLACK, BLUE, GREEN, ORANGE, PINK, SKY
from animatry.typeface import Publishable, add_glyphs

# Like colours stand in pairs, as conditions often do.
PALETTE = BLUE, SKY, ORANGE, AMBER, GREEN, PINK, BLACK
GREY = "#777777"
RC: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "text.parse_math": False,  # users' names stay text
    "axes.formatter.use_mathtext": False,
}
MOST_NAMED = 60
"""Conditions in a key, or along an axis."""
MOST_BANDS = 8
"""Curves on one plot that have their bands. More would hide each other."""
_MOST_INSIDE = 8  # entries of a key that lies on its plot
_SHEET_WIDTH = 11.2  # inches: on A4, the text of anything wider would be too small
Panel = tuple[str, Callable[[Axes], object]]
"""A title, and what draws on the Axes under it."""


def colours(names: Sequence[Any], taken: Collection[str] = ()) -> dict[Any, str]:
    """A different colour for each name, and none of those `taken`."""
    used, count = {to_hex(colour) for colour in taken}, len(names)
    # The palette's first four are two pairs of like colours, so a few names skip every other one.
    order = (*PALETTE[::2], *PALETTE[1::2]) if count < 4 or used else PALETTE
    if len(free := [colour for colour in order if colour.lower() not in used]) >= count:
        return dict(zip(names, free, strict=False))
    scale = mpl.colormaps["plasma" if used else "viridis"]
    chosen = {}
    for i, name in enumerate(names):
        wanted = to_hex(scale(0.9 * i / max(count - 1, 1)))
        chosen[name] = next(colour for colour in _near(wanted) if colour not in used)
        used.add(chosen[name])
    return chosen


def _near(colour: str) -> Iterator[str]:
    """Every colour, starting from this one. A colour map has only 256."""
    code = int(colour[1:], 16)
    return (f"#{code ^ change:06x}" for change in range(2**24))


def as_typed(*texts: Text) -> None:
    """Keep Matplotlib from reading users' text as mathematics or TeX, or drawing it as boxes.

    Plain text is left alone, so that a label which a user later replaces may be mathematics.
    """
    add_glyphs(*texts)
    for text in texts:
        if re.search(r"[$\\]", text.get_text()):
            text.set_parse_math(False)
        if re.search(r"[$\\_^%#&~{}<>|]", text.get_text()):
            text.set_usetex(False)


def shortened(name: str, most: int = 24) -> str:
    """Without its middle if it is long, since names that are alike often differ at the end."""
    tail = most // 4
    return name if len(name) <= most else f"{name[: most - tail - 1]}…{name[-tail:]}"


def name_ticks(axis: Axis, names: Sequence[Any], **options: Any) -> None:
    """Ticks at 0, 1, 2 and so on, with these names as typed."""
    axis.set_ticks(range(len(names)), [str(name) for name in names], **options)
    as_typed(*(text for tick in axis.get_major_ticks() for text in (tick.label1, tick.label2)))


def name_places(axis: Axis, names: Sequence[Any]) -> None:
    """Ticks for names that may be long or many. Those along x are slanted if they need it."""
    across = axis.axis_name == "x"  # type: ignore[attr-defined]
    kept = spread(len(names), MOST_NAMED if across else 16)
    texts = [shortened(str(name)) if i in kept else "" for i, name in enumerate(names)]
    crowded = across and len(kept) * max(map(len, texts)) > 32
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    name_ticks(axis, texts, **slant if crowded else {})


def legend(ax: Axes, artists: Sequence[Artist], **options: Any) -> None:
    """A key to `artists` with their labels as typed, after whatever else has a label.

    Matplotlib would leave out a label that starts with an underscore. A long key goes beside the
    plot, where it hides nothing.
    """
    others = [artist for artist in ax.get_legend_handles_labels()[0] if artist not in artists]
    shown = [*others, *artists]
    if len(shown) > _MOST_INSIDE and "loc" not in options:
        beside = {
            "loc": "upper left",
            "bbox_to_anchor": (1, 1),
            "fontsize": 7,
            "labelspacing": 0.25,
        }
        options |= beside | {"ncols": -(-len(shown) // 24)}
    texts = ax.legend(shown, ["name"] * len(shown), **options).get_texts()
    for text, artist in zip(texts, shown, strict=True):
        text.set_text(str(artist.get_label()))
    as_typed(*texts[len(others) :])


def panels(
    rows: int, columns: int, size: tuple[float, float] = (3.3, 2.7), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its flat array of axes, each of `size` inches. It needs no display."""
    figure = Publishable(figsize=(columns * size[0], rows * size[1]), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def sheet(drawn: Sequence[Panel], size: tuple[float, float], *, one_key: bool = False) -> Figure:
    """A figure of panels, each of `size` inches. With `one_key` they share the first one's key."""
    most = min(3, max(1, int(_SHEET_WIDTH // size[0])))
    across = 2 if len(drawn) == 4 and most == 3 else min(len(drawn), most)
    figure, places = panels(-(-len(drawn) // across), across, size)
    for ax, (title, draw) in zip(places, drawn, strict=False):
        draw(ax)
        if title:
            as_typed(ax.set_title("\n".join(textwrap.fill(x, 40) for x in title.splitlines())))
    for ax in places[len(drawn) :]:
        ax.remove()
    if one_key:
        _lift_key(figure)
    return figure


def _lift_key(figure: Figure) -> None:
    """Replace the panels' keys by one above them all, and make room for it."""
    keys = [key for ax in figure.axes if (key := ax.get_legend())]
    for key in keys:
        key.remove()
    if not keys:
        return
    names = [shortened(text.get_text(), 48) for text in keys[0].get_texts()]
    entry = 0.7 + 0.062 * max(map(len, names))  # inches
    rows = -(-len(names) // max(1, int(figure.get_figwidth() // entry)))
    handles = list(filter(None, keys[0].legend_handles))
    options: dict[str, Any] = {"ncols": -(-len(names) // rows), "handlelength": 3}
    shared = figure.legend(handles, ["name"] * len(names), loc="outside upper left", **options)
    for text, name in zip(shared.get_texts(), names, strict=True):
        text.set_text(name)
    as_typed(*shared.get_texts())
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.18 * rows)


def axes(ax: Axes | None) -> Axes:
    """The Axes that is given, or else those of a new figure, which a notebook will show."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained", FigureClass=Publishable)[1]
