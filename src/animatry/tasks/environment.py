"""Any task as a Gymnasium environment. This needs the `gym` extra."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from animatry.brains.network import Network, Population
from animatry.engine import Task, draw
from animatry.engine.arrays import ArrayWorld
from animatry.engine.fitness import Definition, Terms, fitness_of

Vector = NDArray[np.float32]
_LARGEST = float(np.finfo(np.float32).max)


class TaskEnv(gymnasium.Env[Vector, Vector]):
    """Actions are from -1 to 1. A step's reward is the change that it makes to the episode's
    `fitness`, by default the task's own, so the rewards sum to that. `info` holds the scores."""

    def __init__(self, task: Task, fitness: Definition = "", render_mode: None = None) -> None:
        if render_mode is not None:
            raise ValueError(
                f"there is no render_mode {render_mode!r}; `animatry.replay` draws a task"
            )
        self.task, self._fitness = task, fitness or task.fitness
        if not self._fitness:
            raise ValueError(f"{type(task).__name__} has no fitness of its own, so give one")
        clones = (task.bodies,) if task.bodies > 1 else ()
        self.observation_space = Box(-_LARGEST, _LARGEST, (len(task.inputs), *clones))
        self.action_space = Box(-1.0, 1.0, (len(task.outputs), *clones))
        self._nobody = Population.of([Network.build(len(task.inputs), len(task.outputs))])
        self._world: ArrayWorld | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        """Begin a new episode, or a random one of the cases of a task that lists them."""
        super().reset(seed=seed)
        episodes = draw(self.task, self.task.cases or 1, int(self.np_random.integers(2**63)))
        self._world = ArrayWorld(self.task, episodes.take(self.np_random.integers(len(episodes))))
        self._earned = 0.0
        return _observation(self._world), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        """Act once. Gives Gymnasium's observation, reward, terminated, truncated and info."""
        if not (world := self._world):
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if np.shape(action) != self.action_space.shape:
            raise ValueError(
                f"an action has shape {self.action_space.shape}, not {np.shape(action)}"
            )
        low, high = self.task.output_range
        world.act(low + (np.asarray(action, float)[..., None] + 1) * ((high - low) / 2))
        scores = world.scores()
        fitness = fitness_of(self._fitness, Terms(self.task, self._nobody, scores)).item()
        reward = fitness - self._earned if np.isfinite(fitness) else 0.0  # not defined as yet
        self._earned += reward
        info = {name: x.item() for name, x in scores.items() if not np.isnan(x).any()}
        ended = bool(world.done[0]) or self.task.duration == 1  # one answer is no time-out
        timed_out = world.steps >= self.task.duration
        return _observation(world), reward, ended, timed_out and not ended, info


def _observation(world: ArrayWorld) -> Vector:
    return world.sense()[..., 0].clip(-_LARGEST, _LARGEST).astype(np.float32)
