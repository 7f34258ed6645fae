"""Φ of controllers whose neurons are cut into more than two levels."""

import numpy as np
import pytest

from animatry import Network, phi
from animatry.measures import controller_phi
from animatry.measures.interventions import interventional_tpm, without_chance_effects
from animatry.phi.tpms import value_table
from tests.measures.test_integration import A, B, Noise


def pair(weight, sign=1):
    """Each neuron hears its own noise and the other. `sign` turns the second upside down."""
    loop = [(A, B, sign * weight), (B, A, sign * weight)]
    return Network.build(2, 1, [(0, A, 1.0), (1, B, sign * 1.0)], delayed=loop, hidden=2)


def test_intervening_finds_the_level_that_follows_each_setting():
    # Each neuron saturates at the sign of the other. A has three levels, and B two, upside down.
    network = Network.build(2, 1, [], delayed=[(A, B, 50), (B, A, 50)], hidden=2)
    trial = np.zeros((6, 5))
    trial[:, [A, B]] = [(a, b) for a in (-0.9, 0.2, 0.9) for b in (0.9, -0.9)]
    levels = np.array([(a, b) for a in range(3) for b in range(2)])
    tpm = interventional_tpm(network, [A, B], [trial], levels, sizes=(3, 2))
    expected = [(2 - 2 * b, int(a == 0)) for a, b in value_table((3, 2))]
    assert tpm.tolist() == np.eye(3)[expected].tolist()


def test_only_effects_that_noise_cannot_explain_are_kept():
    first, _ = value_table((3, 2)).T
    true = np.stack([0.7 * np.eye(3)[first] + 0.1, np.tile([0.5, 0.5, 0], (6, 1))], axis=1)
    noisy = np.random.default_rng(0).multinomial(200, true, (64, 6, 2)) / 200
    tpm = without_chance_effects(noisy, (3, 2))
    assert tpm == pytest.approx(true, abs=0.02)
    assert (tpm[:3] == tpm[3:]).all()
    assert (tpm[:, 1] == tpm[0, 1]).all()


@pytest.mark.parametrize("options", [{}, {"tpm": "counted"}, {"divide_by": "run"}])
def test_a_loop_has_phi_whichever_way_up_its_neurons_are(options):
    networks = [pair(2), pair(2, -1), pair(1e-9)]
    loop, mirrored, apart = controller_phi(Noise(), networks, measure="iit4", levels=3, **options)
    assert loop == pytest.approx(mirrored)
    assert loop > 10 * apart
    assert loop != pytest.approx(controller_phi(Noise(), pair(2), measure="iit4", **options)[0])


def test_a_counted_phi_is_that_of_the_recording():
    from animatry.measures import Phi

    measure = Phi(measure="iit4", levels=4, tpm="counted")
    [[trial]] = measure.trials(Noise(), [pair(1)], 0)
    found = phi.estimate(trial[:, [A, B]], levels=4, margin=measure.margin)
    expected = phi.time_average(found, measure="iit4").phi
    assert measure(Noise(), [pair(1)], 0)[0].tolist() == [expected, 1]


def test_iit3_refuses_more_levels():
    with pytest.raises(ValueError, match="takes only two levels"):
        controller_phi(Noise(), pair(1), levels=3)
