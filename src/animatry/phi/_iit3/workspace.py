"""The arrays in which one system is analysed: a model that threads share, and each one's scratch.

Helpers reach the fields of both through one `Work`. A repertoire over fewer than three units is
extended uniformly to three, so that it fills a vector; that changes no distance.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.lanes.cache import helper
from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.layout import Layout
from animatry.phi._iit3.pointers import add_to
from animatry.phi._iit3.vectors import WIDTH
from animatry.phi._subsets import Floats, Ints
from animatry.phi._subsets.masks import bit_count

Records = NDArray[np.void]
Work = Any  # A `Model` and a `Scratch`, joined.

# The counters that threads share: the next piece of work, the least distance so far, and the
# nanoseconds of work that have been counted, that are allowed, and that went on marginals.
TURN, LEAST, SPENT, ALLOWED, ON_MARGINALS = range(5)
ENDLESS = 1 << 60
MOST_KEPT = 1 << 16  # More weights than this are quicker to multiply out again than to fetch.
MOST_AXES = 64  # A set of units is one word.


def _record(whole: str, real: str = "") -> np.dtype[np.void]:
    fields = [(name, "i8") for name in whole.split()] + [(name, "f8") for name in real.split()]
    return np.dtype(fields)


# `tied` says whether only the order of the units chose the cause purview. A reach is the distance
# of a repertoire from the null concept's. While a concept is `open`, its cause is still to be
# found, and its φ and its cause's reach are upper bounds.
CONCEPT = _record("phi cause_phi effect_phi cause effect tied open", "cause_reach effect_reach")
# Where a set of units stands among the parts, among the purviews, and in a table of their states.
SET = _record("part purview start")
# A cut's `bound` holds whichever of its tied purviews it takes, and those can change its
# `distance` by at most `slack`. The distance is exact if it is within that of the least.
CUT = _record("mask slack", "bound distance")
# A purview in the search for a core cause, with its most promising partition.
TRIAL = _record("purview phi stage part_mechanism part_purview")
# One end of a transport problem: a concept that supplies mass, or one that demands it.
DEPOT = _record("concept mass left via reached", "price distance")
# The cut that the scratch is set to, how many have been, and the last that had its factors filled.
STATUS = _record("cut entered factored spent")


class Model(NamedTuple):
    """The fields of a `Layout`, what the intact system's units do, and what has been found."""

    inputs: Ints
    mechanisms: Ints
    parts: Ints
    purviews: Ints
    axes: int
    table: int
    sets: Records  # (set,) of SET
    likelihood: Floats  # P(a unit's present state | the past state of some of its inputs)
    unit_starts: Ints  # (unit,) where its likelihoods start
    set_starts: Ints  # (a set of one unit's inputs, packed) where they start among those
    forecast: Floats  # (set, unit) P(it is on next | the present state of that set of its inputs)
    intact: Records  # (mechanism,) of CONCEPT; the first is the null concept
    known: NDArray[np.int32]  # (mechanism, purview) 1 + its intact φ, -1 - a bound on that, or 0
    counters: Ints


class Scratch(NamedTuple):
    status: Records  # (1,) of STATUS
    live: Ints  # (unit,) its inputs under the cut
    factors: Floats  # (unit, table) its likelihoods under the cut
    effect: Floats  # (part, padded unit) P(the unit is on next)
    bias: Floats  # (part, purview, padded unit) the cause marginals less ½; 0 outside the purview
    filled: Ints  # (part,) the value of `status.entered` for which its bias holds
    heard: Ints  # (part,) its inputs at that time
    keeps: bool  # Whether the system is small enough to keep its weights as well.
    kept: Floats  # (part, table) flat, with means of 1; or else spare room for two
    trials: Records  # of TRIAL
    concepts: Records  # (mechanism,) of CONCEPT, under the cut
    # Numbers at the vertices of a cube, whose axes are a purview's units.
    whole: Floats
    first: Floats
    surplus: Floats
    cube: Ints  # Room for `flow.least_flow`.
    # Moving one structure onto another.
    points: Floats  # (structure, mechanism, 2 padded units) marginals less the null concept's
    spread: Floats  # (structure, depot, state) cause repertoires over all units, if worth having
    sources: Records  # of DEPOT
    sinks: Records
    cost: Floats  # (source, sink), at first a lower bound
    effect_cost: Floats  # The effects' share of it, or -1 once it is exact.
    shipped: Ints  # (sink, source)


