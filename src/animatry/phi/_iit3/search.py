"""The search for the least cut, in three phases, each of which any number of threads can share.

A concept's *moment* is its φ times its distance from the null concept. No cut is nearer than the
moment that the structure loses by it. So a cut starts with an upper bound on each of its concepts'
moments, these are lowered in ever dearer steps, and it is dropped once it has lost too much.
"""

import numpy as np

from animatry.lanes.cache import kernel
from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.causes import cause_reach, core_cause, farthest_reach
from animatry.phi._iit3.effects import core_effect
from animatry.phi._iit3.emd import SOLVED, millionths
from animatry.phi._iit3.layout import lay_out
from animatry.phi._iit3.pointers import add_to, joined, lower_to
from animatry.phi._iit3.repertoires import enter, severs, tabulate
from animatry.phi._iit3.structures import distance, locate, slack
from animatry.phi._iit3.workspace import (
    CUT,
    LEAST,
    TURN,
    Model,
    Records,
    Scratch,
    Work,
    halted,
    new_model,
    new_scratch,
    spend,
)
from animatry.phi._subsets import EMPTY, Floats, Ints, Record
from animatry.phi._subsets.masks import bit_count, linked, union

# Find the intact concepts; bound each cut by its effects; try the cuts in the order given; or
# do all three, in one thread.
UNFOLD, BOUND, TRY, WHOLE = range(4)
MARGIN = 1.6  # Millionths, beyond which a distance rounds to more than one above another.


@kernel
def all_cuts(n: int) -> Records:
    cuts = np.zeros((1 << n) - 2, CUT)
    for place in range(len(cuts)):
        cuts[place].mask = place + 1
    return cuts


@kernel
def prepare(inputs: Ints, mechanisms: Ints, tpm: Floats, state: int) -> Model:
    model = new_model(lay_out(inputs, mechanisms))
    tabulate(model, tpm, state)
    return model


@kernel
def run(model: Model, cuts: Records, phase: int) -> None:
    """Take turns at a phase until none is left. `counters[TURN]` must start at 0."""
    scratch = new_scratch(model)
    if phase != WHOLE:
        _run(model, scratch, cuts, phase)
        return
    for each in range(WHOLE):
        model.counters[TURN] = 0
        for place in range(1, len(cuts) if each == TRY else 0):
            _sort_in(cuts, place)
        _run(model, scratch, cuts, each)


@deferred_helper
def _sort_in(cuts: Records, place: int) -> None:
    """Move a cut that has only been bounded to its place among those before it."""
    mask, bound = cuts[place].mask, cuts[place].bound
    while place and cuts[place - 1].bound > bound:
        cuts[place].mask, cuts[place].bound = cuts[place - 1].mask, cuts[place - 1].bound
        place -= 1
    cuts[place].mask, cuts[place].bound = mask, bound


@kernel
def judge(intact: Records, cuts: Records) -> tuple[int, int, bool, int]:
    """From cuts that have been tried: Φ; the first cut to give it, or 0 if there are no concepts;
    whether another choice among tied purviews of equal size could change it; and by how much at
    most that could raise it.

    None of these depends on the order in which threads got to the cuts.
    """
    least = cuts[0]
    for cut in cuts:
        if (cut.distance, cut.mask) < (least.distance, least.mask):
            least = cut
    tied, concepts = slack(intact) > 0, 0
    for concept in intact:
        concepts += concept.phi > 0
    if not concepts:
        return 0, 0, False, 0
    for cut in cuts:
        near = cut.bound <= least.distance + MARGIN
        tied |= near and cut.slack > 0 and cut.distance - cut.slack <= least.distance + 1
    return int(least.distance), least.mask, tied, slack(intact) + least.slack


