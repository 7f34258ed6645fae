"""A matrix in a text file, whose rows and columns may or may not have names."""

import re
from itertools import compress, zip_longest
from pathlib import Path

import numpy as np

from animatry.phi.naming import state_bits
from animatry.phi.tpms import Floats
from animatry.signals.formats import read_text
from animatry.signals.tables.cells import MISSING, counts_up, to_number
from animatry.signals.tables.roles import named_role
from animatry.signals.tables.text import Row, padded, parse


def read_matrix(
    path: Path, tpm: bool, states: bool = False
) -> tuple[Floats, Row | None, Row | None]:
    """The numbers, the columns' names and the rows' names.

    Names may themselves be numbers, so it is the shape that shows whether there are any.

    Args:
        tpm: Whether the rows are the states of binary units. If not, the matrix is square.
        states: Whether they are the states of other units, and so may be named by any digits.
    """
    layout = parse(read_text(path))
    rows = layout.rows(min(layout.head))
    filled = [any(cells) for cells in zip_longest(*rows.values())]
    blank = [column for column, used in enumerate(filled, 1) if not used]
    for column, name in enumerate((layout.names or [])[: len(filled)]):
        filled[column] &= named_role(name) != "ignore"
    rows = {line: _kept(row, filled) for line, row in rows.items()}
    names = layout.names and _kept(layout.names, filled)

    def fits(height: int, width: int) -> bool:
        binary = height > 1 and height.bit_count() == 1
        return binary and width in (height, height.bit_length() - 1) if tpm else height == width

    def plain(cells: Row) -> Row:
        return _as_integers(cells, layout.decimal) if tpm or states else cells

    def are_names(written: Row) -> bool:
        cells = plain(written)
        whole = not any(re.search(r"[.eE]|\d,\d+$", cell) for cell in cells)
        return _are_names(cells) or (states and whole and len(set(cells)) == len(cells) > 2)

    top, first = next(iter(rows.items()))
    cornered = not first[0][:1].isdigit() and are_names(first[1:])
    if names is None and (
        (cornered and fits(len(rows) - 1, len(first) - 1))
        or (are_names(first) and fits(len(rows) - 1, len(first)))
    ):
        names = rows.pop(top)

    leading = [row[0] for row in rows.values()]
    worded = not any(re.match(r"[-+.\d]", cell) for cell in leading)
    unnamed = bool(names and not names[0])
    labelled = (worded or are_names(leading)) and fits(len(rows), len(first) - 1)
    skip = int(labelled and (unnamed or not fits(len(rows), len(first))))
    width = len(first) - (skip or (unnamed and are_names(leading)))
    if blank and not fits(len(rows), width) and fits(len(rows), width + 1):
        raise ValueError(f"column {blank[-1]} is empty, and the table is a column short without it")
    table = np.empty((len(rows), len(first) - skip))
    for values, (line, row) in zip(table, rows.items(), strict=True):
        try:
            values[:] = [to_number("" if c in MISSING else c, layout.decimal) for c in row[skip:]]
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None
    return table, names and plain(names[skip:]), plain(leading) if skip else None


def _as_integers(cells: Row, decimal: str) -> Row:
    """Names of states that were saved as 10.0 or 1e1. Three different whole numbers cannot be
    probabilities."""
    try:
        numbers = [to_number(cell, decimal) for cell in cells]
    except ValueError:
        return cells
    whole = all(each >= 0 and each.is_integer() for each in numbers)
    if not (whole and len(set(numbers)) == len(numbers) > 2):
        return cells
    return [c if c.isdecimal() else str(int(n)) for c, n in zip(cells, numbers, strict=True)]


def _kept(row: Row, filled: list[bool]) -> Row:
    return list(compress(padded(row, len(filled)), filled))


def _are_names(cells: Row) -> bool:
    return counts_up(cells) or (not re.search("[.2-9]", "".join(cells)) and bool(state_bits(cells)))
