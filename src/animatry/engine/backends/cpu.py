"""Run a workload on the processor's cores, a block of lanes at a time."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from threading import get_ident
from typing import Any

import numpy as np

from animatry.brains.network.anatomy import Packed
from animatry.brains.network.merging import Merger, kinship
from animatry.brains.network.writes import SLOTS, Schedule
from animatry.engine.backends.layout import Layout, Work, step_cost
from animatry.engine.backends.rollout import UNFINISHED, Sizes, Workload, block_routine, spare_rows
from animatry.engine.design import Design
from animatry.lanes.cache import kernel
from animatry.lanes.vector import Instructions, aligned_zeros
from animatry.machine import cores

_COST_OF_A_CALL = 6_000_000  # some 10 ms: short enough to balance cores and answer Ctrl-C


@lru_cache(maxsize=256)
def _compiled(design: Design, dtype: np.dtype[Any], width: int, mixed: bool) -> Any:
    instructions = Instructions(dtype, width)
    return kernel(block_routine(design, instructions, mixed, instructions.pointers))


def launch(
    workload: Workload,
    design: Design,
    work: Work,
    layout: Layout,
    varied: Packed | None,
    workers: int | None,
) -> None:
    """Run every pair of `workload`. The first launch of its kind compiles, or loads, a kernel.

    `varied` has the networks if their topologies differ. A mixed block in which most episodes have
    ended gives up, and the rest begin again in fuller blocks, so no state need ever be moved.
    """
    merging = varied if layout.mixed else None
    if merging is not None:
        pairs = kinship(merging)[:, None] * work.episodes + np.arange(work.episodes)
        workload = workload._replace(order=pairs.astype(np.int32).ravel())
    if not layout.mixed or not design.done_row or workload.frames.size:
        _run(workload, design, work, layout, merging, 0, workers)
        return
    done = workload.final[workload.final_rows.tolist().index(design.done_row)].ravel()
    order = workload.order if len(workload.order) else np.arange(len(done), dtype=np.int32)
    few = int(step_cost(work, layout) / step_cost(work, Layout(1)) / 2)  # are quicker one by one
    while len(order) > few:
        left = layout.width // 2 if len(order) > layout.width else min(few, len(order) - 1)
        _run(workload._replace(order=order), design, work, layout, merging, left, workers)
        order = order[done[order] == UNFINISHED]
    if len(order):
        _run(workload._replace(order=order), design, work, Layout(1), None, 0, workers)


def _run(
    workload: Workload,
    design: Design,
    work: Work,
    layout: Layout,
    merging: Packed | None,
    most_left: int,
    workers: int | None,
) -> None:
    """One pass over the pairs that `workload.order` lists, or over all if it lists none."""
    sizes, (width, mixed), order = Sizes(*workload.sizes.tolist()), layout, workload.order
    pairs = len(order) or sizes.pairs
    sizes = sizes._replace(
        span=pairs if mixed else 1 if len(order) else sizes.episodes,
        edges=len(workload.weights) // work.controllers if mixed and merging is None else 0,
        ordered=len(order) > 0,
        most_left=most_left,
    )
    workload.sizes[:] = sizes
    run_blocks = _compiled(design, work.dtype, width, mixed)
    blocks = pairs // sizes.span * -(-sizes.span // width)

    def scratch(slots: int) -> tuple[Any, ...]:
        table, spare = (design.rows + slots) * width, spare_rows(design, sizes, slots) * width
        memory = aligned_zeros(table + spare, work.dtype)
        return memory[:table], memory[table:], np.empty(width, np.int32)

    def run(first: int, last: int) -> None:
        # A plain tuple is quicker to hand to Numba than a named one.
        if merging is None:
            run_blocks(tuple(workload), first, last, scratch(most_slots))
            return
        if (merger := mergers.get(get_ident())) is None:  # making one reads every network
            schedule = Schedule(*(getattr(workload, name) for name in Schedule._fields))
            registers = work.registers.holding(width, work.dtype)
            merger = mergers[get_ident()] = Merger(merging, schedule, width, registers)
        merged, memory = tuple(workload._replace(**merger.merged._asdict())), scratch(merger.slots)
        places = np.minimum(np.arange(first * width, last * width), pairs - 1)
        for block, networks in enumerate(order[places].reshape(-1, width) // sizes.episodes, first):
            merger.merge(networks)
            run_blocks(merged, block, block + 1, memory)

    most_slots, mergers = int(workload.plans[:, SLOTS].max()), dict[int, Merger]()
    bulk = 1 + (design.rows + (design.genes or 0)) // 256
    stride = max(1, int(_COST_OF_A_CALL / (sizes.steps * step_cost(work, layout) * bulk)))
    if design.done_row:
        # Most episodes may end long before their limit, and then calls would be the main cost.
        stride = max(stride, min(blocks // 8, 32 * stride))
    calls = [(first, min(first + stride, blocks)) for first in range(0, blocks, stride)]
    if workers == 1 or len(calls) == 1:
        for call in calls:
            run(*call)
    else:
        with ThreadPoolExecutor(workers or cores()) as pool:
            list(pool.map(run, *zip(*calls, strict=True)))
