"""The analysis of one system, which goes only as far as it is asked to."""

from functools import cached_property

from animatry.budget import Cost, OverBudget
from animatry.phi._iit4.candidate import Candidate, Specified, weaker
from animatry.phi._iit4.costs import structure_cost
from animatry.phi._iit4.probes import probed_structure_cost
from animatry.phi._iit4.structure import Structure
from animatry.phi.effort import Effort
from animatry.phi.quantities import IIT4_STRUCTURE
from animatry.phi.substrate import System
from animatry.progress import Advance, Monitor, ignore

_PATIENCE = 10.0  # The seconds that a summary will spend on a structure that was not asked for.
_SPREAD = 10  # No structure is known to take more than this many times what is typical.


class Analysis:
    """φ_s is found at once, and the structure when something first needs it."""

    def __init__(
        self, system: System, rule: str, effort: Effort, advance: Advance, *, unfold: bool
    ) -> None:
        self.rule, self.effort = rule, effort
        self.candidate = Candidate(system, effort, ignore if unfold else advance)
        self._structure = Structure(self.candidate, rule, effort, advance) if unfold else None

    @cached_property
    def cost(self) -> Cost:
        """That of the structure."""
        system = self.candidate.system
        typical = structure_cost(system.levels(system.nodes))
        sure = Cost(_SPREAD * typical.seconds, typical.size)
        if sure.seconds <= _PATIENCE and self.effort.budget.allows(sure):
            return typical
        return probed_structure_cost(self.candidate.sides)

    def why_wait(self) -> str | None:
        """Why a summary should do without the structure. If there is no reason, it is found."""
        if self._structure is not None:
            return None
        if not self.effort.budget.allows(self.cost):
            return f"not found: it would take {self.cost}, which is over the budget"
        if self.cost.seconds > _PATIENCE:
            return f"not found until structure_phi is read: it would take {self.cost}"
        try:
            self.structure()
        except OverBudget as refusal:
            return f"not found: {refusal}"
        return None

    def structure(self) -> Structure:
        if self._structure is None:
            what = f"the {IIT4_STRUCTURE.title} of {len(self.candidate.system.nodes)} units"
            self.effort.budget.require(self.cost, what, "Read only phi_s")
            with Monitor(IIT4_STRUCTURE.title, visible=self.effort.progress) as monitor:
                self._structure = Structure(self.candidate, self.rule, self.effort, monitor.advance)
        return self._structure

    def pair(self) -> tuple[Specified, Specified]:
        """The cause and effect states: of greatest φ_s, then of greatest Φ, then the lowest."""
        if self.candidate.pair_count > 1:
            return self.structure().pair
        (((cause,), (effect,)),) = self.candidate.pairs
        return cause, effect

    def blocks(self) -> list[tuple[int, int]]:
        """The mask and the label of each block of the minimum partition."""
        cause, effect = self.pair()
        blocks = weaker(cause.partition, effect.partition).blocks
        if blocks is None:
            return []
        masks, labels = blocks.reshape(2, -1).tolist()
        return list(dict(zip(masks, labels, strict=True)).items())

    def phi_s(self, *, revised: bool) -> float:
        return self.candidate.capped(self.pair) if revised else self.candidate.phi_s
