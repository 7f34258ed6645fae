"""A system under a cut of its user's choosing."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from animatry.phi import plots
from animatry.phi._iit3.inspection import Concept, IIT3Inspection
from animatry.phi.substrate import Units
from animatry.result import Result, aligned, frame, number
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_TITLE = "IIT 3.0 Φ under a cut"


class Cut(NamedTuple):
    """The connections from `senders` to `receivers` are replaced by noise."""

    senders: Units
    receivers: Units


@dataclass(frozen=True, eq=False, repr=False)
class IIT3Cut(IIT3Inspection, Result):
    """What a cut does. Its concepts, repertoires and partitions are those of the cut system.

    Attributes:
        phi: The distance between its structure and that of the `intact` system, whose Φ is the
            least of these distances.
    """

    cut: Cut
    phi: float
    intact: IIT3Inspection

    @property
    def created(self) -> tuple[Units, ...]:
        """The mechanisms that are concepts only under the cut."""
        return _only_in(self, self.intact)

    @property
    def destroyed(self) -> tuple[Units, ...]:
        """The mechanisms that are concepts only in the intact system."""
        return _only_in(self.intact, self)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": _TITLE,
            "phi": self.phi,
            "averaged_out": self.intact.system.omitted(),
            **self.system.to_dict(),
            "cut": self.cut._asdict(),
            "created": self.created,
            "destroyed": self.destroyed,
            "concepts": [each.to_dict() for each in self.concepts],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each concept under the cut."""
        return frame(self.measure, self.to_dict()["concepts"], Concept.__match_args__)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each concept's cause and effect φ under the cut."""
        return plots.mechanisms(self.system, self.concepts, f"{_TITLE} = {number(self.phi)}", ax)

    def __repr__(self) -> str:
        system, both = self.system, (self.intact.concepts, self.concepts)
        facts = [
            ("system", system.describe()),
            *self.intact.system.omissions(),
            ("cut", " -/-> ".join(map(system.name, self.cut))),
            ("concepts", " -> ".join(str(len(each)) for each in both)),
            ("Σφ", " -> ".join(number(sum(c.phi for c in each)) for each in both)),
            ("destroyed", system.names(self.destroyed) or "none"),
            ("created", system.names(self.created) or "none"),
        ]
        headline = f"{_TITLE} = {number(self.phi)}"
        return "\n".join([headline, *aligned(facts), *system.tabulate(self.concepts)])


@dataclass(frozen=True, eq=False, repr=False)
class IIT3System(IIT3Inspection):
    """An intact system, which can be cut."""

    def under_cut(self, senders: Nodes, receivers: Nodes | None = None) -> IIT3Cut:
        """The system with noise in place of the connections from `senders` to its other units.

        `receivers` may name those others, so that `result.under_cut(*result.cut)` works.
        """
        from animatry.phi._iit3.costs import require
        from animatry.phi._iit3.cuts import Search
        from animatry.phi._iit3.ties import cut_distance

        system, sending = self.system, self._units(senders)
        cut = Cut(sending, tuple(unit for unit in system.nodes if unit not in sending))
        if not all(cut) or (receivers is not None and self._units(receivers) != cut.receivers):
            raise ValueError(
                f"a cut divides all of {system.name(system.nodes) or 'the units'} into some "
                "senders and some receivers"
            )
        cm = np.ones((len(system.state),) * 2, np.bool_) if system.cm is None else system.cm.copy()
        cm[np.ix_(*cut)] = False
        require(system, self.effort.budget, cuts=False, times=3)
        mask = sum(1 << system.nodes.index(unit) for unit in sending)
        distance = cut_distance(Search.of(system, self.effort).unfold(), mask)
        return IIT3Cut(replace(system, cm=cm), cut, distance, self, effort=self.effort)


def _only_in(first: IIT3Inspection, second: IIT3Inspection) -> tuple[Units, ...]:
    shared = {each.mechanism for each in second.concepts}
    return tuple(each.mechanism for each in first.concepts if each.mechanism not in shared)
