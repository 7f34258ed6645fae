"""Causal links, and their ways out as text and rows."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.phi._actual.transition import by_size, members
from animatry.phi.substrate import Units
from animatry.phi.tpms import Floats


class Link(NamedTuple):
    """An occurrence with its actual cause or effect, whose strength is `alpha` bits.

    If there are several `purviews` they tie, and the cause or effect is indeterminate among them.
    """

    occurrence: Units
    alpha: float
    purviews: tuple[Units, ...]


def listed(
    strengths: Floats, winners: NDArray[np.int64], own: Units, others: Units
) -> tuple[Link, ...]:
    """The links that the kernels found, among the occurrences of `own` and purviews of `others`."""
    purviews: dict[int, list[Units]] = {}
    for occurrence, purview in winners.tolist():
        purviews.setdefault(occurrence, []).append(members(purview, others))
    alphas = strengths.tolist()
    found = [
        Link(members(mask, own), alphas[mask], tuple(sorted(tied, key=by_size)))
        for mask, tied in purviews.items()
    ]
    return tuple(sorted(found, key=lambda link: by_size(link.occurrence)))


def named(links: Iterable[Link], labels: tuple[str, ...]) -> list[tuple[str, float, str]]:
    """Each link's occurrence, strength and purviews, for a table or a picture."""

    def name(units: Units) -> str:
        return ",".join(labels[unit] for unit in units)

    return [(name(e.occurrence), e.alpha, " or ".join(map(name, e.purviews))) for e in links]


def plain(links: Iterable[Link]) -> list[dict[str, Any]]:
    return [link._asdict() for link in links]
