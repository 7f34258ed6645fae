"""Causal links, and their ways out as text and rows."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.phi._actual.transition import by_size, ranks
from animatry.phi.substrate import Units, subsets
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
    (occurrences, rank), purviews = _sets(own), _sets(others)[0]
    tied: dict[int, tuple[Units, ...]] = {}
    for mask, purview in winners.tolist():
        found: tuple[Units, ...] = (purviews[purview],)
        tied[mask] = tuple(sorted(tied[mask] + found, key=by_size)) if mask in tied else found
    alphas = strengths.tolist()
    return tuple(
        [Link(occurrences[m], alphas[m], tied[m]) for m in sorted(tied, key=rank.__getitem__)]
    )


@lru_cache(32)
def _sets(units: Units) -> tuple[list[Units], list[int]]:
    """The set of each bit mask, and its place in the order of sets."""
    return subsets(units), ranks(len(units)).tolist()


def named(links: Iterable[Link], labels: tuple[str, ...]) -> list[tuple[str, float, str]]:
    """Each link's occurrence, strength and purviews, for a table or a picture."""

    def name(units: Units) -> str:
        return ",".join(labels[unit] for unit in units)

    return [(name(e.occurrence), e.alpha, " or ".join(map(name, e.purviews))) for e in links]


def plain(links: Iterable[Link]) -> list[dict[str, Any]]:
    return [link._asdict() for link in links]
