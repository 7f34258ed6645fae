"""Rows: each moment of a recording, with all the lagged values that a measure needs."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Trials = Sequence[NDArray[Any]]  # Each is (samples, channels), with NaN for a missing value.
Blocks = tuple[NDArray[Any], ...]

_CHUNK = 1 << 19  # values


class Unestimable(ValueError):
    """Some rows cannot give an amount: they are too few, or it is infinite."""


class Lagged(NamedTuple):
    """A signal as it was each of `lags` samples ago. A negative lag looks ahead."""

    trials: Trials
    lags: Sequence[int] = (0,)

    @property
    def width(self) -> int:
        return len(self.lags) * int(self.trials[0].shape[1])


class Rows:
    """The moments at which every term has all its values, pooled over the trials.

    No row crosses from one trial to another or holds a missing value. Each term gives a block of
    columns: all its channels at its first lag, then at its second, and so on. The terms' signals
    must have trials of the same lengths.

        for past, present in Rows(Lagged(trials, [1]), Lagged(trials, [0])).chunks(): ...
    """

    def __init__(self, *terms: Lagged) -> None:
        self.terms = terms
        lags = [lag for term in terms for lag in term.lags]
        self._first, self._ahead = max(lags), -min(lags)
        self.span = self._first + self._ahead + 1  # The samples that one row reaches over.

    def __len__(self) -> int:
        return self._count

    def require(self, least: int, purpose: str) -> None:
        """Refuse, with the cause, if there are fewer than `least` rows for `purpose`."""
        if len(self) < least:
            raise too_few(self.terms[0].trials, self.span, len(self), least, purpose)

    def chunks(self, size: int | None = None) -> Iterator[Blocks]:
        """Up to `size` rows at a time, in order, as a (rows, width) block for each term.

        Blocks keep the data's type. That of a term with one lag is a view of the data, unless a
        value nearby is missing, so never write to one.
        """
        size = size or max(_CHUNK // max(sum(term.width for term in self.terms), 1), 1)
        for trial, complete in enumerate(self._complete):
            end = len(self.terms[0].trials[trial]) - self._ahead
            for start in range(self._first, end, size):
                stop = min(start + size, end)
                blocks = tuple(_block(term, trial, start, stop) for term in self.terms)
                kept = None if complete is None else complete[start - self._first :][: stop - start]
                if kept is None or kept.all():
                    yield blocks
                elif kept.any():
                    yield tuple(block[kept] for block in blocks)

    def blocks(self) -> Blocks:
        """All the rows at once, as a (rows, width) block for each term."""
        chunks = list(self.chunks(max(1, *map(len, self.terms[0].trials))))
        if not chunks:
            return tuple(np.empty((0, term.width)) for term in self.terms)
        return chunks[0] if len(chunks) == 1 else tuple(map(np.vstack, zip(*chunks, strict=True)))

    def kept(self) -> list[NDArray[np.bool_]]:
        """For each trial, which of the moments that are far enough from its ends have a row."""
        return [
            np.ones(max(len(trial) - self.span + 1, 0), np.bool_) if complete is None else complete
            for trial, complete in zip(self.terms[0].trials, self._complete, strict=True)
        ]

    @cached_property
    def _count(self) -> int:
        return sum(
            max(len(trial) - self.span + 1, 0) if complete is None else int(complete.sum())
            for trial, complete in zip(self.terms[0].trials, self._complete, strict=True)
        )

    @cached_property
    def _complete(self) -> list[NDArray[np.bool_] | None]:
        """For each trial, which of its rows have every value; or None if all do."""
        return [self._complete_in(trial) for trial in range(len(self.terms[0].trials))]

    def _complete_in(self, trial: int) -> NDArray[np.bool_] | None:
        count = len(self.terms[0].trials[trial]) - self.span + 1
        if count <= 0:
            return None
        signals = {id(term.trials): term.trials for term in self.terms}
        recorded = {key: _recorded(trials[trial]) for key, trials in signals.items()}
        masks = [
            mask[self._first - lag :][:count]
            for term in self.terms
            if (mask := recorded[id(term.trials)]) is not None
            for lag in term.lags
        ]
        return np.logical_and.reduce(masks) if masks else None


def too_few(trials: Trials, span: int, rows: int, least: int, purpose: str) -> Unestimable:
    lengths = [len(trial) for trial in trials]
    lost = sum(max(length - span + 1, 0) for length in lengths) - rows
    cause = f"{sum(lengths):,} samples in {len(lengths):,} trial{'s' * (len(lengths) > 1)}"
    if span > 1:
        cause += f", of which a row spans {span:,}"
    if lost:
        cause += f", and {lost:,} rows hold a missing value"
    return Unestimable(
        f"too few samples: {purpose} needs at least {least:,} rows, and there are "
        f"{rows:,} ({cause})"
    )


def _block(term: Lagged, trial: int, start: int, stop: int) -> NDArray[Any]:
    views = [term.trials[trial][start - lag : stop - lag] for lag in term.lags]
    return views[0] if len(views) == 1 else np.hstack(views)


def _recorded(samples: NDArray[Any]) -> NDArray[np.bool_] | None:
    """Which samples have a value in every channel; or None if all do."""
    if samples.dtype.kind != "f":
        return None
    with np.errstate(all="ignore"):
        if np.isfinite(samples.sum()):
            return None
    recorded, size = np.empty(len(samples), np.bool_), max(_CHUNK // samples.shape[1], 1)
    for start in range(0, len(samples), size):
        chunk = samples[start : start + size]
        if np.isinf(chunk).any():
            raise ValueError("a value is infinite. Replace it with NaN to leave it out")
        recorded[start : start + size] = ~np.isnan(chunk).any(axis=1)
    return recorded
