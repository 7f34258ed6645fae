"""What a candidate's units do on the cause side and on the effect side, given its background."""

from dataclasses import dataclass, field

import numpy as np

from animatry.phi.substrate import System, check_reachable, offsets
from animatry.phi.tpms import Floats, possible


@dataclass(frozen=True, eq=False)
class TwoSided(System):
    """A system whose background is already accounted for, as that of macro units is. `tpm` gives
    its effects and `cause_tpm` its causes. Both are state-by-node, and `nodes` is every unit."""

    cause_tpm: Floats = field(kw_only=True)


def likelihood(system: System) -> Floats:
    """(2**n, n) the probability of each unit's present state after each state of the candidate.

    The background's past is weighted by how well it explains the whole network's present.
    """
    if isinstance(system, TwoSided):
        chances = np.where(system.state, system.cause_tpm, 1 - system.cause_tpm)
        if not possible(chances):
            raise system.unreachable()
        return chances
    chances = check_reachable(system)
    if not system.background:
        return chances
    own = chances[:, system.nodes]
    if not own[system.rows()].all(axis=1).any():
        raise system.unreachable()
    rows = np.add.outer(offsets(system.background), offsets(system.nodes))
    weights = chances.prod(axis=1)[rows].sum(axis=1)
    return np.ascontiguousarray(np.einsum("w,wxj->xj", weights / weights.sum(), own[rows]))
