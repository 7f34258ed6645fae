"""Drawings of controllers. They need neither Graphviz nor a display."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import NDArray

from animatry.brains.graphs import COLOURS, Graphed
from animatry.report.layout import RADIUS, Layout, layout
from animatry.report.style import GREY, as_typed, axes

EXCITATORY, INHIBITORY = "#333333", "#0072B2"
_CIRCLE = np.exp(2j * np.pi * np.arange(24) / 24)
_ARROW = np.array([0, -1.1 + 0.4j, -1.1 - 0.4j])
_BARS = np.array([[-0.2 - 0.5j, -0.2 + 0.5j], [0.2 - 0.5j, 0.2 + 0.5j]])


def draw_network(
    network: Graphed,
    ax: Axes | None = None,
    inputs: Sequence[str] = (),
    outputs: Sequence[str] = (),
) -> Axes:
    """Any controller, or a run's `drawing`. `inputs` and `outputs` name those neurons.

    Excitatory links are solid and end in an arrow; inhibitory ones are dashed and end in a disc.
    Width follows weight, and two bars cross a delayed link. Of very many, the strongest are shown.
    """
    ax, plan = axes(ax), layout(network, inputs, outputs)
    _draw_links(ax, plan)
    fills = [COLOURS[role] for role in plan.roles]
    _fill(ax, plan.places[:, None] + plan.radii[:, None] * _CIRCLE, facecolors=fills)
    for neuron, name in plan.names.items():
        place, role = plan.places[neuron], plan.roles[neuron]
        side = -1 if place.real < 0.52 else 1
        style: dict[str, Any] = {"fontsize": 7.5, "ha": "right" if side < 0 else "left"}
        if role == "hidden":
            paper = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.4}
            style |= {"fontsize": 6, "bbox": paper, "in_layout": False}
        x = place.real + side * (plan.radii[neuron] + 0.014)
        as_typed(ax.text(x, place.imag, name, va="center", zorder=4, **style))
    if plan.note:
        ax.text(0.5, -0.03, plan.note, ha="center", va="top", fontsize=7, color=GREY)
    # With a fixed aspect, Matplotlib's layout leaves no room for names that lie beyond the limits.
    across = -_margin(plan, "input"), 1 + _margin(plan, "output")
    ax.set(xlim=across, ylim=(-0.03, 1.05), aspect="equal")
    ax.set_anchor("N")  # or the layout takes its title to be lower than it is
    ax.set_axis_off()
    return ax


def _margin(plan: Layout, role: str) -> float:
    """The room that the names of the inputs or the outputs need, if the plot is about 3 inches."""
    lengths = [len(name) for neuron, name in plan.names.items() if plan.roles[neuron] == role]
    return 0.06 + 0.018 * max(lengths, default=0)


def _draw_links(ax: Axes, plan: Layout) -> None:
    curves, positive = plan.paths(), plan.strength >= 0
    crowding = float(np.clip(7 / np.sqrt(len(curves) + 1), 0.3, 1.0))
    widths = 0.25 + 1.3 * max(crowding, 0.5) * abs(plan.strength)
    alpha, colours = min(crowding, 0.9), np.where(positive, EXCITATORY, INHIBITORY)
    for chosen, colour, style in (positive, EXCITATORY, "solid"), (~positive, INHIBITORY, "dashed"):
        lines = LineCollection(_xy(curves[chosen]), linewidths=widths[chosen], alpha=alpha)
        lines.set(color=colour, linestyle=style)
        ax.add_collection(lines, autolim=False)

    def heading(point: int) -> NDArray[Any]:
        return np.asarray(np.exp(1j * np.angle(curves[:, point] - curves[:, point - 1]))[:, None])

    size, tips = np.maximum(plan.radii[plan.target, None], 0.4 * RADIUS), curves[:, -1:]
    _fill(ax, (tips + size * heading(-1) * _ARROW)[positive], facecolors=EXCITATORY)
    _fill(ax, (tips + 0.35 * size * _CIRCLE)[~positive], facecolors=INHIBITORY)
    middle = curves.shape[1] // 2
    bars = curves[:, middle, None] + max(crowding, 0.6) * size * heading(middle) * _BARS.ravel()
    inks = list(np.repeat(colours[plan.delayed], 2))
    marks = LineCollection(_xy(bars[plan.delayed].reshape(-1, 2)), colors=inks, linewidths=0.6)
    marks.set_alpha(alpha if inks else None)
    ax.add_collection(marks, autolim=False)


def _fill(ax: Axes, shapes: NDArray[Any], **style: Any) -> None:
    ax.add_collection(PolyCollection(_xy(shapes), linewidths=0, zorder=3, **style), autolim=False)


def _xy(points: NDArray[Any]) -> list[NDArray[np.float64]]:
    return list(np.stack([points.real, points.imag], axis=-1))
