"""IIT 4.0, one mechanism at a time."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from animatry.budget import Cost
from animatry.phi._iit4.sides import Sides, sides
from animatry.phi.effort import MODEST, Effort
from animatry.phi.inspection import Direction, Inspection, Part, Partitioned, Repertoire
from animatry.phi.substrate import System, Units, members
from animatry.phi.tpms import Floats, state_by_state, state_values

# For each of the later units, the earlier units that it hears.
Hearing = Mapping[int, Units]
_ROWS = 1 << 10  # How many of a mechanism's states go into the baseline at once.


@dataclass(frozen=True, eq=False, repr=False)
class IIT4Inspection(Inspection):
    system: System
    measure: str
    _allowed: Effort = field(default=MODEST, kw_only=True)

    @cached_property
    def _sides(self) -> Sides:
        return sides(self.system)

    @property
    def _effort(self) -> Effort:
        return self._allowed

    def _chances(self, direction: Direction, unit: int, heard: Units) -> Floats:
        """The unit's part of one side, averaged over the units that it does not hear. There is an
        axis for each of the system's units, of length 1 if unheard, and a last one for values."""
        nodes = self.system.nodes
        table = self._sides.cause if direction == "cause" else self._sides.effect
        chances = table[:, nodes.index(unit)].reshape((*self._sides.sizes, -1), order="F")
        unheard = tuple(axis for axis, node in enumerate(nodes) if node not in heard)
        return np.asarray(chances.mean(unheard, keepdims=True))

    def _forward(self, direction: Direction, purview: Units, hearing: Hearing) -> Floats:
        """For each state of the purview, the probability of the later state after the earlier."""
        system = self.system
        if direction == "cause":
            sizes = zip(system.nodes, system.levels(system.nodes), strict=True)
            forward = np.ones([*(size if node in purview else 1 for node, size in sizes), 1])
            for unit, heard in hearing.items():
                forward *= self._chances(direction, unit, heard)
            return forward.ravel("F")
        rows = np.empty((1, len(purview), self._sides.effect.shape[2]))
        for place, unit in enumerate(purview):
            now = tuple(system.state[node] * (node in hearing[unit]) for node in system.nodes)
            rows[0, place] = self._chances(direction, unit, hearing[unit])[now]
        return np.asarray(state_by_state(rows, system.levels(purview))[0])

    def _effect_baseline(self, mechanism: Units, purview: Units) -> Floats:
        """The mean of the effect repertoires of all the mechanism's states."""
        levels, half = self.system.levels(purview), len(purview) // 2
        work = math.prod(self.system.levels(mechanism), start=1e-10) * math.prod(levels)
        self._effort.budget.require(Cost(work), "this intrinsic information", "Take fewer units")
        columns = [self._chances("effect", unit, mechanism) for unit in purview]
        tpm = np.stack([each.reshape(-1, each.shape[-1]) for each in columns], axis=1)
        total = np.zeros(math.prod(levels))
        for rows in np.split(tpm, range(_ROWS, len(tpm), _ROWS)):
            early = state_by_state(rows[:, :half], levels[:half])
            total += (state_by_state(rows[:, half:], levels[half:]).T @ early).ravel()
        return total / len(tpm)

    def _specified(self, direction: Direction, mechanism: Units, purview: Units) -> Floats:
        """The intrinsic information about each state of the purview."""
        shares = self._repertoire(direction, mechanism, purview).probabilities
        if direction == "cause":
            baseline = np.full(len(shares), 1 / len(shares))
        else:
            baseline = self._effect_baseline(mechanism, purview)
        ratios = np.divide(shares, baseline, out=np.ones(len(shares)), where=shares > 0)
        return np.asarray(shares * np.log2(ratios))

    def _repertoire(self, direction: Direction, mechanism: Units, purview: Units) -> Repertoire:
        sources, targets = _in_time(direction, mechanism, purview)
        forward = self._forward(direction, purview, dict.fromkeys(targets, sources))
        shares, levels = forward / forward.sum(), self.system.levels(purview)
        return Repertoire(self.measure, self.system, direction, mechanism, purview, shares, levels)

    def _information(self, direction: Direction, mechanism: Units, purview: Units) -> float:
        if not (mechanism and purview):
            return 0.0
        return max(0.0, float(self._specified(direction, mechanism, purview).max()))

    def _minimum_partition(
        self, direction: Direction, mechanism: Units, purview: Units
    ) -> Partitioned:
        from animatry.phi._iit4.candidate import ties
        from animatry.phi._iit4.irreducibility import minimum_partition
        from animatry.phi._iit4.sets import CAUSE, EFFECT

        whole = self._repertoire(direction, mechanism, purview)
        if not (mechanism and purview):
            return Partitioned(0.0, (), whole, whole)
        information = self._specified(direction, mechanism, purview)
        most = information.max()
        states = [s for s in np.flatnonzero(whole.probabilities) if ties(information[s], most)]
        sources, targets = _in_time(direction, mechanism, purview)
        work = len(states) * len(targets) * (1e-4 + 2e-8 * len(self._sides.cause))
        self._effort.budget.require(Cost(work), "this minimum partition", "Take fewer units")
        side, found = CAUSE if direction == "cause" else EFFECT, []
        for state in states:
            values = state_values(int(state), whole.levels)
            logs = self._logs(direction, sources, targets, dict(zip(purview, values, strict=True)))
            places = np.arange(len(logs)), np.arange(len(targets))
            found.append(
                (*minimum_partition(side, logs, *places, whole.probabilities[state]), values)
            )
        greatest = max(phi for phi, _, _ in found)
        phi, blocks, values = next(each for each in found if ties(each[0], greatest))
        heard = [members(block, sources) for block in blocks.tolist()]
        hearing = dict(zip(targets, heard, strict=True))
        split = self._forward(direction, purview, hearing)
        partitioned = replace(whole, probabilities=split / split.sum())
        return Partitioned(phi, _parts(direction, sources, hearing), whole, partitioned, values)

    def _logs(
        self, direction: Direction, sources: Units, targets: Units, purview: dict[int, int]
    ) -> Floats:
        """For each subset of the sources, the log of each target's probability if it hears only
        that subset, with the purview at these values."""
        present, columns = self.system.state, []
        for unit in targets:
            chances = self._chances(direction, unit, sources)
            table = chances[..., 0 if direction == "cause" else purview[unit]]
            for axis, node in enumerate(self.system.nodes):
                if node in sources:
                    known = table.take(
                        purview[node] if direction == "cause" else present[node], axis
                    )
                    table = np.stack([table.mean(axis), known], axis)
            columns.append(table.ravel("F"))
        return np.asarray(np.log2(np.column_stack(columns), order="C"))


def _in_time(direction: Direction, mechanism: Units, purview: Units) -> tuple[Units, Units]:
    """The earlier of the two, then the later. It is its own inverse."""
    return (purview, mechanism) if direction == "cause" else (mechanism, purview)


def _parts(direction: Direction, sources: Units, hearing: Hearing) -> tuple[Part, ...]:
    listeners: dict[Units, Units] = {}
    for unit, heard in hearing.items():
        listeners[heard] = (*listeners.get(heard, ()), unit)
    if unheard := tuple(unit for unit in sources if not any(unit in each for each in listeners)):
        listeners[unheard] = ()
    parts = (Part(*_in_time(direction, *pair)) for pair in listeners.items())
    return tuple(sorted(parts, key=lambda part: (not part.mechanism, part)))
