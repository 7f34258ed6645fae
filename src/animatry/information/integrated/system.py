"""A Gaussian system, and each measure of it across many partitions at once."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Parts = NDArray[np.intp]  # For each partition, the part of each channel, counting from 0.

_PAST, _PRESENT, _BOTH = (True, False), (False, True), (True, True)
_USUAL_SWEEPS = 20
# A neighbourhood costs as much as _BASE cuts, a moved channel _CHANNEL / n of one, and a batch of
# NumPy's calls as much as a cut of _BATCH channels.
_BASE, _CHANNEL, _BATCH = 2.3, 10.5, 80
_MOST_SLACK = 1e-2  # nats


class System:
    """Channels whose past and present have the correlations `joint`, which are (2n, 2n).

    Each measure takes partitions into the same number of parts, and gives nats.
    """

    def __init__(self, joint: Floats) -> None:
        self.joint, self.n = np.ascontiguousarray(joint), len(joint) // 2
        self._root: Floats = np.linalg.cholesky(joint).astype(np.float64)
        logs = np.log(self._root.diagonal())
        self._whole, self._residual = float(logs.sum()), float(logs[self.n :].sum())
        present = np.linalg.slogdet(joint[self.n :, self.n :]).logabsdet / 2
        self.information: float = max(float(present) - self._residual, 0.0)

    def mutual_information(self, parts: Parts) -> Floats:
        return np.maximum(self._summed(parts, _BOTH) - self._whole, 0)

    def stochastic_interaction(self, parts: Parts) -> Floats:
        return np.maximum(
            self._summed(parts, _BOTH) - self._summed(parts, _PAST) - self._residual, 0
        )

    def whole_minus_sum(self, parts: Parts) -> Floats:
        apart = self._summed(parts, _PAST) + self._summed(parts, _PRESENT)
        return self.information - (apart - self._summed(parts, _BOTH))

    def phi_r(self, parts: Parts) -> Floats:
        sides = np.stack([parts == 0, parts == 1])
        past, present = self._entropies(sides, False), self._entropies(False, sides)
        lagged = past[:, None] + present - self._entropies(sides[:, None], sides)
        own = lagged[0, 0] + lagged[1, 1]
        return np.asarray(self.information - own + lagged.min(axis=(0, 1))).clip(0)

    def phi_star(self, parts: Parts, betas: Floats) -> Floats:
        """For each partition a lower bound, an upper bound, and a β that would tighten them."""
        from animatry.information.integrated import decoding

        found = decoding.derivatives(self.joint, *_arranged(parts), np.ascontiguousarray(betas))
        return self._undecoded(decoding.bounds(found, betas), 0)

    def phi_star_near(self, side: Parts, parts: Parts, beta: float) -> Floats:
        """`phi_star`, more loosely, for cuts whose part 1 is `side` and a few channels more.

        A row is NaN if it is quicker, or safer, to take by itself.
        """
        from animatry.information.integrated import decoding, neighbours

        table, moved = np.full((len(parts), 3), np.nan), parts > side
        sizes = moved.sum(axis=1)
        counts = np.bincount(sizes)
        calls = (_BATCH / self.n) ** 1.5
        # What each size of group saves, in cuts that would be taken by themselves.
        saved = counts * (1 - _CHANNEL / self.n * np.arange(len(counts))) - calls
        if saved.clip(0).sum() < _BASE + calls or self._slack > _MOST_SLACK:
            return table
        around = neighbours.Neighbourhood(self.joint, self._unrelated, side > 0, beta)
        for size in np.flatnonzero(saved > 0):
            groups = np.nonzero(moved[sizes == size])[1].reshape(-1, size)
            table[sizes == size] = decoding.bounds(around.derivatives(groups), beta)
        return self._undecoded(table, self._slack)

    def _undecoded(self, decoded: Floats, slack: float) -> Floats:
        """Bounds on Φ*, from those on what is decoded."""
        lost = self.information - decoded[:, 1::-1] + (-slack, slack)
        return np.column_stack([lost.clip(0, self.information), decoded[:, 2]])

    def phi_g(self, parts: Parts) -> Floats:
        values: Floats = np.array([value for value, _ in self._descents(parts)])
        return np.clip(values - self._residual, 0, self.information)

    def descent_effort(self) -> float:
        """The steps that Φ_G takes on a few cuts, as a multiple of the usual number."""
        shuffled = np.random.default_rng(0).permutation(self.n)
        sides = shuffled < np.ceil(self.n * np.array([[0.1], [0.3], [0.5]]))
        steps = [count for _, count in self._descents(sides.astype(np.intp), rounds=1)]
        return float(np.mean(steps)) / _USUAL_SWEEPS

    def _descents(self, parts: Parts, **limits: int) -> list[tuple[float, int]]:
        from animatry.information.integrated.geometry import least_residual

        return [
            least_residual(self._root, self._noise, order, edges, **limits)
            for order, edges in zip(*_arranged(parts), strict=True)
        ]

    def _summed(self, parts: Parts, moments: tuple[bool, bool]) -> Floats:
        """The sum of the parts' entropies in the past, the present or both."""
        members = parts == np.arange(parts.max() + 1)[:, None, None]
        return np.asarray(self._entropies(*(members & one for one in moments)).sum(axis=0))

    def _entropies(
        self, past: NDArray[np.bool_] | bool, present: NDArray[np.bool_] | bool
    ) -> Floats:
        """Entropies, less a constant for each column, of the channels that the masks pick."""
        from animatry.information.integrated.determinants import entropies

        sets = np.concatenate(np.broadcast_arrays(past, present), axis=-1)
        flat = np.ascontiguousarray(sets.reshape(-1, 2 * self.n))
        return entropies(self.joint, self._inverse, self._whole, flat).reshape(sets.shape[:-1])

    @cached_property
    def _inverse(self) -> Floats:
        half = np.linalg.inv(self._root)
        return np.asarray(half.T @ half)

    @cached_property
    def _unrelated(self) -> Floats:
        from animatry.information.integrated.neighbours import unrelated_root

        return unrelated_root(self.joint)

    @cached_property
    def _slack(self) -> float:
        """Far more than rounding costs an update of low rank, which goes as the condition."""
        least, greatest = np.linalg.eigvalsh(self.joint)[[0, -1]]
        return float(1e-8 + 10 * np.finfo(float).eps * (greatest / least) ** 1.5)

    @cached_property
    def _noise(self) -> Floats:
        lower = self._root[self.n :, self.n :]
        return lower @ lower.T


def _arranged(parts: Parts) -> tuple[Parts, Parts]:
    """The channels in the order of their parts, and where each part begins and the last ends."""
    before = parts[:, None] < np.arange(parts.max() + 2)[:, None]
    return np.argsort(parts, axis=1, kind="stable"), before.sum(axis=2)
