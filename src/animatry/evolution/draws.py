"""Random numbers in kernels, for less than Numba charges."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numba.np.random.random_methods import buffered_bounded_lemire_uint32, random_interval
from numba.typed import List
from numpy.random import Generator

from animatry.evolution.genomes import Indices
from animatry.lanes.cache import helper, kernel

SPLITMIX_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@lru_cache(maxsize=32)
def boxed(rng: Generator) -> Sequence[Generator]:
    """A list of one, which reaches a kernel in 1 µs where the generator itself takes 6."""
    return _box(rng)


@kernel
def _box(rng: Generator) -> Sequence[Generator]:
    box: list[Generator] = List()
    box.append(rng)
    return box


@helper
def below(count: int, rng: Any) -> int:
    """As NumPy's `integers(count)`."""
    if count < 2:
        return 0
    return int(np.int64(buffered_bounded_lemire_uint32(rng.bit_generator, count - 1)))


@helper
def permutation(count: int, rng: Any) -> Indices:
    """As NumPy's."""
    places = np.arange(count)
    for i in range(count - 1, 0, -1):
        j = np.int64(random_interval(rng.bit_generator, i))
        places[i], places[j] = places[j], places[i]
    return places


@helper
def splitmix(x: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64 (Steele, Lea and Flood 2014): each bit of `x` flips each of the
    result's half the time. Of a counter that goes up by the stride, it gives random bits."""
    x = (x ^ x >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ x >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return x ^ x >> np.uint64(31)
