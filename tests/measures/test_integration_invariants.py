"""Under every setting, a neuron that never changes adds nothing to Φ, and nor does its sign."""

from functools import partial
from itertools import product

import numpy as np
import pytest

from animatry import Experiment, Network, Task
from animatry.brains.network import Population
from animatry.measures import Phi, controller_phi
from animatry.tasks import Vehicle
from tests.measures.test_integration import Noise

READINGS = [{"tpm": "interventional"}] + [
    {"tpm": tpm, "unseen": unseen, "divide_by": divide_by}
    for tpm, unseen, divide_by in product(
        ("counted", "surrogate"), ("uniform", "off"), ("row", "run")
    )
]
SETTLING = pytest.mark.parametrize("settling", ["left_out", "kept"])
STATES = ("weighted", "frequent", "last", "greatest")
MEASURES = ("iit3", "iit4", "iit4_2026", "iit4_structure")
GENTLE = 1 / 1024  # an input scale that leaves most neurons unsaturated


def settings_for(reading):
    """Every state with every measure, over odd and even lengths and three margins."""
    for i, (state, measure) in enumerate(product(STATES, MEASURES)):
        details = {"steps": (60, 61)[i % 2], "margin": (1e-6, 0, 0.05)[i % 3], "contexts": 20}
        yield reading | details | {"state": state, "measure": measure}


def weights(rng, gain):
    """Inputs to hidden, hidden to hidden and hidden to outputs. Whole numbers make ties."""
    drawn = [rng.uniform(-1, 1, shape) for shape in ((2, 3), (3, 3), (3, 2))]
    return [gain * (np.sign(w) if gain > 100 else w) for w in drawn]


def vehicle(w_in, w, w_out, bias=0.0, activation="tanh"):
    n = len(w)
    links = [(i, 4 + h, w_in[i, h]) for i in range(2) for h in range(n)]
    links += [(4 + h, 2 + o, w_out[h, o]) for o in range(2) for h in range(n)]
    loops = [(4 + a, 4 + b, w[a, b]) for a in range(n) for b in range(n)]
    network = Network.build(2, 2, links, delayed=loops, hidden=n, activation=activation)
    network.bias[4:] = bias
    return network


def mirrored(w_in, w, w_out, signs):
    return w_in * signs, w * signs * signs[:, None], w_out * signs[:, None]


@pytest.mark.parametrize("reading", READINGS, ids=lambda reading: "-".join(reading.values()))
@SETTLING
def test_negating_neurons_or_adding_a_dead_one_changes_nothing(reading, settling):
    rng, positive = np.random.default_rng(1), 0
    for settings in settings_for(reading | {"settling": settling}):
        networks = []
        for gain, activation in (2, "tanh"), (30, "tanh"), (200, "signed-clamped-linear"):
            w_in, w, w_out = weights(rng, gain)
            signs = rng.permutation([-1, *rng.choice([-1, 1], 2)])
            # It hears the others too faintly to move from 0, and would shake them if it did.
            dead = np.pad(w, (0, 1), constant_values=1.0)
            dead[:, 3] = 0 if settings["margin"] == 0 else 1e-200
            networks += [
                vehicle(w_in, w, w_out, activation=activation),
                vehicle(*mirrored(w_in, w, w_out, signs), activation=activation),
                vehicle(
                    np.pad(w_in, ((0, 0), (0, 1))),
                    dead,
                    np.pad(w_out, ((0, 1), (0, 0))),
                    activation=activation,
                ),
            ]
        values = Phi(**settings)(Vehicle(input_scale=GENTLE), Population.of(networks), 0).reshape(
            3, 3, -1
        )
        np.testing.assert_array_equal(values[:, 1], values[:, 0], f"mirrored, {settings}")
        np.testing.assert_array_equal(values[:, 2], values[:, 0], f"dead, {settings}")
        positive += (values[:, 0, 0] > 0).sum()
    assert positive >= 8


@pytest.mark.parametrize("reading", READINGS, ids=lambda reading: "-".join(reading.values()))
@pytest.mark.parametrize("bias", [0, 50, -50])
@SETTLING
def test_neurons_that_stay_still_have_no_phi_however_many(reading, bias, settling):
    reading = reading | {"settling": settling}
    still = [vehicle(np.zeros((2, n)), np.ones((n, n)), np.ones((n, 2)), bias=bias) for n in (4, 9)]
    for state, measure in zip(STATES, MEASURES, strict=True):
        values = controller_phi(Vehicle(steps=20), still, state=state, measure=measure, **reading)
        assert values.tolist() == [0, 0]


@pytest.mark.parametrize("activation", ["tanh", "sin", "tanh-cubic"])
@pytest.mark.parametrize("tpm", ["interventional", "counted"])
def test_chaos_does_not_part_mirror_images(tpm, activation):
    rng = np.random.default_rng(0)
    drawn = [weights(rng, 3) for _ in range(40)]
    one, other = (
        controller_phi(
            Vehicle(steps=1000, input_scale=GENTLE),
            [vehicle(*mirrored(*each, np.array(signs)), activation=activation) for each in drawn],
            tpm=tpm,
        ).tolist()
        for signs in ([1, 1, 1], [-1, 1, -1])
    )
    assert one == other


def test_a_loop_through_a_saturated_neuron_is_no_loop():
    links = [(0, 3, 1.0), (1, 4, 1.0)]
    network = Network.build(2, 1, links, delayed=[(3, 4, 2), (4, 5, 1), (5, 3, 1)], hidden=3)
    assert controller_phi(Noise(steps=200), [network])[0] > 0.01
    network.bias[5] = 50
    for tpm in "interventional", "counted":
        assert controller_phi(Noise(steps=200), [network], tpm=tpm).tolist() == [0]


