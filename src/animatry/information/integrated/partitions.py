"""Partitions of the channels, as users write them and as the kernels take them."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from animatry.information.integrated.system import Parts
from animatry.signals.labels import Nodes, select

Partition = Iterable[Nodes] | Literal["atomic"]


def parts_of(partition: Partition, labels: tuple[str, ...]) -> Parts:
    """The part of each channel."""
    if isinstance(partition, str) and partition == "atomic":
        return np.arange(len(labels))
    given = list(partition) if isinstance(partition, Iterable) else []
    if not given or any(isinstance(part, str) or not isinstance(part, Iterable) for part in given):
        raise ValueError(
            "a partition is a list of parts that each list channels, as in [[0, 1], [2]], or "
            f'"atomic" for each channel alone; not {partition!r}'
        )
    parts = np.full(len(labels), -1, np.intp)
    for number, part in enumerate(given):
        members = list(select(part, labels, "channel"))
        if not members:
            raise ValueError("a part of the partition is empty")
        if twice := [labels[channel] for channel in members if parts[channel] >= 0]:
            raise ValueError(f"channel {twice[0]} is in two parts of the partition")
        parts[members] = number
    if missing := [labels[channel] for channel in np.flatnonzero(parts < 0)]:
        raise ValueError(
            f"the partition leaves out {', '.join(missing)}: put each channel in a part, or choose "
            "the channels with channels="
        )
    if len(given) < 2:
        raise ValueError("a partition needs at least two parts")
    return parts


def listed(parts: Parts) -> tuple[tuple[int, ...], ...]:
    """The channels of each part."""
    return tuple(tuple(np.flatnonzero(parts == part).tolist()) for part in range(parts.max() + 1))
