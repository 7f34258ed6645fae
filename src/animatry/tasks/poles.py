"""Balancing one or two poles on a cart, with or without sensing velocities.

Wieland's equations, with the constants of Gomez, Schmidhuber and Miikkulainen (2008). Lengths are
in metres. Angles are in radians from upright, positive towards +x.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any, Literal

import numpy as np
from pydantic import Field

from animatry.engine import State, Task
from animatry.engine.picture import Picture, line

GRAVITY = 9.8
CART_MASS = 1.0
POLES = ((0.1, 0.5), (0.01, 0.05))  # mass and half-length
CART_FRICTION = 0.0005
HINGE_FRICTION = 0.000002
TRACK = 2.4  # to either side
FULL_FORCE = 10.0
TICK = 0.01  # seconds in one step of Runge-Kutta
TICKS = 2  # in one step of the controller
SPEED_SCALE = 2.0  # the m/s or rad/s that are sensed as 1
WINDOW = 100  # the steps over which the damping fitness sums motion

# The cart and then each pole: a position, then its rate of change.
MOTION = ("x", "speed", "long_angle", "long_spin", "short_angle", "short_spin")
# The generalisation test takes five points in each of the first four.
GRID_REACH = (2.16, 1.35, math.radians(3.6), math.radians(8.6))
GRID_POINTS = (0.05, 0.25, 0.5, 0.75, 0.95)


class Poles(Task):
    """The controller pushes a cart to balance one or two poles on it. An episode ends when the cart
    leaves the track or a pole falls, which is past 12° if it is alone, and past 36° if there are
    two.

    The score `balanced` counts the steps survived, and `solved` is 1 if that is all of them.
    `damping` is Gruau's fitness, which penalises jiggling, and is published for 1,000 steps.
    """

    outputs = ("force",)
    fitness = "balanced"

    poles: int = Field(2, ge=1, le=2)
    """The number of poles. The first is 1 m long, and the second 0.1 m."""
    velocities: bool = True
    """Whether velocities are sensed. Without them a controller needs memory."""
    steps: int = Field(100_000, ge=1, le=10_000_000)
    """For how many steps the controller must balance. A step is 0.02 s."""
    starts: Literal["fixed", "grid"] = "fixed"
    """With `fixed` there is one start, at rest. With `grid` there are the 625 starts of the usual
    test of generalisation."""
    start_angle: float = Field(4.0, ge=-12, le=12)
    """The long pole's lean at the fixed start, in degrees. Stanley and Miikkulainen give 1."""
    least_force: float = Field(FULL_FORCE / 256, ge=0, le=FULL_FORCE)
    """A weaker push is raised to this many newtons, so that the cart never rests."""

    @property
    def inputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return self._motion[:: 1 if self.velocities else 2]

    @property
    def cases(self) -> int:
        return len(self._starts())

    @property
    def _motion(self) -> tuple[str, ...]:
        return MOTION[: 2 + 2 * self.poles]

    @property
    def _fallen(self) -> float:
        return math.radians(12 if self.poles == 1 else 36)

    def _starts(self) -> Any:
        if self.starts == "fixed":
            return np.array([[0, 0, math.radians(self.start_angle), 0]])
        return (2 * np.array(list(product(GRID_POINTS, repeat=4))) - 1) * GRID_REACH

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        starts = np.resize(self._starts(), (episodes, 4))
        rest = dict.fromkeys((*self._motion, "jiggle"), 0.0)
        return rest | dict(zip(MOTION, starts.T, strict=False)) | {"done": False}

    def sense(self, s: State) -> list[Any]:
        scales = (TRACK, SPEED_SCALE, *[self._fallen, SPEED_SCALE] * 2)
        return [getattr(s, name) * (1 / scales[MOTION.index(name)]) for name in self.inputs]

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        push = np.clip(abs(outputs[0]) * FULL_FORCE, self.least_force, FULL_FORCE)
        force = np.where(outputs[0] < 0, -push, push)
        motion = [getattr(s, name) for name in self._motion]
        for _ in range(TICKS):
            motion = advance(motion, force)
        for name, value in zip(self._motion, motion, strict=True):
            setattr(s, name, value)

        unrest = sum(abs(value) for value in motion[:4])
        s.jiggle += unrest - np.where(s.step < WINDOW, 0.0, s.delayed(unrest, WINDOW))
        s.done = abs(s.x) > TRACK
        for angle in motion[2::2]:
            s.done |= abs(angle) > self._fallen

    def score(self, s: State) -> dict[str, Any]:
        balanced = s.step - s.done
        stillness = np.where(balanced < WINDOW, 0.0, 0.75 / np.maximum(s.jiggle, 1e-6))
        return {
            "balanced": balanced,
            "solved": ~s.done,
            "damping": 0.1 * balanced / self.steps + 0.9 * stillness,
        }

    def picture(self, s: State) -> Picture:
        marks = [
            line((-TRACK, -0.09), (TRACK, -0.09), width=0.02, colour="#BBBBBB"),
            line((s.x - 0.2, 0.0), (s.x + 0.2, 0.0), width=0.14, label="cart"),
        ]
        colours = "#0072B2", "#E69F00"
        for name, (_, half), colour in zip(self._motion[2::2], POLES, colours, strict=False):
            angle = getattr(s, name)
            tip = s.x + 2 * half * np.sin(angle), 0.07 + 2 * half * np.cos(angle)
            label = name.replace("_angle", " pole")
            marks.append(line((s.x, 0.07), tip, width=0.03, colour=colour, label=label))
        return Picture(marks, x=(-2.7, 2.7), y=(-0.3, 1.3), unit="m")


def advance(motion: Sequence[Any], force: Any, friction: float = CART_FRICTION) -> list[Any]:
    """One `TICK` of fourth-order Runge-Kutta."""
    slopes = [rates(motion, force, friction)]
    for time in (TICK / 2, TICK / 2, TICK):
        ahead = [value + time * rate for value, rate in zip(motion, slopes[-1], strict=True)]
        slopes.append(rates(ahead, force, friction))
    return [
        value + (TICK / 6) * (a + 2 * (b + c) + d)
        for value, a, b, c, d in zip(motion, *slopes, strict=True)
    ]


def rates(motion: Sequence[Any], force: Any, friction: float = CART_FRICTION) -> list[Any]:
    """The rate of change of each value in `motion`, which is ordered as `MOTION` is."""
    force, mass, poles = force - friction * np.sign(motion[1]), CART_MASS, []
    for angle, spin, (pole_mass, half) in zip(motion[2::2], motion[3::2], POLES, strict=False):
        sin, cos = np.sin(angle), np.cos(angle)
        topple = GRAVITY * sin - (HINGE_FRICTION / (pole_mass * half)) * spin
        force = force + pole_mass * (half * spin * spin * sin - 0.75 * cos * topple)
        mass = mass + pole_mass * (1 - 0.75 * cos * cos)
        poles.append((spin, topple, cos, half))
    acceleration = force / mass
    changes = [motion[1], acceleration]
    for spin, topple, cos, half in poles:
        changes += [spin, (0.75 / half) * (topple - acceleration * cos)]
    return changes
