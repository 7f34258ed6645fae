"""Mismatched decoding across all the cuts that lie a few channels from one cut.

The decoder scores a past x and a present y by a quadratic form F, the sum over the parts of each
one's joint precision less the precision of its past. With x and y each whitened, and G = βF,

    2Ĩ(β) = ln det(Id + G_xx) + tr(G_yy − G_yx (Id + G_xx)⁻¹ G_xy) − βn.

Moving a channel across a cut changes each of the four precisions by a matrix of low rank: six in
all. So by Woodbury's identity a neighbouring cut costs O(n²), and not O(n³).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, block_diag, lapack

Floats = NDArray[np.float64]
Places = NDArray[np.intp]


class Part:
    """The inverse Cholesky factor of a part's past and present, and what it makes of white noise.

    Args:
        root: A square root of the correlations, were the past and the present unrelated.
    """

    def __init__(self, joint: Floats, root: Floats, channels: Places) -> None:
        self.joint, self.root, self.channels = joint, root, channels
        columns = np.concatenate([channels, channels + len(joint) // 2])
        self.shared = joint[columns]
        lower, _ = lapack.dpotrf(self.shared.take(columns, 1).T, lower=True, overwrite_a=True)
        self.inverse, _ = lapack.dtrtri(lower, lower=True, overwrite_c=True)
        self.white = self._times(root[columns])

    def joined(self, groups: Places) -> tuple[Floats, Floats]:
        """U and J for each of some (groups, size) outsiders: with it, the form gains UᵀJ⁻¹U."""
        columns = _thrice(groups, len(self.joint) // 2)
        told = self._past_first(self._times(self.shared.take(columns.ravel(), 1)).T, groups)
        kind = np.arange(columns.shape[1]) < groups.shape[1]
        own = self.joint[columns[:, :, None], columns[:, None]]
        return self.root[columns] - _product(told, self.white), _signed(
            own - _gram(told, told), kind
        )

    def left(self, groups: Places) -> tuple[Floats, Floats]:
        """Likewise for groups of its own channels, which it loses."""
        columns = _thrice(np.searchsorted(self.channels, groups), len(self.channels))
        told = self._past_first(self.inverse.T[columns.ravel()], groups)
        kind = np.arange(columns.shape[1]) < groups.shape[1]
        return _product(told, self.white), -_signed(_gram(told, told), kind)

    def _times(self, matrix: Floats) -> Floats:
        """The inverse factor times a matrix, which it overwrites."""
        turned = blas.dtrmm(1, self.inverse, matrix.T, side=1, lower=1, trans_a=1, overwrite_b=1)
        return np.asarray(turned.T)

    def _past_first(self, rows: Floats, groups: Places) -> Floats:
        """Rows by group, in which the first third concerns the part's past alone."""
        rows = rows.reshape(len(groups), 3 * groups.shape[1], -1)
        rows[:, : groups.shape[1], len(self.channels) :] = 0
        return rows


class Neighbourhood:
    """A cut, whose `side` is to gain groups of channels from the rest, at one β."""

    def __init__(self, joint: Floats, root: Floats, side: NDArray[np.bool_], beta: float) -> None:
        n, self._beta = len(side), beta
        self._parts = [Part(joint, root, np.flatnonzero(one)) for one in (side, ~side)]
        errors = np.sqrt(beta) * np.vstack([p.white[len(p.channels) :] for p in self._parts])
        past, present = errors[:, :n], errors[:, n:]
        lower, _ = lapack.dpotrf(np.eye(n) + past.T @ past, lower=True)
        half, _ = lapack.dtrtri(lower, lower=True)
        self._inverse = inverse = half.T @ half
        cross = past.T @ present
        self._gain = gain = inverse @ cross
        common = (present**2).sum() - np.vdot(cross, gain) - beta * n
        self._own = np.array(
            [
                2 * np.log(lower.diagonal()).sum() + common,
                n - inverse.trace() + common - np.vdot(gain, gain),
                ((np.eye(n) - inverse) ** 2).sum() + 2 * np.vdot(gain, inverse @ gain),
            ]
        )

    def derivatives(self, groups: Places) -> Floats:
        """Ĩ, its slope and its bend, as in `decoding`, with each of some (groups, size) moved."""
        n = len(self._inverse)
        (u, j), (v, k) = self._parts[0].joined(groups), self._parts[1].left(groups)
        u, half = np.concatenate([u, v], axis=1), j.shape[1]
        middle = np.zeros((len(u), 2 * half, 2 * half))
        middle[:, :half, :half], middle[:, half:, half:] = j / self._beta, k / self._beta

        # Moving a group adds ln |det T / det J| + tr(T⁻¹Q) to 2Ĩ. Digits count the derivatives.
        once = _product(u[..., :n], self._inverse)
        twice = _product(once, self._inverse)
        t0, square = middle + _gram(u[..., :n], once), _gram(once, once)
        t1, t2 = square - t0, 2 * (t0 - 2 * square + _gram(once, twice))
        v0 = u[..., n:] - _product(u[..., :n], self._gain)
        v1, v2 = -_product(once, self._gain), 2 * _product(once - twice, self._gain)
        mixed, bent = _gram(v1, v0), _gram(v2, v0) + _gram(v1, v1)
        terms = [t1, t2, _gram(v0, v0), mixed + mixed.mT, bent + bent.mT]
        x, y, q0, q1, q2 = np.linalg.inv(t0) @ np.array(terms)
        xq = x @ q0
        value = np.linalg.slogdet(t0)[1] - np.linalg.slogdet(middle)[1] + _trace(q0)
        slope = 2 * half + _trace(x + q1 - xq)
        bend = 2 * half - _trace(y + q2 - y @ q0 + x @ (2 * xq - x - 2 * q1))
        return np.asarray((self._own + np.column_stack([value, slope, bend])) / 2)


def unrelated_root(joint: Floats) -> Floats:
    n = len(joint) // 2
    return np.asarray(block_diag(*map(np.linalg.cholesky, (joint[:n, :n], joint[n:, n:]))))


def _thrice(groups: Places, later: int) -> Places:
    """The columns of each group's past, and then of its past and present."""
    return np.hstack([groups, groups, groups + later])


def _signed(blocks: Floats, past: NDArray[np.bool_]) -> Floats:
    """The precision of the past is subtracted, and has no terms in common with the joint one."""
    return np.asarray(blocks * (1 - past[:, None].astype(int) - past))


def _product(stack: Floats, matrix: Floats) -> Floats:
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)


def _gram(a: Floats, b: Floats) -> Floats:
    return a @ b.mT


def _trace(stack: Floats) -> Floats:
    return np.asarray(np.einsum("kii->k", stack))
