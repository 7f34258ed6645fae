"""A trial is the search through one grain's micro cuts, as far as it has gone."""

import numpy as np
from numpy.typing import NDArray

Trials = NDArray[np.void]

TRIAL = np.dtype(
    [
        ("nodes", np.int64),  # The mask of its micro units.
        ("row", np.int64),  # Of the layouts.
        ("steps", np.int64),
        ("turn", np.int64),  # It has yet to try the cuts in places `turn` up to `stop`.
        ("stop", np.int64),
        ("least", np.int64),  # The least distance so far in millionths, or a reason for none.
        ("cut", np.int64),  # The mask of the senders of the cut that has it.
        ("doubt", np.int64),  # How low another choice among tied purviews might bring a distance.
        ("state", np.int64),  # Of the macro units.
    ]
)
INDEPENDENT = 1e-8  # How far the joint transitions of groups may be from their marginals' product.
UNKNOWN = 1 << 50
DEPENDENT, UNREACHABLE, UNREACHABLE_MICRO = -1, -2, -3


def new_trials(nodes: int, rows: NDArray[np.int64], steps: int) -> Trials:
    trials = np.zeros(len(rows), TRIAL)
    trials["nodes"], trials["row"], trials["steps"] = nodes, rows, steps
    trials["stop"] = 2 ** nodes.bit_count() - 2
    trials["least"] = trials["doubt"] = UNKNOWN
    return trials
