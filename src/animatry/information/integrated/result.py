"""A Gaussian measure of integration, with the partition that it was taken across."""

from dataclasses import dataclass
from typing import Any

from animatry.information.integrated.quantities import named
from animatry.information.value import Value
from animatry.result import aligned, number

_MOST_NAMES = 12
_SEARCHES = {"exhaustive": "trying every cut", "queyranne": "Queyranne's search"}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Integration(Value):
    """A measure of integration. It describes the channels, and is no test that they interact.

    Attributes:
        partition: The channels of each part, by number. After a search, channel 0 is in the first.
        labels: The channels' names.
        search: How the partition was found, or None if it was given.
        upper_bound: Whether the search may have missed a cut with a lower value.
        information: The mutual information of the whole's past and present.
        lag: The samples from past to present, or None for covariances.
        shrinkage: The share of the correlations that was replaced with the identity.
    """

    partition: tuple[tuple[int, ...], ...]
    labels: tuple[str, ...]
    search: str | None
    upper_bound: bool
    information: float
    lag: int | None
    shrinkage: float

    @property
    def parts(self) -> tuple[tuple[str, ...], ...]:
        """The channels of each part, by name."""
        return tuple(tuple(self.labels[channel] for channel in part) for part in self.partition)

    @property
    def cut(self) -> str:
        """The partition in words, such as "A, B | C"."""
        return " | ".join(map(", ".join, self.parts))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "partition": [list(part) for part in self.partition],
            "labels": list(self.labels),
        }

    def __repr__(self) -> str:
        parts = [", ".join(part) for part in self.parts]
        largest = max(self.parts, key=len)
        if len(largest) > max(_MOST_NAMES, len(self.labels) / 2):
            parts[self.parts.index(largest)] = f"the other {len(largest)} channels"
        found = f"the minimum, by {_SEARCHES[self.search]}" if self.search else "as given"
        if self.upper_bound:
            found = "by Queyranne's search, so the value is an upper bound on the minimum"
        facts = {
            "partition": " | ".join(parts),
            "chosen": found,
            "information": f"{number(self.information)} {self.unit}, from past to present",
            "estimator": self.estimator,
            "rows": self.rows and f"{self.rows:,}, at a lag of {self.lag}",
            "shrinkage": self.shrinkage and f"{self.shrinkage:.6g}",
            "baseline": self.baseline,
        }
        title = f"{self._title} = {number(self.value)} {self.unit}"
        return "\n".join([title, *aligned(fact for fact in facts.items() if fact[1])])

    @property
    def _title(self) -> str:
        return named(self.measure).title

    def _facts(self) -> dict[str, Any]:
        names = ("cut", "search", "upper_bound", "information", "lag", "shrinkage")
        return super()._facts() | {name: getattr(self, name) for name in names}
