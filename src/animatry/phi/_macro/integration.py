"""IIT 3.0's Φ of groups (Hoel et al. 2016) and black boxes (Marshall et al. 2018)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.phi import plots
from animatry.phi._iit3.inspection import Concept, IIT3Inspection
from animatry.phi._iit3.severed import Cut
from animatry.phi._macro.cut_search import CutSearch
from animatry.phi._macro.grains import Grain, Parts, checked_grain
from animatry.phi.effort import Effort
from animatry.phi.substrate import System, Units, system
from animatry.phi.tpms import Floats
from animatry.progress import Monitor
from animatry.result import Result, aligned, frame, number
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

TITLE = "IIT 3.0 Φ of macro units"


@dataclass(frozen=True, eq=False, repr=False)
class MacroResult(Result):
    """Φ of one system, at one grain and in one state.

    Attributes:
        system: The micro units.
        macro: The macro units as a network of their own, whose Φ is another quantity.
        phi: The distance between the intact structure and the nearest under a micro cut.
        cut: That cut, or None when Φ is 0 for a reason that needs none.
        tied: Whether tied purviews could make Φ depend on the order of the macro units.
        reason: Why Φ is 0, if it is.
    """

    measure: ClassVar[str] = "macro"
    system: System
    grain: Grain
    macro: System
    phi: float
    cut: Cut | None
    tied: bool
    reason: str | None
    _effort: Effort

    @property
    def nodes(self) -> Units:
        """The micro units that were analysed, by number."""
        return self.system.nodes

    @property
    def macro_tpm(self) -> Floats:
        """State-by-node, with the first macro unit changing fastest."""
        return self.macro.tpm

    @property
    def macro_state(self) -> Units:
        """Each macro unit's present value."""
        return self.macro.state

    @cached_property
    def concepts(self) -> tuple[Concept, ...]:
        """The intact system's concepts, in the numbers of the macro units."""
        return IIT3Inspection(self.macro, effort=self._effort).concepts

    def cut_phis(
        self,
        *,
        workers: int | None = None,
        progress: bool = True,
        hours: float = HOURS,
        gigabytes: float = GIGABYTES,
    ) -> dict[Cut, float]:
        """The distance for every micro cut, by the mask of its senders; none without concepts."""
        effort = Effort(Budget(hours, gigabytes), workers, progress)
        search = CutSearch(self.system, self.grain, True, effort.budget, every=True)
        if not self.concepts:
            return {}
        with Monitor(TITLE, visible=progress) as monitor:
            found = (search.distances(workers, monitor.advance) / 1e6).tolist()
        return {search.cut(mask): found[mask] for mask in range(1, len(found) - 1)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": TITLE,
            "phi": self.phi,
            "reason": self.reason,
            "tied": self.tied,
            "averaged_out": self.system.omitted(),
            **self.system.to_dict(),
            **self.grain.to_dict(),
            "macro_labels": self.macro.labels,
            "macro_state": self.macro_state,
            "macro_tpm": self.macro_tpm.tolist(),
            "cut": self.cut and self.cut._asdict(),
            "concepts": [each.to_dict() for each in self.concepts],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each concept."""
        return frame(self.measure, self.to_dict()["concepts"], Concept.__match_args__)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each concept's cause and effect φ."""
        return plots.mechanisms(self.macro, self.concepts, self._headline(), ax)

    def _headline(self) -> str:
        return f"{TITLE} = {number(self.phi)}"

    def __repr__(self) -> str:
        facts = [
            ("micro system", self.system.describe()),
            ("grain", self.grain.describe(self.system.labels)),
            ("macro system", self.macro.describe()),
        ]
        if self.reason:
            facts.append(("Φ is 0 because", self.reason))
        facts += self.system.omissions()
        if self.cut:
            facts.append(("minimum micro cut", " -/-> ".join(map(self.system.name, self.cut))))
        if self.tied:
            facts.append(("ties", "the order of the macro units may change Φ"))
        facts.append(("concepts", str(len(self.concepts))))
        return "\n".join([self._headline(), *aligned(facts), *self.macro.tabulate(self.concepts)])


def macro(
    tpm: ArrayLike,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    groups: Parts | None = None,
    boxes: Parts | None = None,
    steps: int = 1,
    factorise: bool = False,
    *,
    labels: Sequence[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> MacroResult:
    """The exact IIT 3.0 Φ of macro units. The cuts are those of the micro units.

    Args:
        groups: For each macro unit, a dict of its "units", by number or label, and "on", the
            numbers of them that are on when it is. With `boxes`, they group the boxes' outputs.
        boxes: For each black box, a dict of its "units" and the one that is its "output".
        steps: The number of micro steps that make one step of the boxes.
        factorise: Accept groups that are not independent given their present state, and keep
            each one's marginals.
        workers: The number of threads; by default one for each core. It changes no value.
        hours, gigabytes: The CPU time and the memory that the call may be expected to take.

    The other arguments are those of `iit3`.

    Raises:
        UnreachableState: If no state leads to the micro state, or to the macro state.
        DependentUnits: If the groups are not independent, unless `factorise`.
    """
    effort = Effort(Budget(hours, gigabytes), workers, progress)
    micro = system(tpm, state, cm, nodes, labels)
    grain = checked_grain(micro.nodes, micro.labels, groups, boxes, steps)
    return analyse(CutSearch(micro, grain, factorise, effort.budget), effort)


def analyse(search: CutSearch, effort: Effort) -> MacroResult:
    with Monitor(TITLE, visible=effort.progress) as monitor:
        phi, mask, tied = search.least(effort.workers, monitor.advance)
    if mask:
        reason = None if phi else "the cut makes no difference"
    elif len(search.grain.nodes) > 1:
        reason = "the system has no concepts"
    else:
        reason = "a single unit cannot be cut"
    cut = search.cut(mask) if mask else None
    return MacroResult(search.micro, search.grain, search.macro(), phi, cut, tied, reason, effort)
