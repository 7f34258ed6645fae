"""The minimum partition of a mechanism and a purview, by branch and bound.

The *sources* are the earlier of the two sets, and the *targets* the later. Here the i-th source is
bit i. A partition splits the sources into blocks, and each target hears one block or none. Given
the blocks, each target simply takes the one with the least score, loss − rate·severed.
"""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import helper, kernel, lean_helper
from animatry.phi._iit4.sets import CAUSE, TOLERANCE, highest, slack
from animatry.phi._subsets import EMPTY, Floats, Ints
from animatry.phi._subsets.masks import bit_count


class Ladder(NamedTuple):
    """The search through the partitions of the sources, a block a level."""

    loss: Floats  # (set, target) the φ that the target loses when it hears only this set
    hope: Floats  # (set, target) its least score for any subset of this set
    score: Floats  # (level, target) its least score for the blocks above this level, or none
    rest: Ints  # (level,) the sources that the levels above have left
    blocks: Ints  # (level,)
    trial: Ints  # (target,) the block that it hears in the partition last tried
    heard: Ints  # (target,) and in the best so far
    steps: Ints  # (1,) about how many numbers have been handled, from which costs are estimated


@helper
def new_ladder(sources: int, targets: int) -> Ladder:
    """Room for at most so many of each."""
    steps = np.empty(1, np.int64)
    steps[0] = 0
    return Ladder(
        np.empty((1 << sources, targets)),
        np.empty((1 << sources, targets)),
        np.empty((sources + 1, targets)),
        np.empty(sources + 1, np.int64),
        np.empty(sources + 1, np.int64),
        np.empty(targets, np.int64),
        np.empty(targets, np.int64),
        steps,
    )


@lean_helper
def _fill(
    loss: Floats, block: int, logs: Floats, rows: Ints, columns: Ints, selectivity: float
) -> None:
    out, part, whole = loss[block], logs[rows[block]], logs[rows[-1]]
    for target in range(len(columns)):
        out[target] = selectivity * (whole[columns[target]] - part[columns[target]])


@lean_helper
def _offer(
    ladder: Ladder, blocks: int, side: int, sources: int, targets: int, phi: float, size: int
) -> tuple[float, int]:
    """Let the targets choose among the ladder's first so many blocks. Returns the φ and the size of
    that partition if it beats the given one, and otherwise those given."""
    loss, trial, ratio = ladder.loss, ladder.trial, phi / size
    rate = ratio + slack(ratio)
    ladder.steps[0] += 4 * (blocks + 2) * targets
    common, regret, dissenter, alternative = -1, np.inf, 0, 0
    for target in range(targets):
        best, second = 0, 0
        best_score, second_score = loss[0, target], np.inf
        for level in range(blocks):
            block = ladder.blocks[level]
            score = loss[block, target] + rate * bit_count(block)
            if score < best_score:
                best, best_score, second, second_score = block, score, best, best_score
            elif score < second_score:
                second, second_score = block, score
        trial[target] = best
        common = best if common < 0 or common == best else 0
        if second_score - best_score < regret:
            regret, dissenter, alternative = second_score - best_score, target, second
    if side == CAUSE and common:
        # The whole mechanism may not stay together, so the unit that minds least leaves.
        trial[dissenter] = alternative
    lost, severed = 0.0, 0
    for target in range(targets):
        lost += loss[trial[target], target]
        severed += sources - bit_count(trial[target])
    if lost < (ratio - slack(ratio)) * severed or (lost <= rate * severed and severed > size):
        for target in range(targets):
            ladder.heard[target] = trial[target]
        return lost, severed
    return phi, size


@lean_helper
def _set_hopes(ladder: Ladder, sources: int, targets: int, rate: float) -> None:
    """The first block always holds the last source, so only sets without it are needed."""
    loss, hope = ladder.loss, ladder.hope
    sets = 1 << sources - 1
    ladder.steps[0] += sets * targets * (4 + sources) // 2
    for block in range(sets):
        charge = rate * (sources - bit_count(block))
        for target in range(targets):
            hope[block, target] = loss[block, target] - charge
    for source in range(sources - 1):
        for first in range(0, sets, 2 << source):
            for block in range(first, first + (1 << source)):
                without, within = hope[block], hope[block + (1 << source)]
                for target in range(targets):
                    a, b = without[target], within[target]
                    within[target] = a if a < b else b
    for target in range(targets):
        ladder.score[0, target] = hope[0, target]


