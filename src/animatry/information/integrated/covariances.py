"""A Gaussian system that is known by its covariances."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from animatry.information.moments import standardised
from animatry.signals.arrays import real_array
from animatry.signals.labels import Nodes, select, unit_labels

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

    def only(self, channels: Nodes) -> "Covariances":
        """The covariances of some of the channels, by name or by number."""
        chosen = np.array(select(channels, self.labels, "channel"), np.intp)
        varying = ~self.constant
        joint, later = self.correlation * varying * varying[:, None], chosen + len(self.labels)
        blocks = (joint[np.ix_(*at)] for at in ((chosen, chosen), (chosen, later), (later, later)))
        past, cross, present = blocks
        return Covariances(past, cross, present, [self.labels[channel] for channel in chosen])

    def __repr__(self) -> str:
        return f"Covariances of channels {', '.join(self.labels)}"
