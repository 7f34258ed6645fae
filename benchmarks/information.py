"""Time transfer entropy on one core, beside any peers that the given Python has.

    python benchmarks/information.py [--peers PYTHON]

The peers are pyinform and infomeasure, from PyPI. It prints a Markdown table, whose last column
says how far the peers' values lie from ours. Times are the least CPU time of a few calls.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

WORK = [  # estimator, samples, history
    ("discrete", 1_000_000, 1),
    ("discrete", 1_000_000, 8),
    ("discrete", 1_000, 1),
    ("gaussian", 1_000_000, 1),
    ("ksg", 1_000, 1),
    ("ksg", 10_000, 1),
    ("ksg", 10_000, 4),
    ("ksg", 100_000, 1),
]
NAMES = {"discrete": "Binary", "gaussian": "Gaussian", "ksg": "Nearest neighbours"}
PEERS = "pyinform", "infomeasure"
SECONDS = 0.5  # for the repeats of one call


def series(estimator, samples):
    """A source, and a target that follows it. Bits are int32, which pyinform takes uncopied."""
    x, noise = np.random.default_rng(0).normal(size=(2, samples))
    y = 0.6 * np.roll(x, 1) + noise
    if estimator == "discrete":
        return (x > 0).astype(np.int32), (y > 0).astype(np.int32)
    return x / x.std(), y / y.std()


def ours(estimator, x, y, k):
    from animatry import information

    call = partial(information.transfer_entropy, x, y, k, estimator=estimator, workers=1)
    yield "animatry", lambda: call().value


def peers(estimator, x, y, k):
    if estimator == "discrete" and find_spec("pyinform"):
        import pyinform

        yield "pyinform", partial(pyinform.transfer_entropy, x, y, k)
    if estimator != "gaussian" and len(x) <= 100_000 and find_spec("infomeasure"):
        import infomeasure

        how = {"noise_level": 0, "k": 4} if estimator == "ksg" else {}
        how |= {"approach": estimator, "dest_hist_len": k, "base": 2}
        yield "infomeasure", partial(infomeasure.transfer_entropy, x, y, **how)


def timed(programs):
    found = []
    for estimator, samples, k in WORK:
        row = {}
        for name, call in programs(estimator, *series(estimator, samples), k):
            times = []
            while len(times) < 2 or (sum(times[1:]) < SECONDS and len(times) < 200):
                started = time.process_time()
                value = float(call())
                times.append(time.process_time() - started)
            row[name] = min(times), value
        found.append(row)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON")
    parser.add_argument("--time-peers-to", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time_peers_to:
        arguments.time_peers_to.write_text(json.dumps(timed(peers)))
        return
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "times.json")
        subprocess.run([arguments.peers, __file__, "--time-peers-to", file], check=True)
        theirs = json.loads(file.read_text())
    print(f"| Transfer entropy | animatry | {' | '.join(PEERS)} | Greatest difference, bits |")
    print("|---" * (3 + len(PEERS)) + "|")
    for (estimator, samples, k), own, others in zip(WORK, timed(ours), theirs, strict=True):
        seconds, bits = own["animatry"]
        cells = [f"{NAMES[estimator]}, {samples:,} samples, k = {k}", in_ms(seconds)]
        for name in PEERS:
            taken = others[name][0] if name in others else None
            cells.append(f"{in_ms(taken)} ({taken / seconds:.1f}×)" if taken else "")
        differences = [abs(value - bits) for _, value in others.values()]
        print(f"| {' | '.join(cells)} | {f'{max(differences):.0e}' if others else ''} |")


def in_ms(seconds):
    return f"{1e3 * seconds:,.0f} ms" if seconds >= 0.1 else f"{1e3 * seconds:.3g} ms"


if __name__ == "__main__":
    main()
