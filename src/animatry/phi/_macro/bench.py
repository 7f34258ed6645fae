"""A network on which trials are run."""

import threading

import numpy as np
from numpy.typing import NDArray

from animatry.phi._iit3.comparison import Comparison, comparison
from animatry.phi._macro.cuts import try_cuts
from animatry.phi._macro.layouts import Layouts
from animatry.phi._macro.trials import Trials
from animatry.phi.substrate import System
from animatry.phi.tpms import Floats

Ints = NDArray[np.int64]
_NONE = np.empty(0, np.int64)
_KEPT = 5  # Up to this many macro units, making room takes as long as using it, and it is small.
_thread = threading.local()


class Bench:
    """The system's own units, numbered from 0, and the grains to try on subsets of them."""

    def __init__(self, system: System, layouts: Layouts, factorise: bool) -> None:
        n = len(system.nodes)
        inputs = np.full(n, (1 << n) - 1)
        if system.cm is not None:
            inputs = (1 << np.arange(n)) @ system.cm[np.ix_(system.nodes, system.nodes)]
        tpm = np.ascontiguousarray(system.conditioned())
        self._network = (
            tpm,
            system.index,
            inputs,
            (layouts.output, layouts.group, layouts.on),
            bool(factorise),
        )

    def advance(
        self, trials: Trials, chosen: Ints, m: int, tries: int, floor: int, distances: Ints = _NONE
    ) -> Floats:
        """As `try_cuts`, for trials of m macro units. Returns the last one's macro TPM."""
        tpm, pair = np.empty((1 << m, m)), _room(m if tries else 1)
        try_cuts(*self._network, trials, chosen, tries, floor, pair, tpm, distances)
        return tpm


def _room(m: int) -> Comparison:
    if m > _KEPT:
        return comparison(m)
    rooms: dict[int, Comparison] = vars(_thread).setdefault("rooms", {})
    if m not in rooms:
        rooms[m] = comparison(m)
    return rooms[m]
