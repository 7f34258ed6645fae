"""The TPM of macro units, intact or under a micro cut.

Boxes evolve independently once started, and a group's chance of being on comes from its own
members' columns, so no table has more than a row for each micro state. A system without boxes has
a box for each unit, and one without groups a group for each box.
"""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import helper, lean_helper
from animatry.phi._macro.states import Table, extend, fold, multiply_out, reachable
from animatry.phi._macro.trials import INDEPENDENT
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.masks import bit_count


class Micro(NamedTuple):
    """Some units of a network, with the rest held in their state."""

    columns: Floats  # (unit, state) P(it is on next), with omitted inputs averaged out
    influence: Floats  # (sender, receiver) the mean change that the sender makes
    rows: Ints  # (state,) scratch


class Boxes(NamedTuple):
    """A box sees its own members as the low bits of a state, and other outputs as the high."""

    size: Ints  # (box,)
    seen: Ints  # (box, bit) the micro unit
    outputs: Ints  # (box, state as it sees it) the state of all the outputs
    intact: Floats  # (unit, state as its box sees it) P(it is on next)
    severed: Floats  # (member, state) the same under the cut, for one box
    alone: Floats  # (member, state of the members) the same when the box hears only noise
    values: Floats  # (3, state) scratch
    columns: Floats  # (box, state of the outputs) P(its output is on after the steps)


class Groups(NamedTuple):
    members: Ints  # (group,) the mask of its boxes
    state: Ints  # (state of the outputs,) the macro state
    weight: Floats  # (macro state,) how many states of the outputs give it
    chance: Floats  # (group, state of the outputs) P(it is on next)
    ladder: Floats  # (count, state of the outputs) scratch


@helper
def allocate(n: int) -> tuple[Micro, Boxes, Groups]:
    states = 1 << n
    tables = np.empty((7, max(n + 1, 3), states))
    size, seen = np.empty(n, np.int64), np.empty((n, n), np.int64)
    outputs, boxed = np.empty((n, states), np.int64), np.empty((n, states))
    members, macro = np.empty(n, np.int64), np.empty(states, np.int64)
    return (
        Micro(tables[0], np.empty((n, n)), np.empty(states, np.int64)),
        Boxes(size, seen, outputs, tables[1], tables[2], tables[3], tables[4], boxed),
        Groups(members, macro, np.empty(states), tables[5], tables[6]),
    )


@lean_helper
def restrict(micro: Micro, tpm: Floats, state: int, inputs: Ints, nodes: int) -> tuple[int, int]:
    """Take the units in the mask `nodes`. Returns their number, and their own state, or -1 if
    that is unreachable. `inputs` has the mask of the units that feed each."""
    columns, influence, rows = micro
    rows[0], n, own = state & ~nodes, 0, 0
    for unit in range(len(inputs)):
        if nodes >> unit & 1:
            extend(rows, n, 1 << unit)
            own |= (state >> unit & 1) << n
            n += 1
    receiver = 0
    for unit in range(len(inputs)):
        if nodes >> unit & 1:
            for past in range(1 << n):
                columns[receiver, past] = tpm[rows[past], unit]
            receiver += 1
    if not reachable(columns.T, n, own):
        return n, -1
    receiver = 0
    for unit in range(len(inputs)):
        if nodes >> unit & 1:
            column = columns[receiver]
            for sender in range(n):
                if not inputs[unit] & (rows[1 << sender] ^ rows[0]):
                    _average_out(column, n, sender)
            for sender in range(n):
                change = 0.0
                for past in range(1 << n):
                    change += abs(column[past] - column[past ^ 1 << sender])
                influence[sender, receiver] = change / (1 << n)
            receiver += 1
    return n, own


@lean_helper
def enclose(boxes: Boxes, micro: Micro, n: int, output: Table) -> int:
    """Put the n units in boxes, where they cannot hear what others hide. Returns how many."""
    count, index = 0, micro.rows
    for own in range(n):
        if output[own] != own:
            continue
        seen, size = boxes.seen[count], 1
        seen[0] = own
        for unit in range(n):
            if output[unit] == own and unit != own:
                seen[size] = unit
                size += 1
        bits = size
        for unit in range(n):
            if output[unit] == unit and unit != own:
                seen[bits] = unit
                bits += 1

        index[0] = boxes.outputs[count, 0] = 0
        for unit in range(n):
            place = 0
            for bit in range(bits):
                place |= (seen[bit] == unit) << bit
            extend(index, unit, place)
        for bit in range(bits):
            rank = 0
            for unit in range(seen[bit]):
                rank += output[unit] == unit
            extend(boxes.outputs[count], bit, (bit == 0 or bit >= size) << rank)
        for member in range(size):
            unit = seen[member]
            _average(micro.columns[unit], n, index, boxes.intact[unit], bits)
        boxes.size[count] = size
        count += 1
    return count


