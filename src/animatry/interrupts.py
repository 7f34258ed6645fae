"""Ctrl-C, which compiled code can lose."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

SIGNALS = signal.SIGINT, signal.SIGTERM


@contextmanager
def interruptible() -> Iterator[None]:
    """What a signal's handler raises within this block also leaves it, at the latest when it ends.

    Numba drops an exception that arrives while it reads a kernel's arguments, or raises one of its
    own in its place. So does an import. That must not pass for a failure of the work.
    """
    raised: list[BaseException] = []
    own_thread = threading.current_thread() is threading.main_thread()  # no other gets signals
    handlers = {n: h for n in SIGNALS if own_thread and callable(h := signal.getsignal(n))}

    def note(number: Any, frame: Any) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as error:
            raised.append(error)
            raise

    try:
        for number in handlers:
            signal.signal(number, note)
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if raised:
            raise raised[0] from None
