"""A dataset's recordings, which are read one at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

from animatry.phi.surveys.entries import FACTORS, Entry, in_words, natural
from animatry.phi.surveys.windows import Timeline
from animatry.signals.labels import Unavailable
from animatry.signals.recording import Recording
from animatry.signals.sources import as_recording, read_recording
from animatry.signals.tables.roles import named_role

Channel = int | str

READING = ("axes", "labels", "rate", "header", "empty_rows", "variable")
_FOR_FILES = READING[3:]
_KEPT = 2**28  # bytes of samples that stay in memory, and so need not be read a second time


@dataclass(frozen=True, eq=False)
class Group:
    """The samples of one subject in one condition, from one entry.

    Attributes:
        levels: The subject and conditions that the recording itself states, and `roles` theirs.
        order: The places of all the channels, in the order in which they make a set.
        places: Where each channel that was asked for is among `labels`, or else why it is not.
        cause: Why there are no samples, or else "".
    """

    levels: dict[str, str] = field(default_factory=dict)
    roles: dict[str, str] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    order: Sequence[int] = ()
    places: Mapping[Channel, int | str] = field(default_factory=dict)
    timeline: Timeline = field(default_factory=lambda: Timeline([]))
    rate: float | None = None
    size: int = 0  # bytes
    cause: str = ""

    def columns(self, channels: Sequence[Channel] | None) -> list[int] | str:
        """The places of some channels, or of all, or else why they cannot be had."""
        if self.cause:
            return self.cause
        if channels is None:
            return list(self.order)
        places = [self.places[channel] for channel in channels]
        return next((p for p in places if isinstance(p, str)), None) or list(map(int, places))


class Dataset:
    """The entries of a dataset, and how each is read.

    Args:
        listed: The entries, and a sheet's unused columns, as `entries` gives them.
        channels: All that any set needs, or None for every channel.
        by_place: Whether an option tells channels by their places. If not, every channel is taken
            in order of name, so that files may differ in their order.
        reading: The options of `read_recording`, and `labels`.
    """

    def __init__(
        self,
        listed: tuple[list[Entry], set[str]],
        by: Sequence[str],
        roles: Mapping[Any, str],
        channels: Sequence[Channel] | None,
        by_place: bool,
        reading: Mapping[str, Any],
    ) -> None:
        (self.entries, self.unused), self._by_place = listed, by_place
        self._by, self._channels, self._reading = by, channels, reading
        self._stated, self._keyed = roles, list(self.entries[0].levels)
        unnamed = [name for name in by if named_role(name) not in FACTORS]
        inner = dict.fromkeys(unnamed, "condition") | dict(roles)
        self._inner = {n: r for n, r in inner.items() if n not in (*self._keyed, *self.unused)}
        self._kept: dict[Entry, list[Group]] = {}
        self._room = _KEPT
        self.largest = 0  # bytes of the largest entry that has been read

    def groups(self, entry: Entry) -> list[Group]:
        """An entry that cannot be read is one group, with the cause."""
        if entry in self._kept:
            return self._kept[entry]
        try:
            groups = list(self._split(entry, *self._read(entry)))
        except (ValueError, OSError) as error:
            if len(self.entries) == 1:
                raise
            named = isinstance(error, OSError) and error.filename and error
            groups = [Group(cause=f"{named.filename}: {named.strerror}" if named else str(error))]
        self.largest = max(self.largest, size := sum(group.size for group in groups))
        if size <= self._room or len(self.entries) == 1:
            self._kept[entry], self._room = groups, self._room - size
        return groups

    def factors(
        self, found: Sequence[tuple[Entry, dict[str, str], dict[str, str]]]
    ) -> dict[str, str]:
        """Each factor's role, subjects first, given every group's own levels and their roles."""
        inner = {name: role for _, _, roles in found for name, role in roles.items()}
        roles = {name: self._role(name) for name in self._keyed}
        for name in sorted(inner.keys() - roles.keys()):
            # The one event of a file of epochs adds nothing to the condition of its entry.
            pairs = {(tuple(e.levels.values()), own[name]) for e, own, _ in found if name in own}
            repeats = inner[name] in map(self._role, self._keyed) and len(dict(pairs)) == len(pairs)
            if name in self._by or not repeats:
                roles[name] = inner[name]
        if absent := [name for name in self._by if name not in roles]:
            raise ValueError(
                f"by= (--by) names {absent[0]!r}, but the subjects and conditions are {list(roles)}"
            )
        if self._by and len(roles) > 1 and "subject" not in roles.values():
            first = self._by[0]
            if first not in self._stated and named_role(first) != "condition":
                roles[first] = "subject"
        return dict(sorted(roles.items(), key=lambda item: item[1] != "subject"))

    def _role(self, name: str) -> str:
        return "subject" if self._stated.get(name, named_role(name)) == "subject" else "condition"

    def _read(self, entry: Entry) -> tuple[Recording, dict[Channel, int | str]]:
        """Without any channel that it lacks, which is lost only to the sets that need it."""
        if entry.source is None:
            raise ValueError("no recording is given")
        source = entry.source() if callable(entry.source) else entry.source
        if self._channels is None:
            return self._recording(source, None), {}
        wanted, lacking = list(self._channels), dict[Channel, int | str]()
        while True:
            try:
                places = {channel: place for place, channel in enumerate(wanted)}
                return self._recording(source, wanted), lacking | places
            except Unavailable as error:
                if error.item not in wanted or len(wanted) == 1:
                    raise
                wanted.remove(error.item)
                lacking[error.item] = str(error)

    def _recording(self, source: Any, channels: list[Channel] | None) -> Recording:
        options = {name: value for name, value in self._reading.items() if name != "labels"}
        labels = self._reading.get("labels")
        options |= {"roles": self._inner or None, "channels": None if labels else channels}
        if isinstance(source, str | PathLike):
            recording = read_recording(source, **options)
        else:
            for name in (name for name in _FOR_FILES if name in options):
                raise ValueError(f"{name} is for a file, and this recording is not one")
            recording = as_recording(source, **options)
        return as_recording(recording, channels, labels=labels) if labels else recording

    def _split(
        self, entry: Entry, recording: Recording, places: dict[Channel, int | str]
    ) -> Iterator[Group]:
        for name in entry.levels.keys() & recording.factors.keys():
            if len(set(recording.factors[name])) > 1:
                raise ValueError(
                    f"{in_words(entry.levels)} holds several values of {name} itself: give the "
                    "entries' factor another name, in by= or in the sheet"
                )
        roles = {name: recording.roles.get(name, "condition") for name in recording.factors}
        order = list(range(len(recording.labels)))
        if not self._by_place:
            order.sort(key=lambda place: natural([recording.labels[place]]))
        for own in recording.groups().values():
            yield Group(
                {name: values[0] for name, values in own.factors.items()},
                roles,
                own.labels,
                order,
                places,
                Timeline(own.trials),
                own.rate,
                sum(trial.nbytes for trial in own.trials),
            )
