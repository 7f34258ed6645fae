"""Whether a recording shows influence across every cut.

A system is integrated only if it does. Channels that are coupled one way have Φ = 0, yet their
estimate can exceed that of shifted channels, in which there is no coupling at all.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Cost
from animatry.phi.recordings.binarise import few_values
from animatry.phi.recordings.gates import are_gates
from animatry.phi.recordings.mixing import Untestable, links
from animatry.phi.recordings.outliers import without_glitches
from animatry.phi.recordings.transitions import Estimate
from animatry.phi.substrate import Units
from animatry.phi.tpms import Floats, state_table, value_table, weights_by_value
from animatry.progress import Advance

_PERMUTATIONS = 199

Sides = tuple[Units, Units]


class Influence(NamedTuple):
    """The senders and receivers of the weakest cut; the rest is as in `RecordingResult`."""

    cut: Sides = (), ()
    p: float = 1.0
    signed_p: float | None = None
    untested: str = ""
    remark: str = ""


def weakest_influence(found: Estimate, rng: np.random.Generator, advance: Advance) -> Influence:
    """The greatest p-value over cuts. Every cut must pass, so they need no correction.

    Gates are tested on their counts. Any other channels may be mixtures, and are tested on their
    samples.
    """
    cuts = [
        (tuple(np.flatnonzero(bits).tolist()), tuple(np.flatnonzero(1 - bits).tolist()))
        for bits in state_table(len(found.labels))[1:-1]
    ]
    if not cuts:
        return Influence(untested="fewer than two channels change")
    discrete = _discrete(found)
    if discrete and are_gates(found):
        values = []
        for cut in cuts:
            values.append(_permutation_p(found, cut, rng))
            advance(1 / len(cuts))
        return Influence(cuts[np.argmax(values)], max(values))
    samples: Sequence[Floats]
    if discrete:
        samples, remark = found.samples, "the channels behave as split signals, not as gates"
    else:
        samples, remark = without_glitches(found.samples, found.trial_of_sample)
    try:
        tested = links(samples, found.trial_of_sample, found.lag)
    except Untestable as reason:
        return Influence(untested=str(reason), remark=remark)
    # Any one link carries a cut, and no cut has more links than this.
    most_links = len(found.labels) ** 2 // 4
    strict, signed = (
        [most_links * float(kind[np.ix_(*cut)].min()) for cut in cuts]
        for kind in (tested.strict, tested.signed)
    )
    weakest = cuts[np.argmax(strict)]
    return Influence(weakest, min(max(strict), 1.0), min(max(signed), 1.0), remark=remark)


def influence_cost(found: Estimate) -> Cost:
    """That of the permutations, which fill a table for every cut. The other test is quick."""
    states = len(found.states)
    if len(found.labels) < 2 or not _discrete(found):
        return Cost()
    cells = _PERMUTATIONS * states * (math.prod(size + 1 for size in found.sizes) - states)
    largest = _PERMUTATIONS * states**2 / min(found.sizes)
    return Cost(7e-8 * cells + 3e-5 * states * 2 ** len(found.labels), 20 * largest)


def _discrete(found: Estimate) -> bool:
    """Whether no channel has more values than levels."""
    return all(
        few_values(*pair) is not None for pair in zip(found.samples, found.sizes, strict=False)
    )


def _permutation_p(found: Estimate, cut: Sides, rng: np.random.Generator) -> float:
    """The null hypothesis is that, given the receivers' present state, their next state does not
    depend on the senders'."""
    steps = np.cumprod((1, *found.sizes))
    sizes = [[found.sizes[unit] for unit in side] for side in cut]
    senders, receivers = (
        value_table(k) @ steps[[*side]] for k, side in zip(sizes, cut, strict=True)
    )
    states = np.add.outer(receivers, senders)
    tables = found.counts[states][:, :, states].sum(axis=3)  # (receivers, senders, receivers next)
    shuffled, observed = (
        _predictability(each, sizes[1]) for each in (_shuffle(tables, rng), tables)
    )
    as_great = (shuffled >= observed - 1e-12 * abs(observed)).sum()
    return float(1 + as_great) / (1 + _PERMUTATIONS)


def _predictability(tables: NDArray[np.int64], sizes: Sequence[int]) -> Floats:
    """The log-likelihood of the receivers' next values, less what shuffling cannot change."""
    cells = weights_by_value(tables.astype(np.float64), sizes)
    return np.asarray((cells * np.log(np.maximum(cells, 1))).sum(axis=(-4, -3, -2, -1)))


def _shuffle(tables: NDArray[np.int64], rng: np.random.Generator) -> NDArray[np.int64]:
    """Random tables with the same margins, as if the senders' states were permuted among the
    transitions. Drawing the cells directly costs the same for a recording of any length."""
    shuffled = np.empty((_PERMUTATIONS, *tables.shape), np.int64)
    pool = np.tile(tables.sum(axis=1), (_PERMUTATIONS, 1, 1))
    for row in range(tables.shape[1]):
        wanted, others = tables[:, row].sum(axis=1), pool.sum(axis=2)
        for column in range(tables.shape[2]):
            others = others - pool[..., column]
            drawn = shuffled[..., row, column] = rng.hypergeometric(
                pool[..., column], others, wanted
            )
            pool[..., column] -= drawn
            wanted = wanted - drawn
    return shuffled
