"""MNE's Raw and Epochs objects, and the files that MNE reads."""

import math
import sys
import warnings
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.signals.arrays import real_array
from animatry.signals.formats import from_extra
from animatry.signals.labels import Nodes, Unavailable, select
from animatry.signals.recording import Recording, level
from animatry.signals.tables.roles import Roles, named_role

SUFFIXES = (".edf", ".bdf", ".fif", ".fif.gz", ".set", ".vhdr")

_ANNOTATIONS = "annotations"
# EEGLAB's and BrainVision's marks of a join. Their durations are of samples that are already gone.
_JOINS = ("BOUNDARY", "NEW SEGMENT")
_GAPS = ("BAD", "EDGE")
_HARMLESS = ".*(naming conventions|'boundary' events|measurement date|will be preloaded)"


def is_mne(data: object) -> bool:
    """Whoever has such an object has imported MNE, so nobody else need wait for that."""
    if sys.modules.get("mne") is None:
        return False
    mne = from_extra("mne", "MNE's objects")
    return hasattr(data, "ch_names") and isinstance(data, mne.io.BaseRaw | mne.BaseEpochs)


def is_mne_file(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES)


def from_file(path: Path, channels: Nodes | None, roles: Roles | None) -> Recording:
    """Only the chosen channels are taken into memory, where the format allows that."""
    mne = from_extra("mne", f"{path.suffix} files")
    path.open("rb").close()  # So that a missing file gives the usual error.
    try:
        with warnings.catch_warnings(), mne.use_log_level("warning"):
            warnings.filterwarnings("ignore", _HARMLESS)
            if path.suffix.lower() in (".edf", ".bdf"):
                return _from_edf(mne, path, channels, roles)
            return from_mne(_opened(mne, path), channels, roles)
    except (ValueError, MemoryError):
        raise
    except Exception as error:  # Its readers meet a damaged file with errors of every kind.
        raise ValueError(f"MNE cannot read it ({type(error).__name__}: {error})") from None


def from_mne(data: Any, channels: Nodes | None, roles: Roles | None) -> Recording:
    """The good data channels, or the chosen ones, without what is marked as bad."""
    picks, left_out = _picks(data, channels)
    stated = {str(name): role for name, role in (roles or {}).items()}
    trials, factors = (_raw if hasattr(data, "first_time") else _epochs)(data, picks, stated)
    if not trials:
        raise ValueError("no samples are left once those that are marked as bad are taken out")
    return Recording(
        trials,
        tuple(data.ch_names[pick] for pick in picks),
        {name: values for name, (_, values) in factors.items()},
        left_out | {name: role for name, (role, _) in factors.items()},
        float(data.info["sfreq"]),
    )


_Factors = dict[str, tuple[str, tuple[str, ...]]]  # Each one's role, and its value in each trial.


def _from_edf(mne: Any, path: Path, channels: Nodes | None, roles: Roles | None) -> Recording:
    """Each channel may have its own rate, and MNE would interpolate them all to the highest."""
    _refuse_pauses(path)
    raw = mne.io.read_raw(path, infer_types=True)
    picks, left_out = _picks(raw, channels)
    header = raw._raw_extras[0]
    samples = header["n_samps"][header["sel"]]
    if (samples[picks] == samples.max()).all():
        return from_mne(raw, channels, roles)
    names, rates = [raw.ch_names[pick] for pick in picks], samples[picks] / samples.max()
    if len(example := dict(zip(rates * raw.info["sfreq"], names, strict=True))) > 1:
        listed = ", ".join(f"{name} at {rate:g} Hz" for rate, name in example.items())
        raise ValueError(
            f"the channels differ in rate, as {listed}: choose some of one rate, with channels= "
            "(--channels) or a survey's sets= (--set)"
        )
    raw = mne.io.read_raw(path, infer_types=True, include=names, exclude_after_unique=True)
    recording = from_mne(raw, names, roles)
    return replace(recording, roles=left_out | recording.roles)


