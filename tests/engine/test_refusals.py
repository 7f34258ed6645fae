"""What would be wrong in silence, or would fail late, is refused at once."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import animatry
from animatry import Network, Task
from animatry.brains.network import Population
from animatry.engine import TaskError, draw, evaluation_bytes
from animatry.engine.checks import rehearse
from animatry.engine.fitness import Terms, fitness_of, require_finite
from animatry.tasks import Vehicle, Xor

IDLE = Network.build(1, 1)


class Plain(Task):
    inputs, outputs = ("x",), ("u",)
    steps: int = 10

    def start(self, rng, episodes):
        return {"x": rng.uniform(0.2, 0.8, episodes), "y": 1000.0}

    def sense(self, s):
        return (s.x,)

    def act(self, s, outputs):
        s.y += outputs[0]

    def score(self, s):
        return {"y": s.y}


class Windy(Plain):
    delay: int = 1

    def start(self, rng, episodes):
        return super().start(rng, episodes) | {"wind": rng.random((episodes, self.steps))}

    def sense(self, s):
        return (s.delayed(s.wind, self.delay),)


def having(**methods):
    return type("Edited", (Plain,), {"__module__": __name__} | methods)


@pytest.mark.parametrize("episodes", [2, 3])
def test_a_fitness_has_one_column_for_each_episode_or_none(episodes):
    scores = {"y": np.arange(4.0 * episodes).reshape(4, episodes)}
    terms = Terms(Plain(), Population.of([IDLE] * 4), scores)
    assert (fitness_of(lambda t: -t["y"], terms) == -scores["y"].mean(axis=1)).all()
    with pytest.raises(ValueError, match=r"not shape \(4, 2\)"):
        fitness_of(lambda t: np.column_stack([t["y"].mean(axis=1), -t["connections"]]), terms)


@pytest.mark.parametrize(
    ("formula", "told"),
    [
        ("min(y)", r"worst or best episode, return scores\[name\].min\(axis=1\)"),
        ("1 + max(y)", "max needs two or more"),
        ("log(y, 2)", r"log\(x\) / log\(2\)"),
        ("abs(y, hidden)", "abs takes one argument, not 2"),
        ("y + exp()", "exp takes one argument, not 0"),
        ("1", "names no score"),
        ("max(1, 2)", "names no score"),
    ],
)
def test_a_formula_that_cannot_mean_what_it_says_is_refused(formula, told):
    with pytest.raises(ValueError, match=told):
        fitness_of(formula, Terms(Plain(), Population.of([IDLE]), {"y": np.ones((1, 3))}))


def test_an_undefined_score_is_named_beside_a_factor_that_is_one_number():
    task = having(factors=lambda self, scores: {"scale": 2.0})()
    terms = Terms(task, Population.of([IDLE] * 2), {"y": np.array([[1, 2], [3, np.nan]])})
    with pytest.raises(ValueError, match="genome 1 has fitness nan: its y is nan in episode 1"):
        require_finite(fitness_of(lambda t: t["scale"] * t["y"], terms), terms)


def test_a_factor_has_a_value_for_each_controller():
    with pytest.raises(TaskError, match="the factor 'both' has shape"):
        rehearse(having(factors=lambda self, scores: {"both": scores["y"][:, :2]})())


@pytest.mark.parametrize("episodes", [3, 8])
def test_listed_cases_are_run_as_they_are(episodes):
    with pytest.raises(ValueError, match="lists 4 `cases`"):
        animatry.evaluate(Xor(), Network.build(2, 1), episodes=episodes)


def test_a_replay_is_of_one_of_the_cases(tmp_path):
    with pytest.raises(ValueError, match="no episode 2 of the task's 2 `cases`"):
        animatry.replay(Network.build(2, 2), tmp_path / "out.gif", Vehicle(), episode=2)


@pytest.mark.parametrize("kind", [tuple, list])
@pytest.mark.parametrize("episodes", [1, 2, 3])
def test_a_tuple_or_list_is_a_value_an_episode_only_if_it_grows_with_them(kind, episodes):
    with pytest.raises(TaskError, match="as Each"):
        draw(having(start=lambda self, rng, n: {"place": kind([1, 2])})(), episodes)
    drawn = draw(having(start=lambda self, rng, n: {"place": kind(range(n))})(), episodes)
    assert drawn.start[0].tolist() == list(range(episodes))


def test_cases_may_be_written_out_in_a_list():
    task = having(start=lambda self, rng, n: {"x": [5, 7]}, cases=property(lambda self: 2))()
    assert draw(task).start[0].tolist() == [5, 7]


NOISY = {
    "start": lambda self, rng, n: {"x": 1 + self.noise * rng.normal(size=n), "y": 0},
    "rare start": lambda self, rng, n: {"x": rng.random(n) < self.noise / 20, "y": 0},
    "table start": lambda self, rng, n: {"x": rng.normal(0, self.noise, (n, 10)), "y": 0},
    "sense": lambda self, s: (s.delayed(s.x - self.noise * s.uniform(), 2),),
    "late act": lambda self, s, u: setattr(s, "y", (s.step > 8) * self.noise * s.normal()),
    "score": lambda self, s: {"y": s.y + self.noise * s.normal()},
}


@pytest.mark.parametrize("where", NOISY)
def test_a_task_with_cases_may_not_be_random_but_may_have_a_noise_of_zero(where):
    class Listed(Plain):
        noise: float = 1.0
        cases = property(lambda self: 2)

        def start(self, rng, episodes):
            return {"x": [1, -1], "y": 0}

    noisy = type("Noisy", (Listed,), {"__module__": __name__, where.split()[-1]: NOISY[where]})
    with pytest.raises(TaskError, match="Drop the noise, or drop `cases`"):
        rehearse(noisy())
    assert "y" in rehearse(noisy(noise=0))


def test_noise_added_to_a_built_in_task_needs_its_cases_dropped():
    class Noisy(Vehicle):
        def sense(self, s):
            return [x + s.normal() for x in super().sense(s)]

    class Unlisted(Noisy):
        cases = property(lambda self: None)

    with pytest.raises(TaskError, match=r"in sense: it uses s\.normal.* if it is inherited"):
        rehearse(Noisy(steps=3))
    assert "mse" in rehearse(Unlisted(steps=3))


def test_functions_that_keep_state_are_refused_and_a_cache_is_not():
    seen, loaded = [], {}

    def curriculum(self, rng, episodes):
        seen.append(episodes)
        return {"x": len(seen) % 2, "y": 0}

    def novelty(self, scores):
        seen.append(0)
        return {"novel": scores["y"][:, 0] + len(seen)}

    def cached(self, rng, episodes):
        return {"x": loaded.setdefault(episodes, 0.5), "y": 0}

    with pytest.raises(TaskError, match="in curriculum: it gave other episodes"):
        rehearse(having(start=curriculum)())
    with pytest.raises(TaskError, match="in novelty: a second call gave other numbers"):
        rehearse(having(factors=novelty)())
    with pytest.raises(TaskError, match="a second call gave other numbers"):
        rehearse(having(score=lambda self, s: {"y": s.y + (seen.append(0) or len(seen))})())
    assert "y" in rehearse(having(start=cached)())


@pytest.mark.slow
def test_check_names_a_field_that_drifts_beside_one_that_is_chaotic():
    def chaotic(self, s, outputs):
        s.x = np.sin(np.pi * s.x) * 0.99
        s.y += s.x

    def drifting(self, s, outputs):
        s.x = np.sin(np.pi * s.x) * 0.99
        s.y = np.hypot(s.y, 0.2)  # grows by 2e-5 a step

    animatry.check(having(act=chaotic)(steps=3000))
    with pytest.raises(
        TaskError, match=r"s\.y drifts in float32.* to 1000\.000\d*, but to 1000\.05"
    ):
        animatry.check(having(act=drifting)(steps=3000))


@pytest.mark.parametrize(
    ("begin", "end", "period"), [(300, 1000, 1000), (0, 450, 1000), (900, 960, 1000), (0, 50, 400)]
)
def test_check_names_drift_that_comes_and_goes(begin, end, period):
    def act(self, s, outputs):
        time = s.step % period
        s.y = np.hypot(s.y, np.where((time >= begin) & (time < end), 0.2, 0))

    with pytest.raises(TaskError, match=r"s\.y drifts in float32"):
        animatry.check(having(act=act)(steps=1000))


@pytest.mark.slow
@pytest.mark.parametrize("dt", [0.002, 0.004, 0.01])
def test_chaos_from_a_start_that_no_nudge_moves_is_not_drift(dt):
    def lorenz(self, s, outputs):
        x, y, z = s.x, s.y, s.z
        s.x, s.y, s.z = (
            x + dt * 10 * (y - x),
            y + dt * (x * (28 - z) - y),
            z + dt * (x * y - 2.7 * z),
        )

    task = having(start=lambda self, rng, n: {"x": 1, "y": 2, "z": 20}, act=lorenz)
    for steps in 3000, 10_000, 30_000:
        assert np.isfinite(animatry.check(task(steps=steps))["y"]).all()


@pytest.mark.parametrize(
    ("task", "networks", "episodes"),
    [(Plain(), 2, 100_000), (Windy(steps=2000), 1, 1000), (Windy(steps=10**5, delay=10**5), 1, 16)],
)
def test_the_estimate_of_memory_is_enough_and_not_far_over(task, networks, episodes):
    estimate = evaluation_bytes(task, networks, episodes)
    animatry.evaluate(task, [IDLE] * networks, episodes=episodes, workers=1)  # compiles
    tracemalloc.start()
    animatry.evaluate(task, [IDLE] * networks, episodes=episodes, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 0.95 * peak < estimate < 5 * peak


CAPPED = """
import resource, psutil, animatry
from animatry.engine import draw
from tests.engine.test_refusals import IDLE, Plain, Windy, having
cap = psutil.Process().memory_info().vms + 2**30
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (100, 100))
table = lambda self, rng, n: {'x': rng.random((n, self.steps))}
for call in (
    lambda: draw(Plain(), 10**9),
    lambda: animatry.evaluate(Windy(steps=1000), IDLE, episodes=10**6),
    lambda: animatry.evaluate(Windy(steps=2**24), IDLE),
    lambda: animatry.evaluate(Plain(), [IDLE] * 15, episodes=10**6),
    lambda: animatry.record(Plain(steps=10**5), IDLE, episodes=400),
    lambda: animatry.check(having(start=table, cases=property(lambda _: 999))(steps=2**24)),
):
    try:
        call()
    except ValueError as error:
        print(error)
late = having(sense=lambda self, s: (s.delayed(s.x, self.steps),))(steps=2**24)
print(animatry.evaluate(late, IDLE, episodes=2, workers=1)["y"].tolist())
print(animatry.evaluate(Plain(), IDLE, episodes=10**6, workers=1)["y"].mean())
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limits")
def test_under_a_cap_huge_calls_work_or_are_refused_with_their_size():
    *refusals, delayed, many = subprocess.check_output(
        [sys.executable, "-c", CAPPED], text=True
    ).splitlines()
    assert len(refusals) == 6
    assert all("memory" in line and ("GB" in line or "GiB" in line) for line in refusals), refusals
    assert (delayed, many) == ("[[1000.0, 1000.0]]", "1000.0")
