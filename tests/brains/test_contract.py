"""What every brain promises. A new one joins by being listed."""

from functools import cache

import cloudpickle
import numpy as np
import pytest

import animatry
from animatry.brains import BRAINS, Cohort, Markov, Phasor, controllers
from animatry.brains.plain import ArrayBrain
from animatry.engine import Evaluator, draw
from animatry.engine.brain_checks import check_brain
from tests.brains.own import Leaky, Listen

KINDS = {name: kind() for name, kind in BRAINS.items()}
KINDS |= {"own": Leaky(), "dice": Markov(gates="probabilistic", length=3000)}
KINDS["phasor"] = Phasor(directions=[[1]], offsets=[[0, 1]], full_turn=4)
TASK = Listen()
EPISODES = draw(TASK, 5)
STIMULI = np.random.default_rng(0).uniform(-0.5, 1.5, (30, 2))
pytestmark = pytest.mark.parametrize("name", KINDS)


@cache
def some(name):
    return KINDS[name].random(2, 2, 7, seed=1)


@cache
def lively(name):
    """The controller with the most units that vary."""
    return max(some(name), key=lambda one: (one.start().run(STIMULI).std(axis=0) > 0).sum())


def test_it_passes_the_check(name):
    check_brain(KINDS[name], 2, 2)


def test_compiled_steps_are_the_plain_ones(name):
    slow = ArrayBrain(lively(name), seed=3)
    plain = [slow.step(x) for x in STIMULI[:8]]
    assert np.std(plain) > 0
    np.testing.assert_allclose(lively(name).run(STIMULI[:8], seed=3), plain, atol=1e-6)


def test_scores_have_the_same_bits_at_any_width_and_beside_any_others(name):
    wide, narrow = Evaluator(TASK), Evaluator(TASK)
    narrow.width = 1
    together = wide.evaluate(some(name), EPISODES)["total"]
    apart = [narrow.evaluate(one, EPISODES)["total"][0] for one in some(name)]
    np.testing.assert_array_equal(together, apart)
    assert len(np.unique(together)) > len(EPISODES)


def test_a_recording_names_the_units_and_shows_what_the_task_was_given(name):
    one = lively(name)
    recording = Evaluator(TASK).record(some(name), EPISODES)
    frame = recording.to_frame()
    assert list(frame.columns) == [
        *("controller", "episode", "step", "input.left", "input.right", "output.up", "output.down"),
        *(*one.unit_names, "state.total", "state.patience", "state.done"),
    ]
    outputs = one.architecture.stretched(frame[["output.up", "output.down"]], TASK.output_range)
    totals = (outputs @ [1, -0.5]).groupby([frame.controller, frame.episode]).sum().unstack()
    np.testing.assert_allclose(totals, recording.scores["total"], atol=1e-4)
    if not KINDS[name].draws_noise(2, 2):
        trial = recording.trials(3)[0][:3]
        np.testing.assert_allclose(some(name)[3].start().run(trial[:, :2]), trial, atol=2e-3)


def test_only_dice_are_noisy(name):
    assert KINDS[name].draws_noise(2, 2) == (name == "dice")
    same = np.array_equal(lively(name).run(STIMULI, seed=0), lively(name).run(STIMULI, seed=1))
    assert same == (name != "dice")


def test_it_survives_a_file_an_archive_and_a_journey(name, tmp_path):
    one = lively(name).clamp({0: 0.25}).replace(about={"run": 3})
    one.save(tmp_path / "one.json")
    own = type(KINDS[name]) if name == "own" else None
    loaded = controllers.read_controller(tmp_path / "one.json", own)
    assert (loaded, loaded.about, loaded.brain) == (one, one.about, one.brain)
    stored = controllers.from_arrays(controllers.to_arrays(Cohort.of([one, *some(name)])))
    assert list(stored) == [one, *some(name)]
    assert stored.connections[0] == one.connections > 0
    travelled = cloudpickle.loads(cloudpickle.dumps(lively(name)))
    np.testing.assert_array_equal(travelled.run(STIMULI), lively(name).run(STIMULI))


def test_neurons_act_on_each_other_only_along_the_wiring(name):
    one = lively(name)
    running, first = one.start(), one.inputs + one.outputs
    states = running.states(STIMULI)
    after = running.advance(states[:-1], STIMULI[1:])
    np.testing.assert_array_equal(after, states[1:])
    source, target, weight, delayed = one.wiring
    assert len(source)
    assert weight.all()
    assert (target >= one.inputs).all()
    for unit in range(first, one.neurons):
        nudged = states[:-1].copy()
        nudged[:, unit] = 1 - nudged[:, unit]
        moved = (running.advance(nudged, STIMULI[1:]) != after)[:, : one.neurons].any(axis=0)
        reached = set(target[(source == unit) & delayed])
        reached |= set(target[np.isin(source, list(reached)) & ~delayed])
        assert set(np.flatnonzero(moved)) <= reached


def test_clamps_hold_and_forgetting_leaves_only_the_present(name):
    one = lively(name)
    held = one.clamp({one.unit_names[0]: 1, 1: 0.75, 2: 0.5})
    activity = held.start().run(STIMULI)
    assert (activity[:, [4, 1, 2]] == [1, 0.75, 0.5]).all()
    assert not {4, 2} & set(held.wiring.target)
    np.testing.assert_array_equal(held.run(STIMULI), held.run(STIMULI * [1, -3]))
    if name != "dice":
        fresh = [one.run([x])[0] for x in STIMULI]
        np.testing.assert_array_equal(one.replace(forgetful=True).run(STIMULI), fresh)


def test_a_brain_with_genes_is_not_taken_for_a_controller(name):
    with pytest.raises(TypeError, match="has genes: make controllers with its `build`"):
        animatry.evaluate(TASK, KINDS[name])
    with pytest.raises(ValueError, match=r"task has 2 inputs and 2 outputs, but .* have 3 and 2"):
        animatry.evaluate(TASK, KINDS[name].random(3, 2))
