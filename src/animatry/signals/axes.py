"""Which axis of an array holds the trials, the samples and the channels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.signals.arrays import real_array

Axes = str | Sequence[str]

FEW_CHANNELS = 8  # An axis no longer than this is more likely one of channels than of samples.

_USUAL = ("trial", "sample", "channel")
_SYNONYMS = {"time": "sample", "step": "sample", "epoch": "trial", "unit": "channel"}
_TOO_FEW_SAMPLES = 16  # So a matrix with no more columns than this has them as channels.


def axis_names(axes: Axes) -> list[str]:
    """The stated axes, checked."""
    given = axes.split(",") if isinstance(axes, str) else axes
    words = [str(word).strip().lower().removesuffix("s") for word in given]
    names = [_SYNONYMS.get(word, word) for word in words]
    if sorted(names) not in (sorted(_USUAL), sorted(_USUAL[1:])):
        raise ValueError(
            "axes must name `sample`, `channel` and perhaps `trial`, once each and in the array's "
            f'order, such as "trial,channel,sample", not {axes!r}'
        )
    return names


def channels_are_rows(axes: Axes | None) -> bool:
    """Whether a table has a row for each channel."""
    names = axis_names(axes) if axes is not None else ["sample", "channel"]
    if "trial" in names[1:]:
        raise ValueError(f"a table has only two axes, so it cannot have {', '.join(names)}")
    return names[-1] == "sample"


def as_trials(data: Any, axes: Axes | None) -> list[NDArray[Any]]:
    """An array, or a list of trials, as (samples, channels) arrays. Nothing is copied."""
    names = None if axes is None else axis_names(axes)
    stacked = isinstance(data, np.ndarray) and data.dtype != object
    if hasattr(data, "ch_names"):
        raise ValueError(f"of MNE's objects, give a Raw or Epochs, not {type(data).__name__}")
    if not stacked:
        data = list(data) if isinstance(data, Iterable) else []
        if data and (np.ndim(data[0]) < 2 or (names and "trial" in names[1:])):
            data, stacked = real_array(data, "the recording"), True
    if stacked:
        data = _real(data, "the recording")
        if data.ndim not in (2, 3) or (names and len(names) != data.ndim):
            wanted = ", ".join(names) if names else "samples and channels, and perhaps trials"
            raise ValueError(f"an array of shape {data.shape} cannot have the axes {wanted}")
        shape = data.shape
        if names:
            data = data.transpose([names.index(axis) for axis in _USUAL if axis in names])
        trials = list(data) if data.ndim == 3 else [data]
    else:
        trials = [_real(trial, f"trial {number}") for number, trial in enumerate(data)]
        shape = (len(trials), *trials[0].shape) if trials else ()
        if names and names.index("channel") < names.index("sample"):
            trials = [trial.T for trial in trials]
    if not trials:
        raise ValueError("there are no trials: give a list of (samples, channels) arrays")
    for number, trial in enumerate(trials):
        if trial.ndim != 2 or trial.shape[1] != trials[0].shape[1]:
            raise ValueError(
                f"trial {number} has shape {trial.shape}, but every trial must be (samples, "
                'channels), with the same channels. If channels are rows, give axes="channel,'
                'sample" (--axes)'
            )
    if names is None and not _is_plain(trials, stacked):
        raise unclear(shape)
    return trials


def unclear(shape: tuple[int, ...]) -> ValueError:
    lead = "trial," * (len(shape) == 3)
    return ValueError(
        f"shape {shape} may be transposed, so say which axis is which with axes= (--axes): "
        f'"{lead}channel,sample" for {shape[-2]} channels of {shape[-1]} samples, as MNE gives '
        f'them, or "{lead}sample,channel" for {shape[-2]} samples of {shape[-1]} channels'
        + f', or "channel,sample,trial" for {shape[0]} channels, as EEGLAB gives them'
        * bool(lead)
    )


def plainly_samples(rows: int, columns: int) -> bool:
    """Whether a matrix of this shape has a row for each sample, beyond reasonable doubt."""
    return rows >= (columns if columns <= _TOO_FEW_SAMPLES else 10 * columns)


def _is_plain(trials: list[NDArray[Any]], stacked: bool) -> bool:
    rows, columns = trials[0].shape
    # Only the samples can differ in number. Short trials of a few channels are transitions.
    ragged = any(len(trial) != rows for trial in trials)
    short = len(trials) > 1 and columns <= FEW_CHANNELS and (rows == 2 or not stacked)
    swapped = stacked and _trials_may_be_channels(trials)
    return ragged or short or (plainly_samples(rows, columns) and not swapped)


def _trials_may_be_channels(trials: list[NDArray[Any]]) -> bool:
    """Whether a stack may be (channels, samples, trials), which has the usual kind of shape.

    A channel keeps its own mean, scale and memory in every trial, and moves with other channels.
    """
    count, (rows, columns) = len(trials), trials[0].shape
    many = columns > FEW_CHANNELS
    if count < 2 or rows < _TOO_FEW_SAMPLES or not (many or count < columns):
        return False
    from scipy.special import fdtrc

    data = np.array([trial[:2000, :32].T for trial in trials[:32]], np.float64)
    data = np.nan_to_num(data, posinf=0, neginf=0)
    mean, scale = data.mean(axis=2), data.std(axis=2)
    data = (data - mean[..., None]) / np.where(scale, scale, 1)[..., None]
    own = np.zeros(2)  # The shares of variance that clearly belong to the first and the last axis.
    for trait in mean, scale, (data[..., 1:] * data[..., :-1]).mean(axis=2):
        trait = trait - trait.mean()
        effects = trait.mean(axis=1, keepdims=True), trait.mean(axis=0, keepdims=True)
        freedom = np.array(trait.shape) - 1
        explained = np.array([np.mean(effect**2) for effect in effects])
        rest = np.mean((trait - sum(effects)) ** 2) + 1e-12 * explained.sum() + 1e-300
        clear = fdtrc(freedom, freedom.prod(), explained / rest * freedom[::-1]) < 1e-4
        own += clear * explained / (explained.sum() + rest)
    if own.any():
        return bool(own[0] > own[1] and (many or not own[1]))
    return many and count <= FEW_CHANNELS and _coupling(data) <= 2 * _coupling(data.swapaxes(0, 1))


def _coupling(data: NDArray[Any]) -> float:
    """The mean square of the products of different rows of each matrix, at lags 0 and 1."""
    others = ~np.eye(data.shape[1], dtype=np.bool_)
    earlier = data[..., :-1].swapaxes(1, 2)
    return float(np.mean([(x @ earlier)[:, others] ** 2 for x in (data[..., :-1], data[..., 1:])]))


def _real(values: Any, name: str) -> NDArray[Any]:
    if type(values) is np.ndarray and values.dtype.kind in "biuf":
        return values
    if isinstance(values, np.ndarray) and values.dtype.names:
        raise ValueError(f"{name} holds structs, not real numbers")
    return real_array(values, name)