@helper
def new_model(layout: Layout) -> Model:
    inputs, mechanisms, parts, purviews, axes, table = layout
    n = len(inputs)
    sets, start = np.empty(1 << n, SET), 0
    for place in range(len(parts)):
        sets[parts[place]].part = place
    for place in range(len(purviews)):
        sets[purviews[place]].purview, sets[purviews[place]].start = place, start
        start += max(1 << bit_count(purviews[place]), WIDTH)

    most = 0
    for unit in range(n):
        most = max(most, bit_count(inputs[unit]))
    unit_starts, set_starts = np.zeros(n + 1, np.int64), np.zeros((1 << most) + 1, np.int64)
    for units in range(1 << most):
        set_starts[units + 1] = set_starts[units] + (1 << bit_count(units))
    for unit in range(n):
        unit_starts[unit + 1] = unit_starts[unit] + set_starts[1 << bit_count(inputs[unit])]

    counters = np.zeros(5, np.int64)
    counters[LEAST] = counters[ALLOWED] = ENDLESS
    return Model(
        inputs,
        mechanisms,
        parts,
        purviews,
        axes,
        table,
        sets,
        np.empty(unit_starts[n] + max(1 << n, WIDTH)),  # With room to average a column in.
        unit_starts,
        set_starts,
        np.empty((1 << n, n)),
        np.zeros(len(mechanisms), CONCEPT),
        np.zeros((len(mechanisms), len(purviews)), np.int32),
        counters,
    )


@helper
def new_scratch(model: Model) -> Scratch:
    n, count, parts = len(model.inputs), len(model.mechanisms), len(model.parts)
    padded, vertices = -(-n // WIDTH) * WIDTH, max(1 << model.axes, WIDTH)
    words, keeps = max(vertices >> 6, 1), parts * model.table <= MOST_KEPT
    return Scratch(
        np.zeros(1, STATUS),
        np.empty(n, np.int64),
        np.empty((n, model.table)),
        np.zeros((parts, padded)),
        np.empty((parts, len(model.purviews), padded)),
        np.zeros(parts, np.int64),
        np.empty(parts, np.int64),
        keeps,
        np.empty(parts * model.table if keeps else 2 * vertices),
        np.empty(len(model.purviews), TRIAL),
        np.zeros(count, CONCEPT),
        np.empty(vertices),
        np.empty(vertices),
        np.empty(vertices),
        np.empty(vertices * (2 + model.axes) + words * (vertices + 4 + MOST_AXES), np.int64),
        np.empty((2, count, 2 * padded)),
        np.empty((2, count, vertices if model.axes == n > 4 else 0)),
        np.empty(count, DEPOT),
        np.empty(count, DEPOT),
        np.empty((count, count)),
        np.empty((count, count)),
        np.empty((count, count), np.int64),
    )


@deferred_helper
def spend(work: Work, nanoseconds: int) -> None:
    """Count work by what it takes on a 2025 desktop core. Unlike a clock, this is repeatable."""
    work.status[0].spent += nanoseconds


@deferred_helper
def halted(work: Work) -> bool:
    """Hand in the work counted, and say whether to stop. Results are then meaningless."""
    spent, work.status[0].spent = work.status[0].spent, 0
    return bool(add_to(work.counters, SPENT, spent) + spent > add_to(work.counters, ALLOWED, 0))
