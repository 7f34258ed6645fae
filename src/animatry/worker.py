"""What a process of our own does first. It imports little, so that it is done at once."""

import gc
import os
import signal
import threading
import time

import psutil


def collect_garbage_seldom() -> None:
    """Imports, Numba and Matplotlib make millions of objects, and at Python's own pace the search
    for cycles among them takes a tenth of the time or more."""
    gc.set_threshold(50_000)


def serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it however it dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_garbage_seldom()

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
