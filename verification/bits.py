"""What must come out bit for bit the same on every platform.

    python bits.py PROBLEMS.pickle

prints a digest of each answer. The problems are drawn on one machine and handed to the others,
because the functions with which NumPy draws them may round differently there.
"""

import hashlib
import json
import pickle
import sys
from pathlib import Path

import numpy as np

from animatry import Network, phi
from animatry.engine import Evaluator, draw
from animatry.tasks import Reaching

TASK = Reaching(steps=1500)


def problems():
    """Strong recurrent weights make the episodes chaotic, so that one wrong bit would grow."""
    rng = np.random.default_rng(0)

    def network():
        def links(count, sources, targets):
            ends = rng.choice(sources, count), rng.choice(targets, count)
            return np.column_stack([*ends, rng.normal(0, 2, count)])

        now, later = links(20, range(9), range(9, 15)), links(15, range(9, 15), range(9, 15))
        return Network.build(9, 2, now, delayed=later, hidden=4, activation="tanh")

    return [network() for _ in range(64)], draw(TASK, 100), rng.uniform(0.05, 0.95, (16, 4))


def answers(networks, episodes, tpm):
    evaluator, state = Evaluator(TASK), (1, 0, 0, 1)
    many = evaluator.evaluate(networks[:3], episodes)
    yield "3 networks in 100 episodes", list(many.values())
    one = evaluator.evaluate(networks, episodes.take(0))
    yield "64 networks in 1 episode", list(one.values())
    result = phi.iit3(tpm, state, progress=False, workers=1)
    yield "IIT 3.0: Φ and each φ", [result.phi, *(concept.phi for concept in result.concepts)]


def digests(problems):
    return {name: _digest(numbers) for name, numbers in answers(*problems)}


def _digest(numbers):
    """All NaNs count as one. That of 0 / 0 has its sign set on x86-64, and not on Arm."""
    return hashlib.sha256(np.where(np.isnan(numbers), np.nan, numbers)).hexdigest()[:16]


if __name__ == "__main__":
    print(json.dumps(digests(pickle.loads(Path(sys.argv[1]).read_bytes()))))
