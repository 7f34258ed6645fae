"""Mismatched decoding: how much of the past can be read by one who takes the parts as separate.

With each part whitened by its own residual, let K be the covariance of the parts' predictions and
S that of the present. Φ* is I less the greatest value of

    Ĩ(β) = ½ [ln det(Id + βK) + β tr(S (Id + βK)⁻¹) − βn]        (Oizumi et al. 2016).

One Cholesky factor gives Ĩ, its slope and its curvature at one β. The curvature is a sum of
positive terms in (1 + βλ)⁻² and (1 + βλ)⁻³, so it falls as β rises, and no faster than β⁻³. That
bounds the greatest value on both sides, which is usually enough to rule a partition out.
"""

import numpy as np
from numpy.typing import NDArray

from animatry.information.integrated.lapack import (
    LEFT,
    PLAIN,
    RIGHT,
    TURNED,
    Matrix,
    divide,
    factor,
    gather,
    gram,
    half_log_det,
    invert,
    multiply,
    scratch,
)
from animatry.lanes.cache import helper, kernel, lean_helper

Places = NDArray[np.intp]

_NO_MEMORY = 1e-13  # Ĩ is of the order of the trace of K.


def bounds(found: Matrix, betas: NDArray[np.float64] | float) -> Matrix:
    """From `derivatives`, a lower and an upper bound on the greatest Ĩ, and a better β.

    The better β lies between the one given and the best, so repeating closes the bounds.
    """
    value, slope, bend = found.T
    # Only rounding can leave no bend, where K is all but 0 and so is Ĩ.
    step = np.divide(slope, bend, out=np.zeros(len(bend)), where=bend > 0)
    root = np.sqrt(np.maximum(1 - 2 * step, 0))
    steady, falling = slope * step / 2, np.where(root > 0, bend * (1 - root) ** 2 / 2, np.inf)
    better = betas * np.maximum(1 + step, 1) / np.maximum(root, 1)
    low, high = value + np.minimum(steady, falling), value + np.maximum(steady, falling)
    return np.column_stack([low, high, better])


@kernel
def derivatives(joint: Matrix, orders: Places, edges: Places, betas: NDArray[np.float64]) -> Matrix:
    """For each partition Ĩ, its slope and its bend (minus its curvature), against a factor on β.

    Args:
        joint: The correlations of the past and the present, (2n, 2n).
        orders: For each partition, the channels, with each part's together.
        edges: For each, where the parts begin in that order, and then n.
    """
    n = len(joint) // 2
    work, predicted, present, spare = scratch(2 * n), scratch(n), scratch(n), scratch(n)
    found = np.empty((len(orders), 3))
    for row in range(len(orders)):
        _whiten(joint, orders[row], edges[row], predicted, present, work, spare)
        found[row, 0], found[row, 1], found[row, 2] = _derivatives(
            predicted, present, edges[row], betas[row], work[:n, :n], spare
        )
    return found


@helper
def _whiten(
    joint: Matrix,
    order: Places,
    edges: Places,
    predicted: Matrix,
    present: Matrix,
    work: Matrix,
    spare: Matrix,
) -> None:
    """Fill the lower triangle of K, and the blocks of S that lie below the diagonal ones."""
    n = len(order)
    columns = np.empty(2 * n, np.intp)
    for i in range(n):
        columns[i] = n + order[i]
    gather(present, joint, columns[:n])
    gather(predicted, joint, order)
    for part in range(len(edges) - 1):
        start, stop = edges[part], edges[part + 1]
        m = stop - start
        for i in range(m):
            columns[i], columns[m + i] = order[start + i], n + order[start + i]
        own = work[: 2 * m, : 2 * m]
        gather(own, joint, columns[: 2 * m])
        factor(own)
        past, gain, residual = own[:m, :m], own[m:, :m], own[m:, m:]
        divide(gain, residual, LEFT, PLAIN)
        gram(predicted[start:stop, start:stop], 0.0, gain)

        divide(present[start:stop, :start], residual, LEFT, PLAIN)
        strip = spare[:m, :start]
        _copy(strip, predicted[start:stop, :start])
        divide(strip, past, LEFT, PLAIN)
        multiply(predicted[start:stop, :start], 0.0, 1.0, gain, strip, PLAIN)

        divide(present[stop:, start:stop], residual, RIGHT, TURNED)
        strip = spare[: n - stop, :m]
        _copy(strip, predicted[stop:, start:stop])
        divide(strip, past, RIGHT, TURNED)
        multiply(predicted[stop:, start:stop], 0.0, 1.0, strip, gain, TURNED)


@lean_helper
def _copy(out: Matrix, block: Matrix) -> None:
    for j in range(block.shape[1]):
        for i in range(block.shape[0]):
            out[i, j] = block[i, j]


@lean_helper
def _derivatives(
    predicted: Matrix, present: Matrix, edges: Places, beta: float, r: Matrix, spare: Matrix
) -> tuple[float, float, float]:
    """With R = (Id + βK)⁻¹, everything is a trace of a power of R, alone or with Δ = S − Id − K.

    Δ is 0 within each part. It overwrites S, and R² overwrites K.
    """
    n, memory = len(r), 0.0
    for j in range(np.uintp(n)):
        for i in range(j, np.uintp(n)):
            r[i, j] = beta * predicted[i, j]
        r[j, j] += 1.0
        memory += predicted[j, j]
    if memory < _NO_MEMORY:
        return 0.0, 0.0, 0.0
    for part in range(1, len(edges) - 1):
        for j in range(edges[part]):
            for i in range(np.uintp(edges[part]), np.uintp(edges[part + 1])):
                present[i, j] -= predicted[i, j]
    factor(r)
    value = half_log_det(r)
    invert(r)
    square = predicted
    multiply(square, 0.0, 1.0, r, r, TURNED)

    r1 = r2 = r3 = delta1 = delta2 = delta3 = 0.0
    for j in range(np.uintp(n)):
        r1, r2 = r1 + r[j, j], r2 + square[j, j]
        for i in range(j):
            r3 += 2 * r[i, j] * square[i, j]
        r3 += r[j, j] * square[j, j]
    for part in range(1, len(edges) - 1):
        start, stop = edges[part], edges[part + 1]
        cube = spare[start:stop, :start]
        multiply(cube, 0.0, 1.0, r[start:stop], square[:, :start], PLAIN)
        for j in range(start):
            for i in range(np.uintp(start), np.uintp(stop)):
                delta1 += present[i, j] * r[i, j]
                delta2 += present[i, j] * square[i, j]
                delta3 += present[i, j] * spare[i, j]

    extra = beta - 1
    value += beta * delta1 + extra * (r1 - n) / 2
    slope = beta * delta2 + extra * (r2 - n) / 2
    bend = (n - r2) / 2 + extra * (r2 - r3) + 2 * beta * (delta2 - delta3)
    return value, slope, bend
