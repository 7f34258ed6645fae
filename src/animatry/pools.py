"""Where jobs run: in this process, in worker processes, or on a Dask cluster."""

import os
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

from animatry.interrupts import interruptible
from animatry.worker import serve

_CONNECTING_SECONDS = 10
_WAITING_SECONDS = 3.0  # for a cluster's first worker, before saying so
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS"), "1")


@dataclass(frozen=True)
class Workers:
    submit: Callable[..., "Future[Any]"]
    slots: Callable[[], int]
    """How many jobs to keep submitted."""
    loss: Callable[[], str] = lambda: "a worker was lost, perhaps for want of memory"
    """Why a job has vanished."""


@contextmanager
def on_this_machine(processes: int) -> Iterator[Workers]:
    """With fewer than two, each job is done in this process as it is submitted."""
    if processes <= 1:
        yield Workers(_here, lambda: 1)
        return
    from joblib.externals.loky import ProcessPoolExecutor

    executor = ProcessPoolExecutor(
        processes, initializer=serve, initargs=(os.getpid(),), env=_ONE_THREAD
    )
    try:
        yield Workers(executor.submit, lambda: processes + 1)  # one waits, so none idles
    finally:
        # Loky's own thread trips over a job that was submitted just before the workers were killed.
        hook = threading.excepthook
        threading.excepthook = lambda error: None if error.exc_type is KeyError else hook(error)
        try:
            executor.shutdown(kill_workers=True)
        finally:
            threading.excepthook = hook


def _here(job: Callable[..., Any], *arguments: Any) -> "Future[Any]":
    future: Future[Any] = Future()
    try:
        with interruptible():
            result = job(*arguments)
    except Exception as error:
        future.set_exception(error)
    else:
        future.set_result(result)
    return future


@contextmanager
def on_cluster(scheduler: Any, check: Callable[[], object] | None = None) -> Iterator[Workers]:
    """`scheduler` is a Dask scheduler's address or a client. Each worker first runs `check`."""
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("a scheduler needs Dask: install animatry's `cluster` extra") from None
    with ExitStack() as stack:
        client = scheduler
        if isinstance(scheduler, str):
            client = Client(scheduler, timeout=_CONNECTING_SECONDS, set_as_default=False)
            stack.enter_context(client)
        cluster = _Cluster(client)
        while not cluster.threads():
            time.sleep(0.2)
        if check:
            client.run(check)
        executor = client.get_executor(pure=False)
        stack.callback(executor.shutdown, wait=False)
        yield Workers(cluster.guarded(executor.submit), cluster.slots, cluster.loss)


class _Cluster:
    """A Dask client, and the truth about what has become of its scheduler and workers."""

    def __init__(self, client: Any) -> None:
        self._client, self._address = client, client.scheduler and client.scheduler.address
        self._last_manned: float | None = time.monotonic()

    def threads(self) -> int:
        threads = sum(self.guarded(self._client.nthreads)().values())
        if threads:
            self._last_manned = time.monotonic()
        elif self._last_manned and time.monotonic() > self._last_manned + _WAITING_SECONDS:
            self._last_manned = None
            waiting = f"the Dask scheduler at {self._address} has no workers; waiting for one"
            warnings.warn(waiting, stacklevel=2)
        return int(threads)

    def slots(self) -> int:
        return 2 * self.threads() + 2

    def guarded(self, call: Callable[..., Any]) -> Callable[..., Any]:
        def guard(*arguments: Any) -> Any:
            try:
                return call(*arguments)
            except Exception as error:
                if self._client.status == "running" and not isinstance(error, OSError):
                    raise
                raise OSError(f"{self._unreachable}. Repeat the command to continue") from None

        return guard

    @property
    def _unreachable(self) -> str:
        return f"the connection to the Dask scheduler at {self._address} was lost"

    def loss(self) -> str:
        try:
            self.threads()
        except OSError:
            return self._unreachable
        return "the Dask scheduler cancelled a job, as it does when it is restarted"
