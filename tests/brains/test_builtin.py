"""The built-in brains against outside values and their own equations."""

import numpy as np
import pytest
from scipy.special import expit

from animatry.brains import Ctrnn, Gru, Phasor, Plastic
from animatry.brains.plain import ArrayBrain
from animatry.engine import Evaluator, draw, evaluate
from animatry.tasks import Xor
from examples import categorical_perception, perceptual_crossing

STIMULI = np.random.default_rng(0).uniform(-1, 1, (12, 3))


def beers_agent():
    """The one that comes with Beer's Evolutionary Agents library 1.2, in Setzler's version. Its
    weights are (from, to), and the rows that are left out follow by symmetry."""

    def mirrored(rows):
        return np.vstack([rows, np.flip(rows)[1:]])

    sensed = mirrored(
        [
            [4.07551, 1.433255, -3.180425, 3.989905, -0.67503],
            [3.462965, 4.042955, 4.983135, -4.60503, 2.40565],
            [-0.1797455, -2.323155, 0.541775, -3.618625, 0.951835],
            [-4.42889, -2.097125, 3.27929, -2.097125, -4.42889],
        ]
    )
    inner = mirrored(
        [
            [-2.76904, 4.4725, -3.393195, 1.259065, -4.237515],
            [4.202745, 2.431275, 2.29469, -4.951765, -4.288715],
            [0.675355, -0.306845, -1.25805, -0.306845, 0.675355],
        ]
    )
    motor = mirrored([[-1.477475, 4.681495], [-3.238425, 5], [1.658875, 1.658875]])
    kind = [0] * 7 + [1, 2, 3, 2, 1] + [4] * 2
    return categorical_perception.BRAIN.build(
        *(7, 2),
        w_in=sensed.T,
        w=np.hstack([inner, motor]).T,
        tau=np.take([1.004028, 1.791683, 1.2167835, 1.3812675, 1.2661145], kind),
        bias=np.take([-3.0783569, 1.007835, 2.6153, -4.49254, -3.781045], kind),
        gain=np.take([2.98106866, 1, 1, 1, 1], kind),
    )


def test_beers_agent_is_a_point_among_47_genes():
    agent = beers_agent()
    assert agent.architecture.coordinates.of(agent.genome[None]).shape == (1, 47)


@pytest.mark.parametrize(("precision", "error"), [("float64", 1e-6), ("float32", 1e-3)])
def test_beers_agent_moves_as_in_his_library(precision, error):
    task = categorical_perception.CategoricalPerception(offsets=(-50, -20, 10, 35))
    ends = [-24.420478, 2.532548, -8.18277, 12.90116, -5.303979, 24.146819, -33.301104, -6.093446]
    assert evaluate(task, beers_agent(), precision=precision)["x"][0] == pytest.approx(
        ends, abs=error
    )
    scores = evaluate(type(task)(), beers_agent(), precision=precision)
    assert scores["performance"].mean() == pytest.approx(0.745512, abs=error)


def crossing_agent():
    """The first of three neurons in github.com/edizquierdo/PerceptualCrossing. There the motors
    come first, weights are (from, to), and genes run from -1 to 1."""
    genes = np.array(
        [
            *(-0.829602, 0.303281, -0.985889, -0.718738, 0.82324, -0.439886),
            *(0.0778243, 0.109695, -0.653239, 0.162552, -0.58367, 0.215647),
            *(0.671676, -0.150084, 0.9793, 0.740674, 0.234998, 0.476576),
        ]
    ).reshape(6, 3)[:, [2, 0, 1]]
    tau, bias, w, w_in = genes[0], genes[1], genes[[4, 2, 3]], genes[5:]
    brain = perceptual_crossing.BRAIN
    return brain.build(1, 2, tau=5.5 + 4.5 * tau, bias=8 * bias, w=8 * w.T, w_in=8 * w_in.T)


def test_clones_cross_as_in_izquierdos_program():
    task, starts = perceptual_crossing.PerceptualCrossing(), perceptual_crossing.STARTS
    evaluator, both = Evaluator(task, "float64"), draw(task).take(np.arange(78))
    recording = evaluator.record(crossing_agent(), both, every=500)
    places = recording.state["x"][0, starts.index((0, 200)), 1]
    assert places == pytest.approx([39.003658, 160.996342], abs=1e-6)
    assert recording.scores["together"].mean() == pytest.approx(0.985, abs=5e-4)


@pytest.mark.parametrize("wiring", ["full", "layered"])
@pytest.mark.parametrize("sensors", [False, True])
def test_a_ctrnn_keeps_its_equation_and_its_symmetry(wiring, sensors):
    brain = Ctrnn(hidden=3, wiring=wiring, sensors=sensors, mirror=True, dt=0.5, gain=(0.5, 2))
    (one,) = brain.random(3, 2)
    g, first = one.genes, 3 * sensors
    y, running, mirror = np.zeros(first + 5), ArrayBrain(one), ArrayBrain(one)
    for x in STIMULI:
        o, drive = expit(g["gain"] * (y + g["bias"])), np.r_[x[:first], np.zeros(5)]
        for (to, origin), weight in np.ndenumerate(g["w"]):
            drive[first + to] += weight * o[first + origin]
        for (to, origin), weight in np.ndenumerate(g["w_in"]):
            drive[first + to] += weight * (o if sensors else x)[origin]
        y += 0.5 * (drive - y) / g["tau"]
        outputs = expit(g["gain"] * (y + g["bias"]))[-2:]
        np.testing.assert_allclose([running.step(x), mirror.step(x[::-1])[::-1]], [outputs] * 2)


