"""Long work in short steps, so that it shows progress, stops on Ctrl-C and uses all cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.machine import cores
from animatry.phi.effort import Effort
from animatry.progress import Advance, Monitor, ignore

T = TypeVar("T")
R = TypeVar("R")
STEP = 0.02  # seconds
_WORTH_A_THREAD = 2e-4  # seconds. Shorter items are mostly Python, where threads only take turns.


@dataclass(frozen=True)
class Pace:
    """`advance` is told of the estimated seconds of work that have been done."""

    advance: Advance = ignore
    pool: ThreadPoolExecutor | None = None

    def over_sets(
        self, step: Callable[[NDArray[np.int64]], None], sets: int, seconds: float
    ) -> None:
        """Hand `step` all the masks below `sets`, each after its subsets.

        The work is taken to double with each unit of a set.
        """
        masks = np.arange(sets)
        if seconds < STEP:
            step(masks)
            self.advance(seconds)
            return

        def work(chunk: NDArray[np.int64]) -> None:
            step(chunk)
            self.advance(each * len(chunk))

        sizes, units = np.bitwise_count(masks), sets.bit_length() - 1
        for size in range(units + 1):
            level, each = masks[sizes == size], seconds * 2**size / 3**units
            chunks = np.array_split(level, min(len(level), 1 + int(each * len(level) / STEP)))
            list((self.pool.map if self.pool else map)(work, chunks))

    def over_items(
        self, work: Callable[[T, "Pace"], R], items: Sequence[T], seconds: float
    ) -> list[R]:
        """The work of each item on one thread, in their order."""
        alone, count = replace(self, pool=None), max(1, int(len(items) * STEP / max(seconds, STEP)))

        def chunk(first: int) -> list[R]:
            return [work(item, alone) for item in items[first : first + count]]

        pool = self.pool if seconds >= _WORTH_A_THREAD * len(items) else None
        chunks = (pool.map if pool else map)(chunk, range(0, len(items), count))
        return [result for results in chunks for result in results]


QUIET = Pace()


@dataclass(frozen=True)
class PacedEffort(Effort):
    """An effort that can set the pace of its work."""

    @classmethod
    def of(
        cls,
        hours: float = HOURS,
        gigabytes: float = GIGABYTES,
        workers: int | None = None,
        progress: bool = True,
    ) -> "PacedEffort":
        return cls(Budget(hours, gigabytes), workers, progress)

    def raised(self, hours: float | None, gigabytes: float | None) -> "PacedEffort":
        """With whichever of these is given."""
        hours = self.budget.hours if hours is None else hours
        gigabytes = self.budget.gigabytes if gigabytes is None else gigabytes
        return replace(self, budget=Budget(hours, gigabytes))

    @contextmanager
    def paced(self, cost: Cost, what: str, advice: str, *, copies: bool = False) -> Iterator[Pace]:
        """Refuse the work, or else watch over it.

        Args:
            copies: Whether each thread needs the memory anew, so that fewer may have to do.
        """
        self.budget.require(cost, what, advice)
        if cost.seconds < STEP:
            yield QUIET
            return
        threads = self.workers or cores()
        if copies:
            threads = int(min(threads, 1e9 * self.budget.gigabytes / max(cost.size, 1)))
            self.budget.require(Cost(cost.seconds, threads * cost.size), what, "Use fewer workers")
        # The monitor is left first, which stops the threads that the pool then waits for.
        with (
            ThreadPoolExecutor(threads) as pool,
            Monitor("Actual causation", cost.seconds, visible=self.progress) as monitor,
        ):
            yield Pace(monitor.advance, pool if threads > 1 else None)
