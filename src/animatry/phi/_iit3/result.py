"""What `iit3` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from animatry.phi import plots
from animatry.phi._iit3.inspection import IIT3Inspection
from animatry.phi.quantities import IIT3
from animatry.phi.substrate import Distinction, Units
from animatry.phi.ties import Allowance, PhiRange
from animatry.phi.tpms import Floats
from animatry.progress import Monitor
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Cut(NamedTuple):
    """The connections from `senders` to `receivers` are replaced by noise."""

    senders: Units
    receivers: Units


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


@dataclass(frozen=True, eq=False, repr=False)
class IIT3Result(IIT3Inspection, Result):
    """Φ of one system in one state.

    Attributes:
        phi: The distance between the intact structure and the nearest cut one.
        cut: The minimum cut, or None when Φ is 0 for a reason that needs no search.
        tied: Whether tied purviews could make Φ depend on the order of the units.
        reason: Why Φ is 0, if it is.
        leeway: A bound on how much another order of the units could add to Φ.
        tied_with: For a complex, the other sets of units whose Φ equals it, or might if the units
            were in another order.
    """

    phi: float
    cut: Cut | None
    tied: bool
    reason: str | None
    leeway: float = 0.0
    tied_with: tuple[Units, ...] = ()

    @property
    def nodes(self) -> Units:
        return self.system.nodes

    @cached_property
    def concepts(self) -> tuple[Concept, ...]:
        """The intact system's concepts, by size of mechanism and then in order of units."""
        from animatry.phi._iit3.cuts import CutSearch

        if not self.nodes:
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
        from animatry.phi._iit3.ties import phi_range

        with Monitor("Tied purviews", visible=progress) as monitor:
            allowance = Allowance(seconds, monitor.advance)
            if self.cut is None or not (self.tied or any_size):
                return PhiRange(self.phi, self.phi, True)
            return phi_range(self.system, self.phi, any_size, per_cut, allowance)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": IIT3.title,
            "phi": self.phi,
            "reason": self.reason,
            "tied": self.tied,
            "tied_with": self.tied_with,
            "averaged_out": self.system.omitted(),
            **self.system.to_dict(),
            "cut": self.cut and self.cut._asdict(),
            "concepts": [
                vars(each)
                | {
                    "cause_repertoire": each.cause_repertoire.tolist(),
                    "effect_repertoire": each.effect_repertoire.tolist(),
                }
                for each in self.concepts
            ],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each concept."""
        return frame(self.measure, self.to_dict()["concepts"], Concept.__match_args__)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each concept's cause and effect φ."""
        return plots.mechanisms(self.system, self.concepts, self._headline(), ax)

    def _headline(self) -> str:
        return f"{IIT3.title} = {number(self.phi)}"

    def __repr__(self) -> str:
        facts = [("system", self.system.describe())]
        if self.reason:
            facts.append(("Φ is 0 because", self.reason))
        if self.tied_with:
            facts.append(("as a complex, may tie with", self.system.names(self.tied_with)))
        if omitted := self.system.omitted():
            links = (" -> ".join(self.system.labels[unit] for unit in link) for link in omitted)
            facts.append(("averaged out, as cm asks", ", ".join(links)))
        if self.cut:
            facts.append(("minimum cut", " -/-> ".join(map(self.system.name, self.cut))))
        if self.tied:
            facts.append(("ties", "the order of the units may change Φ; see phi_range() or --ties"))
        elif self.cut and any(each.tied_causes or each.tied_effects for each in self.concepts):
            facts.append(("ties", "settled for the larger purviews; smaller ones may change Φ"))
        facts.append(("concepts", str(len(self.concepts))))
        return "\n".join([self._headline(), *aligned(facts), *self.system.tabulate(self.concepts)])
