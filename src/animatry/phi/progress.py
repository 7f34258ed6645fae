"""A progress bar that appears only when a call turns out to be long."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

# A computation calls this with each share of its work that it has done; the shares sum to 1.
Advance = Callable[[float], None]

_PATIENCE = 1.0  # seconds


def ignore(share: float) -> None:
    """The `Advance` for work that nobody watches."""


class Monitor:
    """Adds up the work that any thread reports, and stops the threads once it has been left.

    Kernels return to Python between steps, which is where Ctrl-C takes effect.
    """

    def __init__(self, title: str, total: float = 1.0, *, visible: bool = True) -> None:
        self._title, self._total, self._visible = title, total, visible
        self._done = 0.0
        self._started = time.monotonic()
        self._lock = threading.Lock()
        self._bar: Progress | None = None
        self._left = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._left = True
            if self._bar is not None and not self._bar.disable:
                self._bar.stop()

    def advance(self, work: float) -> None:
        with self._lock:
            if self._left:
                raise CancelledError
            self._done += work
            if self._bar is not None:
                self._bar.update(self._bar.task_ids[0], completed=self._done)
            elif self._visible and time.monotonic() - self._started > _PATIENCE:
                self._bar = self._show()

    def weighted(self, weight: float) -> Advance:
        """The `Advance` for a computation that makes up `weight` of the total."""
        return lambda share: self.advance(share * weight)

    def _show(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        watched = console.is_terminal or console.is_jupyter
        bar = Progress(console=console, transient=True, disable=not watched, redirect_stdout=False)
        bar.update(bar.add_task(self._title, total=self._total), completed=self._done)
        bar.start()
        return bar
