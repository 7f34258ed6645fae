"""Gaussian integration and ΦID on one core, beside plain NumPy and any peers, in CPU time.

python -m benchmarks.integration [--peers PYTHON]   # about a minute
python -m benchmarks.integration --hour             # memory for an hour of 128 channels at 1 kHz

The peers for ΦID are hoi and omegaid, a fork of phyid; PhiToolbox is not on PyPI. Plain NumPy is
the tests' transcription of the definitions. Its search is timed on a sample of cuts, and multiplied
by the number of distinct cuts that the search meets.
"""

import argparse
import json
import subprocess
import tempfile
import time
import tracemalloc
from pathlib import Path
from unittest import mock

import numpy as np
from scipy.signal import lfilter

from animatry import information
from animatry.information.integrated import search
from animatry.machine import one_blas_thread
from benchmarks.tables import row
from tests.information.integrated import plain


def timed(call, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        call()
        times.append(time.process_time() - start)
    return min(times)


def seconds(taken):
    return f"{1000 * taken:.3g} ms" if taken < 0.9995 else f"{taken:,.{1 if taken < 100 else 0}f} s"


def modules(n):
    """Two random modules, weakly joined."""
    past, cross, _ = plain.blocks(joint := plain.modular(n, 0))
    coupling, noise = np.linalg.solve(past, cross), plain.regression(joint, [range(n)])[1]
    series = np.random.default_rng(0).multivariate_normal(np.zeros(n), noise, 10_000)
    for t in range(1, len(series)):
        series[t] += series[t - 1] @ coupling
    return series


def scalp(n):
    """Twice as many rhythms as sensors, each spreading to those nearby, and 5% sensor noise."""
    rng = np.random.default_rng(0)
    poles = rng.uniform(0.8, 0.98, 2 * n) * np.exp(1j * rng.uniform(0.05, 0.8, 2 * n))
    sources = np.array([lfilter([1], [1, -p], rng.normal(size=10_000)).real for p in poles]).T
    distance = np.linalg.norm(rng.random((n, 2)) - rng.random((2 * n, 1, 2)), axis=2)
    series = sources / sources.std(axis=0) @ np.exp(-5 * distance)
    return series + 0.05 * series.std() * rng.normal(size=series.shape)


def white(n):
    return np.random.default_rng(0).normal(size=(10_000, n))


def searched(measure, kind, n):
    series, met, least = kind(n), set(), search._Known.least

    def noting(self, placed, groups, *rest):
        met.update(placed | group for group in groups)
        return least(self, placed, groups, *rest)

    with mock.patch.object(search._Known, "least", noting):
        ours = timed(lambda: information.integration(series, measure, workers=1, progress=False))
    f = plain.across(measure, np.corrcoef(series[:-1].T, series[1:].T))
    sample = sorted(met)[:: len(met) // (4 if measure == "phi_g" else 40)]
    sides = [frozenset(i for i in range(n) if side >> i & 1) for side in sample]
    theirs = timed(lambda: list(map(f, sides))) / len(sides) * len(met)
    work = (
        f"{'Φ_G' if measure == 'phi_g' else 'Φ*'} with the search, {n} channels of {kind.__name__}"
    )
    row(work, seconds(ours), f"plain NumPy, about {seconds(theirs)}", f"{theirs / ours:.0f}×")


def all_pairs(python):
    series, work = modules(64), "ΦID of all pairs, 64 × 10,000"
    ours = timed(lambda: information.phiid_pairs(series), 7)
    synergy, peers = information.phiid_pairs(series).to_frame()["sts"].to_numpy(), {}
    if python:
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "series.npy"), series)
            script = Path(__file__).with_name("integration_peers.py")
            subprocess.run(
                [python, "-Wignore", script, folder], check=True, stdout=subprocess.DEVNULL
            )
            peers = json.loads(Path(folder, "times.json").read_text())
    for name, (taken, values) in peers.items():
        apart = f"`sts` within {abs(values - synergy).max():.0e} bits"
        row(work, seconds(ours), f"{name}, {seconds(taken)}; {apart}", f"{taken / ours:.0f}×")
    if not peers:
        row(work, seconds(ours), "", "")
    binary = timed(lambda: information.phiid_pairs(series, estimator="plugin"), 3)
    row("The same, binary", seconds(binary), "", "")


def memory(samples):
    """In float32, beside which any working memory weighs most."""
    series = np.random.default_rng(0).random((samples, 128), np.float32)
    tracemalloc.start()
    halves = [range(64), range(64, 128)]
    taken = timed(
        lambda: information.integration(series, partition=halves, surrogates=1, workers=1)
    )
    peak = 1 + tracemalloc.get_traced_memory()[1] / series.nbytes
    tracemalloc.stop()
    work = f"Φ* across halves of {samples:,} × 128, and a surrogate"
    row(work, f"{seconds(taken)}, in {peak:.2f} times the data's size", "", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--hour", action="store_true")
    arguments = parser.parse_args()
    for measure in "phi_star", "phi_g":  # Loading the kernels is not timed.
        information.integration(white(3), measure)
    row("Work", "animatry", "Beside", "Ratio")
    row(*["---"] * 4)
    with one_blas_thread():
        if not arguments.hour:
            for measure, n in ("phi_star", 64), ("phi_g", 32):
                for kind in modules, scalp, white:
                    searched(measure, kind, n)
            searched("phi_star", modules, 128)
            all_pairs(arguments.peers)
        memory(3_600_000 if arguments.hour else 200_000)


if __name__ == "__main__":
    main()
