"""Sums on float32 lanes against the same task on float64 lanes."""

import math

import numpy as np
import pytest

from animatry import Network, Task
from animatry.engine import Evaluator, draw
from animatry.engine.traced import trace
from animatry.tasks import Reaching, Vehicle
from tests.conftest import slow

STEADY = Network.build(1, 1, bias=0.5, activation="linear")
ONE_BY_ONE = np.array([1000.1, 1e9 + 0.5])

# A field's first value, and its next from (itself, the state, the network's output of 0.5).
WAYS = {
    "fuel": (1000, lambda x, s, u: x - 2e-5),
    "clock": (0, lambda x, s, u: x + 0.02),
    "spent": (1000, lambda x, s, u: x - 4e-5 * u),
    "total": (0, lambda x, s, u: x + 0.1 * np.tanh(u)),
    "two_terms": (1000, lambda x, s, u: x + 1e-5 * u + 2e-5),
    "last": (1000, lambda x, s, u: 1e-5 * u + (2e-5 + x)),
    "near_balance": (1000, lambda x, s, u: x + 1.0 - 1.00002),
    "sometimes": (1000, lambda x, s, u: np.where(s.step % 3 == 0, x - 1e-5 * u, x)),
    "reset": (1000, lambda x, s, u: np.where(s.step == 7, 1000.0, x - 1e-5 * u)),
    "clipped": (1000, lambda x, s, u: np.clip(x - 2e-5 * u, 0, 1000)),
    "floored": (1000, lambda x, s, u: np.maximum(x - 2e-5, 0)),
    "wrapped": (0, lambda x, s, u: (x + 0.0213) % math.tau),
    "wrapped_by_hand": (0, lambda x, s, u: x + 0.0213711 - np.floor(x + 0.0213711)),
    "leak": (1, lambda x, s, u: x * (1 - 1e-8)),
    "driven_leak": (1, lambda x, s, u: x * (1 - 1e-8 * u)),
    "exponential_leak": (1, lambda x, s, u: x * np.exp(-1e-8 / u)),
    "half_life": (100, lambda x, s, u: x * 0.5 ** (4e-9 / u)),
    "doubling": (100, lambda x, s, u: x / 2 ** (-4e-9 / u)),
    "interest": (100, lambda x, s, u: x * (1 + 1e-8 * u) ** u),
    "root": (100, lambda x, s, u: x * np.sqrt(1 - 1e-8 * u)),
    "turned": (100, lambda x, s, u: x * np.cos(2e-4 * u)),
    "rate": (100, lambda x, s, u: x - x * (1 - np.exp(-4e-9 / u))),
    "rate_by_halves": (1, lambda x, s, u: x + (x - u) * (-1 + 0.5 ** (4e-9 / u))),
    "rate_implicit": (100, lambda x, s, u: x - x * (1 - 1 / (1 + 1e-8 * u))),
    "rate_multiplied_out": (100, lambda x, s, u: x - (u - u * np.exp(-4e-6 / u))),
    "exponential_blend": (1, lambda x, s, u: x * (d := np.exp(-4e-9 / u)) + u * (1 - d)),
    "walled": (900, lambda x, s, u: np.clip(x + np.clip(u - 0.5 + 2e-5, -1, 1), 0, 1000)),
    "far_walls": (
        900,
        lambda x, s, u: np.clip(x + (np.clip(u, -1, 2 - 2**-15) - (0.5 - 2**-16)), 0, 1e3),
    ),
    "near_walls": (90, lambda x, s, u: np.clip(x + np.clip(u - 0.5 + 2e-6, -1, 1), 0, 100)),
    "biased": (90, lambda x, s, u: np.clip(x + (np.clip(u, 0, 1) - 0.5 + 2e-6), 0, 100)),
    "divided": (1, lambda x, s, u: x / (1 + 1e-8)),
    "approach": (1, lambda x, s, u: x + (u - x) * 1e-8),
    "approach_scaled": (1, lambda x, s, u: 0.7 * u + (x - 0.7 * u) * (1 - 1e-8)),
    "blend": (1, lambda x, s, u: (1 - 1e-8) * x + 1e-8 * u),
    "mean": (0, lambda x, s, u: x + (s.step * u - x) / (s.step + 1)),
    "mean_by_total": (0, lambda x, s, u: (x * s.step + s.step * u) / (s.step + 1)),
    "odd_start": (ONE_BY_ONE, lambda x, s, u: x - 0.04 * u),
    "counter": (2**24 - 5, lambda x, s, u: x + 1),
    "by_threes": (0, lambda x, s, u: x + 3),
    "flags": (2**24, lambda x, s, u: x + (u > 0)),
    "count": (0, lambda x, s, u: x + (u > 0)),
}


