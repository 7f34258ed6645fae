"""A progress bar with the time left."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

_LOG_SECONDS = 30  # between lines, where there is no terminal to redraw


@contextmanager
def progress_bar(name: str, visible: bool) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share of the work that is done."""
    console = Console(stderr=True, quiet=not visible)
    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[left]}"),
    )
    first: tuple[float, float] | None = None  # after compiling, and after what was done before
    logged = time.monotonic()
    with Progress(TextColumn(name, markup=False), *columns, console=console) as bar:
        task = bar.add_task("", total=1.0, left="starting; the first run of a task compiles it")

        def watch(done: float) -> None:
            nonlocal first, logged
            now = time.monotonic()
            if done and not first:
                first = now, done
            if first and done > first[1]:
                seconds = (now - first[0]) * (1 - done) / (done - first[1])
                left = f"about {timedelta(seconds=round(seconds))} left"
                bar.update(task, completed=done, left=left)
                if not (console.is_terminal or console.is_jupyter) and now > logged + _LOG_SECONDS:
                    logged = now
                    console.print(f"{name}: {done:.0%}, {left}", markup=False)

        yield watch
        bar.update(task, completed=1.0, left="")
