"""The channel sets, lags, thresholds and lengths that a survey crosses."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from numbers import Integral, Real
from typing import Any

import numpy as np

from animatry.phi.recordings.binarise import Threshold
from animatry.phi.surveys.dataset import Channel
from animatry.signals import rates

Sets = Mapping[str, Iterable[Channel]] | Iterable[Iterable[Channel]] | Iterable[Channel]
Named = Mapping[str, tuple[Channel, ...] | None]  # None stands for every channel.


def several(values: Any, name: str) -> list[Any]:
    """One value or many, as a list."""
    listed = [values] if isinstance(values, str) or not isinstance(values, Iterable) else [*values]
    if not listed:
        raise ValueError(f"{name} is empty")
    return listed


def channel_sets(sets: Sets | None, admit: Callable[[int], None]) -> Named:
    """A set that has no name is called after its channels.

    Args:
        admit: Is told the size of each set that an iterator yields, and raises when there are too
            many. Every six of 64 channels would take minutes merely to list.
    """
    if sets is None:
        return {"all": None}
    if isinstance(sets, Iterator):
        sets = list(_admitted(sets, admit))
    given = several(sets.values() if isinstance(sets, Mapping) else sets, "sets")
    if not isinstance(sets, Mapping) and all(isinstance(one, str | Integral) for one in given):
        given = [given]
    members = [
        tuple(c if isinstance(c, str) else _number(c) for c in several(one, "a set"))
        for one in given
    ]
    titles = [",".join(map(str, one)) for one in members]
    for one, title in zip(members, titles, strict=True):
        if len(set(one)) < max(len(one), 2):
            raise ValueError(f"a set needs two or more channels, all different, unlike {title}")
    return dict(zip(map(str, sets) if isinstance(sets, Mapping) else titles, members, strict=True))


def named_thresholds(thresholds: Any) -> dict[Any, Threshold]:
    """Each under what the table calls it, which is text unless all of them are numbers."""
    given = several(thresholds, "thresholds")
    if all(isinstance(one, Real) for one in given):
        return {float(one): one for one in given}
    return {",".join(map(str, np.ravel(one))): one for one in given}


def in_samples(durations: Iterable[object], rate: float | None, name: str) -> list[int]:
    """From the shortest, and each once."""
    return sorted({rates.samples(one, rate, name) for one in durations})


def _admitted(sets: Iterator[Any], admit: Callable[[int], None]) -> Iterator[Any]:
    for one in sets:
        if isinstance(one, Sized) and not isinstance(one, str):
            admit(len(one))
        yield one


def _number(channel: object) -> int:
    if not isinstance(channel, Integral):
        raise ValueError(f"a channel is a name or a number, not {channel!r}")
    return int(channel)
