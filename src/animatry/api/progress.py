"""An experiment's progress: the time left, or how long nothing has happened."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from animatry.api.curves import Curves
from animatry.progress import Bar

_TICK_SECONDS = 1.0
_LOG_SECONDS = 30.0  # between lines, where there is no terminal to redraw
_STALL_SECONDS = 20.0  # longer than a task usually takes to compile


class _Pace:
    """How much is done, and when that last changed."""

    def __init__(self) -> None:
        self.done = 0.0
        self._moved = time.monotonic()
        self._first: tuple[float, float] | None = None  # after compiling, and after resuming
        self._left = "starting; the first run of a task compiles it"

    def reach(self, done: float) -> None:
        if done <= self.done:
            return
        now = time.monotonic()
        if self._first:
            seconds = (now - self._first[0]) * (1 - done) / (done - self._first[1])
            self._left = f"about {_clock(seconds)} left"
        else:
            self._first = now, done
        self.done, self._moved = done, now

    def note(self) -> str:
        idle = time.monotonic() - self._moved
        if idle >= _STALL_SECONDS:
            return f"no generation has finished for {_clock(idle)}"
        return self._left


@contextmanager
def progress_bar(name: str, visible: bool, curves: Curves) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with the share of the work that is done."""
    bar, pace, ended = Bar(name, visible=visible, below=curves), _Pace(), threading.Event()

    def watch(done: float) -> None:
        pace.reach(done)
        bar.show(pace.done, pace.note())

    def tick() -> None:
        logged = time.monotonic()
        while not ended.wait(_TICK_SECONDS):
            bar.show(pace.done, pace.note())
            if time.monotonic() - logged >= _LOG_SECONDS:
                logged = time.monotonic()
                bar.log(pace.done, ". ".join(filter(None, [pace.note(), str(curves)])))

    # A task that hangs never calls `watch`, so the clock needs a thread of its own.
    ticker = threading.Thread(target=tick, daemon=True)
    try:
        watch(0.0)
        ticker.start()
        yield watch
    except BaseException:
        ended.set()
        raise
    else:
        ended.set()
        ticker.join()
        bar.show(1.0)
    finally:
        bar.close()


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
