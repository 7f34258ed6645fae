"""What `effective_information` returns."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np

from animatry.phi import plots
from animatry.phi._macro.grains import Grain
from animatry.phi.tpms import Floats
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

TITLE = "Effective information"


class Effectiveness(NamedTuple):
    """ei = (determinism − degeneracy)·log₂ states, in bits. The other two lie in [0, 1]."""

    ei: float
    determinism: float
    degeneracy: float
    states: int


@dataclass(frozen=True, eq=False, repr=False)
class EffectiveInformation(Result):
    """How much a system's state tells of its next, when it is set to each with equal chance.

    Attributes:
        micro, macro: The values of the matrix as given, and at the grain if there is one.
        macro_matrix: The macro level's transitions, state-by-state.
        independent: Whether the groups are independent given their state, as Φ requires.
    """

    measure: ClassVar[str] = "ei"
    labels: tuple[str, ...]
    micro: Effectiveness
    grain: Grain | None = None
    macro: Effectiveness | None = None
    macro_matrix: Floats | None = None
    independent: bool | None = None

    @property
    def ei(self) -> float:
        """In bits. Like `determinism` and `degeneracy`, it is the macro level's if there is one."""
        return (self.macro or self.micro).ei

    @property
    def determinism(self) -> float:
        """From 0 to 1, where each state has a single successor."""
        return (self.macro or self.micro).determinism

    @property
    def degeneracy(self) -> float:
        """From 0 to 1, where all states have the same single successor."""
        return (self.macro or self.micro).degeneracy

    @property
    def emergence(self) -> float:
        """The macro level's effective information less the micro level's."""
        return self.ei - self.micro.ei

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": TITLE,
            "ei": self.ei,
            "emergence": self.emergence,
            "labels": self.labels,
            "groups": self.grain and self.grain.to_dict()["groups"],
            "micro": self.micro._asdict(),
            "macro": self.macro and self.macro._asdict(),
            "macro_matrix": None if self.macro_matrix is None else self.macro_matrix.tolist(),
            "independent": self.independent,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each level."""
        rows = [{"level": name, **level._asdict()} for name, level in self._levels().items()]
        return frame(self.measure, rows, ("level", *Effectiveness._fields))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how each level's bits divide into effective information, degeneracy and noise."""
        bars = {
            name: np.array(
                [each.determinism - each.degeneracy, each.degeneracy, 1 - each.determinism]
            )
            * math.log2(each.states)
            for name, each in self._levels().items()
        }
        return plots.effectiveness(bars, ax)

    def _levels(self) -> dict[str, Effectiveness]:
        return {"micro": self.micro} | ({"macro": self.macro} if self.macro else {})

    def __repr__(self) -> str:
        facts = [("grain", self.grain.describe(self.labels))] if self.grain else []
        if self.macro:
            facts.append(("causal emergence", f"{number(self.emergence)} bits"))
        rows = [(name, *level) for name, level in self._levels().items()]
        table = aligned([("level", "EI", "determinism", "degeneracy", "states"), *rows])
        return "\n".join([f"{TITLE} = {number(self.ei)} bits", *aligned(facts), "", *table])
