"""Numba compilation with a disk cache that cannot go stale.

Numba only notices edits to the file that defines a function, not to the functions that it calls.
So a digest of everything a kernel may depend on goes into its name, which names its cache file.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F, key: str = "") -> F:
    """Compile a function that Python calls. It releases the GIL and is cached on disk.

    An edit to any file in its folder compiles it afresh. `key` must identify whatever it uses
    from elsewhere.
    """
    folder = Path(function.__code__.co_filename).parent
    function.__qualname__ += _suffix(source_digest(folder) + key)
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def helper(function: F) -> F:
    """Compile a function that only kernels call."""
    compile_ = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return cast(F, compile_(function))


def rebind(function: F, key: str, **names: object) -> F:
    """A copy of `function` in which some globals have other values, which `key` identifies."""
    copy = FunctionType(function.__code__, function.__globals__ | names)
    # Copies with one name would be linked as one function when loaded from the cache.
    copy.__qualname__ += _suffix(key)
    return cast(F, copy)


def _suffix(key: str) -> str:
    return "_" + hashlib.sha256(key.encode()).hexdigest()[:20]


@cache
def source_digest(folder: Path) -> str:
    """A digest of the Python files in `folder`."""
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()