class Ways(Task):
    inputs, outputs = ("nothing",), ("u",)

    def start(self, rng, episodes):
        return {name: first for name, (first, _) in WAYS.items()}

    def advance(self, s, u):
        for name, (_, following) in WAYS.items():
            setattr(s, name, following(getattr(s, name), s, u))

    def sense(self, s):
        return (0.0,)

    def act(self, s, outputs):
        self.advance(s, outputs[0])

    def score(self, s):
        firsts = self.start(None, 2)
        return {name: getattr(s, name) - firsts[name] for name in WAYS}


class InSenseUntilDone(Ways):
    def start(self, rng, episodes):
        return super().start(rng, episodes) | {"done": False, "u": 0.5, "end": np.array([700, 2e9])}

    def sense(self, s):
        self.advance(s, s.u)
        return (0.0,)

    def act(self, s, outputs):
        s.u, s.done = outputs[0], s.step >= s.end


def run(task, precision="float32", every=0, **options):
    evaluator, episodes = Evaluator(task, precision, **options), draw(task, 2)
    evaluator.width = 1
    return (
        evaluator.record(STEADY, episodes, every) if every else evaluator.evaluate(STEADY, episodes)
    )


def assert_same(given, expected, rtol):
    wrong = {
        n: (x, expected[n]) for n, x in given.items() if not np.allclose(x, expected[n], rtol, 0)
    }
    assert not wrong


@pytest.mark.parametrize(
    "task", [Ways(steps=1000), slow(Ways(steps=2**24)), InSenseUntilDone(steps=100_000)], ids=repr
)
def test_sums_keep_to_float64_however_they_are_written(task):
    assert_same(run(task), run(task, "float64"), 1e-4)


def test_the_worked_cases_and_what_version_0_1_gave():
    assert run(Ways(steps=1000))["fuel"] == pytest.approx(-0.02, rel=1e-6)
    assert run(Ways(steps=10**6))["clock"] == pytest.approx(20_000, rel=1e-8)
    assert (run(Ways(steps=1000), carry=False)["fuel"] == 0).all()


def test_a_decay_may_be_given_in_a_field_or_kept_in_one():
    class Decay(Ways):
        def start(self, rng, episodes):
            given = {"half": 2.6e6, "given": 0.5 ** (0.02 / 2.6e6), "kept": 1.0}
            return given | dict.fromkeys("abcd", 100.0)

        def sense(self, s):
            s.kept = 0.5 ** (0.02 / s.half)
            return (0.0,)

        def act(self, s, outputs):
            s.a *= 0.5 ** (0.02 / s.half)
            s.b -= s.b * (1 - s.given)
            s.c *= s.kept
            s.d *= s.given ** (2 * outputs[0])

        def score(self, s):
            return {name: getattr(s, name) - 100 for name in "abcd"}

    right = 100 * (0.5 ** (2000 / 2.6e6) - 1)
    assert_same(run(Decay(steps=100_000)), dict.fromkeys("abcd", right), 1e-4)


def test_factors_far_from_one_keep_their_signs_zeros_and_infinities():
    bases = np.array([-2, -1, 0, 1, 4, np.inf])

    class Scaled(Ways):
        def start(self, rng, episodes):
            return {"base": bases} | dict.fromkeys("abcde", 1.0)

        def act(self, s, outputs):
            s.a *= s.base ** (6 * outputs[0])
            s.b *= np.sqrt(abs(s.base))
            s.c *= (-2.0) ** s.base
            s.d *= 0.0**s.base
            s.e += 1 - 2**s.base

        def score(self, s):
            return {name: getattr(s, name) for name in "abcde"}

    task = Scaled(steps=1)
    single, double = (
        Evaluator(task, p).evaluate(STEADY, draw(task, 6)) for p in ("float32", "float64")
    )
    assert_same(single, double, 1e-12)


def test_reachings_joints_stay_one_float():
    episodes = draw(Reaching(), 1)
    tailed = trace(Reaching(), episodes, np.dtype(np.float32)).digits.tailed
    assert {*tailed} & {"theta1", "theta2", "travel"} == {"travel"}


def test_a_recording_shows_the_sums_at_every_frame():
    task = Ways(steps=1000)
    single, double = (run(task, precision, every=50).state for precision in ("float32", "float64"))
    changes = [{n: np.diff(state[n]) for n in WAYS} for state in (single, double)]
    assert_same(*changes, 1e-3)


