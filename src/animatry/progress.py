"""Progress: the bar that shows it, and the sum of what several threads have done."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.console import RenderableType

# A computation calls this with each share of its work that it has done; the shares sum to 1.
Advance = Callable[[float], None]

_PATIENCE, _REDRAW = 1.0, 0.25  # seconds


def ignore(share: float) -> None:
    """The `Advance` for work that nobody watches."""


class Bar:
    """A bar on standard error, with the time taken and a note. It appears when it is made.

    A `transient` bar is erased at the end, and leaves nothing in a log. What is `below` is
    redrawn with it.
    """

    def __init__(
        self,
        title: str,
        *,
        visible: bool = True,
        transient: bool = False,
        below: "RenderableType | None" = None,
    ) -> None:
        from rich import progress
        from rich.console import Console, Group
        from rich.live import Live

        self._title, self._console = title, Console(stderr=True, quiet=not visible)
        self._redrawn = self._console.is_terminal or self._console.is_jupyter
        self._bar = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("{task.fields[note]}", markup=False),
            console=self._console,
        )
        self._task = self._bar.add_task(title, total=1.0, note="")
        whole = Group(self._bar, *([] if below is None else [below]))
        self._display: Live | _Cell | None = None
        if visible and self._console.is_jupyter:
            self._display = _Cell(whole, transient)
        elif visible and (self._redrawn or not transient):
            self._display = Live(
                whole, console=self._console, transient=transient, redirect_stdout=not transient
            )
            self._display.start(refresh=True)

    def show(self, share: float, note: str = "") -> None:
        self._bar.update(self._task, completed=share, note=note)
        if isinstance(self._display, _Cell):
            self._display.refresh()

    def log(self, share: float, note: str) -> None:
        """Write a line, if there is no terminal on which to redraw the bar."""
        if not self._redrawn:
            self._console.print(f"{self._title}: {share:.0%}, {note}", markup=False, soft_wrap=True)

    def close(self) -> None:
        if self._display:
            self._display.stop()
            if not self._redrawn:
                self._console.line()


class _Cell:
    """An output of a notebook's cell that is redrawn in place. Rich's own needs ipywidgets, and
    is blank in a saved notebook."""

    def __init__(self, content: "RenderableType", transient: bool) -> None:
        from IPython.display import display
        from rich.padding import Padding

        self._content, self._transient = Padding(content, 0), transient  # which can be displayed
        self._handle = display(self._content, display_id=True)
        self._drawn = time.monotonic()

    def refresh(self) -> None:
        if time.monotonic() - self._drawn >= _REDRAW:
            self._drawn = time.monotonic()
            self._handle.update(self._content)

    def stop(self) -> None:
        if self._transient:
            self._handle.update({"text/plain": ""}, raw=True)
        else:
            self._handle.update(self._content)


class Monitor:
    """Adds up the work that any thread reports, and stops the threads once it has been left.

    A bar appears only when the work turns out to be long. Kernels return to Python between steps,
    which is where Ctrl-C takes effect.
    """

    def __init__(self, title: str, total: float = 1.0, *, visible: bool = True) -> None:
        self._title, self._total, self._visible = title, total, visible
        self._done = 0.0
        self._started = time.monotonic()
        self._lock = threading.Lock()
        self._bar: Bar | None = None
        self._left = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._left = True
            if self._bar is not None:
                self._bar.close()

    def advance(self, work: float) -> None:
        with self._lock:
            if self._left:
                raise CancelledError
            self._done += work
            if not self._bar and self._visible and time.monotonic() - self._started > _PATIENCE:
                self._bar = Bar(self._title, transient=True)
            if self._bar:
                self._bar.show(self._done / self._total)

    def weighted(self, weight: float) -> Advance:
        """The `Advance` for a computation that makes up `weight` of the total."""
        return lambda share: self.advance(share * weight)
