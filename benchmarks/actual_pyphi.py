"""Time PyPhi 1.2.0 on one core, for benchmarks/actual.py. It runs in PyPhi's own environment.

Reads a JSON list of [call, tpm, before, after], and writes a list of [value, CPU seconds].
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
    from pyphi import actual, config

    config.PARALLEL_CUT_EVALUATION = config.PROGRESS_BARS = False
    config.PARTITION_TYPE, config.PICK_SMALLEST_PURVIEW, config.PRECISION = "ALL", True, 12
    config.VALIDATE_SUBSYSTEM_STATES = False
    results = []
    for call, tpm, before, after in json.load(sys.stdin):
        start, units = time.process_time(), tuple(range(len(before)))
        given = pyphi.Network(tpm), tuple(before), tuple(after)
        if call == "nexus":
            value = actual.causal_nexus(*given).alpha
        elif call == "irreducibility":
            value = actual.sia(actual.Transition(*given, units, units)).alpha
        else:
            value = sum(e.alpha for e in actual.account(actual.Transition(*given, units, units)))
        results.append([value, time.process_time() - start])
    json.dump(results, sys.stdout)


if __name__ == "__main__":
    main()
