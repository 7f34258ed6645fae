"""Ctrl-C and SIGTERM, which must stop a command wherever it is."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from animatry.interrupts import SIGNALS, interruptible


@contextmanager
def stoppable() -> Iterator[None]:
    """Either signal leaves this block as a KeyboardInterrupt."""

    def insist(lost: Any) -> None:
        """Python drops an exception in a finaliser or a callback, so send it again."""
        if isinstance(lost.exc_value, KeyboardInterrupt):
            threading.Timer(0.01, _thread.interrupt_main, [signal.SIGTERM]).start()
        else:
            hook(lost)

    heeded = [number for number in SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, signal.default_int_handler) for number in heeded}
    hook, sys.unraisablehook = sys.unraisablehook, insist
    try:
        with interruptible():
            yield
    finally:
        sys.unraisablehook = hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
