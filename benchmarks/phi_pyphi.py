"""Time PyPhi 1.2.0 on one core, for benchmarks/phi.py. It runs in PyPhi's own environment.

Reads a JSON list of [tpm, state] from standard input, and writes a list of [phi, CPU seconds].
"""

import collections
import collections.abc
import json
import os
import sys
import time


def main():
    os.environ["PYPHI_WELCOME_OFF"] = "yes"
    for name in ("Iterable", "Mapping", "Sequence"):  # Python 3.10 removed these aliases.
        setattr(collections, name, getattr(collections.abc, name))
    import pyphi

    pyphi.config.PARALLEL_CUT_EVALUATION = False
    pyphi.config.PROGRESS_BARS = False
    results = []
    for tpm, state in json.load(sys.stdin):
        start = time.process_time()
        subsystem = pyphi.Subsystem(pyphi.Network(tpm), tuple(state), range(len(state)))
        results.append([pyphi.compute.phi(subsystem), time.process_time() - start])
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
