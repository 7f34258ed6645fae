"""What `iit4` returns."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from animatry.phi import plots
from animatry.phi._iit4.cuts import SEVERED, Block, IIT4Cut, check_partition, describe
from animatry.phi._iit4.inspection import IIT4Inspection
from animatry.phi._iit4.listing import Relations
from animatry.phi._iit4.rules import LARGEST_PURVIEW, RULES
from animatry.phi.effort import MODEST, Effort
from animatry.phi.naming import bit_string
from animatry.phi.quantities import IIT4, IIT4_2026, IIT4_STRUCTURE, named
from animatry.phi.substrate import Distinction, Units, subsets
from animatry.phi.ties import Allowance, PhiRange
from animatry.phi.tpms import state_values
from animatry.progress import Monitor
from animatry.result import Result, aligned, frame, number
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from animatry.phi._iit4.analysis import Analysis

_LONGEST_COUNT = 10**4000  # Python refuses to write a much longer whole number.
# The keys of `to_dict`, by what they need.
_ALWAYS = (
    "phi_s",
    "variant",
    "rule",
    "reason",
    "tied_with",
    "cancelled",
    "tied_states",
    "cause_information",
    "effect_information",
)
_STATES = ("partition", "cause_state", "effect_state")
_STRUCTURE = (
    "structure_phi",
    "log2_structure_phi",
    "tied",
    "tied_purviews",
    "relation_count",
    "relation_phi",
    "distinctions",
)


class Tie(NamedTuple):
    """Purviews over which a distinction is equally irreducible, the largest first."""

    mechanism: Units
    direction: str
    purviews: tuple[Units, ...]


@dataclass(frozen=True, eq=False, repr=False)
class IIT4Result(IIT4Inspection, Result):
    """The Φ-structure of one system in one state. Information is in ibits.

    Unless `measure` names it, the structure is found when it is first read, which raises
    `OverBudget` if the call's budget does not allow it. A summary leaves out one that is slow.

    Attributes:
        measure: The name of the quantity that `phi` is.
        variant: "2023", or "2026" if φ_s is capped as in that revision.
        rule: The rule for ties between purviews.
        phi_s: The system's integrated information. It decides whether the system is a complex.
        cause_information, effect_information: Its intrinsic information about its specified states.
        reason: Why φ_s is 0, if it is.
        tied_with: For a complex, the other sets of units that have as good a claim by their φ_s.
        cancelled: Sets that would have come before this complex, but that overlap and tie with
            each other in both φ_s and Φ, so that none of them is a complex.
    """

    variant: str
    rule: str = LARGEST_PURVIEW
    phi_s: float = 0.0
    cause_information: float = 0.0
    effect_information: float = 0.0
    reason: str | None = None
    tied_with: tuple[Units, ...] = ()
    cancelled: tuple[Units, ...] = ()
    _analysis: "Analysis | None" = field(default=None, kw_only=True)  # None if there are no units.

    @property
    def phi(self) -> float:
        """The quantity that `measure` names."""
        return self.structure_phi if self.measure == IIT4_STRUCTURE.name else self.phi_s

    @property
    def nodes(self) -> Units:
        """The units that were analysed, by number."""
        return self.system.nodes

    @property
    def structure_phi(self) -> float:
        """Φ, the sum of φ over distinctions and relations. It is given for any candidate, although
        the theory grants a structure only to a complex. It is infinite if no float can hold it."""
        return self._analysis.structure().sums.phi if self._analysis else 0.0

    @property
    def log2_structure_phi(self) -> float:
        """The logarithm of Φ, which a float can always hold."""
        if self._analysis and math.isinf(self.structure_phi):
            return math.log2(int(self._analysis.structure().sums.exact))
        return math.log2(self.structure_phi) if self.structure_phi else -math.inf

    @property
    def relation_phi(self) -> float:
        """The sum of φ over all the relations."""
        return self._analysis.structure().sums.relations if self._analysis else 0.0

    @cached_property
    def relation_count(self) -> int:
        """The number of relations, of every degree."""
        return self._analysis.structure().distinctions.relation_count() if self._analysis else 0

    @cached_property
    def distinctions(self) -> tuple[Distinction, ...]:
        """The distinctions, by size of mechanism and then in order of units."""
        if not self._analysis:
            return ()
        structure, units = self._analysis.structure(), subsets(self.system.nodes)
        purviews = structure.distinctions.causes.tolist(), structure.distinctions.effects.tolist()
        found = [
            Distinction(
                mechanism, min(by_cause, by_effect), units[c], by_cause, units[e], by_effect
            )
            for mechanism, by_cause, by_effect, c, e in zip(
                units, *structure.winners.phis.tolist(), *purviews, strict=True
            )
            if c and e
        ]
        return tuple(sorted(found, key=lambda each: (len(each.mechanism), each.mechanism)))

    @property
    def cause_state(self) -> Units:
        """The past state that the system specifies, over `nodes`. If several tie, Φ decides."""
        return self._specified_state(0)

    @property
    def effect_state(self) -> Units:
        """The next state that the system specifies, over `nodes`."""
        return self._specified_state(1)

    @property
    def partition(self) -> tuple[Block, ...]:
        """The minimum partition; if φ_s is 0, one that shows it, where there is one."""
        if not (self._analysis and self.cause_information and self.effect_information):
            return ()
        units = subsets(self.system.nodes)
        return tuple(Block(units[mask], SEVERED[label]) for mask, label in self._analysis.blocks())

    @property
    def tied(self) -> bool:
        """Whether a tie, between purviews or between specified states, could have decided Φ."""
        return self._analysis.structure().tied if self._analysis else False

    @property
    def tied_states(self) -> int:
        """How many pairs of a cause state and an effect state have φ_s; 1 if there is no tie."""
        return self._analysis.candidate.pair_count if self._analysis else 1

    @property
    def tied_purviews(self) -> tuple[Tie, ...]:
        """Each cause or effect of a distinction for which several purviews are as good."""
        options = self._analysis.structure().options if self._analysis else {}
        units = subsets(self.system.nodes)
        return tuple(
            Tie(units[mechanism], ("cause", "effect")[side], tuple(units[z] for z in purviews))
            for (side, mechanism), purviews in options.items()
        )

    def phi_range(
        self, *, any_size: bool = False, seconds: float = 10.0, progress: bool = True
    ) -> PhiRange:
        """The least and greatest `phi` over the ways to settle ties between the largest purviews,
        which holds that of every relabelling. Such ties never change φ_s.

        Args:
            any_size: Try the smaller tied purviews too, as a `rule` other than the default does.
            seconds: Stop after about this long, and mark the range as incomplete.
        """
        with Monitor("Tied purviews", visible=progress) as monitor:
            allowance = Allowance(seconds, monitor.advance)
            if not (self._analysis and self.measure == IIT4_STRUCTURE.name and self.tied):
                return PhiRange(self.phi, self.phi, True)
            any_size |= self.rule != LARGEST_PURVIEW
            return self._analysis.structure().phi_range(any_size, allowance)

    def relations(self, degree: int = 2) -> Relations:
        """The relations among at most so many distinctions. Degree 1 is for self-relations."""
        if not (degree >= 1 and degree % 1 == 0):
            raise ValueError(f"degree must be a whole number, and at least 1, not {degree!r}")
        own, terms = self._analysis.structure().distinctions.census() if self._analysis else (0, [])
        degrees = range(2, min(int(degree), len(self.distinctions)) + 1)
        counts = [sum(t * math.comb(h, k) for h, t in enumerate(terms) if t) for k in degrees]
        states = self.cause_state, self.effect_state
        return Relations(
            self.system, self.distinctions, states, [own, *counts], self._effort.budget
        )

    def under_cut(
        self, cut: Nodes | Sequence[tuple[Nodes, str]], receivers: Nodes | None = None
    ) -> IIT4Cut:
        """The system under a partition, which need not be the minimum one.

        Args:
            cut: Blocks as in `partition`, such as [("A", "inputs"), ("BC", "both")]. Or else some
                units, whose connections to `receivers`, by default all the others, are severed.
        """
        pairs: Any = cut if isinstance(cut, list | tuple) else ()
        if pairs and receivers is None and all(isinstance(each, list | tuple) for each in pairs):
            blocks = [Block(self._units(units), severed) for units, severed in pairs]
        else:
            senders = self._units(cut)  # type: ignore[arg-type]
            others = tuple(unit for unit in self.nodes if unit not in senders)
            blocks = [Block(senders, "outputs")]
            if others or receivers is not None:
                blocks.append(
                    Block(others if receivers is None else self._units(receivers), "inputs")
                )
        check_partition(self.system, blocks)
        states = self.cause_state, self.effect_state
        return IIT4Cut(
            self.system, self.measure, tuple(blocks), states, self, _allowed=self._effort
        )

    def to_dict(self) -> dict[str, Any]:
        """What is left out of a summary is None here, and `omitted` says why."""
        omitted = self._omitted()
        data = {
            "measure": self.measure,
            "quantity": named(self.measure).title,
            "phi": self.phi,
            **{name: getattr(self, name) for name in _ALWAYS},
            **self.system.to_dict(),
            **{name: None if omitted else getattr(self, name) for name in _STRUCTURE},
            **{name: getattr(self, name) if self._settled() else None for name in _STATES},
            "omitted": omitted,
        }
        if self._settled():
            data["partition"] = [block._asdict() for block in self.partition]
        if not omitted:
            data["tied_purviews"] = [tie._asdict() for tie in self.tied_purviews]
            data["distinctions"] = [asdict(each) for each in self.distinctions]
            if self.relation_count > _LONGEST_COUNT:
                data["relation_count"] = _counted(self.relation_count)
        return data

    def to_frame(self) -> "pd.DataFrame":
        """A row for each distinction."""
        rows = [asdict(each) for each in self.distinctions]
        return frame(self.measure, rows, Distinction.__match_args__)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each distinction's cause and effect φ."""
        return plots.mechanisms(self.system, self.distinctions, self._headline(), ax)

    @property
    def _effort(self) -> Effort:
        return self._analysis.effort if self._analysis else MODEST

    def _specified_state(self, side: int) -> Units:
        if not self._analysis:
            return ()
        return state_values(self._analysis.pair()[side].state, self.system.levels(self.nodes))

    def _omitted(self) -> str | None:
        return self._analysis.why_wait() if self._analysis else None

    def _settled(self) -> bool:
        """Whether a summary can give the specified states."""
        return self.tied_states == 1 or not self._omitted()

    def _large(self, value: float) -> str:
        """Φ or the relations' Σφ, which are equal where either is too large for a float."""
        if self._analysis and math.isinf(value):
            return f"{Decimal(int(self._analysis.structure().sums.exact)):.6e}"
        return number(value)

    def _headline(self) -> str:
        title = (IIT4_2026 if self.variant == "2026" else IIT4).theory
        structure = "" if self._omitted() else f", structure Φ = {self._large(self.structure_phi)}"
        return f"{title}: φ_s = {number(self.phi_s)}{structure}"

    def _facts(self) -> list[tuple[str, str]]:
        facts, omitted = [("system", self.system.describe())], self._omitted()
        if self.reason:
            facts.append(("φ_s is 0 because", self.reason))
        if not omitted and self.structure_phi and not self.phi_s:
            facts.append(("not a complex", "so the theory does not grant it this structure"))
        if self.tied_with:
            facts.append(("as a complex, ties with", self.system.names(self.tied_with)))
        if self.cancelled:
            facts.append(("cancelled by tying", self.system.names(self.cancelled)))
        if not omitted and self.tied:
            facts.append(("ties", self._tie_note()))
        if not self._settled():
            facts.append(("specified states", f"{self.tied_states:,} pairs tie, and Φ decides"))
        elif self.nodes:
            if self.partition:
                facts.append(("partition (severed)", describe(self.system, self.partition)))
            facts.append(("cause state", bit_string(self.cause_state)))
            facts.append(("effect state", bit_string(self.effect_state)))
        if omitted:
            facts.append(("structure", omitted))
        elif self.nodes:
            relations = (
                f"{_counted(self.relation_count)} with Σφ = {self._large(self.relation_phi)}"
            )
            facts += [("relations", relations), ("distinctions", str(len(self.distinctions)))]
        return facts

    def _tie_note(self) -> str:
        notes, tied = [], self.tied_purviews
        if self.tied_states > 1:
            notes.append(f"{self.tied_states:,} pairs of states, settled for the greatest Φ")
        if tied or not notes:
            notes.append(f"purviews, settled for {RULES[self.rule]}")
        if self.rule == LARGEST_PURVIEW and self._analysis:
            if self._analysis.structure().order_matters():
                notes.append("the order of the units may change Φ")
            how = "" if self.measure == IIT4_STRUCTURE.name else " for the measure iit4_structure"
            notes.append(f"see phi_range(any_size=True) or --ties{how}")
        return "; ".join(notes)

    def __repr__(self) -> str:
        table = [] if self._omitted() else self.system.tabulate(self.distinctions)
        return "\n".join([self._headline(), *aligned(self._facts()), *table])


def _counted(count: int) -> str:
    return f"{count:,}" if count < 10**18 else f"{Decimal(count):.6e}"
