"""The earth mover's distance, for callers in Python."""

import numpy as np
from numpy.typing import NDArray

from animatry.lanes.cache import kernel
from animatry.phi._iit3.emd import emd, millionths
from animatry.phi._iit3.workspace import CUBE
from animatry.phi._subsets import Floats


def between(first: Floats, second: Floats) -> float:
    """The distance between two repertoires over one purview, rounded to six decimals."""
    cubes = np.empty(1, CUBE)
    cubes["surplus"][0, : len(first)] = first - second
    return _levelled(cubes, len(first).bit_length() - 1) / 1e6


@kernel
def _levelled(cubes: NDArray[np.void], k: int) -> int:
    return millionths(emd(cubes[0], k, 0.0, np.inf))
