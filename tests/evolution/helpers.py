"""A user's own evaluation loop, with no task and no engine."""

import numpy as np


def totals(population):
    """The sum of each network's weights."""
    sums = np.append(0, population.weight.cumsum())
    return np.diff(sums[population.connection_start])


def near_three(population):
    return -np.abs(totals(population) - 3)


def evolve(search, generations, fitness=near_three):
    for _ in range(generations):
        search.tell(fitness(search.ask()))
    return search


def at_random(seed):
    rng = np.random.default_rng(seed)
    return lambda population: rng.integers(1, 1001, len(population))


def as_bytes(arrays):
    return {name: (array.shape, array.tobytes()) for name, array in arrays.items()}
