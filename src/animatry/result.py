"""What every result shares: its ways out as text, JSON and a table."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class Result(ABC):
    """Printing a result, or showing it in a notebook, gives a readable summary."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """Plain data, which always has "measure"."""

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """A table, whose first column names the measure."""

    @abstractmethod
    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw on `ax`, or on a new figure."""

    def to_json(self, **extra: Any) -> str:
        """`to_dict` and any `extra` keys as strict JSON, with null for an undefined value."""
        return json.dumps(_without_nan(self.to_dict() | extra))


def frame(measure: str, rows: Sequence[dict[str, Any]], columns: Sequence[str]) -> "pd.DataFrame":
    """Those columns of the rows, after one that names the measure."""
    import pandas as pd

    table = pd.DataFrame(list(rows), columns=list(columns))
    table.insert(0, "measure", measure)
    return table


def aligned(rows: Iterable[Sequence[object]]) -> list[str]:
    """Indented lines of columns, with six decimals for real numbers."""
    cells = [[number(cell) if isinstance(cell, float) else str(cell) for cell in r] for r in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def number(value: float) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:.6f}" if value == 0 or 1e-6 <= abs(value) < 1e9 else f"{value:.6e}"


def _without_nan(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_nan(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_without_nan(item) for item in data]
    return None if isinstance(data, float) and not math.isfinite(data) else data
