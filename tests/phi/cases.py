"""Reference cases and generators of systems, shared by the tests."""

import json
from pathlib import Path

import numpy as np
import pytest

from animatry import phi


def reference(name, keep=lambda case: True):
    lines = (Path(__file__).parent / "reference" / f"{name}.jsonl").read_text().splitlines()
    cases = map(json.loads, lines)
    return [pytest.param(case, id=case["name"]) for case in cases if keep(case)]


def states(n):
    return [tuple(index >> unit & 1 for unit in range(n)) for index in range(2**n)]


def gates(n, rule):
    """The TPM of a function from the units' values to their next values."""
    return np.array([rule(*state) for state in states(n)], dtype=float)


OR_AND_XOR = gates(3, lambda a, b, c: (b | c, a & c, a ^ b))
KINDS = ("dense", "counted", "logic")


def random_system(seed, n, kind="dense"):
    """A TPM and a reachable state. Counted and logic TPMs are full of exact ties."""
    rng = np.random.default_rng([seed, n])
    tpm = rng.random((2**n, n))
    if kind != "dense":
        steps = {"counted": 5, "logic": 1}[kind]
        tpm = np.round(tpm * steps) / steps
    state = rng.random(n) < tpm[rng.integers(2**n)]
    return tpm, tuple(state.astype(int).tolist())


def relabel(tpm, state, order):
    """The same system, with old unit `order[i]` as its unit i."""
    rows = [
        sum(on << old for on, old in zip(new, order, strict=True)) for new in states(len(order))
    ]
    return tpm[np.ix_(rows, order)], tuple(state[old] for old in order)


def flip(tpm, state, unit):
    """The same system, with one unit's on and off exchanged."""
    flipped = tpm[np.arange(len(tpm)) ^ 1 << unit]
    flipped[:, unit] = 1 - flipped[:, unit]
    return flipped, tuple(on ^ (each == unit) for each, on in enumerate(state))


def side_by_side(first, second):
    """Two systems with no connection between them."""
    (a, state_a), (b, state_b) = first, second
    return np.hstack([np.tile(a, (len(b), 1)), np.repeat(b, len(a), axis=0)]), state_a + state_b


def simulate(tpm, steps, seed):
    """(steps, units) a run of the system from a random state."""
    rng = np.random.default_rng(seed)
    weights, index, rows = 1 << np.arange(tpm.shape[1]), rng.integers(len(tpm)), []
    for draw in rng.random((steps, tpm.shape[1])):
        rows.append(draw < tpm[index])
        index = rows[-1] @ weights
    return np.array(rows, dtype=int)


def assert_links(found, wanted):
    """Causal links against dictionaries that describe them."""
    sets = [(tuple(e["occurrence"]), tuple(map(tuple, e["purviews"]))) for e in wanted]
    assert [(link.occurrence, link.purviews) for link in found] == sets
    assert [link.alpha for link in found] == pytest.approx([e["alpha"] for e in wanted], abs=1e-9)


def yeast():
    """The TPM of the fission yeast's cell cycle (Davidich and Bornholdt 2008), and its resting
    state. The units are SK, Cdc2/13, Ste9, Rum1, Slp1, Cdc2/13*, Wee1, Cdc25 and PP."""
    weights = np.zeros((9, 9))
    inhibits = [0, 2, 3], [2, 3, 6], [1, 5], [1, 5], [1, 4, 5], [2, 3], [5], [], [7, 8]
    excites = [], [7], [], [], [8], [4], [], [5], [2, 3, 6]
    for unit in range(9):
        weights[unit, inhibits[unit]], weights[unit, excites[unit]] = -1, 1
    thresholds = 0, -0.5, 0, 0, 0, 0.5, 0, 0, 0
    tpm = phi.tpm_from_weights(weights, thresholds, at_threshold="keep")
    return tpm, (0, 0, 1, 1, 0, 0, 1, 0, 0)
