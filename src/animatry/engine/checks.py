"""Find a task's faults before it is evolved on."""

import copy
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from animatry.brains import Brain, Phenotype
from animatry.brains.controllers import AnyController, pack
from animatry.brains.network import Network
from animatry.engine.arrays import ArrayWorld
from animatry.engine.backends.external import ExternalTask
from animatry.engine.brain_checks import check_brain, compare_forms, rehearse_brain
from animatry.engine.cases import require_fixed_start, require_no_noise
from animatry.engine.drift import require_no_drift
from animatry.engine.episodes import Episodes, draw, sample
from animatry.engine.evaluation import Evaluator
from animatry.engine.film import film, picture_of
from animatry.engine.fitness import Terms, factors_of, fitness_of
from animatry.engine.purity import require_pure
from animatry.engine.scores import final_scores
from animatry.engine.task import Scores, Task
from animatry.engine.traced import sample_trace
from animatry.lanes.state import STEP, State, TaskError

_EPISODES = 16
_MOST_CASES = 1000
_EPISODE_STEPS = 2**25  # in all, which bounds the time and the memory
_MOST_STEPS = 1000
_ONE_AT_A_TIME = 4, 200  # the episodes and steps, for a task with arrays
_RECORDED = 2**24  # numbers
_TOLERANCE = {"float64": 1e-9, "float32": 2e-3}
_BORDERLINE = 0.01  # in float32, the share of steps that may fall on a threshold's other side


def rehearse(task: Task, brain: Brain | None = None) -> Scores:
    """Trace a task and any brain, and score two controllers' first state, compiling nothing."""
    for kind in "inputs", "outputs":
        names = getattr(task, kind, None)
        if isinstance(names, str) or not isinstance(names, Sequence) or not names:
            raise TaskError(f'the task needs a tuple that names its {kind}: {kind} = ("first",)')
    if tuple(task.output_range) not in ((0, 1), (-1, 1)):
        raise TaskError("output_range must be (-1, 1) or (0, 1); scale the outputs in `act`")
    if brain:
        rehearse_brain(brain, len(task.inputs), len(task.outputs))
    if isinstance(task, ExternalTask):
        if task.bodies > 1:
            raise TaskError("a task that runs outside the engine cannot have clones")
        if task.cases:
            require_fixed_start(task)
        idle = [Network.build(len(task.inputs), len(task.outputs))] * 2
        return Evaluator(task).evaluate(idle, draw(task, task.cases).take(0))
    require_pure(
        task.start,
        lambda: _contents(sample(task)),
        lambda: sample(task, seed=1),
        "it gave other episodes for the same seed: draw only from its `rng`, and keep nothing "
        "from one call to the next",
    )
    episodes = sample(task)
    sample_trace(task, np.dtype(np.float32), brain)
    picture_of(task, State(ArrayWorld(task, episodes).fields), len(episodes))

    def scores(controllers: int = 2) -> Scores:
        return final_scores(task, episodes, np.repeat(episodes.start[:, None], controllers, axis=1))

    def factors(controllers: int = 2) -> Scores:
        with np.errstate(all="ignore"):
            return factors_of(task, scores(controllers))

    for function, call in (task.score, scores), (task.factors, factors):
        fault = "a second call gave other numbers: keep nothing between calls, and draw no noise"
        require_pure(function, call, partial(call, 3), fault)
    if task.cases:
        require_fixed_start(task)
        require_no_noise(task, episodes)
    return scores()


def _contents(episodes: Episodes) -> dict[str, Any]:
    tables = dict(zip(episodes.table_names, episodes.tables, strict=True))
    return episodes.named(episodes.start) | tables


def minimal_network(task: Task, seed: int = 0) -> Network:
    """Every input wired to every output, at random."""
    rng, inputs, outputs = np.random.default_rng(seed), len(task.inputs), len(task.outputs)
    spread = min(0.5, 2 / inputs**0.5)  # or many inputs would saturate every output
    links = [(i, inputs + o, rng.normal(0, spread)) for i in range(inputs) for o in range(outputs)]
    return Network.build(inputs, outputs, links, activation=task.output_activation)


