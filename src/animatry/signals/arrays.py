"""Whole numbers, and arrays of real ones, from whatever users give."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


def real_array(values: ArrayLike, name: str) -> Floats:
    """`values` in float64, with NaN for anything masked."""
    try:
        if np.iscomplexobj(values):
            raise ValueError("it is complex")
        if isinstance(values, np.ma.MaskedArray):
            return np.where(np.ma.getmaskarray(values), np.nan, values.data).astype(np.float64)
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of real numbers: {error}") from None


def whole(name: str, value: object, least: int = 1) -> int:
    """A lag, a length or a count, checked."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {value!r}")
    return int(value)
