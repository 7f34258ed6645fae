"""What `best_grain` returns."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.budget import OverBudget
from animatry.phi import plots
from animatry.phi._macro.grains import Grain
from animatry.phi.effort import Effort
from animatry.phi.substrate import Units, omissions
from animatry.phi.tpms import Floats
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

TIE = 1.000001e-6  # Values this near the best are as good, even if rounded to six decimals.
QUANTITIES = {"phi": "IIT 3.0 Φ", "ei": "effective information", "iit4": "IIT 4.0 φ_s"}
_SHOWN = 20


@dataclass(frozen=True)
class Request(Effort):
    """What every search is told, besides its network."""

    top: int | None = None


class Ranked(NamedTuple):
    grain: Grain
    value: float


class Findings(NamedTuple):
    """How to get the parts of a result that take time, and that not everyone wants. They hold
    only what the ranked grains need, and can be pickled."""

    grain: Callable[[int], Grain]  # By its place in the ranking, which the complexes follow.
    micro: Callable[[], float]
    analyse: Callable[[Grain], Result]


@dataclass(frozen=True, eq=False, repr=False)
class BestGrain(Result):
    """The grains with the greatest values of one quantity. Only positive values are ranked.

    Attributes:
        by: "phi", "ei" or "iit4".
        candidates: How many grains had a value, which unreachable and dependent ones do not.
        values: Those of the `ranking`.
        admissible: Under IIT 4.0, the sets of micro units that may form a macro unit.
        averaged_out: The connections that the TPM has and `cm` lacks.
    """

    by: str
    labels: tuple[str, ...]
    candidates: int
    values: Floats
    _findings: Findings
    admissible: tuple[Units, ...] = ()
    _complex_values: tuple[float, ...] = ()
    averaged_out: tuple[tuple[int, int], ...] = ()

    @property
    def measure(self) -> str:
        """The name of the search, such as "best_grain_phi"."""
        return f"best_grain_{self.by}"

    @property
    def value(self) -> float:
        """The greatest value, or 0 if no grain has a positive one."""
        return float(self.values[0]) if len(self.values) else 0.0

    @cached_property
    def ranking(self) -> tuple[Ranked, ...]:
        """The leading grains with their values, the best first."""
        grains = map(self._findings.grain, range(len(self.values)))
        return tuple(map(Ranked, grains, self.values.tolist()))

    @property
    def grains(self) -> tuple[Grain, ...]:
        """Every grain within 1e-6 of the best."""
        return tuple(grain for grain, value in self.ranking if value >= self.value - TIE)

    @property
    def grain(self) -> Grain | None:
        """The first of `grains`, or None if no candidate has a positive value."""
        return self._findings.grain(0) if len(self.values) else None

    @property
    def tied(self) -> bool:
        """Whether there are several `grains`."""
        return len(self.values) > 1 and bool(self.values[1] >= self.value - TIE)

    @cached_property
    def best(self) -> Any:
        """What `macro`, `effective_information` or `intrinsic` gives for `grain`, if any."""
        return self.grain and self._findings.analyse(self.grain)

    @cached_property
    def micro_value(self) -> float:
        """The micro level's: Φ of its major complex, its EI, or its greatest φ_s. It is NaN if
        finding that complex would be over the search's budget."""
        with suppress(OverBudget):
            return self._findings.micro()
        return np.nan

    @property
    def emergence(self) -> float:
        """`value` less `micro_value`. Unless it is positive, the micro level is the best grain."""
        return round(self.value - self.micro_value, 12) + 0.0

    @cached_property
    def complexes(self) -> tuple[Ranked, ...]:
        """Under IIT 4.0, the systems whose φ_s exceeds that of all that share a micro unit."""
        places = enumerate(self._complex_values, len(self.values))
        return tuple(Ranked(self._findings.grain(place), phi_s) for place, phi_s in places)

    def to_dict(self) -> dict[str, Any]:
        data = {
            "measure": self.measure,
            "quantity": QUANTITIES[self.by],
            "value": self.value,
            "micro_value": self.micro_value,
            "emergence": self.emergence,
            "tied": self.tied,
            "candidates": self.candidates,
            "labels": self.labels,
            "averaged_out": self.averaged_out,
            "ranking": self._rows(self.ranking),
        }
        if self.by == "iit4":
            data |= {"admissible": self.admissible, "complexes": self._rows(self.complexes)}
        return data

    def to_frame(self) -> "pd.DataFrame":
        """A row for each grain of the ranking."""
        keys = ("units",) if self.by == "iit4" else ("nodes", "groups", "boxes", "steps")
        return frame(self.measure, self._rows(self.ranking), ("grain", "value", *keys))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the leading grains' values against the micro level's."""
        names = [grain.describe(self.labels) for grain, _ in self.ranking[:_SHOWN]]
        title = QUANTITIES[self.by] + self._cut_short(" (the first {} of {:,} ranked)")
        return plots.grains(names, self.values[:_SHOWN].tolist(), self.micro_value, title, ax)

    def _rows(self, ranked: Sequence[Ranked]) -> list[dict[str, Any]]:
        return [
            {"grain": grain.describe(self.labels), "value": value, **grain.to_dict()}
            for grain, value in ranked
        ]

    def _cut_short(self, text: str) -> str:
        return text.format(_SHOWN, len(self.values)) * (len(self.values) > _SHOWN)

    def __repr__(self) -> str:
        verdict = ", so no grain beats the micro level" * (self.emergence <= 0)
        if np.isnan(self.micro_value):
            verdict = ", as the micro level is over the budget: raise hours= (--hours)"
        facts = [
            ("micro level", number(self.micro_value)),
            ("emergence", number(self.emergence) + verdict),
            ("candidates", f"{self.candidates:,}"),
            *omissions(self.averaged_out, self.labels),
        ]
        if self.tied:
            facts.append(("ties", f"{len(self.grains):,} grains are within 1e-6 of the best"))
        if self.by == "iit4":
            sets = ("+".join(self.labels[unit] for unit in each) for each in self.admissible)
            facts.append(("admissible", ", ".join(sets) or "none"))
            facts += [
                ("complex", f"{grain.describe(self.labels)}, with φ_s = {number(phi_s)}")
                for grain, phi_s in self.complexes
            ] or [("complex", "none")]
        rows = [(value, grain.describe(self.labels)) for grain, value in self.ranking[:_SHOWN]]
        table = ["", *aligned([("value", "grain"), *rows])] if rows else []
        lines = [f"Best grain by {QUANTITIES[self.by]} = {number(self.value)}", *aligned(facts)]
        return "\n".join(lines + table) + self._cut_short("\n  These are the first {} of {:,}.")


def leaders(values: Floats, top: int | None) -> NDArray[np.int64]:
    """The numbers of the `top` positive values, and of all that tie for the best. Values that
    differ only by rounding stay in the order of their numbers."""
    rounded = values.round(11)
    order = np.argsort(-rounded, kind="stable")
    ranked = rounded[order]
    count = int(np.count_nonzero(ranked > 0))
    if count and top is not None:
        count = min(count, max(top, int(np.count_nonzero(ranked >= ranked[0] - TIE))))
    return order[:count]
