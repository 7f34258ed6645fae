"""Macro units straight from their definitions, with whole state-by-state matrices and every
sequence listed. It shares no code with the library, and is practical for up to five micro units.

A group is (units, counts), a box (units, output), and an intrinsic unit (units, steps, map,
mediators). States are tuples.
"""

from itertools import product
from math import prod

import numpy as np

from tests.phi import plain_iit3
from tests.phi.cases import states
from tests.phi.plain_iit3 import subsets, without


def number(bits):
    return sum(bit << place for place, bit in enumerate(bits))


def joint(tpm):
    futures = np.array(states(tpm.shape[1]))
    return np.where(futures, tpm[:, None], 1 - tpm[:, None]).prod(axis=2)


def marginals(matrix):
    return matrix @ np.array(states(len(matrix).bit_length() - 1))


def deafened(tpm, deaf):
    """The TPM with unit i averaged out of column j wherever `deaf(i, j)`."""
    tpm, rows = np.array(tpm, float), np.arange(len(tpm))
    for i, j in product(range(tpm.shape[1]), repeat=2):
        if deaf(i, j):
            tpm[:, j] = (tpm[:, j] + tpm[rows ^ 1 << i, j]) / 2
    return tpm


def merged(matrix, classes):
    member = np.equal.outer(classes, range(max(classes) + 1))
    return member.T @ matrix @ member / member.sum(axis=0)[:, None]


def effective_information(matrix):
    """The mean divergence of a row from the mean row."""
    mean = matrix.mean(axis=0)
    terms = (p * np.log2(p / q) for row in matrix for p, q in zip(row, mean, strict=True) if p)
    return sum(terms) / len(matrix)


def grouped(state, groups):
    return tuple(int(sum(state[unit] for unit in units) in on) for units, on in groups)


def group_matrix(matrix, groups):
    n = len(matrix).bit_length() - 1
    return merged(matrix, [number(grouped(state, groups)) for state in states(n)])


def macro_matrix(tpm, groups, boxes, steps):
    """`groups` name units by their place among the outputs."""
    box = {unit: output for units, output in boxes for unit in units}
    first = deafened(tpm, lambda i, j: box[i] not in (i, box[j]))
    later = deafened(tpm, lambda i, j: box[i] != box[j])
    whole = joint(first) @ np.linalg.matrix_power(joint(later), steps - 1)
    shown = marginals(group_matrix(whole, [((output,), (1,)) for _, output in boxes]))
    return group_matrix(joint(shown), groups)


def structure(tpm, state, allowed=lambda mechanism: True):
    """Each concept's φ, purviews, cause repertoire and effect marginals; and the null concept."""
    units = range(len(state))
    tied, null = plain_iit3.tied_concepts(tpm, state, set(product(units, units)))

    def point(phi, purviews, repertoires):
        on = [repertoires[1].take(1, axis=unit).sum() for unit in units]
        return phi, purviews, repertoires[0], np.array(on)

    concepts = next(plain_iit3.structures(tied))
    return {m: point(*c) for m, c in concepts.items() if allowed(m)}, point(0, ((), ()), null)


def distance(intact, intact_null, cut, cut_null):
    def apart(a, b):
        over = sorted({*a[1][1], *b[1][1]})
        return plain_iit3.emd(a[2], b[2]) + abs(a[3] - b[3])[over].sum()

    common = {
        mechanism
        for mechanism in intact.keys() & cut.keys()
        if intact[mechanism][:2] == cut[mechanism][:2]
        and apart(intact[mechanism], cut[mechanism]) < 1e-12
    }
    before, after = ([c for m, c in each.items() if m not in common] for each in (intact, cut))
    cost = [[*(apart(a, b) for b in after), apart(a, intact_null)] for a in before]
    cost.append([*(apart(b, cut_null) for b in after), 0])
    supply, demand = ([concept[0] for concept in each] for each in (before, after))
    lost = sum(supply) - sum(demand)
    least = plain_iit3.transport([*supply, max(-lost, 0)], [*demand, max(lost, 0)], cost)
    return plain_iit3.r6(least)


def macro(tpm, state, groups, boxes, steps):
    """The macro TPM, and each micro cut's distance by the mask of its senders."""
    now = grouped([state[output] for _, output in boxes], groups)
    inside = [{unit for box in members for unit in boxes[box][0]} for members, _ in groups]
    intact_tpm = marginals(macro_matrix(tpm, groups, boxes, steps))
    intact, distances = structure(intact_tpm, now), []
    for sends in states(len(state))[1:-1]:

        def allowed(mechanism, sends=sends):
            sides = {sends[unit] for member in mechanism for unit in inside[member]}
            return mechanism in intact[0] or len(sides) == 2

        severed = deafened(tpm, lambda i, j, sends=sends: sends[i] and not sends[j])
        cut = structure(marginals(macro_matrix(severed, groups, boxes, steps)), now, allowed)
        distances.append(distance(*intact, *cut))
    return intact_tpm, distances


