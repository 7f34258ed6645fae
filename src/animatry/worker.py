"""What a worker process does first. It imports little, so that it is done at once."""

import os
import signal
import threading
import time

import psutil


def serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it however it dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        try:
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.2)
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
