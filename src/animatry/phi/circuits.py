"""The TPM of a network that is described by its weights or by its logic gates."""

import ast
import math
from collections.abc import Callable, Mapping
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry import memory
from animatry.phi.naming import by_name, column_names, named_tpm, square_by_name
from animatry.phi.tpms import Floats, state_table
from animatry.signals.arrays import real_array

Bools = NDArray[np.bool_]
AtThreshold = Literal["off", "on", "keep", "random"]

# Each gate's output, from how many of its inputs are on and how many it has.
_GATES: dict[str, Callable[[NDArray[np.int64], int], Bools]] = {
    "AND": lambda on, inputs: on == inputs,
    "OR": lambda on, inputs: on > 0,
    "XOR": lambda on, inputs: on % 2 == 1,
    "NAND": lambda on, inputs: on < inputs,
    "NOR": lambda on, inputs: on == 0,
    "XNOR": lambda on, inputs: on % 2 == 0,
    "MAJORITY": lambda on, inputs: 2 * on > inputs,
    "COPY": lambda on, inputs: on == 1,
    "NOT": lambda on, inputs: on == 0,
}
_ONE_INPUT = ("COPY", "NOT")
_ROUNDING = 1e-12  # So that weights of 0.1 and 0.2 meet a threshold of 0.3.


def tpm_from_weights(
    weights: ArrayLike,
    thresholds: ArrayLike = 0.0,
    *,
    gain: float = math.inf,
    off: Literal[0, -1] = 0,
    at_threshold: AtThreshold = "off",
) -> Floats:
    """The state-by-node TPM of units that compare a weighted sum of their inputs with a threshold.

    Args:
        weights: `weights[i][j]` is the weight from unit i to unit j.
        thresholds: One for each unit, or one for all.
        gain: A unit is on next with probability 1 / (1 + exp(-gain × (sum - threshold))). By
            default there is no noise, and it is on if its sum exceeds its threshold.
        off: What a unit that is off sends; one that is on sends 1. The networks of Albantakis et
            al. (2023) have `off=-1` and `gain=4`.
        at_threshold: Without noise, a unit whose sum equals its threshold turns "off" or "on",
            is left to "keep" its state, or takes a "random" one.
    """
    names = column_names(weights) or column_names(getattr(weights, "T", None))
    matrix = real_array(square_by_name(weights, names), "the weights")
    levels = real_array(by_name(thresholds, names), "the thresholds")
    n = len(matrix) if matrix.ndim else 0
    if not n or matrix.shape != (n, n):
        raise ValueError(f"the weights of n units have shape (n, n), not {matrix.shape}")
    if levels.shape not in ((), (n,)):
        raise ValueError(f"give one threshold, or one for each of the {n} units")
    if not (np.isfinite(matrix).all() and np.isfinite(levels).all()):
        raise ValueError("the weights and thresholds must be finite")
    if not gain >= 0:
        raise ValueError(f"the gain must be 0 or more, not {gain}")
    if off not in (0, -1):
        raise ValueError(f"off must be 0 or -1, not {off!r}")
    if at_threshold not in (rules := get_args(AtThreshold)):
        raise ValueError(f"at_threshold must be one of {', '.join(rules)}, not {at_threshold!r}")
    if gain < math.inf and at_threshold not in ("off", "random"):
        raise ValueError("with a gain, a unit at its threshold is on half of the time")

    on = _states(n)
    excess = np.zeros(on.shape) - levels
    for sender in range(n):  # A matrix product would round differently from row to row.
        excess += np.where(on[:, sender, None], 1, off) * matrix[sender]
    if gain < math.inf:
        with np.errstate(over="ignore"):
            return named_tpm(1 / (1 + np.exp(-gain * excess)), names)
    level = np.abs(excess) <= _ROUNDING * (np.abs(matrix).sum(axis=0) + np.abs(levels))
    there: dict[str, ArrayLike] = {"off": 0, "on": 1, "keep": on, "random": 0.5}
    return named_tpm(np.where(level, there[at_threshold], excess > 0).astype(np.float64), names)


def tpm_from_gates(gates: Mapping[str, str], *, noise: ArrayLike = 0.0) -> Floats:
    """The state-by-node TPM of a logic circuit, whose units have the order and names of `gates`.

    Args:
        gates: Each unit's name and its next state, as in {"A": "OR(B, C)", "B": "AND(A, NOT(C))",
            "C": "A"}. The gates are AND, OR, XOR, NAND, NOR, XNOR, MAJORITY, COPY and NOT. A name
            alone copies that unit, and "0" and "1" are constants.
        noise: The probability that a unit does the opposite: one for each, or one for all.
    """
    if not isinstance(gates, Mapping) or not gates:
        raise ValueError('give each unit\'s name and gate, as in {"A": "NOT(B)", "B": "OR(A, B)"}')
    for name in {"0", "1", "False", "True"}.intersection(map(str, gates)):
        raise ValueError(f"a unit cannot be called {name}, which in a gate is a constant")
    slip = real_array(by_name(noise, tuple(gates)), "the noise")
    if slip.shape not in ((), (len(gates),)) or not ((slip >= 0) & (slip <= 1)).all():
        raise ValueError(f"the noise is one probability, or one for each of the {len(gates)} units")
    units = dict(zip(gates, _states(len(gates)).T, strict=True))
    columns = []
    for name, gate in gates.items():
        try:
            columns.append(_output(ast.parse(str(gate).strip(), mode="eval").body, units))
        except (SyntaxError, RecursionError, MemoryError):
            raise ValueError(f"the gate of {name} is not of the form OR(A, B): {gate!r}") from None
        except ValueError as error:
            raise ValueError(f"in the gate of {name}, {error}") from None
    return named_tpm(np.where(np.transpose(columns), 1 - slip, slip).copy(), gates)


def _output(gate: ast.expr, units: Mapping[str, Bools]) -> Bools:
    """The gate's value in each state."""
    match gate:
        case ast.Name(name) if name in units:
            return units[name]
        case ast.Name(name):
            raise ValueError(f"{name} is none of the units {', '.join(map(str, units))}")
        case ast.Constant(0 | 1 as value):
            return np.full(1 << len(units), bool(value))
        case ast.Call(ast.Name(name), inputs, []):
            if name not in _GATES:
                raise ValueError(f"{name} is none of the gates {', '.join(_GATES)}")
            if not inputs or (name in _ONE_INPUT and len(inputs) > 1):
                raise ValueError(f"{name} cannot have {len(inputs)} inputs")
            on = np.sum([_output(each, units) for each in inputs], axis=0)
            return _GATES[name](on, len(inputs))
    raise SyntaxError


def _states(n: int) -> Bools:
    memory.require(32.0 * n * 2.0 ** min(n, 200), f"a TPM of {n} units", "Use fewer units")
    return state_table(n).astype(np.bool_)
