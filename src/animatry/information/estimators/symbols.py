"""Signals as symbols: either they are symbols already, or they are cut into bins."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.information.rows import Trials
from animatry.signals.arrays import whole

Bins = int | Sequence[float]

LONG = 200_000  # values. Fewer do not repay the loading of a kernel.
_FEW = 32  # Fractions are taken for symbols if a channel has no more different ones than this.
_GLANCE = 1000


def as_symbols(trials: Trials) -> Trials | None:
    """The signal, in bytes if it fits them; or None if some channel is continuous."""
    if trials[0].dtype.kind == "f" and not _symbolic(trials[0][:_GLANCE], glance=True):
        return None
    narrowed = [_in_bytes(trial) for trial in trials]
    if all(trial is not None for trial in narrowed):
        return narrowed  # type: ignore[return-value]
    return trials if _symbolic(np.concatenate(trials)) else None


def checked_bins(bins: Bins) -> int | list[float]:
    if np.ndim(bins) == 0:
        return whole("bins", bins, 2)
    edges = np.asarray(bins, float)
    if edges.ndim > 1 or not len(edges) or np.isnan(edges).any() or (np.diff(edges) <= 0).any():
        raise ValueError(f"bins must be a number of bins, or thresholds that rise, not {bins!r}")
    return [float(edge) for edge in edges]


def binned(trials: Trials, bins: Bins) -> Trials:
    """Each sample's bin in each channel, which is NaN where its value is missing.

    Args:
        bins: The thresholds between bins, above which a value is in the next; or their number. Then
            each channel's bins are as equally full as its ties allow, over all the trials.
    """
    joined = np.concatenate(trials)
    known = np.isfinite(joined)
    count = bins if isinstance(bins, int) else len(bins) + 1
    found = np.zeros(joined.shape, np.min_scalar_type(count), order="F")
    for values, present, out in zip(joined.T, known.T, found.T, strict=True):
        edges = _equally_full(values[present], bins) if isinstance(bins, int) else bins
        if len(edges) > _FEW:
            out[:] = np.searchsorted(edges, values)
        else:
            for edge in edges:
                out += values > edge
    if not known.all():
        found = np.where(known, found, joined)
    return np.split(found, np.cumsum([len(trial) for trial in trials[:-1]], dtype=np.intp))


def _equally_full(values: NDArray[Any], bins: int) -> NDArray[Any]:
    """The greatest value in each bin but the last. Negating the values gives the same groups."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) <= bins:
        return levels[:-1]
    # Equal values stay together, in the bin that holds the middle one of them.
    place, remainder = np.divmod((2 * np.cumsum(counts) - counts) * bins, 2 * len(values))
    for astride in np.flatnonzero(remainder == 0):
        below, level, above = levels[astride - 1 : astride + 2].astype(float)
        place[astride] -= level - below < above - level
    return np.asarray(levels[np.flatnonzero(np.diff(place))])


def _symbolic(samples: NDArray[Any], glance: bool = False) -> bool:
    """Whether every channel holds whole numbers, or repeats a few values."""
    if samples.dtype.kind != "f":
        return True
    for channel in samples.T:
        known = channel[~np.isnan(channel)]
        most = _FEW if glance else min(_FEW, max(len(known) // 2, 1))
        if (known != np.rint(known)).any() and len(np.unique(known)) > most:
            return False
    return True


def _in_bytes(trial: NDArray[Any]) -> NDArray[np.int8] | None:
    if trial.dtype.kind == "b" or trial.dtype == np.int8:
        return trial.view(np.int8)
    if trial.dtype in (np.int32, np.int64) and trial.size >= LONG and trial.flags.c_contiguous:
        from animatry.information.estimators.tallies import narrow

        small = np.empty(trial.shape, np.int8)
        return small if narrow(trial.ravel(), small.ravel()) else None
    with np.errstate(invalid="ignore"):
        small = trial.astype(np.int8)
    return small if np.array_equal(small, trial) else None
