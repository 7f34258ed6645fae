"""Which of a controller's neurons act on which."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Wiring(NamedTuple):
    """Links between neurons, which are numbered inputs first, then outputs, then hidden units."""

    source: NDArray[np.integer[Any]]
    target: NDArray[np.integer[Any]]
    weight: NDArray[np.float64]
    """Never 0. For a brain it is a rough signed strength."""
    delayed: NDArray[np.bool_]
    """Whether the link reads its source as an earlier step left it."""

    @classmethod
    def of(cls, strengths: NDArray[np.float64]) -> "Wiring":
        """From (to, 2, from) strengths, of which the immediate come before the delayed."""
        target, delayed, source = np.nonzero(strengths)
        return cls(source, target, strengths[target, delayed, source], delayed == 1)
