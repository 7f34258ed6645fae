"""Sets of units as bit masks, in which unit i is bit i, and the types that kernels share."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Record = Any  # One element of a structured array, which compiled code passes as a pointer.

# The empty set. Numba would compile a helper a second time for a literal 0.
EMPTY = cast(int, np.int64(0))