def partitions(units):
    if not units:
        yield ()
    for others in subsets(units[1:]) if units else ():
        yield from (((units[0], *others), *rest) for rest in partitions(without(units[1:], others)))


def coarse(units, choices):
    """Every partition but that into single units, with each choice for each of its blocks."""
    for blocks in partitions(units):
        if len(units) == 1 or len(blocks) < len(units):
            yield from product(*([(block, c) for c in choices(block)] for block in blocks))


def groupings(units):
    return coarse(units, lambda block: subsets(range(1, len(block) + 1), 1))


def boxings(units):
    return coarse(units, lambda block: block)


def intrinsic(tpm, history, macro_units):
    """The macro state, and the TPMs of causes and of effects."""
    every = states(tpm.shape[1])
    inside = {unit for units, *_ in macro_units for unit in units}
    circle = {w: units + ws for units, _, _, ws in macro_units for w in ws}

    def value(macro_unit, sequence):
        units, _, table, _ = macro_unit
        return table[number([state[unit] for state in sequence for unit in units])]

    def background(state):
        return [on for unit, on in enumerate(state) if unit not in inside]

    def share(macro_unit, on, end):
        sequences = [s for s in product(every, repeat=macro_unit[1]) if value(macro_unit, s) == on]
        return np.mean([all(s[-1][u] == end[u] for u in macro_unit[0]) for s in sequences])

    shares = [{(on, s): share(u, on, s) for on in (0, 1) for s in every} for u in macro_units]
    starts = np.array(
        [
            [prod(table[on, s] for table, on in zip(shares, a, strict=True)) for s in every]
            for a in states(len(macro_units))
        ]
    )
    causes, effects = [], []
    for macro_unit in macro_units:
        units, steps, _, _ = macro_unit
        step = joint(deafened(tpm, lambda i, j, u=units: j not in u and i not in circle.get(j, ())))
        on = np.zeros(len(every))
        for start, *path in product(range(len(every)), repeat=steps + 1):
            if value(macro_unit, [every[each] for each in path]):
                on[start] += step[[start, *path[:-1]], path].prod()
        explains = joint(tpm)[:, number(history[-steps])]
        alike = np.array([[background(a) == background(b) for b in every] for a in every])
        causes.append(starts @ (on * (alike @ explains) / explains.sum()))
        effects.append(starts @ (on * alike[number(history[-1])]))
    now = tuple(value(each, history[-each[1] :]) for each in macro_units)
    return now, np.transpose(causes), np.transpose(effects)


def intrinsic_search(n, phi_s):
    """The admissible sets, each candidate's value, and the complexes. A system is a tuple of
    (units, map), and `phi_s` gives its value, or None if it is unreachable."""

    def systems(pool, free):
        yield ()
        for place, (units, table) in enumerate(pool):
            if set(units) <= set(free):
                rests = systems(pool[place + 1 :], without(free, units))
                yield from (tuple(sorted([(units, table), *rest])) for rest in rests)

    def values(pool, free):
        found = {each: phi_s(each) for each in systems(pool, free) if each}
        return {each: value for each, value in found.items() if value is not None}

    everyone, admissible = tuple(range(n)), []
    pool = [((unit,), (0, 1)) for unit in everyone]
    for units in (each for each in subsets(everyone, 2) if len(each) <= 4):
        rivals = values(pool, units)
        own = rivals.pop(tuple(((unit,), (0, 1)) for unit in units), 0)
        if own > max([0, *rivals.values()]) + 1e-13:
            admissible.append(units)
            places, rows = range(len(units)), states(len(units))
            counts = {tuple(int(sum(s) - 1 in on) for s in rows) for on in subsets(places, 1)}
            alls = {tuple(int(all(s[p] for p in on)) for s in rows) for on in subsets(places, 1)}
            pool += [(units, table) for table in counts | alls]
    found = values(pool, everyone)
    uses = {each: {unit for units, _ in each for unit in units} for each in found}
    complexes = [
        each
        for each, value in found.items()
        if value > 0
        and all(value > found[r] + 1e-13 for r in found if r != each and uses[r] & uses[each])
    ]
    return admissible, found, complexes
