"""Cut a job into blocks of lanes, and run them on the processor's cores."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from animatry.engine.rollout import Job
from animatry.engine.traced import Shape
from animatry.lanes.vector import aligned_zeros

# Each width is one more compilation, so there are few. 112 is for the usual 100 episodes.
WIDTHS = {4: (1, 16, 64, 112, 128), 8: (1, 32)}
_LATENCY = 32  # what a step costs however few its lanes, in lanes
_LANE_STEPS_A_CALL = 4_000_000  # some 10 ms: short enough to balance cores and answer Ctrl-C


@cache
def choose_blocks(
    networks: int, episodes: int, alike: bool, dtype: np.dtype[Any]
) -> tuple[int, bool]:
    """The quickest width, and whether a block should mix networks. Neither changes a result."""

    def cost(choice: tuple[int, bool]) -> float:
        width, mixed = choice
        blocks = -(-networks * episodes // width) if mixed else networks * -(-episodes // width)
        return blocks * (width + _LATENCY) * (1.25 if mixed else 1.0)

    mixings = (False, True) if alike else (False,)
    return min(((width, mixed) for width in WIDTHS[dtype.itemsize] for mixed in mixings), key=cost)


def launch(
    rollout: Callable[..., None],
    job: Job,
    shape: Shape,
    width: int,
    mixed: bool,
    workers: int | None,
) -> None:
    """Run every block of `job`."""
    blocks = job.final.shape[1] // job.span * -(-job.span // width)
    rows = shape.rows + int(job.plans[:, 4].max())
    spare = mixed * len(job.weights) // len(job.plans) + int(job.delays.sum())
    stride = max(1, _LANE_STEPS_A_CALL // (job.steps * (width + _LATENCY)))

    def run(first: int) -> None:
        memory = aligned_zeros((rows + spare) * width, job.constants.dtype)
        last, episode = min(first + stride, blocks), np.empty(width, np.int32)
        rollout(tuple(job), first, last, memory[: rows * width], memory[rows * width :], episode)

    firsts = range(0, blocks, stride)
    if workers == 1 or len(firsts) == 1:
        for first in firsts:
            run(first)
    else:
        with ThreadPoolExecutor(workers or cores()) as pool:
            list(pool.map(run, firsts))


def cores() -> int:
    """How many cores this process may use."""
    from joblib import cpu_count

    return int(cpu_count())
