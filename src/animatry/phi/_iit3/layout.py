"""Which sets of units a search has to consider. Connectivity alone rules out all the others."""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import helper, kernel
from animatry.phi._subsets import Bools, Ints
from animatry.phi._subsets.masks import bit_count, linked, union


class Layout(NamedTuple):
    """Sets of units are masks. Each list of them starts with the empty set."""

    inputs: Ints  # (unit,) those that feed it
    mechanisms: Ints  # Those that might be concepts, intact or under a cut.
    parts: Ints  # Their subsets, in ascending order.
    purviews: Ints  # The subsets of each one's inputs, likewise.
    axes: int  # The most units over which two cause repertoires are compared.
    table: int  # The states of all the purviews, counting at least eight for each.


@kernel
def lay_out(inputs: Ints, mechanisms: Ints) -> Layout:
    """For these `mechanisms`, or if there are none, for all that are in one piece on both sides."""
    n = len(inputs)
    outputs = np.zeros(n, np.int64)
    for unit in range(n):
        for sender in range(n):
            outputs[sender] |= (inputs[unit] >> sender & 1) << unit
    if not len(mechanisms):
        possible = np.zeros(1 << n, np.bool_)
        possible[0] = True
        for units in range(1, 1 << n):
            causes, effects = union(inputs, units), union(outputs, units)
            possible[units] = linked(inputs, units, causes) and linked(outputs, units, effects)
        mechanisms = _listed(possible)

    is_part, is_purview = np.zeros(1 << n, np.bool_), np.zeros(1 << n, np.bool_)
    widest, heard, table = 0, 0, 0
    for mechanism in mechanisms:
        causes = union(inputs, mechanism)
        is_part[mechanism] = is_purview[causes] = True
        widest, heard = max(widest, bit_count(causes)), heard | causes
    for units in range((1 << n) - 1, -1, -1):
        table += is_purview[units] * max(1 << bit_count(units), 8)
        for unit in range(n):
            is_part[units & ~(1 << unit)] |= is_part[units]
            is_purview[units & ~(1 << unit)] |= is_purview[units]
    axes = min(2 * widest, bit_count(heard))
    return Layout(inputs, mechanisms, _listed(is_part), _listed(is_purview), axes, table)


@helper
def _listed(chosen: Bools) -> Ints:
    count = 0
    for each in chosen:
        count += each
    found = np.empty(count, np.int64)
    for units in range(len(chosen) - 1, -1, -1):
        if chosen[units]:
            count -= 1
            found[count] = units
    return found
