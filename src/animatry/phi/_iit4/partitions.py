"""The minimum partition of a whole system.

Given the set of units whose outputs survive, which is said to be *heard*, the blocks of a cut add
separately to its score, loss − rate·severed. So the best cut for each heard set comes from dynamic
programming over the subsets of the other units. A block that scores worse than some split of
itself is never built upon, and nearly all do: the search takes about 3**n steps and not 4**n.
"""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._iit4.sets import TOLERANCE, highest, slack
from animatry.phi._subsets import EMPTY, Floats, Ints
from animatry.phi._subsets.masks import bit_count, lowest

INPUTS, OUTPUTS, BOTH = 0, 1, 2  # What a cut severs of a block.


class Splits(NamedTuple):
    """The best way to split each subset of some units. The i-th of those units is bit i here."""

    units: Ints  # The subset, as a set of the system's units.
    least: Floats
    last: Ints  # The block of its last unit.


@lean_helper
def _scores(loss: Floats, block: int, heard: int, rate: float) -> tuple[float, float]:
    """The score of a block that hears only itself, and of one that also hears `heard`."""
    n, kept = loss.shape[1] - 1, block | heard
    charge = rate * bit_count(block)
    lost, rest = 0.0, block
    while rest:
        lost += loss[kept, lowest(rest)]
        rest &= rest - 1
    return loss[block, n] - charge * (n - bit_count(block)), lost - charge * (n - bit_count(kept))


@lean_helper
def _split(loss: Floats, units: int, heard: int, rate: float, out: Splits) -> int:
    """Fill `out` for these units, and return the place in it of them all."""
    sets, least, last = out
    sets[0], least[0], top = 0, 0.0, 1
    while units:
        unit = units & -units
        units ^= unit
        single = min(_scores(loss, unit, heard, rate))
        for others in range(top):
            sets[top + others], last[top + others] = sets[others] | unit, top
            least[top + others] = single + least[others]
        for others in range(1, top):
            block = top + others
            score = min(_scores(loss, sets[block], heard, rate))
            if score >= least[block]:
                continue
            rest = free = (top - 1) ^ others
            while True:
                if score + least[rest] < least[block + rest]:
                    least[block + rest], last[block + rest] = score + least[rest], block
                if not rest:
                    break
                rest = (rest - 1) & free
        top *= 2
    return top - 1


@lean_helper
def _best_cut(
    loss: Floats, heard: int, rate: float, splits: Splits, out: Ints
) -> tuple[float, int]:
    """The loss and size of the best cut with this heard set. `out` gets each unit's block, then
    each unit's label."""
    n, lost, severed = loss.shape[1] - 1, 0.0, 0
    for units, audible in ((heard, EMPTY), ((len(loss) - 1) ^ heard, heard)):
        place = _split(loss, units, audible, rate, splits)
        while place:
            block = splits.units[splits.last[place]]
            place ^= splits.last[place]
            alone, joined = _scores(loss, block, audible, rate)
            kept = block | audible if joined < alone else block
            severed += bit_count(block) * (n - bit_count(kept))
            for unit in range(n):
                if block >> unit & 1:
                    lost += loss[kept, unit]
                    out[unit] = block
                    out[n + unit] = INPUTS if block & heard else BOTH if kept == block else OUTPUTS
    return lost, severed


def lossless_split(loss: Floats) -> tuple[float, int, Ints] | None:
    """A cut of one block's inputs that loses nothing, as `minimum_cut` would give it. Most large
    systems that have no φ_s show it by such a cut, and need no search."""
    n, block = loss.shape[1] - 1, 1 + int(loss[1:-1, -1].argmin())
    if loss[block, n] > TOLERANCE:
        return None
    inside, size = block >> np.arange(n) & 1, block.bit_count()
    cut = np.where(inside, [[block], [INPUTS]], [[len(loss) - 1 - block], [OUTPUTS]])
    return 0.0, size * (n - size), cut.ravel()


@kernel
def steps_a_subset(loss: Floats, heard: int, rate: float) -> float:
    """How many larger subsets `_split` builds on the average block, for this heard set."""
    sets, steps = len(loss), 0
    splits = Splits(np.empty(sets, np.int64), np.empty(sets), np.empty(sets, np.int64))
    subsets = _split(loss, (sets - 1) ^ heard, heard, rate, splits) + 1
    for block in range(1, subsets):
        if splits.last[block] == block:
            steps += 2 * highest(block) >> bit_count(block)
    return steps / subsets


@kernel
def minimum_cut(loss: Floats, first: int, stop: int) -> tuple[float, int, Ints]:
    """The cut of least loss per connection severed, or the first that is found to lose nothing.

    The heard sets from `first` to `stop` are tried. Their number must be a power of 2 that divides
    `first`. Returns the cut's φ, its size, and its blocks and labels as in `_best_cut`.
    """
    sets, n = len(loss), loss.shape[1] - 1
    cut, trial = np.empty(2 * n, np.int64), np.empty(2 * n, np.int64)
    closed = Splits(np.empty(sets, np.int64), np.empty(sets), np.empty(sets, np.int64))
    splits = Splits(np.empty(sets, np.int64), np.empty(sets), np.empty(sets, np.int64))

    # Start from the cut that isolates every unit. A lone unit loses its self-loop instead.
    phi, size = 0.0, max(n * (n - 1), 1)
    for unit in range(n):
        phi += loss[1 << unit if n > 1 else 0, unit]
        cut[unit], cut[n + unit] = 1 << unit, BOTH
    # The rate only falls, so `closed` stays a lower bound, and no heard set needs a second visit.
    rate = phi / size + slack(phi / size)
    offset = _split(loss, stop - 1, EMPTY, rate, closed) - (stop - 1)
    heard = first
    while heard < stop and n > 1 and phi > TOLERANCE:
        ratio = phi / size
        rate = ratio + slack(ratio)
        to_beat = phi - rate * size - slack(ratio) / 2
        others = _split(loss, (sets - 1) ^ heard, heard, rate, splits)
        if closed.least[heard + offset] + splits.least[others] < to_beat:
            lost, severed = _best_cut(loss, heard, rate, splits, trial)
            if lost - rate * severed < to_beat:
                phi, size, cut, trial = lost, severed, trial, cut
                if lost < (ratio - slack(ratio)) * severed:
                    continue
        heard += 1
    return phi if phi > TOLERANCE else 0.0, size, cut
