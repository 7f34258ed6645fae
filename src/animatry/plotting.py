"""What the pictures that results draw of themselves have in common."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# From Okabe and Ito's palette for colour-blind readers.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, ORANGE, GREEN, PINK, AMBER, SKY, BLACK = COLOURS
GREY = "#999999"
# The keywords that put a legend over its Axes.
ABOVE: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "frameon": False}


def new_axes(width: float, height: float) -> "Axes":
    import matplotlib.pyplot as plt

    from animatry.typeface import Publishable

    _, ax = plt.subplots(figsize=(width, height), layout="constrained", FigureClass=Publishable)
    ax.spines[["top", "right"]].set_visible(False)
    return ax
