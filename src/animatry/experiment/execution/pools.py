"""The workers that suit an experiment, and how its conditions reach them."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from animatry import memory
from animatry.engine import Evaluator
from animatry.engine.backends import cuda
from animatry.engine.faults import explain
from animatry.evolution import Neat
from animatry.experiment.condition import Condition
from animatry.experiment.config.rehearsal import rehearse_optimiser
from animatry.experiment.config.sources import portable
from animatry.machine import cores
from animatry.pools import Workers, on_cluster, on_this_machine

_RUNS_ON_A_GPU = 128


@dataclass(frozen=True)
class Pool:
    workers: Workers
    cores: int
    """How many cores the jobs share, if they are on this machine; else 1."""
    pack: Callable[[Condition], Any] = portable
    """Gives a condition as `perform` takes it. Within this process it must not be pickled: that
    would bind a notebook's class to a frozen copy of its globals."""


def _ready(condition: Condition) -> tuple[Condition, Evaluator]:
    return condition, condition.evaluator()


def perform(job: Callable[..., Any], packed: Any, threads: int, *arguments: Any) -> Any:
    try:
        return job(
            *(_unpacked(packed) if isinstance(packed, bytes) else packed), threads, *arguments
        )
    except (Exception, SystemExit) as error:
        # Only here is the user's line still known.
        raise ValueError("".join(getattr(error, "__notes__", ())) + explain(error)) from error


@lru_cache(maxsize=16)
def _unpacked(packed: bytes) -> tuple[Condition, Evaluator]:
    return _ready(pickle.loads(packed))  # made by this command, never read from a file


def _compile_search(packed: bytes) -> None:
    """NEAT takes as long to compile as a task does. On a first run, every worker would compile the
    task and then NEAT, so one begins with NEAT and the others find it in the cache."""
    rehearse_optimiser(_unpacked(packed)[0])


@contextmanager
def open_pool(
    workers: int | None, scheduler: Any, runs: int, conditions: Sequence[Condition]
) -> Iterator[Pool]:
    """`scheduler` is a Dask scheduler's address or a client. Without one, no port is opened."""
    gpu = any(condition.protocol.device == "cuda" for condition in conditions)
    if scheduler is not None:
        with on_cluster(scheduler, cuda.require_gpu if gpu else None) as cluster:
            yield Pool(cluster, 1)
        return
    if gpu:
        cuda.require_gpu()
        # One generation is too few lanes for a GPU, so many runs go at once and share launches.
        with ThreadPoolExecutor(_RUNS_ON_A_GPU) as threads:
            yield Pool(Workers(threads.submit, lambda: _RUNS_ON_A_GPU), 1, _ready)
        return
    workers = workers or cores()
    if (processes := min(workers, runs)) > 1:
        each = max(condition.bytes_needed for condition in conditions)
        processes = min(processes, memory.available() // each)
    with on_this_machine(processes) as local:
        if processes > 1 and isinstance(conditions[0].optimiser, Neat):
            local.submit(_compile_search, portable(conditions[0]))
        yield Pool(local, workers, _ready if processes <= 1 else portable)
