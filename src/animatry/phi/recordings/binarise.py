"""Turning a recorded channel into on and off, or into more levels."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.phi.tpms import Floats
from animatry.signals.arrays import real_array

Threshold = Literal["median", "mean"] | ArrayLike

_ROUNDING = 1e-12
_GLANCE = 1 << 10  # samples, which are nearly always enough to show that a channel is continuous


def on_thresholds(channels: list[Floats], threshold: Threshold, margin: float | None) -> Floats:
    """For each channel, the value above which it is on. Channels hold no missing values."""
    _check_margin(margin)
    if isinstance(threshold, str):
        if threshold not in ("median", "mean"):
            raise ValueError(
                f'the threshold must be "median", "mean" or a number, not {threshold!r}'
            )
        return np.array([_own_threshold(values, threshold, margin) for values in channels])
    given = real_array(threshold, "the threshold")
    if given.shape not in ((), (1,), (len(channels),)) or not np.isfinite(given).all():
        raise ValueError(
            f"give one finite threshold, or one for each of the {len(channels)} channels"
        )
    return np.full(len(channels), given + (margin or 0.0))


def checked_levels(wanted: int | Sequence[int], n: int) -> tuple[int, ...]:
    """The number of levels for each of n channels."""
    given = real_array(wanted, "levels")
    if given.shape not in ((), (1,), (n,)) or not all(k >= 2 and k % 1 == 0 for k in given.flat):
        raise ValueError(
            f"levels must be a whole number of at least 2, or one for each of the {n} channels, "
            f"not {wanted!r}"
        )
    return tuple(map(int, np.full(n, given)))


def level_thresholds(
    channels: list[Floats], threshold: Threshold, margin: float | None, sizes: Sequence[int]
) -> Floats:
    """The thresholds that cut each channel into at most so many levels.

    If every channel gets two levels, they are as `on_thresholds` gives them. Otherwise each channel
    has a rising row of them, padded with infinity.
    """
    if max(sizes, default=2) == 2:
        return on_thresholds(channels, threshold, margin)
    _check_margin(margin)
    if not isinstance(threshold, str):
        rows = [row + (margin or 0.0) for row in _given_thresholds(threshold, sizes)]
    elif threshold == "median":
        rows = [_own_thresholds(*pair, margin) for pair in zip(channels, sizes, strict=True)]
    else:
        raise ValueError(
            'more than two levels are cut at quantiles, as the threshold "median" does, or at '
            f"numbers, and not at {threshold!r}"
        )
    table = np.full((len(rows), max(map(len, rows))), np.inf)
    for padded, row in zip(table, rows, strict=True):
        padded[: len(row)] = row
    return table if table.shape[1] > 1 else table[:, 0]


def rows_of(thresholds: Floats) -> list[Floats]:
    """Each channel's own thresholds, from what `level_thresholds` gives."""
    if thresholds.ndim == 1:
        return list(thresholds[:, None])
    return [row[: 1 + np.count_nonzero(row[1:] < np.inf)] for row in thresholds]


def level_of(values: Floats, thresholds: Floats) -> NDArray[np.uint16]:
    """How many of a channel's thresholds each value exceeds."""
    level: NDArray[np.uint16] = (values > thresholds[0]).astype(np.uint16)
    for threshold in thresholds[1:]:
        level += values > threshold
    return level


def few_values(values: Floats, most: int) -> Floats | None:
    """A channel's distinct values in order, unless it has more than so many."""
    for some in values[:_GLANCE], values:
        distinct = np.unique(some[~np.isnan(some)])
        if len(distinct) > most:
            return None
    return np.asarray(distinct)


def _check_margin(margin: float | None) -> None:
    if margin is not None and not 0 <= margin < np.inf:
        raise ValueError(f"the margin must be 0 or more, not {margin}")


def _given_thresholds(threshold: Any, sizes: Sequence[int]) -> list[Floats]:
    nested = np.iterable(threshold) and any(map(np.iterable, threshold))
    listed = threshold if nested else [threshold] * len(sizes)
    rows = [np.atleast_1d(real_array(row, "the threshold")) for row in listed]
    rows = [row[row != np.inf] if row.ndim == 1 else row for row in rows]  # Less any padding.
    if [row.shape for row in rows] != [(size - 1,) for size in sizes] or not all(
        np.isfinite(row).all() and (np.diff(row) > 0).all() for row in rows
    ):
        raise ValueError(
            f"channels of {list(sizes)} levels need {[size - 1 for size in sizes]} rising "
            "thresholds: give one list for them all, or a list for each"
        )
    return rows


def _own_thresholds(values: Floats, size: int, margin: float | None) -> Floats:
    """Those for levels of about equal shares, which part a channel and its negative alike.

    The samples within the margin of a quantile stay together, on the side that leaves the
    threshold nearest to it. So where many samples tie, two can coincide, and a level is lost.
    """
    distinct = few_values(values, size)
    if distinct is not None and len(distinct) > 1:
        reach = max(margin or 0.0, _ROUNDING * abs(distinct).max())
        if (distinct[1:] > distinct[:-1] + reach).all():
            return _between(distinct[:-1], distinct[1:])
    ordered, count, ranks = np.sort(values), len(values), set()
    for cut in range(1, size if size > 2 else 0):
        low, high = ordered[(cut * count - 1) // size], ordered[cut * count // size]
        quantile = low / 2 + high / 2
        reach = max(margin or 0.0, _ROUNDING * abs(quantile))
        below = int(np.searchsorted(ordered, quantile - reach))
        up_to = int(np.searchsorted(ordered, quantile + reach, "right"))
        # Of two that are equally near, the one nearer to the middle; then the first side in time.
        starts_above = values[np.argmax(abs(values - quantile) > reach)] > quantile
        options = (below, up_to) if starts_above else (up_to, below)
        inside = [
            (abs(size * r - cut * count), abs(2 * r - count), r) for r in options if r % count
        ]
        if inside:
            ranks.add(min(inside, key=lambda option: option[:2])[2])
    if not ranks:
        return np.array([_own_threshold(values, "median", margin)])
    above = np.array(sorted(ranks))
    return _between(ordered[above - 1], ordered[above])


def _between(lower: Floats, upper: Floats) -> Floats:
    return np.asarray(np.minimum(lower / 2 + upper / 2, np.nextafter(upper, lower)))


def _own_threshold(values: Floats, statistic: str, margin: float | None) -> float:
    """A threshold that splits a channel, and its negative, into the same two sets of samples.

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
    return float(_between(values[below].max(), values[~below].min()))
