"""What each column of a recording holds. Its name suggests a role, and its values must agree."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from animatry.signals.arrays import Floats
from animatry.signals.labels import Nodes
from animatry.signals.tables.cells import is_number

if TYPE_CHECKING:
    import pandas as pd

Roles = Mapping[str, str] | Mapping[int, str] | Mapping[str | int, str]

KEYS = ("trial", "subject", "condition")  # A change in any of these starts a new trial.

_NUMBERED = r"([\s_.-]?(id|no|nr|num|number|index|idx|name|#)\.?)?"
_NAMES = {
    "time": r"(date ?)?time(stamp|step|point)?s?([\s_(\[/.-].*)?|(?-i:t)(\W+m?s\W?|_m?s)?|seconds",
    "index": rf"(row|sample|step|frame){_NUMBERED}|index|idx|#|unnamed: 0",
    "trial": rf"(trial|epoch|episode|run|block)s?{_NUMBERED}",
    "subject": rf"(subject|subj|participant|patient|animal)s?{_NUMBERED}",
    "condition": rf"(condition|cond|session)s?{_NUMBERED}",
    "ignore": r"(note|comment|remark)s?",
}
_ROLES = ("channel", *_NAMES)
_ENOUGH_TO_TELL = 8  # Fewer steps than this may look like anything.
_MOST_DOSES = 20  # More fractional values than this are measurements.


def named_role(name: str) -> str | None:
    """What a column holds, if its name says that it is not a channel."""
    return next((r for r, form in _NAMES.items() if re.fullmatch(form, name.strip(), re.I)), None)


def stated_roles(
    names: Sequence[str], roles: Roles | None, channels: Nodes | None
) -> dict[int, str]:
    """The roles that the user gave, by position. A column asked for by name is a channel."""
    wanted = set(channels or ())
    stated = {place: "channel" for place, name in enumerate(names) if name and name in wanted}
    for column, role in (roles or {}).items():
        if role not in _ROLES:
            raise ValueError(
                f"roles gives each column one of {', '.join(_ROLES)}, "
                f"as in {{'rat': 'subject'}} (--roles rat=subject), not {role!r}"
            )
        places = [place for place, name in enumerate(names) if name == column]
        if not places and not (str(column).isdecimal() and int(column) < len(names)):
            raise ValueError(
                f"there is no column {column!r}: give a number from 0 to {len(names) - 1}"
                + f" or one of {', '.join(names)}" * any(names)
            )
        stated |= dict.fromkeys(places or [int(column)], role)
    return stated


def column_roles(table: "pd.DataFrame", stated: dict[int, str]) -> list[str]:
    """The role of every column of a table whose columns are named by strings."""
    names = list(table.columns)
    roles = [stated.get(place) or named_role(name) or "channel" for place, name in enumerate(names)]
    trial = trial_numbers(table, [role in KEYS for role in roles])
    for place, name in enumerate(names):
        column = table.iloc[:, place]
        numeric = column.dtype.kind in "biuf" and column.notna().any()
        if place in stated:
            continue
        if roles[place] == "channel" and _is_label(column, trial):
            roles[place] = "condition"
        elif roles[place] == "channel" and place == 0 and _numbers_the_rows(column, names):
            roles[place] = "index"
        elif roles[place] == "ignore" and numeric:
            roles[place] = "channel"
        elif roles[place] == "index" and numeric and name.lower() not in ("#", "unnamed: 0"):
            roles[place] = _index_or_channel(column, trial)
    return roles


def trial_numbers(table: "pd.DataFrame", keys: Sequence[bool]) -> NDArray[np.int64]:
    """Number the combinations of values in some columns, in the order of first appearance."""
    if not any(keys):
        return np.zeros(len(table), np.int64)
    columns = [column for _, column in table.iloc[:, list(keys)].items()]
    return np.asarray(table.groupby(columns, sort=False, observed=True, dropna=False).ngroup())


def is_counter(values: Floats) -> bool:
    """Whether it climbs by one and the same step. A clock may also skip, or start again."""
    steps = np.diff(values[:100_000])
    enough = len(steps) >= _ENOUGH_TO_TELL and np.count_nonzero(steps) > 1
    return bool(enough and _share_of_usual_rises(steps) >= 0.9)


def may_group(values: Any, trial: NDArray[np.int64] | None = None) -> bool:
    """Whether it has a few values, and keeps each for a long block of rows or for whole trials."""
    import pandas as pd

    values = np.asarray(values)
    if values.dtype.kind == "f" and np.count_nonzero(abs(np.diff(values)) > 0) > len(values) / 2:
        return False  # Most channels end here, cheaply.
    codes, levels = pd.factorize(values)
    measured = levels.dtype.kind == "f" and len(levels) > _MOST_DOSES and (levels % 1).any()
    if len(levels) < 2 or measured:
        return False
    ends = np.flatnonzero(np.diff(codes))
    if trial is not None and len(codes) > 2 * _ENOUGH_TO_TELL and np.diff(trial)[ends].all():
        return True
    long = np.diff(ends, prepend=-1, append=len(codes) - 1) >= _ENOUGH_TO_TELL
    return bool(long.sum() > 1 and np.count_nonzero(~long[1:-1]) <= len(long) // 10)


def unclear_groups(columns: Mapping[int, str]) -> ValueError:
    """For the columns, by position and name, of which `may_group` is true."""
    names = ", ".join(name or f"column {place + 1}" for place, name in columns.items())
    place, name = next(iter(columns.items()))
    return ValueError(
        f"{names} may tell subjects or conditions apart, and those must not be pooled. State "
        f"the role, as in {remedy(name, place, 'subject')}, or 'condition', 'trial', 'channel' or "
        "'ignore'"
    )


def remedy(name: str, place: int, role: str) -> str:
    """How to state a column's role."""
    column, note = (name, "") if name else (place, ", counting from 0")
    return f"roles={{{column!r}: {role!r}}} (--roles '{column}={role}'{note})"


