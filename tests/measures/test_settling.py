"""Settling to a constant is not integration; switching is, however much rest surrounds it."""

import numpy as np
import pytest

from animatry import Network, phi
from animatry.measures import controller_phi
from tests.measures.test_integration import Noise
from tests.measures.test_integration_invariants import READINGS


def network(weights, bias, heard=()):
    loops = [(3 + a, 3 + b, w) for (a, b), w in np.ndenumerate(weights) if w]
    links = [(i % 2, 3 + i, w) for i, w in enumerate(heard)]
    built = Network.build(2, 1, links, delayed=loops, hidden=len(weights))
    built.bias[3:] = bias
    return built


def ring(n, weight):
    return weight * np.roll(np.eye(n), 1, axis=1)


@pytest.mark.parametrize("reading", READINGS, ids=lambda reading: "-".join(reading.values()))
def test_a_controller_that_only_settles_has_no_phi(reading):
    rng = np.random.default_rng(0)
    networks = [network(ring(2, 0.1), 0.3), network(ring(4, 0.1), 0.3)]
    networks += [network(ring(n, w), 1e-4) for n in (2, 3) for w in (0.999, -0.9, -0.999)]
    for weights in rng.normal(size=(10, 3, 3)):
        networks.append(network(0.95 * weights / np.linalg.norm(weights, 2), rng.normal(size=3)))
    for run in {"steps": 5}, {"steps": 30, "margin": 0}, {"steps": 500, "episodes": (0, 1, 2)}:
        assert not controller_phi(Noise(), networks, **run, **reading).any()


def test_kept_neurons_that_only_settle_are_counted_like_any_others():
    # Both rise to rest within a few steps, one a step behind the other.
    settling = network(ring(2, 0.5), [0.3, 0])
    activity = settling.start().run(np.zeros((1000, 2)))[:, 3:]
    states = (activity < np.median(activity, axis=0) - 1e-6).astype(int)
    index = states @ [1, 2]
    rows = [states[1:][index[:-1] == s] for s in range(4)]
    tpm = [row.mean(axis=0) if len(row) else [0.5] * 2 for row in rows]
    kept, left_out = (
        controller_phi(Noise(steps=1000), [settling], tpm="counted", settling=choice)
        for choice in ("kept", "left_out")
    )
    assert kept[0] == pytest.approx(np.nanmean(phi.batch(tpm, states)))
    assert kept[0] > left_out[0] == 0
    assert (kept.coverage[0], left_out.coverage[0]) == (len(set(index[:-1])) / 4, 1)


class Burst(Noise):
    first: int = 0

    def sense(self, s):
        heard = (s.step >= self.first) * (s.step < self.first + 100)
        return heard * s.normal(), heard * s.normal()


@pytest.mark.parametrize("tpm", ["interventional", "counted"])
def test_a_controller_that_oscillates_or_follows_a_burst_keeps_its_phi(tpm):
    oscillator = network([[0, 3], [-3, 0]], 0.1)
    for steps in 8, 1000:
        assert controller_phi(Noise(steps=steps), [oscillator], tpm=tpm)[0] > 0.5
    for first in 0, 500, 850:
        follower = network(ring(2, 0.5), 0.3, heard=(1, 1))
        assert controller_phi(Burst(steps=1000, first=first), [follower], tpm=tpm)[0] > 0.01


def test_renumbering_neurons_does_not_choose_among_the_most_frequent_states():
    rng, order = np.random.default_rng(0), [2, 1, 0]
    drawn = [(3 * rng.normal(size=(3, 3)), 3 * rng.normal(size=3)) for _ in range(25)]
    one, other = (
        controller_phi(
            Noise(steps=8),
            [network(w[o][:, o], 0, heard[o]) for w, heard in drawn],
            state="frequent",
        )
        for o in ([0, 1, 2], order)
    )
    assert np.nanmax(one) > 0.1
    np.testing.assert_allclose(one, other, atol=1e-5)


STEP = np.arange(1000)[:, None]
STILL = {
    "fast": 0.3 - 0.1**STEP * [1, 2, 3],
    "slow": 0.999**STEP * [1, -2, 3],
    "ringing": 0.99**STEP * np.cos(0.7 * STEP + [0, 1, 2]),
    "gates": np.vstack([np.tile(np.eye(3), (5, 1)), np.zeros((985, 3))]),
    "strays": 1.0 * (np.equal(STEP, [400, 401, 402]) | (STEP == 700)),
}


@pytest.mark.parametrize("name", STILL)
def test_channels_that_only_settle_are_left_out(name):
    for trials in [STILL[name]], [-STILL[name]], [STILL[name]] * (2 if name == "strays" else 9):
        found = phi.estimate(trials)
        assert (found.constant, found.coverage) == (("A", "B", "C"), 1)
        assert phi.time_average(found).phi == 0
    result = phi.from_recording(STILL[name])
    assert (result.phi, result.integrated) == (0, False)


def test_channels_that_switch_count_however_long_they_rest():
    burst = np.zeros((5000, 3))
    burst[3000:3030] = np.tile(np.eye(3), (10, 1))
    slow = np.sin(STEP / 100 + [0, 1, 2])
    for values in burst, slow:
        assert phi.estimate(values).constant == ()
    beside = np.column_stack([slow, STILL["strays"][:, 0]])
    assert phi.time_average(phi.estimate(beside)).phi == phi.time_average(phi.estimate(slow)).phi


def test_slow_channels_count_though_each_epoch_is_too_short_to_show_them_switch():
    wave = np.sin(np.arange(3000)[:, None] / 40 + [0, 1, 2])  # 251 samples a cycle
    whole, epochs = phi.estimate(wave), phi.estimate(wave.reshape(60, 50, 3))
    assert epochs.constant == ()
    assert phi.time_average(epochs).phi == pytest.approx(phi.time_average(whole).phi, rel=0.1)
    assert phi.time_average(epochs).phi > 0.1


def test_trials_that_ring_down_from_different_starts_only_settle():
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, (40, 1, 3))
    assert phi.estimate(0.995**STEP * np.cos(STEP / 100 + phases)).constant == ("A", "B", "C")
