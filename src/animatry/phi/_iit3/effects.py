"""Core effects. Effect repertoires are products, so their distances are sums over units."""

import numpy as np

from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.emd import millionths
from animatry.phi._iit3.vectors import WIDTH, keep, lesser, load, splat, total
from animatry.phi._iit3.workspace import Work, spend
from animatry.phi._subsets import Record
from animatry.phi._subsets.masks import lowest


@deferred_helper
def effect_change(work: Work, mechanism: int, unit: int) -> float:
    """How far the mechanism moves the unit's chance of being on."""
    return float(abs(work.effect[work.sets[mechanism].part, unit] - work.effect[0, unit]))


@deferred_helper
def effect_phi(work: Work, mechanism: int, purview: int) -> int:
    """φ over one purview: the best partition either cuts one purview unit off, or splits the
    mechanism in two and gives each purview unit to the half that predicts it better."""
    effect, sets, least, rest = work.effect, work.sets, np.inf, purview
    while rest:
        least = min(least, effect_change(work, mechanism, lowest(rest)))
        rest &= rest - 1
    padded, others, steps = effect.shape[1], mechanism & mechanism - 1, 4
    half, own = others, sets[mechanism].part * padded
    while half and least > 4e-7:
        first, second = sets[half].part * padded, sets[mechanism ^ half].part * padded
        distance = splat(0.0)
        for unit in range(0, padded, WIDTH):
            whole = load(effect, own + unit)
            a, b = abs(whole - load(effect, first + unit)), abs(whole - load(effect, second + unit))
            distance = distance + keep(lesser(a, b), purview >> unit)
        least = min(least, total(distance))
        half = (half - 1) & others
        steps += 1
    spend(work, steps * (padded - 5))  # Beyond one vector, the table is out of the nearest cache.
    return millionths(least)


@deferred_helper
def core_effect(work: Work, mechanism: int, concept: Record) -> None:
    """Find the largest purview of greatest φ.

    Splitting the mechanism costs more as the purview grows, so only purviews made of the most
    affected units can win.
    """
    concept.effect_phi, concept.effect, concept.effect_reach = 0, 0, 0.0
    n, purview, reach = len(work.live), 0, 0.0
    for _ in range(n):
        most, chosen = -1.0, 0
        for unit in range(n):
            change = effect_change(work, mechanism, unit)
            if change > most and not purview >> unit & 1:
                most, chosen = change, unit
        if millionths(most) < max(concept.effect_phi, 1):
            return
        purview, reach = purview | 1 << chosen, reach + most
        phi = effect_phi(work, mechanism, purview)
        if phi >= concept.effect_phi:
            concept.effect_phi, concept.effect, concept.effect_reach = phi, purview, reach
