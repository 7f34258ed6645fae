"""The one rollout: any task, any networks, a block of lanes at a time.

A lane is one pair of a network and an episode. The lanes of a block share a topology.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.engine.traced import Shape
from animatry.lanes.cache import helper, kernel, rebind
from animatry.lanes.vector import Instructions, address
from animatry.network.schedule import ONE
from animatry.network.update import update_digest, update_for

Array = NDArray[Any]


class Job(NamedTuple):
    """What a launch reads and writes. Pair p is network p // episodes in episode p % episodes."""

    steps: int
    span: int
    """How many consecutive pairs share a topology."""
    constants: Array
    delays: Array
    start: Array
    tables: Array
    plans: Array
    writes: Array
    sources: Array
    weights: Array
    final: Array
    """(fields, pairs)"""
    every: int
    """Steps between recorded frames; 0 records nothing."""
    recorded_rows: Array
    frames: Array
    """(pairs, frames, recorded rows)"""


# Bound by `compile_rollout`.
WIDTH = ROWS = FIELDS = TABLES = LINES = DONE_ROW = ACT_CONSTANTS = 0
WEIGHTS_DIFFER = False
sense: Any = None
update: Any = None
act: Any = None
everywhere: Any = None
run_block: Any = None


def _run_block(job: Job, block: int, table: Array, spare: Array, episode: Array) -> None:
    """Run a block. `spare` holds its delay lines, after its weights if those differ by lane."""
    episodes, per_span = job.start.shape[1], (job.span + WIDTH - 1) // WIDTH
    offset = block % per_span * WIDTH
    first_pair, busy = block // per_span * job.span + offset, min(WIDTH, job.span - offset)
    network = 0 if WEIGHTS_DIFFER else first_pair // episodes
    rows, plan = address(table, ROWS * WIDTH), address(job.plans, 5 * network)
    edges = len(job.weights) // len(job.plans) if WEIGHTS_DIFFER else 0
    weights = address(spare, 0) if WEIGHTS_DIFFER else address(job.weights, 0)
    writes, sources = address(job.writes, 0), address(job.sources, 0)

    for cell in range(plan[4] * WIDTH):
        rows[cell] = 0
    for lane in range(WIDTH):
        pair = first_pair + min(lane, busy - 1)  # idle lanes repeat the last
        episode[lane] = pair % episodes
        rows[ONE * WIDTH + lane] = 1
        for field in range(FIELDS):
            rows[(-1 - field) * WIDTH + lane] = job.start[field, episode[lane]]
        for edge in range(edges):
            weights[edge * WIDTH + lane] = job.weights[pair // episodes * edges + edge]

    for step in range(job.steps):
        for k in range(TABLES):
            column = address(job.tables, (k * job.steps + step) * episodes)
            for lane in range(WIDTH):
                rows[(-1 - FIELDS - k) * WIDTH + lane] = column[episode[lane]]
        sense(rows, address(job.constants, 0))
        update(rows, plan, writes, sources, weights, step == 0)
        if job.every and step % job.every == 0:
            for lane in range(busy):
                frame = job.frames[first_pair + lane, step // job.every]
                for k in range(len(frame)):
                    frame[k] = rows[job.recorded_rows[k] * WIDTH + lane]
        act(rows, address(job.constants, ACT_CONSTANTS))
        if DONE_ROW and everywhere(rows, DONE_ROW):
            break
        line = edges
        for k in range(LINES):
            length, past = job.delays[k], (-1 - FIELDS - TABLES - 2 * k) * WIDTH
            newest = address(spare, (line + step % length) * WIDTH)
            oldest = address(spare, (line + (step + 1) % length * (step + 1 >= length)) * WIDTH)
            for lane in range(WIDTH):
                newest[lane] = rows[past - WIDTH + lane]
                rows[past + lane] = oldest[lane]
            line += length

    for field in range(FIELDS):
        for lane in range(busy):
            job.final[field, first_pair + lane] = rows[(-1 - field) * WIDTH + lane]


def _run_blocks(
    arguments: Any, first: int, last: int, table: Array, spare: Array, episode: Array
) -> None:
    job = Job(*arguments)  # a plain tuple is quicker to hand to Numba
    for block in range(first, last):
        run_block(job, block, table, spare, episode)


def block_routine(shape: Shape, instructions: Instructions, weights_differ: bool) -> Any:
    """`_run_block` with a task, a precision and a width bound."""
    return rebind(
        _run_block,
        repr((shape, instructions, weights_differ, update_digest())),
        WIDTH=instructions.width,
        ROWS=shape.rows,
        FIELDS=shape.fields,
        TABLES=shape.tables,
        LINES=shape.lines,
        DONE_ROW=shape.done_row,
        ACT_CONSTANTS=shape.act_constants,
        WEIGHTS_DIFFER=weights_differ,
        sense=instructions.program(shape.sense),
        update=helper(update_for(instructions, weights_differ)),
        act=instructions.program(shape.act),
        everywhere=instructions.everywhere,
    )


@lru_cache(maxsize=256)
def compile_rollout(shape: Shape, dtype: np.dtype[Any], width: int, weights_differ: bool) -> Any:
    """The kernel that runs a range of blocks. It compiles, or loads, on its first call."""
    instructions = Instructions(dtype, width)
    routine = helper(block_routine(shape, instructions, weights_differ))
    return kernel(rebind(_run_blocks, routine.__qualname__, run_block=routine))
