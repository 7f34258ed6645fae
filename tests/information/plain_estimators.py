"""The estimators straight from their definitions, in nats, for (rows, columns) arrays."""

from collections import Counter

import numpy as np
from scipy.special import digamma


def counted_entropy(rows, corrected=False):
    shares = np.array(list(Counter(map(tuple, rows.tolist())).values())) / len(rows)
    return -(shares * np.log(shares)).sum() + corrected * (len(shares) - 1) / (2 * len(rows))


def gaussian_entropy(rows):
    if not rows.shape[1]:
        return 0.0
    return np.linalg.slogdet(2 * np.pi * np.e * np.atleast_2d(np.cov(rows.T)))[1] / 2


def from_entropies(h, a, b, c):
    return h(np.c_[a, c]) + h(np.c_[b, c]) - h(c) - h(np.c_[a, b, c])


def ksg(a, b, c, k=4, excluded=None):
    excluded = np.eye(len(a), dtype=bool) if excluded is None else excluded
    a, b, c = (block / block.std(axis=0) for block in (a, b, c))

    def distances(*blocks):
        rows = np.hstack(blocks)
        return np.where(excluded, np.inf, abs(rows[:, None] - rows).max(axis=2, initial=0))

    radii = np.sort(distances(a, b, c))[:, k - 1, None]

    def term(*blocks):
        return digamma((distances(*blocks) < radii).sum(axis=1) + 1).mean()

    return digamma(k) + term(c) - term(a, c) - term(b, c)
