"""A table in a text file: where its numbers start, and which line names them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO, StringIO
from itertools import groupby
from typing import TYPE_CHECKING, TypeVar

from animatry.signals.tables.cells import MISSING, counts_up, is_number
from animatry.signals.tables.roles import KEYS, named_role

if TYPE_CHECKING:
    import pandas as pd

Row = list[str]
T = TypeVar("T")

_HEAD = 1000  # Lines enough to get past any preamble.
_COMMENT = re.compile(r"([#%]+|//)( |$)")
_PROSE = re.compile(r"(?i).*[:=]|at|in|on|of|by|to|is|the|and|for|from|with")
_WORD = r"\b(?!(?i:true|false|nan?)\b)[^\W\d]+\b"
_PHRASE = re.compile(f"{_WORD}(,? {_WORD})+")
_COMMA_NUMBER = re.compile(r"[-+−]?\d*,\d+([eE][-+]?\d+)?")
_SPACED_NUMBER = re.compile(rf"(?<= ){_COMMA_NUMBER.pattern}(?= |$)|^{_COMMA_NUMBER.pattern}(?= )")
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
# A whole line below the header. One of numbers alone may be a sample struck out, so it stays.
_REMARK = re.compile(r"\n(?:[#%]+|//)(?:| +| .*[^-+\d\s.,;|].*)(?=\n|\Z)")


@dataclass(frozen=True)
class Text:
    """The contents of a text file, and how its table is laid out.

    Attributes:
        delimiter: One character; a space stands for any run of white space.
        names: The header's cell for each column, if there is a header in words.
        head: The first rows of numbers, all of one length, by their line from 1.
    """

    content: str
    delimiter: str
    decimal: str
    names: Row | None
    head: dict[int, Row]

    def rows(self, start: int) -> dict[int, Row]:
        """Every row from line `start` on that is not empty."""
        lines = self._body(start).split("\n")
        return {line: row for line, row in _split(lines, self.delimiter, start) if any(row)}

    def table(self, start: int, words: list[int], labels: list[int]) -> "pd.DataFrame":
        """The rows from line `start` on, empty ones too, indexed by line.

        The columns in `words` stay as they are written, and in `labels` so does "None" or "NA".
        """
        import pandas as pd

        columns = range(len(next(iter(self.head.values()))))
        table = pd.read_csv(
            BytesIO(self._body(start).encode()),
            sep=r"\s+" if self.delimiter == " " else self.delimiter,
            decimal=self.decimal,
            names=columns,
            skip_blank_lines=False,
            skipinitialspace=self.delimiter != "\t",
            keep_default_na=False,
            na_values={column: [""] if column in labels else MISSING for column in columns},
            dtype=dict.fromkeys(words, "str"),
        )
        for column in words:
            written = table[column].astype("category")
            table[column] = written.map(lambda word: word.strip() or None, na_action="ignore")
        table.index = pd.RangeIndex(start, start + len(table), name="line")
        return table

    def empty_lines(self, suspects: list[int]) -> dict[int, bool]:
        """Those of the lines that have nothing written in them, and whether each has cells."""
        lines = self._body(1).split("\n", max(suspects)) if suspects else []
        return {
            line: self.delimiter != " " and self.delimiter in lines[line - 1]
            for line in suspects
            if re.fullmatch(r'[\s,;|"]*', lines[line - 1])
        }

    def _body(self, start: int) -> str:
        rest = "".join(self.content.split("\n", start - 1)[start - 1 :])
        return _REMARK.sub("\n", rest) if any(mark in rest for mark in "#%/") else rest


def parse(content: str) -> Text:
    """Work out the layout from the first lines."""
    lines = content.split("\n", _HEAD)[:_HEAD]
    delimiter = _delimiter(lines)
    filled = {line: row for line, row in _split(lines, delimiter) if any(row)}
    rows = [row for row in filled.values() if not _COMMENT.match(row[0])]
    body = _latter_half([row for row in rows if any(map(is_number, row))])
    if not body:
        raise ValueError("there are no rows of numbers")
    width = max(map(len, body))
    columns = [[row[i] for row in body if row[i:] and row[i] not in MISSING] for i in range(width)]
    numeric = [i for i, cells in enumerate(columns) if 2 * sum(map(is_number, cells)) > len(cells)]

    start = next((line for line, row in filled.items() if _is_data(row, numeric)), None)
    if start is None:
        raise ValueError("no row has a number in each of the columns of numbers")
    above = [line for line in filled if line < start]
    while above and _is_flawed_data(filled[above[-1]], numeric):
        start = above.pop()
    used = [i for i, cells in enumerate(columns) if cells]
    written = max(i + 1 for row in body for i, cell in enumerate(row) if cell)  # NA counts too.
    samples = [row for line, row in filled.items() if line >= start and _is_data(row, numeric)]
    preamble = [filled[line] for line in above]
    if delimiter == " ":  # Then any sentence may happen to have a word for each column.
        preamble = [row for row in preamble if not _is_sentence(row, samples)]
    names = _header(preamble, used, written)
    width = max(width, len(filled[start]), len(names or ()))
    head = {
        line: padded(row, width)
        for line, row in filled.items()
        if line >= start and not _COMMENT.match(row[0])
    }
    decimal = _decimal([cell for row in head.values() for cell in row], delimiter)
    return Text(content, delimiter, decimal, names and padded(names, width), head)


def transposed(content: str) -> str:
    """A table with a row for each channel, written again with a column for each."""
    lines = content.split("\n")
    delimiter = _delimiter(lines[:_HEAD])
    rows = [row for _, row in _split(lines, delimiter) if any(row[1:])]
    rows = [row for row in rows if not _COMMENT.match(row[0])]
    width = max((len(row) for row in rows if any(map(is_number, row))), default=0)
    while rows and 2 * sum(map(bool, rows[0])) <= width and not is_number(rows[0][0]):
        del rows[0]  # A title.
    if rows and len(rows[0]) == width - 1 and counts_up(rows[0]):
        rows[0].insert(0, "")  # Nothing heads the channels' names.
    if any(len(row) != width for row in rows):
        raise ValueError("with a row for each channel, every row needs a cell for each sample")
    writer = csv.writer(text := StringIO(), delimiter=delimiter, lineterminator="\n")
    writer.writerows(zip(*rows, strict=True))
    return text.getvalue()


def padded(row: Row, width: int) -> Row:
    return (row + [""] * width)[:width]


def _delimiter(lines: list[str]) -> str:
    """Titles and the spaces and commas of notes would mislead, so the sample has neither."""
    from clevercsv import Detector

    inside = _latter_half([line for line in lines if line.strip() and not _COMMENT.match(line)])
    sample = [
        re.sub("[ \0]+", " ", _PHRASE.sub("x", line[:500])).strip(" ") for line in inside[:50]
    ]
    sample = [_SPACED_NUMBER.sub("0.5", line) for line in sample]
    dialect = Detector().detect("\n".join(sample), delimiters=list("\t;|, "))
    return (dialect and dialect.delimiter) or " "


def _latter_half(items: list[T]) -> list[T]:
    return items[len(items) // 2 :]


def _split(lines: list[str], delimiter: str, first: int = 1) -> Iterator[tuple[int, Row]]:
    """Each row, with the number of its first line. A quoted cell may span lines."""
    texts = (" ".join(line.split()) if delimiter == " " else line for line in lines)
    reader = csv.reader((f"{text}\n" for text in texts), delimiter=delimiter, skipinitialspace=True)
    line = first
    for cells in reader:
        yield line, [cell.strip().replace("\n", " ") for cell in cells]
        line = first + reader.line_num


def _is_data(row: Row, numeric: list[int]) -> bool:
    cells = [row[i] for i in numeric if i < len(row) and row[i]]
    clean = all(cell in MISSING or is_number(cell) for cell in cells)
    whole = bool(cells) and (len(row) > numeric[-1] or len(cells) > 1)
    return clean and whole and not _COMMENT.match(row[0])


def _is_flawed_data(row: Row, numeric: list[int]) -> bool:
    """Numbers with a stray word among them. As data they get reported, unlike a title."""
    if len(row) <= numeric[-1] or not row[numeric[-1]] or _COMMENT.match(row[0]):
        return False
    if re.match("%[A-Za-z]", row[0]):
        return False
    cells = [row[i] for i in numeric]
    numbers = list(filter(is_number, cells))
    numbered_channels = len(numbers) > 1 and counts_up(cells[-len(numbers) :])
    return bool(numbers) and not (numbered_channels or any(map(named_role, cells)))


def _is_sentence(row: Row, samples: list[Row]) -> bool:
    """Whether it mixes words and numbers, or is a comment whose roles the samples belie."""
    commented = row[0].startswith(("#", "%", "//"))
    words = " ".join(row).lstrip("#%/").split() if commented else row
    roles = list(map(named_role, words))
    names = [word for word, role in zip(words, roles, strict=True) if word and not role]
    numbers = list(filter(is_number, names))
    if 0 < len(numbers) < len(names) and not (numbers[1:] and counts_up(words[-len(numbers) :])):
        return True
    if not commented or "time" in roles or "index" in roles:
        return False
    keys = ([r[i] for r in samples if r[i:]] for i, role in enumerate(roles) if role in KEYS)
    # Without a clock, a trial of one sample has no use. So a value that comes alone is a signal.
    return any(1 in [len(list(run)) for _, run in groupby(key)][1:-1] for key in keys)


def _header(preamble: list[Row], used: list[int], written: int) -> Row | None:
    """The last line above the data that names its columns. Titles and units are passed over."""
    width, headers = used[-1] + 1, []
    for row in preamble:
        if row[0][:1] in ("#", "%") or _COMMENT.match(row[0]):
            row = _uncommented(row, width)
        elif len(row) == written - 1 > 1:  # R gives its row names no heading.
            row = ["", *row]
        if len(row) >= width and not any(row[width + 1 :]) and all(row[i] for i in used[1:]):
            headers.append(row)
    if len(headers) > 1:
        last = [cell for cell in headers[-1] if cell]
        keyed = [row for row in headers if any(map(named_role, row))]
        units = len(set(last)) < len(last) or all(cell[0] in "([" for cell in last)
        return keyed[-1] if keyed else headers[-2 if units else -1]
    return headers[0] if headers else None


def _uncommented(row: Row, width: int) -> Row:
    """The names in a comment, which is how NumPy writes a header; none if it is a sentence."""
    first = re.sub(r"^(#+|%+(?= |$)|//) *", "", row[0])
    if first or len(row) > width:
        row = [first, *row[1:]] if first else row[1:]
    elif row[0] != "#":  # That alone heads the rows' numbers.
        return []
    return [] if any(row[width:]) or any(map(_PROSE.fullmatch, row[1:])) else row


def _decimal(cells: Row, delimiter: str) -> str:
    commas = list(filter(_COMMA_NUMBER.fullmatch, cells))
    if commas and delimiter != ";" and all(map(_THOUSANDS.fullmatch, commas)):
        raise ValueError(
            f"the comma in {commas[0]!r} may mark decimals or thousands: "
            "save the numbers with a decimal point and no grouping"
        )
    return "," if commas else "."
