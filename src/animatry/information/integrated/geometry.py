"""Φ_G: how far a system is from the nearest one whose parts do not influence each other.

Write the past as Fξ, with ξ white, and the present as Bξ plus noise of covariance E. A model A′
that keeps the parts apart misses Zξ of the present, where Z = B − A′F. Φ_G is the least value of
½ ln(det(E + ZZᵀ) / det E) (Oizumi, Tsuchiya and Amari 2016).
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from animatry.information.integrated.lapack import (
    LEFT,
    PLAIN,
    RIGHT,
    TURNED,
    Matrix,
    divide,
    dot,
    factor,
    gram,
    half_log_det,
    multiply,
    scratch,
)
from animatry.lanes.cache import kernel, lean_helper

Places = NDArray[np.intp]

_SETTLED = 1e-12  # nats gained in a sweep
_CRAWL = 1e-2
_MEMORY = 16
_RIDGE = 1e-10
_SWEEPS = 300
_ROUNDS = 50


def least_residual(
    root: Matrix, noise: Matrix, order: Places, edges: Places, rounds: int = _ROUNDS
) -> tuple[float, int]:
    """The least ½ ln det(E + ZZᵀ) that descent finds, and the number of steps that it took.

    Args:
        root: The Cholesky factor of the past and the present together.
        order: The channels, with each part's together.
        edges: Where the parts begin in that order, and then n.
        rounds: How often quasi-Newton steps may take over from sweeps that have not settled.
    """
    n = len(order)
    past, missed = root[order, :n], root[n + order, :n]
    noise = noise.take(order, 0).take(order, 1)
    value, steps = _sweeps(past, missed, noise, edges, True)
    sweeps = steps
    for _ in range(rounds):
        if sweeps < _SWEEPS:
            break
        missed, leaps = _quasi_newton(past, missed, noise, edges)
        value, sweeps = _sweeps(past, missed, noise, edges, False)
        steps += leaps + sweeps
    return value, steps


@kernel
def _sweeps(
    past: Matrix, missed: Matrix, noise: Matrix, edges: Places, fresh: bool
) -> tuple[float, int]:
    """Refit each part in turn, given the others' residuals, which never raises the determinant.

    Once sweeps gain little, each starts from Anderson's extrapolation of those before. One that
    gains nothing so is undone, and only a plain sweep can end the descent.

    Args:
        missed: Z, which is changed in place. If `fresh` it is B, and each part is first fitted
            alone.
    """
    n = len(past)
    stack, work, members = scratch(2 * n), scratch(2 * n + _MEMORY), np.empty(2 * n, np.intp)
    ends, steps = np.empty((_MEMORY, n * n)), np.empty((_MEMORY, n * n))
    products, z, begun = np.empty((_MEMORY, _MEMORY)), missed.reshape(n * n), np.empty(n * n)
    best, value, sweep, held = np.inf, np.inf, 0, 0
    for sweep in range(0 if fresh else 1, _SWEEPS + 1):
        if held > 1:
            _extrapolate(z, ends[: min(held, _MEMORY)], products, work)
        _copy(begun, z)
        for part in range(len(edges) - 1):
            start, stop = edges[part], edges[part + 1]
            others = 0
            for channel in range(n if sweep else 0):
                if not start <= channel < stop:
                    members[others] = channel
                    others += 1
            value = _refit(past, missed, noise, members[:others], start, stop, stack, work)
        gain = best - value
        if gain >= _SETTLED:
            best = value if sweep else np.inf
            if held or gain < _CRAWL:
                _remember(z, begun, held, ends, steps, products)
                held += 1
        elif held > 1:
            _copy(z, ends[(held - 1) % _MEMORY])
            held = 0
        else:
            return value, sweep
    return best, sweep


@lean_helper
def _remember(
    z: Matrix, begun: Matrix, held: int, ends: Matrix, steps: Matrix, products: Matrix
) -> None:
    """Note where a sweep ended, its step, and that step's products with the others."""
    slot = held % _MEMORY
    for i in range(len(z)):
        ends[slot, i], steps[slot, i] = z[i], z[i] - begun[i]
    for other in range(min(held + 1, _MEMORY)):
        products[slot, other] = products[other, slot] = dot(steps[slot], steps[other])


