"""Partial information decomposition: how two sources share the telling of a target."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack

from animatry.information import plots, quantities
from animatry.information.estimation import Estimate, estimate
from animatry.information.options import Keywords, Options
from animatry.information.quantities import PARTS, Redundancy
from animatry.information.series import Signal, lined_up
from animatry.information.value import Baseline, Value
from animatry.result import aligned

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Decomposition(Value):
    """The `value` is what both sources together tell, and the four parts sum to it.

    Attributes:
        redundant: What either tells.
        unique_a, unique_b: What only that one tells.
        synergistic: What they tell only together.
        baselines: Of each part by its name, if surrogates were asked for.
    """

    redundant: float
    unique_a: float
    unique_b: float
    synergistic: float
    baselines: dict[str, Baseline]

    @property
    def parts(self) -> dict[str, float]:
        """The four parts by name."""
        return {part: getattr(self, part) for part in PARTS}

    def __getitem__(self, part: str) -> float:
        if part not in PARTS:
            raise KeyError(f"there is no part {part!r}; there are {', '.join(PARTS)}")
        return self.parts[part]

    def to_dict(self) -> dict[str, Any]:
        baselines = {part: baseline.to_dict() for part, baseline in self.baselines.items()}
        return super().to_dict() | {"parts": self.parts, "baselines": baselines}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each part."""
        return self._frame_of("part", self.parts, self.baselines)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """A bar for each part, with the range of its surrogates."""
        chance = [baseline.interval for baseline in self.baselines.values()]
        amounts = {part.replace("_", " to "): value for part, value in self.parts.items()}
        return plots.bars(amounts, f"information about the target ({self.unit})", ax, chance)

    def __repr__(self) -> str:
        rows = [
            (part, value, f"baseline {self.baselines[part]}" if self.baselines else "")
            for part, value in self.parts.items()
        ]
        title, *facts = super().__repr__().split("\n")
        return "\n".join([title, *aligned(rows), *facts])


def decomposition(
    a: Signal,
    b: Signal,
    target: Signal,
    *,
    redundancy: Redundancy | None = None,
    lag: int = 0,
    **options: Unpack[Keywords],
) -> Decomposition:
    """What two sources tell of a target, in four parts. Surrogates move the target.

    Args:
        redundancy: "imin" (Williams and Beer 2010), which needs the "discrete" estimator and is its
            default; or "mmi", the lesser of what the two sources tell, which is that of the others.
        lag: The samples from the sources to the target.
    """
    checked = Options.of(options)
    read = lined_up({"a": a, "b": b, "the target": target}, checked.data, checked.axes)
    signals = dict(zip(("source", "other", "target"), read.values(), strict=True))
    found = estimate(quantities.decomposition(redundancy, lag), signals, checked)
    return decomposed(found).announced(2)


def decomposed(found: Estimate) -> Decomposition:
    baselines = {part: found.baseline(place) for place, part in enumerate(PARTS, 1)}
    return Decomposition(
        **found.as_value(),
        **dict(zip(PARTS, found.amounts[1:].tolist(), strict=True)),
        baselines={part: baseline for part, baseline in baselines.items() if baseline},
    )