def _opened(mne: Any, path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix in (".fif", ".gz") and mne.what(path) == "epochs":
        return mne.read_epochs(path, preload=False)
    try:
        return mne.io.read_raw(path)
    except TypeError:  # That is how it says that a set holds epochs.
        if suffix != ".set":
            raise
        return mne.read_epochs_eeglab(path)


def _refuse_pauses(path: Path) -> None:
    """MNE joins the records of a discontinuous EDF+ file, and leaves no mark."""
    edfio = from_extra("edfio", "EDF files")
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        paused = b"DF+D" in file.read(256)[192:]
        read = edfio.read_edf if path.suffix.lower() == ".edf" else edfio.read_bdf
        if paused and not read(path, header_encoding="latin-1").is_continuous:
            raise ValueError(
                "the recording has pauses (EDF+D), which MNE does not mark. Read it with "
                "mne.io.read_raw, add a BAD_ annotation at each pause, and give that Raw"
            )


def _picks(data: Any, channels: Nodes | None) -> tuple[list[int], dict[str, str]]:
    """The channels' numbers, and why any others were left out unasked."""
    names, bad = tuple(data.ch_names), set(data.info["bads"])
    if channels is not None:
        wanted = list(channels)
        picks = list(select(wanted, names, "channel"))
        for item, pick in zip(wanted, picks, strict=True):
            if names[pick] in bad:
                raise Unavailable(f"channel {names[pick]} is marked as bad in info['bads']", item)
        return picks, {}
    kinds = data.get_channel_types()
    try:
        signals = data.get_channel_types("data", unique=True)
    except ValueError:
        signals = ["misc"]  # What MNE calls the channels of an array, unless it is told more.
    left_out = {
        name: kind if kind not in signals else "bad"
        for name, kind in zip(names, kinds, strict=True)
        if name in bad or kind not in signals
    }
    if len(left_out) == len(names):
        raise ValueError("there are no good data channels: name others with channels= (--channels)")
    return [pick for pick, name in enumerate(names) if name not in left_out], left_out


def _raw(raw: Any, picks: list[int], stated: dict[str, str]) -> tuple[list[NDArray[Any]], _Factors]:
    """Each stretch between two gaps or joins is a trial."""
    if stated not in ({}, {_ANNOTATIONS: "condition"}):
        raise ValueError(
            f"a continuous recording takes only roles={{'{_ANNOTATIONS}': 'condition'}} (--roles "
            f"{_ANNOTATIONS}=condition), not {stated}"
        )
    notes, length = raw.annotations, raw.n_times
    good, edges, named = np.ones(length, np.bool_), {0, length}, []
    for onset, duration, text in zip(notes.onset, notes.duration, notes.description, strict=True):
        start, stop = _span(onset - raw.first_time, duration, text, raw.info["sfreq"], length)
        if _breaks(text):
            good[start:stop] = False
            edges |= {start, stop}
        elif stated and stop > start:
            named.append((start, stop, str(text)))
    if stated and not named:
        raise ValueError("no annotation lasts for any time, so none marks a condition")
    samples = real_array(raw.get_data(picks, verbose="warning"), "the recording").T
    cuts, trials, conditions = np.array(sorted(edges)), [], []
    for first, last, text in _joined(named) or [(0, length, "")]:
        inside = [first, *cuts[(cuts > first) & (cuts < last)], last]
        for start, stop in pairwise(inside):
            if good[start]:
                trials.append(samples[start:stop])
                conditions.append(text)
    return trials, {"condition": ("condition", tuple(conditions))} if stated else {}


def _joined(spans: list[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    """Annotations of one name that touch or overlap, as one, so that no sample counts twice."""
    joined: list[tuple[int, int, str]] = []
    for start, stop, text in sorted(spans, key=lambda span: (span[2], span[0])):
        if joined and joined[-1][2] == text and start <= joined[-1][1]:
            start, end, _ = joined.pop()
            stop = max(stop, end)
        joined.append((start, stop, text))
    return sorted(joined)


def _epochs(
    epochs: Any, picks: list[int], stated: dict[str, str]
) -> tuple[list[NDArray[Any]], _Factors]:
    """A gap within an epoch becomes missing values, which keeps the rest in step with the event."""
    # This applies any pending rejection, so it comes before all that lists the epochs.
    stack = real_array(epochs.get_data(picks, copy=True, verbose="warning"), "the recording")
    if epochs.annotations is not None and any(map(_breaks, epochs.annotations.description)):
        length = stack.shape[2]
        for epoch, notes in zip(stack, epochs.get_annotations_per_epoch(), strict=True):
            for onset, duration, text, *_ in filter(lambda note: _breaks(note[2]), notes):
                start, stop = _span(
                    onset - epochs.tmin, duration, text, epochs.info["sfreq"], length
                )
                epoch[:, start : stop + (stop == start > 0)] = np.nan

    events = {code: name for name, code in epochs.event_id.items()}
    columns = {"condition": [events[code] for code in epochs.events[:, 2]]}
    if epochs.metadata is not None:
        columns |= {str(name): list(column) for name, column in epochs.metadata.items()}
    if unknown := [name for name in stated if name not in columns]:
        raise ValueError(
            f"there is no column {unknown[0]!r}: these epochs have {', '.join(columns)}"
        )
    if odd := set(stated.values()) - {"subject", "condition", "ignore"}:
        raise ValueError(
            f"a column of epochs is a subject, a condition or to ignore, not {odd.pop()!r}"
        )
    roles = {name: stated.get(name) or named_role(name) for name in columns}
    return [epoch.T for epoch in stack], {
        name: (role, tuple(map(level, columns[name])))
        for name, role in roles.items()
        if role == "subject" or role == "condition"
    }


def _breaks(text: str) -> bool:
    """BrainVision's files put a marker's type before its text."""
    return text.upper().removeprefix("COMMENT/").startswith(_JOINS + _GAPS)


def _span(onset: float, duration: float, text: str, rate: float, length: int) -> tuple[int, int]:
    """An annotation's samples. EEGLAB places a join halfway between two."""
    if text.upper().startswith(_JOINS):
        start = stop = math.floor(onset * rate + 0.75)
    else:
        start, stop = round(onset * rate), round((onset + duration) * rate)
    return min(max(start, 0), length), min(max(stop, 0), length)
