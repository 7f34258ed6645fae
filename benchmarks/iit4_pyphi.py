"""Time PyPhi 2.0 on one core, for benchmarks/iit4.py. It runs in PyPhi's own environment.

Reads a JSON list of [measure, tpm, state] from standard input, and writes a list of
[phi, CPU seconds].
"""

import json
import os
import sys
import time


def main():
    os.environ["PYPHI_WELCOME_OFF"] = "yes"
    import numpy as np
    import pyphi

    def analyse(measure, tpm, state):
        options = {"formalism": "IIT_4_0_2023", "parallel": False, "progress": False}
        substrate = pyphi.Substrate(np.array(tpm))
        if measure == "iit4":
            return pyphi.analyze(substrate, tuple(state), compute="sia", **options).phi
        return pyphi.analyze(substrate, tuple(state), **options).big_phi

    analyse("iit4_structure", [[0.1, 0.2], [0.3, 0.9], [0.8, 0.4], [0.6, 0.7]], [1, 1])
    results = []
    for request in json.load(sys.stdin):
        start = time.process_time()
        results.append([float(analyse(*request)), time.process_time() - start])
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
