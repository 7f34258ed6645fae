"""The time and memory that a request may take, which are all that limit its size."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from animatry import memory

HOURS = 1.0
GIGABYTES = 4.0
_LONGEST_TRIAL = 3.0  # seconds of work that a forecast may do to learn the rest


@dataclass(frozen=True)
class Cost:
    """An estimate of CPU time, over all cores, and of the most memory held at once."""

    seconds: float = 0.0
    size: float = 0.0  # bytes

    def __add__(self, other: "Cost") -> "Cost":
        """One piece of work after the other."""
        return Cost(self.seconds + other.seconds, max(self.size, other.size))

    def __str__(self) -> str:
        return f"about {duration(self.seconds)} of CPU time and {memory.in_words(self.size)}"


class OverBudget(ValueError):
    """A request is expected to take more time or memory than it was allowed.

    Attributes:
        cost: The estimate.
        at_least: Whether work that was not allowed might have shown it to be greater.
    """

    cost = Cost()
    at_least = False


@dataclass(frozen=True)
class Budget:
    """What the keywords `hours` and `gigabytes` allow."""

    hours: float = HOURS
    gigabytes: float = GIGABYTES

    def __post_init__(self) -> None:
        for name, value in ("hours", self.hours), ("gigabytes", self.gigabytes):
            if not value > 0:
                raise ValueError(f"{name} must be more than 0, not {value}")

    def allows(self, cost: Cost) -> bool:
        return not self._exceeded(cost)

    def require(self, cost: Cost, what: str, advice: str, *, at_least: bool = False) -> None:
        """Refuse `what` with its estimate, unless it fits the budget and the memory that is free.

        Args:
            advice: How to ask for less, as a sentence without its full stop.
            at_least: Whether a later estimate, after some of the work, may be greater.
        """
        if exceeded := self._exceeded(cost):
            allowed = f"{duration(3600 * self.hours)} and {memory.in_words(1e9 * self.gigabytes)}"
            keywords = " and ".join(f"{name}= (--{name})" for name in exceeded)
            refusal = OverBudget(
                f"{what} would take {cost}{' or more' * at_least}, and the budget is {allowed}. "
                f"{advice}, or else raise {keywords}"
            )
            refusal.cost, refusal.at_least = cost, at_least
            raise refusal
        memory.require(cost.size, what, advice)

    def _exceeded(self, cost: Cost) -> list[str]:
        over = {
            "hours": not cost.seconds <= 3600 * self.hours,
            "gigabytes": not cost.size <= 1e9 * self.gigabytes,
        }
        return [name for name, exceeded in over.items() if exceeded]


def forecast(call: Callable[..., object]) -> tuple[Cost, bool]:
    """What a call that takes `hours` and `gigabytes` expects to need, and whether it may be more.

    A call that learns its cost in stages is let through the short ones.
    """
    cost = Cost()
    while True:
        try:
            call(hours=(1.001 * cost.seconds + 1e-12) / 3600, gigabytes=math.inf)
        except OverBudget as refusal:
            cost = refusal.cost
            if not (refusal.at_least and cost.seconds <= _LONGEST_TRIAL):
                return cost, refusal.at_least
        else:
            return cost, False


def duration(seconds: float) -> str:
    """A time in the largest unit of which it holds two, as in "90 seconds"."""
    units = (("years", 31_557_600), ("days", 86_400), ("hours", 3600), ("minutes", 60))
    unit, length = next((pair for pair in units if seconds >= 2 * pair[1]), ("seconds", 1))
    count = seconds / length
    if count <= 1:
        return "1 second"
    return f"{math.ceil(count)} {unit}" if count < 1000 else f"{count:.0e} {unit}"
