"""IIT 3.0 straight from its definitions, by enumeration. It shares no code with the library.

Sets of units are sorted tuples. A repertoire has an axis for every unit, of length 1 outside its
purview. It is practical for up to four units.
"""

from decimal import Decimal
from functools import cache
from itertools import combinations, product

import numpy as np
from scipy.optimize import linprog


def r6(value):
    return float(Decimal(f"{value:.12f}").quantize(Decimal("1e-6")))


def subsets(units, least=0):
    return [c for size in range(least, len(units) + 1) for c in combinations(units, size)]


def without(units, removed):
    return tuple(unit for unit in units if unit not in removed)


@cache
def heights(k):
    """Every function on the k-cube that is 0 at the origin and changes by 1 along each edge."""
    found = [(0,)]
    for vertex in range(1, 2**k):
        below = [vertex ^ 1 << axis for axis in range(k) if vertex >> axis & 1]
        found = [
            (*h, level)
            for h in found
            for level in (h[below[0]] - 1, h[below[0]] + 1)
            if all(abs(level - h[other]) == 1 for other in below)
        ]
    return np.array(found, float)


def emd(p, q):
    surplus = (p - q).ravel()
    return (heights(surplus.size.bit_length() - 1) @ surplus).max()


def transport(supply, demand, cost):
    rows, columns = np.eye(len(supply)), np.eye(len(demand))
    sums = np.vstack([np.repeat(rows, len(demand), axis=1), np.tile(columns, len(supply))])
    return linprog(np.ravel(cost), A_eq=sums, b_eq=np.round(1e6 * np.r_[supply, demand])).fun / 1e6


def structure(tpm, state, edges):
    """Each concept's φ, purviews and repertoires over all units, and the null concept's."""
    units = tuple(range(len(state)))
    on = np.reshape(tpm, (2,) * len(units) + (-1,), order="F")

    def chance(j, given):
        absent = tuple(i for i in units if i not in given or (i, j) not in edges)
        return on[..., j].mean(axis=absent, keepdims=True)

    @cache
    def cause(mechanism, purview):
        weights = np.ones([2 if unit in purview else 1 for unit in units])
        for j in mechanism:
            weights = weights * (chance(j, purview) if state[j] else 1 - chance(j, purview))
        return weights / weights.sum()

    @cache
    def effect(mechanism, purview):
        joint = np.ones([1] * len(units))
        for j in purview:
            p = np.broadcast_to(chance(j, mechanism), on.shape[:-1])[state]
            joint = joint * np.reshape([1 - p, p], [2 if unit == j else 1 for unit in units])
        return joint

    def small_phi(side, mechanism, purview):
        whole = side(mechanism, purview)
        return r6(
            min(
                emd(whole, side(m, z) * side(without(mechanism, m), without(purview, z)))
                for m, z in product(subsets(mechanism[1:]), subsets(purview))
                if m or z
            )
        )

    def core(side, mechanism):
        scored = [(small_phi(side, mechanism, z), z) for z in subsets(units, 1)]
        phi, purview = max(scored, key=lambda pair: (pair[0], len(pair[1])))
        return phi, purview, side(mechanism, purview) * side((), without(units, purview))

    concepts = {}
    for mechanism in subsets(units, 1):
        phis, purviews, point = zip(core(cause, mechanism), core(effect, mechanism), strict=True)
        if min(phis):
            concepts[mechanism] = min(phis), purviews, point
    return concepts, (cause((), units), effect((), units))


def distance(intact, cut, null):
    ends = [[(phi, point) for phi, _, point in each.values()] for each in (intact, cut)]
    lost = sum(phi for phi, _ in ends[0]) - sum(phi for phi, _ in ends[1])
    sources, sinks = [*ends[0], (max(-lost, 0), null)], [*ends[1], (max(lost, 0), null)]
    cost = [[sum(map(emd, a, b)) for _, b in sinks] for _, a in sources]
    return r6(transport([mass for mass, _ in sources], [mass for mass, _ in sinks], cost))


def iit3(tpm, state):
    """The distance for each cut, by its senders, and the intact concepts."""
    units = tuple(range(len(state)))
    edges = set(product(units, units))
    intact, null = structure(tpm, state, edges)
    distances = {}
    for senders in subsets(units, 1)[:-1]:
        kept = edges - set(product(senders, without(units, senders)))
        distances[senders] = distance(intact, structure(tpm, state, kept)[0], null)
    return distances, intact
