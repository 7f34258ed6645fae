"""One occurrence over one purview, whether or not that is its actual cause or effect."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from animatry.phi import plots
from animatry.phi._actual.pace import PacedEffort
from animatry.phi._actual.transition import Direction, Transition
from animatry.phi.naming import bit_string
from animatry.phi.substrate import Units, members
from animatry.phi.tpms import Floats, state_by_state, state_table
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class CandidateLink(Result):
    """How far an occurrence raises the probability of what its purview did.

    Attributes:
        ratio: ρ, the base-2 logarithm of the factor by which it does.
        partitioned_ratio: What the blocks of the minimum partition still give.
        alpha: The difference of the two, or 0.
        partition: Its blocks, each as some of the occurrence and the part of the purview that they
            keep. A single block that keeps nothing is the total cut.
        repertoire: The distribution over the purview's states, the first unit changing fastest.
        unconstrained: The same, if nothing is known of the occurrence.
    """

    measure: ClassVar[str] = "actual_link"
    transition: Transition
    direction: Direction
    occurrence: Units
    purview: Units
    ratio: float
    partitioned_ratio: float
    alpha: float
    partition: tuple[tuple[Units, Units], ...]
    repertoire: Floats
    unconstrained: Floats

    def _states(self) -> list[str]:
        return [bit_string(state) for state in state_table(len(self.purview)).tolist()]

    def _repertoires(self) -> dict[str, Floats]:
        return {"repertoire": self.repertoire, "unconstrained": self.unconstrained}

    def _occurred(self) -> str:
        chosen = self.transition
        state = chosen.earlier.state if self.direction == "cause" else chosen.after
        return f"{chosen.name(self.purview)} = {bit_string(state[u] for u in self.purview)}"

    def to_dict(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "transition"}
        lists = {name: values.tolist() for name, values in self._repertoires().items()}
        return {"measure": self.measure, **own, **lists, **self.transition.to_dict()}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state of the purview."""
        columns = "state", "repertoire", "unconstrained"
        cells = zip(self._states(), self.repertoire, self.unconstrained, strict=True)
        return frame(self.measure, [dict(zip(columns, r, strict=True)) for r in cells], columns)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the repertoire beside the unconstrained one."""
        over = f"state of {self.transition.name(self.purview)}"
        return plots.repertoires(self._states(), self._repertoires(), over, self._headline(), ax)

    def _headline(self) -> str:
        occurrence = self.transition.name(self.occurrence)
        return (
            f"{self._occurred()} as the {self.direction} of {occurrence}: α = {number(self.alpha)}"
        )

    def __repr__(self) -> str:
        name, arrow = self.transition.name, "<-" if self.direction == "cause" else "->"
        blocks = (f"{name(own)} {arrow} {name(kept) or 'nothing'}" for own, kept in self.partition)
        facts = [
            ("ratio ρ", self.ratio),
            ("minimum partition", " | ".join(blocks)),
            ("partitioned ratio", self.partitioned_ratio),
        ]
        return "\n".join([self._headline(), *aligned(facts)])


def candidate(
    chosen: Transition, direction: Direction, occurrence: Units, purview: Units, effort: PacedEffort
) -> CandidateLink:
    from animatry.phi._actual.tables import Tables

    if not (occurrence and purview):
        raise ValueError("an occurrence and its purview each need at least one unit")
    sources, targets = (purview, occurrence) if direction == "cause" else (occurrence, purview)
    chances = _chances(chosen, sources, targets)
    state = chosen.earlier.part(sources).index
    tables = Tables(chances, state, chosen.partitions == "two blocks")
    with effort.paced(tables.cost(direction, tables=3), "this link", "Choose fewer units") as pace:
        parted = tables.parted(tables.ratios(direction, pace), direction, tables.two_blocks, pace)
    own, others = (1 << len(occurrence)) - 1, (1 << len(purview)) - 1
    kept, blocks = parted.partition(own, others)
    entry = own, others & parted.reach[own]

    if direction == "cause":
        weights = chances.prod(axis=1)
        repertoire, unconstrained = weights / weights.sum(), np.full(others + 1, 1 / (others + 1))
    else:
        did = np.array([chances[state], chances.mean(axis=0)])
        repertoire, unconstrained = state_by_state(
            np.where([chosen.after[unit] for unit in targets], did, 1 - did)
        )
    return CandidateLink(
        chosen,
        direction,
        occurrence,
        purview,
        float(parted.table[entry]),
        kept,
        float(parted.left[entry]),
        tuple(sorted((members(m, occurrence), members(z, purview)) for m, z in blocks)),
        repertoire,
        unconstrained,
    )


def _chances(chosen: Transition, sources: Units, targets: Units) -> Floats:
    """The chances of some targets, with all but some sources averaged out."""
    cube = replace(chosen, targets=targets).chances().reshape(*[2] * len(chosen.sources), -1)
    unknown = tuple(axis for axis, unit in enumerate(chosen.sources[::-1]) if unit not in sources)
    return np.ascontiguousarray(cube.mean(axis=unknown).reshape(-1, len(targets)))