def test_an_intervention_does_not_wake_a_neuron_that_never_changed():
    # A and B swap, so their sum is 0 and C is silent. Set alike, they would drive A through C.
    swap = [(3, 4, 30), (4, 3, 30)]
    alone = Network.build(2, 1, [(0, 3, 1.0), (0, 4, -1.0)], delayed=swap, hidden=3)
    links = [(0, 3, 1.0), (0, 4, -1.0), (5, 3, -90)]
    relayed = Network.build(2, 1, links, delayed=[*swap, (3, 5, 5), (4, 5, 5)], hidden=3)
    without, with_it = controller_phi(Noise(steps=50), [alone, relayed])
    assert with_it == without > 0


def test_the_default_is_interventional_and_a_count_comes_with_its_coverage():
    swap = Network.build(
        2, 1, [(0, 3, 1.0), (0, 4, -1.0)], delayed=[(3, 4, 90), (4, 3, 90)], hidden=2
    )
    task, networks = Noise(steps=51), [swap, Network.build(2, 1)]
    assert Phi().columns("phi") == ["phi_iit3"]
    assert controller_phi(task, networks).tolist() == [1, 0]
    counted = controller_phi(task, networks, tpm="counted")
    assert (counted.shape, counted.coverage.tolist()) == ((2,), [0.5, 1])
    assert "coverage" in str(counted)
    assert type(counted[:1]) is type(2 * counted) is np.ndarray
    assert isinstance(counted.mean(), float)
    assert Phi(unseen="off").columns("phi") == ["phi_iit3", "phi_coverage"]
    assert (Phi.restore({}).tpm, Phi.restore({}).settling) == ("counted", "kept")


class Listed(Task):
    inputs, outputs = ("x",), ("unused",)
    steps: int = 3

    @property
    def cases(self):
        return 24

    def start(self, rng, episodes):
        return {"x": np.linspace(-50, 50, episodes)}

    def sense(self, s):
        return (s.x,)

    def act(self, s, outputs):
        pass

    def score(self, s):
        return {"steps": s.step}


def test_an_episode_is_the_case_of_that_number():
    [[trial]] = Phi(episodes=(5,)).trials(Listed(), [Network.build(1, 1)], 0)
    assert trial[0, 0] == pytest.approx(-50 + 5 * 100 / 23)
    with pytest.raises(ValueError, match="no episode 24: the task has 24 cases"):
        controller_phi(Listed(), [Network.build(1, 1)], episodes=(24,))


def test_a_single_step_has_no_transition():
    loop = Network.build(1, 1, [(0, 2, 1)], delayed=[(2, 3, 1), (3, 2, 1)], hidden=2)
    values = controller_phi(Listed(steps=1), [loop, Network.build(1, 1)])
    np.testing.assert_array_equal(values, [np.nan, 0])


def guided(fitness, phi=None, **changes):
    settings = {
        "name": "guided",
        "task": Noise(steps=20),
        "optimiser": {"name": "neat", "population": 12},
        "measures": {"phi": {"most_units": 2} | (phi or {})},
        "episodes": 1,
    }
    return Experiment(fitness=fitness, **settings | changes)


@pytest.mark.parametrize(
    ("fitness", "phi", "expected"), [("phi_iit3", {}, 0), ("-phi_iit3", {"stand_in": 5}, -5)]
)
def test_a_fitness_reads_the_stand_in_where_a_network_has_outgrown_the_limit(
    fitness, phi, expected
):
    ring = Network.build(2, 1, delayed=[(0, 3, 1), (3, 4, 1), (4, 5, 1), (5, 3, 1)], hidden=3)
    [condition] = guided(fitness, phi).conditions.values()
    values = condition.fitness(Population.of([ring]), {"steps": np.ones((1, 1))}, (0,))
    assert values.tolist() == [expected]
    assert np.isnan(condition.measure("phi", Population.of([ring]), (0,))["phi_iit3"]).all()


@pytest.mark.parametrize(
    ("fitness", "changes", "message"),
    [
        ("steps - phi_iit3", {}, "gain by outgrowing it"),
        ("phi_iit3", {"optimiser": "ga"}, "start with a recurrent part of 4"),
        ("phi_iit3", {"optimiser": "ga", "phi": {"most_units": None, "hours": 1e-7}}, "to hours"),
        ("phi_iit3", {"task": Noise(steps=1)}, "single step"),
    ],
)
def test_a_search_that_phi_cannot_guide_is_refused_before_it_runs(fitness, changes, message):
    with pytest.raises(ValueError, match=message):
        guided(fitness, **changes)


def test_only_the_budget_limits_a_part_unless_its_size_is_limited():
    links = [(0, 3, 1), *((3 + i, 3 + (i + 1) % 9, 1) for i in range(9))]
    ring, task = Network.build(2, 1, delayed=links, hidden=9), Noise(steps=40)
    measure = partial(Phi, contexts=5, settling="kept")
    [value] = measure()(task, [ring], 0)
    assert np.isfinite(value)
    assert measure(most_units=9)(task, [ring], 0) == value
    for limit in {"most_units": 8}, {"hours": 1e-7}, {"gigabytes": 1e-5}:
        assert np.isnan(measure(**limit)(task, [ring], 0))


def test_a_stored_limit_by_size_is_not_undercut_by_the_default_budget():
    assert Phi.restore({"most_units": 8}).hours > 256 * 60 / 3600 > Phi().hours
