"""The speed of Φ through the public calls, as Markdown tables. It takes a few minutes.

    python -m benchmarks.phi [--slow] [--pyphi PYTHON]

--slow adds nine dense units and recordings of ten million samples, which take ten minutes more.
PYTHON is the interpreter of an environment with PyPhi 1.2.0, made on Python 3.11 by:

    pip install pyphi==1.2.0 pyemd==1.0.0 "numpy<2" "setuptools<80"
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

from animatry import phi
from animatry.machine import cores
from animatry.phi.tpms import state_table
from benchmarks.tables import duration, row, table
from tests.phi.cases import yeast

# By number of units: how many systems to time, and how many of them to give to PyPhi too.
SYSTEMS = {3: (1000, 20), 4: (1000, 20), 5: (100, 1), 6: (20, 0), 7: (3, 0), 8: (1, 0)}
ONE_CORE = partial(phi.iit3, workers=1)


def dense_systems(n, count, seed=2014):
    rng = np.random.default_rng([seed, n])
    return [(rng.random((2**n, n)), rng.integers(2, size=n)) for _ in range(count)]


def cpu_seconds(call, systems):
    """The mean over one pass. Repeating a system would let the CPU learn its branches."""
    for system in dense_systems(4, 20, seed=0):
        call(*system)
    start = time.process_time()
    for system in systems:
        call(*system)
    return (time.process_time() - start) / len(systems)


def timed(call, *arguments, **options):
    """The median CPU time, with that of child processes, and wall time of three calls."""
    runs = []
    for _ in range(3):
        cpu, wall = sum(os.times()[:4]), time.perf_counter()
        call(*arguments, **options)
        runs.append((sum(os.times()[:4]) - cpu, time.perf_counter() - wall))
    return map(duration, np.median(runs, axis=0))


def measures():
    table("Units", "Systems", "IIT 3.0 Φ", "IIT 4.0 structure", "IIT 4.0 φ_s alone")
    calls = [partial(phi.iit4, measure=name, workers=1) for name in ("iit4_structure", "iit4")]
    for n, (count, _) in SYSTEMS.items():
        systems = dense_systems(n, count)
        row(n, count, *(duration(cpu_seconds(c, systems)) for c in (ONE_CORE, *calls)))


def wired(n, inputs, noisy, seed=2014):
    """Each unit hears so many others, among them the one before it, through a random table."""
    rng, bits, tpm = np.random.default_rng([seed, n]), state_table(n), np.empty((2**n, n))
    for unit in range(n):
        heard = (unit - 1 + np.append(0, 1 + rng.permutation(n - 1)[: inputs - 1])) % n
        rule = rng.random(2**inputs) if noisy else rng.permutation(2**inputs) % 2
        tpm[:, unit] = rule[bits[:, heard] @ (1 << np.arange(inputs))]
    return tpm, (rng.random(n) < tpm[0]).astype(int)


def estimates(slow):
    table("IIT 3.0 Φ of", "`phi.cost`", "One core", "Estimate / time", f"Wall, {cores()} cores")
    cases = [(7, 7, True), (7, 7, False), (8, 5, True), (9, 5, False), (9, 3, True)]
    cases += [(10, 3, False), (11, 2, True), (16, 1, True), *[(9, 9, True)] * slow]
    for n, inputs, noisy in cases:
        system = wired(n, inputs, noisy)
        expected, taken = phi.cost(*system).seconds, cpu_seconds(ONE_CORE, [system])
        start = time.perf_counter()
        phi.iit3(*system)
        wall = time.perf_counter() - start
        name = f"{n} {'noisy' if noisy else 'deterministic'} units, each hearing {inputs}"
        row(name, duration(expected), duration(taken), f"{expected / taken:.2f}", duration(wall))


def beside_pyphi(python):
    table("Units", "Systems", "PyPhi 1.2.0", "animatry", "Ratio", "With `.concepts`", "Largest gap")
    for n, (_, count) in SYSTEMS.items():
        if not count:
            continue
        systems = dense_systems(n, count)
        ours = cpu_seconds(phi.iit3, systems)
        in_full = cpu_seconds(lambda *system: phi.iit3(*system).concepts, systems)
        with tempfile.TemporaryDirectory() as folder:  # PyPhi writes a log where it runs.
            answer = subprocess.check_output(
                [python.absolute(), Path(__file__).resolve().with_name("phi_pyphi.py")],
                input=json.dumps([[tpm.tolist(), state.tolist()] for tpm, state in systems]),
                text=True,
                cwd=folder,
            )
        values, times = np.array(json.loads(answer)).T
        gap = np.abs(values - [phi.iit3(*system).phi for system in systems]).max()
        theirs = times.mean()
        ratio = f"{theirs / ours:,.0f}×"
        row(n, count, duration(theirs), duration(ours), ratio, duration(in_full), f"{gap:.0e}")


def whole_tasks(slow):
    table("Task", "CPU time", "Wall time")
    tpms, states = zip(*dense_systems(5, 400), strict=True)
    row("`batch` of 400 five-unit systems, all cores", *timed(phi.batch, tpms, states))
    row("`major_complex` of the 9-unit yeast cell cycle", *timed(phi.major_complex, *yeast()))

    rng = np.random.default_rng(0)
    for steps in (10**6, 10**7)[: 1 + slow]:
        samples = rng.normal(size=(steps, 4))
        tracemalloc.start()
        phi.from_recording(samples)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        task = f"`from_recording` of {steps:,} × 4, using {peak:.0f} MB"
        row(task, *timed(phi.from_recording, samples))

    with tempfile.TemporaryDirectory() as folder:
        for name, values, form, options in (
            ("a 4-unit TPM", rng.random((16, 4)), "%.17g", ["--state", "1,0,0,1"]),
            ("a recording of 1,000 × 4", samples[:1000], "%.4f", ["--recording"]),
            (f"a recording of {len(samples):,} × 4", samples, "%.4f", ["--recording"]),
        ):
            path = Path(folder, "input.csv")
            np.savetxt(path, values, form, delimiter=",")
            command = [sys.executable, "-c", "from animatry.cli import app; app()", "phi", path]
            task = f"`animatry phi` as a process, CSV of {name}"
            row(task, *timed(subprocess.check_output, command + options))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pyphi", type=Path, metavar="PYTHON")
    parser.add_argument("--slow", action="store_true")
    options = parser.parse_args()
    measures()
    estimates(options.slow)
    if options.pyphi:
        beside_pyphi(options.pyphi)
    whole_tasks(options.slow)
