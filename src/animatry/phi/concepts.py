"""IIT 3.0 (Oizumi, Albantakis and Tononi 2014): concepts, the minimum cut and Φ."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

from numpy.typing import ArrayLike

from animatry.phi._subsets import START
from animatry.phi.cuts import CutSearch
from animatry.phi.measures import IIT3
from animatry.phi.progress import Advance, Monitor
from animatry.phi.systems import Nodes, System, Units, system
from animatry.phi.tpms import Floats, state_by_state


class Cut(NamedTuple):
    """The connections from `senders` to `receivers` are replaced by noise."""

    senders: Units
    receivers: Units


@dataclass(frozen=True, eq=False)
class Concept:
    """A mechanism with its core cause and effect.

    A repertoire is a distribution over its purview's states, the first unit changing fastest.
    """

    mechanism: Units
    phi: float
    cause_purview: Units
    cause_phi: float
    cause_repertoire: Floats = field(repr=False)
    effect_purview: Units
    effect_phi: float
    effect_repertoire: Floats = field(repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class IIT3Result:
    """Φ of one system in one state.

    Attributes:
        phi: The distance between the intact structure and the nearest cut one.
        cut: The minimum cut, or None when Φ is 0 for a reason that needs no search.
        tied: Whether tied purviews could make Φ depend on the order of the units.
        reason: Why Φ is 0, if it is.
    """

    measure: ClassVar[str] = IIT3.name
    system: System
    phi: float
    cut: Cut | None
    tied: bool
    reason: str | None

    @property
    def nodes(self) -> Units:
        return self.system.nodes

    @cached_property
    def concepts(self) -> tuple[Concept, ...]:
        """The intact system's concepts, by size of mechanism and then in order of units."""
        if not self.nodes:
            return ()
        search = CutSearch(self.system)
        search.unfold(0, 1)
        masks = search.work.concepts[0]["phi"].nonzero()[0]
        found = (_concept(self.system, search, mask) for mask in masks.tolist())
        return tuple(sorted(found, key=lambda each: (len(each.mechanism), each.mechanism)))


def iit3(
    tpm: ArrayLike,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    *,
    labels: Sequence[str] | None = None,
    progress: bool = True,
) -> IIT3Result:
    """The exact IIT 3.0 Φ of up to 8 binary units.

    Args:
        tpm: The network's TPM in any form that `as_tpm` takes, the first unit changing fastest.
        state: A 0 or 1 for every unit of the network.
        cm: `cm[i][j]` is 1 if unit i feeds unit j. A missing input is averaged out.
        nodes: The units to analyse, by number or label. The rest are held in their state.
        labels: The units' names; A, B, C and so on by default.
        progress: Show a bar on a terminal if the call lasts more than a second.

    Raises:
        UnreachableState: If no state leads to this one.
    """
    with Monitor(IIT3.title, visible=progress) as monitor:
        return analyse(system(tpm, state, cm, nodes, labels), monitor.advance)


def analyse(candidate: System, advance: Advance) -> IIT3Result:
    phi, mask, tied, reason = CutSearch(candidate).run(advance)
    cut = Cut(candidate.units(mask), candidate.units(~mask)) if mask else None
    return IIT3Result(candidate, phi, cut, tied, reason)


def _concept(candidate: System, search: CutSearch, mechanism: int) -> Concept:
    repertoires, record = search.work.repertoires, search.work.concepts[0, mechanism]
    phi, cause_phi, effect_phi, cause, effect, *_ = record.item()
    weights = repertoires.cause[mechanism, START[cause] : START[cause + 1]]
    on = repertoires.effect[mechanism, [bit for bit in range(search.n) if effect >> bit & 1]]
    return Concept(
        mechanism=candidate.units(mechanism),
        phi=phi / 1e6,
        cause_purview=candidate.units(cause),
        cause_phi=cause_phi / 1e6,
        cause_repertoire=weights * repertoires.scale[mechanism, cause],
        effect_purview=candidate.units(effect),
        effect_phi=effect_phi / 1e6,
        effect_repertoire=state_by_state(on[None])[0],
    )
