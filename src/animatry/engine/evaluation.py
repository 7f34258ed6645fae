"""Score controllers on a task, or record what they do."""

import math
from collections.abc import Iterable
from itertools import groupby
from typing import Any, Literal, get_args

import numpy as np

from animatry import memory
from animatry.brains import Brain, Cohort, Phenotype
from animatry.brains.controllers import AnyController, Pack, pack
from animatry.brains.network import Network, Population
from animatry.brains.network.schedule import schedule
from animatry.brains.network.writes import Schedule
from animatry.brains.traced import TracedBrain, numbers_of
from animatry.engine.backends import cuda
from animatry.engine.backends.cpu import launch
from animatry.engine.backends.external import ExternalTask, play_all
from animatry.engine.backends.layout import Layout, Work, choose_layout
from animatry.engine.backends.rollout import Sizes, Workload
from animatry.engine.brain_checks import require_harmless_padding
from animatry.engine.episodes import Episodes, Seed, draw
from animatry.engine.footprint import controllers_at_once, rollout_bytes
from animatry.engine.frames import recorded_rows, unpacked
from animatry.engine.scores import final_scores
from animatry.engine.task import Scores, Task
from animatry.engine.traced import TracedTask, sample_trace, trace
from animatry.engine.trajectories import Trajectories
from animatry.lanes.registers import vector_registers
from animatry.lanes.state import STEP, TaskError

Controllers = AnyController | Brain | Iterable[AnyController | Brain]
"""A brain without genes, such as a script, stands for its one controller."""
Precision = Literal["float32", "float64"]
Device = Literal["cpu", "cuda"]
MOST_RECORDED_BYTES = 2**31
MOST_PAIRS = 20_000_000
_MOST_TRACES = 64
_NO_ROWS = np.empty(0, np.int32)


def require_supported(
    task: Task, precision: Precision, device: Device, brain: Brain | None = None
) -> None:
    """Raise if no machine could run a task so."""
    if not isinstance(task, Task):
        raise TypeError(f"expected a task, such as Reaching(), not {task!r}")
    if precision not in get_args(Precision) or device not in get_args(Device):
        raise ValueError("the precision is float32 or float64, and the device cpu or cuda")
    if device == "cuda" and (precision != "float32" or isinstance(task, ExternalTask)):
        raise ValueError("CUDA runs only tasks that compile to lanes, and only in float32")
    if device == "cuda":
        traced = sample_trace(task, np.dtype(precision), brain)
        cuda.require_room(traced.design.rows + traced.delayed + traced.slots * task.bodies)


