"""What this computer offers."""

import sys
from contextlib import AbstractContextManager
from functools import cache
from typing import Any


def cores() -> int:
    """How many cores this process may use, given its affinity and its container's quota."""
    from joblib import cpu_count

    return int(cpu_count())


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS rounds differently on different numbers of threads, and small matrices want only one."""
    limited: AbstractContextManager[Any] = _pools("scipy.linalg" in sys.modules).limit(limits=1)
    return limited


@cache
def _pools(with_scipy: bool) -> Any:
    """Finding them is slow. SciPy brings a BLAS of its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
