"""One measure in every state of a TPM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.phi import plots
from animatry.phi._iit4.rules import LARGEST_PURVIEW, RULES, Rule, check_rule
from animatry.phi.batches import values
from animatry.phi.costs import checked_cost, in_states
from animatry.phi.effort import Effort
from animatry.phi.naming import bit_string
from animatry.phi.quantities import IIT4_STRUCTURE, named
from animatry.phi.substrate import omissions, system
from animatry.phi.tpms import Floats, Sizes, Tables, as_tpm, value_table
from animatry.result import Result, aligned, frame

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class AllStates(Result):
    """`phi` has the measure for each of `states`, and NaN where that is unreachable."""

    measure: str
    labels: tuple[str, ...]
    states: tuple[str, ...]
    phi: Floats
    averaged_out: tuple[tuple[int, int], ...] = ()
    rule: str = LARGEST_PURVIEW

    def to_dict(self) -> dict[str, Any]:
        data = {
            "measure": self.measure,
            "quantity": named(self.measure).title,
            "phi": self.phi.tolist(),
            "states": self.states,
            "labels": self.labels,
            "averaged_out": self.averaged_out,
        }
        return data | {"ties": self.rule} if named(self.measure) is IIT4_STRUCTURE else data

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state."""
        rows = [{"state": s, "phi": phi} for s, phi in zip(self.states, self.phi, strict=True)]
        return frame(self.measure, rows, ("state", "phi"))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a bar for each state."""
        return plots.states(self.states, self.phi, named(self.measure).title, ax)

    def __repr__(self) -> str:
        cells = [value if value >= 0 else "unreachable" for value in self.phi.tolist()]
        headline = f"{named(self.measure).title} in each state of {','.join(self.labels)}"
        facts = omissions(self.averaged_out, self.labels)
        if named(self.measure) is IIT4_STRUCTURE and self.rule != LARGEST_PURVIEW:
            facts.append(("ties", f"settled for {RULES[self.rule]}"))
        table = aligned(zip(self.states, cells, strict=True))
        return "\n".join([headline, *(aligned(facts) if facts else ()), *table])


def all_states(
    tpm: Tables,
    cm: ArrayLike | None = None,
    *,
    measure: str = "iit3",
    sizes: Sizes | None = None,
    ties: Rule = LARGEST_PURVIEW,
    labels: Sequence[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> AllStates:
    """The whole network's value in every state. The arguments are those of `iit3` and `batch`."""
    chosen, table = named(measure), as_tpm(tpm, sizes=sizes)
    effort, n = Effort(Budget(hours, gigabytes), workers, progress), table.shape[1]
    chosen.check_cm(cm)
    check_rule(ties, chosen)
    first = system(tpm, [0] * n, cm, None, labels, sizes)
    chosen.check_binary(first.sizes)
    effort.budget.require(
        checked_cost([in_states(first, np.arange(len(table)))], chosen, effort.budget),
        f"the {chosen.title} of {n} units in all {len(table):,} states",
        "Choose one state (--state)",
    )
    states = [tuple(state) for state in value_table(first.levels(first.nodes)).tolist()]
    found = values([replace(first, state=state) for state in states], chosen, effort, ties)
    names, omitted = tuple(map(bit_string, states)), tuple(first.omitted())
    return AllStates(measure, first.labels, names, found, omitted, ties)
