"""What a controller would be doing if it had always sensed what it senses now.

That is a function of the present inputs, so knowing it adds nothing to knowing them. But an
estimator sees the inputs only coarsely, and without it would take any finer function of them, such
as a feed-forward layer, for knowledge beyond them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from animatry.brains import Phenotype
from animatry.brains.controllers import AnyController
from animatry.brains.script import unaware
from animatry.engine import Evaluator, State, Task, draw
from animatry.engine.episodes import Seed
from animatry.engine.task import Each, Shared
from animatry.engine.wrapper import Wrapper
from animatry.phi.tpms import Floats

_SENSED = "standstill__sensed"


class _Standstill(Wrapper):
    """A world in which the inputs never change."""

    furnished: bool
    """Whether it has the task's fields, which a script may read."""

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        fields: Mapping[str, Any] = self.task.start(rng, episodes) if self.furnished else {}
        return {
            name: x[:, 0] if not isinstance(x, Each | Shared) and np.ndim(x) == 2 else x
            for name, x in fields.items()
        } | {_SENSED: Each(np.zeros((episodes, len(self.inputs))))}

    def sense(self, s: State) -> Any:
        return getattr(s, _SENSED)

    def act(self, s: State, outputs: Any) -> None:
        pass

    def score(self, s: State) -> dict[str, Any]:
        return {"steps": s.step}


class Reflex:
    """One controller's answers to inputs that have not changed for up to `latest` steps."""

    def __init__(self, task: Task, controller: AnyController, latest: int, seed: Seed) -> None:
        script = isinstance(controller, Phenotype) and controller.architecture.brain.embodied
        self._world = _Standstill(task=task, furnished=script, steps=latest + 1)
        self._controller = unaware(controller, task)
        self._seed = [*np.atleast_1d(seed).tolist(), 1]  # Its noise must not be the test run's.
        self._evaluator = Evaluator(self._world, "float64")
        self._evaluator.keeps_state = False

    def __call__(self, inputs: Floats, step: int) -> Floats:
        """Every neuron at `step`, for each row of inputs. It is 0 where it is not finite."""
        episodes = draw(self._world, len(inputs), self._seed)
        episodes.start[episodes.rows()[_SENSED]] = inputs.T
        self._evaluator.until = step + 1
        run = self._evaluator.record(self._controller, episodes, max(step, 1))
        return np.asarray(np.nan_to_num(run.activity[0, :, -1], posinf=0, neginf=0))
