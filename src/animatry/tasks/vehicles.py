"""Braitenberg vehicles (Pae and Krichmar).

A two-wheeled robot with two light sensors must follow the path that an ideal vehicle would take.
Lengths are in metres; the heading is in radians, anticlockwise from +x.
"""

import math
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
from pydantic import Field

from animatry.engine import State, Task
from animatry.engine.picture import Picture, disc, line, trail

BODY_RADIUS = 0.045
WHEEL_RADIUS = 0.025
AXLE = 0.09
TOP_SPEED = 10.0  # of a wheel, in rad/s
WALL = 1.0
SENSOR = (0.042, 0.02, 0.07)  # the left one: forward, left, up
SENSOR_YAW = 0.5
BRIGHTEST = 1024.0
TEXTBOOK_DIVISOR = 100  # of a reading, in Hwu and Krichmar's controller, which the paper cites
LAMP = (0.0, 0.1, 0.095)
SUN = np.array([-0.55, 0.6, 1.0]) / math.hypot(0.55, 0.6, 1.0)


class Vehicle(Task):
    """A two-wheeled robot with two light sensors must drive as one of Braitenberg's ideal vehicles
    would. Episodes start to the left and to the right of the lamp, in turn.

    The score `mse` is the mean squared distance from the ideal vehicle at the same step, in m².
    `roughness` is the mean squared change of the outputs in a step. `nearest` and `final` are the
    least and the last distance to the lamp, in m.
    """

    inputs = ("left light", "right light")
    outputs = ("left wheel", "right wheel")
    units = MappingProxyType({"mse": "m²", "nearest": "m", "final": "m"})
    fitness = "-mse"

    type: Literal["2A", "2B", "3A", "3B"] = "2B"
    """Which ideal vehicle is to be copied. 2A shows fear, 2B aggression, 3A love and 3B
    exploration."""
    steps: int = Field(200, ge=1, le=100_000)
    """The number of movements in an episode."""
    step_time: float = Field(0.032, gt=0)
    """How long a movement lasts, in seconds."""
    start_x: float = Field(0.2, ge=0, le=WALL - BODY_RADIUS)
    """How far left or right of the centre the robot starts, in metres."""
    start_y: float = Field(-0.65, ge=BODY_RADIUS - WALL, le=WALL - BODY_RADIUS)
    """The y at which the robot starts, in metres. The lamp is at (0, 0.1)."""
    start_heading: float = 90.0
    """The robot's heading at the left start, in degrees from +x. The right start mirrors it."""
    lamp: float = Field(1.0, ge=0)
    """The lamp's intensity."""
    ambient: float = Field(1.0, ge=0)
    """The intensity of the light that reaches a sensor from everywhere. At 4, it saturates the
    sensor."""
    sun: float = Field(0.0, ge=0)
    """The intensity of a distant light from one side. In Webots' usual background it is 2.7."""
    input_scale: float = Field(1 / TEXTBOOK_DIVISOR, gt=0)
    """A sensor's reading, which is from 0 to 1024, is multiplied by this to give the controller's
    input. The default is the scale of the textbook's controller."""
    output_scale: float = Field(TOP_SPEED, gt=0, le=TOP_SPEED)
    """A wheel's speed at an output of 1, in rad/s."""

    @property
    def cases(self) -> int:
        return 2

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        side = np.resize([-1.0, 1.0], episodes)
        first = {
            "x": side * self.start_x,
            "y": self.start_y,
            "heading": np.radians(90 - side * (self.start_heading - 90)),
        }
        ideal, path = State(first), np.empty((2, episodes, self.steps))
        for step in range(self.steps):
            self._drive(ideal, *self.ideal_wheels(*self.readings(ideal)))
            path[:, :, step] = ideal.x, ideal.y
        tallies = dict.fromkeys(("error", "roughness", "left", "right"), 0.0)
        return first | tallies | {"nearest": np.inf, "ideal_x": path[0], "ideal_y": path[1]}

    def ideal_wheels(self, left: Any, right: Any) -> list[Any]:
        """The ideal vehicle's wheel speeds, in rad/s, for two readings."""
        if self.type.endswith("B"):
            left, right = right, left
        if self.type.startswith("3"):
            left, right = BRIGHTEST - left, BRIGHTEST - right
        return [np.minimum(reading / TEXTBOOK_DIVISOR, TOP_SPEED) for reading in (left, right)]

    def readings(self, s: State) -> list[Any]:
        """The left and right sensors, each from 0 to 1024."""
        cos, sin = np.cos(s.heading), np.sin(s.heading)

        def in_robot_frame(x: Any, y: Any) -> tuple[Any, Any]:
            return x * cos + y * sin, y * cos - x * sin

        forward, leftward = in_robot_frame(LAMP[0] - s.x, LAMP[1] - s.y)
        readings = []
        for side in (1, -1):
            axis = math.cos(SENSOR_YAW), side * math.sin(SENSOR_YAW)
            dx, dy = forward - SENSOR[0], leftward - side * SENSOR[1]
            squared = dx * dx + (dy * dy + (LAMP[2] - SENSOR[2]) ** 2)
            facing = np.maximum(dx * axis[0] + dy * axis[1], 0.0)
            light = facing / (squared * np.sqrt(squared)) * (self.lamp / 5) + self.ambient
            if self.sun:
                sun_x, sun_y = in_robot_frame(*SUN[:2])
                light = light + self.sun * np.maximum(sun_x * axis[0] + sun_y * axis[1], 0.0)
            readings.append(np.minimum(light * (BRIGHTEST / 4), BRIGHTEST))
        return readings

    def _drive(self, s: State, left: Any, right: Any) -> None:
        distance = (left + right) * (WHEEL_RADIUS * self.step_time / 2)
        turn = (right - left) * (WHEEL_RADIUS * self.step_time / AXLE)
        along, limit = s.heading + turn * 0.5, WALL - BODY_RADIUS
        s.x = np.clip(s.x + distance * np.cos(along), -limit, limit)
        s.y = np.clip(s.y + distance * np.sin(along), -limit, limit)
        s.heading = s.heading + turn

    def sense(self, s: State) -> list[Any]:
        return [reading * self.input_scale for reading in self.readings(s)]

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        left, right = (np.clip(output, -1.0, 1.0) for output in outputs)
        self._drive(s, left * self.output_scale, right * self.output_scale)
        s.error += (s.x - s.ideal_x) ** 2 + (s.y - s.ideal_y) ** 2
        s.roughness += (left - s.left) ** 2 + (right - s.right) ** 2
        s.left, s.right = left, right
        s.nearest = np.minimum(s.nearest, self._squared_to_lamp(s))

    def _squared_to_lamp(self, s: State) -> Any:
        return (s.x - LAMP[0]) ** 2 + (s.y - LAMP[1]) ** 2

    def score(self, s: State) -> dict[str, Any]:
        return {
            "mse": s.error / self.steps,
            "roughness": s.roughness / self.steps,
            "nearest": np.sqrt(s.nearest),
            "final": np.sqrt(self._squared_to_lamp(s)),
        }

    def picture(self, s: State) -> Picture:
        nose = (
            s.x + 1.6 * BODY_RADIUS * np.cos(s.heading),
            s.y + 1.6 * BODY_RADIUS * np.sin(s.heading),
        )
        marks = [
            disc(LAMP[:2], 0.04, "#E69F00", "lamp"),
            trail((s.ideal_x, s.ideal_y), 0.03, "#BBBBBB", "ideal path"),
            trail((s.x, s.y), 0.008, "#0072B2"),
            disc((s.x, s.y), BODY_RADIUS, "#0072B2", "vehicle"),
            line((s.x, s.y), nose, width=0.012),
        ]
        return Picture(marks, x=(-WALL, WALL), y=(-WALL, WALL), unit="m")