def check(task: Task, seed: int = 0, brain: Brain | None = None) -> Scores:
    """Run a task under a random network, on arrays and on lanes, and raise at its first fault.

    Episodes may be chaotic, so the forms are compared one step at a time, from shared states.
    Whole episodes are then searched for drift. Any `brain` is tried likewise, on what it senses
    in the task. Returns the scores of the last controller that was tried.
    """
    scores, size = rehearse(task, brain), (len(task.inputs), len(task.outputs))
    if isinstance(task, ExternalTask):
        if brain:
            check_brain(brain, *size, seed)
        return scores
    affordable = max(1, _EPISODE_STEPS // task.duration)
    episodes = draw(task, task.cases or min(_EPISODES, affordable), seed)
    most, steps = _MOST_CASES, _MOST_STEPS
    if not ArrayWorld(task, episodes).together:
        most, steps = _ONE_AT_A_TIME
        steps = min(steps, max(3, _RECORDED // (most * len(episodes.start))))
    # Of many cases, a spread.
    spread = np.linspace(0, len(episodes) - 1, min(most, affordable)).astype(int)
    some, steps = episodes.take(np.unique(spread)), min(steps, task.duration)
    network = minimal_network(task, seed)
    controller: AnyController = network
    single, double = Evaluator(task), Evaluator(task, "float64")
    _look_for_nan(task, network, some, steps)
    for evaluator in double, single:
        _compare(evaluator, network, some, steps)
    require_no_drift(single, double, controller, some)
    if brain:
        controller = brain.random(*size, seed=seed)[0]
        _check_in_task(controller, single, double, some, steps)
    scores = single.evaluate(controller, episodes)
    fitness_of(task.fitness or "hidden", Terms(task, pack([controller]), scores))
    film(single, controller, episodes.take(0))
    return scores


def _check_in_task(
    controller: Phenotype, single: Evaluator, double: Evaluator, episodes: Episodes, steps: int
) -> None:
    if not controller.brain.embodied:
        # First on inputs of no account, so that a NaN is found at its line.
        compare_forms(controller, np.zeros((steps, controller.inputs)))
        activity = _opening(double, steps).record(controller, episodes).trials()[0]
        compare_forms(controller, activity[:, : controller.inputs])
    require_no_drift(single, double, controller, episodes)


def _opening(evaluator: Evaluator, steps: int) -> Evaluator:
    opening = copy.copy(evaluator)
    opening.until = steps
    return opening


def _look_for_nan(task: Task, network: Network, episodes: Episodes, steps: int) -> None:
    def require_number(name: str, value: Any, culprit: Any = None) -> None:
        undefined = np.isnan(np.asarray(value, float))
        if (undefined & ~world.done if world.together else undefined).any():
            advice = "Look for 0/0, or the root or log of a negative number"
            raise TaskError(f"{name} became NaN in step {world.steps}. {advice}", culprit)

    world = ArrayWorld(task, episodes, lambda name, value: require_number(f"s.{name}", value))
    for _ in range(steps):
        stimuli = world.sense()
        for name, values in zip(task.inputs, stimuli, strict=True):
            require_number(f"the input {name!r}", values, task.sense)
        outputs = network.run(np.nan_to_num(stimuli.reshape(len(stimuli), -1).T)).T
        world.act(outputs.reshape(-1, *stimuli.shape[1:]))


def _compare(evaluator: Evaluator, network: Network, episodes: Episodes, steps: int) -> None:
    task, precision, count = evaluator.task, evaluator.dtype.name, len(episodes)
    recording = _opening(evaluator, steps).record(network, episodes)
    shown = {name: rows for name, rows in episodes.rows().items() if name in recording.state}
    rows = np.r_[tuple(shown.values())]
    by_field = [recording.state[name][0].reshape(count, steps, -1) for name in shown]
    states = np.concatenate(by_field, axis=2).transpose(1, 2, 0)  # step, row, episode
    # By step, neuron, any clone, and episode.
    activity = np.moveaxis(recording.activity[0], (0, -1), (-1, 1)).astype(float)
    inputs, outputs = np.split(activity, [len(task.inputs)], axis=1)
    sensed = [f"the input {name!r}" for name in task.inputs for _ in range(task.bodies)]

    world, faults, compared = ArrayWorld(task, episodes), [], 0
    for step in range(steps - 1):
        # A frame holds the state after `sense`, so each half of the step is compared with it.
        live = ~np.isnan(recording.state[STEP][0, :, step])
        arrays = np.concatenate([world.sense().reshape(-1, count), world.values[rows]])
        lanes = np.concatenate([inputs[step].reshape(-1, count), states[step]])
        tolerance = _TOLERANCE[precision]
        apart = ~np.isclose(arrays, lanes, rtol=tolerance, atol=tolerance) & live
        compared += live.sum()
        for episode in np.flatnonzero(apart.any(axis=0)):
            row = apart[:, episode].argmax()
            own = row - len(sensed)
            name = sensed[row] if own < 0 else f"s.{episodes.field_at(rows[own])}"
            faults.append(
                f"at step {step} of episode {episode}, {name} is {arrays[row, episode]:.7g} "
                f"on arrays but {lanes[row, episode]:.7g} on {precision} lanes"
            )
        world.values[rows] = np.where(live, states[step], world.values[rows])
        world.act(np.nan_to_num(outputs[step]))
    if len(faults) > compared * (_BORDERLINE if precision == "float32" else 0):
        advice = {
            "float64": "Look for a comparison that rounding can tip",
            "float32": "Evolution uses float32, which keeps 7 digits: avoid small differences of "
            "large numbers",
        }
        raise TaskError(f"the two forms disagree: {faults[0]}. {advice[precision]}")
