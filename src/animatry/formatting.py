"""Numbers as people read them."""

import math
from collections.abc import Mapping


def brief(value: float) -> str:
    """Three significant figures, or all the digits of thousands."""
    if math.isnan(value):
        return "undefined"
    return f"{value:.0f}" if 999.5 <= abs(value) < 1e7 else f"{value:.3g}"


def listed(values: Mapping[str, float]) -> str:
    return ", ".join(f"{name} {brief(value)}" for name, value in values.items())
