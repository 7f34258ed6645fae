"""What every optimiser of networks promises when it selects by fitness."""

import numpy as np
import pytest

from animatry.brains.network import Network
from animatry.evolution import Cma, Controller, Es, Genetic, Neat
from tests.evolution.helpers import as_bytes, at_random, evolve

CASES = {
    "neat": Neat(population=37),
    "anji": Neat(preset="anji", population=37),
    "ga": Genetic(population=37),
    "cma": Cma(population=37),
    "diagonal cma": Cma(population=37, covariance="diagonal"),
    "es": Es(population=37, sigma=0.03, learning_rate=0.02),
}
STIMULI = np.random.default_rng(0).normal(size=(6, 3))


@pytest.fixture(params=CASES)
def optimiser(request):
    return CASES[request.param]


def test_calls_out_of_order(optimiser):
    search = optimiser.start(3, 2)
    with pytest.raises(RuntimeError, match=r"ask\(\) before tell"):
        search.tell(np.zeros(37))
    assert search.ask() is search.ask()
    with pytest.raises(RuntimeError, match=r"tell\(\) before best"):
        search.best()
    search.tell(np.zeros(len(search.ask())))
    with pytest.raises(RuntimeError, match=r"ask\(\) before tell"):
        search.tell(np.zeros(37))


def test_bad_fitness_is_named_and_harms_nothing(optimiser):
    search = optimiser.start(3, 2)
    count = len(search.ask())
    with pytest.raises(ValueError, match="genome 1 has fitness nan"):
        search.tell([1, np.nan] + [4] * (count - 2))
    with pytest.raises(ValueError, match=f"expected {count}"):
        search.tell([1, 2])
    assert as_bytes(evolve(search, 2).state) == as_bytes(evolve(optimiser.start(3, 2), 2).state)


def test_a_state_of_another_search_is_refused(optimiser):
    state = optimiser.start(3, 2).state
    with pytest.raises(ValueError, match=r"population of 37.*population of 20"):
        optimiser.replace(population=20).start(3, 2, state=state)
    with pytest.raises(ValueError, match=r"3 inputs.*4 inputs"):
        optimiser.start(4, 2, state=state)


def test_the_least_negative_fitness_wins(optimiser):
    search = optimiser.start(3, 2)
    asked = search.ask()
    search.tell([-8, -3, -5] + [-9] * (len(asked) - 3))
    best, fitness = search.best(3)
    assert list(best) == [asked[1], asked[2], asked[0]]
    assert list(fitness) == [-3, -5, -8]
    assert len(search.best(1000)[0]) == len(asked)


@pytest.mark.parametrize("constant", [0.0, -1e300])
def test_constant_fitness_stays_bounded(optimiser, constant):
    search = evolve(optimiser.start(3, 2), 200, lambda networks: [constant] * len(networks))
    networks = search.ask()
    assert len(networks) == optimiser.evaluated()
    assert networks.connections.max() < 50
    assert np.abs(networks.weight).max() < 1000
    assert search.best()[1] == constant


@pytest.mark.parametrize("population", [4, 5])
def test_the_smallest_population_and_network(optimiser, population):
    shape = Controller(hidden=0, biases=False)
    small = optimiser.replace(population=population)
    search = small.start(1, 1, shape)
    assert len(evolve(search, 30, at_random(0)).ask()) == small.evaluated()


def test_a_users_own_loop_improves(optimiser):
    wanted = 0.5 + 0.3 * np.tanh(STIMULI[:, :1] - STIMULI[:, 1:2])
    search = optimiser.start(3, 1, Controller(hidden=0, output_activation="sigmoid"))
    errors = []
    for _ in range(40):
        search.tell([-np.square(network.run(STIMULI) - wanted).mean() for network in search.ask()])
        errors.append(-search.best()[1][0])
    assert errors[-1] < min(errors[0] / 2, 0.02)


def test_saved_networks_open_the_first_generation(optimiser):
    saved, _ = evolve(optimiser.start(3, 2), 25, at_random(1)).best(5)
    search = optimiser.start(3, 2, seed=9, networks=saved)
    first = search.ask()
    assert len(first) == optimiser.evaluated()
    for old, new in zip(saved, first, strict=False):
        np.testing.assert_allclose(new.run(STIMULI), old.run(STIMULI), atol=1e-12)
    assert first[5] not in list(first[:5])
    evolve(search, 3)


def test_a_network_wired_by_hand_fits_every_optimiser(optimiser):
    network = Network.build(3, 1, [(4, 3, 2.0), (1, 4, -1.0)], hidden=1, bias=[0.1, 0.2])
    shape = Controller(hidden=2, biases=True, activation="tanh", output_activation="tanh")
    first = optimiser.start(3, 1, shape, networks=[network]).ask()[0]
    np.testing.assert_allclose(first.run(STIMULI), network.run(STIMULI), atol=1e-12)


def test_networks_that_cannot_fit_are_refused(optimiser):
    plain = Network.build(3, 1, [(0, 4, 1.0), (4, 3, 1.0)], hidden=1)
    looped = Network.build(3, 1, [(0, 4, 1.0), (4, 3, 1.0)], delayed=[(4, 4, 1.0)], hidden=1)
    shape = Controller(recurrent=False, biases=False, activation="tanh", output_activation="tanh")
    for networks, inputs, reason in [
        ([plain], 2, "have 3 inputs"),
        ([plain] * 38, 3, "38 networks"),
        ([plain, plain.replace(bias=[0, 0, 0, 1, 0])], 3, "network 1 .* has biases"),
        ([looped], 3, "delayed connection"),
    ]:
        with pytest.raises(ValueError, match=reason):
            optimiser.start(inputs, 1, shape, networks=networks)
