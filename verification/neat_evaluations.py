"""Evaluations that an optimiser needs for XOR and pole balancing, beside NEAT's published means.

python -m verification.neat_evaluations [--optimiser NAME] [--seeds N] [--only TEXT]

Fails if our NEAT misses a run of XOR or of two poles with velocities, or their published means.
"""

import argparse
import sys
from functools import partial

import numpy as np
from scipy.stats import sem

from animatry.evolution import OPTIMISERS
from verification.neat_protocols import PROTOCOLS, generalisation

REQUIRED = ("XOR", "two poles, 1°", "two poles, 4°")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--optimiser", choices=[*OPTIMISERS, "neat-python"], default="neat")
    parser.add_argument("--seeds", type=int, default=100, help="runs of each task, from seed 0")
    parser.add_argument("--only", default="", help="the tasks whose names contain this")
    options = parser.parse_args()

    print("| Task | Published | Solved | Mean ± SE | Median | Worst | Hidden | Generalisation |")
    print("|---" * 8 + "|")
    missed = []
    for name, protocol in PROTOCOLS.items():
        if options.only not in name:
            continue
        if options.optimiser == "neat-python":
            from verification.neat_peer import Peer

            start = partial(Peer, protocol)
        else:
            start = partial(protocol.start, OPTIMISERS[options.optimiser]())
        runs = [protocol.run(start(seed)) for seed in range(options.seeds)]
        # A failed run counts at the limit, so the mean is then a lower bound.
        used = np.array([evaluations for evaluations, _ in runs])
        solutions = [solution for _, solution in runs if solution is not None]
        failures = len(runs) - len(solutions)
        tests = [generalisation(protocol.task, s) for s in solutions if protocol.damping]
        cells = [
            name,
            f"{protocol.published:,}",
            f"{len(solutions)}/{len(runs)}",
            f"{'>' * bool(failures)}{used.mean():,.0f} ± {sem(used):,.0f}",
            f"{np.median(used):,.0f}",
            f"{used.max():,}",
            f"{np.mean([s.hidden for s in solutions]):.1f}" if solutions else "",
            f"{np.mean(tests):.0f}" if tests else "",
        ]
        print("|", " | ".join(cells), "|", flush=True)
        if name in REQUIRED and (failures or used.mean() > protocol.published):
            missed.append(name)
    if missed and options.optimiser == "neat":
        sys.exit(f"short of the published figures: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
