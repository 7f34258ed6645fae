"""A checked recording from whatever holds one: a file, DataFrames, arrays or MNE's objects."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.signals import eeg, rates
from animatry.signals.axes import Axes, as_trials, channels_are_rows, unclear
from animatry.signals.formats import blaming, choose, is_json, is_text, read_text, read_variables
from animatry.signals.labels import Nodes, select, unit_labels
from animatry.signals.recording import Recording, joined, level
from animatry.signals.tables.files import EmptyRows, from_text
from animatry.signals.tables.frames import from_frames
from animatry.signals.tables.roles import (
    KEYS,
    Roles,
    may_group,
    named_role,
    unclear_groups,
)

Source = Recording | ArrayLike | Iterable[ArrayLike] | PathLike[str]

_RATES = ("fs", "srate", "sfreq", "fsample", "sampling_rate")


def as_recording(
    data: Source,
    channels: Nodes | None = None,
    axes: Axes | None = None,
    *,
    roles: Roles | None = None,
    labels: Sequence[str] | None = None,
    rate: float | None = None,
) -> Recording:
    """The chosen channels of `data`, as unbroken trials.

    Args:
        data: An array, a list of arrays with one for each trial, DataFrames laid out as files
            are, MNE's Raw or Epochs, the path of a file, or a `Recording`.
        channels, axes, roles, rate: As for `read_recording`.
        labels: The names of all the recorded channels; in a table or a file, of those chosen.
    """
    channels = _listed(channels)
    tables = list(data) if isinstance(data, list | tuple) else [data]
    if isinstance(data, str | PathLike):
        recording, channels = read_recording(data, channels=channels, axes=axes, roles=roles), None
    elif isinstance(data, Recording):
        if axes is not None or roles:
            raise ValueError("give axes and roles to read_recording: these trials are already read")
        recording = data
    elif tables and all(map(eeg.is_mne, tables)):
        _refuse_layout(axes=axes)
        recording, channels = joined([eeg.from_mne(each, channels, roles) for each in tables]), None
    elif tables and all(map(_is_table, tables)):
        import pandas as pd

        frames = [pd.DataFrame(table) for table in tables]
        frames = (
            [frame.T.infer_objects() for frame in frames] if channels_are_rows(axes) else frames
        )
        recording, channels = from_frames(frames, channels, roles, axes is not None), None
    elif roles:
        trials = as_trials(data, axes)
        names = unit_labels(labels, trials[0].shape[1])
        recording = from_frames([_frame(trial, names) for trial in trials], channels, roles, True)
        channels = labels = None
    else:
        trials = as_trials(data, axes)
        recording = Recording(trials, unit_labels(None, trials[0].shape[1]))
    if labels is not None:
        recording = replace(recording, labels=unit_labels(labels, len(recording.labels)))
    if channels is not None:
        chosen = select(channels, recording.labels, "channel")
        recording = replace(
            recording,
            trials=[trial[:, chosen] for trial in recording.trials],
            labels=tuple(recording.labels[channel] for channel in chosen),
        )
    if not recording.labels:
        raise ValueError("there are no channels")
    return _at(recording, rate)


def read_recording(
    file: str | PathLike[str],
    *,
    channels: Nodes | None = None,
    axes: Axes | None = None,
    roles: Roles | None = None,
    header: bool | None = None,
    empty_rows: EmptyRows | None = None,
    variable: str | None = None,
    rate: float | None = None,
) -> Recording:
    """Read a recording from a CSV, TSV, NPY, MAT, EDF, BDF, FIF, EEGLAB or BrainVision file.

    Columns such as `time`, `trial`, `subject` and `condition` are not channels: they split the
    recording into trials, and the result's `roles` lists them.

    Args:
        channels: The channels to read, by name or by number among the channels.
        axes: The axes in order, such as "trial,channel,sample". They may be left out if the
            shape is plainly (samples, channels) or (trials, samples, channels).
        roles: What columns hold, by name or by number among all columns: "channel", "time",
            "index", "trial", "subject", "condition" or "ignore", as in {"rat": "subject"}.
        header: Whether a first row of numbers names the channels. By default it does if it
            counts 0, 1, 2... or 1, 2, 3... and is unlike the rows below it.
        empty_rows: Whether a row with nothing in it is layout ("skip") or a break in the
            recording ("gap"). By default a blank line is layout, and a row of empty cells is an
            error unless a clock shows which it is.
        variable: The variable of a MAT file; by default `data`, or the only matrix.
        rate: Samples a second, if the file does not say. It lets lags be times, such as "20 ms".
    """
    if empty_rows not in (None, "skip", "gap"):
        raise ValueError(f'empty_rows must be "skip" or "gap", not {empty_rows!r}')
    path = Path(file)
    channels = _listed(channels)
    with blaming(path):
        if is_json(path):
            raise ValueError("a JSON file holds a TPM: save a recording as CSV, TSV, NPY or MAT")
        if eeg.is_mne_file(path):
            _refuse_layout(axes=axes, header=header, empty_rows=empty_rows, variable=variable)
            recording = eeg.from_file(path, channels, roles)
        elif is_text(path):
            recording = from_text(read_text(path), channels, axes, roles, header, empty_rows)
        else:
            variables = read_variables(path)
            recording = _from_variables(variables, variable, channels, axes, roles or {})
            recording = _at(recording, _stored_rate(variables))
        return _at(recording, rate)


def _at(recording: Recording, rate: float | None) -> Recording:
    return (
        recording if rate is None else replace(recording, rate=rates.agreed(recording.rate, rate))
    )


def _refuse_layout(**options: object) -> None:
    for name in (name for name, value in options.items() if value is not None):
        raise ValueError(f"MNE knows how this recording is laid out, so leave out {name}")


def _listed(channels: Nodes | None) -> list[Any] | None:
    return (
        None if channels is None else [channels] if isinstance(channels, str | int) else [*channels]
    )


def _is_table(data: Any) -> bool:
    if isinstance(data, np.ndarray):
        return data.ndim == 1 and bool(data.dtype.names)
    return hasattr(data, "iloc") and data.ndim == 2


def _frame(trial: NDArray[Any], names: Sequence[str]) -> Any:
    import pandas as pd

    return pd.DataFrame(trial.astype(np.float64, copy=False), columns=names, copy=False)


def _from_variables(
    variables: dict[str, NDArray[Any]],
    variable: str | None,
    channels: Nodes | None,
    axes: Axes | None,
    roles: Roles,
) -> Recording:
    """An NPY or MAT file. Vectors beside the array say more of each sample, or of each trial."""
    array = choose(variables, variable, "data")
    if _is_table(array):
        return as_recording(array, channels, axes, roles=roles)
    if array.ndim == 3 and axes is None and "" not in variables:
        raise unclear(array.shape)  # MATLAB's toolboxes disagree, so no order is the usual one.
    trials = as_trials(list(array.ravel()) if array.dtype.kind == "O" else array, axes)
    single = array.ndim == 2 and array.dtype.kind != "O"
    count, things = (len(trials[0]), "samples") if single else (len(trials), "trials")
    given: dict[Any, str] = dict(roles.items())
    vectors = {}
    for name, values in variables.items():
        role = given.pop(name, None) or named_role(name)
        wanted = role in ((*KEYS, "time", "channel") if single else KEYS[1:])
        if values is array or (role and not wanted):
            continue
        cells = values.ravel()
        if values.dtype == object and all(np.size(cell) == 1 for cell in cells):
            cells = np.array([np.squeeze(cell)[()] for cell in cells])
        if cells.size == count > 1 and count in values.shape and cells.dtype.kind in "biufU":
            if role:
                vectors[name] = role, cells
            elif _tells_groups(cells, single, trials[0].shape[1]):
                raise unclear_groups({0: name})
        elif name in roles or (values.size > 1 and role and role != "condition"):
            raise ValueError(f"{name} has {values.size} values for {count} {things}")
    if single:
        table = _frame(trials[0], unit_labels(None, trials[0].shape[1]))
        table = table.assign(**{name: values for name, (_, values) in vectors.items()})
        given |= {name: role for name, (role, _) in vectors.items() if name in roles}
        return from_frames([table], channels, given, True)
    if given:
        raise ValueError(f"roles can name only a vector with a value for each trial, not {given}")
    return replace(
        as_recording(trials, channels, "sample,channel"),
        factors={name: tuple(map(level, values)) for name, (_, values) in vectors.items()},
        roles={name: role for name, (role, _) in vectors.items()},
    )


def _stored_rate(variables: dict[str, NDArray[Any]]) -> float | None:
    stored = {
        float(value.item())
        for name, value in variables.items()
        if name.lower() in _RATES and value.size == 1 and value.dtype.kind in "iuf"
    }
    return stored.pop() if len(stored) == 1 and 0 < min(stored) < np.inf else None


def _tells_groups(values: NDArray[Any], of_samples: bool, channels: int) -> bool:
    if of_samples:
        return may_group(values)
    # Values that all differ may be measurements of the trials, or the channels' names.
    kind, distinct = values.dtype.kind, len(np.unique(values))
    other = (values % 1).any() if kind == "f" else kind == "U" and distinct == channels
    return distinct > 1 and not (other and distinct == len(values))
