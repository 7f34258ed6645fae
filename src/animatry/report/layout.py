"""Where a controller's neurons and links go in a drawing, and which of them are named or shown."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains.graphs import Graphed, links_of, roles
from animatry.report.names import told_apart

RADIUS = 0.022
MOST_LINKS = 500
MOST_NAMES = 32
"""In a column of inputs or outputs."""
_FEW_NAMES = 20  # around the ring, or in a column that has too many to name them all


@dataclass(frozen=True)
class Layout:
    """In the unit square, as x + iy: inputs left, outputs right, and the units in a ring."""

    roles: list[str]
    places: NDArray[np.complex128]
    radii: NDArray[np.float64]
    names: dict[int, str]
    """Of the neurons that there is room to name."""
    source: NDArray[Any]
    target: NDArray[Any]
    strength: NDArray[np.float64]
    """Each weight, as a share of the largest size."""
    delayed: NDArray[np.bool_]
    note: str
    """Which links were left out, if any."""

    def paths(self, points: int = 17) -> NDArray[np.complex128]:
        """(links, points): arcs from rim to rim, so that two directions do not overlap."""
        start, end = self.places[self.source, None], self.places[self.target, None]
        radius, length = self.radii[self.target, None], np.maximum(abs(end - start), 1e-9)
        first = np.minimum(1.25 * self.radii[self.source, None] / length, 0.4)
        t = np.linspace(0, 1, points)
        along = first + t * (1 - first - np.minimum(1.25 * radius / length, 0.4))
        bend = np.where(start.real == 0, 0.1j, 0.4j)
        arcs = start + (end - start) * (along + bend * along * (1 - along))
        loops = start + radius * (1.9j - 1.3j * np.exp(2j * np.pi * (0.09 + 0.82 * t)))
        return np.asarray(np.where((self.source == self.target)[:, None], loops, arcs))


def layout(controller: Graphed, inputs: Sequence[str] = (), outputs: Sequence[str] = ()) -> Layout:
    """`inputs` and `outputs` name those neurons."""
    counts = np.array([controller.inputs, controller.outputs, len(controller.unit_names)])
    places = np.concatenate([_column(counts[0]), 1 + _column(counts[1]), _ring(counts[2])])
    room = np.array([1.0, 1.0, 2.0]) / (counts + 1)
    radii = np.repeat(np.clip(0.42 * room, 0.003, RADIUS), counts)
    names: dict[int, str] = {}
    groups = inputs, outputs, controller.unit_names
    firsts, limits = np.cumsum(counts) - counts, (MOST_NAMES, MOST_NAMES, _FEW_NAMES)
    for given, first, count, most in zip(groups, firsts, counts, limits, strict=True):
        stride = 1 if count <= most else -(-int(count) // _FEW_NAMES)
        short = told_apart(given, 24)
        names |= {int(first) + i: short[i] for i in range(count)[: len(given) : stride]}

    source, target, weight, delayed = links_of(controller)
    live = np.flatnonzero(weight)
    # Equal links are taken from all over, and not from the first neurons alone.
    order = np.lexsort((np.random.default_rng(0).random(len(live)), -abs(weight[live])))
    kept = np.sort(live[order[:MOST_LINKS]])
    note = f"the strongest {len(kept)} of {len(live):,} links" * (len(kept) < len(live))
    strength = weight[kept] / abs(weight[kept]).max(initial=1e-300)
    links = source[kept], target[kept], strength, delayed[kept]
    return Layout(roles(controller), places, radii, names, *links, note)


def _column(count: int) -> NDArray[np.complex128]:
    edge = max(0.0, 1.1 / (count + 1) - 0.05)
    return np.asarray(1j * np.linspace(1 - edge, edge, count))


def _ring(count: int) -> NDArray[np.complex128]:
    angle = 2 * np.pi * (np.arange(count) + 0.5) / max(count, 1)
    size = min(1.0, 0.85 + count / 50) * (count > 1)
    return np.asarray(0.5 + 0.5j + size * (0.27 * np.sin(angle) + 0.03 + 0.45j * np.cos(angle)))
