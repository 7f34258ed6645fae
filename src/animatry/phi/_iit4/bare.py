"""φ_s alone, for kernels that try a great many small systems of binary units."""

import numpy as np

from animatry.lanes.cache import kernel
from animatry.phi._iit4.partitions import minimum_cut
from animatry.phi._iit4.sets import CAUSE, slack
from animatry.phi._iit4.whole import cut_losses, specify_system
from animatry.phi._subsets import EMPTY, Floats


@kernel
def phi_s(likelihood: Floats, tpm: Floats, state: int) -> float:
    """What `Candidate.phi_s` is, from P(each unit's present state | each past state) and the
    state-by-node TPM of effects. The state must be reachable."""
    states, n = tpm.shape
    cause, effect, sizes = np.empty((states, n, 1)), np.empty((states, n, 2)), np.empty(n, np.int64)
    for unit in range(n):
        sizes[unit] = 2
        for past in range(states):
            cause[past, unit, 0] = likelihood[past, unit]
            effect[past, unit, 0], effect[past, unit, 1] = 1 - tpm[past, unit], tpm[past, unit]
    found = specify_system(cause, effect, sizes, state)
    cuts, causes, greatest = np.empty((len(found), 2)), 0, 0.0
    for row in range(len(found)):
        side, specified, information, selectivity = found[row]
        if not information:
            return 0.0
        past, future = (int(specified), 0) if side == CAUSE else (state, int(specified))
        loss = cut_losses(cause if side == CAUSE else effect, sizes, past, future, selectivity)
        phi, size, _ = minimum_cut(loss, EMPTY, states)
        cuts[row, 0], cuts[row, 1] = phi, phi / size
        causes += side == CAUSE
    for first in range(causes):
        for second in range(causes, len(found)):
            by_cause, by_effect = cuts[first, 1], cuts[second, 1]
            if by_cause and by_effect and abs(by_cause - by_effect) <= slack(by_cause):
                greatest = max(greatest, cuts[first, 0], cuts[second, 0])
            else:
                greatest = max(greatest, cuts[first if by_cause <= by_effect else second, 0])
    return greatest
