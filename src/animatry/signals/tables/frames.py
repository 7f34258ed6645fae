"""From a table of samples to a recording, by the roles of its columns."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from animatry.signals.arrays import Floats
from animatry.signals.axes import FEW_CHANNELS, plainly_samples, unclear
from animatry.signals.labels import Nodes, select, unit_labels
from animatry.signals.recording import Recording, joined, level
from animatry.signals.tables.cells import counts_up, is_number, numbers, whereabouts
from animatry.signals.tables.clocks import Breaks, gaps, rate_of
from animatry.signals.tables.roles import (
    KEYS,
    Roles,
    column_roles,
    is_counter,
    may_group,
    named_role,
    remedy,
    stated_roles,
    trial_numbers,
    unclear_groups,
)

if TYPE_CHECKING:
    import pandas as pd

_UNNAMED = ("", "#", "unnamed: 0")


def from_frames(
    tables: Sequence["pd.DataFrame"], channels: Nodes | None, roles: Roles | None, oriented: bool
) -> Recording:
    """DataFrames, one after another. An index counts as a last column."""
    parts = []
    for table, implied in map(_with_index, tables):
        stated = implied | stated_roles(list(table.columns), roles, channels)
        parts.append(from_table(table, channels, stated, oriented))
    return joined(parts)


def from_table(
    table: "pd.DataFrame",
    channels: Nodes | None,
    stated: dict[int, str],
    oriented: bool,
    decimal: str = ".",
    breaks: Breaks | None = None,
) -> Recording:
    """Split a table, whose columns are named by strings, into trials.

    Args:
        oriented: The rows are known to be samples.
        breaks: Further steps that are not transitions.
    """
    if not len(table):
        raise ValueError("there are no samples")
    roles = column_roles(table, stated)
    places = [place for place, role in enumerate(roles) if role == "channel"]
    if not oriented:
        check_shape(len(table), list(table.columns[places]), channels is not None)
    chosen, values = _channels(table, places, channels, stated, decimal)

    breaks = np.zeros(len(table) - 1, np.bool_) if breaks is None else breaks
    clocks, count = _clocks(table, roles, stated)
    trial = _trials(table, roles, stated)
    if clocks and not breaks.any() and (np.diff(trial) < 0).any():
        # Rows of different trials are interleaved. Conditions that take turns on one clock are not.
        keys = [role in ("trial", "subject") for role in roles]
        shared = table.iloc[:, [*np.flatnonzero(keys), *clocks]].duplicated().any()
        order = np.argsort(trial if shared else trial_numbers(table, keys), kind="stable")
        table, values, trial = table.iloc[order], values[order], trial[order]
    doubtful = [
        place
        for place, (name, role) in enumerate(zip(table.columns, roles, strict=True))
        if (role == "channel" or (role == "index" and name.lower() in _UNNAMED))
        and not (place in stated or place in clocks or (channels and place in chosen))
    ]
    _refuse_groups(table, doubtful, list(chosen), values, trial, clocks)
    known = breaks | (np.diff(trial) != 0)
    breaks, counter = known.copy(), None if count is None else table.iloc[:, count]
    for place in clocks:
        try:
            breaks |= gaps(table.iloc[:, place], known, decimal, counter, roles[place] == "time")
        except ValueError as error:
            way = remedy(table.columns[place], place, "ignore")
            raise ValueError(f"{error}. To do without this column, give {way}") from None

    starts = np.flatnonzero(breaks) + 1
    others = {
        name or f"column {place + 1}": (place, role)
        for place, (name, role) in enumerate(zip(table.columns, roles, strict=True))
        if role not in ("channel", "empty")
    }
    factors = {
        name: tuple(map(level, table.iloc[[0, *starts], place]))
        for name, (place, role) in others.items()
        if role in ("subject", "condition")
    }
    taken = {name: role for name, (_, role) in others.items()}
    rate = rate_of(table.iloc[:, clocks[0]], breaks, decimal) if clocks else None
    return Recording(np.split(values, starts), tuple(chosen.values()), factors, taken, rate)


def _with_index(table: "pd.DataFrame") -> tuple["pd.DataFrame", dict[int, str]]:
    """The index's levels as further columns, and the roles of those whose names give none."""
    index, table = table.index, table.set_axis(list(map(str, table.columns)), axis=1)
    implied = {}
    for depth, given in enumerate(index.names):
        values = index.get_level_values(depth)
        name = f"level_{depth}" if given is None else str(given)
        orders = depth == index.nlevels - 1 and values.dtype.kind in "iufMm"
        if orders and not named_role(name) and not may_group(values):
            if not np.array_equal(values, np.arange(len(table))):
                table["#"] = values
        elif name not in table:
            if not named_role(name):
                implied[table.shape[1]] = "ignore" if values.is_unique else "condition"
            table[name] = values
    return table, implied


