"""The distance between two TPMs' structures, on which the Φ of macro units rests."""

import numpy as np
import pytest

from animatry import phi
from animatry.lanes.cache import kernel
from animatry.phi._iit3.comparison import compare, comparison, hold
from tests.phi.cases import random_system

NO_CEILING = 1 << 50


@kernel
def held_and_compared(pair, intact, altered, state, senders, receivers):
    return hold(pair, intact, state), compare(pair, altered, state, senders, receivers, NO_CEILING)


def severed(tpm, senders):
    tpm, n = tpm.copy(), tpm.shape[1]
    receivers = [unit for unit in range(n) if not senders >> unit & 1]
    for unit in set(range(n)) - set(receivers):
        tpm[:, receivers] = (tpm + tpm[np.arange(len(tpm)) ^ 1 << unit])[:, receivers] / 2
    return tpm


@pytest.mark.parametrize("n", [2, 3, 4, 5])
def test_the_nearest_cut_tpm_is_at_the_distance_phi(n):
    pair = comparison(n)
    for seed in range(3):
        tpm, state = random_system(seed, n)
        index, result = int(np.dot(state, 1 << np.arange(n))), phi.iit3(tpm, state)
        cuts = range(1, 2**n - 1)
        found = [held_and_compared(pair, tpm, severed(tpm, c), index, c, ~c) for c in cuts]
        assert {held[0] for held, _ in found} == {len(result.concepts)}
        assert min(each[0] for _, each in found) / 1e6 == pytest.approx(result.phi, abs=2e-6)


def test_each_concept_is_measured_against_its_own_null_concept():
    # Two pairs of noisy AND gates, seen as two units.
    intact = np.array([[0.09, 0.09], [0.09, 1], [1, 0.09], [1, 1]])
    pair = comparison(2)
    assert held_and_compared(pair, intact, intact, 0, 3, 3) == ((2, 0), (0, 0))
    # With nothing left, each concept of φ 0.455 is ½ from its null cause and 0.455 from its effect.
    assert held_and_compared(pair, intact, np.full((4, 2), 0.9), 0, 3, 3)[1] == (869050, 0)
