"""The speed of IIT 4.0 through the public call, beside its own estimates, as Markdown tables.

    python -m benchmarks.iit4 [--pyphi PYTHON] [--large]

It takes about a minute and a half. `--large` adds the slowest systems, and takes minutes more.
PYTHON is the interpreter of an environment with PyPhi 2.0, made on Python 3.13 by:

    pip install pyphi==2.0.0rc4
"""

import argparse
import json
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

from animatry import phi
from animatry.machine import cores
from animatry.phi import _iit4
from animatry.phi.quantities import named
from animatry.phi.substrate import system
from benchmarks.tables import duration, row, table

TITLES = {"iit4": "φ_s", "iit4_structure": "Structure"}


def random_tpm(n, rng):
    return rng.random((2**n, n)), rng.integers(2, size=n), None


def excitatory(n, rng):
    """Every unit excites every other, and all are on: nearly every mechanism is a distinction."""
    return phi.tpm_from_weights(rng.uniform(0, 2 / n, (n, n)), gain=4, off=-1), [1] * n, None


def ring(n, rng):
    weights = sum(np.roll(np.eye(n), k, axis=1) for k in (-1, 0, 1)) * rng.uniform(0.2, 0.6, (n, n))
    return phi.tpm_from_weights(weights, gain=4, off=-1), rng.integers(2, size=n), None


def ternary(n, rng):
    return rng.dirichlet(np.ones(3), (3**n, n)), rng.integers(3, size=n), 3


NAMES = {
    random_tpm: "Dense, random TPM",
    excitatory: "Dense, excitatory",
    ring: "Ring, random state",
    ternary: "Three states, random TPM",
}


def call(measure, tpm, state, sizes, workers=1):
    return phi.iit4(tpm, state, measure=measure, sizes=sizes, workers=workers, progress=False).phi


def small():
    table("Units", "Random TPMs", *TITLES.values())
    for n, count in {3: 1000, 4: 1000, 6: 100, 8: 10}.items():
        rng, times = np.random.default_rng(n), []
        systems = [random_tpm(n, rng) for _ in range(count)]
        for measure in TITLES:
            start = time.process_time()
            for each in systems:
                call(measure, *each)
            times.append((time.process_time() - start) / count)
        row(n, count, *map(duration, times))


def beside_pyphi(python, counts):
    """PyPhi is given the first few of the systems that are timed here."""
    table("Quantity", "Units", "Systems", "PyPhi 2.0", "animatry", "Ratio", "Largest gap")
    for (measure, n), count in counts.items():
        rng = np.random.default_rng(n)
        systems = [excitatory(n, rng) for _ in range(100)]
        start = time.process_time()
        values = [call(measure, *each) for each in systems]
        ours = (time.process_time() - start) / len(systems)
        with tempfile.TemporaryDirectory() as folder:  # PyPhi may write a log where it runs.
            answer = subprocess.check_output(
                [python.absolute(), Path(__file__).resolve().with_name("iit4_pyphi.py")],
                input=json.dumps([[measure, tpm.tolist(), s] for tpm, s, _ in systems[:count]]),
                text=True,
                cwd=folder,
            )
        found, times = np.array(json.loads(answer)).T
        gap, theirs = np.abs(found / values[:count] - 1).max(), times.mean()
        cells = duration(theirs), duration(ours), f"{theirs / ours:,.0f}×", f"{gap:.0e}"
        row(TITLES[measure], n, count, *cells)


def large(requests):
    table("Quantity", "System", "Units", "CPU time", "Estimate", "Memory", "Estimate")
    for measure, make, n in requests:
        tpm, state, sizes = make(n, np.random.default_rng(n))
        estimate = _iit4.cost(system(tpm, state, sizes=sizes), named(measure))
        tracemalloc.start()
        start = time.process_time()
        call(measure, tpm, state, sizes)
        times = time.process_time() - start, estimate.seconds
        memory = (
            f"{size / 1e6:.3g} MB" for size in (tracemalloc.get_traced_memory()[1], estimate.size)
        )
        tracemalloc.stop()
        row(TITLES[measure], NAMES[make], n, *map(duration, times), *memory)


def threads():
    table("Quantity", "Units", "One core", f"{cores()} cores", "Speed-up", "Same bits")
    for measure, n in ("iit4", 15), ("iit4_structure", 9):
        request, values, times = excitatory(n, np.random.default_rng(n)), set(), []
        for workers in 1, None:
            start = time.perf_counter()
            values.add(call(measure, *request, workers))
            times.append(time.perf_counter() - start)
        speed_up = f"{times[0] / times[1]:.2f}×"
        row(
            TITLES[measure], n, *map(duration, times), speed_up, "yes" if len(values) == 1 else "no"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--pyphi", type=Path)
    options = parser.parse_args()
    shared = {("iit4", 4): 5, ("iit4", 6): 1, ("iit4_structure", 3): 5, ("iit4_structure", 4): 1}
    binary = random_tpm, ring, excitatory
    requests = [("iit4", make, n) for make in binary for n in (12, 14, 16)][:-1]
    requests += [("iit4", ternary, n) for n in (8, 10)]
    requests += [("iit4_structure", make, n) for make in binary for n in (9, 10, 11)][:-1]
    requests += [("iit4_structure", ternary, n) for n in (7, 9)]
    if options.large:
        shared |= {("iit4", 7): 1, ("iit4_structure", 5): 1}
        requests += [("iit4", excitatory, 16), ("iit4_structure", excitatory, 11)]
        requests += [("iit4_structure", random_tpm, 12)]
    call("iit4_structure", *excitatory(7, np.random.default_rng(0)))  # This loads the kernels.
    small()
    if options.pyphi:
        beside_pyphi(options.pyphi, shared)
    large(requests)
    threads()


if __name__ == "__main__":
    main()
