"""Reading a TPM or a connectivity matrix."""

import re
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from animatry.phi.files.layout import Row, counts_up, sniff
from animatry.phi.files.tables import blaming, choose, is_text, read_text, read_variables
from animatry.phi.frames import numbers
from animatry.phi.systems import bit_string
from animatry.phi.tpms import Floats, Order, as_tpm, independence_loss, real_array, state_table


class LoadedTPM(NamedTuple):
    """Attributes:
    tpm: (2**n, n) state-by-node, with the first unit changing fastest.
    labels: The units' names, if the file gives them.
    loss: The most that factorising cost any row, in total variation; 0 if it was not asked for.
    """

    tpm: Floats
    labels: tuple[str, ...] | None
    loss: float


def read_tpm(
    file: str | PathLike[str],
    *,
    order: Order | None = None,
    factorise: bool = False,
    variable: str | None = None,
) -> LoadedTPM:
    """Read a TPM in any form that `as_tpm` takes.

    Args:
        order: As for `as_tpm`. By default "little", unless the file's labels suggest otherwise,
            which is an error.
        variable: The variable of a MAT file; by default `tpm`, or the only matrix.
    """
    path = Path(file)
    with blaming(path):
        names, states = None, None
        if is_text(path):
            table, names, states = _read_matrix(path, tpm=True)
        else:
            table = real_array(choose(read_variables(path), variable, "tpm"), "the TPM")
        square = table.ndim == 2 and table.shape[0] == table.shape[1]
        for labels in (states, names if square else None):
            _check_order(labels, order)
        tpm = as_tpm(table, order=order or "little", factorise=factorise)
    named = names and not square and not counts_up(names) and len(set(names)) == len(names)
    loss = independence_loss(table).max() if square and factorise else 0.0
    return LoadedTPM(tpm, tuple(names) if names and named else None, float(loss))


def read_cm(file: str | PathLike[str]) -> Floats:
    """Read a connectivity matrix, with a row for each sender. In a MAT file it is `cm`."""
    path = Path(file)
    with blaming(path):
        if is_text(path):
            return _read_matrix(path, tpm=False)[0]
        return real_array(choose(read_variables(path), None, "cm"), "the connectivity matrix")


def _read_matrix(path: Path, tpm: bool) -> tuple[Floats, Row | None, Row | None]:
    """The numbers, the columns' names and the rows' names.

    Names may themselves be numbers, so it is the shape that shows whether there are any.
    """
    layout = sniff(path)
    table = read_text(path, layout, False, dtype=str).map(str.strip, na_action="ignore")
    table = table.mask(table == "").dropna(how="all").dropna(axis=1, how="all")
    names = layout.names and [layout.names[column] for column in table.columns]
    first = [layout.rows[0][column] for column in table.columns]
    spare_row = (
        (len(table) - 1).bit_count() == 1 < len(table) - 1 if tpm else len(table) > len(first)
    )
    if names is None and (
        (spare_row and _are_names(first))
        or (not first[0] and _are_names(first[1:]))
        or (spare_row and _are_names(first[1:]) and not first[0][0].isdigit())
    ):
        names, table = first, table.iloc[1:]

    rows, columns = table.shape
    states = None
    leading = table.iloc[:, 0].fillna("").tolist()
    widths = (rows.bit_length() - 1, rows) if tpm else (rows,)
    spare_column = columns - 1 in widths and (columns not in widths or (names and not names[0]))
    worded = not any(re.match(r"[-+.\d]", cell) for cell in leading)
    if spare_column and (worded or _are_names(leading)):
        states, names, table = leading, names and names[1:], table.iloc[:, 1:]
    values = [numbers(table[column], f"column {column + 1}", layout.decimal) for column in table]
    return np.column_stack(values), names, states


def _bits(labels: Row) -> Row | None:
    """The labels as bit strings, if they name every state of some units."""
    n = len(labels).bit_length() - 1
    bits = [re.sub(r"[\s,;()\[\]'|>]", "", label).zfill(n) for label in labels]
    return bits if sorted(bits) == sorted(map(bit_string, state_table(max(n, 0)))) else None


def _are_names(cells: Row) -> bool:
    return counts_up(cells) or _bits(cells) is not None


def _check_order(labels: Row | None, order: Order | None) -> None:
    bits = labels and _bits(labels)
    if not bits:
        return
    little = list(map(bit_string, state_table(len(bits[0]))))
    if bits not in (little, sorted(little)):
        raise ValueError(f"the states are out of order: list them as {', '.join(little[:4])}...")
    if bits != little and order is None:
        raise ValueError(
            f"the states are labelled {', '.join(bits[:3])}...: give order='big' (--order big) if "
            "the first digit is the first unit, or 'little' if the last digit is"
        )
