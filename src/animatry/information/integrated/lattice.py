"""The sixteen atoms of ΦID under minimum mutual information (Mediano et al. 2021).

Four variables go by their places: the past of x and of y, and then the present of x and of y.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from animatry.information.moments import Floats
from animatry.information.rows import Rows

NODES = {"r": "redundant", "x": "unique to x", "y": "unique to y", "s": "synergistic"}
ATOMS = tuple(f"{past}t{present}" for past in NODES for present in NODES)
IN_PHI_R = tuple(atom for atom in ATOMS if "s" in atom or atom in ("xty", "ytx"))

Entropy = Callable[[tuple[int, ...]], Floats | float]

_SOURCES = (((0,), (1,)), ((0,),), ((1,),), ((0, 1),))  # Those of each node.
_MOEBIUS = np.array([[1, 0, 0, 0], [-1, 1, 0, 0], [-1, 0, 1, 0], [1, -1, -1, 1]])


def atoms(entropy: Entropy) -> Floats:
    """The atoms in nats, along a first axis, from the entropy of each set of the variables."""
    h = cache(entropy)

    def told(past: tuple[int, ...], present: tuple[int, ...]) -> Floats | float:
        later = tuple(place + 2 for place in present)
        return h(past) + h(later) - h(past + later)

    least = [
        np.array([told(past, present) for past in before for present in after]).min(axis=0)
        for before in _SOURCES
        for after in _SOURCES
    ]
    return np.asarray(np.kron(_MOEBIUS, _MOEBIUS) @ np.maximum(least, 0))


def gaussian(joint: Floats, columns: Sequence[NDArray[np.intp]]) -> Entropy:
    """Entropies, less a constant for each column, of variables with those columns of `joint`.

    Each variable's columns are (width,), or (pairs, width) for many pairs at once.
    """

    def entropy(places: tuple[int, ...]) -> Floats:
        chosen = np.concatenate([columns[place] for place in places], axis=-1)
        return np.asarray(np.linalg.slogdet(joint[chosen[..., None], chosen[..., None, :]])[1] / 2)

    return entropy


def means(rows: Rows) -> Floats:
    """The mean of each column of the past, and then of the present: (2, channels)."""
    sums = ([block.sum(axis=0, dtype=np.float64) for block in chunk] for chunk in rows.chunks())
    return np.asarray(sum(map(np.array, sums)) / len(rows))


def counted(rows: Rows, x: NDArray[np.intp], y: NDArray[np.intp]) -> Entropy:
    """Entropies for many pairs of channels, with each column cut at its own mean.

    One matrix product counts every pair's sixteen cases, and is exact in float32 for a chunk.
    """
    from scipy.special import entr

    before, after = means(rows)
    n = len(before)
    counts = np.zeros((4 * n, 4 * n))
    for past, present in rows.chunks():
        case = 2 * (past > before).view(np.uint8) + (present > after)
        marks = (case[:, None] == np.arange(4, dtype=np.uint8)[:, None]).astype(np.float32)
        flat = marks.reshape(len(case), -1)
        counts += flat.T @ flat
    shares = counts.reshape(2, 2, n, 2, 2, n).transpose(0, 3, 1, 4, 2, 5)[..., x, y] / len(rows)

    def entropy(places: tuple[int, ...]) -> Floats:
        others = tuple(place for place in range(4) if place not in places)
        return np.asarray(entr(shares.sum(axis=others)).reshape(-1, len(x)).sum(axis=0))

    return entropy
