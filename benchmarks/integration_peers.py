"""The peers' side of benchmarks/integration.py, for a Python that has hoi or omegaid.

It reads series.npy in the given folder, and leaves each peer's CPU time and `sts` in times.json.
"""

import json
import sys
import time
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path

import numpy as np


def hoi(series):
    """It gives one atom in a call, and compiles anew in each."""
    from hoi.metrics import AtomsPhiID

    model = AtomsPhiID(series, verbose=False)
    return model.fit(minsize=2, maxsize=2, method="gauss", atoms=["sts"]).ravel().tolist()


def omegaid(series):
    from omegaid.core import calc_phiid_multivariate as atoms

    pairs = map(np.array, combinations(series.T, 2))
    return [float(np.mean(atoms(pair, pair)[0]["sts"]) / np.log(2)) for pair in pairs]


if __name__ == "__main__":
    folder, found = Path(sys.argv[1]), {}
    series = np.load(folder / "series.npy")
    for peer in hoi, omegaid:
        if find_spec(peer.__name__):
            peer(series[:, :3])
            start = time.process_time()
            values = peer(series)
            found[peer.__name__] = time.process_time() - start, values
    (folder / "times.json").write_text(json.dumps(found))
