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
    """The number of steps in an attempt, including the lead-in."""
    lead_in: int = Field(500, ge=0)
    """For this many steps at the start, only the target moves. They are not scored."""
    delay: int = Field(500, ge=0)
    """The arm senses where the target was this many steps ago."""

    upper_arm: float = Field(80.0, gt=0)
    """The length of the upper arm, in px."""
    forearm: float = Field(100.0, gt=0)
    """The length of the forearm, in px."""
    stick: float = Field(80.0, ge=0)
    """The length that the stick adds to the forearm, in px. Once it is held, its tip is the
    hand."""
    facing: float = Field(90.0, ge=-180, le=180)
    """The direction in which the arm faces, in degrees from +x. It is the middle of the shoulder's
    range, and of the directions in which the stick's handle can lie."""
    joint_limit: float = Field(180.0, gt=0, le=180)
    """How many degrees the elbow can turn either way. It is also the shoulder's limit, if
    `shoulder_limit` is `same`."""
    shoulder_limit: float | Literal["same"] = 150.0
    """How many degrees the shoulder can turn either way from `facing`, up to 180. With `same`, it
    is `joint_limit`."""
    start_spread: float = Field(0.5, ge=0, le=1)
    """Each joint starts at a random angle within this share of its limits. With 0, the arm starts
    straight."""
    joint_speed: float = Field(1.5, gt=0)
    """The most degrees that a joint turns in a step, which it does at an output of 0 or 1. At an
    output of 0.5 it rests."""

    handle_distance: Span = (50.0, 180.0)
    """The least and the greatest distance of the stick's handle from the shoulder, in px."""
    handle_bearing: float = Field(90.0, ge=0, le=180)
    """The handle lies up to this many degrees to either side of `facing`."""
    hit_radius: float = Field(15.0, gt=0)
    """How near the true target the hand must be to hit it, in px."""
    pickup_radius: float = Field(15.0, ge=0)
    """How near the handle the hand must be to pick up the stick, in px."""
    hits_need_stick: bool = False
    """Whether only the stick's tip can hit, and never the bare hand."""

    target_speed: float = Field(0.08, ge=0)
    """The target's speed, in px a step."""
    speed_factor: Span = (1.0, 1.0)
    """Each attempt multiplies `target_speed` by a number that is drawn from this range."""
    speed_along: Literal["axes", "path"] = "axes"
    """How that speed is measured: along the target's `path`, or along the faster of the two `axes`,
    which makes diagonal targets quicker."""
    start_x: Span = (100.0, 200.0)
    """A target starts in one of four regions, two upper and two lower. This is the range of an
    upper target's distance to the left or right of the shoulder, in px."""
    start_y: Span = (150.0, 350.0)
    """The range of an upper target's first height above the shoulder, in px."""
    lower_x: Span | Literal["mirrored"] = (75.0, 350.0)
    """The range of a lower target's first distance to the left or right, in px. With `mirrored`, it
    is `start_x`."""
    lower_y: Span | Literal["mirrored"] = (-50.0, 30.0)
    """The range of a lower target's first height above the shoulder, in px. With `mirrored`, it is
    as far below the shoulder as `start_y` is above."""
    headings: tuple[float, float, float, float] = (0.0, 45.0, 135.0, 180.0)
    """The direction in which the target moves, in degrees, if it starts in the upper left, the
    lower left, the lower right and the upper right."""
    heading_spread: float = Field(0.0, ge=0, le=180)
    """Each attempt's heading is turned by up to this many degrees either way."""
    path: Literal["straight", "curved", "bouncing"] = "straight"
    """The shape of the target's path. A `curved` one bends toward the shoulder's side, and a
    `bouncing` one stays within a square."""
    curve_radius: float = Field(150.0, gt=0)
    """The radius of a curved path, in px."""
    bounce_at: float = Field(200.0, gt=0)
    """Half the side of the square within which a bouncing path stays, in px."""

    sensor_noise: float = Field(0.0, ge=0)
    """The standard deviation of the noise in the sensed position, along each axis, in px."""
    occlusion: float = Field(0.0, ge=0)
    """The target's distance and angle read 0 while the hand is within this many px of it."""
    angles: Literal["relative", "absolute"] = "absolute"
    """Whether angles to the target and handle are measured from the forearm or from +x."""
    angle_range: Literal["signed", "positive"] = "signed"
    """Whether those angles run from −180° to 180°, or from 0° to 360°."""
    joint_readings: tuple[float, float] = (0.0, 0.0)
    """What the sensors of the shoulder and the elbow, θ1 and θ2, read in the middle of their
    ranges, in degrees."""
    angle_scale: float = Field(1.0, gt=0)
    """Angles are divided by this many degrees to give the inputs."""
    distance_scale: float = Field(256.0, gt=0)
    """Distances are divided by this many px to give the inputs. The handle's inputs are 0 once it
    is held."""

    jump_is_travel: bool = False
    """When the stick is picked up, the hand jumps to its tip. This says whether that jump counts as
    travel."""
    distance_factor: Literal["mean-square", "as-printed"] = "mean-square"
    """How the factor D is computed from the distance d to the target. With `mean-square` it is 1 −
    mean(d²)/512², as the paper's text says. With `as-printed` it follows the paper's printed
    formula, and is nearly 1 for every arm."""
    energy_factor: Literal["normalised", "pixels"] = "normalised"
    """The factor E is 1 minus the hand's travel in a step, and is never below 0. With `normalised`,
    that travel is a share of the most that is possible. With `pixels`, it is in px."""
    energy_strength: float = Field(1.0, ge=0)
    """How costly travel is. The travel in E is multiplied by this. With `pixels`, values from 0 to
    1 run from no cost to the cost in raw pixels."""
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
