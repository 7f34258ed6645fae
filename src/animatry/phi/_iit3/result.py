"""What `iit3` returns."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from animatry.budget import OverBudget
from animatry.phi import plots
from animatry.phi._iit3.inspection import Concept
from animatry.phi._iit3.severed import Cut, IIT3System
from animatry.phi.quantities import IIT3
from animatry.phi.substrate import System, Units
from animatry.phi.ties import Allowance, PhiRange
from animatry.progress import Monitor
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class IIT3Result(IIT3System, Result):
    """Φ of one system in one state.

    Attributes:
        phi: The distance between the intact structure and the nearest cut one.
        cut: The minimum cut, or None when Φ is 0 for a reason that needs no search.
        tied: Whether tied purviews could make Φ depend on the order of the units.
        reason: Why Φ is 0, if it is.
        leeway: A bound on how much another order of the units could add to Φ.
        tied_with: For a complex, the other sets of units whose Φ equals it, or might if the units
            were in another order.
        among: For a complex, the units among which it was sought.
    """

    phi: float
    cut: Cut | None
    tied: bool
    reason: str | None
    leeway: float = 0.0
    tied_with: tuple[Units, ...] = ()
    among: Units = ()

    @property
    def nodes(self) -> Units:
        """The units that were analysed, by number."""
        return self.system.nodes

    def phi_range(
        self,
        *,
        any_size: bool = False,
        per_cut: bool = False,
        seconds: float = 10.0,
        progress: bool = True,
    ) -> PhiRange:
        """The least and greatest Φ over the ways to settle ties between purviews.

        Args:
            any_size: Also open the ties that the theory settles for the larger purview, which
                nearly every system has. Otherwise the range holds the Φ of every relabelling.
            per_cut: Let the intact system choose afresh for each cut, which gives Hanson and
                Walker's upper end. That is a bound: no single structure need reach it.
            seconds: Stop after about this long, and mark the range as incomplete.
        """
        from animatry.phi._iit3.cuts import Search
        from animatry.phi._iit3.ties import phi_range

        with Monitor("Tied purviews", visible=progress) as monitor:
            allowance = Allowance(seconds, monitor.advance)
            if self.cut is None or not (self.tied or any_size):
                return PhiRange(self.phi, self.phi, True)
            search = Search.of(self.system, self.effort)
            return phi_range(search, self.phi, any_size, per_cut, allowance)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": IIT3.title,
            "phi": self.phi,
            "reason": self.reason,
            "tied": self.tied,
            "tied_with": self.tied_with,
            "averaged_out": self._searched().omitted(),
            **self.system.to_dict(),
            "cut": self.cut and self.cut._asdict(),
            "concepts": [each.to_dict() for each in self.concepts],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each concept."""
        return frame(self.measure, self.to_dict()["concepts"], Concept.__match_args__)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each concept's cause and effect φ."""
        return plots.mechanisms(self.system, self.concepts, self._headline(), ax)

    def _searched(self) -> System:
        """A connection that `cm` omits outside a complex may have kept it from being larger."""
        return self.system.part(self.among or self.nodes)

    def _headline(self) -> str:
        return f"{IIT3.title} = {number(self.phi)}"

    def __repr__(self) -> str:
        facts = [("system", self.system.describe())]
        if self.reason:
            facts.append(("Φ is 0 because", self.reason))
        if self.tied_with:
            facts.append(("as a complex, may tie with", self.system.names(self.tied_with)))
        facts += self._searched().omissions()
        if self.cut:
            facts.append(("minimum cut", " -/-> ".join(map(self.system.name, self.cut))))
        try:
            concepts = self.concepts
        except OverBudget as refusal:
            return "\n".join([self._headline(), *aligned([*facts, ("not listed", refusal)])])
        if self.tied:
            facts.append(("ties", "the order of the units may change Φ; see phi_range() or --ties"))
        elif self.cut and any(each.tied_causes or each.tied_effects for each in concepts):
            facts.append(("ties", "settled for the larger purviews; smaller ones may change Φ"))
        facts.append(("concepts", str(len(concepts))))
        return "\n".join([self._headline(), *aligned(facts), *self.system.tabulate(concepts)])
