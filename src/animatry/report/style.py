"""How figures look: one colour a condition, all safe for colour-blind readers."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

# Okabe and Ito's palette, without its yellow, which is lost on white.
PALETTE = ("#0072B2", "#56B4E9", "#D55E00", "#E69F00", "#009E73", "#CC79A7", "#000000")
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
    "pdf.fonttype": 42,
}


def colours(names: Sequence[Any]) -> dict[Any, str]:
    if len(names) <= len(PALETTE):  # the first four are two pairs of like colours
        return dict(zip(names, PALETTE[:: 2 if len(names) < 4 else 1], strict=False))
    scale = mpl.colormaps["viridis"]
    return {name: to_hex(scale(0.9 * i / (len(names) - 1))) for i, name in enumerate(names)}


def panels(
    rows: int, columns: int, size: tuple[float, float] = (3.3, 2.7), **options: Any
) -> tuple[Figure, Any]:
    """A figure and its flat array of axes, each of `size` inches. It needs no display."""
    figure = Figure(figsize=(columns * size[0], rows * size[1]), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options).ravel()


def axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]
