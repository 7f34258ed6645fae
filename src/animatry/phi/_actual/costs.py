"""What the kernels take, in seconds of one core, from the number of steps that they make."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from animatry.phi._actual.pace import STEP

Ints = NDArray[np.int64]
_SAMPLES = 4096


def table_size(sources: int, targets: int) -> float:
    """The bytes of one table."""
    return float(8 << max(sources + targets, max(sources, targets) + 2))


def likelihoods(inputs: list[int]) -> float:
    """How many there are, for targets with these masks of inputs."""
    return float(sum(3 ** mask.bit_count() for mask in inputs))


def cause_ratios(sources: int, targets: int) -> float:
    return float(
        3**sources * (2e-9 * targets + 5e-10 * 2**targets) + 1.5e-8 * 2 ** (sources + targets)
    )


def effect_ratios(sources: int, targets: int) -> float:
    return float(2**sources * (1e-8 * targets + 2e-9 * 2**targets))


def weighing(reach: Ints) -> float:
    """The partitions of a table. If that may be long, it is judged on a sample of the splits."""
    units, others = len(reach).bit_length() - 1, int(reach[-1]).bit_count()
    if (dense := dense_weighing(units, others)) < STEP:
        return dense
    first, second = (reach[half] >> 2 for half in _splits(units))
    blocks = 2.0 ** np.bitwise_count(first | second)
    sums = blocks * 1.5 ** np.bitwise_count(first & second)
    entries = (2.0 ** np.bitwise_count(reach)).sum()
    return _weighing(units, float(blocks.mean()), float(sums.mean()), float(entries))


def dense_weighing(units: int, others: int) -> float:
    beyond = max(others - 2, 0)
    return _weighing(units, 2**beyond, 3**beyond, 2 ** (units + others))


def _weighing(units: int, blocks: float, sums: float, entries: float) -> float:
    return float(3**units / 2 * (3e-9 + 3e-9 * blocks + 1.5e-9 * sums) + 1e-8 * entries)


@cache
def _splits(units: int) -> tuple[Ints, Ints]:
    """Random pairs of disjoint sets."""
    side = np.random.default_rng(0).integers(3, size=(_SAMPLES, units))
    bits = 1 << np.arange(units)
    return (side == 0) @ bits, (side == 1) @ bits
