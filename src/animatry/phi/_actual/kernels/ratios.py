"""Cause and effect ratios ρ, for every occurrence and purview.

They are read from each target's *likelihoods*: its chance of doing what it did, over its chance
when nothing is known, with each of its inputs averaged out, as it was, or flipped. Those are the
digits 0, 1 and 2 of a number in base three. So with the sources `known`, of which some are
`flipped`, target j's entry is `start[j] + place[j, known] + place[j, flipped]`.
"""

import math

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.masks import lowest


@kernel
def connections(chances: Floats) -> tuple[Ints, Ints]:
    """The sources on which each set of targets depends, and the targets of each set of sources."""
    states, targets = chances.shape
    parents, children = np.zeros(1 << targets, np.int64), np.zeros(states, np.int64)
    for target in range(targets):
        source = 1
        while source < states:
            for state in range(states):
                if chances[state, target] != chances[state ^ source, target]:
                    parents[1 << target] |= source
                    children[source] |= 1 << target
                    break
            source *= 2
    for reach in parents, children:
        for units in range(1, len(reach)):
            reach[units] = reach[units & -units] | reach[units & (units - 1)]
    return parents, children


@kernel
def likelihoods(chances: Floats, state: int, parents: Ints) -> tuple[Floats, Ints, Ints]:
    """The likelihoods of all the targets end to end, with their `start` and `place`."""
    states, targets = chances.shape
    start, place = np.zeros(targets + 1, np.int64), np.zeros((targets, states), np.int64)
    for j in range(targets):
        source, size = 1, 1
        while source < states:
            digit = size if parents[1 << j] & source else 0
            for lower in range(source):
                place[j, source + lower] = place[j, lower] + digit
            source, size = 2 * source, size + 2 * digit
        start[j + 1] = start[j] + size

    found = np.empty(start[targets])
    for j in range(targets):
        own, inputs, flipped = found[start[j] : start[j + 1]], parents[1 << j], 0
        while True:
            own[place[j, inputs] + place[j, flipped]] = chances[state ^ flipped, j]
            flipped = (flipped - inputs) & inputs
            if flipped == 0:
                break
        _average(own, place[j], inputs)
    return found, start, place


@lean_helper
def _average(own: Floats, place: Ints, known: int) -> None:
    """Complete one target's likelihoods from those in which all its inputs are known."""
    while known:
        digit = place[known & -known]
        known &= known - 1
        flipped = 0
        while True:
            first = place[known] + place[flipped]
            for entry in range(first, first + digit):
                own[entry] = 0.5 * (own[entry + digit] + own[entry + 2 * digit])
            flipped = (flipped - known) & known
            if flipped == 0:
                break
    unconstrained = own[0]
    for entry in range(len(own)):
        own[entry] /= unconstrained


@kernel
def effect_ratios(
    found: Floats, start: Ints, place: Ints, reach: Ints, table: Floats, occurrences: Ints
) -> None:
    """Fill those rows. The targets are independent, so a purview's ratio is a sum over them."""
    for occurrence in occurrences:
        row, earlier = table[occurrence], 0
        for j in range(len(place)):
            if reach[occurrence] >> j & 1:
                ratio, others = math.log2(found[start[j] + place[j, occurrence]]), 0
                while True:
                    row[others | 1 << j] = row[others] + ratio
                    others = (others - earlier) & earlier
                    if others == 0:
                        break
                earlier |= 1 << j


@kernel
def cause_ratios(
    found: Floats, start: Ints, place: Ints, reach: Ints, table: Floats, purviews: Ints
) -> None:
    """Fill those columns, by Bayes' rule over the purview's states."""
    targets, states = place.shape
    factors, products = np.empty((targets, states)), np.empty((targets + 1, states))
    for state in range(states):
        products[0, state] = 1.0
    for purview in purviews:
        if purview and not purview & ~reach[-1]:
            count = _gather(found, start, place, purview, factors)
            _cause_column(factors, products, count, reach, table, purview)


@lean_helper
def _gather(found: Floats, start: Ints, place: Ints, purview: int, factors: Floats) -> int:
    """List each target's likelihood in each state of a purview, the actual first. Count them."""
    count = flipped = 0
    while True:
        for j in range(len(place)):
            factors[j, count] = found[start[j] + place[j, purview] + place[j, flipped]]
        count += 1
        flipped = (flipped - purview) & purview
        if flipped == 0:
            return count


@lean_helper
def _cause_column(
    factors: Floats, products: Floats, count: int, reach: Ints, table: Floats, purview: int
) -> None:
    """In ascending order, the latest occurrence that is one unit smaller is this one without its
    first unit. So one row of products for each size is enough."""
    size = 0
    for occurrence in range(1, len(table)):
        first = lowest(occurrence)
        size += 1 - first
        smaller, own, product = products[size - 1], factors[first], products[size]
        even = odd = 0.0
        for pair in range(count >> 1):
            one, other = (
                smaller[2 * pair] * own[2 * pair],
                smaller[2 * pair + 1] * own[2 * pair + 1],
            )
            product[2 * pair], product[2 * pair + 1] = one, other
            even, odd = even + one, odd + other
        if not purview & ~reach[occurrence]:
            table[occurrence, purview] = math.log2(product[0] / (even + odd) * count)
