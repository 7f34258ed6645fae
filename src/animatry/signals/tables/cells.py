"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from animatry.signals.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd

MISSING = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN", "null", "NULL", "None")

_NUMBER = re.compile(r"[-+−]?(\d[\d.,．]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf|true|false", re.IGNORECASE)
_WORDS = {"": "nan", "true": "1", "false": "0"}


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def counts_up(cells: Sequence[str]) -> bool:
    """Whether the cells are 0, 1, 2... or 1, 2, 3..., as programs number rows and columns."""
    return any(all(cell == str(i) for i, cell in enumerate(cells, first)) for first in (0, 1))


def to_number(cell: Any, decimal: str) -> float:
    try:
        if not isinstance(cell, str):
            return float(cell)
        text = cell.strip().lower().replace("−", "-").replace("．", ".")
        if "_" in text or (decimal == "," and "." in text):
            raise ValueError
        return float(_WORDS.get(text, text.replace(decimal, ".")))
    except (TypeError, ValueError):
        mark = " with a decimal comma, as the others are" if decimal == "," else ""
        raise ValueError(f"{cell!r} is not a number{mark}") from None


def numbers(column: "pd.Series", name: str, decimal: str) -> Floats:
    """A column as numbers, with NaN where it is empty."""
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    values = np.full(len(column), np.nan)
    for row, (cell, present) in enumerate(zip(column.tolist(), column.notna(), strict=True)):
        try:
            values[row] = to_number(cell, decimal) if present else np.nan
        except ValueError as error:
            raise ValueError(f"{whereabouts(column, row)}, {name}: {error}") from None
    return values


def whereabouts(table: Any, row: int) -> str:
    """A row's place, as its owner would look for it."""
    return f"{'line' if table.index.name == 'line' else 'row'} {table.index[row]}"
