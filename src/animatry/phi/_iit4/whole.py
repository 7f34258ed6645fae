"""The states that a whole system specifies, and what each unit loses of them when it is cut off.

`cause[r, j, 0]` is the probability of unit j's present value after state r, and `effect[r, j, v]`
that of its value v. Nothing here is larger than those, so φ_s reaches further than the structure.
"""

import math

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._iit4.sets import TOLERANCE, multiply_in, next_value, slack
from animatry.phi._subsets import Floats, Ints

# What is known of each state of the system, on each side.
INFORMATION, SELECTIVITY = 0, 1


@lean_helper
def _mean(values: Floats) -> float:
    """Adds in pairs, so that rounding hides no tie among many states. It spoils the values."""
    left = len(values)
    while left > 1:
        half = left >> 1
        left -= half
        upper = values[left:]
        for place in range(half):
            values[place] += upper[place]
    return float(values[0] / len(values))


@lean_helper
def _specify_causes(cause: Floats, out: Floats) -> None:
    states, n, _ = cause.shape
    information, selectivity = out[INFORMATION], out[SELECTIVITY]
    for past in range(states):
        forward = 1.0
        for unit in range(n):
            forward *= cause[past, unit, 0]
        information[past] = selectivity[past] = forward
    baseline = _mean(information)
    for past in range(states):
        ratio = selectivity[past] / baseline
        selectivity[past] = ratio / states
        information[past] = ratio / states * math.log2(ratio) if ratio else 0.0


@lean_helper
def _bound_effects(effect: Floats, sizes: Ints, state: int, out: Floats, scratch: Floats) -> int:
    """Set each state's selectivity, and a bound on its information. Returns the highest's state.

    The baseline is a mean of products. It is at least their geometric mean, which splits over
    the units, and at least the share of it that comes from the present state.
    """
    bound, forward = out[INFORMATION], out[SELECTIVITY]
    bound[0], forward[0], states = 0.0, 1.0, 1
    for unit in range(len(sizes)):
        multiply_in(forward, states, effect[state, unit, : sizes[unit]], forward)
        for value in range(sizes[unit] - 1, -1, -1):
            for past in range(len(scratch)):
                scratch[past] = math.log2(effect[state, unit, value] / effect[past, unit, value])
            gain = _mean(scratch)
            for future in range(states):
                bound[value * states + future] = bound[future] + gain
        states *= sizes[unit]
    best, ceiling = 0, math.log2(states)
    for future in range(states):
        # The comparison also turns away the NaN of a value that is impossible.
        bound[future] = forward[future] * (bound[future] if bound[future] < ceiling else ceiling)
        best = future if bound[future] > bound[best] else best
    return best


@lean_helper
def _specify_effects(effect: Floats, sizes: Ints, state: int, out: Floats, scratch: Floats) -> None:
    """A state that is sure not to be specified keeps its bound in place of its information."""
    information, forward = out[INFORMATION], out[SELECTIVITY]
    first = _bound_effects(effect, sizes, state, out, scratch)
    most = 0.0
    for turn in range(len(scratch)):
        future = (first + turn) % len(scratch)
        if information[future] < most - 2 * slack(most) or not information[future]:
            continue
        for past in range(len(scratch)):
            scratch[past] = 1.0
        rest = future
        for unit in range(len(sizes)):
            rest, value = next_value(rest, sizes[unit])
            for past in range(len(scratch)):
                scratch[past] *= effect[past, unit, value]
        information[future] = forward[future] * math.log2(forward[future] / _mean(scratch))
        most = max(most, information[future])


@kernel
def specify_system(cause: Floats, effect: Floats, sizes: Ints, state: int) -> Floats:
    """A row for each specified state: its side, its number, its information and its selectivity."""
    states = len(cause)
    known, scratch = np.empty((4, states)), np.empty(states)
    _specify_causes(cause, known[:2])
    _specify_effects(effect, sizes, state, known[2:], scratch)
    found, rows = np.empty((2 * states, 4)), 0
    for side in range(2):
        information, most = known[2 * side + INFORMATION], -np.inf
        for each in range(states):
            most = max(most, information[each])
        for each in range(states):
            if information[each] >= most - slack(most):
                found[rows, 0], found[rows, 1] = side, each
                found[rows, 2] = most if most > TOLERANCE else 0.0
                found[rows, 3] = known[2 * side + SELECTIVITY, each]
                rows += 1
    return found[:rows]


@kernel
def cut_losses(chances: Floats, sizes: Ints, past: int, future: int, selectivity: float) -> Floats:
    """`[K, j]` is the φ that unit j of K loses if it hears only K, and `[K, n]` is their sum.

    Args:
        chances: `cause` or `effect`.
        past, future: The states before and after. With `cause`, the one after is 0.
    """
    states, n, _ = chances.shape
    whole = (1 << n) - 1
    loss, column = np.empty((whole + 1, n + 1)), np.empty(states)
    for kept in range(whole + 1):
        loss[kept, n] = 0.0
    for unit in range(n):
        future, value = next_value(future, sizes[unit])
        for row in range(states):
            column[row] = chances[row, unit, value]
        _hear_or_not(column, sizes, past)
        for kept in range(whole + 1):
            if kept >> unit & 1 or n == 1:
                loss[kept, unit] = selectivity * math.log2(column[whole] / column[kept])
                loss[kept, n] += loss[kept, unit]
    return loss


@lean_helper
def _hear_or_not(column: Floats, sizes: Ints, past: int) -> None:
    """Turn a function of the past state into one of the set of units that are known to be as in
    `past`, with the others averaged out. Each unit's values in turn give way to those two cases."""
    states = len(column)
    for unit in range(len(sizes)):
        size, step = sizes[unit], 1 << unit
        past, known = next_value(past, size)
        states //= size
        for later in range(states):
            for earlier in range(step):
                source, total = later * size * step + earlier, 0.0
                for value in range(size):
                    total += column[source + value * step]
                column[later * 2 * step + step + earlier] = column[source + known * step]
                column[later * 2 * step + earlier] = total / size


@kernel
def inputs(chances: Floats, sizes: Ints) -> Ints:
    """For each unit, the set of units on which its part of `cause` or `effect` depends."""
    states, n, values = chances.shape
    heard = np.empty(n, np.int64)
    for unit in range(n):
        heard[unit], step = 0, 1
        for sender in range(n):
            differs, first = False, 0
            while first < states and not differs:
                for past in range(first, first + step * (sizes[sender] - 1)):
                    for value in range(values):
                        differs |= chances[past, unit, value] != chances[past + step, unit, value]
                first += step * sizes[sender]
            heard[unit] |= int(differs) << sender
            step *= sizes[sender]
    return heard
