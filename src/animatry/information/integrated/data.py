"""What a call was given, checked: its rows, their correlations, and its surrogates."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, Literal, TypeVar

import numpy as np

from animatry.budget import Cost
from animatry.information import moments, rank
from animatry.information.integrated import chance
from animatry.information.integrated.covariances import Covariances
from animatry.information.moments import Floats, Moments
from animatry.information.moves import usual_kind
from animatry.information.rows import Rows, Trials, Unestimable
from animatry.information.series import one_group
from animatry.progress import Advance
from animatry.signals import surrogates as surrogate_data
from animatry.signals.arrays import whole
from animatry.signals.axes import Axes
from animatry.signals.labels import Nodes
from animatry.signals.rates import Duration, samples
from animatry.signals.sources import Source, as_recording

Shrinkage = float | Literal["ledoit_wolf"] | None
T = TypeVar("T")

_ROWS_PER_COLUMN = 5


@dataclass(frozen=True, eq=False)
class Data:
    """Trials at a lag, or else covariances, which have neither. A surrogate has `moved` rows."""

    labels: tuple[str, ...]
    trials: Trials
    lag: int | None
    covariances: Covariances | None
    shrinkage: Shrinkage
    surrogates: int
    surrogate: surrogate_data.Kind
    rng: np.random.Generator
    moved: Rows | None = None

    @classmethod
    def of(
        cls,
        series: Source | Covariances,
        lag: Duration,
        shrinkage: Shrinkage,
        surrogates: int,
        surrogate: surrogate_data.Kind | None,
        seed: Any,
        axes: Axes | None = None,
        channels: Nodes | None = None,
        rate: float | None = None,
    ) -> "Data":
        surrogates = whole("surrogates", surrogates, 0)
        surrogate_data.check("shift" if surrogate is None else surrogate)
        share = isinstance(shrinkage, Real) and 0 <= float(shrinkage) < 1
        if not (share or shrinkage in (None, "ledoit_wolf")):
            raise ValueError(
                f'shrinkage must be "ledoit_wolf" or a number from 0 to below 1, not {shrinkage!r}'
            )
        rng = np.random.default_rng(seed)
        if not isinstance(series, Covariances):
            recording = one_group(as_recording(series, channels, axes, rate=rate))
            lag = samples(lag, recording.rate)
            if surrogates and surrogate is None:
                surrogate = usual_kind(chance.past_and_present(recording.trials, lag))
            options = shrinkage, surrogates, surrogate or "shift", rng
            return cls(recording.labels, recording.trials, lag, None, *options)
        if surrogates or axes is not None or lag != 1 or isinstance(shrinkage, str):
            raise ValueError(
                "a lag, axes, surrogates and an estimated shrinkage all need samples, and these "
                "are covariances"
            )
        chosen = series if channels is None else series.only(channels)
        return cls(chosen.labels, [], None, chosen, shrinkage, 0, "shift", rng)

    @cached_property
    def lagged(self) -> Rows:
        return self.moved or chance.past_and_present(self.trials, self.lag or 0)

    @property
    def rows(self) -> int:
        return 0 if self.covariances else len(self.lagged)

    def require_rows(self, together: int) -> None:
        """Refuse too few rows for the covariance of so many channels, or for counting if none."""
        if self.covariances:
            return
        least, purpose = (
            2 * together + 1,
            f"the covariance of {together} channels' past and present",
        )
        if self.shrinkage or not together:
            least, purpose = 3, "any estimate"
        try:
            self.lagged.require(least, purpose)
        except Unestimable as error:
            missing = sum(np.isnan(trial).sum(axis=0) for trial in self.trials)
            if np.any(missing):
                worst = int(np.argmax(missing))
                raise Unestimable(
                    f"{error}. Channel {self.labels[worst]} lacks the most values, "
                    f"{np.max(missing):,}"
                ) from None
            if self.rows < 3:
                raise
            advice = 'Take fewer channels, or ask for shrinkage="ledoit_wolf"'
            raise rank.Singular(f"{error}, so it is singular. {advice}") from None

    def require_more_than_rounding(self, channels: Sequence[int] | None = None) -> None:
        """Refuse channels, by default all, that only the rounding of their samples keeps apart."""
        if isinstance(self._moments, Moments) and not self.shrinkage:
            chosen = range(len(self.labels)) if channels is None else channels
            labels = [self.labels[channel] for channel in chosen]
            rank.require_more_than_rounding(self._moments, chosen, labels)

    def warn_of_doubts(self, together: int) -> None:
        """Say so if a value of so many channels will owe more to the method than to the data."""
        if self.covariances or not together:
            return
        if isinstance(self.shrinkage, str) and self.rows > 2 * together == len(self.joint):
            try:
                assert isinstance(self._moments, Moments)
                rank.require_full_rank(self._moments.correlation, self.labels, warn=False)
                rank.require_more_than_rounding(self._moments, range(together), self.labels)
            except rank.Singular as error:
                warnings.warn(f"the value rests on the shrinkage, as {error}", stacklevel=3)
        if not (self.shrinkage or self.surrogates) and self.rows < 2 * _ROWS_PER_COLUMN * together:
            warnings.warn(
                f"{self.rows:,} rows are so few for {together} channels that the value may be "
                "mostly bias. Give it a baseline with surrogates=, or take more rows",
                stacklevel=3,
            )

    def cost(self, each: Cost) -> Cost:
        """That of the data and all its surrogates, given that of a measure of one."""
        each += moments.cost(self.rows, 2 * len(self.labels))
        copies = chance.copies(self.trials, self.surrogate) if self.surrogates else 0
        copy = copies * sum(trial.nbytes for trial in self.trials)
        copying = 2e-8 * self.rows * len(self.labels) * self.surrogates
        return Cost(each.seconds * (1 + self.surrogates) + copying, each.size + copy)

    @cached_property
    def share(self) -> float:
        """The share of the correlations that shrinkage replaces with the identity."""
        if not isinstance(self.shrinkage, str):
            return float(self.shrinkage or 0)
        assert isinstance(self._moments, Moments)
        return self._moments.ledoit_wolf()

    @cached_property
    def joint(self) -> Floats:
        """The correlations of the past and the present, (2n, 2n), after any shrinkage."""
        joint = (1 - self.share) * self._moments.correlation
        np.fill_diagonal(joint, 1)
        return joint

    def by_chance(
        self, measure: Callable[["Data"], T], parts: chance.Groups, advance: Advance
    ) -> Iterator[T]:
        """The measure of each surrogate, at the data's shrinkage. One is held at a time."""
        made = chance.each(self.trials, self.lag or 0, self.surrogate, self.rng, parts)
        for _ in range(self.surrogates):
            try:
                yield measure(replace(self, moved=next(made), shrinkage=self.share))
            except rank.Singular as error:
                raise rank.Singular(f"in a surrogate, {error}") from None
            advance(1)

    @cached_property
    def _moments(self) -> Moments | Covariances:
        found = self.covariances or Moments.of(self.lagged)
        rank.require_varying(found.constant, self.labels)
        return found
