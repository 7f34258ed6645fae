"""Jobs whose kernels release the GIL, on as many cores as they are worth."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from animatry.phi.effort import JOB_SECONDS, Effort

Job = TypeVar("Job")


def spread(
    perform: Callable[[Job], None], jobs: Sequence[Job], seconds: float, workers: int | None
) -> None:
    """Perform every job. `seconds` is about how long they take in all."""
    if workers == 1 or len(jobs) < 2 or seconds < JOB_SECONDS:
        for job in jobs:
            perform(job)
        return
    with Effort(workers=workers).threads(len(jobs)) as each:
        list(each(perform, jobs))


def spans(count: int, seconds_each: float, setting_up: float = 0.0) -> list[slice]:
    """`count` items, in runs that each make a job, of which `setting_up` is a small part."""
    step = max(1, int(max(JOB_SECONDS, 8 * setting_up) / seconds_each))
    return [slice(start, min(start + step, count)) for start in range(0, count, step)]
