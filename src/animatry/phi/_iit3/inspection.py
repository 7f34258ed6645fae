"""IIT 3.0, one mechanism at a time."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, ClassVar

import numpy as np

from animatry.budget import Cost
from animatry.phi.effort import MODEST, Effort
from animatry.phi.inspection import Direction, Inspection, Part, Partitioned, Repertoire
from animatry.phi.quantities import IIT3
from animatry.phi.substrate import Distinction, System, Units, members, subsets
from animatry.phi.tpms import Floats, leads_to, state_table
from animatry.progress import Monitor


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
        """Its fields as plain data."""
        sides = ("cause_repertoire", "effect_repertoire")
        return vars(self) | {side: getattr(self, side).tolist() for side in sides}


@dataclass(frozen=True, eq=False, repr=False)
class IIT3Inspection(Inspection):
    measure: ClassVar[str] = IIT3.name
    system: System
    effort: Effort = field(default=MODEST, kw_only=True)

    @cached_property
    def concepts(self) -> tuple[Concept, ...]:
        """The concepts, by size of mechanism and then in order of units."""
        from animatry.phi._iit3.costs import require
        from animatry.phi._iit3.cuts import Search
        from animatry.phi._iit3.details import concepts_of

        if not self.system.nodes:
            return ()
        require(self.system, self.effort.budget, cuts=False)
        with Monitor("Concepts", visible=self.effort.progress) as monitor:
            search = Search.of(self.system, self.effort).unfold(monitor.advance)
        units = subsets(self.system.nodes)
        found = [
            Concept(
                units[mechanism],
                min(cause.phi, effect.phi) / 1e6,
                units[cause.purview],
                cause.phi / 1e6,
                units[effect.purview],
                effect.phi / 1e6,
                cause.repertoire,
                effect.repertoire,
                tied_causes=tuple(units[z] for z in cause.winners if z != cause.purview),
                tied_effects=tuple(units[z] for z in effect.winners if z != effect.purview),
            )
            for _, mechanism, cause, effect in concepts_of(search.model)
        ]
        return tuple(sorted(found, key=lambda each: (len(each.mechanism), each.mechanism)))

    @cached_property
    def _chances(self) -> Floats:
        """The system's own TPM, with an axis for each of its units and a last one for columns."""
        system, n = self.system, len(self.system.nodes)
        tpm = system.conditioned()
        if not leads_to(tpm, system.own_state()):
            raise system.unreachable()
        return tpm.reshape((2,) * n + (n,), order="F")

    def _chance(self, unit: int, given: Units) -> Floats:
        """P(the unit is on | the state of those units that are given and that feed it)."""
        nodes, cm = self.system.nodes, self.system.cm
        heard = [node in given and (cm is None or cm[node, unit]) for node in nodes]
        absent = tuple(axis for axis, kept in enumerate(heard) if not kept)
        return np.asarray(self._chances[..., nodes.index(unit)].mean(absent, keepdims=True))

    def _forecast(self, unit: int, mechanism: Units) -> float:
        """P(the unit is on next | the mechanism's present state)."""
        nodes, state = self.system.nodes, self.system.state
        chance = np.broadcast_to(self._chance(unit, mechanism), (2,) * len(nodes))
        return float(chance[tuple(state[node] for node in nodes)])

    def _spread(self, direction: Direction, mechanism: Units, purview: Units) -> Floats:
        """A repertoire with an axis for each of the system's units, of length 1 if outside."""
        nodes, state = self.system.nodes, self.system.state
        weights = np.ones([1 + (node in purview) for node in nodes])
        for unit in mechanism if direction == "cause" else ():
            on = self._chance(unit, purview)
            weights = weights * (on if state[unit] else 1 - on)
        for unit in purview if direction == "effect" else ():
            p = self._forecast(unit, mechanism)
            weights = weights * np.reshape([1 - p, p], [1 + (node == unit) for node in nodes])
        return np.asarray(weights / weights.sum())

    def _repertoire(self, direction: Direction, mechanism: Units, purview: Units) -> Repertoire:
        flat, levels = self._spread(direction, mechanism, purview).ravel("F"), (2,) * len(purview)
        return Repertoire(self.measure, self.system, direction, mechanism, purview, flat, levels)

    def _information(self, direction: Direction, mechanism: Units, purview: Units) -> float:
        if direction == "effect":
            return float(_millionths(self._changes(mechanism, (), purview).sum())) / 1e6
        return self._examine(mechanism, purview, partition=False)[0] / 1e6

    def _minimum_partition(
        self, direction: Direction, mechanism: Units, purview: Units
    ) -> Partitioned:
        whole = self._repertoire(direction, mechanism, purview)
        if not (mechanism and purview):
            return Partitioned(0.0, (), whole, whole)
        if direction == "cause":
            phi, (m, z) = self._examine(mechanism, purview, partition=True)
        else:
            phi, (m, z) = self._split_effect(mechanism, purview)
        parts = Part(m, z), Part(_without(mechanism, m), _without(purview, z))
        split = self._spread(direction, *parts[0]) * self._spread(direction, *parts[1])
        return Partitioned(phi / 1e6, parts, whole, replace(whole, probabilities=split.ravel("F")))

    def _changes(self, mechanism: Units, part: Units, purview: Units) -> Floats:
        """How far each unit's chance of being on moves when it hears only the part."""
        return np.abs([self._forecast(u, mechanism) - self._forecast(u, part) for u in purview])

    def _split_effect(self, mechanism: Units, purview: Units) -> tuple[int, Part]:
        """The least distance in millionths, and the first part to give it."""
        each = 6e-5 + 3e-9 * (2.0 ** len(self.system.nodes) + 2.0 ** len(purview))
        seconds = 2.0 ** (len(mechanism) - 1) * len(purview) * each
        self._require(Cost(seconds, 24 * len(purview) * 2.0 ** len(purview)), mechanism, purview)
        taken, found = state_table(len(purview)), []
        for m in subsets(mechanism[:-1]):
            first, second = (
                self._changes(mechanism, part, purview) for part in (m, _without(mechanism, m))
            )
            distances = _millionths(np.where(taken, first, second).sum(axis=1))
            z = int(distances.argmin() if m else 1 + distances[1:].argmin())
            found.append((int(distances[z]), Part(m, tuple(compress(purview, taken[z])))))
        return min(found, key=lambda each: each[0])

    def _require(self, cost: Cost, mechanism: Units, purview: Units) -> None:
        what = f"a mechanism of {len(mechanism)} units over a purview of {len(purview)}"
        self.effort.budget.require(cost, what, "Choose smaller ones")

    def _examine(self, mechanism: Units, purview: Units, *, partition: bool) -> tuple[int, Part]:
        """A cause's information, or else its φ with the first part to give that, in millionths."""
        from animatry.phi._iit3.cuts import Search
        from animatry.phi._iit3.examination import examine
        from animatry.phi._iit3.sizes import room

        nodes, shape = self.system.nodes, self._chances.shape[:-1]
        if not (mechanism and purview):
            return 0, Part((), ())
        m, z = (sum(1 << nodes.index(unit) for unit in units) for units in (mechanism, purview))
        tpm = np.stack(
            [np.broadcast_to(self._chance(u, nodes), shape).ravel("F") for u in nodes], 1
        )
        search = Search(tpm, self.system.index, np.full(len(nodes), z), self.effort).only([m])
        self._require(Cost(search.typical, sum(room(search.layout))), mechanism, purview)
        phi, *masks = examine(search.model, z, partition)
        return phi, Part(*(members(mask, self.system.nodes) for mask in masks))


def _without(units: Units, removed: Units) -> Units:
    return tuple(unit for unit in units if unit not in removed)


def _millionths(distance: Floats) -> Floats:
    """Rounded as the search rounds it."""
    return np.rint(np.rint(distance * 1e12) / 1e6)
