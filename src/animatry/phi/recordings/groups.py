"""A result for each subject and condition of a recording."""

import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from animatry.phi import plots
from animatry.phi.recordings.result import RecordingResult
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class GroupResults(Result, Mapping[str, RecordingResult]):
    """Each group's own `RecordingResult`, by a name such as "subject 2, condition rest".

    Attributes:
        refused: The groups that have no result, each with the reason.
    """

    def __init__(self, results: Mapping[str, RecordingResult], refused: Mapping[str, str]) -> None:
        self.refused = dict(refused)
        self._results = dict(results)
        self._first = next(iter(results.values()))

    def __getitem__(self, group: str) -> RecordingResult:
        if group in self.refused:
            raise KeyError(f"{group} has no result: {self.refused[group]}")
        if group not in self._results:
            raise KeyError(f"there is no group {group!r}; there are {list(self)}")
        return self._results[group]

    def __iter__(self) -> Iterator[str]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @property
    def measure(self) -> str:
        """The name of the quantity that was taken in every group."""
        return self._first.measure

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "phi": {group: result.phi for group, result in self.items()},
            "groups": {group: result.to_dict() for group, result in self.items()},
            "refused": self.refused,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each group."""
        rows = [
            {
                "group": group,
                "phi": result.phi,
                **dict(zip(("low", "high"), result.interval, strict=True)),
                "baseline": result.baseline,
                "p": result.p,
                "influence_p": result.influence_p,
                "integrated": result.integrated,
                "transitions": len(result.estimate.transitions),
                "coverage": result.estimate.coverage,
                "verdict": result.verdict,
            }
            for group, result in self.items()
        ]
        blank = dict.fromkeys(rows[0], math.nan) | {"integrated": False, "transitions": 0}
        rows += [blank | {"group": group, "verdict": why} for group, why in self._reasons()]
        return frame(self.measure, rows, list(rows[0]))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each group's `phi` and its interval beside its baseline."""
        rows = {group: (r.phi, *r.interval, r.baseline) for group, r in self.items()}
        return plots.groups(rows, self._first.title, self._first.treatment, ax)

    def _reasons(self) -> list[tuple[str, str]]:
        return [(group, f"no result: {reason}") for group, reason in self.refused.items()]

    def __repr__(self) -> str:
        header = ("group", "value", "95% interval", "baseline", "coverage", "verdict")
        rows = [
            (
                group,
                result.phi,
                " to ".join(map(number, result.interval)),
                result.baseline,
                f"{result.estimate.coverage:.0%}",
                result.verdict,
            )
            for group, result in self.items()
        ]
        lacking = [(group, "", "", "", "", why) for group, why in self._reasons()]
        groups = len(rows) + len(lacking)
        headline = f"{self._first.title}, in each of {groups} groups, with nothing pooled"
        return "\n".join([headline, *aligned([header, *rows, *lacking])])
