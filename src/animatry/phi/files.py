"""Reading a TPM or a connectivity matrix."""

import json
import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.phi.matrices import read_matrix
from animatry.phi.naming import bit_string, check_order, check_unambiguous, places, state_bits
from animatry.phi.tpms import (
    Floats,
    Order,
    Sizes,
    as_tpm,
    checked_sizes,
    independence_loss,
    multivalued,
    state_table,
    stochastic,
)
from animatry.signals.arrays import real_array
from animatry.signals.formats import blaming, choose, is_json, is_text, read_text, read_variables
from animatry.signals.labels import unit_labels
from animatry.signals.tables.cells import counts_up
from animatry.signals.tables.text import Row


class LoadedTPM(NamedTuple):
    """A TPM from a file.

    Attributes:
        tpm: (2**n, n) state-by-node, with the first unit changing fastest; or state-by-value
            if any of the `sizes` that were given is over 2.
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
    sizes: Sizes | None = None,
    joint: bool = False,
) -> LoadedTPM:
    """Read a TPM in any form that `as_tpm` takes, or from a network that PyPhi saved as JSON.

    Args:
        order: As for `as_tpm`. By default "little", unless the file's labels suggest otherwise,
            which is an error.
        variable: The variable of a MAT file; by default `tpm`, or the only matrix.
        sizes: How many states each unit has, if they are not all binary. Text then holds a
            state-by-state table.
        joint: Leave a square matrix state-by-state, as `effective_information` takes it. Its units
            need not be independent, and it may have any number of states.
    """
    path = Path(file)
    if joint and multivalued(sizes):
        raise ValueError("a joint matrix has no units, so leave out sizes (--sizes)")
    with blaming(path):
        names, states, units = None, None, None
        if is_text(path):
            if variable is not None:
                raise ValueError("a text file has no variables, so leave out variable (--variable)")
            table, names, states = read_matrix(
                path, tpm=not multivalued(sizes), states=multivalued(sizes)
            )
        else:
            variables = _variables(path)
            table = real_array(choose(variables, variable, "tpm"), "the TPM")
            units = variables.get("labels") if is_json(path) else None
        square = table.ndim == 2 and table.shape[0] == table.shape[1]
        if square and names and states:
            table = table[:, places(state_bits(names) or names, state_bits(states) or states)]
        listed = [each for each in (states, names if square else None) if each]
        if sizes is not None and multivalued(sizes):
            levels = checked_sizes(sizes, len(np.atleast_1d(table)))
            check_order(_values(listed[0], len(levels)) if listed else None, order, levels)
        else:
            check_order(next(filter(None, map(state_bits, listed)), None), order)
        if joint and square:
            return LoadedTPM(_joint(table, order), None, 0.0)
        tall = table.ndim == 2 and len(table) > table.shape[1]
        if tall and len(table).bit_count() > 1 and not multivalued(sizes):
            raise ValueError(
                f"there are {len(table)} rows of numbers, but a TPM has one for each of 2**n "
                "states. For a recording, use read_recording (--recording)"
            )
        tpm = as_tpm(table, order=order or "little", factorise=factorise, sizes=sizes)
        if names and not square and not counts_up(names) and len(set(names)) == len(names):
            units = np.array(names)
        labelled = None if units is None else unit_labels(units, tpm.shape[1])
    loss = 0.0
    if square and factorise:
        levels = checked_sizes(2 if sizes is None else sizes, len(table))
        loss = independence_loss(table, sizes=levels[:: -1 if order == "big" else 1]).max()
    return LoadedTPM(tpm, labelled, float(loss))


def read_cm(file: str | PathLike[str], labels: Sequence[str] | None = None) -> Floats:
    """Read a connectivity matrix, with a row for each sender. In MAT and JSON it is `cm`.

    Args:
        labels: The TPM's units. If the file names them, its rows and columns are put in this order.
    """
    path = Path(file)
    with blaming(path):
        if is_text(path):
            cm, receivers, senders = read_matrix(path, tpm=False)
        else:
            variables = _variables(path)
            found = choose(variables, "cm" if is_json(path) else None, "cm")
            cm, senders = real_array(found, "the connectivity matrix"), None
            receivers = list(map(str, variables.get("labels", ()))) if is_json(path) else None
        names = receivers or senders
        if not names or cm.shape != (len(names),) * 2:
            return cm
        if labels is None:
            check_unambiguous(names, senders or names, unit_labels(None, len(cm)))
            return cm
        units = places(names, labels)
        return cm[places(senders or names, names)][np.ix_(units, units)]


def read_weights(file: str | PathLike[str]) -> tuple[Floats, tuple[str, ...]]:
    """Weights that are laid out as a connectivity matrix is, and the names of their units."""
    path, names = Path(file), None
    with blaming(path):
        if is_text(path):
            _, receivers, senders = read_matrix(path, tpm=False)
            names = receivers or senders
    weights = read_cm(path, names)
    with blaming(path):
        if weights.ndim != 2 or weights.shape[0] != weights.shape[1]:
            raise ValueError(f"the weights of n units have shape (n, n), not {weights.shape}")
        return weights, unit_labels(names if names and not counts_up(names) else None, len(weights))


def cm_beside_tpm(file: Path) -> Floats | None:
    """The connectivity matrix of a PyPhi network, if the file is one and has one."""
    return _variables(file).get("cm") if is_json(file) else None


def _joint(matrix: Floats, order: Order | None) -> Floats:
    if order is None:
        return stochastic(matrix)
    if len(matrix).bit_count() != 1:
        raise ValueError(f"{len(matrix)} states are not those of binary units, so have no order")
    rows = np.arange(len(matrix))
    if order != "little":
        bits = as_tpm(state_table(len(matrix).bit_length() - 1), order=order)
        rows = bits.astype(np.int64) @ (1 << np.arange(bits.shape[1]))
    return stochastic(matrix)[np.ix_(rows, rows)]


def _variables(path: Path) -> dict[str, NDArray[Any]]:
    return _pyphi_network(read_text(path)) if is_json(path) else read_variables(path)


def _pyphi_network(text: str) -> dict[str, NDArray[Any]]:
    try:
        network = json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"this is not a whole JSON file ({error})") from None
    if not isinstance(network, dict) or "tpm" not in network:
        raise ValueError('JSON is read only as a PyPhi network: an object with a "tpm"')
    network.setdefault("labels", network.get("node_labels"))
    found = {}
    for name in ("tpm", "cm", "labels"):
        value = network.get(name)
        if isinstance(value, dict):  # An object, with its contents under the same name.
            value = value.get(name, value)
        if value is not None:
            found[name] = np.ravel(value) if name == "labels" else real_array(value, f'"{name}"')
    return found


def _values(labels: Row, n: int) -> Row | None:
    """The labels as states of n units, if they give a number for each unit."""
    states = []
    for label in () if counts_up(labels) else labels:
        numbers = re.findall(r"\d+", label)
        states.append(list(numbers[0].zfill(n)) if len(numbers) == 1 < n else numbers)
    return [bit_string(map(int, s)) for s in states] if {*map(len, states)} == {n} else None
