"""The rollout on a GPU: a lane for each thread, and many runs' workloads in one launch."""

import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from animatry.brains.network.writes import PLAN_COLUMNS, SLOTS
from animatry.engine.backends.rollout import Array, Sizes, Workload, block_routine, spare_rows
from animatry.engine.design import Design
from animatry.lanes.cache import rebind, source_digest
from animatry.lanes.vector import Instructions, Target

THREADS = 128  # in a thread block, all of one workload
LEAST_BLOCKS = 128  # numba-cuda warns of a smaller grid, so idle blocks fill it

# A thread's scratch memory, in numbers. The driver reserves local memory for every thread that the
# card could hold, 270,336 on an H100, however few are launched. So larger needs come from a pool.
MOST_LOCAL = 2**10
MOST_SCRATCH = 2**14
MOST_POOLED = MOST_SCRATCH * THREADS * LEAST_BLOCKS  # 1 GiB, for all threads

# A thread has only pointers, so it finds the fields of `Workload`, `Sizes` and `owners` by place.
_ARRAYS = len(Workload._fields)
_SIZES, _LINES, _START_ROWS, _FINAL_ROWS, _RECORDED_ROWS, _ORDER = range(6)
_PLANS, _WRITES, _SOURCES = range(_ORDER + 1, _ORDER + 4)
_WEIGHTS, _CONSTANTS, _SHARED, _START, _TABLES, _FINAL, _FRAMES = range(_SOURCES + 1, _ARRAYS)
_INTEGERS, _READ, _WRITTEN = slice(_WEIGHTS), slice(_WEIGHTS, _FINAL), slice(_FINAL, _ARRAYS)
_EPISODES, _PAIRS = Sizes._fields.index("episodes"), Sizes._fields.index("pairs")
_OWNER_COLUMNS = 2
_WORKLOAD, _FIRST_PAIR = range(_OWNER_COLUMNS)


class Batch(NamedTuple):
    """Workloads laid end to end."""

    owners: Array
    """(thread blocks, 2): the workload, and the block's first pair within it."""
    starts: Array
    """(workloads, arrays): where each array of a workload begins in its buffer."""
    integers: Array
    reals: Array


def pack(workloads: Sequence[Workload]) -> tuple[Batch, int]:
    """The batch, and the size of the buffer that it writes."""
    lengths = np.array([[array.size for array in workload] for workload in workloads])
    starts = np.empty_like(lengths)
    for part in _INTEGERS, _READ, _WRITTEN:
        starts[:, part] = np.cumsum(lengths[:, part]).reshape(len(workloads), -1) - lengths[:, part]
    owners = [
        (i, first)
        for i, workload in enumerate(workloads)
        for first in range(0, Sizes(*workload.sizes).pairs, THREADS)
    ]
    integers, reals = (
        np.concatenate([array.ravel() for workload in workloads for array in workload[part]])
        for part in (_INTEGERS, _READ)
    )
    batch = Batch(np.array(owners, np.int64), starts, integers, reals)
    return batch, int(lengths[:, _WRITTEN].sum())


def unpack(workloads: Sequence[Workload], batch: Batch, written: Array) -> None:
    for workload, starts in zip(workloads, batch.starts, strict=True):
        for array, start in zip(workload[_WRITTEN], starts[_WRITTEN], strict=True):
            array[...] = written[start : start + array.size].reshape(array.shape)


# Bound by `thread_routine` and `_compiled`.
SCRATCH = LOCAL = ROWS = 0
run_blocks: Any = None
run_thread: Any = None
offset: Any = None
pointer: Any = None
cuda: Any = None


