"""Numbers and text as people read them."""

import math
from collections.abc import Mapping, Sequence


def brief(value: float, figures: int = 3) -> str:
    """So many significant figures, or all the digits of thousands."""
    if math.isnan(value):
        return "undefined"
    whole = 10**figures - 0.5 <= abs(value) < 1e7
    return f"{value:.0f}" if whole else f"{value + 0.0:.{figures}g}"  # never -0


def listed(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {brief(value)}" for name, value in values.items())


def spread(count: int, most: int) -> list[int]:
    """Which of `count` things to show: at most so many, evenly from the first to the last."""
    shown = min(count, most)
    return [round(i * (count - 1) / max(shown - 1, 1)) for i in range(shown)]


def abridged(names: Sequence[str], most: int) -> str:
    """A list of names. If there are more than `most`, it has only the first few and the last."""
    return ", ".join(names if len(names) <= most else (*names[:3], "...", names[-1]))


def spreadsheet_cell(value: object) -> object:
    """The value, but with an apostrophe before text that a spreadsheet would run as a formula."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else value
