"""Delayed reaching (Kang, Anand and Choe 2024).

A two-link arm must touch a moving target that it senses only where it was some time ago. A stick
snaps onto the hand and lengthens the forearm. Lengths are in pixels from the shoulder, with y up.
"""

import math
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from animatry.engine import Scores, State, Task
from animatry.engine.picture import Picture, disc, line, square

ARENA = 512.0
JITTER = 1e-3  # px: a smaller reversal may be only rounding, and is no turn
Span = tuple[float, float]


class Reaching(Task):
    """Scores: `hits` (steps on the target), `1_hit` and `5_hit` (at least 1 or 5 in a row),
    `on_target` (share of steps), `travel` (px a step), `turns`, `stick`, `squared_distance` (px²)
    and `lead`. Factors: the paper's D, N, C, E, R and T.
    """

    inputs = (
        "θ1",
        "θ2",
        "target distance",
        "target angle",
        "handle distance",
        "handle angle",
        "θ1 limit",
        "θ2 limit",
        "touch",
    )
    outputs = ("Δθ1", "Δθ2")
    output_range = (0.0, 1.0)
    units = MappingProxyType(
        {
            "hits": "steps an attempt",
            **dict.fromkeys(("1_hit", "5_hit", "stick"), "share of attempts"),
            "on_target": "share of steps",
            "travel": "px a step",
            "turns": "an attempt",
            "squared_distance": "px²",
            "lead": "0 sensed, 1 true",
        }
    )
    fitness = "D * N * C * R"

    steps: int = Field(5000, ge=1, le=2**24)
    """Steps in an attempt, lead-in included."""
    lead_in: int = Field(500, ge=0)
    """The first steps, in which only the target moves. They are not scored."""
    delay: int = Field(500, ge=0)
    """The age, in steps, of the sensed position."""
    upper_arm: float = Field(80.0, gt=0)
    """Length in px."""
    forearm: float = Field(80.0, gt=0)
    """Length in px."""
    stick: float = Field(80.0, ge=0)
    """The px that the stick adds to the forearm. Its tip is then the hand."""
    joint_limit: float = Field(150.0, gt=0, le=180)
    """Degrees either way. The first pose is uniform within the limits."""
    joint_speed: float = Field(1.5, gt=0)
    """The most degrees in a step, at an output of 0 or 1. An output of 0.5 is rest."""
    handle_distance: Span = (60.0, 140.0)
    """The range of the handle's distance from the shoulder, in px."""
    handle_bearing: float = Field(137.0, ge=0, le=180)
    """The handle's greatest bearing either way, in degrees."""
    hit_radius: float = Field(4.0, gt=0)
    """How near the true target the hand must be, in px."""
    pickup_radius: float = Field(10.0, ge=0)
    """How near the handle the hand must be, in px."""
    target_speed: float = Field(0.04, ge=0)
    """In px a step."""
    start_x: Span = (100.0, 200.0)
    """How far left or right of the shoulder the target starts, in px."""
    start_y: Span = (50.0, 200.0)
    """How far above or below the shoulder the target starts, in px."""
    headings: tuple[float, float, float, float] = (0.0, 45.0, 135.0, 180.0)
    """The target's direction from the upper left, lower left, lower right and upper right."""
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
    angles: Literal["relative", "absolute"] = "relative"
    """Whether angles to the target and handle are measured from the forearm or from +x."""
    angle_scale: float = Field(180.0, gt=0)
    """The angle, in degrees, that reads as 1."""
    distance_scale: float = Field(256.0, gt=0)
    """The distance, in px, that reads as 1. The handle's inputs are 0 once it is held."""
    jump_is_travel: bool = False
    """Whether the hand's jump to the stick's tip counts as travel."""
    distance_factor: Literal["mean-square", "as-printed"] = "mean-square"
    """D is 1 − mean(d²)/512², as the text says. As printed it is all but 1 for everyone."""
    energy_factor: Literal["normalised", "pixels"] = "normalised"
    """E is 1 − travel a step, as a share of the most possible, or in px and floored at 0."""
    near_radius: float = Field(40.0, gt=0)
    """Lead is measured while the hand is within this many px of the sensed position."""

    @model_validator(mode="after")
    def _leaves_time_to_act(self) -> Self:
        if self.lead_in >= self.steps:
            raise ValueError(f"steps ({self.steps}) must exceed lead_in ({self.lead_in})")
        return self

    @property
    def duration(self) -> int:
        return self.steps - self.lead_in

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        region = rng.integers(4, size=episodes)
        x = np.where(region < 2, -1, 1) * rng.uniform(*self.start_x, episodes)
        y = np.where(region % 3 == 0, 1, -1) * rng.uniform(*self.start_y, episodes)
        heading = np.radians(self.headings)[region]
        theta1, theta2 = np.radians(self.joint_limit) * rng.uniform(-1, 1, (2, episodes))
        reach = rng.uniform(*self.handle_distance, episodes)
        bearing = np.radians(self.handle_bearing) * rng.uniform(-1, 1, episodes)
        first = {
            "origin_x": x,
            "origin_y": y,
            "speed_x": self.target_speed * np.cos(heading),
            "speed_y": self.target_speed * np.sin(heading),
            "handle_x": reach * np.cos(bearing),
            "handle_y": reach * np.sin(bearing),
            "theta1": theta1,
            "theta2": theta2,
        }
        pose = "hand_x hand_y moved_x moved_y"
        tallies = "hits run longest_run travel turns squared_distance near ahead"
        first |= dict.fromkeys(f"{pose} {tallies}".split(), 0.0)
        s = State(first | {"held": False})
        s.hand_x, s.hand_y = self.hand(theta1, theta2, False)
        return {name: getattr(s, name) for name in (*first, "held")}

    def hand(self, theta1: Any, theta2: Any, held: Any) -> tuple[Any, Any]:
        """Where the hand is in a pose."""
        length = np.where(held, self.forearm + self.stick, self.forearm)
        x = length * np.cos(theta1 + theta2) + self.upper_arm * np.cos(theta1)
        return x, length * np.sin(theta1 + theta2) + self.upper_arm * np.sin(theta1)

    def target(self, s: State, offset: float) -> tuple[Any, Any]:
        """Where the target is, `offset` steps after the present one."""
        time = s.step + (self.lead_in + offset)
        if self.path == "curved" and self.target_speed:
            rate = self.target_speed / self.curve_radius
            side = np.copysign(1 / rate, s.speed_y * s.origin_x - s.speed_x * s.origin_y)
            forward, aside = np.sin(time * rate) * (1 / rate), (1 - np.cos(time * rate)) * side
            x = s.origin_x + s.speed_x * forward - s.speed_y * aside
            return x, s.origin_y + s.speed_y * forward + s.speed_x * aside
        x, y = s.origin_x + s.speed_x * time, s.origin_y + s.speed_y * time
        if self.path == "bouncing":
            wall = self.bounce_at
            x, y = (abs((z - wall) % (4 * wall) - 2 * wall) - wall for z in (x, y))
        return x, y

    def sensed(self, s: State) -> tuple[Any, Any]:
        """Where the target appears to be."""
        return self.target(s, -self.delay)

    def sense(self, s: State) -> tuple[Any, ...]:
        x, y = self.sensed(s)
        if self.sensor_noise:
            x, y = x + self.sensor_noise * s.normal(), y + self.sensor_noise * s.normal()
        target = self._from_hand(s, x, y)
        if self.occlusion:
            hidden = target[0] < self.occlusion / self.distance_scale
            target = [np.where(hidden, 0.0, value) for value in target]
        handle = [np.where(s.held, 0.0, v) for v in self._from_hand(s, s.handle_x, s.handle_y)]
        angles, limit = (s.theta1, s.theta2), math.radians(self.joint_limit)
        joints = [theta * (1 / math.radians(self.angle_scale)) for theta in angles]
        return (*joints, *target, *handle, *(abs(theta) >= limit for theta in angles), s.run > 0)

    def _from_hand(self, s: State, x: Any, y: Any) -> list[Any]:
        dx, dy = x - s.hand_x, y - s.hand_y
        distance = np.hypot(dx, dy) * (1 / self.distance_scale)
        angle = np.arctan2(dy, dx)
        if self.angles == "relative":
            angle -= s.theta1 + s.theta2
            angle += np.rint(angle * (1 / math.tau)) * -math.tau
        return [distance, angle * (1 / math.radians(self.angle_scale))]

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        speed, limit = math.radians(self.joint_speed), math.radians(self.joint_limit)
        s.theta1, s.theta2 = (
            np.clip(theta + (np.clip(output, 0.0, 1.0) - 0.5) * (2 * speed), -limit, limit)
            for theta, output in zip((s.theta1, s.theta2), outputs, strict=True)
        )
        x, y = self.hand(s.theta1, s.theta2, s.held)

        moved_x, moved_y = x - s.hand_x, y - s.hand_y
        s.travel += np.hypot(moved_x, moved_y)
        s.turns += moved_x * s.moved_x + moved_y * s.moved_y < -(JITTER**2)
        s.moved_x, s.moved_y = moved_x, moved_y

        grasped = (x - s.handle_x) ** 2 + (y - s.handle_y) ** 2 <= self.pickup_radius**2
        if self.jump_is_travel:
            s.travel += (grasped & ~s.held) * self.stick
        s.held |= grasped
        s.hand_x, s.hand_y = self.hand(s.theta1, s.theta2, s.held)
        self._keep_score(s)

    def _keep_score(self, s: State) -> None:
        true_x, true_y = self.target(s, 1)
        squared = (s.hand_x - true_x) ** 2 + (s.hand_y - true_y) ** 2
        s.squared_distance += squared
        touch = squared <= self.hit_radius**2
        s.hits += touch
        s.run = np.where(touch, s.run + 1, 0.0)
        s.longest_run = np.where(s.run > s.longest_run, s.run, s.longest_run)

        # The window is centred on the sensed position, so an arm that ignores it leads by 0.
        seen_x, seen_y = self.target(s, 1 - self.delay)
        dx, dy = s.hand_x - seen_x, s.hand_y - seen_y
        lag_x, lag_y = true_x - seen_x, true_y - seen_y
        near = dx**2 + dy**2 <= self.near_radius**2
        s.near = np.where(near, s.near + (lag_x**2 + lag_y**2), s.near)
        s.ahead = np.where(near, s.ahead + (dx * lag_x + dy * lag_y), s.ahead)

    def score(self, s: State) -> dict[str, Any]:
        return {
            "hits": s.hits,
            "1_hit": s.longest_run >= 1,
            "5_hit": s.longest_run >= 5,
            "on_target": s.hits / self.duration,
            "travel": s.travel / self.duration,
            "turns": s.turns,
            "stick": s.held,
            "squared_distance": s.squared_distance / self.duration,
            "lead": s.ahead / s.near,
        }

    def factors(self, scores: Scores) -> dict[str, Any]:
        mean = {name: values.mean(axis=1) for name, values in scores.items()}
        distance = mean["squared_distance"] / ARENA**2
        if self.distance_factor == "as-printed":
            distance = distance * self.duration / (scores["hits"].shape[1] * self.steps**2)
        fastest = math.radians(self.joint_speed) * (
            self.upper_arm + 2 * (self.forearm + self.stick)
        )
        travel = mean["travel"] / (fastest if self.energy_factor == "normalised" else 1.0)
        return {
            "D": 1 - distance,
            "N": 1 - mean["turns"] / self.steps,
            "C": mean["hits"] / self.steps,
            "E": np.maximum(1 - travel, 0.0),
            "R": mean["5_hit"],
            "T": mean["stick"],
        }

    def picture(self, s: State) -> Picture:
        elbow = self.upper_arm * np.cos(s.theta1), self.upper_arm * np.sin(s.theta1)
        wrist, hand = self.hand(s.theta1, s.theta2, False), (s.hand_x, s.hand_y)
        handle = np.where(s.held, wrist[0], s.handle_x), np.where(s.held, wrist[1], s.handle_y)
        tip = (
            np.where(s.held, hand[0], handle[0]),
            np.where(s.held, hand[1], handle[1] + self.stick),
        )
        marks = [
            line(handle, tip, width=3, colour="#009E73", label="stick"),
            line((0, 0), elbow, wrist, width=3, colour="#0072B2", label="arm"),
            square(self.sensed(s), self.hit_radius, "#D55E00", "sensed target"),
            square(self.target(s, 0), self.hit_radius, "black", "true target"),
            disc(hand, 3, "#56B4E9", "hand"),
        ]
        return Picture(marks, x=(-ARENA / 2, ARENA / 2), y=(-ARENA / 2, ARENA / 2), unit="px")
