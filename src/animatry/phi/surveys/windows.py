"""Windows that all hold the same number of transitions, on which a measure's bias depends."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]  # From and up to a sample, counted through all the trials.


class Timeline:
    """Where a recording's trials end and its values are missing."""

    def __init__(self, trials: Sequence[NDArray[Any]]) -> None:
        self._trials = trials
        self._edges = np.cumsum([0, *map(len, trials)])

    def transitions(self, channels: Sequence[int], lag: int) -> int:
        if self._gapped[list(channels)].any():
            return len(self._starts(channels, lag))
        return int(np.maximum(np.diff(self._edges) - lag, 0).sum())

    def spans(self, channels: Sequence[int], lag: int, length: int) -> Iterator[Span]:
        """Windows one after another, each with the transitions of `length` unbroken samples."""
        starts, first = self._starts(channels, lag), 0
        while (last := first + length - lag - 1) < len(starts):
            yield int(starts[first]), (stop := int(starts[last]) + lag + 1)
            first = int(starts.searchsorted(stop))

    def cut(self, span: Span, channels: Sequence[int]) -> list[NDArray[Any]]:
        """A copy of a window's trials."""
        (start, stop), edges = span, self._edges
        first, last = edges.searchsorted([start, stop - 1], "right") - 1
        pieces = [
            self._trials[n][max(start - edges[n], 0) : stop - edges[n], list(channels)]
            for n in range(first, last + 1)
        ]
        if 0 < (used := start - edges[first]) < stop - start and last > first:
            # Shuffling trials needs them in step, so one that has begun keeps its place.
            gap = np.full((used, len(channels)), np.nan, np.float32)
            pieces[0] = np.concatenate([gap, pieces[0]])
        return pieces

    @cached_property
    def _gapped(self) -> NDArray[np.bool_]:
        """Whether each channel lacks a value. The least of them is then NaN."""
        least = np.min([trial.min(axis=0, initial=0) for trial in self._trials], axis=0)
        return np.asarray(np.isnan(least))

    def _starts(self, channels: Sequence[int], lag: int) -> NDArray[np.intp]:
        """The first sample of every transition."""
        complete = np.ones(self._edges[-1], np.bool_)
        for channel in (channel for channel in channels if self._gapped[channel]):
            complete &= ~np.concatenate([np.isnan(trial[:, channel]) for trial in self._trials])
        counted = complete[:-lag] & complete[lag:]
        for edge in self._edges[1:-1]:
            counted[max(edge - lag, 0) : edge] = False
        return np.flatnonzero(counted)
