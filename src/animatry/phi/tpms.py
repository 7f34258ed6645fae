"""Transition probability matrices (TPMs): their three forms, their checks and their conversion.

The working form is state-by-node: `tpm[s, j]` is the probability that unit j is on after state
s, where s = Σ bitᵢ·2ⁱ. So the first unit changes fastest, and (1, 0, 0) is row 1.

If any unit has more than two states, it is state-by-value: `tpm[s, j, v]` is the probability that
unit j has the value v, and 0 for a value that it lacks. The first unit still changes fastest.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.signals.arrays import real_array

Floats = NDArray[np.float64]
Order = Literal["little", "big"]
Sizes = int | Sequence[int]  # How many states each unit has, or one number for them all.
Tables = ArrayLike | Sequence[ArrayLike]

# Admits tables that were saved in single precision or with six decimals.
_TOLERANCE = 5e-5
_ROUNDING = 1e-12  # What converting a table between its forms can leave behind.
# Averaging over absent inputs must leave a probability within the range of float64.
LEAST_CHANCE = 1e-280
_NEEDS_SIZES = "Units with more than two states need sizes= (--sizes), which only IIT 4.0 takes"


def as_tpm(
    table: Tables, *, order: Order = "little", factorise: bool = False, sizes: Sizes | None = None
) -> Floats:
    """Check a TPM and return it in state-by-node form, of shape (2**n, n).

    Args:
        table: State-by-node (2**n, n); state-by-state (2**n, 2**n), with a row for each present
            state; or multidimensional (2, ..., 2, n), with unit i on axis i.
        order: "little" if the first unit changes fastest along the states, "big" if the last
            does. The multidimensional form has no order.
        factorise: Accept a state-by-state table whose units are not independent given the
            present state, and keep each unit's marginals. `independence_loss` gives the cost.
        sizes: How many states each unit has. The table is then state-by-state, or a list with a
            (states, size) table for each unit. If any size is over 2, the result is state-by-value,
            of shape (states, n, the greatest size), which is also taken.
    """
    if order not in ("little", "big"):
        raise ValueError(f'order must be "little" or "big", not {order!r}')
    check_aligned(table)
    if sizes is not None:
        return _with_sizes(table, sizes, order, factorise)
    try:
        tpm = real_array(table, "the TPM")  # type: ignore[arg-type]
    except ValueError as error:
        raise ValueError(f"{error}. {_NEEDS_SIZES}" if _unit_tables(table) else error) from None
    if tpm.ndim > 2 and tpm.shape == (2,) * (tpm.ndim - 1) + (tpm.ndim - 1,):
        tpm, order = tpm.reshape(-1, tpm.ndim - 1, order="F"), "little"
    n = _count_units(tpm.shape)
    _check_probabilities(tpm)
    if tpm.shape[1] != n:
        _check_sums(tpm)
        if not factorise:
            _check_independence(tpm)
        tpm = marginalise(tpm)[:, :: 1 if order == "little" else -1]
    if order == "big":
        tpm = tpm[state_table(n)[:, ::-1] @ (1 << np.arange(n))]
    return np.array(tpm, order="C")


def check_aligned(table: Any) -> None:
    """Refuse a DataFrame that lists the same states in one order down and in another across."""
    if hasattr(table, "columns") and len(table) == len(table.columns):
        rows, columns = (list(map(str, axis)) for axis in table.axes)
        if rows != columns and sorted(rows) == sorted(columns):
            raise ValueError("the TPM's columns list the states in another order than its rows")


def stochastic(matrix: Floats) -> Floats:
    """Check a state-by-state matrix over any states, and make its rows sum to exactly 1."""
    _check_probabilities(matrix)
    _check_sums(matrix)
    return np.asarray(matrix / matrix.sum(axis=1, keepdims=True), order="C")


def _with_sizes(table: Any, given: Sizes, order: Order, factorise: bool) -> Floats:
    tables = _unit_tables(table)
    if tables is None:
        table = real_array(table, "the TPM")
    states = len(tables[0]) if tables else len(np.atleast_1d(table))
    sizes = checked_sizes(given, states)
    n, most = len(sizes), max(sizes)
    shape = [each.shape for each in tables] if tables else table.shape
    values = value_table(sizes)
    rows = np.ravel_multi_index(tuple(values.T), sizes) if order == "big" else slice(None)
    if shape == (states, states):
        _check_probabilities(table)
        _check_sums(table)
        joint = table[rows][:, rows]
        if not factorise:
            _check_independence(joint, sizes)
        tpm = marginals(joint, sizes)
    elif shape == (states, n, most):
        tpm = _stacked([table[:, unit, :size] for unit, size in enumerate(sizes)])[rows]
    elif tables and shape == [(states, size) for size in sizes]:
        tpm = _stacked(tables)[rows]
    elif most == 2 and not tables:
        return as_tpm(table, order=order, factorise=factorise)
    else:
        raise ValueError(
            f"units of sizes {list(sizes)} need a state-by-state TPM of shape {(states, states)}, "
            f"or tables of shapes {[(states, size) for size in sizes]}, and not {shape}"
        )
    return np.array(tpm if most > 2 else tpm[:, :, 1], order="C")


def _unit_tables(table: Any) -> list[Floats] | None:
    """The tables, if this is a list of them that each have more rows than there are tables."""
    try:
        tables = [real_array(each, "a table") for each in table if np.ndim(table[0]) == 2]
    except (TypeError, ValueError, LookupError):
        return None
    if tables and all(each.ndim == 2 and len(each) > len(tables) for each in tables):
        return tables
    return None


def are_parts(items: list[Any], n: int) -> bool:
    """Whether the items are the rows or the units' tables of one TPM of n units with `sizes`, and
    not a TPM each."""
    if _unit_tables(items[0]):
        return False
    shape = real_array(items[0], "the first TPM").shape
    # A row of the state-by-value form can be square too, but has only a line for each unit.
    square = len(shape) == 2 and n != shape[0] == shape[1] and len(items) > 1
    return len(shape) < 3 and not square


def _stacked(tables: list[Floats]) -> Floats:
    tpm = np.zeros((len(tables[0]), len(tables), max(each.shape[1] for each in tables)))
    for unit, each in enumerate(tables):
        _check_probabilities(each, f"unit {unit}'s table")
        _check_sums(each, f"unit {unit}'s table")
        tpm[:, unit, : each.shape[1]] = each / each.sum(axis=1, keepdims=True)
    return tpm


def multivalued(sizes: Sizes | None) -> bool:
    """Whether any unit is said to have other than two states."""
    return sizes is not None and not np.all(np.equal(sizes, 2))


def checked_sizes(sizes: Sizes, states: int) -> tuple[int, ...]:
    """A size for each unit of a network that has so many states."""
    given = real_array(sizes, "sizes")
    if given.ndim > 1 or not given.size or not all(k >= 2 and k % 1 == 0 for k in given.flat):
        raise ValueError(f"sizes must be whole numbers of states, each at least 2, not {sizes!r}")
    if not given.ndim:
        given = np.full(max(1, round(math.log(max(states, 1), given))), given)
    checked = tuple(map(int, given))
    if math.prod(checked) != states:
        raise ValueError(
            f"units of sizes {list(checked)} have {math.prod(checked)} states, but the TPM has "
            f"{states} rows"
        )
    return checked


def independence_loss(table: ArrayLike, *, sizes: Sizes | None = None) -> Floats:
    """For each row of a state-by-state TPM, the total variation distance between the next
    state's distribution and the product of its units' marginals. It is 0 for a row of zeros."""
    joint = real_array(table, "the TPM")
    states = len(joint) if joint.ndim else 0
    if joint.shape != (states, states) or states < 2 or (sizes is None and states.bit_count() != 1):
        raise ValueError(f"a state-by-state TPM has shape (2**n, 2**n), not {joint.shape}")
    sizes = checked_sizes(2 if sizes is None else sizes, states)
    for row, column in np.argwhere(~(np.isfinite(joint) & (joint >= 0))):
        raise ValueError(
            f"row {row}, column {column} of the TPM (counting from 0) is {joint[row, column]}, "
            "which is neither a probability nor a count"
        )
    totals = joint.sum(axis=1, keepdims=True)
    seen = totals[:, 0] > 0
    joint = joint[seen] / totals[seen]
    loss = np.zeros(len(seen))
    loss[seen] = np.abs(joint - state_by_state(marginals(joint, sizes), sizes)).sum(axis=1) / 2
    return loss


def possible(likelihood: Floats) -> bool:
    """Whether some row of the units' chances of their present states allows them all."""
    return bool(likelihood.prod(axis=1).max() > LEAST_CHANCE)


