"""The speed of macro units through the public calls, on one core, as a Markdown table.

    python -m benchmarks.grains [--pyphi PYTHON] [--long]

PYTHON is the interpreter of an environment with PyPhi 1.2.0, made as benchmarks/phi.py says. That
release has no intrinsic units. The run takes about a minute, and with --long about ten.
"""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from animatry import phi
from benchmarks.tables import duration


def one_grain(tpm, state):
    boxes = [{"units": [unit, unit + 1], "output": unit + 1} for unit in range(0, len(state), 2)]
    return phi.macro(tpm, state, boxes=boxes, steps=2, workers=1, progress=False).phi


def search(tpm, state, **options):
    found = phi.best_grain(tpm, state, workers=1, progress=False, **options)
    return found.grain, found


# Each task's title and call, then the sizes for PyPhi and for animatry, and both under --long.
TASKS = {
    "one": ("Φ of boxes of two, 2 steps", one_grain, (6, 8), (6, 12)),
    "ei": (
        "Search of groups by EI",
        lambda t, _: search(t, None, by="ei")[1].value,
        (5, 8),
        (6, 9),
    ),
    "groups": ("Search of groups by Φ", lambda t, s: search(t, s)[1].value, (4, 7), (5, 8)),
    "emergence": (
        "The same, and the micro complex",
        lambda t, s: search(t, s)[1].emergence,
        (4, 6),
        (4, 7),
    ),
    "boxes": (
        "Search of boxes by Φ, 1 and 2 steps",
        lambda t, s: search(t, s, over="boxes")[1].value,
        (4, 6),
        (5, 7),
    ),
    "iit4": (
        "Search for intrinsic units",
        lambda t, s: search(t, s, by="iit4")[1].value,
        (0, 8),
        (0, 10),
    ),
}


def network(n, seed):
    """Noisy threshold units, all connected, and most strongly in pairs."""
    rng = np.random.default_rng([seed, n])
    pair = np.arange(n) // 2
    weights = rng.normal(0, 0.4, (n, n)) + np.equal.outer(pair, pair) * (1 - 0.7 * np.eye(n))
    spins = 2 * (np.arange(2**n)[:, None] >> np.arange(n) & 1) - 1
    return 1 / (1 + np.exp(-spins @ weights)), rng.integers(2, size=n)


def timed(call, n):
    """The value for the first network, and the mean CPU time over as many as fill 0.3 s."""
    if n < 7:
        call(*network(n, seed=10**6))
    values, seconds = [], 0.0
    while seconds < 0.3:
        system, start = network(n, len(values)), time.process_time()
        values.append(call(*system))
        seconds += time.process_time() - start
    return values[0], seconds / len(values)


def pyphi_time(python, task, n):
    tpm, state = network(n, 0)
    with tempfile.TemporaryDirectory() as folder:  # PyPhi writes a log where it runs.
        done = subprocess.run(
            [python, Path(__file__).resolve().with_name("grains_pyphi.py")],
            input=json.dumps([[task, tpm.tolist(), state.tolist()]]),
            stdout=subprocess.PIPE,
            text=True,
            cwd=folder,
            check=True,
        )
    return json.loads(done.stdout)[0]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pyphi", type=lambda path: Path(path).absolute())
    parser.add_argument("--long", action="store_true")
    arguments = parser.parse_args()
    print("| Call | Micro units | animatry | PyPhi | Ratio | Difference in value |")
    print("|---" * 6 + "|")
    for task, (title, call, *sizes) in TASKS.items():
        theirs, ours = sizes[arguments.long]
        for n in range(4, ours + 1, 2) if task == "one" else range(3, ours + 1):
            value, seconds = timed(call, n)
            cells = ["", "", ""]
            if arguments.pyphi and n <= theirs:
                peer, slow = pyphi_time(arguments.pyphi, task, n)
                cells = [duration(slow), f"{slow / seconds:,.0f}×", f"{abs(value - peer):.0e}"]
            print("|", " | ".join([title, str(n), duration(seconds), *cells]), "|", flush=True)


if __name__ == "__main__":
    main()
