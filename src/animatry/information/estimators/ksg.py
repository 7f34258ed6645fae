"""Information from nearest neighbours: the first algorithm of Kraskov, Stögbauer and Grassberger
(2004), in the conditional form of Frenzel and Pompe (2007)."""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry import machine
from animatry.budget import Budget, Cost
from animatry.information.estimators.estimator import Estimator, Joint, Places
from animatry.information.rank import SINGULAR
from animatry.information.rows import Unestimable
from animatry.information.sample import Sample
from animatry.progress import Advance, ignore

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_NOISE = 1e-8  # standard deviations
_CROWDED = 4  # times as close together as normal values of the same variance would lie
_NORMAL_GAP = 2.4  # The median gap between n sorted normal values, times n.
_FLAT = 10  # The ratio of a cloud's longest axis to its shortest.
_BATCH = 4096  # rows between looks for Ctrl-C
_THREADED = 100_000  # values
_REHEARSED = 128  # rows
_SLOWEST = 1e-9  # seconds for a column of a pair of rows, if the trees were of no help


@dataclass(frozen=True)
class Ksg(Estimator):
    """The estimator's settings.

    Attributes:
        exclude: Rows that are no more than this many samples apart are not neighbours.
        seed: Of the noise that breaks ties.
    """

    neighbours: int = 4
    exclude: int = 0
    seed: int = 0
    workers: int | None = 1

    name = "ksg"
    reports_progress = True

    def least_rows(self, sample: Sample) -> int:
        return self.neighbours + 2 * self.exclude + 2

    def joint(self, sample: Sample, advance: Advance = ignore) -> "Cloud":
        return Cloud(sample, self, advance)

    def cost(self, sample: Sample, amounts: int, budget: Budget) -> Cost:
        rows, width = len(sample), sum(sample.widths)
        each = rows * (
            1e-6 + _SLOWEST * width * (rows + 10 * self.exclude) + 1e-8 * self.neighbours**2
        )
        bound = Cost(amounts * each, 8 * rows * (5 * width + 8))
        if budget.allows(bound) or not budget.allows(Cost(size=bound.size)):
            return bound
        return Cost(amounts * Cloud(sample, self, ignore).rehearse(), bound.size)


