"""Ctrl-C and SIGTERM, which must stop a command wherever it is."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def stoppable() -> Iterator[None]:
    """Either signal leaves this block as a KeyboardInterrupt."""
    asked = False

    def interrupt(*_: Any) -> None:
        nonlocal asked
        asked = True
        raise KeyboardInterrupt

    def insist(lost: Any) -> None:
        """Python drops an exception in a finaliser or a callback, so send it again."""
        if isinstance(lost.exc_value, KeyboardInterrupt):
            threading.Timer(0.01, _thread.interrupt_main, [signal.SIGTERM]).start()
        else:
            hook(lost)

    heeded = [s for s in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(s) != signal.SIG_IGN]
    handlers = {number: signal.signal(number, interrupt) for number in heeded}
    hook, sys.unraisablehook = sys.unraisablehook, insist
    try:
        yield
    except Exception:
        if asked:  # an interrupted import, for one, fails with an error of its own
            raise KeyboardInterrupt from None
        raise
    finally:
        sys.unraisablehook = hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
