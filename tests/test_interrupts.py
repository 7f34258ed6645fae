import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from animatry.pools import on_this_machine


def swallow():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        return "done"


def disguise():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise TypeError("can't unbox") from None


@pytest.fixture
def handler(request):
    before = signal.signal(signal.SIGINT, getattr(request, "param", signal.default_int_handler))
    yield signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("job", [swallow, disguise])
def test_ctrl_c_in_a_job_is_neither_lost_nor_taken_for_its_failure(job, handler):
    with on_this_machine(1) as workers, pytest.raises(KeyboardInterrupt):
        workers.submit(job)
    assert signal.getsignal(signal.SIGINT) is handler


@pytest.mark.parametrize("handler", [lambda *_: None], indirect=True)
def test_a_handler_that_raises_nothing_stops_nothing(handler):
    with on_this_machine(1) as workers:
        assert workers.submit(swallow).result() is None


def test_jobs_run_outside_the_main_thread():
    with on_this_machine(1) as workers, ThreadPoolExecutor(1) as thread:
        assert thread.submit(workers.submit, abs, -1).result().result() == 1
