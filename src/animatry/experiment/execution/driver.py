"""Drive runs to completion. Workers only compute; this process alone writes their results."""

import traceback
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from typing import Any

from animatry.experiment.execution.assessment import Job, RunError
from animatry.experiment.execution.pools import Pool, perform
from animatry.experiment.execution.run import Run
from animatry.experiment.store.arrays import DamagedFile

Jobs = Generator[Job, Any, None]


def drive(runs: Sequence[Run], pool: Pool, show: Callable[[float], None]) -> None:
    """Complete every run that can be. One that fails leaves its traceback in its folder.

    Only a few are open at a time, so memory does not grow with their number.
    """
    waiting = list(reversed(runs))
    active: dict[Future[Any], tuple[Run, Jobs]] = {}
    packed: dict[int, Any] = {}

    def advance(run: Run, jobs: Jobs, result: Any) -> None:
        try:
            job, *arguments = jobs.send(result)
        except StopIteration:
            return
        except (DamagedFile, RunError) as error:
            return _fail(run, error)
        if id(run.condition) not in packed:
            packed[id(run.condition)] = pool.pack(run.condition)
        # The last few runs take over the cores that the others leave.
        threads = max(1, pool.cores // (len(waiting) + len(active) + 1))
        arguments = [packed[id(run.condition)], threads, run.number, *arguments]
        active[pool.workers.submit(perform, job, *arguments)] = run, jobs

    while waiting or active:
        slots = pool.workers.slots()
        # The last few start together, so that none is left to finish alone.
        while waiting and min(len(active), len(waiting)) < slots:
            run = waiting.pop()
            run.files.save_error(None)
            advance(run, run.jobs(), None)
        # In the order of their submission, so that a watcher of one worker sees a fixed order.
        done = wait(active, 1.0, FIRST_COMPLETED).done
        for future in [future for future in active if future in done]:
            run, jobs = active.pop(future)
            try:
                result = future.result()
            except (BrokenExecutor, CancelledError):
                raise OSError(f"{pool.workers.loss()}. Repeat the command to continue") from None
            except Exception as error:
                _fail(run, error)
            else:
                advance(run, jobs, result)
        show(sum(run.progress for run in runs) / len(runs))


def _fail(run: Run, error: Exception) -> None:
    run.progress = 1.0
    run.files.save_error(f"{error}\n\n{''.join(traceback.format_exception(error))}")