def leads_to(tpm: Floats, state: Sequence[int]) -> bool:
    """Whether some row of a state-by-node TPM can lead to this state."""
    return possible(np.where(state, tpm, 1 - tpm))


def influences(tpm: Floats) -> NDArray[np.bool_]:
    """`[i, j]` says whether unit j's column of a state-by-node TPM depends on unit i."""
    n = tpm.shape[1]
    halves = (tpm.reshape(-1, 2, 1 << unit, n) for unit in range(n))
    return np.array([(np.abs(h[:, 0] - h[:, 1]) > _ROUNDING).any(axis=(0, 1)) for h in halves])


def state_table(n: int) -> NDArray[np.int64]:
    """The states of n units in order, as rows of 0 and 1."""
    return np.arange(1 << n)[:, None] >> np.arange(n) & 1


def marginalise(joint: NDArray[np.number]) -> Floats:
    """Each unit's share of being on, from rows of weights over the next states."""
    bits = state_table(joint.shape[1].bit_length() - 1)
    on, off = joint @ bits, joint @ (1 - bits)
    return np.asarray(on / (on + off))


def value_table(sizes: Sequence[int]) -> NDArray[np.int64]:
    """The states of units of these sizes in order, as rows of values."""
    return np.indices(sizes[::-1], np.int64).reshape(len(sizes), math.prod(sizes))[::-1].T


