"""The memory that an evaluation takes, worked out before any of it is allocated."""

import math

import numpy as np

from animatry.brains import Brain
from animatry.engine.backends.external import ExternalTask
from animatry.engine.backends.layout import Work, choose_layout
from animatry.engine.episodes import count_episodes, draw_bytes
from animatry.engine.task import Task
from animatry.engine.traced import TracedTask, sample_trace
from animatry.lanes.registers import vector_registers
from animatry.machine import cores

_SCORING = 24  # float64 arrays that the scores, and the sums that make them, are allowed
_FINAL_NUMBERS = 2**24  # of tasks with arrays: more are run and scored a part at a time


def evaluation_bytes(
    task: Task,
    controllers: int,
    episodes: int | None = None,
    precision: str = "float32",
    threads: int | None = 1,
    brain: Brain | None = None,
) -> int:
    """About the most memory in use while so many episodes are drawn, run and scored.

    The controllers' own memory is not counted. `threads` is None for all cores.
    """
    count, dtype = count_episodes(task, episodes), np.dtype(precision)
    if isinstance(task, ExternalTask):
        return draw_bytes(task, count) + 8 * 2 * _SCORING * controllers * count
    traced = sample_trace(task, dtype, brain)
    controllers = min(controllers, controllers_at_once(traced, count))
    work = Work(controllers, count, task.duration, dtype, vector_registers(), traced.needs)
    width, _ = choose_layout(work)
    drawn = 8 * count * (len(traced.start_rows) + traced.design.tables * task.duration)
    running = rollout_bytes(traced, controllers, count, task.duration, width, threads)
    return drawn + max(drawn, running)


def controllers_at_once(traced: TracedTask, episodes: int) -> int:
    """How many are run and scored together."""
    if not traced.digits.episodes.shapes:
        return 2**62
    return max(1, _FINAL_NUMBERS // (len(traced.final_rows) * episodes))


def rollout_bytes(
    traced: TracedTask,
    controllers: int,
    episodes: int,
    steps: int,
    width: int,
    threads: int | None,
    frames: tuple[int, ...] = (0, 0, 0, 0),
) -> int:
    """What running takes beyond the episodes themselves. `frames` is a recording's shape."""
    design, size, finished = traced.design, traced.constants.itemsize, len(traced.final_rows)
    starts = episodes * (len(traced.start_rows) * 20 + design.tables * steps * size)
    each = finished * (size + 8) + len(traced.digits.tailed) * 12 + 8 * _SCORING
    genes = controllers * (design.genes or 0) * size
    block = (traced.needs.state + traced.needs.delayed + traced.needs.genes) * width * size
    blocks = min(controllers * -(-episodes // width), threads or cores())
    recorded = math.prod(frames[:3]) * (frames[3] * size + finished * 12 + design.tables * 8)
    return starts + controllers * episodes * each + genes + recorded + block * blocks
