"""What an analysis may spend, and the threads on which it spends it."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from animatry.budget import Budget
from animatry.machine import cores

JOB_SECONDS = 0.05  # Between jobs, progress is shown and Ctrl-C is heard.


@dataclass(frozen=True)
class Effort:
    """The keywords that change no value. A result keeps them for the parts that it finds later."""

    budget: Budget = field(default_factory=Budget)
    workers: int | None = 1
    progress: bool = False

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise ValueError(f"workers must be at least 1, not {self.workers}")

    @contextmanager
    def threads(self, most: float) -> Iterator[Callable[..., Iterator[Any]]]:
        """A `map` on at most so many threads. Leaving cancels the jobs that have not begun."""
        count = 1 if most < 2 else int(min(most, self.workers or cores()))
        if count == 1:
            yield map
            return
        pool = ThreadPoolExecutor(count)
        try:
            yield pool.map
        finally:
            pool.shutdown(cancel_futures=True)


MODEST = Effort()
