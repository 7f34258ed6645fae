"""A test run in which the activity of every neuron is recorded, in float64."""

from collections.abc import Iterable, Iterator, Sequence

from animatry.brains.controllers import AnyController, Pack
from animatry.engine import Evaluator, Task, draw
from animatry.engine.episodes import Seed
from animatry.measures.measure import as_sequence
from animatry.phi.tpms import Floats

VALUES_AT_ONCE = 4_000_000  # bounds the memory of a recording
_MOST_EPISODES = 1_000_000  # all those before a chosen one must be drawn too


def with_steps(task: Task, steps: int | None) -> Task:
    """The task of a test run, whose length may be other than that of training."""
    return task.replace(steps=steps) if steps else task


def require_episodes(task: Task, episodes: Sequence[int]) -> None:
    """Refuse the numbers of episodes that the task cannot give."""
    if not 0 <= min(episodes) <= max(episodes) < _MOST_EPISODES:
        raise ValueError(f"episodes count from 0 to {_MOST_EPISODES - 1:,}")
    if task.cases and max(episodes) >= task.cases:
        raise ValueError(
            f"there is no episode {max(episodes)}: the task has {task.cases} cases, counting from 0"
        )


def recorded_trials(
    task: Task, controllers: Iterable[AnyController], episodes: Sequence[int], seed: Seed
) -> Iterator[list[Floats]]:
    """Each controller's (steps, neurons) activity in each of these episodes, and in each clone."""
    every, evaluator = as_sequence(controllers), Evaluator(task, "float64")
    evaluator.keeps_state = False
    drawn = draw(task, task.cases or max(episodes) + 1, seed).take(list(episodes))
    neurons = every.neurons if isinstance(every, Pack) else [one.neurons for one in every]
    frame = max(neurons, default=0) * task.bodies + 1
    each = len(drawn) * (task.duration * frame + len(drawn.start))
    stride = max(1, VALUES_AT_ONCE // each)
    for first in range(0, len(every), stride):
        batch = every[first : first + stride]
        yield from map(evaluator.record(batch, drawn).trials, range(len(batch)))