def _refuse_groups(
    table: "pd.DataFrame",
    doubtful: list[int],
    chosen: list[int],
    values: Floats,
    trial: Any,
    clocks: list[int],
) -> None:
    """Refuse a column that may group the rows, unless it comes and goes as the channels do."""
    blocked = [place for place in doubtful if may_group(table.iloc[:, place], trial)]
    found = list(blocked)
    if blocked:
        slow = all(may_group(channel, trial) or not np.ptp(channel) for channel in values.T)
        binary = np.isin(values[~np.isnan(values)], (0, 1)).all()
        for place in blocked if slow or binary else ():
            returns = (np.diff(table.iloc[:, place].factorize()[0]) < 0).any()
            if returns and (slow or place in chosen):
                found.remove(place)
    if clocks and (clock := table.iloc[:, clocks[0]]).eq(clock.shift()).any():
        # Rows that share a time may be those of groups that take turns.
        turns = np.argsort(clock.groupby([trial, clock]).cumcount().to_numpy(), kind="stable")
        found += [p for p in doubtful if p not in blocked and may_group(table.iloc[turns, p])]
    if found:
        raise unclear_groups({place: table.columns[place] for place in found})


def check_shape(rows: int, names: list[str], chosen: bool) -> None:
    """Refuse a table whose columns may be samples. Names such as V1, V2, V3... may be theirs.

    Args:
        chosen: Some of the columns were asked for as channels.
    """
    if len(names) <= FEW_CHANNELS or plainly_samples(rows, len(names)):
        return
    doubtful = not chosen or counts_up([re.sub(r"^\D*", "", name) for name in names])
    if all(not name or is_number(name) for name in names) or (doubtful and len(names) > rows):
        raise unclear((rows, len(names)))


def _channels(
    table: "pd.DataFrame",
    places: list[int],
    channels: Nodes | None,
    stated: dict[int, str],
    decimal: str,
) -> tuple[dict[int, str], Floats]:
    """The chosen channels' names, by their columns among `places`, and their values."""
    names = tuple(table.columns[places])
    labels = names if any(names) else unit_labels(None, len(names))
    chosen = range(len(labels)) if channels is None else select(channels, labels, "channel")
    values = np.empty((len(table), len(chosen)), order="F")
    for column, channel in enumerate(chosen):
        place, label = places[channel], labels[channel]
        if labels.count(label) > 1:
            raise ValueError(
                f"several columns are named {label!r}: give them different labels, or choose "
                "others with channels= (--channels)"
            )
        try:
            values[:, column] = numbers(table.iloc[:, place], f"channel {label}", decimal)
        except ValueError as error:
            raise ValueError(
                f"{error}. Mend it, list the channels with channels= (--channels), or state the "
                f"column's role, as in {remedy(names[channel], place, 'ignore')}"
            ) from None
        if channels is None and place not in stated and is_counter(values[:, column]):
            raise ValueError(
                f"column {place + 1} only counts up, like a clock or a trial number: state its "
                f"role, as in {remedy(names[channel], place, 'time')}"
            )
    return {places[channel]: labels[channel] for channel in chosen}, values


def _clocks(
    table: "pd.DataFrame", roles: list[str], stated: dict[int, str]
) -> tuple[list[int], int | None]:
    """The columns that order the samples, and any in which a device counts its samples."""
    times, indices = ([p for p, r in enumerate(roles) if r == role] for role in ("time", "index"))
    counts = (p for p in indices if p in stated or re.match("(?i)sample|frame", table.columns[p]))
    given = [p for p in times if p in stated] or [p for p in indices if p in stated]
    return given or times or indices[:1], next(counts, None) if times else None


def _trials(table: "pd.DataFrame", roles: list[str], stated: dict[int, str]) -> Any:
    """A number for each combination of subject, condition, trial and the like."""
    doubtful = []
    for place, (name, role) in enumerate(zip(table.columns, roles, strict=True)):
        if role in KEYS and (blank := table.iloc[:, place].isna()).any():
            raise ValueError(
                f"{whereabouts(table, blank.argmax())} does not say which {role} it is in. Fill in "
                f"every row, or give {remedy(name, place, 'ignore')}"
            )
        if role == "trial":
            doubtful.append(None if place in stated or "trial" in name.lower() else place)
    trial = trial_numbers(table, [role in KEYS for role in roles])
    if doubtful and None not in doubtful and (np.diff(trial) < 0).any():
        alone = trial_numbers(table, [role == "trial" for role in roles])
        if (np.diff(alone) < 0).any():
            name = table.columns[doubtful[-1]]
            raise ValueError(
                f"{name} returns to earlier values, so it may be a channel: give "
                f"{remedy(name, 0, 'trial')}, or the role 'channel'"
            )
    return trial