@lean_helper
def run_boxes(boxes: Boxes, count: int, steps: int, cut: int) -> None:
    """Find `boxes.columns`, when the units in the mask `cut` send nothing to the others."""
    severed, alone = boxes.severed, boxes.alone
    for box in range(count):
        size, seen = boxes.size[box], boxes.seen[box]
        bits = size + count - 1
        for member in range(size if steps > 1 else 1):
            column, intact = severed[member], boxes.intact[seen[member]]
            for past in range(1 << bits):
                column[past] = intact[past]
            for bit in range(0 if cut >> seen[member] & 1 else bits):
                if cut >> seen[bit] & 1:
                    _average_out(column, bits, bit)
        if steps == 1:
            _average(severed[0], bits, boxes.outputs[box], boxes.columns[box], count)
            continue

        for member in range(size):
            for past in range(1 << size):
                total = 0.0
                for others in range(1 << count - 1):
                    total += severed[member, past | others << size]
                alone[member, past] = total / (1 << count - 1)
        # Pull the chance that the output ends up on back, a step at a time, to the start.
        later, earlier, scratch = boxes.values[0], boxes.values[1], boxes.values[2]
        for past in range(1 << size):
            later[past] = alone[0, past]
        for _ in range(steps - 2):
            for past in range(1 << size):
                earlier[past] = _expect(later, size, alone, past, scratch)
            later, earlier = earlier, later
        for past in range(1 << bits):
            earlier[past] = _expect(later, size, severed, past, scratch)
        _average(earlier, bits, boxes.outputs[box], boxes.columns[box], count)


@lean_helper
def gather(groups: Groups, boxes: Boxes, count: int, group: Table, on: Table, m: int) -> None:
    """Put the `count` boxes in m groups."""
    for unit in range(m):
        groups.members[unit] = 0
    for box in range(count):
        groups.members[group[boxes.seen[box, 0]]] |= 1 << box
    for state in range(1 << m):
        groups.weight[state] = 0.0
    for outputs in range(1 << count):
        state = 0
        for unit in range(m):
            state |= (on[unit] >> bit_count(outputs & groups.members[unit]) & 1) << unit
        groups.state[outputs] = state
        groups.weight[state] += 1.0


@lean_helper
def run_groups(groups: Groups, boxes: Boxes, count: int, on: Table, tpm: Floats) -> None:
    """Fill the macro units' state-by-node TPM from `boxes.columns`."""
    ladder, states = groups.ladder, 1 << count
    for unit in range(tpm.shape[1]):
        # `ladder[k]` is the chance of being on if k of the members not yet taken turn on.
        left = bit_count(groups.members[unit])
        for k in range(left + 1):
            for past in range(states):
                ladder[k, past] = on[unit] >> k & 1
        for box in range(count):
            if groups.members[unit] >> box & 1:
                for k in range(left):
                    low, high, chance = ladder[k], ladder[k + 1], boxes.columns[box]
                    for past in range(states):
                        low[past] += chance[past] * (high[past] - low[past])
                left -= 1
        for state in range(len(tpm)):
            tpm[state, unit] = 0.0
        for past in range(states):
            groups.chance[unit, past] = ladder[0, past]
            tpm[groups.state[past], unit] += ladder[0, past]
        for state in range(len(tpm)):
            tpm[state, unit] /= groups.weight[state]


@lean_helper
def independent(groups: Groups, count: int, tpm: Floats) -> bool:
    """Whether the marginals that `run_groups` found restore the groups' joint transitions."""
    m, joint, mixture = tpm.shape[1], groups.ladder[0], groups.ladder[1]
    if m == 1 or m == count:
        return True
    for state in range(1 << m):
        multiply_out(tpm[state], m, mixture)
        for past in range(1 << count):
            if groups.state[past] == state:
                multiply_out(groups.chance.T[past], m, joint)
                for future in range(1 << m):
                    mixture[future] -= joint[future] / groups.weight[state]
        for future in range(1 << m):
            if abs(mixture[future]) > INDEPENDENT:
                return False
    return True


@lean_helper
def _expect(values: Floats, n: int, columns: Floats, past: int, scratch: Floats) -> float:
    """The mean of a function of n independent units' next state, after the state `past`."""
    for unit in range(n - 1, -1, -1):
        fold(values, unit, columns[unit, past], scratch)
        values = scratch
    return float(values[0])


@lean_helper
def _average(column: Floats, n: int, index: Ints, out: Floats, kept: int) -> None:
    """Reduce a column over n units to one over the `kept` that `index` picks out of each state."""
    for state in range(1 << kept):
        out[state] = 0.0
    share = 1.0 / (1 << n - kept)
    for state in range(1 << n):
        out[index[state]] += share * column[state]


@lean_helper
def _average_out(column: Floats, n: int, unit: int) -> None:
    for half in range(1 << n - 1):
        off = half + (half & -(1 << unit))
        column[off] = column[off | 1 << unit] = 0.5 * (column[off] + column[off | 1 << unit])