class Hold(Xor):
    steps: int = 200_000


def test_a_slow_neuron_does_not_stall_in_float32():
    """Its steps become smaller than the spacing of floats long before it arrives."""
    one = Ctrnn(hidden=0).build(2, 1, w_in=[[4, 0]], w=0, tau=1e4, bias=-4)
    assert evaluate(Hold(), one)["error"][0, 2:] == pytest.approx([0.5, 0.5], abs=1e-6)


def test_a_gru_keeps_its_equations():
    (one,) = Gru(hidden=5).random(3, 2)
    (wz, wr, wc), (uz, ur, uc), (bz, br, bc), w_out, bias_out = one.genes.values()
    h, expected = np.zeros(5), []
    for x in STIMULI:
        z, r = expit(wz @ x + uz @ h + bz), expit(wr @ x + ur @ h + br)
        h = z * h + (1 - z) * np.tanh(wc @ x + uc @ (r * h) + bc)
        expected.append(np.tanh(w_out @ h + bias_out))
    np.testing.assert_allclose(one.run(STIMULI), expected)


def test_a_phasor_brain_is_a_network_of_complex_numbers():
    brain = Phasor(directions=[[0], [0, 1], []], offsets=[[2, 1]], full_turn=np.pi, hidden=3)
    (one,) = brain.random(3, 2)
    g = one.genes
    w_in, w, w_direct, w_aim, w_out = (g[name][0] + 1j * g[name][1] for name in brain.weights)
    r, mean, expected = np.zeros(3), np.zeros(3), []
    for a, b, distance in STIMULI:
        z = np.array([1, 1, 1, distance]) * np.exp(2j * np.array([a, a + b, 0, b]))
        drive = 10 ** g["log_gain_in"] * w_in @ z + w @ r
        r = drive - g["adaptation"] * mean
        r, mean = r / np.hypot(1, abs(r)), mean + (drive - mean) / 10 ** g["log_tau"]
        aim = w_direct @ (z * 10 ** g["log_gain_direct"]) + w_aim @ r
        along = (aim / np.hypot(1, abs(aim)) * np.conj(w_out @ z[:3])).real
        expected.append(np.tanh(10 ** g["log_gain_out"] * along))
    np.testing.assert_allclose(one.run(STIMULI), expected)


def test_a_phasor_brains_adaptation_keeps_above_its_least():
    some = Phasor(directions=[[0]], least_adaptation=0.9).random(1, 1, count=50)
    shares = [one.genes["adaptation"] for one in some]
    assert 0.9 <= np.min(shares) < 0.91 < 0.99 < np.max(shares) <= 1


def test_a_phasor_brain_must_be_told_of_inputs_that_exist():
    with pytest.raises(ValueError, match="which inputs are angles"):
        Phasor().random(3, 2)
    with pytest.raises(ValueError, match="no input 3"):
        Phasor(directions=[[0]], offsets=[[3, 1]]).random(3, 2)


def test_the_rule_in_soltoggios_paper():
    """With m = 1 and an output of ½, a weight grows by 8.3061."""
    half = 2 * np.arctanh(0.5)
    w, w_mod = [[0, half, 0], [0, half, 0]], [[2], [0]]
    running = ArrayBrain(Plastic().build(1, 1, w=w, w_mod=w_mod, rule=[0, 0, -0.38, 0], rate=-94.6))
    running.step([0])
    np.testing.assert_array_equal(running.fields["w"], w)  # the modulatory neuron was still at 0
    assert running.step([0]) == pytest.approx([0.5])
    assert running.fields["w"][0] - w[0] == pytest.approx([8.3061] * 3, abs=5e-5)


@pytest.mark.parametrize(
    "brain",
    [
        Plastic(hidden=2, modulatory=2, sparse=True, updates=2, weight_limit=2, rate_limit=9),
        Plastic(modulatory=0, weight_limit=2, rate_limit=3),
    ],
    ids=["modulated", "always"],
)
def test_learning_is_as_in_a_plain_twin(brain):
    (one,) = brain.random(3, 2, seed=2)
    g, standard = one.genes, 2 + brain.hidden
    (a, b, c, d), o, expected = g["rule"], np.zeros(len(g["w"])), []
    weights = {link: w for link, w in np.ndenumerate(g["w"]) if g["linked"][link]}
    for x in np.repeat(STIMULI, brain.updates, axis=0):
        pre, m, total = [*x, 1, *o[:standard]], g["w_mod"] @ o[standard:], np.zeros(len(o))
        for (i, j), w in weights.items():
            total[i] += w * pre[j]
        o = np.tanh(total / 2)
        for (i, j), w in weights.items():
            gate = np.tanh(m[i] / 2) if brain.modulatory else 1
            change = gate * g["rate"] * (a * pre[j] * o[i] + b * pre[j] + c * o[i] + d)
            weights[i, j] = min(max(w + change, -2), 2)
        expected.append(o[:2])
    assert {abs(w) == 2 for w in weights.values()} == {False, True}
    np.testing.assert_allclose(one.run(STIMULI), expected[brain.updates - 1 :: brain.updates])