@deferred_helper
def _run(model: Model, scratch: Scratch, cuts: Records, phase: int) -> None:
    work, moment, tied = joined(model, scratch), 0.0, False
    if phase == UNFOLD:
        enter(work, EMPTY)
    else:
        moment, tied = _total_moment(work.intact), slack(work.intact) > 0
    if phase == TRY:
        locate(work, EMPTY, work.intact, work.points[0])
    turns = len(work.mechanisms) - 1 if phase == UNFOLD else len(cuts)
    while not halted(work):
        turn = add_to(work.counters, TURN, 1)
        if turn >= turns:
            return
        if phase == UNFOLD:
            concept = work.intact[turns - turn]
            find_concept(work, turns - turn, concept)
            if concept.phi:
                mechanism = work.mechanisms[turns - turn]
                concept.cause_reach = cause_reach(work, mechanism, concept.cause)
        elif phase == BOUND:
            _sketch(work, cuts[turn].mask)
            cuts[turn].bound, cuts[turn].distance = moment - _total_moment(work.concepts), np.inf
        elif cuts[turn].bound <= _ceiling(work):
            _try(work, cuts[turn], tied)


@deferred_helper
def find_concept(work: Work, index: int, concept: Record) -> None:
    """One mechanism of the intact system, whose φ is 0 if it is no concept."""
    concept.cause_phi = concept.cause = concept.tied = 0
    core_effect(work, work.mechanisms[index], concept)
    if concept.effect_phi:
        core_cause(work, index, concept)
    concept.phi = min(concept.cause_phi, concept.effect_phi)


@deferred_helper
def _moment(concept: Record) -> float:
    return float(concept.phi * (concept.cause_reach + concept.effect_reach))


@deferred_helper
def _total_moment(structure: Records) -> float:
    moment = 0.0
    for index in range(len(structure)):
        moment += _moment(structure[index])
    return moment


@deferred_helper
def _ceiling(work: Work) -> float:
    return float(add_to(work.counters, LEAST, 0) + MARGIN)


@deferred_helper
def _sketch(work: Work, cut: int) -> None:
    """Find the core effects under a cut, and the core causes that it leaves as they were."""
    enter(work, cut)
    for index in range(1, len(work.mechanisms)):
        mechanism, concept = work.mechanisms[index], work.concepts[index]
        before = work.intact[index]
        concept.phi, concept.open = 0, False
        if not (before.phi or (mechanism & cut and mechanism & ~cut)):
            continue  # Only a mechanism that the cut splits can become a concept.
        heard = union(work.live, mechanism)
        if not linked(work.live, mechanism, heard):
            continue
        if severs(work, cut, mechanism, ~cut & (1 << len(work.live)) - 1):
            core_effect(work, mechanism, concept)
        else:
            concept.effect_phi, concept.effect = before.effect_phi, before.effect
            concept.effect_reach = before.effect_reach
        if before.effect_phi and not severs(work, cut, cut, mechanism):
            concept.phi = min(before.cause_phi, concept.effect_phi)
            concept.cause, concept.cause_reach = before.cause, before.cause_reach
            concept.tied = before.tied
        elif concept.effect_phi:
            concept.phi, concept.open = concept.effect_phi, True
            concept.cause_reach = 0.5 * bit_count(heard)
    spend(work, 25 * len(work.mechanisms))


@deferred_helper
def _try(work: Work, cut: Record, tied: bool) -> None:
    """Raise the cut's bound until it is out of the running, or else find its distance.

    Unless the intact structure is `tied` anyway, nothing is dropped that a tie could bring back.
    """
    concepts = work.concepts
    _sketch(work, cut.mask)
    for last in (False, True):
        for index in range(1, len(concepts)):
            concept, mechanism = concepts[index], work.mechanisms[index]
            if not concept.open:
                continue
            before = _moment(concept)
            # Over a few units, the cause costs little more than a bound on its reach.
            if last or bit_count(union(work.live, mechanism)) <= SOLVED:
                core_cause(work, index, concept)
                concept.phi, concept.open = min(concept.cause_phi, concept.effect_phi), False
            if concept.open or (concept.tied and not tied):
                concept.cause_reach = min(concept.cause_reach, farthest_reach(work, mechanism))
            elif concept.phi:
                concept.cause_reach = cause_reach(work, mechanism, concept.cause)
            cut.bound += before - _moment(concept)
            if cut.bound > _ceiling(work) or halted(work):
                return
    cut.slack = slack(concepts)
    ceiling = _ceiling(work) + (0 if tied else cut.slack)
    found = distance(work, cut.mask, concepts, ceiling)
    cut.distance = millionths(found * 1e-6)
    lower_to(work.counters, LEAST, int(cut.distance))
