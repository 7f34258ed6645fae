import json
from pathlib import Path

import numpy as np
import pytest

from animatry import Network
from animatry.brains.network import Population
from animatry.brains.network.schedule import schedule
from tests import plain

REFERENCE = Path(__file__).parent / "reference"


@pytest.mark.parametrize("number", range(1, 9))
def test_networks_give_anjis_outputs(number):
    network = Network.load(REFERENCE / f"anji/net{number:02}.xml")
    reference = json.loads((REFERENCE / f"anji/net{number:02}.json").read_text())
    for case in reference["cases"]:
        variant = network.replace(cycles=case["recurrent.cycles"])
        if case["recurrent"] == "lazy":
            variant = variant.replace(delayed=np.ones(network.connections, bool))
        np.testing.assert_allclose(
            variant.run(reference["inputs"]), case["outputs"], rtol=0, atol=1e-12
        )


@pytest.mark.parametrize("kind", ["feedforward", "recurrent"])
def test_networks_give_neat_pythons_outputs(kind):
    reference = json.loads((REFERENCE / "neat-python/outputs.json").read_text())[kind]
    outputs = Network.load(REFERENCE / f"neat-python/{kind}.json").run(reference["inputs"])
    np.testing.assert_allclose(outputs, reference["outputs"], rtol=0, atol=1e-12)


def test_the_first_update_is_primed_only_on_request():
    network = Network.build(1, 1, [(0, 1, 0.5)], delayed=[(1, 1, -0.25)], activation="sigmoid")
    primed = network.replace(primed=True).run([[1], [0], [1]])
    np.testing.assert_allclose(primed.ravel(), [0.790472, 0.274258, 0.893262], atol=1e-6)
    assert network.run([[1]]).item() == pytest.approx(0.921444, abs=1e-6)


def test_each_run_starts_afresh_and_steps_carry_on():
    network = Network.build(1, 1, [(0, 1, 1.0)], delayed=[(1, 1, 0.5)], activation="linear")
    for _ in range(2):
        assert network.run([[1], [0], [0]]).ravel().tolist() == [1, 0.5, 0.25]
    running = network.start()
    assert [running.step([x]).item() for x in (1, 0, 0)] == [1, 0.5, 0.25]


@pytest.mark.parametrize("seed", range(40))
def test_random_networks_agree_with_the_plain_update(seed):
    rng = np.random.default_rng(seed)
    network = plain.random_network(rng, 3, 2, rng.integers(6), rng.integers(25))
    stimuli = rng.normal(size=(6, 3))
    values = np.zeros(network.neurons)
    for stimulus, activity in zip(stimuli, network.start().run(stimuli), strict=True):
        values = plain.update(network, values, stimulus)
        np.testing.assert_allclose(activity, values, rtol=1e-11, atol=1e-12)


def test_a_runaway_loop_stays_finite():
    network = Network.build(1, 1, [(0, 1, 1.0)], delayed=[(1, 1, 10.0)], activation="linear")
    assert network.run(np.ones((1000, 1)))[-1] == 1e15


def test_a_large_network_adds_nothing_to_the_work_of_the_others():
    rng = np.random.default_rng(0)
    small = [plain.random_network(rng, 3, 2)] * 99
    alone, _ = schedule(Population.of(small), np.dtype(float))
    beside, _ = schedule(
        Population.of([*small, plain.random_network(rng, 3, 2, 60, 3000)]), np.dtype(float)
    )
    assert (beside.plans[:99] == alone.plans).all()
    assert len(beside.weights) - len(alone.weights) < 3200


def test_a_population_gives_back_its_networks():
    rng = np.random.default_rng(0)
    networks = [plain.random_network(rng, 2, 1, hidden, 3 * hidden) for hidden in (2, 0, 5, 1)]
    population = Population.from_arrays(Population.of(networks).to_arrays())
    assert list(population) == networks
    assert list(population.take([2, 2, 1])) == [networks[2], networks[2], networks[1]]
    assert list(Population.join([population[3:], population[:1]])) == [networks[3], networks[0]]
    for index, places in ([-2], [2]), ([-1, 0], [3, 0]), (population.hidden > 1, [0, 2]), ([], []):
        assert list(population.take(index)) == [networks[i] for i in places]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Network.build(1, 1, [(0, 5, 1.0)]), "neuron 5"),
        (lambda: Network.build(1, 1, [(1, 0, 1.0)]), "into input 0"),
        (lambda: Network.build(1, 1, [(0, 1, np.nan)]), "finite"),
        (lambda: Network.build(1, 1, activation="softmax"), "softmax"),
        (lambda: Network.build(1, 1, [(1, 1, 1.0)]).run([[0]]), "no connection is delayed"),
        (lambda: Network.build(2, 1).run([[0]]), r"\(steps, 2\)"),
        (lambda: Population.of([Network.build(1, 1), Network.build(2, 1)]), "differ"),
    ],
)
def test_faults_are_named(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
