"""How a task looks. One description serves the time-lapse, the GIF and the player."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Point = tuple[Any, Any]
"""x and y: each a number, or an array with one for each frame."""


@dataclass(frozen=True)
class Mark:
    """One thing in a picture. Sizes are in the task's units, and colours are Matplotlib's."""

    kind: Literal["line", "disc", "square", "trail"]
    points: Sequence[Point] | NDArray[Any]
    size: float
    colour: str
    label: str

    def __post_init__(self) -> None:
        if not all(
            isinstance(point, tuple | list | np.ndarray) and len(point) == 2
            for point in self.points
        ):
            raise ValueError("each point of a mark is a pair, as in (s.x, s.y)")
        if not re.fullmatch("black|#[0-9A-Fa-f]{6}", self.colour):
            from matplotlib.colors import to_hex  # slow to import

            object.__setattr__(self, "colour", to_hex(self.colour))


def line(*points: Point, width: float, colour: str = "black", label: str = "") -> Mark:
    return Mark("line", points, width, colour, label)


def disc(centre: Point, radius: float, colour: str = "black", label: str = "") -> Mark:
    return Mark("disc", [centre], radius, colour, label)


def square(centre: Point, half_side: float, colour: str = "black", label: str = "") -> Mark:
    return Mark("square", [centre], half_side, colour, label)


def trail(point: Point, width: float, colour: str = "black", label: str = "") -> Mark:
    """The path that a point has taken so far."""
    return Mark("trail", [point], width, colour, label)


@dataclass(frozen=True)
class Picture:
    marks: Sequence[Mark]
    """Drawn in order."""
    x: tuple[float, float]
    y: tuple[float, float]
    unit: str = ""
