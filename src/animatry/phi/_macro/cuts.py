"""The least of the micro cuts of many grains. A grain's cuts can be tried a few at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.lanes.cache import helper, kernel, lean_helper
from animatry.phi._iit3.comparison import Comparison, compare, hold
from animatry.phi._macro.states import Table, reachable
from animatry.phi._macro.transitions import (
    Boxes,
    Groups,
    allocate,
    enclose,
    gather,
    independent,
    restrict,
    run_boxes,
    run_groups,
)
from animatry.phi._macro.trials import DEPENDENT, UNKNOWN, UNREACHABLE, UNREACHABLE_MICRO
from animatry.phi._subsets import EMPTY, Floats, Ints, Record

_REMEMBERED = 64


class _Setting(NamedTuple):
    """One grain, set up on its n micro units."""

    n: int
    box_count: int
    boxes: Boxes
    groups: Groups
    group: Table
    on: Table


class _Memory(NamedTuple):
    """The latest macro TPMs that its cuts gave."""

    tpms: Floats
    known: Ints  # (slot, 4) the macro units that send, those that receive, the distance, its slack


@kernel
def try_cuts(
    tpm: Floats,
    state: int,
    inputs: Ints,
    layouts: tuple[Table, Table, Table],
    factorise: bool,
    trials: NDArray[np.void],
    chosen: Ints,
    tries: int,
    floor: int,
    pair: Comparison,
    intact: Floats,
    distances: Ints,
) -> None:
    """Take the `chosen` trials, all of one number of macro units, up to `tries` cuts further.

    A trial stops once its least distance is below `floor`. `intact` is left with the macro TPM of
    the last. If `distances` is not empty, it gets the exact distance of each cut that is tried.
    """
    micro, boxes, groups = allocate(len(inputs))
    weights, order = np.empty(len(tpm)), np.empty(len(tpm), np.int64)
    memory = _Memory(np.empty((_REMEMBERED, *intact.shape)), np.empty((_REMEMBERED, 4), np.int64))
    nodes, n, own = 0, 0, 0
    for item in chosen:
        trial = trials[item]
        if trial.nodes != nodes:
            nodes = trial.nodes
            n, own = restrict(micro, tpm, state, inputs, nodes)
        if own < 0:
            trial.least, trial.turn = UNREACHABLE_MICRO, trial.stop
            continue
        row = trial.row
        output, group, on = layouts[0][row], layouts[1][row], layouts[2][row]
        count = enclose(boxes, micro, n, output)
        gather(groups, boxes, count, group, on, intact.shape[1])
        run_boxes(boxes, count, trial.steps, EMPTY)
        run_groups(groups, boxes, count, on, intact)
        outputs = 0
        for box in range(count):
            outputs |= (own >> boxes.seen[box, 0] & 1) << box
        trial.state = groups.state[outputs]
        if not (factorise or independent(groups, count, intact)):
            trial.least, trial.turn = DEPENDENT, trial.stop
        elif not reachable(intact, intact.shape[1], trial.state):
            trial.least, trial.turn = UNREACHABLE, trial.stop
        elif n == 1:
            trial.least = 0
        elif _rank(micro.influence, n, output, trial, tries, weights, order) or len(distances):
            if tries:
                setting = _Setting(n, count, boxes, groups, group, on)
                cuts = order[: min(trial.turn + tries, trial.stop)]
                _try(setting, trial, cuts, floor, pair, intact, memory, distances)
        else:
            trial.least, trial.cut, trial.turn = 0, order[0], trial.stop


@lean_helper
def _try(
    setting: _Setting,
    trial: Record,
    order: Ints,
    floor: int,
    pair: Comparison,
    intact: Floats,
    memory: _Memory,
    distances: Ints,
) -> None:
    n, count, boxes, groups, group, on = setting
    severed, known = memory
    concepts, intact_slack = hold(pair, intact, trial.state)
    if not concepts:
        trial.least, trial.turn = 0, trial.stop
        return
    distinct = 0
    while trial.turn < len(order) and trial.least >= floor:
        cut, senders, receivers = order[trial.turn], 0, 0
        trial.turn += 1
        for unit in range(n):
            senders |= (cut >> unit & 1) << group[unit]
            receivers |= (~cut >> unit & 1) << group[unit]

        # Many cuts of a sparse system give the same macro TPM.
        slot = distinct % _REMEMBERED
        run_boxes(boxes, count, trial.steps, cut)
        run_groups(groups, boxes, count, on, severed[slot])
        known[slot, 0], known[slot, 1] = senders, receivers
        earlier = _recall(severed, known, min(distinct, _REMEMBERED), slot)
        if earlier == slot:
            ceiling = UNKNOWN if len(distances) else trial.least + intact_slack
            found = compare(pair, severed[slot], trial.state, senders, receivers, ceiling)
            known[slot, 2], known[slot, 3] = found
            distinct += 1

        distance, slack = known[earlier, 2], known[earlier, 3] + intact_slack
        if len(distances):
            distances[cut] = distance
        if slack:
            trial.doubt = min(trial.doubt, distance - slack)
        if distance < trial.least or (distance == trial.least and cut < trial.cut):
            trial.least, trial.cut = distance, cut


@lean_helper
def _recall(severed: Floats, known: Ints, filled: int, slot: int) -> int:
    """Another slot with the same TPM and the same macro units on each side, or else this one."""
    for other in range(filled):
        if other == slot or known[other, 0] != known[slot, 0] or known[other, 1] != known[slot, 1]:
            continue
        same, state = True, 0
        while same and state < severed.shape[1]:
            for unit in range(severed.shape[2]):
                same &= severed[other, state, unit] == severed[slot, state, unit]
            state += 1
        if same:
            return other
    return slot


@helper
def _rank(
    influence: Floats,
    n: int,
    output: Table,
    trial: Record,
    tries: int,
    weights: Floats,
    order: Ints,
) -> bool:
    """List the cuts, starting with those that sever the least influence on the boxes' outputs.
    That is only a guess at the minimum, but a cut that severs none is sure to change nothing.
    Returns whether every cut severs some."""
    reach = np.zeros((3, n))  # A unit's influence on its output: at one step, the next, and any.
    for unit in range(n):
        reach[0, unit] = reach[2, unit] = output[unit] == unit
    for _ in range(trial.steps - 1):
        for unit in range(n):
            total = 0.0
            for other in range(n):
                total += influence[unit, other] * reach[0, other] * (output[unit] == output[other])
            reach[1, unit] = min(max(total, 1e-30), 1.0) if total else 0.0
        for unit in range(n):
            reach[0, unit] = reach[1, unit]
            reach[2, unit] += reach[1, unit]

    cuts = (1 << n) - 2
    for place in range(cuts):
        order[place], weights[place] = place + 1, 0.0
    for sender in range(n):
        for receiver in range(n):
            inside, heard = output[sender] == output[receiver], output[sender] == sender
            weight = influence[sender, receiver] * (
                reach[2, receiver] if inside else reach[0, receiver] * heard
            )
            for place in range(cuts):
                weights[place] += weight * ((place + 1) >> sender & ~(place + 1) >> receiver & 1)
    for turn in range(min(4 * n, cuts, trial.turn + max(tries, 1))):
        lightest = turn
        for place in range(turn, cuts):
            if weights[place] < weights[lightest]:
                lightest = place
        order[turn], order[lightest] = order[lightest], order[turn]
        weights[turn], weights[lightest] = weights[lightest], weights[turn]
    return bool(weights[0] > 0)
