"""What this processor takes for the operations that bound a rollout, each by itself."""

from functools import partial

import numba
import numpy as np

from animatry.lanes.registers import vector_registers
from animatry.lanes.trace import Graph
from animatry.lanes.vector import Instructions, aligned_zeros
from benchmarks.reaching import timed

FLOAT32 = np.dtype(np.float32)
LANES = vector_registers().bytes // 4


def _seconds_each(step):
    graph, instructions = Graph(FLOAT32), Instructions(FLOAT32, vector_registers().bytes)
    program, constants = graph.finish(step(graph))
    run, pointer = instructions.program(program), instructions.pointer

    @numba.njit
    def loop(table, constants):
        for _ in range(20_000):
            numbers = pointer(constants)
            run(pointer(table), numbers, numbers, numbers, numbers)

    table = aligned_zeros(64 * instructions.width, FLOAT32)
    seconds, _ = timed(partial(loop, table, np.float32(constants)), repeats=10)
    return seconds / 20_000 / instructions.registers


def multiply_add():
    """Seconds for one on a vector."""

    # A value fills four registers, and the chains and the factor must all fit.
    count = min(5, vector_registers().file // 4 - 1)

    def step(graph):
        chains, factor = [graph.load(row) for row in range(count)], graph.load(count)
        for _ in range(100):
            chains = [value * factor + factor for value in chains]
        return dict(enumerate(chains))

    return _seconds_each(step) / 100 / count


def store():
    """Seconds for one of a vector."""
    return _seconds_each(lambda g: {row: g.load(row + 30) + 1.0 for row in range(30)}) / 30


def reading(size):
    """Seconds for each vector, in reading so many bytes over and over."""
    base = Instructions(FLOAT32, 8 * LANES)
    load, fma, zeros, pointer = base.load, base.fma, base.zeros, base.pointer
    keep = base.choice([(graph := Graph(FLOAT32)).finish({1: graph.load(0)})])
    rows = size // (4 * base.width)

    @numba.njit
    def loop(numbers):
        total, factor = zeros(), load(pointer(numbers), 0)
        for _ in range(1000):
            for row in range(rows):
                total = fma(load(pointer(numbers), row), factor, total)
        keep(pointer(numbers), 0, 0, total)

    numbers = aligned_zeros(rows * base.width, FLOAT32)
    numbers[:] = 0  # or every page would be the same one
    return timed(partial(loop, numbers), repeats=10)[0] / 1000 / rows / base.registers
