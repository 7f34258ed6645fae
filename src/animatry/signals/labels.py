"""The names of channels or units, and choosing among them."""

from collections.abc import Iterable

import numpy as np

Nodes = Iterable[int | str]


class Unavailable(ValueError):
    """A channel or unit that was asked for, as `item`, is missing or unfit for use."""

    def __init__(self, message: str, item: int | str = "") -> None:
        super().__init__(message)
        self.item = item


def unit_labels(labels: Iterable[object] | None, n: int) -> tuple[str, ...]:
    """The given names, or else A, B, C and so on, or numbers beyond 26 units."""
    if labels is None:
        return tuple("ABCDEFGHIJKLMNOPQRSTUVWXYZ"[:n] if n <= 26 else map(str, range(n)))
    names = tuple(map(str, labels))
    if len(names) != n or len(set(names)) != n:
        raise ValueError(f"{n} different labels are needed, not {list(names)}")
    return names


def select(wanted: Nodes, labels: tuple[str, ...], noun: str) -> tuple[int, ...]:
    """The positions of items that are given by name or by number."""
    positions: list[int] = []
    for item in [wanted] if isinstance(wanted, str | int | np.integer) else wanted:
        if isinstance(item, str) and item in labels:
            position = labels.index(item)
        elif str(item).isdecimal() and int(item) < len(labels):
            position = int(item)
        else:
            raise Unavailable(
                f"there is no {noun} {item!r}: give a number from 0 to {len(labels) - 1} "
                f"or one of {', '.join(labels)}",
                item,
            )
        if position in positions:
            raise ValueError(f"{noun} {item!r} is listed twice")
        positions.append(position)
    return tuple(positions)
