"""Time PyPhi 1.2.0's macro units on one core, for benchmarks/grains.py, in PyPhi's environment.

Reads a JSON list of [task, tpm, state] from standard input, and writes a list of
[value, CPU seconds].
"""

import collections
import collections.abc
import json
import os
import sys
import time
from contextlib import suppress
from itertools import combinations

import numpy as np

os.environ["PYPHI_WELCOME_OFF"] = "yes"
for name in ("Iterable", "Mapping", "Sequence"):  # Python 3.10 removed these aliases.
    setattr(collections, name, getattr(collections.abc, name))

import pyphi  # noqa: E402
from pyphi import macro  # noqa: E402

SKIPPED = (pyphi.exceptions.StateUnreachableError, pyphi.exceptions.ConditionallyDependentError)


def greatest(network, state, grains):
    """The greatest Φ over every subset, at each of `grains(subset)`."""
    best = 0.0
    for size in range(1, network.size + 1):
        for nodes in combinations(range(network.size), size):
            for grain in grains(nodes):
                with suppress(*SKIPPED):
                    system = macro.MacroSubsystem(network, state, nodes, **grain)
                    best = max(best, pyphi.compute.phi(system))
    return best


def groups(nodes):
    return ({"coarse_grain": each} for each in macro.all_coarse_grains(nodes))


def boxes(nodes):
    """Those with one output each, listed in the order of their outputs."""
    for each in macro.all_blackboxes(nodes):
        if len(each.output_indices) == len(each.partition):
            order = sorted(each.partition, key=lambda box: max(set(box) & set(each.output_indices)))
            blackbox = macro.Blackbox(tuple(order), each.output_indices)
            yield from ({"blackbox": blackbox, "time_scale": steps} for steps in (1, 2))


def search_by_ei(network, _):
    """PyPhi has no such search, so this applies the definition to its macro matrices."""
    matrix, best = pyphi.convert.state_by_node2state_by_state(network.tpm), 0.0
    for grain in macro.all_coarse_grains(network.node_indices):
        rows = grain.macro_tpm_sbs(matrix)
        ratio = np.divide(rows, rows.mean(axis=0), out=np.ones_like(rows), where=rows > 0)
        best = max(best, (rows * np.log2(ratio)).sum() / len(rows))
    return best


def one_grain(network, state):
    pairs = tuple(zip(network.node_indices[::2], network.node_indices[1::2], strict=True))
    blackbox = macro.Blackbox(pairs, network.node_indices[1::2])
    nodes = network.node_indices
    return pyphi.compute.phi(macro.MacroSubsystem(network, state, nodes, None, None, 2, blackbox))


def emergence(network, state):
    return greatest(network, state, groups) - pyphi.compute.major_complex(network, state).phi


TASKS = {
    "ei": search_by_ei,
    "groups": lambda network, state: greatest(network, state, groups),
    "boxes": lambda network, state: greatest(network, state, boxes),
    "emergence": emergence,
    "one": one_grain,
}


def main():
    pyphi.config.PARALLEL_CUT_EVALUATION = False
    pyphi.config.PARALLEL_COMPLEX_EVALUATION = False
    pyphi.config.PROGRESS_BARS = False
    results = []
    for task, tpm, state in json.load(sys.stdin):
        start = time.process_time()
        value = TASKS[task](pyphi.Network(np.array(tpm)), tuple(state))
        results.append([value, time.process_time() - start])
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
