"""Score controllers on a task, or record what they do."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from animatry.engine.episodes import Episodes, Seed, draw
from animatry.engine.launch import choose_blocks, launch
from animatry.engine.rollout import Job, compile_rollout
from animatry.engine.scoring import final_scores
from animatry.engine.state import STEP
from animatry.engine.task import Scores, Script, Task
from animatry.engine.traced import TracedTask, trace
from animatry.network import Network, Population
from animatry.network.schedule import FIRST_NEURON, Schedule, schedule

Controllers = Network | Script | Iterable[Network] | Iterable[Script]
Precision = Literal["float32", "float64"]
MOST_RECORDED_BYTES = 2**31


@dataclass(frozen=True)
class Recording:
    """What controllers sensed and did. Frames after an episode's end are NaN."""

    state: dict[str, NDArray[Any]]
    """Each field as the controller met it: (networks, episodes, frames)."""
    activity: NDArray[Any]
    """Inputs, outputs, then hidden neurons: (networks, episodes, frames, neurons)."""
    scores: Scores


class Evaluator:
    """A task traced once, for a loop that evaluates it many times."""

    def __init__(self, task: Task, precision: Precision = "float32") -> None:
        if not isinstance(task, Task):
            raise TypeError(f"expected a task, such as Reaching(), not {task!r}")
        self.task, self.dtype = task, np.dtype(precision)
        self.width: int | None = None
        """Lanes in a block, if not the quickest. It never changes a result."""
        self._traces: dict[object, TracedTask] = {}
        self._kernels: dict[object, Any] = {}

    def evaluate(
        self, controllers: Controllers, episodes: Episodes, workers: int | None = 1
    ) -> Scores:
        """Each score, as (networks, episodes)."""
        return self._run(controllers, episodes, 0, workers).scores

    def record(
        self, controllers: Controllers, episodes: Episodes, every: int = 1, workers: int | None = 1
    ) -> Recording:
        """Scores, and a frame every so many steps."""
        if every < 1:
            raise ValueError(f"every must be at least 1, not {every}")
        return self._run(controllers, episodes, every, workers)

    def _run(
        self, controllers: Controllers, episodes: Episodes, every: int, workers: int | None
    ) -> Recording:
        if workers is not None and workers < 1:
            raise ValueError(f"workers must be at least 1, not {workers}")
        if isinstance(controllers, Population):
            return self._roll(controllers, episodes, every, workers)
        members: list[Any] = (
            [controllers] if isinstance(controllers, Network | Script) else list(controllers)
        )
        if members and all(isinstance(member, Script) for member in members):
            parts = [self._roll(s, episodes.adding(s.memory), every, workers) for s in members]
            return _stacked(parts)
        return self._roll(Population.of(members), episodes, every, workers)

    def _roll(
        self, controller: Population | Script, episodes: Episodes, every: int, workers: int | None
    ) -> Recording:
        task, dtype = self.task, self.dtype
        if episodes.tables.shape[1] != task.duration:
            raise ValueError("these episodes were drawn for a task with another number of steps")
        traced, plan, alike, neurons = self._prepare(controller, episodes)
        networks, count = len(plan.plans), len(episodes)
        width, mixed = choose_blocks(networks, count, alike, dtype)
        width = self.width or width
        names = episodes.fields + episodes.table_names
        rows = (
            np.r_[-1 - np.arange(len(names)), FIRST_NEURON + np.arange(neurons.max())]
            if every
            else _NO_ROWS
        )
        job = Job(
            task.duration,
            networks * count if mixed else count,
            traced.constants,
            traced.delays,
            np.ascontiguousarray(episodes.start, dtype),
            np.ascontiguousarray(episodes.tables, dtype),
            *plan,
            np.empty((len(episodes.fields), networks * count)),
            every,
            rows,
            _frames(networks * count, -(-task.duration // every) if every else 0, len(rows), dtype),
        )
        key = id(traced), width, mixed
        if key not in self._kernels:
            self._kernels[key] = compile_rollout(traced.shape, dtype, width, mixed)
        launch(self._kernels[key], job, traced.shape, width, mixed, workers)

        final = job.final.reshape(-1, networks, count)
        scores = final_scores(task, episodes, final)
        if not every:
            return Recording({}, job.frames, scores)
        frames = job.frames.reshape(networks, count, *job.frames.shape[1:])
        frames[final[names.index(STEP), ..., None] <= every * np.arange(frames.shape[2])] = np.nan
        for network, size in enumerate(neurons):
            frames[network, ..., len(names) + size :] = np.nan
        state = {name: frames[..., i] for i, name in enumerate(names) if not name.startswith("_")}
        return Recording(state, frames[..., len(names) :], scores)

    def _prepare(
        self, controller: Population | Script, episodes: Episodes
    ) -> tuple[TracedTask, Schedule, bool, NDArray[np.int64]]:
        """The traced task, the schedule, whether topologies are alike, and each one's neurons."""
        inputs, outputs = len(self.task.inputs), len(self.task.outputs)
        script = controller if isinstance(controller, Script) else None
        key = episodes.fields, episodes.flags, episodes.table_names, script and script.control
        if key not in self._traces:
            self._traces.setdefault(key, trace(self.task, episodes, self.dtype, script))
        if isinstance(controller, Script):
            plan = Schedule.idle(inputs + outputs, self.dtype)
            return self._traces[key], plan, False, np.array([inputs + outputs])
        if (controller.inputs, controller.outputs) != (inputs, outputs):
            raise ValueError(
                f"{type(self.task).__name__} has {inputs} inputs and {outputs} outputs, but the "
                f"networks have {controller.inputs} and {controller.outputs}"
            )
        return self._traces[key], *schedule(controller, self.dtype), controller.neurons


_NO_ROWS = np.empty(0, np.int64)


def _frames(pairs: int, frames: int, rows: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    if (size := pairs * frames * rows * dtype.itemsize) > MOST_RECORDED_BYTES:
        raise ValueError(
            f"this recording would take {size / 1e9:.1f} GB; the limit is 2 GB. "
            "Record fewer networks or episodes at a time, or raise `every`"
        )
    return np.empty((pairs, frames, rows), dtype)


def _stacked(parts: list[Recording]) -> Recording:
    def join(dicts: list[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
        shared = [name for name in dicts[0] if all(name in d for d in dicts)]
        return {name: np.concatenate([d[name] for d in dicts]) for name in shared}

    return Recording(
        join([part.state for part in parts]),
        np.concatenate([part.activity for part in parts]),
        join([part.scores for part in parts]),
    )


def evaluate(
    task: Task,
    networks: Controllers,
    *,
    episodes: int | None = None,
    seed: Seed = 0,
    workers: int | None = None,
    precision: Precision = "float32",
) -> Scores:
    """Run every network, or script, through the same episodes.

    Returns each of the task's scores as (networks, episodes). `episodes` is 100 by default, or
    all the cases of a task that lists them. `workers` is all cores by default.
    """
    return Evaluator(task, precision).evaluate(networks, draw(task, episodes, seed), workers)


def record(
    task: Task,
    networks: Controllers,
    *,
    episodes: int | None = None,
    seed: Seed = 0,
    every: int = 1,
    workers: int | None = None,
    precision: Precision = "float32",
) -> Recording:
    """As `evaluate`, with the same scores, keeping the state and every neuron's activity."""
    return Evaluator(task, precision).record(networks, draw(task, episodes, seed), every, workers)
