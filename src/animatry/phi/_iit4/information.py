"""The states that a mechanism specifies of each purview: those of most intrinsic information."""

import math
from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._iit4.sets import (
    average_out,
    highest,
    locate,
    multiply_in,
    slack,
    starts,
    total_of,
)
from animatry.phi._iit4.whole import inputs
from animatry.phi._subsets import EMPTY, Floats, Ints
from animatry.phi._subsets.masks import bit_count, lowest

_LOG2_E = 1.4426950408889636  # Rounded up.


class Tables(NamedTuple):
    """Each unit's probabilities, averaged over every set of absent inputs. A *column* is a unit
    with a value, numbered unit·(the most values of any unit) + value."""

    sizes: Ints
    start: Ints
    present: Ints  # (set,) the entry of its present state
    cause_inputs: Ints  # (unit,) the set on which its row of `cause` depends
    effect_inputs: Ints
    cause: Floats  # (unit, entry) P(its present value | the past state of a set)
    effect: Floats  # (column, entry) P(that value next | the state of a set)
    log_cause: Floats  # (entry, unit)
    log_effect: Floats  # (set, column) with the set in its present state


class SpecifiedStates(NamedTuple):
    """A list of the specified states of purviews, the largest purview first."""

    purview: Ints
    entry: Ints
    selectivity: Floats
    information: Floats


def tabulate(cause: Floats, effect: Floats, sizes: Ints, state: int) -> Tables:
    """The arguments are those of `specify_system`."""
    start = starts(tuple(sizes.tolist()))
    present = locate(start, sizes, state)
    causes, effects = _averages(cause, sizes, start), _averages(effect, sizes, start)
    with np.errstate(divide="ignore"):
        logs = np.log2(causes.T, order="C"), np.log2(effects.T[present], order="C")
    heard = inputs(cause, sizes), inputs(effect, sizes)
    return Tables(sizes, start, present, *heard, causes, effects, *logs)


@kernel
def _averages(chances: Floats, sizes: Ints, start: Ints) -> Floats:
    states, n, values = chances.shape
    tables = np.empty((n * values, start[-1]))
    for unit in range(n):
        for value in range(values):
            table = tables[unit * values + value]
            for state in range(states):
                table[start[-2] + state] = chances[state, unit, value]
            average_out(table, start, sizes)
    return tables


@lean_helper
def specify_causes(tables: Tables, mechanism: int, forward: Floats, out: SpecifiedStates) -> int:
    """Fill `out` and return its length. `forward` is scratch for a table."""
    start = tables.start
    for entry in range(len(forward)):
        forward[entry] = 1.0
    while mechanism:
        factor = tables.cause[lowest(mechanism)]
        mechanism &= mechanism - 1
        for entry in range(len(forward)):
            forward[entry] *= factor[entry]
    length = 0
    for purview in range(len(start) - 2, 0, -1):
        chances = forward[start[purview] : start[purview + 1]]
        total, likeliest = total_of(chances), 0.0
        for state in range(len(chances)):
            likeliest = chances[state] if chances[state] > likeliest else likeliest
        most = likeliest / total * math.log2(likeliest / total * len(chances))
        # Information rises faster than selectivity, so only states this near the top can tie.
        near = likeliest - slack(most) * total
        for state in range(len(chances)):
            if chances[state] >= near:
                share = chances[state] / total
                top = chances[state] == likeliest
                if top or share * math.log2(share * len(chances)) >= most - slack(most):
                    out.purview[length], out.entry[length] = purview, start[purview] + state
                    out.selectivity[length] = share
                    length += 1
    return length


@lean_helper
def _spread(tables: Tables, entry: int, first: int, stop: int, out: Floats) -> int:
    """The joint distribution of these units after one state of a set. Returns its length."""
    values = len(tables.effect) // len(tables.sizes)
    out[0], states = 1.0, 1
    for unit in range(first, stop):
        chances = tables.effect[unit * values : unit * values + tables.sizes[unit], entry]
        multiply_in(out, states, chances, out)
        states *= tables.sizes[unit]
    return states


@lean_helper
def _effect_tables(tables: Tables, mechanism: int, forward: Floats, baseline: Floats) -> None:
    """The probability of each entry after the mechanism's present state, and its baseline summed
    over the mechanism's states and averaged over the absent units."""
    start, sizes = tables.start, tables.sizes
    n, joint = len(sizes), baseline[start[-2] :]
    for future in range(len(joint)):
        joint[future] = 0.0
    for entry in range(start[mechanism], start[mechanism + 1]):
        # The joint distribution is an outer product of two short ones, which borrow `forward`.
        early = _spread(tables, entry, EMPTY, n - n // 3, forward)
        for late in range(_spread(tables, entry, n - n // 3, n, forward[early:])):
            chance, part = forward[early + late], joint[late * early :]
            for future in range(early):
                part[future] += forward[future] * chance
    average_out(baseline, start, sizes)

    values, present = len(tables.effect) // n, tables.present[mechanism]
    forward[0] = 1.0
    for purview in range(1, len(start) - 1):
        others = purview ^ highest(purview)
        unit = bit_count((purview ^ others) - 1)
        chances = tables.effect[unit * values : unit * values + sizes[unit], present]
        states = start[others + 1] - start[others]
        multiply_in(forward[start[others] :], states, chances, forward[start[purview] :])


@lean_helper
def specify_effects(
    tables: Tables, mechanism: int, forward: Floats, baseline: Floats, out: SpecifiedStates
) -> int:
    """Fill `out` and return its length. `forward` and `baseline` are scratch for tables."""
    _effect_tables(tables, mechanism, forward, baseline)
    start = tables.start
    weight = (start[-1] - start[-2]) / (start[mechanism + 1] - start[mechanism])
    length = 0
    for purview in range(len(start) - 2, 0, -1):
        chances, baselines = (
            forward[start[purview] : start[purview + 1]],
            baseline[start[purview] :],
        )
        scale, most, stop = weight / len(chances), 0.0, length
        bar = -2 * slack(most)
        for state in range(len(chances)):
            chance, base = chances[state], baselines[state] * scale
            # As log x ≤ x − 1, few states need a logarithm.
            if chance and chance * (chance - base) * _LOG2_E >= bar * base:
                information = chance * math.log2(chance / base)
                if information >= bar:
                    out.entry[stop], out.selectivity[stop] = start[purview] + state, chance
                    out.information[stop] = information
                    stop += 1
                    most = max(most, information)
                    bar = most - 2 * slack(most)
        for place in range(length, stop):
            if out.information[place] >= most - slack(most):
                out.purview[length], out.entry[length] = purview, out.entry[place]
                out.selectivity[length] = out.selectivity[place]
                length += 1
    return length