def _run_thread(
    block: int, thread: int, batch: Any, written: Any, pool: Any, local: Any, episode: Any
) -> None:
    """The arguments are pointers: to a `Batch`'s arrays, its output and scratch memory."""
    scratch = offset(pool, (block * THREADS + thread) * SCRATCH) if SCRATCH > MOST_LOCAL else local
    owners, starts, integers, reals = batch
    owner = offset(owners, _OWNER_COLUMNS * block)
    at, pair = offset(starts, _ARRAYS * owner[_WORKLOAD]), owner[_FIRST_PAIR] + thread
    sizes, plans = offset(integers, at[_SIZES]), offset(integers, at[_PLANS])
    if pair < sizes[_PAIRS]:
        workload = (
            sizes,
            offset(integers, at[_LINES]),
            offset(integers, at[_START_ROWS]),
            offset(integers, at[_FINAL_ROWS]),
            offset(integers, at[_RECORDED_ROWS]),
            offset(integers, at[_ORDER]),
            plans,
            offset(integers, at[_WRITES]),
            offset(integers, at[_SOURCES]),
            offset(reals, at[_WEIGHTS]),
            offset(reals, at[_CONSTANTS]),
            offset(reals, at[_SHARED]),
            offset(reals, at[_START]),
            offset(reals, at[_TABLES]),
            offset(written, at[_FINAL]),
            offset(written, at[_FRAMES]),
        )
        plan = offset(plans, PLAN_COLUMNS * (pair // sizes[_EPISODES]))
        run_blocks(
            workload, pair, pair + 1, (scratch, offset(scratch, ROWS + plan[SLOTS]), episode)
        )


def thread_routine(design: Design, instructions: Instructions, scratch: int) -> Any:
    inline = instructions.target.inline
    routine = inline(block_routine(design, instructions, False, inline(lambda pointers: pointers)))
    bound = {"run_blocks": routine, "offset": instructions.offset, "ROWS": design.rows}
    key = f"{routine.__qualname__} {scratch}"
    return inline(rebind(_run_thread, key, SCRATCH=scratch, **bound))


def _kernel(owners: Any, starts: Any, integers: Any, reals: Any, written: Any, pool: Any) -> None:
    local, episode = cuda.local.array(LOCAL, np.float32), cuda.local.array(1, np.int32)
    batch = pointer(owners), pointer(starts), pointer(integers), pointer(reals)
    block, thread = cuda.blockIdx.x, cuda.threadIdx.x
    if block < len(owners):
        run_thread(
            block, thread, batch, pointer(written), pointer(pool), pointer(local), pointer(episode)
        )


@lru_cache(maxsize=64)
def _compiled(design: Design, scratch: int) -> Any:
    from numba import cuda
    from numba.cuda.extending import intrinsic

    def inline(function: Any) -> Any:
        return cuda.jit(function, device=True, inline="always")

    instructions = Instructions(np.float32, 1, Target("cuda", cuda.types, intrinsic, inline))
    routine = thread_routine(design, instructions, scratch)
    bound = {"run_thread": routine, "pointer": instructions.pointer, "cuda": cuda}
    # The card is in the name for the reason that a processor is: the cache may be shared.
    card = cuda.get_current_device().compute_capability
    key = f"{routine.__qualname__} {card} {source_digest(Path(__file__))}"
    function = rebind(_kernel, key, LOCAL=scratch if scratch <= MOST_LOCAL else 1, **bound)
    # Link-time optimisation would launch other code than the PTX whose rounding the tests check.
    return cuda.jit(function, cache=True, lto=False)


def scratch_for(workloads: Sequence[Workload], design: Design) -> int:
    """A thread's memory, rounded up so that growing networks seldom need another kernel."""
    slots = [int(workload.plans[:, SLOTS].max()) for workload in workloads]
    spares = (
        spare_rows(design, Sizes(*workload.sizes.tolist()), own)
        for workload, own in zip(workloads, slots, strict=True)
    )
    require_room(needed := design.rows + max(slots) + max(spares))
    return max(128, 1 << (needed - 1).bit_length())


def require_room(numbers: int) -> None:
    if numbers > MOST_SCRATCH:
        raise ValueError(
            f"this task's state, its arrays, delay lines and neurons take {numbers:,} numbers in "
            f"each episode, and the limit on CUDA is {MOST_SCRATCH:,}; use the CPU"
        )


@cache
def require_gpu() -> None:
    try:
        import numba_cuda  # noqa: F401
    except ImportError:
        raise ValueError("CUDA needs numba-cuda: install animatry's `cuda` extra") from None
    from numba import cuda

    if not cuda.is_available():
        raise ValueError("CUDA finds no NVIDIA GPU with a working driver here; use --device cpu")


def _driver() -> Any:
    from numba import cuda

    return cuda


def _on_gpu(workloads: Sequence[Workload], design: Design) -> None:
    gpu, scratch = _driver(), scratch_for(workloads, design)
    batch, size = pack(workloads)
    blocks = len(batch.owners)
    pooled = scratch * THREADS if scratch > MOST_LOCAL else 0  # by each block
    at_once = min(blocks, MOST_POOLED // pooled) if pooled else blocks
    written = gpu.device_array(size, np.float32)
    pool = gpu.device_array(max(1, at_once * pooled), np.float32)
    read = [gpu.to_device(array) for array in (batch.starts, batch.integers, batch.reals)]
    launch = _compiled(design, scratch)[max(at_once, LEAST_BLOCKS), THREADS]
    for first in range(0, blocks, at_once):  # launches run in turn, so they can share the pool
        launch(gpu.to_device(batch.owners[first : first + at_once]), *read, written, pool)
    unpack(workloads, batch, written.copy_to_host())


class Queue:
    """Workloads that arrive from other threads while the GPU is busy share its next launch."""

    def __init__(self, run: Any = _on_gpu) -> None:
        self._run = run
        self._waiting: dict[Design, list[tuple[Workload, Future[None]]]] = {}
        self._listing, self._device = threading.Lock(), threading.Lock()

    def launch(self, workload: Workload, design: Design) -> None:
        ticket: Future[None] = Future()
        with self._listing:
            self._waiting.setdefault(design, []).append((workload, ticket))
        # Waiting on the ticket as well frees a finished workload's thread while others launch.
        while not ticket.done():
            if self._device.acquire(timeout=0.005):
                try:
                    if not ticket.done():
                        self._serve(design)
                finally:
                    self._device.release()
        ticket.result()

    def _serve(self, design: Design) -> None:
        with self._listing:
            workloads, tickets = zip(*self._waiting.pop(design), strict=True)
        try:
            self._run(workloads, design)
        except BaseException as error:
            for ticket in tickets:
                ticket.set_exception(error)
        else:
            for ticket in tickets:
                ticket.set_result(None)


QUEUE = Queue()  # one, as there is one GPU to a process
