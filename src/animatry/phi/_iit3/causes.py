"""Core causes: the greatest over purviews of the least over partitions, by branch and bound.

Every purview has an upper bound on its φ, and the one with the highest is looked at more closely.
"""

from typing import cast

import numpy as np

from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.emd import SOLVED, emd, millionths, plan_cost
from animatry.phi._iit3.pointers import add_to
from animatry.phi._iit3.repertoires import fetch, fill_bias, fill_factors, onward, vertices, weights
from animatry.phi._iit3.vectors import WIDTH, load, repeat, splat, store, total
from animatry.phi._iit3.workspace import ON_MARGINALS, Work, halted, spend
from animatry.phi._subsets import EMPTY, Floats, Record
from animatry.phi._subsets.masks import bit_count, linked, lowest, pack, union

ABOVE_ALL = cast(int, np.int64(1 << 30))
# What a trial's φ is: a bound from the intact system, from one partition, from the best of those
# that cut off a single unit; or exact.
_INHERITED, _GUESSED, _NARROWED, _EXACT = range(4)


@deferred_helper
def _misfit(bias: Floats, whole: int, first: int, second: int) -> float:
    """No partition is nearer than the summed change that it makes to the marginals."""
    padded = bias.shape[2]
    whole, first, second = whole * padded, first * padded, second * padded
    change = abs(load(bias, whole) - load(bias, first) - load(bias, second))
    for unit in range(WIDTH, padded, WIDTH):
        more = load(bias, whole + unit) - load(bias, first + unit) - load(bias, second + unit)
        change = change + abs(more)
    return float(total(change))


@deferred_helper
def _place(work: Work, mechanism: int, purview: int) -> int:
    row = work.sets[mechanism].part
    return int(row * len(work.purviews) + work.sets[purview & work.heard[row]].purview)


@deferred_helper
def take_whole(work: Work, mechanism: int, purview: int) -> None:
    """Put the repertoire over units that it hears in `work.whole`, to compare with partitions."""
    place, _, mean = fetch(work, mechanism, purview, EMPTY)
    scale = splat(1.0 / (mean * vertices(purview)))
    for state in range(0, vertices(purview), WIDTH):
        store(work.whole, state, load(work.kept, place + state) * scale)


@deferred_helper
def split(work: Work, mechanism: int, purview: int, m1: int, z1: int) -> float:
    """Put in `work.surplus` what the whole loses when the part (m1, z1) is cut off. Returns the
    mass that has to move, which is a lower bound on the distance."""
    whole, kept, surplus, states = work.whole, work.kept, work.surplus, vertices(purview)
    place1, over1, mean1 = fetch(work, m1, z1, EMPTY)
    place2, over2, mean2 = fetch(work, mechanism ^ m1, purview ^ z1, EMPTY + 1)
    axes1, axes2 = pack(over1, purview), pack(over2, purview)
    scale, moved = splat(1.0 / (mean1 * mean2 * states)), splat(0.0)
    for state in range(0, states, WIDTH):
        parts = repeat(load(kept, place1), axes1) * repeat(load(kept, place2), axes2)
        lost = load(whole, state) - parts * scale
        store(surplus, state, lost)
        moved = moved + abs(lost)
        place1 += onward(state, axes1)
        place2 += onward(state, axes2)
    return float(0.5 * total(moved))


@deferred_helper
def partition_phi(work: Work, mechanism: int, purview: int, m1: int, z1: int, ceiling: int) -> int:
    """The distance from `work.whole` to one of its partitions; or at least `ceiling`."""
    if split(work, mechanism, purview, m1, z1) >= (ceiling - 0.4) * 1e-6:
        return ceiling
    return millionths(emd(work, bit_count(purview), (ceiling - 0.4) * 1e-6))


@deferred_helper
def _guess(work: Work, mechanism: int, trial: Record, floor: float) -> None:
    """Bound φ by the one-unit part that changes the marginals least, roughly if below `floor`."""
    purview, least, m1, z1 = trial.purview, np.inf, 0, 0
    bias, whole = work.bias, _place(work, mechanism, purview)
    rest = mechanism
    while rest:
        bit = rest & -rest
        rest ^= bit
        bound = _misfit(bias, whole, EMPTY, _place(work, mechanism ^ bit, purview))
        if bound < least:
            least, m1 = bound, bit
    rest = purview
    while rest:
        bit = rest & -rest
        rest ^= bit
        bound = _misfit(bias, whole, EMPTY, _place(work, mechanism, purview ^ bit))
        if bound < least:
            least, m1, z1 = bound, 0, bit
    take_whole(work, mechanism, purview)
    split(work, mechanism, purview, m1, z1)
    trial.phi = min(trial.phi, millionths(plan_cost(work, bit_count(purview), floor)))
    trial.stage, trial.part_mechanism, trial.part_purview = _GUESSED, m1, z1


@deferred_helper
def _narrow(work: Work, mechanism: int, trial: Record, floor: int) -> None:
    """Bound φ by every one-unit part, which costs less than one exact distance."""
    purview, n, least = trial.purview, len(work.live), np.inf
    take_whole(work, mechanism, purview)
    rest = mechanism | purview << n
    while rest and trial.phi >= floor:
        bit = rest & -rest
        rest ^= bit
        m1, z1 = bit & mechanism, bit >> n
        if split(work, mechanism, purview, m1, z1) < least:
            bound = plan_cost(work, bit_count(purview), (floor - 0.6) * 1e-6)
            if bound < least:
                least, trial.part_mechanism, trial.part_purview = bound, m1, z1
                trial.phi = min(trial.phi, millionths(bound))
    trial.stage = _NARROWED


