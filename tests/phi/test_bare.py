"""The compiled route to φ_s, on which the search for intrinsic units rests."""

import numpy as np
import pytest

from animatry import phi
from animatry.phi._iit4.bare import phi_s
from tests.phi.cases import KINDS, random_system


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_the_phi_s_of_the_public_call(kind):
    for seed, n in np.ndindex(12, 5):
        tpm, state = random_system(seed, n + 1, kind)
        index = sum(on << unit for unit, on in enumerate(state))
        expected = phi.batch([tpm], [state], measure="iit4")[0]
        assert phi_s(np.where(state, tpm, 1 - tpm), tpm, index) == pytest.approx(expected)
