"""What an IIT 4.0 analysis is expected to take."""

import math
from functools import lru_cache

import numpy as np

from animatry.budget import Cost
from animatry.phi.quantities import IIT4_STRUCTURE, Quantity
from animatry.phi.substrate import System, Units
from animatry.phi.tpms import by_value

_FEW_UNITS = 8  # Up to here, counting a system's tied states would take longer than it is worth.
_MOST_COUNTED = 1 << 20  # states


def cost(system: System, quantity: Quantity) -> Cost:
    """The CPU time and memory for one quantity of one system in one state."""
    levels = system.levels(system.nodes)
    total = _system_cost(levels, _tied_states(system, levels), len(system.tpm) * len(system.state))
    return total + structure_cost(levels) if quantity is IIT4_STRUCTURE else total


@lru_cache(256)
def structure_cost(levels: Units) -> Cost:
    return Cost(search_seconds(levels), sum(table_sizes(levels)))


@lru_cache(256)
def search_seconds(levels: Units) -> float:
    """Each mechanism goes through a table, and through the partitions of some of its purviews."""
    n, entries = len(levels), _product([size + 1 for size in levels])
    sets, states = _product([2] * n), _product(list(levels))
    return 6e-5 + entries * (6e-9 * sets + 3e-10 * states) + 2.4e-9 * n * _product([6] * n)


@lru_cache(256)
def table_sizes(levels: Units) -> tuple[float, float]:
    """The bytes that the search for the structure shares, and that each of its threads adds."""
    entries = _product([size + 1 for size in levels])
    return 8 * entries * len(levels) * (2 + max(levels, default=0)), 32 * entries


@lru_cache(256)
def _system_cost(levels: Units, specified: float, network: int) -> Cost:
    n = len(levels)
    cells = n * _product(list(levels))
    search = 5e-6 + 1.5e-8 * cells + 2e-9 * n * _product([3] * n)
    seconds = 3e-5 + 1e-8 * network + 1e-8 * cells * max(levels, default=0) + specified * search
    return Cost(seconds, 16 * network + 8 * cells * (2 + max(levels, default=0)))


def _tied_states(system: System, levels: Units) -> float:
    """About how many states the system specifies, on both sides. Each needs its own search."""
    if len(levels) <= _FEW_UNITS or math.prod(levels) > _MOST_COUNTED:
        return 2
    chances = by_value(system.conditioned())
    present = [system.state[unit] for unit in system.nodes]
    causes = chances[:, range(len(levels)), present].prod(axis=1)
    likeliest = int(np.count_nonzero(causes >= causes.max() * (1 - 1e-12)))
    if likeliest == len(causes):
        return 0  # It specifies no cause, so φ_s is 0.
    effects = chances[system.index]
    return likeliest + int((effects == effects.max(axis=1)[:, None]).sum(axis=1).prod())


def _product(factors: list[int]) -> float:
    return math.prod(factors, start=1.0)