class Cloud(Joint):
    """The rows as points."""

    def __init__(self, sample: Sample, settings: Ksg, advance: Advance) -> None:
        super().__init__()
        self._sample, self._settings, self._advance = sample, settings, advance
        self._columns = np.concatenate(
            [block.T for blocks in sample.variables for block in blocks], dtype=np.float64
        )
        self._varies = self._columns.max(axis=1) > self._columns.min(axis=1)
        self.facts = {"neighbours": settings.neighbours, "exclude": settings.exclude}

    def entropy(self, a: Places) -> float:
        from scipy.special import digamma

        columns = self._columns[self._sample.columns(a)]
        if not self._varies[self._sample.columns(a)].all():
            raise Unestimable(
                "a channel is constant, so its differential entropy is minus infinity"
            )
        columns, stretch = _rounded_out(columns)
        if not (radii := self._radii(columns, 1.0)).all():
            raise Unestimable(
                f"{np.count_nonzero(radii == 0):,} rows are tied with their neighbours, so their "
                'differential entropy is minus infinity. Use estimator="discrete", with bins='
            )
        rows = digamma(self._counts(columns[:0], radii) + 1).mean()
        volume = len(columns) * np.log(2 * radii).mean()
        return float(rows - digamma(self._settings.neighbours) + volume - stretch)

    def information(self, a: Places, b: Places, given: Places = ()) -> float:
        from scipy.special import digamma

        x, y, z = (self._varying(places) for places in (a, b, given))
        if not (x and y):
            return 0.0
        radii = self._radii(self._scaled[x + y + z], 0.4)
        in_z, in_xz, in_yz = (
            digamma(self._counts(self._scaled[columns], radii) + 1).mean()
            for columns in (z, x + z, y + z)
        )
        own = digamma(self._settings.neighbours)
        nats = float(own + in_z - in_xz - in_yz)
        if nats > max(1, in_z - own - 1):
            self.doubts.append(
                "the value is near the most that so few rows can show. If one signal fixes the "
                "other, the true value is infinite: use bins= to measure at a stated resolution"
            )
        return nats

    def rehearse(self) -> float:
        """The seconds that an amount takes, judged by a few of the rows."""
        from animatry.information.estimators import neighbours

        rows, settings = len(self._sample), self._settings
        first, *others = (self._varying([v]) for v in range(len(self._sample.widths)))
        second, condition = [*others, [], []][:2]
        if not first:
            return 0.0
        chosen, radii = np.arange(0, rows, -(-rows // _REHEARSED)), np.zeros(rows)
        seconds = 0.0
        spaces = first + second + condition, condition, first + condition, second + condition
        for columns in filter(None, spaces):
            tree = neighbours.tree_of(self._scaled[columns])
            places = np.flatnonzero(np.isin(tree[1], chosen))
            taken = []
            for _ in range(3):  # The first try loads the kernel, and any may be kept waiting.
                started = time.perf_counter()
                if columns is spaces[0]:
                    times = self._sample.times
                    neighbours.reach(
                        tree, places, times, settings.exclude, settings.neighbours, radii
                    )
                else:
                    neighbours.count(tree, places, radii, np.empty(rows, np.int64))
                taken.append(time.perf_counter() - started)
            seconds += min(taken) * rows / len(places)
            seconds += 4e-9 * rows * len(columns) * settings.exclude
        return seconds

    @cached_property
    def _scaled(self) -> Floats:
        """Each column with variance 1, and with a little noise if it has ties.

        A few outliers can squeeze the other values together until the column counts for nothing in
        a distance. It is then replaced by normal scores of its ranks, which hold the same
        information.
        """
        from scipy.special import ndtri

        scaled, tally = np.zeros_like(self._columns), Counter[str]()
        for place in np.flatnonzero(self._varies):
            values = self._columns[place]
            column = _standardised(values)
            gaps, deviation = np.diff(np.unique(values)), np.ptp(values) / np.ptp(column)
            if np.median(gaps) * len(gaps) < _NORMAL_GAP / _CROWDED * deviation:
                _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
                column = _standardised(ndtri((counts.cumsum() - counts / 2) / len(values))[level])
                tally["ranked_columns"] += 1
            if not np.diff(np.sort(column)).all():
                rng = np.random.default_rng([self._settings.seed, int(place)])
                column += _NOISE * rng.standard_normal(len(column))
                tally["tied_columns"] += 1
            scaled[place] = column
        self.facts |= tally
        return scaled

    def _varying(self, variables: Places) -> list[int]:
        return [column for column in self._sample.columns(variables) if self._varies[column]]

    def _radii(self, columns: Floats, share: float) -> Floats:
        from animatry.information.estimators.neighbours import reach, tree_of

        tree, radii, times = tree_of(columns), np.empty(columns.shape[1]), self._sample.times
        k, exclude = self._settings.neighbours, self._settings.exclude
        self._in_batches(lambda places: reach(tree, places, times, exclude, k, radii), share)

        gap = exclude + 1
        near = abs(columns[:, gap:] - columns[:, :-gap]).max(axis=0) <= radii[gap:]
        if np.mean(near & (times[gap:] - times[:-gap] == gap)) > 0.25 + 2 * k / len(radii):
            self.doubts.append(
                "the signals change so slowly that a row's nearest neighbours are the rows beside "
                "it in time, which makes even unrelated signals seem related. Set exclude= to the "
                "samples over which they remember, or keep fewer samples"
            )
        return radii

    def _counts(self, columns: Floats, radii: Floats) -> Ints:
        """For each row, the others that are strictly within its radius and not excluded."""
        from animatry.information.estimators.neighbours import count, tree_of

        found, times = np.full(len(radii), len(radii), np.int64), self._sample.times
        if len(columns):
            tree = tree_of(columns)
            self._in_batches(lambda places: count(tree, places, radii, found), 0.2)
        for gap in range(1, self._settings.exclude + 1):
            excluded = times[gap:] - times[:-gap] <= self._settings.exclude
            distances = abs(columns[:, gap:] - columns[:, :-gap]).max(axis=0, initial=0)
            found[gap:] -= excluded & (distances < radii[gap:])
            found[:-gap] -= excluded & (distances < radii[:-gap])
        return found - (radii > 0)

    def _in_batches(self, search: Callable[[Ints], Any], share: float) -> None:
        rows = len(self._sample)

        def batch(start: int) -> None:
            places = np.arange(start, min(start + _BATCH, rows))
            search(places)
            self._advance(share * len(places) / rows)

        starts, workers = range(0, rows, _BATCH), self._settings.workers
        if workers == 1 or self._columns.size < _THREADED:
            for start in starts:
                batch(start)
            return
        pool = ThreadPoolExecutor(workers or machine.cores())
        try:
            list(pool.map(batch, starts))
        finally:
            pool.shutdown(cancel_futures=True)


def _standardised(values: Floats) -> Floats:
    column = values - values.mean()
    column /= abs(column).max()  # or its square might overflow
    return np.asarray(column / column.std())


def _rounded_out(columns: Floats) -> tuple[Floats, float]:
    """A cloud that is about as wide in every direction, and the nats which that adds to its
    entropy. In a flat one, the cube around a row would be mostly empty, and count in full."""
    if len(columns) == 1:
        return columns, 0.0
    widths = np.linalg.eigvalsh(np.corrcoef(list(map(_standardised, columns))))
    if widths[0] < SINGULAR * widths[-1]:
        raise Unestimable(
            "a weighted sum of the channels is constant, so their differential entropy is minus "
            "infinity"
        )
    low, high = np.quantile(columns, [0.01, 0.99], axis=1, keepdims=True)
    if (low == high).any():
        return columns, 0.0
    # Outliers are not to decide the shape.
    units, core = (high - low)[:, 0], (columns.clip(low, high) - low) / (high - low)
    variances, axes = np.linalg.eigh(np.cov(core))
    flat = units.max() > _FLAT * units.min() or variances[-1] > _FLAT**2 * variances[0]
    if not flat or variances[0] < SINGULAR * variances[-1]:
        return columns, 0.0
    whitened = (axes / np.sqrt(variances)).T @ ((columns - low) / (high - low))
    return whitened, float(-np.log(units).sum() - np.log(variances).sum() / 2)
