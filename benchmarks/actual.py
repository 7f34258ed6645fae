"""The speed of actual causation through the public calls, as Markdown tables.

    python -m benchmarks.actual [--pyphi PYTHON]

PYTHON is the interpreter of an environment with PyPhi 1.2.0, as for benchmarks/phi.py. With it the
run takes about a minute, and PyPhi's values are checked against ours.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from animatry import phi
from benchmarks.tables import duration, row, table


def with_links(*given):
    """An account lists its links when they are first read, which is part of the time."""
    account = phi.actual(*given, workers=1)
    return account.causes + account.effects


CALLS = {
    "account": with_links,
    "irreducibility": lambda *given: phi.actual(*given, workers=1).irreducibility(),
    "nexus": lambda *given: phi.nexus(*given, workers=1),
}
VALUES = {
    "account": lambda links: sum(link.alpha for link in links),
    "irreducibility": lambda found: found.both,
    "nexus": lambda found: found.nexus.big_alpha if found.nexus else 0,
}
# By number of units: how many transitions to time, and how many of them to give to PyPhi too.
SIZES = {
    "account": {3: (2000, 20), 4: (2000, 10), 5: (2000, 2), 6: (500, 1), 8: (20, 0), 10: (1, 0)},
    "irreducibility": {3: (1000, 5), 4: (1000, 0), 6: (200, 0), 8: (10, 0)},
    "nexus": {3: (200, 2), 4: (100, 0), 6: (20, 0), 8: (2, 0)},
}


def dense_transitions(n, count, seed=2019):
    rng = np.random.default_rng([seed, n])
    return [(rng.random((2**n, n)), *rng.integers(2, size=(2, n))) for _ in range(count)]


def cpu_seconds(call, transitions):
    """The mean over one pass. Repeating a transition would let the CPU learn its branches."""
    for given in dense_transitions(4, 20, seed=0):
        call(*given)
    start = time.process_time()
    for given in transitions:
        call(*given)
    return (time.process_time() - start) / len(transitions)


def pyphi_seconds(python, name, transitions):
    script = Path(__file__).with_name("actual_pyphi.py").resolve()
    request = json.dumps([[name, *(part.tolist() for part in given)] for given in transitions])
    with tempfile.TemporaryDirectory() as folder:  # PyPhi writes a log where it runs.
        answer = subprocess.check_output([python, script], input=request, text=True, cwd=folder)
    values, seconds = np.transpose(json.loads(answer))
    ours = [VALUES[name](CALLS[name](*given)) for given in transitions]
    np.testing.assert_allclose(ours, values, atol=1e-8)
    return seconds.mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pyphi", metavar="PYTHON")
    python = parser.parse_args().pyphi

    table("Call", "Dense units", "CPU time", "PyPhi", "Times faster")
    for name, sizes in SIZES.items():
        for n, (count, shared) in sizes.items():
            transitions, peer = dense_transitions(n, count), ("", "")
            ours = cpu_seconds(CALLS[name], transitions)
            if python and shared:
                theirs = pyphi_seconds(python, name, transitions[:shared])
                peer = duration(theirs), f"{theirs / ours:,.0f}"
            row(name, n, duration(ours), *peer)

    table("Batch", "Wall time on one core", "On all cores")
    for n, count in (4, 10_000), (6, 2000), (8, 100):
        batch, times = list(zip(*dense_transitions(n, count), strict=True)), []
        for workers in 1, None:
            start = time.perf_counter()
            phi.accounts(*batch, workers=workers, progress=False)
            times.append(duration(time.perf_counter() - start))
        row(f"{count:,} accounts of {n} units", *times)


if __name__ == "__main__":
    main()
