"""What an IIT 4.0 analysis takes, given the work that it has to do."""

import math
from functools import lru_cache
from typing import NamedTuple

from animatry.budget import Cost
from animatry.phi.quantities import IIT4_STRUCTURE, Quantity
from animatry.phi.substrate import Units


class SystemWork(NamedTuple):
    """What φ_s needs: how many states are specified, have their losses tabled, and are searched;
    and the sum of `steps_a_subset` over those searches."""

    specified: float = 2.0
    tabled: float = 2.0
    searched: float = 2.0
    built: float = 4.0


class StructureWork(NamedTuple):
    """The share of mechanisms that have a cause, and so need an effect; and the steps of all
    their partitions, as a multiple of n·6**n."""

    with_cause: float = 0.5
    steps: float = 3.0


_CACHED = 10**5  # cells. Larger tables are slower to read, and are made for the probe too.
USUAL_SYSTEM, USUAL_STRUCTURE = SystemWork(), StructureWork()


@lru_cache(256)
def typical_cost(levels: Units, quantity: Quantity, network: int = 0) -> Cost:
    """For units of these sizes, in a network whose TPM has so many rows times units."""
    total = system_cost(levels, network)
    return total + structure_cost(levels) if quantity is IIT4_STRUCTURE else total


def system_cost(levels: Units, network: int, work: SystemWork = USUAL_SYSTEM) -> Cost:
    n, most = len(levels), max(levels, default=0)
    cells = n * _product(levels)
    tables = 1e-8 * network + cells * (2.5e-8 * most**1.5 + 1.5e-8 * work.tabled)
    if cells > _CACHED:
        tables *= 2.5
    search = _product((3,) * n) * (1.1e-9 * n * work.searched + 2.5e-9 * work.built)
    seconds = 6e-5 + 4e-6 * (work.specified + work.tabled) + tables + search
    return Cost(seconds, 16 * network + 10 * cells * (2 + most) + 400 * work.specified)


@lru_cache(256)
def structure_cost(levels: Units, work: StructureWork = USUAL_STRUCTURE) -> Cost:
    """Each mechanism goes through a table, and through the partitions of some of its purviews."""
    n, (shared, each) = len(levels), table_sizes(levels)
    sets = _product((2,) * n)
    passes = 4e-9 * sets + work.with_cause * (5e-9 * sets + 3e-10 * _product(levels))
    partitions = 1e-9 * work.steps * n * _product((6,) * n)
    return Cost(1e-4 + 1e-9 * shared + entries(levels) * passes + partitions, shared + each)


def table_sizes(levels: Units) -> tuple[float, float]:
    """The bytes that the search for the structure shares, and that each of its threads adds."""
    columns = len(levels) * (2 + max(levels, default=0))
    return 8 * entries(levels) * columns, 64 * entries(levels)


def entries(levels: Units) -> float:
    """The length of a table."""
    return _product(tuple(size + 1 for size in levels))


def _product(factors: Units) -> float:
    return math.prod(factors, start=1.0)
