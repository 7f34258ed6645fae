"""What every estimator offers. Amounts are in nats, and variables go by their places."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from animatry.budget import Budget, Cost
from animatry.information.sample import Sample
from animatry.progress import Advance, ignore

Places = Sequence[int]


class Joint(ABC):
    """What an estimator has learnt of the joint distribution of a sample's variables.

    Attributes:
        facts: What a reader needs in order to judge an estimate.
        doubts: Reasons to distrust the amounts that have been asked for, as sentences.
        bias: The most that independent rows would add to one of those by chance, if it is known.
    """

    def __init__(self) -> None:
        self.facts: dict[str, Any] = {}
        self.doubts: list[str] = []
        self.bias = 0.0

    @abstractmethod
    def entropy(self, a: Places) -> float: ...

    @abstractmethod
    def information(self, a: Places, b: Places, given: Places = ()) -> float: ...


class Estimator(ABC):
    name: str
    reports_progress = False

    @abstractmethod
    def least_rows(self, sample: Sample) -> int: ...

    @abstractmethod
    def joint(self, sample: Sample, advance: Advance = ignore) -> Joint:
        """`advance` is for one that `reports_progress`: each amount that is asked for makes 1."""

    @abstractmethod
    def cost(self, sample: Sample, amounts: int, budget: Budget) -> Cost:
        """Of so many amounts. It may be an upper bound where the budget allows that."""

    def condensed(self, sample: Sample) -> Sample:
        """A sample with the same information, which is quicker to reorder and estimate again."""
        return sample
