"""The measures by name, with what each costs and how large a system it takes."""

import math
from dataclasses import dataclass

MAX_UNITS = 8


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    seconds_at_six: float  # Rough CPU time for six densely connected units.
    growth: float  # The factor by which one more unit multiplies it.

    def seconds(self, n: int) -> float:
        return 3e-5 + self.seconds_at_six * self.growth ** (n - 6)

    def check_size(self, n: int) -> None:
        if n > MAX_UNITS:
            raise ValueError(
                f"{self.title} is exact and limited to {MAX_UNITS} units; {n} would take about "
                f"{duration(self.seconds(min(n, 100)))} a state. Choose at most {MAX_UNITS} with "
                "nodes= (--nodes), or from a recording with channels= (--channels)"
            )


IIT3 = Measure("iit3", "IIT 3.0 Φ", 0.2, 22)
MEASURES = {measure.name: measure for measure in (IIT3,)}


def named(name: str) -> Measure:
    if name not in MEASURES:
        raise ValueError(f"the measure must be one of {', '.join(MEASURES)}, not {name!r}")
    return MEASURES[name]


def duration(seconds: float) -> str:
    units = (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60))
    unit, length = next((pair for pair in units if seconds >= 2 * pair[1]), ("seconds", 1))
    count = seconds / length
    return f"{math.ceil(count)} {unit}" if count < 1000 else f"{count:.0e} {unit}"
