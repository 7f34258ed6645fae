"""What each measure asks: which signals, at which lags, make up its variables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from animatry.information.estimators.discrete import Counts, Discrete
from animatry.information.estimators.estimator import Estimator, Joint
from animatry.information.rows import Lagged, Trials
from animatry.information.sample import Sample
from animatry.signals.arrays import whole

Redundancy = Literal["imin", "mmi"]
Terms = Mapping[str, Sequence[int]]  # The lags at which each named signal is taken.

PARTS = ("redundant", "unique_a", "unique_b", "synergistic")


@dataclass(frozen=True)
class Quantity:
    """I(first; second | third) of its variables, or the entropy of the only one.

    Surrogates move the first variable against the others.
    """

    measure: str
    variables: Sequence[Terms]
    settings: Mapping[str, Any] = field(default_factory=dict)

    parts: ClassVar[Sequence[str]] = ()
    estimates: ClassVar[int] = 1  # How many amounts it asks of an estimator.

    def sample(self, signals: Mapping[str, Trials]) -> Sample:
        """A signal that is absent, such as a condition that was not given, is left out."""
        return Sample(
            [
                [Lagged(signals[name], lags) for name, lags in terms.items() if name in signals]
                for terms in self.variables
            ]
        )

    def amounts(self, joint: Joint) -> list[float]:
        """In nats: the value, and then any parts of it."""
        if len(self.variables) == 1:
            return [joint.entropy([0])]
        return [joint.information([0], [1], range(2, len(self.variables)))]

    @property
    def lags(self) -> set[int]:
        return {lag for terms in self.variables for lags in terms.values() for lag in lags}

    @property
    def span(self) -> int:
        """The samples that a row reaches over."""
        ends = [lags[end] for terms in self.variables for lags in terms.values() for end in (0, -1)]
        return max(ends) - min(ends) + 1

    def under(self, estimator: Estimator) -> Self:
        """With any setting that depends on the estimator settled."""
        return self


class Split(Quantity):
    """What the second and third variables together tell of the first, and its four parts."""

    parts = PARTS
    estimates = 3

    def amounts(self, joint: Joint) -> list[float]:
        a, b, both = (joint.information([0], sources) for sources in ([1], [2], [1, 2]))
        shared = min(a, b)
        if self.settings["redundancy"] == "imin":
            assert isinstance(joint, Counts)
            shared = min(joint.least_specific_information([[1], [2]], [0]), shared)
        parts = both, shared, a - shared, b - shared, both - a - b + shared
        return [part if abs(part) > 1e-13 else 0.0 for part in parts]

    def under(self, estimator: Estimator) -> Self:
        counted, asked = estimator == Discrete(), self.settings["redundancy"]
        if asked == "imin" and not counted:
            raise ValueError(
                f'I_min is defined for plain counts, and the estimator is "{estimator.name}". Give '
                'bins= with estimator="discrete", or take redundancy="mmi"'
            )
        chosen = asked or ("imin" if counted else "mmi")
        return replace(self, settings={**self.settings, "redundancy": chosen})


def entropy() -> Quantity:
    return Quantity("entropy", [{"source": [0]}])


def mutual_information(lag: int = 0, measure: str = "mutual_information") -> Quantity:
    """The condition is taken with the source, and the target `lag` samples later."""
    lag = whole("lag", lag, 0)
    variables = {"source": [lag]}, {"target": [0]}, {"given": [lag]}
    return Quantity(measure, variables, {"lag": lag})


def representation(ahead: int = 0) -> Quantity:
    ahead = whole("ahead", ahead, 0)
    variables = {"target": [-ahead]}, {"source": [0]}, {"given": [0]}
    return Quantity("representation", variables, {"ahead": ahead})


def storage(k: int = 1, delta: int = 1) -> Quantity:
    k, delta = whole("k", k), whole("delta", delta)
    variables = {"source": _history(1, k, delta)}, {"source": [0]}
    return Quantity("storage", variables, {"k": k, "delta": delta})


def predictive_information(k: int = 1) -> Quantity:
    k = whole("k", k)
    variables = {"source": _history(1, k, 1)}, {"source": range(0, -k, -1)}
    return Quantity("predictive_information", variables, {"k": k})


def transfer_entropy(k: int = 1, l: int = 1, delta: int = 1, lag: int = 1) -> Quantity:  # noqa: E741
    s = {"k": whole("k", k), "l": whole("l", l), "delta": whole("delta", delta)}
    s["lag"] = whole("lag", lag, 0)
    sent = {"source": _history(s["lag"], s["l"], s["delta"])}
    known = {"target": _history(1, s["k"], s["delta"]), "given": [min(s["lag"], 1)]}
    return Quantity("transfer_entropy", (sent, {"target": [0]}, known), s)


def decomposition(redundancy: Redundancy | None, lag: int = 0) -> Split:
    if redundancy not in (None, "imin", "mmi"):
        raise ValueError(f'redundancy must be "imin" or "mmi", not {redundancy!r}')
    lag = whole("lag", lag, 0)
    variables = {"target": [0]}, {"source": [lag]}, {"other": [lag]}
    return Split("decomposition", variables, {"redundancy": redundancy, "lag": lag})


def _history(latest: int, length: int, delta: int) -> range:
    return range(latest, latest + length * delta, delta)