# What later steps make of a tank that starts at 1000.1, a clock, and a counter past 2**24.
READINGS = {
    "burnt": lambda s: s.full - s.fuel,
    "burnt_by_number": lambda s: -s.fuel + 1000.1,
    "percent": lambda s: 100 - s.fuel / 1000.1 * 100,
    "since_copy": lambda s: s.before - s.fuel,
    "rate": lambda s: s.delayed(s.fuel, 10) - s.fuel,
    "steps_above": lambda s: s.steps_above + (s.fuel > 1000.09001),
    "steps_below_mark": lambda s: s.steps_below_mark + (s.fuel < s.mark),
    "odd": lambda s: s.odd + s.counter % 2,
    "sevenths": lambda s: s.counter // 7 - 2**26,
    "beat": lambda s: s.t % 1,
    "wave": lambda s: np.sin(s.t),
    "wave_by_step": lambda s: np.cos(s.step * 1234.567),
    "late_step": lambda s: s.late_step + (3 * s.step + 2**25) % 7,
    "tenths": lambda s: s.tenths + np.floor(s.step * 0.1),
    "tenth_left": lambda s: s.tenth_left + s.step % 0.1,
    "swapped": lambda s: s.other + 1e-5,
}


class Readings(Ways):
    def start(self, rng, episodes):
        own = {"fuel": 1000.1, "full": 1000.1, "mark": 1000.08501, "before": 0.0, "other": 1000.0}
        return (
            dict.fromkeys(READINGS, 0.0) | own | {"t": 1e6, "counter": 7 * 2**26, "swapped": 1000}
        )

    def sense(self, s):
        s.before, s.other = s.fuel, s.swapped
        return ((s.full - s.fuel) * 50,)

    def act(self, s, outputs):
        s.fuel -= 4e-5 * outputs[0]
        s.t += 0.0213
        s.counter += 1
        for name, reading in READINGS.items():
            setattr(s, name, reading(s))

    def score(self, s):
        return {name: getattr(s, name) for name in READINGS} | {"swapped": s.swapped - 1000}


def test_later_steps_and_the_network_see_the_whole_sum():
    single, double = (run(Readings(), precision, every=100) for precision in ("float32", "float64"))
    assert_same(single.scores, double.scores, 1e-4)
    np.testing.assert_allclose(single.activity, double.activity, rtol=1e-5)


class Edges(Ways):
    def start(self, rng, episodes):
        firsts = {"endless": np.inf, "struck": 0, "held": 0, "negative": 0, "overflowed": 1e38}
        return firsts | {
            "walled": 0,
            "limit": 0.7,
            "capped": 0,
            "kept": 0.1,
            "pinned": 0,
            "zero": -0.0,
        }

    def act(self, s, outputs):
        (u,) = outputs
        blow = np.where(s.step == 3, np.inf, u)
        s.endless -= 0.1
        s.struck += blow
        s.held = np.clip(s.held + blow, -1, 1e6)
        s.negative = s.negative * 0.5 - blow
        s.overflowed *= 1e30
        s.walled = np.clip(s.walled - u, -0.3, 0.3)
        s.capped = np.minimum(s.capped + u, s.limit)
        s.kept = np.where(u < 0, u, s.kept)
        s.pinned = np.minimum(u, 0.1)
        s.zero *= 0.9

    def score(self, s):
        return {name: getattr(s, name) for name in self.start(None, 2)} | {
            "sign": np.signbit(s.zero)
        }


def test_infinities_stay_and_limits_and_first_values_come_back_exactly():
    assert_same(run(Edges(steps=200)), run(Edges(steps=200), "float64"), 0)


def test_sums_have_the_same_bits_at_every_width_when_episodes_end_apart():
    task = InSenseUntilDone(steps=900)
    wide = Evaluator(task)
    wide.width = 16
    np.testing.assert_equal(wide.evaluate(STEADY, draw(task, 2)), run(task))


@pytest.mark.parametrize(
    ("task", "score", "released"),
    [
        (Reaching.restore({"steps": 1500}), "squared_distance", 4999.3925),
        (Vehicle(input_scale=1 / 1024), "mse", 0.342255859375),
    ],
    ids=["reaching", "vehicle"],
)
def test_without_carry_the_scores_are_those_of_version_0_1_to_the_bit(task, score, released):
    inputs = len(task.inputs)
    links = [
        (i, inputs + o, (i - o - 1.5) / 4) for i in range(inputs) for o in range(len(task.outputs))
    ]
    network = Network.build(inputs, len(task.outputs), links, activation=task.output_activation)
    assert Evaluator(task, carry=False).evaluate(network, draw(task))[score][0, 0] == released


def test_chosen_episodes_start_as_they_do_among_all():
    class OneSum(Ways):
        def start(self, rng, episodes):
            return {"x": rng.random(episodes), "fuel": 1000 + rng.random(episodes)}

        def act(self, s, outputs):
            s.fuel -= s.x * outputs[0]

        def score(self, s):
            return {"fuel": s.fuel}

    evaluator, episodes = Evaluator(OneSum(steps=3)), draw(OneSum(steps=3), 9)
    whole, some = (evaluator.evaluate(STEADY, x)["fuel"] for x in (episodes, episodes.take([4, 2])))
    assert (some == whole[:, [4, 2]]).all()
