import numpy as np
import pytest

import animatry
from animatry import Network, information
from animatry.brains import Ctrnn, Gru
from animatry.measures import GaussianIntegration, Phi, gaussian_integration
from animatry.tasks import Blocks

TASK = Blocks(task=4)
A, B, C = 4, 5, 6  # The hidden neurons follow two inputs and two outputs.
LOOP = [(A, B, 0.9), (B, A, -0.7)]


def network(delayed, links=((0, A, 1.0), (1, B, -1.0))):
    return Network.build(2, 2, [*links, (A, 2, 4.0)], delayed=delayed, hidden=3)


def measured(controller, **settings):
    return gaussian_integration(TASK, controller, **settings).iloc[0]


@pytest.mark.parametrize("measure", ["phi_star", "phi_g", "whole_minus_sum"])
def test_it_is_the_measure_of_the_recurrent_neurons_activity(measure):
    looped = network(LOOP)
    [trials] = Phi(episodes=tuple(range(128))).trials(TASK, [looped], 0)
    direct = information.integration(trials, measure, 2, channels=[A, B], shrinkage=0.05)
    found = measured(looped, measure=measure, lag=2, shrinkage=0.05)
    assert found[["value", "units", "side", "rows"]].tolist() == [direct.value, 2, 1, 128 * 34]
    assert found["cut"] == "4 | 5"


def test_dead_neurons_and_open_chains_add_nothing():
    dead = network([*LOOP, (C, A, 1.0), (A, C, 1e-12)])
    assert measured(dead)["value"] == pytest.approx(measured(network(LOOP))["value"])
    for controller in network(LOOP, links=()), network(LOOP[:1]):
        found = measured(controller)
        assert (found["value"], found["units"]) == (0, 0) and "loop" in found["note"]


def test_twin_neurons_have_a_value_only_under_stated_noise():
    twins = network([(A, B, 0.5), (B, A, 0.5)], links=[(0, A, 1.0), (0, B, 1.0)])
    exact, noisy = (measured(twins, shrinkage=share) for share in (0, 0.01))
    assert np.isnan(exact["value"]) and "singular" in exact["note"]
    assert noisy["value"] > 0 and noisy["shrinkage"] == 0.01


def test_too_short_a_run_is_undefined():
    found = measured(network(LOOP), episodes=1, lag=35)
    assert found["rows"] == 1 and not found["value"] > 0
    walk = np.random.default_rng(0).normal(size=(5, 7))
    short = GaussianIntegration()._of_part([walk], [A, B], 4)
    assert np.isnan(short.value) and "too few" in short.note
    with pytest.raises(ValueError, match="a lag of 36"):
        measured(network(LOOP), lag=36)


def test_brains_too_large_for_exact_phi_get_a_value():
    large = Gru(hidden=20, weight_limit=1).random(2, 2, seed=0)
    found = measured(large, episodes=32)
    assert found["units"] == 20 and found["value"] > 0 and "upper bound" in found["note"]
    assert "minutes" in measured(large, episodes=32, minutes=1e-6)["note"]


def test_it_is_tabled_and_can_guide_a_search(tmp_path):
    experiment = animatry.Experiment(
        task=TASK,
        controller=Ctrnn(hidden=1),
        optimiser={"name": "ga", "population": 6},
        measures={"integration": {"episodes": 8}},
        fitness="integration_phi_star",
        generations=2,
        runs=1,
    )
    champion = animatry.run(experiment, tmp_path, workers=1, report=False).champions.iloc[0]
    assert champion["integration_phi_star"] > 0 and champion["integration_rows"] == 8 * 35
