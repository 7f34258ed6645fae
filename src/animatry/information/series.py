"""The signals of one call, as trials that are lined up sample for sample."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.information.rows import Trials
from animatry.signals.arrays import real_array
from animatry.signals.axes import Axes, as_trials
from animatry.signals.labels import select
from animatry.signals.recording import Recording
from animatry.signals.sources import as_recording

Signal = Any
"""Samples of one channel, a (samples, channels) or (trials, samples, channels) array, a list of
trials, or anything else that holds a recording. With `data=`, the names or numbers of channels."""


def lined_up(signals: Mapping[str, Signal], data: Any, axes: Axes | None) -> dict[str, Trials]:
    """The trials of each signal, under the name that messages give it."""
    if absent := [name for name, signal in signals.items() if signal is None]:
        raise ValueError(f"{absent[0]} is None, and must be a signal")
    if data is not None:
        return _channels_of(data, signals, axes)
    found = {name: _trials(name, signal, axes) for name, signal in signals.items()}
    (first, lengths), *others = ((name, list(map(len, trials))) for name, trials in found.items())
    for name, own in others:
        if own != lengths:
            raise ValueError(
                f"{first} has {_in_words(lengths, own)} but {name} has {_in_words(own, lengths)}, "
                "and they must line up sample for sample. Channels go side by side in one "
                "(samples, channels) array, and a list holds trials"
            )
    return found


def _channels_of(data: Any, chosen: Mapping[str, Any], axes: Axes | None) -> dict[str, Trials]:
    """Only the chosen channels are read, since a table's other columns may hold anything."""
    lists = {name: np.ravel(np.array(wanted, object)).tolist() for name, wanted in chosen.items()}
    wanted = list(dict.fromkeys(channel for channels in lists.values() for channel in channels))
    if not all(lists.values()) or not all(isinstance(c, str | int | np.integer) for c in wanted):
        raise ValueError("with data=, each signal is the name or number of a channel, or a list")
    recording = one_group(as_recording(data, wanted, axes))
    found: dict[str, Trials] = {}
    for name, channels in lists.items():
        places = select(map(wanted.index, channels), ("",) * len(wanted), "channel")
        found[name] = [trial[:, places] for trial in recording.trials]
    return found


def _trials(name: str, signal: Signal, axes: Axes | None) -> Trials:
    if isinstance(signal, list | tuple) and signal and not np.isscalar(signal[0]):
        if all(map(_is_one_channel, signal)) and _are_trials(name, signal, axes):
            return [_column(trial, name) for trial in signal]
    elif isinstance(signal, list | tuple) or _is_one_channel(signal):
        return [_column(signal, name)]
    elif isinstance(signal, np.ndarray) and signal.ndim == 2 and _by_trial(axes):
        return [_column(trial, name) for trial in signal]
    if isinstance(signal, int | np.integer):
        raise ValueError(f"{name} is one number. To choose a channel, give the recording as data=")
    axes = None if _by_trial(axes) else axes
    if isinstance(signal, np.ndarray):
        return as_trials(signal, axes)
    return one_group(as_recording(signal, axes=axes)).trials


def _is_one_channel(signal: Signal) -> bool:
    if isinstance(signal, list | tuple):
        return not signal or np.isscalar(signal[0])
    if getattr(signal, "ndim", None) != 1:
        return False
    return not (isinstance(signal, np.ndarray) and signal.dtype == object and np.ndim(signal[0]))


def _are_trials(name: str, series: Any, axes: Axes | None) -> bool:
    """Whether a list of flat series holds trials, and not rows or channels."""
    if _by_trial(axes) or len(series) == 1 or len(set(map(len, series))) > 1:
        return True
    if axes is None and len(series) < len(series[0]):
        raise ValueError(
            f"{name} is {len(series)} series of {len(series[0]):,} values. Say whether they are "
            'trials, with axes="trial,sample", or channels, with axes="channel,sample"'
        )
    return False


def _by_trial(axes: Axes | None) -> bool:
    words = axes.split(",") if isinstance(axes, str) else axes or ()
    return [str(word).strip().lower().removesuffix("s") for word in words] == ["trial", "sample"]


def _column(values: Any, name: str) -> NDArray[Any]:
    array = values if isinstance(values, np.ma.MaskedArray) else np.asarray(values)
    if type(array) is not np.ndarray or array.dtype.kind not in "biuf":
        array = real_array(values, name)
    return np.asarray(array[:, None])


def one_group(recording: Recording) -> Recording:
    if len(groups := list(recording.groups())) > 1:
        raise ValueError(
            f"the recording has {len(groups)} groups, such as {groups[0]}, and differences between "
            "them would pass for information. Read it with animatry.signals.read_recording, and "
            "measure each of its .groups(), or else its .pooled()"
        )
    return recording


def _in_words(lengths: list[int], other: list[int]) -> str:
    if len(lengths) != len(other):
        return f"{len(lengths):,} trial{'s' * (len(lengths) > 1)}"
    trial = next(t for t, pair in enumerate(zip(lengths, other, strict=True)) if pair[0] != pair[1])
    return f"{lengths[trial]:,} samples" + f" in trial {trial}" * (len(lengths) > 1)
