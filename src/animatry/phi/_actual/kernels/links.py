"""What is read from a table of α: the links, their sums over parts, and each unit's share."""

import numpy as np

from animatry.lanes.cache import kernel
from animatry.phi._actual.kernels import TIE
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.masks import bit_count


@kernel
def winners(alphas: Floats, reach: Ints) -> tuple[Floats, Ints]:
    """Each occurrence's α, or 0, and a row with the occurrence for each of its minimal purviews."""
    strengths, found, count = np.zeros(len(alphas)), np.empty((alphas.size >> 1, 2), np.int64), 0
    for occurrence in range(1, len(alphas)):
        row, within, most = alphas[occurrence], reach[occurrence], 0.0
        purview = within
        while purview:
            most = max(most, row[purview])
            purview = (purview - 1) & within
        if most <= TIE:
            continue
        strengths[occurrence], first = most, count
        while purview != within:
            purview = (purview - within) & within  # A set comes after its subsets.
            minimal, other = row[purview] >= most - TIE, first
            while minimal and other < count:
                minimal, other = found[other, 1] & ~purview != 0, other + 1
            if minimal:
                found[count, 0], found[count, 1] = occurrence, purview
                count += 1
    return strengths, found[:count].copy()


@kernel
def accumulate(alphas: Floats) -> None:
    """Turn each entry into Σα of the account that lies within its occurrence and its purview."""
    rows, columns = alphas.shape
    for row in alphas:
        for purview in range(columns):
            most, units = row[purview] if row[purview] > TIE else 0.0, purview
            while units:
                most = max(most, row[purview ^ (units & -units)])
                units &= units - 1
            row[purview] = most
    unit = 1
    while unit < rows:
        for occurrence in range(rows):
            if occurrence & unit:
                for purview in range(columns):
                    alphas[occurrence, purview] += alphas[occurrence ^ unit, purview]
        unit *= 2


@kernel
def shares(alphas: Floats, strengths: Floats, found: Ints, units: int) -> Floats:
    """(2, units) the links' α, divided within each purview equally and by Shapley's rule."""
    divided, tied = np.zeros((2, units)), np.zeros(len(alphas))
    for link in range(len(found)):
        tied[found[link, 0]] += 1
    orders = np.ones(units)
    for link in range(len(found)):
        occurrence, purview = found[link, 0], found[link, 1]
        row, size = alphas[occurrence], bit_count(purview)
        # The chance that a unit comes just after a given set of so many, in a random order.
        orders[0] = 1 / size
        for earlier in range(1, size):
            orders[earlier] = orders[earlier - 1] * earlier / (size - earlier)
        for unit in range(units):
            if not purview >> unit & 1:
                continue
            others, before, gain = purview ^ 1 << unit, 0, 0.0
            while True:
                gain += orders[bit_count(before)] * (row[before | 1 << unit] - row[before])
                before = (before - others) & others
                if before == 0:
                    break
            divided[0, unit] += strengths[occurrence] / size / tied[occurrence]
            divided[1, unit] += gain / tied[occurrence]
    return divided
