"""Gaussian integration in plain NumPy, straight from the definitions, and systems to try it on."""

from functools import cache
from itertools import combinations

import numpy as np
from scipy.linalg import solve_discrete_lyapunov
from scipy.optimize import brentq


def modular(n, seed, between=0.2):
    """The stationary joint covariance of two random modules with correlated noise."""
    rng = np.random.default_rng(seed)
    module = np.arange(n) < n // 2
    coupling = rng.normal(size=(n, n)) * np.where(module[:, None] == module, 1, between)
    coupling *= 0.9 / abs(np.linalg.eigvals(coupling)).max()
    mixing = rng.normal(size=(n, 2 * n))
    own = solve_discrete_lyapunov(coupling, mixing @ mixing.T / n)
    own = (own + own.T) / 2
    return np.block([[own, own @ coupling.T], [coupling @ own, own]])


def simulated(n, samples, seed):
    """A ring of channels that each remember themselves and follow the one before."""
    series = np.random.default_rng(seed).normal(size=(samples, n))
    for t in range(1, samples):
        series[t] += 0.5 * series[t - 1] + 0.3 * np.roll(series[t - 1], 1)
    return series


def blocks(joint):
    n = len(joint) // 2
    return joint[:n, :n], joint[:n, n:], joint[n:, n:]


def entropy(joint, past=(), present=()):
    columns = [*past, *(len(joint) // 2 + channel for channel in present)]
    return np.linalg.slogdet(joint[np.ix_(columns, columns)])[1] / 2


def lagged(joint, past, present):
    return entropy(joint, past) + entropy(joint, (), present) - entropy(joint, past, present)


def information(joint):
    return lagged(joint, range(len(joint) // 2), range(len(joint) // 2))


def regression(joint, parts):
    """The block-diagonal coefficients and residual covariance of each part on its own past."""
    past, cross, present = blocks(joint)
    coefficients, residual = np.zeros_like(past), np.zeros_like(past)
    for part in parts:
        own = np.ix_(part, part)
        coefficients[own] = np.linalg.solve(past[own], cross[own]).T
        residual[own] = present[own] - coefficients[own] @ cross[own]
    return coefficients, residual


def mi(joint, parts):
    return sum(entropy(joint, part, part) for part in parts) - np.linalg.slogdet(joint)[1] / 2


def si(joint, parts):
    apart, together = (regression(joint, p)[1] for p in (parts, [range(len(joint) // 2)]))
    return (np.linalg.slogdet(apart)[1] - np.linalg.slogdet(together)[1]) / 2


def wms(joint, parts):
    return information(joint) - sum(lagged(joint, part, part) for part in parts)


def phi_r(joint, parts):
    return wms(joint, parts) + min(lagged(joint, a, b) for a in parts for b in parts)


def phi_star(joint, parts):
    past, _, present = blocks(joint)
    coefficients, residual = regression(joint, parts)
    white = np.linalg.inv(np.linalg.cholesky(residual))
    gain = white @ coefficients
    values, vectors = np.linalg.eigh(gain @ past @ gain.T)
    values, turned = np.maximum(values, 0), vectors.T @ white
    spread = (turned @ present * turned).sum(axis=1)

    def slope(beta):
        return (values / (1 + beta * values) + spread / (1 + beta * values) ** 2 - 1).sum()

    most = 2.0
    while slope(most) > 0:
        most *= 2
    beta = brentq(slope, 0, most, xtol=1e-14)
    decoded = np.log1p(beta * values) + beta * spread / (1 + beta * values) - beta
    return information(joint) - decoded.sum() / 2


def phi_g(joint, parts, sweeps=100_000):
    n = len(joint) // 2
    eye, model, before = np.eye(2 * n), regression(joint, parts)[0], np.inf
    floor = np.linalg.slogdet(regression(joint, [range(n)])[1])[1]
    for _ in range(sweeps):
        for part in map(list, parts):
            residuals = np.delete(np.hstack([-model, np.eye(n)]), part, axis=0)
            given = np.vstack([eye[part], residuals])
            fit = np.linalg.solve(given @ joint @ given.T, given @ joint[:, n:][:, part])
            model[np.ix_(part, part)] = fit[: len(part)].T
        residuals = np.hstack([-model, np.eye(n)])
        value = (np.linalg.slogdet(residuals @ joint @ residuals.T)[1] - floor) / 2
        if before - value < 1e-12:
            break
        before = value
    return value


MEASURES = {one.__name__: one for one in (mi, si, wms, phi_r, phi_star, phi_g)}


def across(measure, joint):
    """The measure as a function of one side of a cut, a frozenset."""
    every = frozenset(range(len(joint) // 2))
    return cache(lambda side: MEASURES[measure](joint, [sorted(side), sorted(every - side)]))


def exhaustive(f, n):
    sides = (frozenset(s) for size in range(1, n) for s in combinations(range(1, n), size))
    return min(sides, key=f)


def queyranne(f, n):
    groups, candidates = [frozenset([channel]) for channel in range(n)], []
    while len(groups) > 1:
        order, waiting = groups[:1], groups[1:]
        while len(waiting) > 1:
            placed = frozenset().union(*order)
            order.append(min(waiting, key=lambda group: f(placed | group) - f(group)))
            waiting.remove(order[-1])
        candidates += waiting
        groups = [*order[:-1], order[-1] | waiting[0]]
    return min(candidates, key=f)
