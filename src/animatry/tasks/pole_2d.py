"""A pole that can fall in any direction, on a cart that moves in a plane (Kwon and Choe 2008).

As in Kwon's program, each axis is a cart-pole of its own, whose cart has no friction. Lengths are
in metres, and angles in radians from upright.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from animatry.engine import State, Task
from animatry.engine.picture import Picture, disc, line, segments
from animatry.tasks.poles import FULL_FORCE, POLES, TICKS, advance

FLOOR = 1.5  # to each side
AXES = tuple((axis, f"{axis}_speed", f"{axis}_angle", f"{axis}_spin") for axis in "xy")
SCALES = (3.0, 1.5, 0.52, 2.0)  # what is sensed as 1


class Pole2d(Task):
    """A pole on a cart that is pushed along two axes. An episode ends when, on either axis, the
    cart is 1.5 m from the centre or the pole has fallen.

    Scores: `balanced` (steps survived) and `solved` (1 if that is all of them).
    """

    inputs = (*AXES[0], *AXES[1])
    outputs = ("x_force", "y_force")
    output_range = (0.0, 1.0)
    fitness = "balanced"

    steps: int = Field(5000, ge=1, le=10_000_000)
    """For how many steps the controller must balance. A step is 0.02 s."""
    start_radians: tuple[float, float] = (0.01, 0.01)
    """How far the pole leans at the start, towards x and towards y, in radians."""
    fallen_degrees: float = Field(15.0, gt=0, le=90)
    """The pole has fallen once it leans by more than this many degrees."""

    @property
    def cases(self) -> int:
        return 1

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        leans = dict(zip(("x_angle", "y_angle"), self.start_radians, strict=True))
        return dict.fromkeys(self.inputs, 0.0) | leans | {"done": False}

    def sense(self, s: State) -> list[Any]:
        scaled = zip(self.inputs, SCALES * 2, strict=True)
        return [getattr(s, name) * (1 / scale) for name, scale in scaled]

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        for names, output in zip(AXES, outputs, strict=True):
            force = 2 * FULL_FORCE * (np.clip(output, 0.0, 1.0) - 0.5)
            motion = [getattr(s, name) for name in names]
            for _ in range(TICKS):
                motion = advance(motion, force, friction=0.0)
            for name, value in zip(names, motion, strict=True):
                setattr(s, name, value)
            place, _, angle, _ = motion
            s.done |= (abs(place) > FLOOR) | (abs(angle) > math.radians(self.fallen_degrees))

    def score(self, s: State) -> dict[str, Any]:
        return {"balanced": s.step - s.done, "solved": ~s.done}

    def picture(self, s: State) -> Picture:
        """From above."""
        corners = FLOOR * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
        length = 2 * POLES[0][1]
        tip = s.x + length * np.sin(s.x_angle), s.y + length * np.sin(s.y_angle)
        marks = [
            segments(corners, np.roll(corners, 1, axis=0), 0.02),
            disc((s.x, s.y), 0.12, "#BBBBBB", "cart"),
            line((s.x, s.y), tip, width=0.03, colour="#0072B2"),
            disc(tip, 0.04, "#0072B2", "top of the pole"),
        ]
        return Picture(marks, x=(-1.8, 1.8), y=(-1.8, 1.8), unit="m")
