"""The causal account of a transition."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from animatry.phi._actual import irreducibility, links, plots
from animatry.phi._actual.candidate import CandidateLink, candidate
from animatry.phi._actual.irreducibility import Irreducibility
from animatry.phi._actual.links import Link
from animatry.phi._actual.pace import Pace, PacedEffort
from animatry.phi._actual.transition import Transition
from animatry.phi._subsets import Floats, Ints
from animatry.result import Result, aligned, frame, number
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from animatry.phi._actual.tables import Tables

FEWER = "Choose fewer units with sources= (--sources) and targets= (--targets)"


@dataclass(frozen=True, eq=False, repr=False)
class Account(Result):
    """What caused what in one transition: every occurrence that has an actual cause or effect."""

    measure: ClassVar[str] = "actual"
    transition: Transition
    _causes: tuple[Floats, Ints]
    _effects: tuple[Floats, Ints]
    _effort: PacedEffort

    @cached_property
    def causes(self) -> tuple[Link, ...]:
        """The links from sets of targets back to their causes, by size and then by their units."""
        return links.listed(*self._causes, *self.transition.sides("cause"))

    @cached_property
    def effects(self) -> tuple[Link, ...]:
        """The links from sets of sources to their effects, in the same order."""
        return links.listed(*self._effects, *self.transition.sides("effect"))

    @property
    def cause_alpha(self) -> float:
        """Σα of the cause links."""
        return float(self._causes[0].sum())

    @property
    def effect_alpha(self) -> float:
        """Σα of the effect links."""
        return float(self._effects[0].sum())

    def irreducibility(
        self, *, hours: float | None = None, gigabytes: float | None = None
    ) -> Irreducibility:
        """𝒜 and its minimum cut. The budget is by default the one that the account was given."""
        chosen, effort = self.transition, self._effort.raised(hours, gigabytes)
        tables = tables_of(chosen)
        with effort.paced(irreducibility.cost(tables), "this account's 𝒜", FEWER) as pace:
            return irreducibility.irreducibility(chosen, tables, pace)

    def cause(self, occurrence: Nodes, purview: Nodes) -> CandidateLink:
        """Any set of sources, as a candidate for the cause of some targets."""
        chosen = self.transition
        units = chosen.chosen(occurrence, "target"), chosen.chosen(purview, "source")
        return candidate(chosen, "cause", *units, self._effort)

    def effect(self, occurrence: Nodes, purview: Nodes) -> CandidateLink:
        """Any set of targets, as a candidate for the effect of some sources."""
        chosen = self.transition
        units = chosen.chosen(occurrence, "source"), chosen.chosen(purview, "target")
        return candidate(chosen, "effect", *units, self._effort)

    def under_cut(self, pairs: Iterable[tuple[Nodes, Nodes]]) -> "Account":
        """The account once every connection is noise, but those within these pairs of sources and
        targets. It replaces any earlier cut."""
        chosen, cut = self.transition, []
        for pair in pairs:
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise ValueError(f"a cut is a list of (sources, targets) pairs, and has {pair!r}")
            cut.append((chosen.chosen(pair[0], "source"), chosen.chosen(pair[1], "target")))
        for side in zip(*cut, strict=True):
            units = [unit for part in side for unit in part]
            for unit in (unit for unit in units if units.count(unit) > 1):
                raise ValueError(f"{chosen.labels[unit]} is on the same side of two pairs")
        return account(replace(chosen, cut=tuple(cut)), self._effort)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "cause_alpha": self.cause_alpha,
            "effect_alpha": self.effect_alpha,
            **self.transition.to_dict(),
            "causes": links.plain(self.causes),
            "effects": links.plain(self.effects),
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each link."""
        sides = ("cause", self.causes), ("effect", self.effects)
        rows = [{"direction": side, **link._asdict()} for side, found in sides for link in found]
        return frame(self.measure, rows, ("direction", *Link._fields))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a bar for each link, labelled with its purviews."""
        return plots.bars(self._named(), self._headline(), "α", "occurrence", ax)

    def _named(self) -> dict[str, list[tuple[str, float, str]]]:
        labels = self.transition.labels
        return {
            "cause": links.named(self.causes, labels),
            "effect": links.named(self.effects, labels),
        }

    def _headline(self) -> str:
        return f"Causal account, Σα = {number(self.cause_alpha + self.effect_alpha)}"

    def __repr__(self) -> str:
        lines = [self._headline(), *aligned(self.transition.facts())]
        for side, rows in self._named().items():
            header = "occurrence", "α", f"actual {side}"
            lines += ["", *aligned([header, *rows] if rows else [(f"no {side} links",)])]
        return "\n".join(lines)


def tables_of(chosen: Transition) -> "Tables":
    from animatry.phi._actual.tables import Tables

    return Tables.of(chosen)


def account(chosen: Transition, effort: PacedEffort) -> Account:
    tables = tables_of(chosen)
    with effort.paced(tables.cost("cause", "effect"), "this causal account", FEWER) as pace:
        return from_tables(chosen, tables, effort, pace)


def from_tables(chosen: Transition, tables: "Tables", effort: PacedEffort, pace: Pace) -> Account:
    return Account(chosen, tables.links("cause", pace), tables.links("effect", pace), effort)
