"""Brains whose measures are known: a network written out again, and a pair of noisy gates."""

import numpy as np
import pytest

import animatry
from animatry import Gene, Network, phi
from animatry.brains.script import unaware
from animatry.engine.task import Each, Shared
from animatry.measures import Phi, controller_phi, count_loops, lesion, modularity
from animatry.measures.interventions import interventional_tpm
from animatry.tasks import Reaching
from animatry.tasks.reaching_probe import Probe
from tests.brains.own import Leaky, Listen

TASK, TEST_RUN = Listen(), {"episodes": range(6)}


class Chain(animatry.Brain):
    """Three units that read each other's old values, of which `b` also reads the new `a`, and `c`
    the new `b`."""

    units = ("a", "b", "c")

    def genes(self, inputs, outputs):
        shapes = {"w_in": (3, 2), "w": (3, 3), "now": (2, 1), "bias": 3, "w_out": (2, 3)}
        return {name: Gene(shape, -3, 3) for name, shape in shapes.items()}

    def start(self, g):
        return {"a": 0.0, "b": 0.0, "c": 0.0}

    def step(self, g, s, x):
        drive = g.w_in @ x + g.w @ np.stack([s.a, s.b, s.c]) + g.bias
        s.a = np.tanh(drive[0])
        s.b = np.tanh(drive[1] + g.now[0, 0] * s.a)
        s.c = np.tanh(drive[2] + g.now[1, 0] * s.b)
        return np.tanh(g.w_out @ np.stack([s.a, s.b, s.c]))


def as_network(chain):
    def links(matrix, to, origin):
        return [(origin + j, to + i, w) for (i, j), w in np.ndenumerate(matrix)]

    g = chain.genes
    now = [*links(g["w_in"], 4, 0), (4, 5, g["now"][0, 0]), (5, 6, g["now"][1, 0])]
    now += links(g["w_out"], 2, 4)
    return Network.build(2, 2, now, delayed=links(g["w"], 4, 4), hidden=3, bias=[0, 0, *g["bias"]])


def mirrored(chain, signs):
    g, s = chain.genes, np.array(signs)
    return chain.replace(
        w_in=s[:, None] * g["w_in"],
        w=np.outer(s, s) * g["w"],
        now=(s[1:] * s[:-1])[:, None] * g["now"],
        bias=s * g["bias"],
        w_out=s * g["w_out"],
    )


@pytest.fixture(scope="module")
def chains():
    some = list(Chain().random(2, 2, 12, seed=0))
    silent = some[0].replace(w_in=0, bias=0)
    stuck = [one.replace(bias=one.genes["bias"] + [0, 40, 0]) for one in some[:4]]
    return [*some, *(lesion(one, connections=[7, 8, 11]) for one in some[:4]), *stuck, silent]


@pytest.mark.parametrize("tpm", ["interventional", "counted"])
def test_the_same_map_as_a_network_has_its_phi(chains, tpm):
    networks = [as_network(chain) for chain in chains]
    flipped = [mirrored(chain, [-1, 1, -1]) for chain in chains]
    theirs, ours, mirror = (
        controller_phi(TASK, each, tpm=tpm, **TEST_RUN) for each in (networks, chains, flipped)
    )
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    np.testing.assert_allclose(mirror, theirs, atol=1e-6)
    assert (theirs > 0.01).sum() > 5
    assert theirs[-1] == 0


def test_the_same_map_as_a_network_has_its_loops_and_modules(chains):
    networks = [as_network(chain) for chain in chains]
    assert [*map(count_loops, chains)] == [*map(count_loops, networks)]
    assert modularity(chains).tolist() == modularity(networks).tolist()


def test_kinds_may_be_mixed_but_a_brain_is_no_controller(chains):
    ours, theirs = controller_phi(TASK, [chains[1], as_network(chains[1])], **TEST_RUN)
    assert ours == pytest.approx(theirs)
    for measure in count_loops, lesion, modularity, lambda brain: controller_phi(TASK, brain):
        with pytest.raises(TypeError, match="Chain is a brain, and this takes a controller"):
            measure(Chain())


def test_a_unit_that_is_left_out_passes_nothing_on_within_the_step(chains):
    chain = chains[0].replace(now=3, w=0.3 * chains[0].genes["w"], bias=0)
    trials = [chain.start().run(np.random.default_rng(0).normal(size=(40, 2)))]
    active = trials[0][:, [4, 6]] > 0
    ours, theirs, free = (
        interventional_tpm(one, [4, 6], trials, active, held=held)
        for one, held in ((chain, [0, 5]), (as_network(chain), [0, 5]), (chain, [0]))
    )
    assert ours.tolist() == theirs.tolist() != free.tolist()


class Coins(animatry.Brain):
    """Each unit copies the other, but is wrong with some chance. `flips` is no unit."""

    units = ("on",)

    def genes(self, inputs, outputs):
        return {"slip": Gene(2, 0, 1)}

    def start(self, g):
        return {"on": np.zeros(2, bool), "flips": 0.0}

    def step(self, g, s, x):
        new = s.on[::-1] != (s.uniform(2) < g.slip)
        s.flips += new[0] != s.on[0]
        s.on = new
        return s.on


def test_noise_alone_makes_no_phi():
    fair = [Coins().build(2, 2, slip=slip) for slip in (0.5, [0.5, 0.1])]
    assert count_loops(fair[0]) == 1
    for seed in range(8):
        assert controller_phi(TASK, fair, seed=seed).tolist() == [0, 0]


@pytest.mark.parametrize("slip", [0.1, 0.4])
def test_a_noisy_brain_has_the_phi_of_its_table(slip):
    table = abs(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) - slip)
    [value] = controller_phi(TASK, Coins().build(2, 2, slip=slip))
    assert value == pytest.approx(phi.iit3(table, (0, 0)).phi, abs=0.015)
    assert value > 0.01


class Twins(Listen):
    clones: int = 2

    def sense(self, s):
        return 2 * s.uniform((2, 2)) - 0.5

    def act(self, s, outputs):
        s.total += outputs.sum()


def test_each_clone_is_a_trial(chains):
    network = as_network(chains[0])
    [(first, second)] = Phi().trials(Twins(), [network], 0)
    for trial in first, second:
        np.testing.assert_allclose(network.start().run(trial[:, :2]), trial, atol=1e-9)
    assert not np.allclose(first, second)


class Marked(Reaching):
    """With an array of its own in each attempt, a map, and inputs that come as an array."""

    def start(self, rng, episodes):
        own = {"marks": Each(rng.random((episodes, 3))), "gains": Shared([1.0, 0.5, 0.25])}
        return super().start(rng, episodes) | own

    def sense(self, s):
        return s.marks * s.gains, *super().sense(s)[3:]


@pytest.mark.slow
def test_the_probe_of_prediction_takes_any_brain_and_a_task_with_arrays():
    task, brains = Marked(steps=800, hit_radius=60), Leaky().random(9, 2, 3)
    plain, probed = (
        animatry.evaluate(world, unaware(brains, task), episodes=16, workers=1)["on_target"]
        for world in (task, Probe(task=task))
    )
    np.testing.assert_allclose(probed, plain, atol=1e-2)
    assert plain.max() > 0.1
    first = Probe(task=task, blind=True).start(np.random.default_rng(0), 4)
    assert first["shown__marks"].values[1:].tolist() == first["marks"].values[:-1].tolist()
    assert "shown__gains" not in first
