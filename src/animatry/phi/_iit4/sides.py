"""What a candidate's units do on the cause side and on the effect side, given its background."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.phi.substrate import System, check_reachable
from animatry.phi.tpms import Floats, by_value, possible


@dataclass(frozen=True, eq=False)
class TwoSided(System):
    """A system whose background is already accounted for, as that of macro units is. `tpm` gives
    its effects and `cause_tpm` its causes. Both are state-by-node, and `nodes` is every unit."""

    cause_tpm: Floats = field(kw_only=True)


class Sides(NamedTuple):
    """All that IIT 4.0 needs to know of a candidate. Its units are numbered from 0."""

    cause: Floats  # (state, unit, 1) the probability of the unit's present value after that state
    effect: Floats  # (state, unit, value) and that of each value
    sizes: NDArray[np.int64]
    state: int


def sides(system: System) -> Sides:
    """Raises `UnreachableState` if the system has no causes."""
    cause = np.ascontiguousarray(_likelihood(system))[:, :, None]
    sizes = np.array(system.levels(system.nodes))
    return Sides(cause, np.ascontiguousarray(by_value(system.conditioned())), sizes, system.index)


def _likelihood(system: System) -> Floats:
    """The background's past is weighted by how well it explains the whole network's present."""
    if isinstance(system, TwoSided):
        chances = np.where(system.state, system.cause_tpm, 1 - system.cause_tpm)
        if not possible(chances):
            raise system.unreachable()
        return chances
    chances = check_reachable(system)
    if len(system.nodes) == len(system.state):
        return chances
    own = chances[:, system.nodes]
    if not own[system.rows()].all(axis=1).any():
        raise system.unreachable()
    rows = np.add.outer(system.offsets(system.background), system.offsets(system.nodes))
    weights = chances.prod(axis=1)[rows].sum(axis=1)
    # One background state after another, so that equal entries give equal sums to the last bit.
    return np.asarray((own[rows] * (weights / weights.sum())[:, None, None]).sum(axis=0))
