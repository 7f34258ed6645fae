"""Turning a recorded channel into on and off."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from animatry.phi.tpms import Floats
from animatry.signals.arrays import real_array

Threshold = Literal["median", "mean"] | ArrayLike

_ROUNDING = 1e-12


def levels(channels: list[Floats], threshold: Threshold, margin: float | None) -> Floats:
    """For each channel, the value above which it is on. Channels hold no missing values."""
    if margin is not None and not 0 <= margin < np.inf:
        raise ValueError(f"the margin must be 0 or more, not {margin}")
    if isinstance(threshold, str):
        if threshold not in ("median", "mean"):
            raise ValueError(
                f'the threshold must be "median", "mean" or a number, not {threshold!r}'
            )
        return np.array([_own_level(values, threshold, margin) for values in channels])
    given = real_array(threshold, "the threshold")
    if given.shape not in ((), (1,), (len(channels),)) or not np.isfinite(given).all():
        raise ValueError(
            f"give one finite threshold, or one for each of the {len(channels)} channels"
        )
    return np.full(len(channels), given + (margin or 0.0))


def _own_level(values: Floats, statistic: str, margin: float | None) -> float:
    """A level that splits a channel, and its negative, into the same two sets of samples.

    The samples within the margin of the centre stay together and join the smaller side, or of two
    equal sides the one that comes first in time. Neither rule asks which way is up.
    """
    if (margin or 0) < 0.5 and values[0] in (0, 1) and ((values == 0) | (values == 1)).all():
        return 0.5
    centre = float(np.median(values) if statistic == "median" else values.mean())
    reach = max(margin or 0.0, _ROUNDING * abs(centre))
    above, below = values > centre + reach, values < centre - reach
    higher, lower = np.count_nonzero(above), np.count_nonzero(below)
    any_tied = higher + lower < len(values)
    ties_are_on = higher < lower or (higher == lower and above[np.argmax(above | below)])
    if not (any_tied and ties_are_on):
        return centre + reach
    off, on = values[below].max(), values[~below].min()
    return float(min(off / 2 + on / 2, np.nextafter(on, off)))