def _numbers_the_rows(first: "pd.Series", names: list[str]) -> bool:
    if not names[0] and any(names):
        return True
    if first.dtype.kind not in "iuf" or len(first) < 3:
        return False
    values = first.to_numpy(np.float64, na_value=np.nan)
    return values[0] in (0, 1) and bool((np.diff(values) == 1).all())


def _is_label(column: "pd.Series", trial: NDArray[np.int64]) -> bool:
    """Whether it gives every sample a word, and holds each for a while."""
    if column.dtype.kind != "O" or column.isna().any():
        return False
    codes, values = column.factorize()
    if not all(isinstance(v, str) and _is_word(v.strip()) for v in values):
        return False
    changes = np.count_nonzero(np.diff(codes)[np.diff(trial) == 0])
    seldom = changes <= max(len(codes) // _ENOUGH_TO_TELL, len(values) - 1)
    return bool(seldom and 2 * len(values) <= len(codes))


def _is_word(cell: str) -> bool:
    return not (is_number(cell) or cell.startswith("#"))  # A spreadsheet's errors start so.


def _index_or_channel(column: "pd.Series", trial: NDArray[np.int64]) -> str:
    """`index` may be a finger, and `step` a gait."""
    values = column.astype(np.float64)
    steps = values.groupby(trial).diff().dropna().to_numpy()
    distinct = values.nunique()
    if distinct <= 2:
        return "index" if (steps > 0).all() else "channel"
    if (steps >= 0).all() or _share_of_usual_rises(steps) >= 0.6:
        return "index"
    if distinct == len(values) and (values % 1 == 0).all():
        raise ValueError(
            f"{column.name} may number rows that are out of order, or may be a channel: sort the "
            f"rows, or give {remedy(str(column.name), 0, 'channel')}, or the role 'ignore'"
        )
    return "channel"


def _share_of_usual_rises(steps: NDArray[Any]) -> float:
    moves = steps[steps != 0]
    usual = np.median(moves)
    return float((np.abs(moves - usual) < 0.15 * usual).mean())