@lean_helper
def _extrapolate(z: Matrix, ends: Matrix, products: Matrix, work: Matrix) -> None:
    """Mix the sweeps' ends with the weights, summing to 1, that would best cancel their steps."""
    k = len(ends)
    lower, weights = work[:k, :k], work[:k, k : k + 1]
    for j in range(k):
        for i in range(j, k):
            lower[i, j] = products[i, j]
        lower[j, j] *= 1 + _RIDGE
        weights[j, 0] = 1.0
    factor(lower)
    divide(weights, lower, LEFT, PLAIN)
    divide(weights, lower, LEFT, TURNED)
    total = 0.0
    for j in range(k):
        total += weights[j, 0]
    _copy(z, ends[0])
    for j in range(1, k):
        weight = weights[j, 0] / total
        for i in range(len(z)):
            z[i] += weight * (ends[j, i] - ends[0, i])


@lean_helper
def _copy(out: Matrix, values: Matrix) -> None:
    for i in range(len(out)):
        out[i] = values[i]


@lean_helper
def _refit(
    past: Matrix,
    missed: Matrix,
    noise: Matrix,
    others: Places,
    start: int,
    stop: int,
    stack: Matrix,
    work: Matrix,
) -> float:
    """Regress one part's residual on the others' and on its own past, and take the past's share
    out of it. Returns half the log determinant of those residuals' new covariance."""
    n, k, m = len(past), len(others), stop - start
    rows, joint = stack[: k + 2 * m, :n], work[: k + 2 * m, : k + 2 * m]
    for j in range(n):
        for i in range(k):
            rows[i, j] = missed[np.uintp(others[i]), j]
        for i in range(m):
            rows[np.uintp(k + i), j] = past[np.uintp(start + i), j]
            rows[np.uintp(k + m + i), j] = missed[np.uintp(start + i), j]
    gram(joint, 0.0, rows)
    for j in range(k):
        row = noise[others[j]]
        for i in range(np.uintp(j), np.uintp(k)):
            joint[i, j] += row[np.uintp(others[i])]
        for i in range(m):
            joint[np.uintp(k + m + i), j] += row[np.uintp(start + i)]
    own = joint[k + m :, k + m :]
    for j in range(m):
        for i in range(np.uintp(j), np.uintp(m)):
            own[i, j] += noise[start:stop, start:stop][j, i]
    factor(joint)
    change = joint[k + m :, k : k + m]
    divide(change, joint[k : k + m, k : k + m], RIGHT, PLAIN)
    multiply(rows[k + m :], 1.0, -1.0, change, rows[k : k + m], PLAIN)
    for i in range(m):
        for j in range(n):
            missed[np.uintp(start + i), j] = rows[np.uintp(k + m + i), j]
    return half_log_det(joint[:k, :k]) + half_log_det(own)


def _quasi_newton(past: Matrix, missed: Matrix, noise: Matrix, edges: Places) -> tuple[Matrix, int]:
    """A better Z, where sweeps crawl, in coordinates that give each part alone unit curvature."""
    from scipy.linalg import block_diag, cho_factor, cho_solve
    from scipy.optimize import minimize

    parts = [slice(*pair) for pair in pairwise(edges)]
    precision = np.linalg.inv(noise + missed @ missed.T)
    left = block_diag(*(np.linalg.inv(np.linalg.cholesky(precision[p, p])).T for p in parts))
    right = np.vstack([np.linalg.qr(past[p].T).Q.T for p in parts])
    free = block_diag(*(np.ones((size, size)) for size in np.diff(edges))) > 0

    def moved(step: NDArray[np.float64]) -> Matrix:
        change = np.zeros_like(noise)
        change[free] = step
        return np.asarray(missed - left @ change @ right)

    def residual(step: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        z = moved(step)
        lower = cho_factor(noise + z @ z.T, check_finite=False)
        gradient = -left.T @ cho_solve(lower, z, check_finite=False) @ right.T
        return np.log(lower[0].diagonal()).sum(), gradient[free]

    options = {"maxcor": 30, "maxiter": 2000, "ftol": 1e-16, "gtol": 1e-10}
    best = minimize(residual, np.zeros(free.sum()), jac=True, method="L-BFGS-B", options=options)
    return moved(best.x), best.nfev
