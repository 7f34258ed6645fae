"""From the text of a file to a recording."""

from typing import Any, Literal

import numpy as np

from animatry.signals.axes import Axes, channels_are_rows
from animatry.signals.labels import Nodes
from animatry.signals.recording import Recording
from animatry.signals.tables.cells import counts_up
from animatry.signals.tables.frames import check_shape, from_table
from animatry.signals.tables.roles import (
    KEYS,
    Roles,
    column_roles,
    named_role,
    stated_roles,
)
from animatry.signals.tables.text import Row, Text, parse, transposed

EmptyRows = Literal["skip", "gap"]

_SLOW_TO_PARSE = 1000  # columns


def from_text(
    content: str,
    channels: Nodes | None,
    axes: Axes | None,
    roles: Roles | None,
    header: bool | None,
    empty_rows: EmptyRows | None,
) -> Recording:
    text = parse(transposed(content) if channels_are_rows(axes) else content)
    names, start = _names(text, header)
    stated = stated_roles(names, roles, channels)
    expected = [stated.get(place, named_role(name)) for place, name in enumerate(names)]
    if axes is None and len(names) > _SLOW_TO_PARSE:
        check_shape(len(content.splitlines()) - start + 1, names, channels is not None)
    table = text.table(
        start,
        words=[place for place, role in enumerate(expected) if role in KEYS],
        labels=[place for place, role in enumerate(expected) if role == "condition"],
    )
    empty = text.empty_lines(table.index[table.isna().all(axis=1)].tolist())
    table = table.drop(list(empty)) if empty else table
    table.columns = names
    for place, name in enumerate(names):
        if not name and table.iloc[:, place].isna().all():
            stated[place] = "empty"
    if empty and empty_rows is None and len(table):
        _refuse_unclear_rows(empty, table.index, column_roles(table, stated))
    breaks = np.diff(table.index) > 1 if empty_rows == "gap" else None
    return from_table(table, channels, stated, axes is not None, text.decimal, breaks)


def _names(text: Text, header: bool | None) -> tuple[Row, int]:
    """The columns' names, empty where there are none, and the line of the first sample."""
    (line, first), *rest = text.head.items()
    if text.names is None and header is None:
        header = _numbers_the_channels(first, [row for _, row in rest])
    if text.names is None and header:
        return first, line + 1
    return text.names or [""] * len(first), line


def _numbers_the_channels(row: Row, rest: list[Row]) -> bool:
    first = [cell for cell in row if cell]
    if len(first) < 2 or not (
        counts_up(first) or (not first[0][0].isdigit() and counts_up(first[1:]))
    ):
        return False
    below = {cell for row in rest for cell in row if cell}
    if not row[0] and counts_up([row[0] for row in rest[:3]]):
        return True
    if first == ["0", "1"] and below & {"0", "1"}:
        return False
    if below <= {"0", "1"} or not below & set(first[1:]):
        return True
    raise ValueError(
        f"the first row, {', '.join(first[:8])}, may be a sample or may number the channels: say "
        "which with header= (--header or --no-header)"
    )


def _refuse_unclear_rows(empty: dict[int, bool], kept: Any, roles: list[str]) -> None:
    if "time" in roles or "index" in roles:
        return
    for line, has_cells in empty.items():
        if (has_cells or len(roles) == 1) and kept[0] < line < kept[-1]:
            raise ValueError(
                f"line {line} is empty, and may be a missing sample or only layout: say which "
                "with empty_rows= (--empty-rows) 'gap' or 'skip'"
            )
