"""Surrogate recordings, in which groups of channels keep their own ways and lose their relation."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.signals.arrays import real_array

Trials = list[NDArray[Any]]
Maker = Callable[[Trials, np.random.Generator], Iterable[ArrayLike]]
Kind = Literal["shift", "trials", "phase"] | Maker

KINDS = {"shift": "channels shifted", "trials": "trials shuffled", "phase": "phases randomised"}

_LEAST_SAMPLES = 8  # In a shorter trial, most shifts are within a step or two of none.
_LEAST_TRIALS = 4  # Three have only six orders, so that no p could reach 0.05.

_Places = NDArray[np.intp]
_Move = Callable[[NDArray[Any]], NDArray[Any]]


def make(
    trials: Sequence[NDArray[Any]],
    kind: Kind,
    rng: np.random.Generator,
    parts: Iterable[Iterable[int]] | None = None,
) -> Trials:
    """One surrogate, with the same shapes and the same gaps (NaN), so that it gives the same rows.

    Args:
        trials: Each (samples, channels). They are left as they are.
        kind: "shift" rotates each part within each trial, by any amount. "trials" gives each part
            another trial's samples at the same times; where that trial has ended or has a gap, a
            trial that is to spare stands in. "phase" gives each part random Fourier phases in each
            trial. Shifts and phases pass over gaps. Or a function of the trials and the generator
            that returns new trials, and decides for itself what moves.
        parts: Groups of channels that move together; by default each channel alone. A channel
            that is in no group stays where it is.
    """
    check(kind)
    if not len(trials) or any(t.ndim != 2 or t.shape[1] != trials[0].shape[1] for t in trials):
        raise ValueError("surrogates need a list of (samples, channels) arrays of like channels")
    groups = _groups(parts, trials[0].shape[1])
    if callable(kind):
        return _made_by(kind, trials, rng)

    lengths = np.array([len(trial) for trial in trials])
    dtype = np.result_type(*{trial.dtype for trial in trials})
    if kind == "phase" and dtype.kind != "f":
        dtype = np.result_type(dtype, np.float32)
    joined = np.empty((lengths.sum(), trials[0].shape[1]), dtype, order="F")
    np.concatenate(trials, out=joined)
    for group in groups:
        columns = [joined[:, channel] for channel in group]
        present = np.ones(len(joined), np.bool_)
        for column in columns:
            present &= np.isfinite(column)
        if kind == "trials":
            move = _exchange(lengths, present, rng)
        else:
            counts = _counts(lengths, present)
            move = _rotation(counts, rng) if kind == "shift" else _phases(counts, rng)
        where = slice(None) if present.all() else present
        for column in columns:
            column[where] = move(column[where])
    return np.split(joined, np.cumsum(lengths)[:-1])


def check(kind: Kind) -> None:
    if not (callable(kind) or (isinstance(kind, str) and kind in KINDS)):
        raise ValueError(
            'the surrogate must be "shift", "trials", "phase" or a function of the trials and a '
            f"random generator, not {kind!r}"
        )


def name(kind: Kind) -> str:
    """What a result calls this kind."""
    return getattr(kind, "__name__", type(kind).__name__) if callable(kind) else kind


def in_words(name: str) -> str:
    return KINDS.get(name, f"trials made by {name}")


def _groups(parts: Iterable[Iterable[int]] | None, n: int) -> list[list[int]]:
    groups = [[channel] for channel in range(n)] if parts is None else [list(p) for p in parts]
    listed = [channel for group in groups for channel in group]
    if not listed or len(set(listed)) < len(listed) or not set(listed) <= set(range(n)):
        raise ValueError(
            f"the parts must list channels from 0 to {n - 1}, none of them twice, not {groups}"
        )
    return [group for group in groups if group]


def _made_by(maker: Maker, trials: Sequence[NDArray[Any]], rng: np.random.Generator) -> Trials:
    """The function gets a copy, which it may change in place."""
    returned = maker([trial.copy() for trial in trials], rng)
    if isinstance(returned, np.ndarray) and returned.ndim == 2 and len(trials) == 1:
        returned = [returned]
    made = [
        trial if type(trial) is np.ndarray and trial.dtype.kind in "biuf"
        else real_array(trial, "a surrogate's trial")
        for trial in (returned if isinstance(returned, Iterable) else ())
    ]  # fmt: skip
    if [trial.shape for trial in made] != [trial.shape for trial in trials]:
        raise ValueError(
            f"{name(maker)} must return {len(trials)} trials with the shapes that it was given, "
            "since a baseline from more or fewer samples has another bias"
        )
    return made


def _counts(lengths: _Places, present: NDArray[np.bool_]) -> _Places:
    """The samples present in each trial that has any, if they are enough to move about."""
    gaps_before = np.searchsorted(np.flatnonzero(~present), np.cumsum(lengths))
    counts: _Places = lengths - np.diff(gaps_before, prepend=0)
    if 2 * counts[counts < _LEAST_SAMPLES].sum() > counts.sum():
        raise ValueError(
            f"most samples lie in trials of fewer than {_LEAST_SAMPLES}, which are too short to "
            'shift or to give new phases: shuffle the trials, with the surrogate "trials"'
        )
    return counts[counts > 0]


def _rotation(counts: _Places, rng: np.random.Generator) -> _Move:
    # Ruling out small shifts would make p too small, since the recording is itself one of them.
    shifts = rng.integers(counts)
    jumps, spans = np.c_[counts - shifts, -shifts], np.c_[shifts, counts - shifts]
    sources = np.repeat(jumps.ravel(), spans.ravel())
    sources += np.arange(len(sources))
    return lambda values: values[sources]


def _exchange(lengths: _Places, present: NDArray[np.bool_], rng: np.random.Generator) -> _Move:
    """At each time, one random order of the trials, with those that are absent struck out of its
    cycles. That is a random order of the rest, and changes only where a trial ends or has a gap."""
    places = np.flatnonzero(present)
    starts, donor = np.cumsum(lengths) - lengths, np.repeat(np.arange(len(lengths)), lengths)
    donor = donor[present]
    time = places - starts[donor]
    company = np.bincount(time)
    if 2 * company[company < _LEAST_TRIALS].sum() > len(places):
        raise ValueError(
            f"shuffling needs at least {_LEAST_TRIALS} trials that last as long as most samples, "
            f"and there {'is 1 trial' if len(lengths) == 1 else f'are {len(lengths)} trials'} in "
            'all: use the surrogate "shift" or "phase"'
        )
    order = rng.permutation(len(lengths))
    sources, waiting = np.empty_like(places), np.arange(len(places))
    while len(waiting):
        donor = order[donor]
        sources[waiting] = offered = starts[donor] + time
        absent = (time >= lengths[donor]) | ~present.take(offered, mode="clip")
        waiting, donor, time = waiting[absent], donor[absent], time[absent]
    if len(places) < len(present):
        sources = np.searchsorted(places, sources)
    return lambda values: values[sources]


def _phases(counts: _Places, rng: np.random.Generator) -> _Move:
    from scipy.fft import irfft, rfft

    starts, batches = np.cumsum(counts) - counts, []
    for count in np.unique(counts):
        places = starts[counts == count, None] + np.arange(count)
        turns = np.exp(2j * np.pi * rng.random((len(places), count // 2 + 1)))
        if count % 2 == 0:  # The highest frequency is real, so it can only change sign.
            turns[:, -1] = np.where(turns[:, -1].real < 0, -1, 1)
        turns[:, 0] = 1
        batches.append((places, turns))

    def move(values: NDArray[Any]) -> NDArray[Any]:
        ends = np.count_nonzero(values == values.min(initial=np.inf))
        ends += np.count_nonzero(values == values.max(initial=-np.inf))
        if ends == len(values) > 0:
            raise ValueError(
                "a channel has only two values, and new phases would give it others: use the "
                'surrogate "shift" or "trials"'
            )
        moved = np.empty_like(values)
        for places, turns in batches:
            # Without its first value a constant trial is exactly 0, and so stays constant.
            first = values[places[:, :1]].astype(np.float64)
            moved[places] = first + irfft(rfft(values[places] - first) * turns, places.shape[1])
        return moved

    return move
