"""Helpers that are optimised once, as part of the kernel that calls them.

Numba optimises each function and generates its machine code together with all that it calls. In a
deep tree of helpers, the lowest are so compiled once for every level above them.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, TypeVar, cast

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from animatry.lanes.cache import lean_helper

F = TypeVar("F", bound=Callable[..., Any])


class _Unfinished(JITCodeLibrary):  # type: ignore[misc]
    """Code that can be linked into a kernel, and cannot be run by itself."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda name, environment: None)


class _Deferring(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def deferred_helper(function: F) -> F:
    """A `lean_helper` for a deep tree of them."""
    compiled: Any = lean_helper(function)
    compiled._compiler.pipeline_class = _Deferring
    return cast(F, compiled)
