"""Recorded activity, once it is known which numbers are channels and where the breaks are."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from animatry.result import aligned
from animatry.signals import rates


@dataclass(frozen=True, eq=False, repr=False)
class Recording:
    """Unbroken stretches of samples.

    Attributes:
        trials: Each (samples, channels), of real numbers, with NaN where a value is missing.
        labels: The channels' names.
        factors: For each column that names a subject or a condition, its value in each trial.
        roles: Each column that was not taken as a channel, with what it was taken for.
        rate: Samples a second, if that is known.
    """

    trials: list[NDArray[Any]]
    labels: tuple[str, ...]
    factors: dict[str, tuple[str, ...]] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    rate: float | None = None

    def groups(self, by: str | Sequence[str] | None = None) -> dict[str, "Recording"]:
        """The trials of each subject and condition, under names such as "subject 2".

        A recording without subjects or conditions is one group, named "".

        Args:
            by: The factors to keep apart; by default all. The others are pooled.
        """
        names = list(self.factors) if by is None else [by] if isinstance(by, str) else list(by)
        for name in names:
            if name not in self.factors:
                raise ValueError(
                    f"{name!r} is not a column of subjects or conditions; those are "
                    f"{list(self.factors)}. Make it one with roles= (--roles)"
                )
        if not names:
            return {"": self.pooled()}
        members: dict[tuple[str, ...], list[NDArray[Any]]] = {}
        for trial, *values in zip(self.trials, *(self.factors[n] for n in names), strict=True):
            members.setdefault(tuple(values), []).append(trial)
        groups = {}
        for key, trials in members.items():
            levels = dict(zip(names, key, strict=True))
            title = ", ".join(f"{name} {level}" for name, level in levels.items())
            factors = {name: (level,) * len(trials) for name, level in levels.items()}
            groups[title] = replace(self, trials=trials, factors=factors)
        return groups

    def pooled(self) -> "Recording":
        """The same trials as one group, whatever their subjects and conditions."""
        return replace(self, factors={})

    def __repr__(self) -> str:
        facts = {
            "channels": ", ".join(self.labels),
            "other columns": roles_in_words(self.roles),
            "samples": f"{sum(map(len, self.trials)):,}",
            "rate": f"{self.rate:g} Hz" if self.rate else "",
            "unbroken trials": f"{len(self.trials):,}",
            "groups": "; ".join(self.groups()),
        }
        return "\n".join(["Recording", *aligned([fact for fact in facts.items() if fact[1]])])


def joined(parts: Sequence[Recording]) -> Recording:
    """Recordings of the same channels, one after another."""
    first = parts[0]
    if len({(part.labels, *part.factors) for part in parts}) > 1:
        raise ValueError("every trial must have the same channels, in the same order")
    return replace(
        first,
        trials=[trial for part in parts for trial in part.trials],
        factors={name: sum((part.factors[name] for part in parts), ()) for name in first.factors},
        rate=rates.shared([part.rate for part in parts]),
    )


def roles_in_words(roles: dict[str, str]) -> str:
    return ", ".join(f"{name} ({role})" for name, role in roles.items())


def level(value: Any) -> str:
    """The name of a subject or a condition. MATLAB stores 1 as 1.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()
