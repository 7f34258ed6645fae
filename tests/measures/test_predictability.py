import numpy as np
import pytest
from scipy.special import expit

from animatry import Network, Task, measures
from animatry.brains import Gru
from animatry.measures import Predictability
from animatry.measures.predictability import _foretold
from animatry.tasks import Poles, Reaching, Xor

WAVE = 0.5 + 0.4 * np.sin(0.3 * np.arange(4004))
NOISE = np.random.default_rng(0).random(4004)


def of_units(*series, **settings):
    return Predictability(**settings).of_units(np.stack(series, axis=-1)[None])


def test_the_kernel_is_plain_backpropagation():
    rng = np.random.default_rng(1)
    windows, first, second = rng.random((30, 5)), rng.normal(size=(3, 5)), rng.normal(size=4)
    found = _foretold(windows, 20, first.copy(), second.copy(), 50, 0.2)

    def guess(w, window):
        return expit(w[15:] @ np.append(expit(w[:15].reshape(3, 5) @ np.append(window[:4], 1)), 1))

    w, nudges = np.append(first, second), 1e-6 * np.eye(19)
    for window in np.resize(windows[:20], (50, 5)):
        slope = np.array([guess(w + d, window) - guess(w - d, window) for d in nudges]) / 2e-6
        w = w + 0.2 * (window[4] - guess(w, window)) * slope
    assert found == pytest.approx([guess(w, window) for window in windows[20:]], abs=1e-8)


@pytest.mark.parametrize("rescale", [False, True])
def test_a_wave_is_foretold_noise_is_not_and_a_constant_has_no_value(rescale):
    jitter = 0.7 + 6e-8 * (NOISE > 0.5)
    (wave, noise, *constant), windows = of_units(WAVE, NOISE, 0 * WAVE, jitter, rescale=rescale)
    assert (wave, windows) == (100, 4000)
    assert noise == pytest.approx(20, abs=4)  # a fifth of uniform values lie within a tenth of ½
    assert np.isnan(constant).all()


def test_by_default_a_units_scale_and_place_do_not_matter():
    mixed = WAVE + 0.2 * NOISE
    found, _ = of_units(mixed, 1e-3 * mixed, 50 * mixed - 30)
    assert 30 < found[0] < 99
    assert found == pytest.approx(found[0], abs=0.2)
    assert np.isnan(of_units(WAVE, WAVE - 1, rescale=False)[0]).all()


def test_a_unit_that_settles_is_not_called_unpredictable():
    settling = 0.5 + (WAVE - 0.5) * np.exp(-np.arange(len(WAVE)) / 300)
    assert np.isnan(of_units(settling)[0].item())
    assert of_units(settling, at_rest=0, rescale=False)[0].item() < 30


def test_short_trials_are_pooled_and_no_window_spans_two():
    trials = np.stack([WAVE[k : k + 30, None] for k in range(0, 140, 7)])
    trials[0, 10:] = np.nan
    found, windows = Predictability().of_units(trials)
    assert (found.item(), windows) == (100, 6 + 19 * 26)
    found, windows = Predictability().of_units(trials[:3])
    assert np.isnan(found.item())
    assert windows == 58
    assert Predictability().of_units(trials[:, :4])[1] == 0


class Hum(Task):
    inputs, outputs = ("wave",), ("any",)
    steps: int = 54

    def start(self, rng, episodes):
        return {"phase": rng.uniform(0, 6, episodes)}

    def sense(self, s):
        return (np.sin(s.phase),)

    def act(self, s, outputs):
        s.phase += 0.3

    def score(self, s):
        return {"phase": s.phase}


def test_it_measures_networks_and_brains_on_any_task():
    half_dead = Network.build(1, 1, [(0, 2, 1.0), (2, 1, 1.0), (3, 1, 1.0)], hidden=2)
    brain = Gru(hidden=2, weight_limit=0.5).random(1, 1, count=1)[0]
    table = measures.predictability(Hum(), [half_dead, Network.build(1, 1, [(0, 1, 1.0)]), brain])
    assert table["isp_units"].tolist() == [1, 0, 2]
    assert table["isp_windows"].tolist() == [4000, 0, 4000]
    assert (table["isp"] > 90).tolist() == [True, False, True]
    assert measures.predictability(Hum(), brain)["isp"][0] == table["isp"][2]


class MostlyHum(Hum):
    """Its first cases are silent, and would give all the windows."""

    @property
    def cases(self):
        return 400

    def start(self, rng, episodes):
        return {"phase": np.linspace(0, 6, 400), "volume": 1.0 * (np.arange(400) >= 80)}

    def sense(self, s):
        return (s.volume * np.sin(s.phase),)


def test_the_windows_are_not_only_those_of_the_first_cases():
    listener = Network.build(1, 1, [(0, 2, 1.0), (2, 1, 1.0)], hidden=1)
    assert measures.predictability(MostlyHum(), listener)["isp"][0] > 90


def test_steps_in_which_the_controller_does_not_act_give_no_windows():
    arm = Network.build(9, 2, [(0, 11, 1.0), (11, 9, 1.0)], hidden=1)
    task, few = Reaching(steps=160, delay=10, lead_in=100), {"training": 90, "testing": 30}
    assert measures.predictability(task, arm, updates=1, **few)["isp_windows"][0] == 120


def test_mistakes_are_named():
    with pytest.raises(ValueError, match="episodes of more than 4 steps"):
        measures.predictability(Xor(), [])
    with pytest.raises(ValueError, match="tolerance should be"):
        measures.predictability(Poles(), [], tolerance=0)
