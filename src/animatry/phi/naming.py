"""Names of units and states, in a file or a pandas table, and the order that they imply."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from animatry.phi.tpms import Floats, Order, check_aligned, state_table, value_table
from animatry.signals.labels import Nodes, select, unit_labels
from animatry.signals.tables.cells import counts_up

Names = tuple[str, ...]
_OFF_ON = re.compile(
    r"(?i)(0|-1|off|f|false|l|low|n|no|down|-) (\+?1|on|t|true|h|high|y|yes|up|\+)"
)
_PARTS = (r"[^\W\d_]+|\d", r"[^\s,;()\[\]]+", r"\S")  # Ways to split a state into its units.


class NamedTPM(np.ndarray):
    """A state-by-node TPM that knows its units' `labels`. Arrays made from it do not, since their
    units may be others."""

    labels: Names | None = None

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __reduce__(self) -> Any:
        return named_tpm, (np.asarray(self), self.labels)


def named_tpm(tpm: Floats, labels: Iterable[object] | None) -> Floats:
    if labels is None:
        return tpm
    named = tpm.view(NamedTPM)
    named.labels = tuple(map(str, labels))
    return named


def given_names(tpm: Any, labels: Iterable[object] | None) -> Names | None:
    """The labels, or else the names that the TPM has for its units, if any."""
    own = tpm.labels if isinstance(tpm, NamedTPM) else None
    if hasattr(tpm, "columns") and len(tpm) == 2 ** len(tpm.columns):
        own = column_names(tpm)
    if labels is None:
        return own
    names = tuple(map(str, labels))
    if own and own != names and sorted(own) == sorted(names):
        raise ValueError(f"the TPM has its units in the order {list(own)}, not {list(names)}")
    return names


def column_names(table: Any) -> Names | None:
    """Those of a DataFrame's columns or a Series' entries, unless they are only numbered."""
    return _words(table.axes[-1]) if hasattr(table, "iloc") else None


def by_name(values: Any, names: Names | None) -> Any:
    """A Series or a DataFrame's columns, or a list of those, in the order of the units' names.
    Anything else is left as it is."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "iloc"):
        return [by_name(each, names) for each in values]
    if not (given := column_names(values)):
        return values
    if names is None:
        check_unambiguous(given, unit_labels(None, len(given)))
        return values
    return values.take(places(given, names), axis=values.ndim - 1)


def square_by_name(matrix: Any, names: Names | None) -> Any:
    """The same for a DataFrame that has a row and a column for each unit."""
    if not hasattr(matrix, "columns") or len(matrix) != len(matrix.columns):
        return matrix
    senders = _words(matrix.index)
    if not (receivers := column_names(matrix) or senders):
        return matrix
    if names is None:
        check_unambiguous(receivers, senders or receivers, unit_labels(None, len(matrix)))
    units = places(receivers, names or receivers)
    return matrix.iloc[places(senders or receivers, receivers)].iloc[units, units]


def check_unambiguous(names: Sequence[str], *others: Sequence[str]) -> None:
    """For the names in a table that goes with a TPM whose units have none."""
    for other in map(list, others):
        if other != list(names) and sorted(other) == sorted(names):
            raise ValueError(
                f"the units may be in the order {list(names)} or {other}: name them in the "
                "TPM's header, or give labels="
            )


def check_states(tpm: Any) -> None:
    """Refuse a DataFrame whose states are labelled in another order than it would be read in."""
    if not hasattr(tpm, "columns"):
        return
    check_aligned(tpm)
    for axis in tpm.axes if len(tpm) == len(tpm.columns) else tpm.axes[:1]:
        try:
            check_order(state_bits(list(map(str, axis))), None)
        except ValueError as error:
            raise ValueError(f"{error}. Convert the table with as_tpm") from None


def units_named(wanted: Nodes, labels: Names) -> tuple[int, ...]:
    """The units that are given by number or label, as in (0, 2), ["A", "C"], "A,C" or "AC"."""
    if isinstance(wanted, str) and wanted not in labels:
        letters = set(wanted) <= set(labels)
        wanted = list(wanted) if letters else re.split(r"\s*,\s*", wanted.strip())
    return select(wanted, labels, "unit")


def _words(axis: Any) -> Names | None:
    names = tuple(axis)
    worded = all(isinstance(name, str) for name in names) and not counts_up(names)
    return names if worded and len(set(names)) == len(names) else None


def bit_string(state: Iterable[int]) -> str:
    """A state as text, with the first unit first."""
    values = list(map(str, state))
    return ("," if any(len(value) > 1 for value in values) else "").join(values)


def places(given: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """Where each wanted label is. Labels that have nothing to do with those keep their order."""
    have, want = ([str(label).casefold() for label in labels] for labels in (given, wanted))
    if len(set(have)) < len(have):
        have, want = list(given), list(wanted)
    if sorted(have) == sorted(set(want)):
        return [have.index(label) for label in want]
    if any(label in want and want[at : at + 1] != [label] for at, label in enumerate(have)):
        raise ValueError(f"the labels {list(given)} do not match {list(wanted)}")
    return list(range(len(have)))


def state_bits(labels: list[str]) -> list[str] | None:
    """The labels as bit strings, if they name every state of some units, in whatever words."""
    n = len(labels).bit_length() - 1
    for pattern in _PARTS if n > 0 and not counts_up(labels) else ():
        parts = [re.findall(pattern, s.zfill(n) if s.isdigit() else s) for s in labels]
        units = [unit for unit in zip(*parts, strict=False) if len(set(unit)) > 1]
        if [len(set(unit)) for unit in units] == [2] * n:
            bits = list(map(bit_string, zip(*map(_on, units), strict=True)))
            if len(set(bits)) == len(bits):
                return bits
    return None


def _on(words: Sequence[str]) -> list[int]:
    """Unless the words say otherwise, a unit is off in the first state."""
    backwards = any(_OFF_ON.fullmatch(f"{word} {words[0]}") for word in set(words))
    return [int((word != words[0]) != backwards) for word in words]


def check_order(bits: list[str] | None, order: Order | None, sizes: Sequence[int] = ()) -> None:
    if not bits:
        return
    states = (value_table(sizes) if sizes else state_table(len(bits[0]))).tolist()
    little = list(map(bit_string, states))
    backwards = [bit_string(state[::-1]) for state in states]
    if bits not in (little, backwards, list(map(bit_string, sorted(states)))):
        raise ValueError(f"the states are out of order: list them as {', '.join(little[:4])}...")
    if bits != little and order is None:
        raise ValueError(
            f"the states run {', '.join(bits[:3])}...: give order='big' (--order big) if "
            "the first digit is the first unit, or 'little' if the last digit is"
        )