class Evaluator:
    """A task traced once, for a loop that evaluates it many times.

    Without `carry`, float32 sums drop what each step rounds away, which repeats the scores of
    version 0.1.
    """

    def __init__(
        self,
        task: Task,
        precision: Precision = "float32",
        device: Device = "cpu",
        carry: bool = True,
    ) -> None:
        require_supported(task, precision, device)
        if device == "cuda":
            cuda.require_gpu()
        self.task, self.dtype, self.device = task, np.dtype(precision), device
        self.carry = carry
        self.width: int | None = None
        """Lanes in a block, if not the quickest. It never changes a result."""
        self.until = task.duration
        """The step at which episodes are cut short, to look at how they begin."""
        self.keeps_state = True
        """Whether a recording has the task's fields, or only the step and the activity."""
        self._traces: dict[object, TracedTask] = {}

    def evaluate(
        self, controllers: Controllers, episodes: Episodes, workers: int | None = 1
    ) -> Scores:
        """Each score, as (controllers, episodes)."""
        return self._run(controllers, episodes, 0, workers).scores

    def record(
        self, controllers: Controllers, episodes: Episodes, every: int = 1, workers: int | None = 1
    ) -> Trajectories:
        """Scores, and a frame every so many steps. Recording is always done on the CPU."""
        if every < 1:
            raise ValueError(f"every must be at least 1, not {every}")
        return self._run(controllers, episodes, min(every, self.task.duration), workers)

    def _run(
        self, controllers: Controllers, episodes: Episodes, every: int, workers: int | None
    ) -> Trajectories:
        task = self.task
        if workers is not None and workers < 1:
            raise ValueError(f"workers must be at least 1, not {workers}")
        if episodes.tables.shape[1] != task.duration:
            raise ValueError("these episodes were drawn for a task with another number of steps")
        parts, first = list[Trajectories](), 0
        for alike in _packs(controllers, len(task.inputs), len(task.outputs)):
            _require_few_pairs(len(alike), len(episodes))
            if isinstance(task, ExternalTask):
                parts.append(self._play(task, alike, episodes, every))
                continue
            traced = self._traced(episodes, alike)
            stride = len(alike) if every else controllers_at_once(traced, len(episodes))
            for i in range(0, len(alike), stride):
                some = alike if stride >= len(alike) else alike[i : i + stride]
                parts.append(self._roll(some, first, traced, episodes, every, workers))
                first += len(some)
        return Trajectories.join(parts)

    def _traced(self, episodes: Episodes, controllers: Pack) -> TracedTask:
        brain = TracedBrain.of(controllers) if isinstance(controllers, Cohort) else None
        if (traced := self._traces.get(key := (episodes.form, brain))) is None:
            if len(self._traces) >= _MOST_TRACES:
                self._traces.clear()
            if isinstance(controllers, Cohort):
                require_harmless_padding(controllers)
            traced = self._traces[key] = trace(self.task, episodes, self.dtype, brain, self.carry)
        return traced

    def _roll(
        self,
        controllers: Pack,
        first: int,
        traced: TracedTask,
        episodes: Episodes,
        every: int,
        workers: int | None,
    ) -> Trajectories:
        """`first` is the number by which the caller knows the first of the controllers."""
        design, members, count, steps = traced.design, len(controllers), len(episodes), self.until
        plan, alike = _plan(controllers, traced, self.dtype)
        rows = recorded_rows(traced) if every and self.keeps_state else _NO_ROWS
        neurons = int(controllers.neurons.max()) if every else 0
        on_gpu = self.device == "cuda" and not every
        varied = controllers if isinstance(controllers, Population) and not alike else None
        edges = len(plan.weights) // members if len(plan.writes) else 0
        work = Work(
            members, count, steps, self.dtype, vector_registers(), traced.needs, edges, alike
        )
        # Merging renames the neurons, so a recording cannot find them.
        may_mix = not on_gpu and (alike or not every)
        layout = choose_layout(work, may_mix, varied, None if on_gpu or self.width else design)
        if self.width:
            layout = Layout(self.width, layout.mixed and self.width > 1)
        frames = self._frames(members, count, every, len(rows) + design.clones * neurons)
        memory.require(
            rollout_bytes(traced, members, count, steps, layout.width, workers, frames),
            f"running {members:,} controllers in {count:,} episodes of {steps:,} steps",
            "Ask for fewer at a time, or shorten the task's delays or tables",
        )
        sizes = Sizes(
            *(steps, count, members * count, traced.delayed),
            *(len(traced.start_rows), len(traced.final_rows), every, frames[2], len(rows), neurons),
            span=count,
        )
        workload = Workload(
            np.array(sizes, np.int32),
            traced.lines,
            traced.start_rows,
            traced.final_rows,
            rows,
            _NO_ROWS,
            *plan,
            traced.constants,
            episodes.shared_numbers(self.dtype),
            traced.digits.rows(episodes.start),
            np.ascontiguousarray(episodes.tables[:, :steps], self.dtype),
            np.empty((sizes.finished, members, count), self.dtype),
            np.empty(frames, self.dtype),
        )
        if on_gpu:
            cuda.QUEUE.launch(workload, design)
        else:
            launch(workload, design, work, layout, varied, workers)

        if traced.checks and (faults := workload.final[-1]).any():
            who, episode = np.argwhere(faults)[0]
            check = traced.checks[int(faults[who, episode]) - 1]
            raise TaskError(f"for controller {first + who} in episode {episode}, {check}")
        final = traced.digits.fields(workload.final, episodes.start)
        scores = final_scores(self.task, episodes, final, traced.digits.absent, first)
        if not every:
            return Trajectories({}, workload.frames, scores)
        return self._named(controllers, *unpacked(workload, traced, episodes, controllers), scores)

    def _play(
        self, task: ExternalTask, controllers: Pack, episodes: Episodes, every: int
    ) -> Trajectories:
        shape = self._frames(len(controllers), len(episodes), every, int(controllers.neurons.max()))
        memory.require(
            2 * math.prod(shape) * self.dtype.itemsize, "this recording", "Raise `every`"
        )
        frames = np.full(shape, np.nan, self.dtype)
        scores = play_all(task, controllers, episodes, every, frames)
        if not every:
            return Trajectories({}, frames, scores)
        steps = np.where(np.isnan(frames[..., 0]), np.nan, every * np.arange(frames.shape[2]))
        return self._named(controllers, {STEP: steps}, frames, scores)

    def _named(self, controllers: Pack, *recorded: Any) -> Trajectories:
        state, activity, scores = recorded
        names = tuple(self.task.inputs), tuple(self.task.outputs), controllers.unit_names
        return Trajectories(state, activity, scores, *names)

    def _frames(self, members: int, episodes: int, every: int, rows: int) -> tuple[int, ...]:
        """The shape of a recording, if that is within the limit."""
        frames = -(-self.until // every) if every else 0
        if (size := members * episodes * frames * rows * self.dtype.itemsize) > MOST_RECORDED_BYTES:
            raise ValueError(
                f"this recording would take {size / 1e9:.1f} GB; the limit is 2 GB. "
                "Record fewer controllers or episodes at a time, or raise `every`"
            )
        return members, episodes, frames, rows


def _packs(controllers: Controllers, inputs: int, outputs: int) -> list[Pack]:
    """The controllers in order, with neighbours of one architecture packed together."""
    if isinstance(controllers, Population | Cohort) and getattr(controllers, "held", None) is None:
        packs = [controllers]
    else:
        single = isinstance(controllers, Network | Phenotype | Brain | type)
        given: Iterable[Any] = [controllers] if single else controllers  # type: ignore[assignment]
        members = [_only_one(x, inputs, outputs) if isinstance(x, Brain) else x for x in given]
        packs = [pack(run) for _, run in groupby(members, _kind)]
    if not packs or not all(map(len, packs)):
        raise ValueError("no controllers were given")
    if strays := [p for p in packs if (p.inputs, p.outputs) != (inputs, outputs)]:
        raise ValueError(
            f"the task has {inputs} inputs and {outputs} outputs, but the "
            f"controllers have {strays[0].inputs} and {strays[0].outputs}"
        )
    return packs


def _only_one(brain: Brain, inputs: int, outputs: int) -> Phenotype:
    if brain.architecture(inputs, outputs).shapes:
        name = type(brain).__name__
        raise TypeError(f"{name} has genes: make controllers with its `build` or its `random`")
    return brain.build(inputs, outputs)


def _kind(controller: object) -> object:
    if not isinstance(controller, Phenotype):
        return None
    brain = controller.brain
    private = id(brain) if brain.__pydantic_private__ else None  # which no setting shows
    # A step with clamps rounds otherwise, so a free controller never runs with them.
    free = not (controller.clamped or controller.forgetful)
    return controller.architecture.identity, private, free


def _plan(controllers: Pack, traced: TracedTask, dtype: np.dtype[Any]) -> tuple[Schedule, bool]:
    """What the rollout walks, and whether the controllers differ only in its numbers."""
    if isinstance(controllers, Population):
        return schedule(controllers, dtype)
    return Schedule.idle(traced.slots, numbers_of(controllers, dtype)), True


def _require_few_pairs(members: int, episodes: int) -> None:
    if members * episodes > MOST_PAIRS:
        raise ValueError(
            f"{members} controllers in {episodes} episodes are more than the limit of "
            f"{MOST_PAIRS:,} pairs in one call, and each score would take "
            f"{memory.in_words(8 * members * episodes)} of memory; evaluate fewer at a time"
        )


def evaluate(
    task: Task,
    controllers: Controllers,
    *,
    episodes: int | None = None,
    seed: Seed = 0,
    workers: int | None = None,
    precision: Precision = "float32",
    device: Device = "cpu",
) -> Scores:
    """Run every controller through the same episodes.

    Returns each of the task's scores as (controllers, episodes). `episodes` is 100 by default, or
    all the cases of a task that lists them. `workers` is all cores by default.
    """
    evaluator = Evaluator(task, precision, device)
    return evaluator.evaluate(controllers, draw(task, episodes, seed), workers)


def record(
    task: Task,
    controllers: Controllers,
    *,
    episodes: int | None = None,
    seed: Seed = 0,
    every: int = 1,
    workers: int | None = None,
    precision: Precision = "float32",
) -> Trajectories:
    """As `evaluate`, with the same scores, keeping the state and every neuron's activity."""
    return Evaluator(task, precision).record(
        controllers, draw(task, episodes, seed), every, workers
    )
