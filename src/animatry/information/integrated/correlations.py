"""Checked correlations of past and present, from a recording or from covariances."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from animatry.information.integrated import rank
from animatry.information.integrated.moments import Floats, Moments, standardised
from animatry.information.rows import Lagged, Rows, Trials
from animatry.signals.arrays import real_array
from animatry.signals.labels import unit_labels
from animatry.signals.recording import Recording

Shrinkage = float | Literal["ledoit_wolf", "auto"] | None

_ASYMMETRY = 1e-6  # As much as rounding to float32 leaves.


class Covariances:
    """A Gaussian system that is given by its covariances, in place of a recording.

    Args:
        past, present: The covariances of the channels at each moment, (n, n).
        cross: Those of the past, in rows, with the present, in columns.
        labels: The channels' names.
    """

    def __init__(
        self,
        past: ArrayLike,
        cross: ArrayLike,
        present: ArrayLike,
        labels: Sequence[str] | None = None,
    ) -> None:
        given = {"past": past, "cross": cross, "present": present}
        x, xy, y = blocks = [real_array(block, name) for name, block in given.items()]
        if x.ndim != 2 or not x.size or {block.shape for block in blocks} != {(len(x), len(x))}:
            shapes = ", ".join(str(block.shape) for block in blocks)
            raise ValueError(f"past, cross and present must all be (n, n), not {shapes}")
        joint = np.block([[x, xy], [xy.T, y]])
        if not np.isfinite(joint).all() or (joint.diagonal() < 0).any():
            raise ValueError("covariances must be finite, and variances cannot be negative")
        self.labels = unit_labels(labels, len(x))
        self.constant = joint.diagonal() == 0
        joint = standardised(joint + np.diag(self.constant))
        if abs(joint - joint.T).max() > _ASYMMETRY:
            raise ValueError(
                "past and present must be symmetric. The order is past, cross, present"
            )
        self.correlation = (joint + joint.T) / 2
        if np.linalg.eigvalsh(self.correlation)[0] < -_ASYMMETRY:
            raise ValueError(
                "no system has these covariances, since some weighted sum would have a negative "
                "variance. Check that cross has the past in its rows and the present in its columns"
            )

    def __repr__(self) -> str:
        return f"Covariances of channels {', '.join(self.labels)}"


@dataclass(frozen=True, eq=False)
class Correlations:
    """Those of the past and the present, (2n, 2n), after any shrinkage.

    `rows` is None if they were not estimated here.
    """

    joint: Floats
    rows: int | None
    shrinkage: float


def lagged_rows(trials: Trials, lag: int) -> Rows:
    return Rows(Lagged(trials, [lag]), Lagged(trials, [0]))


def check_shrinkage(shrinkage: Shrinkage) -> None:
    share = isinstance(shrinkage, Real) and 0 <= float(shrinkage) < 1
    if not (share or shrinkage is None or shrinkage in ("ledoit_wolf", "auto")):
        raise ValueError(
            f'shrinkage must be "ledoit_wolf" or a number from 0 to below 1, not {shrinkage!r}'
        )


def one_group(recording: Recording) -> Recording:
    """Refuse to pool subjects or conditions: their differences would pass for integration."""
    if len(groups := recording.groups()) > 1:
        raise ValueError(
            f"the recording holds {len(groups)} groups, such as {next(iter(groups))!r}, whose "
            "differences would count as integration. Pass one of read_recording(...).groups(), "
            "or its pooled() if they are alike"
        )
    return recording


def require_rows(rows: Rows, channels: int, shrinkage: Shrinkage) -> None:
    if shrinkage:
        rows.require(3, "a shrunk covariance")
        return
    try:
        rows.require(2 * channels + 1, f"the covariance of {channels} channels' past and present")
    except ValueError as error:
        advice = 'Take fewer channels, or ask for shrinkage="ledoit_wolf"'
        raise rank.Singular(f"{error}, so it is singular. {advice}") from None


def correlations(
    source: Rows | Covariances,
    labels: Sequence[str],
    shrinkage: Shrinkage,
    chosen: Sequence[int] | None = None,
) -> Correlations:
    """The correlations of all the channels or of those chosen, none of which may be constant."""
    moments = Moments.of(source) if isinstance(source, Rows) else source
    kept = np.arange(len(labels)) if chosen is None else np.array(chosen)
    columns = np.concatenate([kept, kept + len(moments.constant) // 2])
    rank.require_varying(moments.constant[columns], labels)
    if isinstance(shrinkage, str):
        if not isinstance(moments, Moments):
            raise ValueError("estimating the shrinkage takes samples: give it as a number")
        shrinkage = moments.ledoit_wolf()
    share = float(shrinkage or 0)
    joint = (1 - share) * moments.correlation.take(columns, 0).take(columns, 1)
    np.fill_diagonal(joint, 1)
    return Correlations(joint, len(source) if isinstance(source, Rows) else None, share)
