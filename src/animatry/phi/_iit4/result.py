"""What `iit4` returns."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from animatry.phi import plots
from animatry.phi.quantities import IIT4, IIT4_2026, IIT4_STRUCTURE, named
from animatry.phi.substrate import Distinction, System, Units, bit_string
from animatry.phi.ties import Allowance, PhiRange
from animatry.progress import Monitor, ignore
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Block(NamedTuple):
    """One part of a system partition, cut off from the others in one direction or both."""

    units: Units
    severed: str  # "inputs", "outputs" or "both"


@dataclass(frozen=True, eq=False, repr=False)
class IIT4Result(Result):
    """The Φ-structure of one system in one state. Information is in ibits.

    Attributes:
        measure: The name of the quantity that `phi` is.
        variant: "2023", or "2026" if φ_s is capped as in that revision.
        phi_s: The system's integrated information. It decides whether the system is a complex.
        structure_phi: Φ, the sum of φ over distinctions and relations. It is given for any
            candidate, although the theory grants a structure only to a complex.
        tied: Whether tied purviews could make Φ depend on the order of the units.
        partition: The minimum partition; if φ_s is 0, one that shows it, where there is one.
        cause_state, effect_state: The states that the system specifies, over `nodes`.
        cause_information, effect_information: Its intrinsic information about them.
        reason: Why φ_s is 0, if it is.
        tied_with: For a complex, the other sets of units that have as good a claim by their φ_s.
        cancelled: Sets that would have come before this complex, but that overlap and tie with
            each other in both φ_s and Φ, so that none of them is a complex.
    """

    system: System
    measure: str
    variant: str
    phi_s: float = 0.0
    structure_phi: float = 0.0
    tied: bool = False
    partition: tuple[Block, ...] = ()
    cause_state: Units = ()
    effect_state: Units = ()
    cause_information: float = 0.0
    effect_information: float = 0.0
    distinctions: tuple[Distinction, ...] = ()
    relation_count: int = 0
    relation_phi: float = 0.0
    reason: str | None = None
    tied_with: tuple[Units, ...] = ()
    cancelled: tuple[Units, ...] = ()

    @property
    def phi(self) -> float:
        """The quantity that `measure` names."""
        return self.structure_phi if self.measure == IIT4_STRUCTURE.name else self.phi_s

    @property
    def nodes(self) -> Units:
        return self.system.nodes

    def phi_range(self, *, seconds: float = 10.0, progress: bool = True) -> PhiRange:
        """The least and greatest `phi` over the ways to settle ties between purviews of equal
        size, which holds that of every relabelling. Such ties never change φ_s.

        Args:
            seconds: Stop after about this long, and mark the range as incomplete.
        """
        from animatry.phi._iit4.candidate import Candidate
        from animatry.phi._iit4.ties import phi_range

        with Monitor("Tied purviews", visible=progress) as monitor:
            allowance = Allowance(seconds, monitor.advance)
            if not self.tied or self.measure != IIT4_STRUCTURE.name:
                return PhiRange(self.phi, self.phi, True)
            return phi_range(Candidate(self.system, ignore), self.phi, allowance)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": named(self.measure).title,
            "phi": self.phi,
            "phi_s": self.phi_s,
            "structure_phi": self.structure_phi,
            "variant": self.variant,
            "reason": self.reason,
            "tied": self.tied,
            "tied_with": self.tied_with,
            "cancelled": self.cancelled,
            **self.system.to_dict(),
            "partition": [block._asdict() for block in self.partition],
            "cause_state": self.cause_state,
            "effect_state": self.effect_state,
            "cause_information": self.cause_information,
            "effect_information": self.effect_information,
            "relation_count": self.relation_count,
            "relation_phi": self.relation_phi,
            "distinctions": [asdict(each) for each in self.distinctions],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each distinction."""
        return frame(self.measure, self.to_dict()["distinctions"], Distinction.__match_args__)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each distinction's cause and effect φ."""
        return plots.mechanisms(self.system, self.distinctions, self._headline(), ax)

    def _headline(self) -> str:
        title = (IIT4_2026 if self.variant == "2026" else IIT4).theory
        return f"{title}: φ_s = {number(self.phi_s)}, structure Φ = {number(self.structure_phi)}"

    def __repr__(self) -> str:
        facts = [("system", self.system.describe())]
        if self.reason:
            facts.append(("φ_s is 0 because", self.reason))
        if self.structure_phi and not self.phi_s:
            facts.append(("not a complex", "so the theory does not grant it this structure"))
        if self.tied_with:
            facts.append(("as a complex, ties with", self.system.names(self.tied_with)))
        if self.cancelled:
            facts.append(("cancelled by tying", self.system.names(self.cancelled)))
        if self.tied:
            how = "" if self.measure == IIT4_STRUCTURE.name else " for the measure iit4_structure"
            note = f"the order of the units may change Φ; see phi_range() or --ties{how}"
            facts.append(("ties", note))
        if self.partition:
            blocks = (f"{self.system.name(units)} ({cut})" for units, cut in self.partition)
            facts.append(("partition (severed)", " | ".join(blocks)))
        if self.nodes:
            facts += [
                ("cause state", bit_string(self.cause_state)),
                ("effect state", bit_string(self.effect_state)),
                ("relations", f"{self.relation_count:,} with Σφ = {number(self.relation_phi)}"),
                ("distinctions", str(len(self.distinctions))),
            ]
        return "\n".join(
            [self._headline(), *aligned(facts), *self.system.tabulate(self.distinctions)]
        )
