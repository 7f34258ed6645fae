"""The settings of delayed reaching: what the paper fixes, what its figures show, and the rest."""

import math
from types import MappingProxyType
from typing import Literal, Self

from pydantic import Field, model_validator

from animatry.engine import Task

Span = tuple[float, float]

FIRST_GEOMETRY = MappingProxyType(
    {
        "forearm": 80.0,
        "facing": 0.0,
        "joint_limit": 150.0,
        "shoulder_limit": "same",
        "start_spread": 1.0,
        "handle_distance": (60.0, 140.0),
        "handle_bearing": 137.0,
        "hit_radius": 4.0,
        "pickup_radius": 10.0,
        "target_speed": 0.04,
        "speed_along": "path",
        "start_x": (100.0, 200.0),
        "start_y": (50.0, 200.0),
        "lower_x": "mirrored",
        "lower_y": "mirrored",
        "angles": "relative",
        "angle_range": "signed",
        "joint_readings": (0.0, 0.0),
        "angle_scale": 180.0,
        "distance_scale": 256.0,
        "near_radius": 40.0,
    }
)
"""The defaults of version 0.1.0, in which the arm works in a full circle."""


class ReachingSettings(Task):
    """Lengths are in pixels from the shoulder, with y up. Angles are in degrees, anticlockwise."""

    assumed_if_absent = FIRST_GEOMETRY

    steps: int = Field(5000, ge=1, le=2**24)
    """Steps in an attempt, lead-in included."""
    lead_in: int = Field(500, ge=0)
    """The first steps, in which only the target moves. They are not scored."""
    delay: int = Field(500, ge=0)
    """The age, in steps, of the sensed position."""

    upper_arm: float = Field(80.0, gt=0)
    """Length in px."""
    forearm: float = Field(100.0, gt=0)
    """Length in px."""
    stick: float = Field(80.0, ge=0)
    """The px that the stick adds to the forearm. Its tip is then the hand."""
    facing: float = Field(90.0, ge=-180, le=180)
    """The middle of the shoulder's range and of the handle's bearings, in degrees from +x."""
    joint_limit: float = Field(180.0, gt=0, le=180)
    """Degrees either way, for the elbow and, unless it has its own limit, the shoulder."""
    shoulder_limit: float | Literal["same"] = 150.0
    """Degrees either way from `facing`, up to 180, or the `same` as `joint_limit`."""
    start_spread: float = Field(0.5, ge=0, le=1)
    """The first pose is uniform within this share of the limits. At 0 the arm starts straight."""
    joint_speed: float = Field(1.5, gt=0)
    """The most degrees in a step, at an output of 0 or 1. An output of 0.5 is rest."""

    handle_distance: Span = (50.0, 180.0)
    """The range of the handle's distance from the shoulder, in px."""
    handle_bearing: float = Field(90.0, ge=0, le=180)
    """The handle's greatest bearing either way from `facing`, in degrees."""
    hit_radius: float = Field(15.0, gt=0)
    """How near the true target the hand must be, in px."""
    pickup_radius: float = Field(15.0, ge=0)
    """How near the handle the hand must be, in px."""
    hits_need_stick: bool = False
    """Whether only the stick's tip can hit, and never the bare hand."""

    target_speed: float = Field(0.08, ge=0)
    """In px a step."""
    speed_factor: Span = (1.0, 1.0)
    """The range from which each attempt draws a multiple of `target_speed`."""
    speed_along: Literal["axes", "path"] = "axes"
    """Whether that is along the path, or along the faster axis, which makes diagonals quicker."""
    start_x: Span = (100.0, 200.0)
    """How far left or right of the shoulder an upper target starts, in px."""
    start_y: Span = (150.0, 350.0)
    """How far above the shoulder an upper target starts, in px."""
    lower_x: Span | Literal["mirrored"] = (75.0, 350.0)
    """How far left or right a lower target starts, in px. `mirrored` is as `start_x`."""
    lower_y: Span | Literal["mirrored"] = (-50.0, 30.0)
    """How far above the shoulder a lower target starts, in px. `mirrored` is `start_y` below it."""
    headings: tuple[float, float, float, float] = (0.0, 45.0, 135.0, 180.0)
    """The target's direction from the upper left, lower left, lower right and upper right."""
    heading_spread: float = Field(0.0, ge=0, le=180)
    """Each attempt's heading is turned by up to this many degrees either way."""
    path: Literal["straight", "curved", "bouncing"] = "straight"
    """A curved path bends toward the shoulder's side. A bouncing one stays within a square."""
    curve_radius: float = Field(150.0, gt=0)
    """Of a curved path, in px."""
    bounce_at: float = Field(200.0, gt=0)
    """Half the side of a bouncing path's square, in px."""

    sensor_noise: float = Field(0.0, ge=0)
    """Standard deviation of the sensed position along each axis, in px."""
    occlusion: float = Field(0.0, ge=0)
    """The target's distance and angle read 0 while the hand is within this many px of it."""
    angles: Literal["relative", "absolute"] = "absolute"
    """Whether angles to the target and handle are measured from the forearm or from +x."""
    angle_range: Literal["signed", "positive"] = "signed"
    """Whether those angles run from −180° to 180°, or from 0° to 360°."""
    joint_readings: tuple[float, float] = (0.0, 0.0)
    """What θ1 and θ2 read in the middle of their ranges, in degrees."""
    angle_scale: float = Field(1.0, gt=0)
    """The angle, in degrees, that reads as 1."""
    distance_scale: float = Field(256.0, gt=0)
    """The distance, in px, that reads as 1. The handle's inputs are 0 once it is held."""

    jump_is_travel: bool = False
    """Whether the hand's jump to the stick's tip counts as travel."""
    distance_factor: Literal["mean-square", "as-printed"] = "mean-square"
    """D is 1 − mean(d²)/512², as the text says. As printed it is all but 1 for everyone."""
    energy_factor: Literal["normalised", "pixels"] = "normalised"
    """E is 1 − travel a step, as a share of the most possible, or in px. It is floored at 0."""
    energy_strength: float = Field(1.0, ge=0)
    """Multiplies the travel in E. With `pixels`, 0 to 1 runs from no cost to raw pixels."""
    near_radius: float = Field(80.0, gt=0)
    """Lead is measured while the hand is within this many px of the sensed position."""

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.lead_in >= self.steps:
            raise ValueError(f"steps ({self.steps}) must exceed lead_in ({self.lead_in})")
        if not 0 < self.limits[0] <= 180:
            raise ValueError(
                f"shoulder_limit must be above 0 and at most 180, not {self.limits[0]}"
            )
        if self.speed_factor[0] <= 0:
            raise ValueError(f"speed_factor must be above 0, not {list(self.speed_factor)}")
        for name in ("handle_distance", "speed_factor", "start_x", "start_y", "lower_x", "lower_y"):
            span = getattr(self, name)
            if span != "mirrored" and span[0] > span[1]:
                raise ValueError(f"{name} runs from low to high, so it cannot be {list(span)}")
        return self

    @property
    def duration(self) -> int:
        return self.steps - self.lead_in

    @property
    def limits(self) -> tuple[float, float]:
        """How far the shoulder and the elbow turn either way, in degrees."""
        own = self.shoulder_limit
        return self.joint_limit if isinstance(own, str) else own, self.joint_limit

    @property
    def joint_ranges(self) -> tuple[Span, Span]:
        """The least and greatest θ1, from +x, and θ2, from the upper arm, in radians."""
        facing, shoulder, elbow = map(math.radians, (self.facing, *self.limits))
        return (facing - shoulder, facing + shoulder), (-elbow, elbow)

    @property
    def joint_offsets(self) -> tuple[float, float]:
        """What the senses add to θ1 and θ2, in radians."""
        first, second = self.joint_readings
        return math.radians(first - self.facing), math.radians(second)
