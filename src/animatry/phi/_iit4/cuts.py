"""A system under a partition of its user's choosing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from animatry.phi import plots
from animatry.phi._iit4.inspection import IIT4Inspection
from animatry.phi._iit4.sides import Sides
from animatry.phi.inspection import Direction
from animatry.phi.naming import bit_string
from animatry.phi.quantities import named
from animatry.phi.substrate import System, Units
from animatry.phi.tpms import Floats
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

SEVERED = ("inputs", "outputs", "both")
_COLUMNS = ("direction", "state", "whole", "partitioned", "phi")
_DIRECTIONS: tuple[Direction, Direction] = ("cause", "effect")


class Block(NamedTuple):
    """One part of a system partition, cut off from the others in one direction or both."""

    units: Units
    severed: str  # "inputs", "outputs" or "both"


def describe(system: System, partition: Sequence[Block]) -> str:
    return " | ".join(f"{system.name(units)} ({severed})" for units, severed in partition)


def check_partition(system: System, partition: Sequence[Block]) -> None:
    for units, severed in partition:
        if severed not in SEVERED or not units:
            raise ValueError(
                'each block needs some units, and "inputs", "outputs" or "both" to say what is '
                f"severed, not {(units, severed)}"
            )
    if tuple(sorted(unit for block in partition for unit in block.units)) != system.nodes:
        raise ValueError(
            f"a partition must hold each of {system.name(system.nodes)} once, and "
            f"{describe(system, partition) or 'this'} does not"
        )
    if len(partition) < 2 <= len(system.nodes):
        raise ValueError("a partition of several units needs at least two blocks")


@dataclass(frozen=True, eq=False, repr=False)
class IIT4Cut(IIT4Inspection, Result):
    """What a partition does to the states that the intact system specifies. Repertoires and
    minimum partitions that are asked of it are those of the cut system.

    Attributes:
        states: The intact system's cause state and effect state.
    """

    partition: tuple[Block, ...]
    states: tuple[Units, Units]
    _intact: IIT4Inspection

    @property
    def size(self) -> int:
        """The number of possible connections that are severed."""
        return sum(len(self.system.nodes) - len(heard) for heard in self._hearing.values())

    @property
    def cause_phi(self) -> float:
        """What the partition takes from the cause state."""
        return float(self._rows[0]["phi"])

    @property
    def effect_phi(self) -> float:
        """What it takes from the effect state."""
        return float(self._rows[1]["phi"])

    @property
    def phi(self) -> float:
        """The lesser of the two. The minimum partition is that of least `phi` / `size`."""
        return min(self.cause_phi, self.effect_phi)

    @property
    def tpm(self) -> Floats:
        """The cut system's own TPM, with its background held in its present state."""
        return self._sides.effect if self.system.sizes else self._sides.effect[:, :, 1]

    @cached_property
    def _hearing(self) -> dict[int, Units]:
        if len(self.partition) == 1:
            return dict.fromkeys(self.system.nodes, ())  # A lone unit loses its self-loop.
        audible = sum((units for units, severed in self.partition if severed == "inputs"), ())
        return {
            unit: units + audible if severed == "outputs" else units
            for units, severed in self.partition
            for unit in units
        }

    @cached_property
    def _sides(self) -> Sides:
        intact, nodes = self._intact._sides, self.system.nodes
        cause, effect = np.empty_like(intact.cause), np.empty_like(intact.effect)
        for direction, table in zip(_DIRECTIONS, (cause, effect), strict=True):
            for place, unit in enumerate(nodes):
                chances = self._intact._chances(direction, unit, self._hearing[unit])
                spread = np.broadcast_to(chances, (*intact.sizes, table.shape[2]))
                table[:, place] = spread.reshape(len(table), -1, order="F")
        return intact._replace(cause=cause, effect=effect)

    @cached_property
    def _rows(self) -> list[dict[str, Any]]:
        nodes, rows = self.system.nodes, []
        everything = dict.fromkeys(nodes, nodes)
        for direction, state in zip(_DIRECTIONS, self.states, strict=True):
            place = np.ravel_multi_index(state, self.system.levels(nodes), order="F")
            forward = self._intact._forward(direction, nodes, everything)
            whole = float(forward[place])
            cut = float(self._forward(direction, nodes, everything)[place])
            lost = whole / float(forward.sum()) * math.log2(whole / cut) if whole else 0.0
            values = direction, bit_string(state), whole, cut, max(0.0, lost)
            rows.append(dict(zip(_COLUMNS, values, strict=True)))
        return rows

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": self._title(),
            "phi": self.phi,
            **self.system.to_dict(),
            "partition": [block._asdict() for block in self.partition],
            "size": self.size,
            "sides": self._rows,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each side, with the probability of its transition, whole and partitioned."""
        return frame(self.measure, self._rows, _COLUMNS)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the probability of each side's transition, whole and partitioned."""
        names = [f"{row['direction']} {row['state']}" for row in self._rows]
        bars = {key: np.array([row[key] for row in self._rows]) for key in ("whole", "partitioned")}
        title = f"{self._title()} = {number(self.phi)}\n{describe(self.system, self.partition)}"
        return plots.repertoires(names, bars, "specified state", title, ax)

    def _title(self) -> str:
        return f"{named(self.measure).theory} φ under a cut"

    def __repr__(self) -> str:
        facts = [
            ("system", self.system.describe()),
            ("partition (severed)", describe(self.system, self.partition)),
            ("connections severed", f"{self.size}, at {number(self.phi / self.size)} each"),
        ]
        table = aligned([(*_COLUMNS[:-1], "φ"), *(list(row.values()) for row in self._rows)])
        return "\n".join([f"{self._title()} = {number(self.phi)}", *aligned(facts), "", *table])