@lean_helper
def _promising(
    ladder: Ladder, level: int, side: int, sources: int, targets: int, rate: float
) -> bool:
    """Offer the targets this level's block. Can the rest be split to match the best so far?"""
    block = ladder.blocks[level]
    loss, hope = ladder.loss[block], ladder.hope[ladder.rest[level] ^ block]
    alone, before, after = ladder.score[0], ladder.score[level], ladder.score[level + 1]
    charge = rate * (sources - bit_count(block))
    total, regret = 0.0, np.inf
    ladder.steps[0] += 3 * targets
    # If no target would have the block, its units apart are as good, and have been tried.
    useful = bit_count(block) == 1
    for target in range(targets):
        score = loss[target] - charge
        otherwise = before[target] if before[target] < hope[target] else hope[target]
        after[target] = score if score < before[target] else before[target]
        total += score if score < otherwise else otherwise
        regret = otherwise - score if otherwise - score < regret else regret
        useful |= score <= alone[target]
    return bool(useful and total + (regret if side == CAUSE and regret > 0 else 0.0) <= 0)


@lean_helper
def _search(
    ladder: Ladder, side: int, sources: int, targets: int, phi: float, size: int, floor: float
) -> float:
    rest, blocks = ladder.rest, ladder.blocks
    rate = phi / size + slack(phi / size)
    _set_hopes(ladder, sources, targets, rate)
    level, rest[0], blocks[0] = EMPTY, (1 << sources) - 1, 1 << sources - 1
    while True:
        left = rest[level] ^ blocks[level]
        allowed = level or left or side == CAUSE
        if allowed and _promising(ladder, level, side, sources, targets, rate):
            if left:
                level += 1
                rest[level], blocks[level] = left, highest(left)
                continue
            ratio = phi / size
            phi, size = _offer(ladder, level + 1, side, sources, targets, phi, size)
            if phi / size < ratio - slack(ratio):
                if phi / size * sources * targets < floor:
                    return 0.0
                rate = phi / size + slack(phi / size)
                _set_hopes(ladder, sources, targets, rate)
                for above in range(level):
                    _promising(ladder, above, side, sources, targets, rate)
                continue
        # On to the next block, in rising order. It still holds the last remaining source.
        while blocks[level] == rest[level]:
            if not level:
                return phi
            level -= 1
        blocks[level] = (blocks[level] - rest[level]) & rest[level]


@lean_helper
def irreducibility(
    ladder: Ladder,
    side: int,
    logs: Floats,
    rows: Ints,
    columns: Ints,
    selectivity: float,
    floor: float,
) -> float:
    """φ at the minimum partition, or 0 as soon as it is sure to be below `floor`.

    `logs[rows[K], columns[t]]` is the log of target t's probability if it hears only the set K.
    No φ exceeds any partition's ratio times the number of connections.
    """
    loss, blocks, whole = ladder.loss, ladder.blocks, len(rows) - 1
    sources, targets = bit_count(whole), len(columns)
    _fill(loss, EMPTY, logs, rows, columns, selectivity)
    phi, size = 0.0, sources * targets
    for target in range(targets):
        phi += loss[0, target]
        ladder.heard[target] = 0
    if phi < floor:
        return 0.0
    if (targets if side == CAUSE else sources) == 1:
        return phi  # A mechanism of one unit has only the total cut.

    # Splitting off one source often settles the matter, or else gives the search a low rate.
    for source in range(sources if sources > 3 else 0):
        blocks[0], blocks[1] = whole ^ 1 << source, 1 << source
        _fill(loss, blocks[0], logs, rows, columns, selectivity)
        _fill(loss, blocks[1], logs, rows, columns, selectivity)
        phi, size = _offer(ladder, EMPTY + 2, side, sources, targets, phi, size)
        if phi / size * sources * targets < floor:
            return 0.0
    for block in range(1, whole + 1):
        _fill(loss, block, logs, rows, columns, selectivity)
    return _search(ladder, side, sources, targets, phi, size, floor)


@kernel
def minimum_partition(
    side: int, logs: Floats, rows: Ints, columns: Ints, selectivity: float
) -> tuple[float, Ints]:
    """`irreducibility`, and the sources that each target still hears."""
    ladder = new_ladder(bit_count(len(rows) - 1), len(columns))
    return irreducibility(ladder, side, logs, rows, columns, selectivity, TOLERANCE), ladder.heard
