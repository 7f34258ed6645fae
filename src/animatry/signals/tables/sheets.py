"""A small table that lists a dataset's files, with the subject and conditions of each."""

import csv
import re
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from animatry.signals.formats import is_text, read_text
from animatry.signals.recording import level

if TYPE_CHECKING:
    import pandas as pd

_FILE = re.compile(r"(?i)(file|path|recording)s?([\s_.-]?(name|path|file))?")
_HEAD = 20_000  # characters enough to tell a sheet from a table of samples
_FEW_ROWS = 16


class Listed(NamedTuple):
    """A row of a sheet: where it stands, its file as written, and its other cells by column."""

    place: str
    file: str
    cells: dict[str, str]


def read_sheet(path: Path) -> list[Listed] | None:
    """The rows of a text file, or None if it lists no files and so may hold samples."""
    if not is_text(path):
        return None
    with path.open(encoding="utf-8-sig") as file:
        head = file.read(_HEAD)
    for delimiter in ",;\t| ":
        if _lists_files(_rows(head, delimiter)):
            return _listed(_rows(read_text(path), delimiter))
    return None


def sheet_of(table: "pd.DataFrame") -> list[Listed] | None:
    """The same for a DataFrame."""
    if any(table.index.names):
        table = table.reset_index(allow_duplicates=True)

    def rows(part: "pd.DataFrame") -> dict[str, list[str]]:
        cells = part.astype(object).where(part.notna(), "").itertuples(index=False)
        body = {f"row {number}": list(map(level, row)) for number, row in enumerate(cells)}
        return {"the header": list(map(level, part.columns))} | body

    return _listed(rows(table)) if _lists_files(rows(table.head(4 * _FEW_ROWS))) else None


def _rows(text: str, delimiter: str) -> dict[str, list[str]]:
    """Those from the header on, without comments and empty ones."""
    reader = csv.reader(StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: dict[str, list[str]] = {}
    for written in reader:
        row = [" ".join(cell.split("\n")).strip() for cell in written]
        wanted = any(row) if rows else _is_header(row, delimiter)
        if wanted and not row[0].startswith("# "):
            rows[f"line {reader.line_num}"] = row
    return rows


def _is_header(row: list[str], delimiter: str) -> bool:
    """A title may speak of files too, but it fills one cell, unless spaces divide it."""
    if delimiter == " " and not any(re.match("(?i)subj|partic|cond", cell) for cell in row):
        return False
    return sum(map(bool, row)) > 1 and bool(_file_columns(row))


def _file_columns(names: Iterable[str]) -> list[int]:
    return [place for place, name in enumerate(names) if _FILE.fullmatch(name)]


def _lists_files(rows: dict[str, list[str]]) -> bool:
    """A table of samples may name a file too, but the same one row after row."""
    header, *body = rows.values() or [[]]
    return any(
        any(re.search(r"\.[A-Za-z]\w+$", file) for file in files)
        and (len(files) < _FEW_ROWS or 2 * len(set(files)) > len(files))
        for files in (_filled(body, place) for place in _file_columns(header))
    )


def _filled(body: Sequence[list[str]], place: int) -> list[str]:
    return [row[place] for row in body if row[place:] and row[place]]


def _listed(rows: dict[str, list[str]]) -> list[Listed]:
    (_, header), *body = rows.items()
    names = list(filter(None, header))
    places = [p for p in _file_columns(header) if "." in "".join(_filled([*rows.values()], p))]
    if len(set(names)) < len(names) or len(places) > 1:
        raise ValueError(
            "a sheet needs one column of files, and a different name for each column, but this "
            f"has {', '.join(names)}"
        )
    listed = []
    for where, row in body:
        if any(row[len(header) :]):
            raise ValueError(f"{where} has more cells than the header: put quotes around a name")
        if row != header:
            cells = dict(zip(header, row + [""] * len(header), strict=False))
            file = cells.pop(header[places[0]])
            listed.append(Listed(where, file, {n: cell for n, cell in cells.items() if n}))
    return listed
