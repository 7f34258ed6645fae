"""Transition probability matrices (TPMs): their three forms, their checks and their conversion.

The working form is state-by-node: `tpm[s, j]` is the probability that unit j is on after state
s, where s = Σ bitᵢ·2ⁱ. So the first unit changes fastest, and (1, 0, 0) is row 1.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.signals.arrays import real_array

Floats = NDArray[np.float64]
Order = Literal["little", "big"]

# Admits tables that were saved in single precision or with six decimals.
_TOLERANCE = 5e-5
_ROUNDING = 1e-12  # What converting a table between its forms can leave behind.
# Averaging over absent inputs must leave a probability within the range of float64.
_LEAST_CHANCE = 1e-280


def as_tpm(table: ArrayLike, *, order: Order = "little", factorise: bool = False) -> Floats:
    """Check a TPM and return it in state-by-node form, of shape (2**n, n).

    Args:
        table: State-by-node (2**n, n); state-by-state (2**n, 2**n), with a row for each present
            state; or multidimensional (2, ..., 2, n), with unit i on axis i.
        order: "little" if the first unit changes fastest along the states, "big" if the last
            does. The multidimensional form has no order.
        factorise: Accept a state-by-state table whose units are not independent given the
            present state, and keep each unit's marginals. `independence_loss` gives the cost.
    """
    if order not in ("little", "big"):
        raise ValueError(f'order must be "little" or "big", not {order!r}')
    tpm = real_array(table, "the TPM")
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


def stochastic(matrix: Floats) -> Floats:
    """Check a state-by-state matrix over any states, and make its rows sum to exactly 1."""
    _check_probabilities(matrix)
    _check_sums(matrix)
    return np.asarray(matrix / matrix.sum(axis=1, keepdims=True), order="C")


def independence_loss(table: ArrayLike) -> Floats:
    """For each row of a state-by-state TPM, the total variation distance between the next
    state's distribution and the product of its units' marginals. It is 0 for a row of zeros."""
    joint = real_array(table, "the TPM")
    states = len(joint) if joint.ndim else 0
    if joint.shape != (states, states) or states < 2 or states.bit_count() != 1:
        raise ValueError(f"a state-by-state TPM has shape (2**n, 2**n), not {joint.shape}")
    for row, column in np.argwhere(~(np.isfinite(joint) & (joint >= 0))):
        raise ValueError(
            f"row {row}, column {column} of the TPM (counting from 0) is {joint[row, column]}, "
            "which is neither a probability nor a count"
        )
    totals = joint.sum(axis=1, keepdims=True)
    seen = totals[:, 0] > 0
    joint = joint[seen] / totals[seen]
    loss = np.zeros(len(seen))
    loss[seen] = np.abs(joint - state_by_state(marginalise(joint))).sum(axis=1) / 2
    return loss


def possible(likelihood: Floats) -> bool:
    """Whether some row of the units' chances of their present states allows them all."""
    return bool(likelihood.prod(axis=1).max() > _LEAST_CHANCE)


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


def state_by_state(tpm: Floats) -> Floats:
    """The distribution of the next state for each row of a state-by-node TPM."""
    joint = np.ones((len(tpm), 1))
    for on in tpm.T[:, :, None]:
        joint = np.concatenate([joint * (1 - on), joint * on], axis=1)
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
    raise ValueError(
        f"the TPM has shape {shape}, but n units need (2**n, n), (2**n, 2**n) or (2, ..., 2, n)"
    )


def _check_probabilities(tpm: Floats) -> None:
    if tpm.min() >= 0 and tpm.max() <= 1:
        return
    row, column = np.argwhere(~((tpm >= 0) & (tpm <= 1)))[0]
    value = tpm[row, column]
    cause = "is missing (NaN)" if np.isnan(value) else f"is {value}, outside [0, 1]"
    raise ValueError(f"row {row}, column {column} of the TPM (counting from 0) {cause}")


def _check_sums(joint: Floats) -> None:
    sums = joint.sum(axis=1)
    wrong = np.flatnonzero(np.abs(sums - 1) > _TOLERANCE)
    if len(wrong):
        transposed = np.abs(joint.sum(axis=0) - 1).max() <= _TOLERANCE
        raise ValueError(
            f"row {wrong[0]} of the state-by-state TPM (counting from 0) sums to "
            f"{sums[wrong[0]]:.6g}, not 1"
            + ("; its columns sum to 1, so it looks transposed" if transposed else "")
        )


def _check_independence(joint: Floats) -> None:
    loss = independence_loss(joint)
    row = loss.argmax()
    if loss[row] > _TOLERANCE:
        raise ValueError(
            f"the units are not independent given the present state, as IIT requires: in row "
            f"{row} of the TPM (counting from 0), assuming so loses {loss[row]:.3g} in total "
            "variation. To accept that, use as_tpm(table, factorise=True) or --factorise"
        )