@deferred_helper
def least_partition(work: Work, mechanism: int, purview: int, m: int, z: int, floor: int) -> int:
    """φ, or else a bound below `floor`. The search starts from the part (m, z)."""
    bias, sets, stride = work.bias, work.sets, len(work.purviews)
    take_whole(work, mechanism, purview)
    least = partition_phi(work, mechanism, purview, m, z, ABOVE_ALL)
    whole, others = _place(work, mechanism, purview), mechanism & mechanism - 1
    if m & ~others:
        m, z = mechanism ^ m, purview ^ z
    m1 = 0
    while least >= floor:
        row1, row2, z1 = sets[m1].part, sets[mechanism ^ m1].part, purview
        heard1, heard2 = work.heard[row1], work.heard[row2]
        for _ in range((1 << bit_count(purview)) - (m1 == 0)):
            first = row1 * stride + sets[z1 & heard1].purview
            second = row2 * stride + sets[(purview ^ z1) & heard2].purview
            if _misfit(bias, whole, first, second) < (least - 0.4) * 1e-6 and (m1 != m or z1 != z):
                least = min(least, partition_phi(work, mechanism, purview, m1, z1, least))
                if least < floor:
                    break
            z1 = (z1 - 1) & purview
        spend(work, 2 << bit_count(purview))
        m1 = (m1 - others) & others
        if not m1:
            break
    return least


@deferred_helper
def _list_trials(work: Work, index: int) -> int:
    """Give a first bound to each purview that is in one piece with the mechanism. Counts them."""
    mechanism, cut, count, highest = work.mechanisms[index], work.status[0].cut, 0, 0
    purview = heard = union(work.live, mechanism)
    unheard = union(work.inputs, mechanism & ~cut) & cut
    common = heard  # A unit that the whole mechanism hears joins it to any purview.
    for unit in range(len(work.live)):
        common &= work.live[unit] | (mechanism >> unit & 1) - 1
    while purview:
        if purview & common or linked(work.live, mechanism, purview):
            trial, known = work.trials[count], 0
            count += 1
            if cut and not purview & unheard:
                known = work.known[index, work.sets[purview].purview]
            trial.purview, trial.phi = purview, abs(known) - 1 if known else ABOVE_ALL
            trial.stage = _EXACT if known > 0 else _INHERITED
            if not known:
                _guess(work, mechanism, trial, 0.7e-6 * highest)
            highest = max(highest, trial.phi)
        purview = (purview - 1) & heard
    spend(work, 10 << bit_count(heard))
    return count


@deferred_helper
def _precedes(purview: int, rival: int) -> bool:
    """The rule for ties: the larger purview, then the first in lexicographic order."""
    if bit_count(purview) != bit_count(rival):
        return bool(bit_count(purview) > bit_count(rival))
    return bool(purview >> lowest(purview ^ rival) & 1)


@deferred_helper
def core_cause(work: Work, index: int, concept: Record) -> None:
    """Find the purview of greatest φ. The intact system must have been searched before a cut."""
    mechanism, trials = work.mechanisms[index], work.trials
    before = work.status[0].spent
    fill_bias(work, mechanism)
    add_to(work.counters, ON_MARGINALS, work.status[0].spent - before)
    count, best = _list_trials(work, index), 0
    while True:
        chosen, highest = 0, 0
        for each in range(count):
            if trials[each].stage == _EXACT:
                best = max(best, trials[each].phi)
            elif trials[each].phi > highest:
                chosen, highest = each, trials[each].phi
        spend(work, count)
        trial, floor = trials[chosen], max(best, 1)
        if highest < floor or (count > 64 and halted(work)):
            break
        if trial.stage == _INHERITED:
            _guess(work, mechanism, trial, (floor - 0.6) * 1e-6)
        elif trial.stage == _GUESSED and bit_count(trial.purview) > SOLVED:
            _narrow(work, mechanism, trial, floor)
        else:
            m1, z1 = trial.part_mechanism, trial.part_purview
            trial.phi = least_partition(work, mechanism, trial.purview, m1, z1, floor)
            if trial.phi >= floor:
                trial.stage = _EXACT

    concept.cause_phi, concept.cause, concept.tied = best, 0, False
    for each in range(count):
        purview, phi = trials[each].purview, trials[each].phi
        exact = trials[each].stage == _EXACT
        if not work.status[0].cut:
            work.known[index, work.sets[purview].purview] = 1 + phi if exact else -1 - phi
        if exact and phi == best and bit_count(purview) >= bit_count(concept.cause):
            concept.tied = bit_count(purview) == bit_count(concept.cause)
            if _precedes(purview, concept.cause):
                concept.cause = purview


@deferred_helper
def _from_uniform(work: Work, mechanism: int, purview: int) -> None:
    surplus, states = work.surplus, vertices(purview)
    scale = splat(1.0 / (weights(work, mechanism, purview, surplus) * states))
    for state in range(0, states, WIDTH):
        store(surplus, state, load(surplus, state) * scale - splat(1.0 / states))


@deferred_helper
def cause_reach(work: Work, mechanism: int, purview: int) -> float:
    """The distance of a cause repertoire from the null concept's, which is uniform."""
    _from_uniform(work, mechanism, purview)
    return emd(work, bit_count(purview), np.inf)


@deferred_helper
def farthest_reach(work: Work, mechanism: int) -> float:
    """An upper bound on that, whichever purview turns out to be the core cause."""
    fill_factors(work)
    purview = heard = union(work.live, mechanism)
    most = 0.0
    while purview:
        if bit_count(purview) > 2 * most:
            _from_uniform(work, mechanism, purview)
            most = max(most, plan_cost(work, bit_count(purview), most))
        purview = (purview - 1) & heard
    return most