def state_values(state: int, sizes: Sequence[int]) -> tuple[int, ...]:
    """One row of `value_table`."""
    values = []
    for size in sizes:
        state, value = divmod(state, size)
        values.append(value)
    return tuple(values)


def marginals(joint: NDArray[np.number], sizes: Sequence[int]) -> Floats:
    """The state-by-value TPM from rows of weights over the next states."""
    weights = weights_by_value(joint, sizes)
    return np.asarray(weights / weights.sum(axis=2, keepdims=True))


def weights_by_value(joint: NDArray[np.number], sizes: Sequence[int]) -> Floats:
    """(..., unit, value) the sums of weights over states."""
    has = _has_value(tuple(sizes))
    return (joint @ has.reshape(len(has), -1)).reshape(*joint.shape[:-1], *has.shape[1:])


@lru_cache(4)
def _has_value(sizes: tuple[int, ...]) -> Floats:
    return np.equal.outer(value_table(sizes), range(max(sizes, default=2))).astype(np.float64)


def by_value(tpm: Floats) -> Floats:
    """Either working form as state-by-value."""
    if tpm.ndim == 3:
        return tpm
    both = np.empty((*tpm.shape, 2))
    both[..., 0], both[..., 1] = 1 - tpm, tpm
    return both


def state_by_state(tpm: Floats, sizes: Sequence[int] = ()) -> Floats:
    """The distribution of the next state for each row of a TPM in either working form."""
    joint, chances = np.ones((len(tpm), 1)), by_value(tpm)
    for unit, size in enumerate(sizes or [2] * tpm.shape[1]):
        joint = np.concatenate([joint * chances[:, unit, [v]] for v in range(size)], axis=1)
    return joint


def _count_units(shape: tuple[int, ...]) -> int:
    if len(shape) == 2:
        rows, columns = shape
        n = rows.bit_length() - 1
        if n > 0 and rows == 1 << n and columns in (n, rows):
            return n
        if rows and columns.bit_length() - 1 == rows and columns.bit_count() == 1:
            raise ValueError(
                f"the TPM has shape {shape} and looks transposed: it needs a row for each of "
                f"the {columns} states and a column for each of the {rows} units"
            )
    larger = len(shape) == 3 or (len(shape) == 2 and shape[0] == shape[1] > 2)
    raise ValueError(
        f"the TPM has shape {shape}, but n units need (2**n, n), (2**n, 2**n) or (2, ..., 2, n)"
        + (f". {_NEEDS_SIZES}" if larger else "")
    )


def _check_probabilities(tpm: Floats, name: str = "the TPM") -> None:
    if tpm.min() >= 0 and tpm.max() <= 1:
        return
    row, column = np.argwhere(~((tpm >= 0) & (tpm <= 1)))[0]
    value = tpm[row, column]
    cause = "is missing (NaN)" if np.isnan(value) else f"is {value}, outside [0, 1]"
    raise ValueError(f"row {row}, column {column} of {name} (counting from 0) {cause}")


def _check_sums(joint: Floats, name: str = "the state-by-state TPM") -> None:
    sums = joint.sum(axis=1)
    wrong = np.flatnonzero(np.abs(sums - 1) > _TOLERANCE)
    if len(wrong):
        transposed = np.abs(joint.sum(axis=0) - 1).max() <= _TOLERANCE
        raise ValueError(
            f"row {wrong[0]} of {name} (counting from 0) sums to "
            f"{sums[wrong[0]]:.6g}, not 1"
            + ("; its columns sum to 1, so it looks transposed" if transposed else "")
        )


def _check_independence(joint: Floats, sizes: Sizes | None = None) -> None:
    loss = independence_loss(joint, sizes=sizes)
    row = loss.argmax()
    if loss[row] > _TOLERANCE:
        raise ValueError(
            f"the units are not independent given the present state, as IIT requires: in row "
            f"{row} of the TPM (counting from 0), assuming so loses {loss[row]:.3g} in total "
            "variation. To accept that, use as_tpm(table, factorise=True) or --factorise"
        )
