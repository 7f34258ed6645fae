"""A system's cost, from small samples of its searches.

Systems of one size can differ thirty times over. The samples count steps and read no clock, so an
estimate is the same on every machine.
"""

import math

import numpy as np

from animatry.budget import Cost
from animatry.phi._iit4.candidate import losses
from animatry.phi._iit4.costs import (
    StructureWork,
    SystemWork,
    entries,
    structure_cost,
    system_cost,
    typical_cost,
)
from animatry.phi._iit4.information import tabulate
from animatry.phi._iit4.mechanisms import find_winners
from animatry.phi._iit4.partitions import lossless_split, minimum_cut, steps_a_subset
from animatry.phi._iit4.sets import CAUSE, EFFECT
from animatry.phi._iit4.sides import Sides, sides
from animatry.phi._iit4.whole import specify_system
from animatry.phi._iit4.winners import agreeing
from animatry.phi._subsets import Floats
from animatry.phi.quantities import IIT4_STRUCTURE, Quantity
from animatry.phi.substrate import System, UnreachableState

_TRIED = 3  # The tied states of a side, or the mechanisms of a size.
_HEARD_SETS = 8
# So that a probe takes no more than a second or two.
_MOST_CELLS, _MOST_ENTRIES = 1 << 25, 3**10


def probed_cost(system: System, quantity: Quantity) -> Cost:
    levels, network = system.levels(system.nodes), len(system.tpm) * len(system.state)
    if network > _MOST_CELLS:
        return typical_cost(levels, quantity, network)
    try:
        both = sides(system)
    except UnreachableState:
        return Cost(6e-5 + 1e-8 * network, 16 * network)
    total = system_cost(levels, network, _system_work(both))
    return total + probed_structure_cost(both) if quantity is IIT4_STRUCTURE else total


def probed_structure_cost(both: Sides) -> Cost:
    """A large system is judged by its first units, with the others averaged out."""
    levels = tuple(both.sizes.tolist())
    n = sum(entries(levels[: last + 1]) <= _MOST_ENTRIES for last in range(len(levels)))
    if not n:
        return structure_cost(levels)
    states = math.prod(levels[:n])
    cause, effect = (
        np.ascontiguousarray(table[:, :n].reshape(-1, states, n, table.shape[2]).mean(axis=0))
        for table in (both.cause, both.effect)
    )
    part = Sides(cause, effect, both.sizes[:n], both.state % states)
    return structure_cost(levels, _structure_work(part))


def _system_work(both: Sides) -> SystemWork:
    found, rng = specify_system(*both), np.random.default_rng(0)
    tabled = searched = built = 0.0
    for side in (CAUSE, EFFECT) if found[:, 2].all() else ():
        rows = found[found[:, 0] == side]
        tried = rng.permutation(rows)[:_TRIED].tolist()
        full = [steps for row in tried if (steps := _search(losses(both, row), rng)) is not None]
        tabled += len(rows)
        searched += len(rows) * len(full) / len(tried)
        built += len(rows) * sum(full) / len(tried)
        if not full:
            break
    return SystemWork(len(found), tabled, searched, built)


def _search(loss: Floats, rng: np.random.Generator) -> float | None:
    """The mean `steps_a_subset` of the search, or None if it would end at once."""
    n = loss.shape[1] - 1
    phi, size, _ = lossless_split(loss) or minimum_cut(loss, 0, 2)
    if not phi:
        return None
    # A unit doubles the subsets if it is not heard, so that is where two thirds of the work lies.
    heard = (rng.random((_HEARD_SETS, n)) < 1 / 3) @ (1 << np.arange(n))
    return float(np.mean([steps_a_subset(loss, each, phi / size) for each in heard.tolist()]))


def _structure_work(both: Sides) -> StructureWork:
    n, found, tables = len(both.sizes), specify_system(*both), tabulate(*both)
    states = [{int(state) for state in found[found[:, 0] == side, 1]} for side in (CAUSE, EFFECT)]
    wanted, rng = agreeing(tables.start, both.sizes, states), np.random.default_rng(0)
    phis, out = np.zeros((2, 1 << n)), np.empty((np.count_nonzero(wanted), 4), np.int64)
    with_cause = steps = 0.0
    for size in range(1, n + 1):
        mechanisms = np.flatnonzero(np.bitwise_count(np.arange(1 << n)) == size)
        tried = rng.permutation(mechanisms)[:_TRIED].tolist()
        weight = math.comb(n, size) / len(tried)
        for mechanism in tried:
            steps += weight * find_winners(mechanism, mechanism + 1, tables, wanted, phis, out)[1]
            with_cause += weight * bool(phis[CAUSE, mechanism])
    return StructureWork(with_cause / (1 << n), steps / (n * 6**n))
