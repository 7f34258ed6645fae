"""How irreducible a causal account is: 𝒜, the least Σα that a cut takes from it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from animatry.budget import Cost
from animatry.phi._actual import plots
from animatry.phi._actual.kernels import TIE
from animatry.phi._actual.pace import Pace
from animatry.phi._actual.transition import Cut, Transition
from animatry.phi.substrate import members
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from animatry.phi._actual.tables import Tables


@dataclass(frozen=True, eq=False, repr=False)
class Irreducibility(Result):
    """𝒜 in bits, of `both` kinds of link, of the `cause` links and of the `effect` links.

    Each has a minimum cut, as the pairs of sources and targets whose connections are kept. Cuts
    often tie, and this is one of them.
    """

    measure: ClassVar[str] = "actual_irreducibility"
    transition: Transition
    both: float
    cause: float
    effect: float
    cut: Cut
    cause_cut: Cut
    effect_cut: Cut

    def _rows(self) -> list[tuple[str, float, Cut]]:
        return [
            ("both", self.both, self.cut),
            ("cause", self.cause, self.cause_cut),
            ("effect", self.effect, self.effect_cut),
        ]

    def to_dict(self) -> dict[str, Any]:
        own = {name: value for name, value in vars(self).items() if name != "transition"}
        return {"measure": self.measure, **own, **self.transition.to_dict()}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each of the three."""
        columns = "links", "big_alpha", "cut"
        rows = [dict(zip(columns, row, strict=True)) for row in self._rows()]
        return frame(self.measure, rows, columns)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a bar for each of the three, labelled with its minimum cut."""
        rows = [(name, value, self.transition.name_cut(cut)) for name, value, cut in self._rows()]
        return plots.bars({"": rows}, "Irreducibility of the account", "𝒜", "links", ax)

    def __repr__(self) -> str:
        rows = [(name, value, self.transition.name_cut(cut)) for name, value, cut in self._rows()]
        table = aligned([("links", "𝒜", "minimum cut"), *rows])
        headline = f"Irreducibility 𝒜 = {number(self.both)}"
        return "\n".join([headline, *aligned(self.transition.facts()), "", *table])


def cost(tables: "Tables") -> Cost:
    cuts = Cost(tables.weighing["cause"] + 2 * tables.weighing["effect"])
    return tables.cost("cause", "effect", tables=5) + cuts


def irreducibility(chosen: Transition, tables: "Tables", pace: Pace) -> Irreducibility:
    causes, effects, both = tables.sums(pace)
    sources, targets = (1 << tables.sources) - 1, (1 << tables.targets) - 1

    def cut(pairs: list[tuple[int, int]]) -> Cut:
        named = ((members(x, chosen.sources), members(y, chosen.targets)) for x, y in pairs)
        return tuple(sorted(pair for pair in named if all(pair)))

    def lost(intact: float, kept: float) -> float:
        return float(intact - kept) if intact - kept > TIE else 0.0

    cause, backward = tables.parted(causes, "cause", False, pace).partition(targets, sources)
    effect, forward = tables.parted(effects, "effect", False, pace).partition(sources, targets)
    kept, pairs = tables.parted(both, "effect", False, pace).partition(sources, targets)
    # For both kinds of link, the sources may also stay together and lose a target.
    for others in (targets ^ 1 << unit for unit in range(tables.targets)):
        if both[sources, others] > kept + TIE:
            kept, pairs = both[sources, others], [(sources, others)]
    return Irreducibility(
        chosen,
        lost(both[sources, targets], kept),
        lost(causes[targets, sources], cause),
        lost(effects[sources, targets], effect),
        cut(pairs),
        cut([(x, y) for y, x in backward]),
        cut(forward),
    )
