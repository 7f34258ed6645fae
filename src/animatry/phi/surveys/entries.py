"""The entries of a dataset: where each recording is to be found, and whose it is."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from animatry.signals import eeg
from animatry.signals.formats import blaming
from animatry.signals.recording import level
from animatry.signals.tables.roles import named_role
from animatry.signals.tables.sheets import Listed, read_sheet, sheet_of

FACTORS = ("subject", "condition")


@dataclass(frozen=True, eq=False)
class Entry:
    """A recording, or a table of several, that has not been read yet.

    Attributes:
        levels: Its subject and conditions, as far as they are known without reading it.
        source: Anything that holds a recording, or a function that returns one; None for none.
        file: Its name as the user wrote it, or else "".
    """

    levels: dict[str, str]
    source: Any
    file: str = ""


def entries(data: Any, by: Sequence[str], roles: Mapping[Any, str]) -> tuple[list[Entry], set[str]]:
    """The entries, in an order that does not depend on theirs, and a sheet's unused columns."""
    sheet, unused = None, set[str]()
    found = [Entry({}, data)]
    if isinstance(data, Mapping):
        found = list(_keyed(data, by))
    elif isinstance(data, str | PathLike):
        with blaming(path := Path(data)):
            if not eeg.is_mne_file(path) and (sheet := read_sheet(path)):
                found, unused = _listed(sheet, path.parent, by, roles)
    elif hasattr(data, "columns") and hasattr(data, "iloc") and (sheet := sheet_of(data)):
        found, unused = _listed(sheet, Path(), by, roles)
    if not found:
        raise ValueError("the dataset has no recordings")
    files: dict[Path, Entry] = {}
    for entry in found:
        if isinstance(entry.source, Path) and entry is not (
            earlier := files.setdefault(entry.source.resolve(), entry)
        ):
            raise ValueError(
                f"{entry.file} is listed twice, for {in_words(earlier.levels)} and for "
                f"{in_words(entry.levels)}"
            )
    return sorted(found, key=lambda e: natural([*e.levels.values(), e.file])), unused


def natural(texts: Sequence[str]) -> list[Any]:
    """A key that sorts s2 before s10."""
    pieces = (re.split(r"([0-9]+(?:\.[0-9]+)?)", text) for text in texts)
    return [
        ([float(piece) if place % 2 else piece for place, piece in enumerate(own)], text)
        for own, text in zip(pieces, texts, strict=True)
    ]


def in_words(levels: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {own}" for name, own in levels.items() if own) or "the recording"


def _keyed(data: Mapping[Any, Any], by: Sequence[str]) -> Iterator[Entry]:
    pairs = list(_flat(data, ()))
    if len(sizes := {len(key) for key, _ in pairs}) > 1:
        raise ValueError(f"every key must have the same number of parts, not {sorted(sizes)}")
    if len({key for key, _ in pairs}) < len(pairs):
        raise ValueError('two keys are the same once they are written out, as 1 and "1" are')
    for key, source in pairs:
        if len(names := by or FACTORS) < len(key) or not (by or len(key) == len(names)):
            raise ValueError(
                f"say what each part of a key such as {key} is, as in by=('subject', 'condition')"
            )
        levels = dict(zip(names, key, strict=False))
        files = source if isinstance(source, list | tuple) else [source]
        if files and all(isinstance(file, str | PathLike) for file in files):
            yield from (Entry(levels, Path(file), str(file)) for file in files)
        else:
            yield Entry(levels, source)


def _flat(data: Mapping[Any, Any], outer: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    for key, value in data.items():
        whole = (*outer, *map(level, key if isinstance(key, tuple) else [key]))
        yield from _flat(value, whole) if isinstance(value, Mapping) else [(whole, value)]


def _listed(
    sheet: list[Listed], folder: Path, by: Sequence[str], roles: Mapping[Any, str]
) -> tuple[list[Entry], set[str]]:
    role = {name: roles.get(name) or named_role(name) for name in sheet[0].cells}
    factors = [name for name in role if name in by or role[name] in FACTORS]
    unknown = [name for name in role if name not in factors and not role[name]]
    for name in factors:
        refuse_twins(name, ((row.place, row.cells[name]) for row in sheet))
    found, first = [], dict[tuple[str, ...], Listed]()
    for row in sheet:
        levels = {name: row.cells[name] for name in factors}
        for name in (name for name in factors if not levels[name]):
            raise ValueError(f"{row.place} has no {name}: fill in every row")
        other = first.setdefault(tuple(levels.values()), row)
        for name in (name for name in unknown if row.cells[name] != other.cells[name]):
            raise ValueError(
                f"{other.place} and {row.place} differ in {name}, but in no subject or condition. "
                f"Name it in by= (--by), or else give roles={{{name!r}: 'ignore'}} (--roles)"
            )
        # A sheet that was made on Windows should work elsewhere too.
        path = folder / row.file.replace("\\", "/") if row.file else None
        found.append(Entry(levels, path, row.file))
    return found, set(role) - set(factors)


def refuse_twins(name: str, levels: Iterable[tuple[str, str]]) -> None:
    """A slip in typing would make a new subject or condition, and quietly break a pair.

    Args:
        levels: Where each level of the factor `name` stands, and how it is written.
    """
    seen: dict[str, str] = {}
    for place, written in levels:
        plain = unicodedata.normalize("NFKC", written).casefold()
        plain = "".join(filter(str.isprintable, plain)).replace(" ", "").rstrip(".")
        if (
            earlier := seen.setdefault(re.sub(r"(?<![\d.,])0+(?=\d)", "", plain), written)
        ) != written:
            raise ValueError(
                f"{place} has the {name} {written!r} beside {earlier!r}: "
                "write them alike, or else make them plainly different"
            )
