"""Which units feed which, and the sets in which each can influence every other."""

import numpy as np

from animatry.lanes.cache import kernel
from animatry.phi._subsets import Bools, Floats, Ints
from animatry.phi._subsets.masks import lowest, union

_NOISE = 1e-13  # The relative change in a probability that rounding can explain.


@kernel
def wiring(tpm: Floats, allowed: Ints) -> Ints:
    """For each unit, those of its `allowed` inputs on which its column of the TPM depends."""
    states, n = tpm.shape
    inputs = np.zeros(n, np.int64)
    for unit in range(n):
        for sender in range(n):
            for past in range(states if allowed[unit] >> sender & 1 else 0):
                a, b = tpm[past, unit], tpm[past ^ 1 << sender, unit]
                if abs(a - b) > _NOISE * min(a, 1 - a):
                    inputs[unit] |= 1 << sender
                    break
    return inputs


@kernel
def wiring_among(tpm: Floats, levels: Ints, nodes: Ints) -> Bools:
    """`[i, j]` says whether `nodes[j]` depends at all on `nodes[i]`, in a network whose units have
    so many `levels`. The TPM has an entry for each state, unit and some of its values."""
    feeds = np.zeros((len(nodes), len(nodes)), np.bool_)
    for i in range(len(nodes)):
        step = 1
        for below in range(nodes[i]):
            step *= levels[below]
        for j in range(len(nodes)):
            for past in range(len(tpm)):
                if past // step % levels[nodes[i]]:
                    for value in range(tpm.shape[2]):
                        here, beside = tpm[past, nodes[j], value], tpm[past - step, nodes[j], value]
                        feeds[i, j] |= here != beside
                    if feeds[i, j]:
                        break
    return feeds


@kernel
def strongly_connected(inputs: Ints, units: int) -> bool:
    """Whether paths within a set, which is not empty, lead from each of its units to all others."""
    ancestors = descendants = units & -units
    while True:
        before, rest = ancestors + descendants, units
        ancestors |= union(inputs, ancestors) & units
        while rest:
            descendants |= rest & -rest if inputs[lowest(rest)] & descendants else 0
            rest &= rest - 1
        if ancestors + descendants == before:
            return bool(ancestors & descendants == units)


@kernel
def connected_sets(inputs: Ints) -> Bools:
    """Whether each set is strongly connected. A single unit is, and the empty set is not."""
    found = np.zeros(1 << len(inputs), np.bool_)
    for units in range(1, len(found)):
        found[units] = strongly_connected(inputs, units)
    return found
