"""Information from covariances, which is exact for Gaussian signals and sees only linear ties."""

import math
from dataclasses import dataclass

import numpy as np

from animatry.budget import Budget, Cost
from animatry.information import moments
from animatry.information.estimators.estimator import Estimator, Joint, Places
from animatry.information.rank import DOUBTFUL, SINGULAR, Singular, lost_to_rounding
from animatry.information.sample import Sample
from animatry.progress import Advance, ignore

_CAUSES = (
    "a weighted sum of the channels and their lags is constant, as when a signal is given twice or "
    "fixed by the others, or after an average reference"
)


@dataclass(frozen=True)
class Gaussian(Estimator):
    """One that `prunes` refuses singular data only where the information is infinite. It drops
    whatever the condition and the rest of its own variable fix, which changes nothing."""

    prunes: bool = False

    name = "gaussian"

    def least_rows(self, sample: Sample) -> int:
        return sum(sample.widths) + 1

    def joint(self, sample: Sample, advance: Advance = ignore) -> "Covariance":
        return Covariance(sample, self.prunes)

    def cost(self, sample: Sample, amounts: int, budget: Budget) -> Cost:
        each = moments.cost(len(sample), width := sum(sample.widths))
        return Cost(amounts * (each.seconds + 3e-4 + 2e-10 * width**3), each.size)


class Covariance(Joint):
    """A constant column tells nothing and is told nothing, so it is dropped."""

    def __init__(self, sample: Sample, prunes: bool) -> None:
        super().__init__()
        self._sample, self._moments = sample, moments.Moments.of(sample.rows)
        self._constant, self._prunes = self._moments.constant, prunes
        if self._constant.any():
            self.facts["constant_columns"] = int(self._constant.sum())

    def entropy(self, a: Places) -> float:
        columns, rows = self._sample.columns(a), len(self._sample)
        if self._constant[columns].any():
            raise Singular("a channel is constant, so its differential entropy is minus infinity")
        self._require_full_rank(columns)
        sizes = np.log(self._moments.spread[columns]) + np.log(self._moments.scale[columns])
        each = math.log(2 * math.pi * math.e * rows / (rows - 1))
        return float(sizes.sum() + (self._log_determinant(columns) + len(columns) * each) / 2)

    def information(self, a: Places, b: Places, given: Places = ()) -> float:
        x, y, z = map(self._varying, (a, b, given))
        if not (x and y):
            return 0.0
        self.bias = max(self.bias, len(x) * len(y) / (2 * (len(self._sample) - len(z))))
        if self._prunes:
            return _beyond(self._correlation(x + y + z), len(x), len(y))
        self._require_full_rank(x + y + z)
        h = self._log_determinant
        return max(h(x + z) + h(y + z) - h(z) - h(x + y + z), 0.0) / 2

    def _varying(self, variables: Places) -> list[int]:
        return [column for column in self._sample.columns(variables) if not self._constant[column]]

    def _correlation(self, columns: list[int]) -> moments.Floats:
        return moments.standardised(self._moments.scatter[np.ix_(columns, columns)])

    def _log_determinant(self, columns: list[int]) -> float:
        return float(np.linalg.slogdet(self._correlation(columns))[1])

    def _require_full_rank(self, columns: list[int]) -> None:
        values = np.linalg.eigvalsh(self._correlation(columns))
        if lost := np.count_nonzero(~(values >= SINGULAR * values[-1])):
            raise Singular(
                f"the data are singular: {len(values)} columns have rank {len(values) - lost}, "
                f"since {_CAUSES}. Leave out a channel for each lost rank"
            )
        if values[0] < DOUBTFUL * values[-1] or lost_to_rounding(self._moments, columns)[0]:
            self.doubts.append(
                "the data are nearly singular, so the value may rest on how they were rounded. To "
                f"that precision, {_CAUSES}"
            )


def _beyond(correlation: moments.Floats, first: int, second: int) -> float:
    """The information between the first columns and the next, given the rest, from the canonical
    correlations of what the rest leave of them."""
    both = first + second
    explained = correlation[:both, both:] @ _whitening(correlation[both:, both:])
    left = correlation[:both, :both] - explained @ explained.T
    between = _whitening(left[:first, :first]).T @ left[:first, first:]
    between = between @ _whitening(left[first:, first:])
    unexplained = 1 - np.linalg.svd(between, compute_uv=False) ** 2 if between.size else np.ones(0)
    if (unexplained < DOUBTFUL).any():
        raise Singular(
            "the information is infinite, since a weighted sum of one signal is fixed by the "
            "others. Measure it at a stated resolution, with bins"
        )
    return float(-np.log(unexplained).sum() / 2) + 0.0


def _whitening(covariance: moments.Floats) -> moments.Floats:
    """Onto the directions in which there is more variance than rounding leaves."""
    variances, directions = np.linalg.eigh(covariance)
    kept = variances > DOUBTFUL
    return np.asarray(directions[:, kept] / np.sqrt(variances[kept]))
