"""φ_s alone, for kernels that try a great many small systems of binary units."""

import numpy as np

from animatry.lanes.cache import kernel
from animatry.phi._iit4.partitions import specify_system
from animatry.phi._iit4.workspace import CAUSE, EFFECT, SPECIFIED, allocate, slack
from animatry.phi._subsets import Floats


@kernel
def phi_s(likelihood: Floats, tpm: Floats, state: int) -> float:
    """What `Candidate.phi_s` is, from P(each unit's present state | each past state) and the
    state-by-node TPM of effects. The state must be reachable."""
    tables, specification, _ = allocate(tpm.shape[1])
    found = np.empty((2, len(tpm)), SPECIFIED)
    causes, effects = specify_system(likelihood, tpm, state, tables, specification, found)
    greatest = 0.0
    for cause in found[CAUSE, :causes]:
        for effect in found[EFFECT, :effects]:
            by_cause, by_effect = cause.phi / cause.size, effect.phi / effect.size
            if by_cause and by_effect and abs(by_cause - by_effect) <= slack(by_cause):
                greatest = max(greatest, cause.phi, effect.phi)
            else:
                greatest = max(greatest, cause.phi if by_cause <= by_effect else effect.phi)
    return greatest
