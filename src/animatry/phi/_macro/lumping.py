"""The effective information of many groupings of one network."""

import math

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._macro.states import Table, multiply_out
from animatry.phi._subsets import Floats, Ints


@kernel
def score_groupings(tpm: Floats, group: Table, on: Table, out: Floats) -> None:
    """Put the effective information of each of these layouts in `out`.

    The TPM, state-by-node or state-by-state, is first merged into cells, one for each tally of the
    groups' active units. That serves all the groupings of one partition, which come together.
    """
    states, n = len(tpm), group.shape[1]
    squares, matrix = np.empty((4, states, states)), tpm
    rows, cells, macro = squares[0], squares[1], squares[2]
    if tpm.shape[1] != states:
        matrix = squares[3]
        for past in range(states):
            multiply_out(tpm[past], n, matrix[past])
    cell, state = np.zeros(states, np.int64), np.zeros(states, np.int64)
    sizes, strides = np.empty(n, np.int64), np.empty(n, np.int64)
    mean, m, count = np.empty(states), 0, 0
    for row in range(len(out)):
        same = row > 0
        for unit in range(n):
            same = same and group[row, unit] == group[row - 1, unit]
        if not same:
            m, count = _tally(group[row], sizes, strides, cell)
            _merge(matrix, states, cell, count, rows, cells)
        for unit in range(m):
            for active in range(sizes[unit], -1, -1):
                for lower in range(strides[unit]):
                    bit = (on[row, unit] >> active & 1) << unit
                    state[active * strides[unit] + lower] = (state[lower] if unit else 0) | bit
        _merge(cells, count, state, 1 << m, rows, macro)
        out[row] = _information(macro, 1 << m, mean)


@lean_helper
def _tally(group: Table, sizes: Ints, strides: Ints, cell: Ints) -> tuple[int, int]:
    """Find each state's cell. Returns the numbers of groups and of cells."""
    m, count = 0, 1
    for unit in range(len(group)):
        m, sizes[unit] = max(m, group[unit] + 1), 0
    for unit in range(len(group)):
        sizes[group[unit]] += 1
    for unit in range(m):
        strides[unit] = count
        count *= sizes[unit] + 1
    for unit in range(len(group)):
        for state in range(1 << unit):
            cell[state | 1 << unit] = cell[state] + strides[group[unit]]
    return m, count


@lean_helper
def _merge(matrix: Floats, size: int, classes: Ints, count: int, rows: Floats, out: Floats) -> None:
    """Sum the first `size` rows and columns by their `count` classes."""
    for merged in range(count):
        for column in range(size):
            rows[merged, column] = 0.0
        for column in range(count):
            out[merged, column] = 0.0
    for row in range(size):
        total, part = rows[classes[row]], matrix[row]
        for column in range(size):
            total[column] += part[column]
    for column in range(size):
        for merged in range(count):
            out[merged, classes[column]] += rows[merged, column]


@lean_helper
def _information(weights: Floats, states: int, mean: Floats) -> float:
    """Of the matrix whose rows are in proportion to these."""
    total = 0.0
    for future in range(states):
        mean[future] = 0.0
    for past in range(states):
        weight = 0.0
        for future in range(states):
            weight += weights[past, future]
        for future in range(states):
            chance = weights[past, future] / weight
            mean[future] += chance / states
            total += chance * math.log2(chance) / states if chance else 0.0
    for future in range(states):
        total -= mean[future] * math.log2(mean[future]) if mean[future] else 0.0
    return total if total >= 1e-13 else 0.0
