"""The processor's vector registers, whose size and number decide how many lanes run at once."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba.core.registry import cpu_target


class Registers(NamedTuple):
    bytes: int
    """In each."""
    file: int
    """How many there are."""

    def holding(self, width: int, dtype: np.dtype[Any]) -> int:
        """How many of them so many lanes take."""
        return max(1, width * dtype.itemsize // self.bytes)


AVX512, AVX2, SSE, NEON = Registers(64, 32), Registers(32, 16), Registers(16, 16), Registers(16, 32)


@cache
def vector_registers() -> Registers:
    """Those that Numba compiles for."""
    triple, _, listed = cpu_target.target_context.codegen().magic_tuple()
    if triple.startswith(("aarch64", "arm64")):
        return NEON
    features = listed.split(",")
    return AVX512 if "+avx512f" in features else AVX2 if "+avx" in features else SSE
