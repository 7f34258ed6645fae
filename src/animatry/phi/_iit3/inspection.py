"""IIT 3.0, one mechanism at a time."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from animatry.phi.inspection import Direction, Inspection, Part, Partitioned, Repertoire
from animatry.phi.quantities import IIT3
from animatry.phi.substrate import Distinction, System, Units
from animatry.phi.tpms import Floats, possible


@dataclass(frozen=True, eq=False)
class Concept(Distinction):
    """A mechanism with its core cause and effect, and their repertoires.

    A repertoire is a distribution over its purview's states, the first unit changing fastest.
    `tied_causes` and `tied_effects` are the other purviews that have the same φ.
    """

    cause_repertoire: Floats = field(repr=False)
    effect_repertoire: Floats = field(repr=False)
    tied_causes: tuple[Units, ...]
    tied_effects: tuple[Units, ...]

    def to_dict(self) -> dict[str, Any]:
        sides = ("cause_repertoire", "effect_repertoire")
        return vars(self) | {side: getattr(self, side).tolist() for side in sides}


@dataclass(frozen=True, eq=False, repr=False)
class IIT3Inspection(Inspection):
    measure: ClassVar[str] = IIT3.name
    system: System

    @cached_property
    def concepts(self) -> tuple[Concept, ...]:
        """The concepts, by size of mechanism and then in order of units."""
        from animatry.phi._iit3.cuts import CutSearch

        if not self.system.nodes:
            return ()
        search, units = CutSearch(self.system), self.system.subsets()
        search.unfold(0, 1)
        found = []
        for mask, record in enumerate(search.work.concepts[0].tolist()):
            phi, cause_phi, effect_phi, cause, effect, *_ = record
            if not phi:
                continue
            causes, effects = search.winners(0, mask)
            found.append(
                Concept(
                    units[mask],
                    phi / 1e6,
                    units[cause],
                    cause_phi / 1e6,
                    units[effect],
                    effect_phi / 1e6,
                    *search.repertoires(mask, cause, effect),
                    tied_causes=tuple(units[other] for other in causes if other != cause),
                    tied_effects=tuple(units[other] for other in effects if other != effect),
                )
            )
        return tuple(sorted(found, key=lambda each: (len(each.mechanism), each.mechanism)))

    @cached_property
    def _chances(self) -> Floats:
        """The system's own TPM, with an axis for each of its units and a last one for columns."""
        system, n = self.system, len(self.system.nodes)
        tpm = system.conditioned()
        if not possible(np.where([system.state[node] for node in system.nodes], tpm, 1 - tpm)):
            raise system.unreachable()
        return tpm.reshape((2,) * n + (n,), order="F")

    def _chance(self, unit: int, given: Units) -> Floats:
        """P(the unit is on | the state of those units that are given and that feed it)."""
        nodes, cm = self.system.nodes, self.system.cm
        heard = [node in given and (cm is None or cm[node, unit]) for node in nodes]
        absent = tuple(axis for axis, kept in enumerate(heard) if not kept)
        return np.asarray(self._chances[..., nodes.index(unit)].mean(absent, keepdims=True))

    def _spread(self, direction: Direction, mechanism: Units, purview: Units) -> Floats:
        """A repertoire with an axis for each of the system's units, of length 1 if outside."""
        nodes, state = self.system.nodes, self.system.state
        weights = np.ones([1 + (node in purview) for node in nodes])
        for unit in mechanism if direction == "cause" else ():
            on = self._chance(unit, purview)
            weights = weights * (on if state[unit] else 1 - on)
        for unit in purview if direction == "effect" else ():
            chance = np.broadcast_to(self._chance(unit, mechanism), (2,) * len(nodes))
            on = chance[tuple(state[node] for node in nodes)]
            weights = weights * np.reshape([1 - on, on], [1 + (node == unit) for node in nodes])
        return np.asarray(weights / weights.sum())

    def _repertoire(self, direction: Direction, mechanism: Units, purview: Units) -> Repertoire:
        flat, levels = self._spread(direction, mechanism, purview).ravel("F"), (2,) * len(purview)
        return Repertoire(self.measure, self.system, direction, mechanism, purview, flat, levels)

    def _information(self, direction: Direction, mechanism: Units, purview: Units) -> float:
        whole, free = (self._spread(direction, each, purview) for each in (mechanism, ()))
        return _distance(whole, free)

    def _minimum_partition(
        self, direction: Direction, mechanism: Units, purview: Units
    ) -> Partitioned:
        whole, found = self._repertoire(direction, mechanism, purview), []
        spread = self._spread(direction, mechanism, purview)
        for m in self.system.part(mechanism[:-1]).subsets() if mechanism and purview else ():
            for z in self.system.part(purview).subsets()[0 if m else 1 :]:
                parts = Part(m, z), Part(_without(mechanism, m), _without(purview, z))
                split = self._spread(direction, *parts[0]) * self._spread(direction, *parts[1])
                found.append((_distance(spread, split), parts, split.ravel("F")))
        if not found:
            return Partitioned(0.0, (), whole, whole)
        phi, parts, split = min(found, key=lambda each: each[0])
        return Partitioned(phi, parts, whole, replace(whole, probabilities=split))


def _without(units: Units, removed: Units) -> Units:
    return tuple(unit for unit in units if unit not in removed)


def _distance(first: Floats, second: Floats) -> float:
    from animatry.phi._iit3.distances import between

    return between(first.ravel("F"), second.ravel("F"))
