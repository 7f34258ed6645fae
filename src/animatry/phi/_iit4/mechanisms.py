"""The purviews, and their states, over which each mechanism is most irreducible: its *winners*."""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel, lean_helper
from animatry.phi._iit4.information import SpecifiedStates, Tables, specify_causes, specify_effects
from animatry.phi._iit4.irreducibility import Ladder, irreducibility, new_ladder
from animatry.phi._iit4.sets import CAUSE, EFFECT, TOLERANCE, next_value, slack
from animatry.phi._subsets import Bools, Floats, Ints
from animatry.phi._subsets.masks import bit_count, lowest

SIDE, MECHANISM, PURVIEW, ENTRY = range(4)  # The columns of a list of winners.


class Scratch(NamedTuple):
    known: Floats  # (entry,) the φ already found for it, or −1
    values: Ints  # (unit,)
    columns: Ints  # (target,)
    sets: Ints  # (set of sources,) as a set of the system's units
    rows: Ints  # (set of sources,)


@lean_helper
def _inert(tables: Tables, side: int, mechanism: int) -> int:
    """The units that have no connection with the mechanism on this side."""
    n, linked = len(tables.sizes), 0
    for unit in range(n):
        if side == EFFECT:
            linked |= int(tables.effect_inputs[unit] & mechanism != 0) << unit
        elif mechanism >> unit & 1:
            linked |= tables.cause_inputs[unit]
    return ~linked


@lean_helper
def _decode(tables: Tables, purview: int, entry: int, inert: int, values: Ints) -> int:
    """Set the purview's values. Returns its entry with the inert units at 0: tied states that
    differ only in those have the same φ."""
    state, step = entry - tables.start[purview], 1
    while purview:
        unit = lowest(purview)
        purview &= purview - 1
        state, values[unit] = next_value(state, tables.sizes[unit])
        entry -= (inert >> unit & 1) * values[unit] * step
        step *= tables.sizes[unit]
    return entry


@lean_helper
def _list_rows(tables: Tables, sources: int, values: Ints, sets: Ints, rows: Ints) -> None:
    """List the subsets of the sources, and the entry of each at these values."""
    start, length = tables.start, 1
    sets[0] = rows[0] = 0
    for unit in range(len(values) - 1, -1, -1):
        if sources >> unit & 1:
            for place in range(length):
                state = (rows[place] - start[sets[place]]) * tables.sizes[unit] + values[unit]
                sets[length + place] = sets[place] | 1 << unit
                rows[length + place] = start[sets[length + place]] + state
            length *= 2


@lean_helper
def _phi(
    tables: Tables,
    side: int,
    mechanism: int,
    purview: int,
    entry: int,
    selectivity: float,
    floor: float,
    scratch: Scratch,
    ladder: Ladder,
) -> float:
    """φ over a purview in the state `scratch.values`, or 0 if it is below `floor`."""
    _, values, columns, sets, rows = scratch
    if side == CAUSE:
        logs, whole, sources, targets, stride = tables.log_cause, entry, purview, mechanism, 1
    else:
        logs, whole, sources, targets = tables.log_effect, mechanism, mechanism, purview
        stride = logs.shape[1] // len(values)
    gain, length = 0.0, 0
    while targets:
        unit = lowest(targets)
        targets &= targets - 1
        columns[length] = unit * stride + (values[unit] if side == EFFECT else 0)
        gain += logs[whole, columns[length]] - logs[0, columns[length]]
        length += 1
    if selectivity * gain < floor:
        return 0.0  # Even the total cut loses too little.
    if side == CAUSE:
        _list_rows(tables, purview, values, sets, rows)
        ladder.steps[0] += 2 << bit_count(purview)
    subsets = (rows if side == CAUSE else sets)[: 1 << bit_count(sources)]
    return irreducibility(ladder, side, logs, subsets, columns[:length], selectivity, floor)


@lean_helper
def _greatest_phi(
    tables: Tables,
    side: int,
    mechanism: int,
    wanted: Bools,
    states: SpecifiedStates,
    length: int,
    scratch: Scratch,
    ladder: Ladder,
) -> float:
    """The mechanism's φ on one side, or 0 unless a wanted entry has it. Each state's own φ, or 0
    if that is clearly less, replaces its information."""
    known, values = scratch.known, scratch.values
    for entry in range(len(known)):
        known[entry] = -1.0
    if side == EFFECT:
        for unit in range(len(values)):
            values[unit] = 0
        _list_rows(tables, mechanism, values, scratch.sets, scratch.rows)
    inert, best, to_match = _inert(tables, side, mechanism), 0.0, np.inf
    ladder.steps[0] += length * len(values)
    # The wanted go first. Then one rival that beats them is enough to end the search.
    for rivals in range(2):
        for place in range(length):
            purview, entry = states.purview[place], states.entry[place]
            if wanted[entry] == rivals:
                continue
            alike = _decode(tables, purview, entry, inert, values)
            if known[alike] < 0:
                selectivity = states.selectivity[place]
                floor = max(best - 100 * slack(best), TOLERANCE)
                known[alike] = _phi(
                    tables, side, mechanism, purview, entry, selectivity, floor, scratch, ladder
                )
            states.information[place] = known[alike]
            best = max(best, known[alike])
            if best - slack(best) > to_match:
                return 0.0
        if best <= TOLERANCE:
            return 0.0
        to_match = best
    return best


@kernel
def find_winners(
    first: int, stop: int, tables: Tables, wanted: Bools, phis: Floats, out: Ints
) -> tuple[int, int]:
    """For these mechanisms, set `phis[side, mechanism]` to the greatest φ, and list the winners in
    `out`. Returns how many there are, and the steps that their partitions took.

    Only winners in `wanted[side]`, a table, are listed. A mechanism is left out unless it has one
    on each side.
    """
    n, entries = len(tables.sizes), wanted.shape[1]
    forward, baseline = np.empty(entries), np.empty(entries)
    states = SpecifiedStates(
        np.empty(entries, np.int64),
        np.empty(entries, np.int64),
        np.empty(entries),
        np.empty(entries),
    )
    scratch = Scratch(
        forward,
        np.empty(n, np.int64),
        np.empty(n, np.int64),
        np.empty(1 << n, np.int64),
        np.empty(1 << n, np.int64),
    )
    ladder, listed = new_ladder(n, n), 0
    for mechanism in range(first, stop):
        before = listed
        for side in range(2):
            if side == CAUSE:
                length = specify_causes(tables, mechanism, forward, states)
            else:
                length = specify_effects(tables, mechanism, forward, baseline, states)
            best = phis[side, mechanism] = _greatest_phi(
                tables, side, mechanism, wanted[side], states, length, scratch, ladder
            )
            if not best:
                listed = before
                break
            for place in range(length):
                entry = states.entry[place]
                if wanted[side, entry] and states.information[place] >= best - slack(best):
                    out[listed, SIDE], out[listed, MECHANISM] = side, mechanism
                    out[listed, PURVIEW], out[listed, ENTRY] = states.purview[place], entry
                    listed += 1
    return listed, ladder.steps[0]
