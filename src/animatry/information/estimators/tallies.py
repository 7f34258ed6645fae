"""The two passes over a long series of symbols that NumPy cannot make at the speed of memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.lanes.cache import kernel


@kernel
def narrow(values: NDArray[Any], out: NDArray[np.int8]) -> bool:
    """Copy integers to bytes, and say whether they all fitted."""
    lost = 0
    for i in range(len(values)):
        value = np.int64(values[i])
        out[i] = value
        lost |= value + 128  # type: ignore[assignment]
    return lost >> 8 == 0


@kernel
def histogram(codes: NDArray[Any], size: int) -> NDArray[np.int64]:
    """In four tables, since an increment must wait for the last one to the same cell."""
    counts = np.zeros((size, 4), np.int64)
    for i in range(len(codes) // 4):
        for j in range(4):
            counts[codes[4 * i + j], j] += 1
    for i in range(len(codes) // 4 * 4, len(codes)):
        counts[codes[i], 0] += 1
    return counts
