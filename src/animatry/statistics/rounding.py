"""Values that differ only because of how they were computed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

_RESIDUES = 2.0**-64, 2.0**-40  # what cancellation leaves of numbers from about 0.0002 to 4,000
_RESIDUE_BITS = 6
_SINGLE = 4 * 2.0**-23  # a few rounding errors of float32
_FINEST_STEP = 2.0**-8  # Counts, halves and the like are exact, however large.


def without_rounding(values: ArrayLike) -> NDArray[np.float64]:
    """The values, with each residue of a cancellation as 0, and float32 near-twins as one.

    A residue, such as 0.1 + 0.2 - 0.3, is tiny and has only a few significant bits. A number that
    is truly tiny has them all.
    """
    array = np.array(values, float)
    tiny = (abs(array) >= _RESIDUES[0]) & (abs(array) <= _RESIDUES[1])
    bits = np.ldexp(np.frexp(np.where(tiny, array, 0))[0], _RESIDUE_BITS)
    array[tiny & (bits == np.rint(bits))] = 0

    finite = np.isfinite(array)
    distinct, places = np.unique(array[finite], return_inverse=True)
    with np.errstate(over="ignore"):
        if len(distinct) < 2 or (distinct != distinct.astype(np.float32)).any():
            return array
    reach = np.minimum(_SINGLE * abs(distinct), _FINEST_STEP)
    starts = np.append(True, np.diff(distinct) > reach[1:])
    cluster, ends = starts.cumsum() - 1, np.append(starts[1:], True)
    # A longer chain of neighbours is a true spread.
    narrow = distinct[ends] - distinct[starts] <= reach[ends]
    array[finite] = np.where(narrow[cluster], distinct[starts][cluster], distinct)[places]
    return array
