"""Surrogates in which each part's past moves together with its present."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.information.moves import moved
from animatry.information.rows import Blocks, Lagged, Rows, Trials
from animatry.signals import surrogates

Places = NDArray[np.intp]
Groups = Sequence[Sequence[int]]

_CHUNK = 1 << 18  # values


def past_and_present(trials: Trials, lag: int) -> Rows:
    return Rows(Lagged(trials, [lag]), Lagged(trials, [0]))


def copies(trials: Trials, kind: surrogates.Kind) -> int:
    """How many copies of the data the surrogates need at once."""
    return 4 if kind == "phase" else int(callable(kind) or len(trials) > 1)


def each(
    trials: Trials, lag: int, kind: surrogates.Kind, rng: np.random.Generator, parts: Groups
) -> Iterator[Rows]:
    """The rows of one surrogate after another, without end."""
    rows, n = past_and_present(trials, lag), trials[0].shape[1]
    if callable(kind):
        while True:
            yield past_and_present(surrogates.make(trials, kind, rng), lag)
    kept = rows.kept()
    if kind == "phase":
        both = [np.hstack([t[: len(k)][k], t[lag:][k]]) for t, k in zip(trials, kept, strict=True)]
        groups = [[*part, *(n + channel for channel in part)] for part in parts]
        while True:
            yield _side_by_side(moved(both, kind, rng, groups), n)
    samples = trials[0] if len(trials) == 1 else np.concatenate(trials)
    starts = np.cumsum([0, *map(len, trials)])
    numbers = [
        np.where(complete, start + np.arange(len(complete)), np.nan)[:, None]
        for start, complete in zip(starts, kept, strict=False)
    ]
    while True:
        runs = [_runs(np.concatenate(moved(numbers, kind, rng))) for _ in parts]
        yield _Moved(rows, samples, parts, runs)


def _side_by_side(trials: Trials, n: int) -> Rows:
    return Rows(Lagged([trial[:, :n] for trial in trials]), Lagged([t[:, n:] for t in trials]))


def _runs(numbers: NDArray[np.float64]) -> tuple[Places, Places]:
    """The row at which each run of consecutive samples begins, and how far ahead they lie."""
    ahead = numbers[~np.isnan(numbers)].astype(np.intp)
    ahead -= np.arange(len(ahead))
    begins = np.flatnonzero(np.r_[True, ahead[1:] != ahead[:-1]])
    return begins, ahead[begins]


class _Moved(Rows):
    """Each part's rows in an order of its own. They are gathered as they are read, with no copy."""

    def __init__(
        self, rows: Rows, samples: NDArray[Any], parts: Groups, runs: list[tuple[Places, Places]]
    ) -> None:
        super().__init__(*rows.terms)
        self._count, self._samples, self._runs = len(rows), samples, runs
        self._part = np.empty(samples.shape[1], np.intp)
        for number, part in enumerate(parts):
            self._part[list(part)] = number

    def chunks(self, size: int | None = None) -> Iterator[Blocks]:
        channels, lag = np.arange(len(self._part)), self.span - 1
        size = size or max(_CHUNK // len(channels), 1)
        for start in range(0, len(self), size):
            rows = np.arange(start, min(start + size, len(self)))
            ahead = [by[begins.searchsorted(rows, "right") - 1] for begins, by in self._runs]
            sources = (np.array(ahead) + rows).T[:, self._part]
            yield self._samples[sources, channels], self._samples[lag:][sources, channels]
