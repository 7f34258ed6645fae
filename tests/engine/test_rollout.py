import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest

from animatry import Network, Script, Task, evaluate, record
from animatry.engine import Evaluator, TaskError, draw
from animatry.lanes.registers import AVX512, vector_registers
from animatry.tasks import Reaching
from tests import plain


class Everything(Task):
    """Uses each part of the contract: a table, noise, delay lines and an early end."""

    inputs = ("late position", "noise", "wind")
    outputs = ("push",)
    steps: int = 40
    wall: float = 20.0

    def start(self, rng, episodes):
        wind = rng.normal(0, 0.3, (episodes, self.steps))
        return {"x": rng.normal(size=episodes), "wind": wind, "effort": 0, "done": False}

    def sense(self, s):
        return s.delayed(s.x, np.int64(3)), s.normal(), s.wind

    def act(self, s, outputs):
        before = s.x
        s.x += s.delayed(outputs[0], 1) + s.wind + 0.1 * s.uniform()
        s.effort += abs(s.x - before)
        s.done = abs(s.x) > self.wall

    def score(self, s):
        return {"x": s.x, "effort": s.effort, "steps": s.step}


def networks(count, inputs=3, outputs=1, seed=0):
    rng = np.random.default_rng(seed)
    return [plain.random_network(rng, inputs, outputs, activation="tanh") for _ in range(count)]


def test_the_whole_contract_agrees_with_the_array_form():
    task, (network,) = Everything(), networks(1)
    compiled = evaluate(task, network, episodes=50, precision="float64")
    expected = plain.rollout(task, network, draw(task, 50))
    assert 0 < (compiled["steps"] < task.steps).mean() < 1
    for name in expected:
        np.testing.assert_allclose(compiled[name], expected[name], rtol=1e-9)


def test_delay_lines_tables_and_ended_episodes_in_a_recording():
    task = Everything()
    recording = record(task, networks(1), episodes=20, precision="float64")
    for episode, steps in enumerate(recording.scores["steps"][0].astype(int)):
        x, inputs = recording.state["x"][0, episode], recording.activity[0, episode]
        assert inputs[:steps, 0].tolist() == [x[max(step - 3, 0)] for step in range(steps)]
        assert (inputs[:steps, 2] == draw(task, 20).tables[0, :steps, episode]).all()
        assert np.isnan(x[steps:]).all()


def test_noise_is_standard_normal_and_independent_across_steps_and_episodes():
    task = Everything(wall=1e9, steps=400)
    noise = record(task, networks(1), episodes=400, precision="float64").activity[0, :, :, 1]
    limit = 4 / np.sqrt(noise.size)
    assert abs(noise.mean()) < limit
    assert abs(noise.std() - 1) < limit
    assert abs((noise[1:] * noise[:-1]).mean()) < limit
    assert abs((noise[:, 1:] * noise[:, :-1]).mean()) < limit
    assert (abs(noise) > 1.96).mean() == pytest.approx(0.05, abs=0.003)


def test_a_score_depends_on_neither_company_nor_width_nor_workers():
    task, (first, other) = Everything(), networks(2)
    alike = [first.replace(weight=first.weight * scale) for scale in np.linspace(1, 2, 9)]
    episodes, evaluator = draw(task, 5), Evaluator(task)
    together = evaluator.evaluate(alike, episodes)["effort"]
    apart = evaluator.evaluate([*alike, other], episodes, workers=3)["effort"]
    alone = evaluator.evaluate(alike[4], episodes.take(3))["effort"]
    assert (together == apart[:-1]).all()
    assert alone.item() == together[4, 3]
    assert len(np.unique(together)) > 30


def chaotic_digest(width=None):
    evaluator = Evaluator(Reaching(steps=1500))
    evaluator.width = width
    scores = evaluator.evaluate(networks(3, 9, 2), draw(evaluator.task))
    return hashlib.sha256(np.array(list(scores.values()))).hexdigest()


def test_chaotic_episodes_give_the_same_bits_at_any_width():
    assert chaotic_digest() == chaotic_digest(1)


@pytest.mark.slow
@pytest.mark.skipif(vector_registers() != AVX512, reason="this processor has no AVX-512")
def test_avx2_gives_the_bits_of_avx512():
    code = "from tests.engine.test_rollout import chaotic_digest; print(chaotic_digest())"
    avx2 = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}
    said = subprocess.check_output([sys.executable, "-c", code], env=os.environ | avx2, text=True)
    assert said.strip() == chaotic_digest()


def test_no_state_leaks_between_episodes_or_networks():
    class Pulse(Everything):
        def sense(self, s):
            return s.step == 0, 0.0, 0.0

    leaky = Network.build(3, 1, [(0, 3, 1.0)], delayed=[(3, 3, 0.5)], activation="linear")
    task = Pulse(steps=3, wall=1e9)
    outputs = record(task, [leaky, leaky], episodes=70, precision="float64").activity[..., 3]
    assert (outputs == [1, 0.5, 0.25]).all()


def test_a_script_keeps_its_own_memory():
    def ramp(task, s, inputs):
        s.level += 0.25
        return (s.level,)

    task = Everything(steps=3, wall=1e9)
    recording = record(task, Script(ramp, {"level": 0.0}), episodes=1)
    assert recording.activity[0, 0, :, 3].tolist() == [0.25, 0.5, 0.75]


def test_an_edited_helper_is_never_stale():
    gain = [1.0]

    class Edited(Everything):
        def act(self, s, outputs):
            s.effort += gain[0] if gain[0] < 3 else s.step

    efforts = []
    for gain[0] in 1.0, 2.0, 3.0:
        efforts.append(evaluate(Edited(), networks(1), episodes=1)["effort"].item())
    assert efforts == [40, 80, sum(range(40))]


def test_nan_names_the_field_the_network_and_the_episode():
    class Root(Everything):
        def act(self, s, outputs):
            s.effort = np.sqrt(outputs[0] + (s.x < 0))

    steady = [Network.build(3, 1, bias=bias) for bias in (0.5, -0.5)]
    episode = np.argmax(draw(Root(), 9).start[0] > 0)
    with pytest.raises(TaskError, match=rf"s\.effort .* controller 1 in episode {episode}"):
        evaluate(Root(), steady, episodes=9)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: evaluate(Reaching(), networks(1)), "9 inputs and 2 outputs"),
        (lambda: evaluate(Reaching(), []), "no controllers"),
        (lambda: evaluate(Everything(), networks(1), episodes=0), "at least 1"),
        (lambda: record(Reaching(), networks(50, 9, 2), episodes=1000), "limit is 2 GB"),
    ],
)
def test_bad_calls_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
