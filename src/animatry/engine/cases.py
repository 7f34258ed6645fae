"""A task that lists its cases must leave nothing to chance, since one score is then believed."""

from collections.abc import Collection

import numpy as np

from animatry.engine.episodes import Episodes, draw
from animatry.engine.scores import final_scores
from animatry.engine.task import Task
from animatry.engine.traced import trace
from animatry.lanes.program import Program
from animatry.lanes.state import NOISE_KEYS, TaskError

_SEEDS = 64  # tried if `start` draws at all: a spread of 0 is no chance, but a rare event is
_ADVICE = (
    "but the task has `cases`, which says that nothing is random. Drop the noise, or drop "
    "`cases`: if it is inherited, override it with a property that returns None"
)


def require_fixed_start(task: Task) -> None:
    first, rng = draw(task), np.random.default_rng(0)
    unused = rng.bit_generator.state
    task.start(rng, len(first))
    own = np.ones(len(first.start), bool)
    own[[first.fields.index(name) for name in NOISE_KEYS]] = False
    for seed in range(1, 2 if rng.bit_generator.state == unused else _SEEDS):
        other = draw(task, seed=seed)
        if not (
            other.form == first.form
            and np.array_equal(first.start[own], other.start[own])
            and np.array_equal(first.tables, other.tables)
            and all(np.array_equal(x, other.shared[name]) for name, x in first.shared.items())
        ):
            raise TaskError(f"it draws from `rng`, {_ADVICE}", task.start)


def require_no_noise(task: Task, episodes: Episodes) -> None:
    """Of a task whose start is fixed."""
    traced = trace(task, episodes, np.dtype(np.float64))
    design, constants = traced.design, traced.constants.tolist()
    keys = [-1 - episodes.fields.index(name) for name in NOISE_KEYS]
    fault = f"it uses s.normal() or s.uniform(), {_ADVICE}"
    if _depends(design.programs.sense, constants, keys):
        raise TaskError(fault, task.sense)
    if _depends(design.programs.act, constants[design.constants.act :], keys):
        raise TaskError(fault, task.act)
    one, other = (final_scores(task, x, x.start[:, None]) for x in (episodes, draw(task, seed=1)))
    if not all(np.array_equal(one[name], other[name], equal_nan=True) for name in one):
        raise TaskError(fault, task.score)


def _depends(program: Program, constants: list[float], rows: Collection[int]) -> bool:
    """Whether the rows reach anything that is stored, without being multiplied by 0."""
    zero, reached = list[bool](), list[bool]()
    for node in program.nodes:
        product = node.op in ("multiply", "fma")
        cancelled = product and any(zero[i] for i in node.operands[:2])
        operands = node.operands[2:] if cancelled else node.operands
        if node.op == "constant":
            zero.append(constants[node.value] == 0)
        else:
            zero.append((cancelled or node.op == "negative") and all(zero[i] for i in operands))
        loaded = node.op == "load" and node.value in rows
        reached.append(loaded or any(reached[i] for i in operands))
    return any(reached[i] for _, i in program.stores)
