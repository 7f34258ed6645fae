"""What Φ itself does not need: the concepts' repertoires, and their tied purviews."""

from typing import NamedTuple

import numpy as np

from animatry.lanes.cache import kernel
from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.effects import effect_change, effect_phi
from animatry.phi._iit3.emd import millionths
from animatry.phi._iit3.pointers import joined
from animatry.phi._iit3.repertoires import cause_repertoire, enter
from animatry.phi._iit3.vectors import WIDTH
from animatry.phi._iit3.workspace import Model, Scratch, new_scratch
from animatry.phi._subsets import EMPTY, Bools, Floats
from animatry.phi._subsets.masks import bit_count


class Side(NamedTuple):
    """A core cause or effect. Its purview is among the `winners`, which have the same φ."""

    phi: int
    purview: int
    winners: list[int]
    repertoire: Floats


class Found(NamedTuple):
    """A concept, with its place among the model's mechanisms."""

    place: int
    mechanism: int
    cause: Side
    effect: Side


def concepts_of(model: Model) -> list[Found]:
    """The concepts of an unfolded model, in the order of their masks."""
    causes, effects, best = _tables(model)
    found = []
    for place, record in enumerate(model.intact.tolist()):
        phi, cause_phi, effect_phi, cause, effect, *_ = record
        if phi:
            past = causes[place, : 1 << cause.bit_count()].copy()
            future = effects[place, : 1 << effect.bit_count()].copy()
            winners = model.purviews[model.known[place] == 1 + cause_phi].tolist()
            sides = (
                Side(cause_phi, cause, winners, past),
                Side(effect_phi, effect, best[place].nonzero()[0].tolist(), future),
            )
            found.append(Found(place, int(model.mechanisms[place]), *sides))
    return found


@kernel
def _tables(model: Model) -> tuple[Floats, Floats, Bools]:
    """For each concept of an unfolded model: its cause and its effect repertoire, each followed by
    spare room, and whether each set of units is an effect purview of the greatest φ."""
    count, most = len(model.mechanisms), 0
    for index in range(count):
        most = max(
            most, bit_count(model.intact[index].cause), bit_count(model.intact[index].effect)
        )
    causes, effects = np.empty((count, max(1 << most, WIDTH))), np.empty((count, 1 << most))
    best = np.zeros((count, len(model.sets)), np.bool_)
    _describe(model, new_scratch(model), causes, effects, best)
    return causes, effects, best


@deferred_helper
def _describe(model: Model, scratch: Scratch, causes: Floats, effects: Floats, best: Bools) -> None:
    work = joined(model, scratch)
    enter(work, EMPTY)
    for index in range(len(causes)):
        concept, mechanism = work.intact[index], work.mechanisms[index]
        if not concept.phi:
            continue
        cause_repertoire(work, EMPTY, mechanism, concept.cause, concept.cause, causes[index])
        for state in range(WIDTH if bit_count(concept.cause) < 3 else 0):
            causes[index, state] *= WIDTH >> bit_count(concept.cause)
        effects[index, 0], states, affected = 1.0, 1, 0
        for unit in range(len(work.live)):
            enough = millionths(effect_change(work, mechanism, unit)) >= concept.effect_phi
            affected |= int(enough) << unit
            if concept.effect >> unit & 1:
                on = work.effect[work.sets[mechanism].part, unit]
                for state in range(states):
                    effects[index, states + state] = effects[index, state] * on
                    effects[index, state] *= 1 - on
                states *= 2
        purview = affected
        while purview:
            best[index, purview] = effect_phi(work, mechanism, purview) == concept.effect_phi
            purview = (purview - 1) & affected
