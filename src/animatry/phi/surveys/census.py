"""A first pass over a dataset, for what must be known of all of it before any value is taken."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import median

from animatry.phi.surveys.dataset import Dataset
from animatry.phi.surveys.entries import Entry, in_words, natural, refuse_twins
from animatry.phi.surveys.grid import Named, in_samples
from animatry.progress import Advance
from animatry.signals import rates

_STUB = 4  # A recording this many times shorter than is usual in its condition has gone wrong.


@dataclass(frozen=True)
class Tally:
    """What is known of a group once its samples have been let go.

    Attributes:
        transitions: For each set that it has, their number at each lag.
        labels: The channels' names in each of those sets.
        causes: For each other set, why it is not there.
    """

    entry: Entry
    levels: dict[str, str]
    rate: float | None
    transitions: dict[str, dict[int, int]]
    labels: dict[str, tuple[str, ...]]
    causes: dict[str, str]


@dataclass(frozen=True)
class Census:
    """What a dataset holds.

    Attributes:
        tallies: One for each group, in the order of the dataset's entries and their groups.
        factors: Whether each is a "subject" or a "condition".
    """

    tallies: list[Tally]
    factors: dict[str, str]
    rate: float | None
    lags: list[int]

    @classmethod
    def of(
        cls, dataset: Dataset, sets: Named, lags: Sequence[object], advance: Advance
    ) -> "Census":
        found: list[tuple[Tally, dict[str, str]]] = []
        for entry in dataset.entries:
            found += _tallies(dataset, entry, sets, lags)
            advance(1 / len(dataset.entries))
        tallies = [tally for tally, _ in found]
        if not (read := [tally for tally in tallies if tally.labels]):
            raise no_values(tallies[0].entry.levels, next(iter(tallies[0].causes.values())))
        rate = rates.shared([tally.rate for tally in read])
        steps = in_samples(lags, rate, "the lag")
        for tally in read:
            if in_samples(lags, tally.rate, "the lag") != steps:
                raise ValueError("the rates differ enough to round the lags apart: give samples")
        for name in sets:
            if all(name in tally.causes for tally in tallies):
                raise ValueError(f"no recording has the set {name}: {read[0].causes[name]}")
            _require_alike([tally for tally in read if name in tally.labels], name, sets[name])
        factors = dataset.factors([(tally.entry, tally.levels, roles) for tally, roles in found])
        tallies = [
            replace(t, levels={n: t.entry.levels.get(n, t.levels.get(n, "")) for n in factors})
            for t in tallies
        ]
        for name in factors:
            refuse_twins(name, (("the dataset", tally.levels[name]) for tally in tallies))
        return cls(tallies, factors, rate, steps)

    def longest_window(self) -> tuple[int, Tally]:
        """The longest that every recording can fill, stubs aside, and the one that limits it."""
        conditions = [name for name, role in self.factors.items() if role == "condition"]
        alike = defaultdict(list)
        for tally in sorted(self.tallies, key=lambda t: natural([*t.levels.values()])):
            for name, counts in tally.transitions.items():
                for lag in filter(counts.get, counts):
                    key = name, lag, *(tally.levels[condition] for condition in conditions)
                    alike[key].append((counts[lag] + lag, tally))
        if not alike:
            raise ValueError(f"no trial has complete samples {self.lags[0]} apart")
        usual = {key: median(length for length, _ in own) for key, own in alike.items()}
        sound = (one for key, own in alike.items() for one in own if _STUB * one[0] >= usual[key])
        return min(sound, key=lambda one: one[0])


def no_values(levels: dict[str, str], cause: str) -> ValueError:
    return ValueError(f"no window has a value. For {in_words(levels)}: {cause}")


def _require_alike(tallies: list[Tally], name: str, channels: object) -> None:
    """A channel's number may stand for one electrode in one file, and for another in the next."""
    first = tallies[0]
    for other in (tally for tally in tallies if tally.labels[name] != first.labels[name]):
        both = f"{in_words(first.entry.levels)} and {in_words(other.entry.levels)}"
        ours, theirs = first.labels[name], other.labels[name]
        if channels is None and (odd := sorted({*ours} ^ {*theirs})):
            fault = f"do not both have {', '.join(odd)}"
        else:
            fault = f"have {', '.join(ours)} and {', '.join(theirs)} as the set {name}"
        raise ValueError(f"{both} {fault}: name the channels with sets= (--set)")


def _tallies(
    dataset: Dataset, entry: Entry, sets: Named, lags: Sequence[object]
) -> Iterator[tuple[Tally, dict[str, str]]]:
    for group in dataset.groups(entry):
        tally = Tally(entry, group.levels, group.rate, {}, {}, {})
        steps = [] if group.cause else in_samples(lags, group.rate, "the lag")
        for name, channels in sets.items():
            if isinstance(columns := group.columns(channels), str):
                tally.causes[name] = columns
            else:
                tally.labels[name] = tuple(group.labels[column] for column in columns)
                tally.transitions[name] = {n: group.timeline.transitions(columns, n) for n in steps}
        yield tally, group.roles
