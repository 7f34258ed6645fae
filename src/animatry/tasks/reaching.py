"""Delayed reaching (Kang, Anand and Choe 2024).

A two-link arm must touch a moving target that it senses only where it was some time ago. A stick
snaps onto the hand and lengthens the forearm. Lengths are in pixels from the shoulder, with y up.
"""

import math
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, cast

import numpy as np

from animatry.engine import Scores, State
from animatry.engine.picture import Picture, disc, line, square
from animatry.tasks.reaching_settings import ReachingSettings, Span

ARENA = 512.0
JITTER = 1e-3  # px: a smaller reversal may be only rounding, and is no turn
TARGET_HALF_SIDE = 4.0  # px, in the picture only


class _Supposed:
    def __init__(self, s: State, fields: dict[str, Any]) -> None:
        vars(self).update(fields, _state=s)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._state, name)


def supposing(s: State, **fields: Any) -> State:
    """The state with other values in some fields. What is assigned to it never reaches `s`."""
    return cast(State, _Supposed(s, fields))


class Reaching(ReachingSettings):
    """An arm with two joints must hit a moving target that it senses late. It can pick up a stick
    to reach further. Lengths are in pixels (px), and an episode is called an attempt.

    The score `hits` counts the steps on the target, and `on_target` is their share of the steps.
    `1_hit` and `5_hit` say whether there were at least 1 or 5 hits in a row. The other scores are
    `travel` (px a step), `turns`, `stick`, `squared_distance` (px²) and `lead`.

    The factors are the paper's. D rewards nearness to the target, N few turns, C many hits, E
    little travel, R five hits in a row, and T holding the stick.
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

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        first = self._first_target(rng, episodes)
        spread = np.radians(self.limits)[:, None] * self.start_spread
        theta1, theta2 = spread * rng.uniform(-1, 1, (2, episodes))
        theta1 += math.radians(self.facing)
        reach = rng.uniform(*self.handle_distance, episodes)
        bearing = np.radians(self.handle_bearing) * rng.uniform(-1, 1, episodes)
        bearing += math.radians(self.facing)
        first |= {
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

    def _first_target(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        region = rng.integers(4, size=episodes)
        upper = region % 3 == 0

        def place(span: Span, lower: Span | str, mirror: int) -> Any:
            if isinstance(lower, str):
                return np.where(upper, 1, mirror) * rng.uniform(*span, episodes)
            return rng.uniform(*np.where(upper[:, None], span, lower).T)

        x = np.where(region < 2, -1, 1) * place(self.start_x, self.lower_x, 1)
        y = place(self.start_y, self.lower_y, -1)
        heading = np.radians(self.headings)[region]
        # Nothing is drawn for what does not vary: stored results depend on the order of draws.
        if self.heading_spread:
            heading += math.radians(self.heading_spread) * rng.uniform(-1, 1, episodes)
        slowest, fastest = self.speed_factor
        factor = rng.uniform(slowest, fastest, episodes) if slowest < fastest else slowest
        direction = np.array([np.cos(heading), np.sin(heading)])
        if self.speed_along == "axes":
            direction /= abs(direction).max(axis=0)
        speed_x, speed_y = self.target_speed * factor * direction
        return {"origin_x": x, "origin_y": y, "speed_x": speed_x, "speed_y": speed_y}

    def hand(self, theta1: Any, theta2: Any, held: Any) -> tuple[Any, Any]:
        """Where the hand is in a pose."""
        length = np.where(held, self.forearm + self.stick, self.forearm)
        x = length * np.cos(theta1 + theta2) + self.upper_arm * np.cos(theta1)
        return x, length * np.sin(theta1 + theta2) + self.upper_arm * np.sin(theta1)

    def target(self, s: State, offset: float) -> tuple[Any, Any]:
        """Where the target is, `offset` steps after the present one."""
        time = s.step + (self.lead_in + offset)
        if self.path == "curved" and self.target_speed:
            varies = self.speed_along == "axes" or self.speed_factor != (1.0, 1.0)
            speed = _length(s.speed_x, s.speed_y) if varies else self.target_speed
            rate = speed / self.curve_radius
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
        joints, at_limit = [], []
        for theta, offset, (low, high) in zip(
            (s.theta1, s.theta2), self.joint_offsets, self.joint_ranges, strict=True
        ):
            reading = theta + offset if offset else theta
            joints.append(reading * (1 / math.radians(self.angle_scale)))
            at_limit.append(
                abs(theta) >= high if low == -high else (theta <= low) | (theta >= high)
            )
        return (*joints, *target, *handle, *at_limit, s.run > 0)

    def _from_hand(self, s: State, x: Any, y: Any) -> list[Any]:
        dx, dy = x - s.hand_x, y - s.hand_y
        distance = _length(dx, dy) * (1 / self.distance_scale)
        angle = np.arctan2(dy, dx)
        if self.angles == "relative":
            angle -= s.theta1 + s.theta2
        if self.angle_range == "positive":
            angle += np.floor(angle * (1 / math.tau)) * -math.tau
        elif self.angles == "relative":
            angle += np.rint(angle * (1 / math.tau)) * -math.tau
        return [distance, angle * (1 / math.radians(self.angle_scale))]

    def pose_from(self, inputs: Sequence[Any]) -> tuple[Any, Any]:
        """θ1 and θ2 in radians, from the first two inputs."""
        scale, (first, second) = math.radians(self.angle_scale), self.joint_offsets
        return inputs[0] * scale - first, inputs[1] * scale - second

    def offset_from(self, distance: Any, angle: Any, forearm: Any) -> tuple[Any, Any]:
        """The x and y from the hand that two inputs describe, given the forearm's direction."""
        angle = angle * math.radians(self.angle_scale)
        angle = angle + forearm if self.angles == "relative" else angle
        distance = distance * self.distance_scale
        return distance * np.cos(angle), distance * np.sin(angle)

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        speed = math.radians(self.joint_speed)
        s.theta1, s.theta2 = (
            np.clip(theta + (np.clip(output, 0.0, 1.0) - 0.5) * (2 * speed), *limits)
            for theta, output, limits in zip(
                (s.theta1, s.theta2), outputs, self.joint_ranges, strict=True
            )
        )
        x, y = self.hand(s.theta1, s.theta2, s.held)

        moved_x, moved_y = x - s.hand_x, y - s.hand_y
        s.travel += _length(moved_x, moved_y)
        s.turns += moved_x * s.moved_x + moved_y * s.moved_y < -(JITTER**2)
        s.moved_x, s.moved_y = moved_x, moved_y

        grasped = (x - s.handle_x) ** 2 + (y - s.handle_y) ** 2 <= self.pickup_radius**2
        if self.jump_is_travel:
            s.travel += (grasped & ~s.held) * self.stick
        s.held |= grasped
        s.hand_x, s.hand_y = self.hand(s.theta1, s.theta2, s.held)
        self._keep_score(s)

    def touches(self, s: State, squared_distance: Any) -> Any:
        """Whether something at this squared distance from the hand is hit."""
        near = squared_distance <= self.hit_radius**2
        return near & s.held if self.hits_need_stick else near

    def _keep_score(self, s: State) -> None:
        true_x, true_y = self.target(s, 1)
        squared = (s.hand_x - true_x) ** 2 + (s.hand_y - true_y) ** 2
        s.squared_distance += squared
        touch = self.touches(s, squared)
        s.hits += touch
        s.run = np.where(touch, s.run + 1, 0.0)
        s.longest_run = np.where(s.run > s.longest_run, s.run, s.longest_run)

        # The window is centred on the sensed position, so an arm that ignores it leads by 0.
        seen_x, seen_y = self.sensed(supposing(s, step=s.step + 1))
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
            "E": np.maximum(1 - self.energy_strength * travel, 0.0),
            "R": mean["5_hit"],
            "T": mean["stick"],
        }

    def picture(self, s: State) -> Picture:
        elbow = self.upper_arm * np.cos(s.theta1), self.upper_arm * np.sin(s.theta1)
        wrist, hand = self.hand(s.theta1, s.theta2, False), (s.hand_x, s.hand_y)
        handle = np.where(s.held, wrist[0], s.handle_x), np.where(s.held, wrist[1], s.handle_y)
        tip = (
            np.where(s.held, hand[0], handle[0] + self.stick),
            np.where(s.held, hand[1], handle[1]),
        )
        marks = [
            disc(hand, self.hit_radius, "#56B4E9", "hand"),
            line(handle, tip, width=3, colour="#009E73", label="stick"),
            square(handle, 3, "#009E73"),
            line((0, 0), elbow, wrist, width=3, colour="#0072B2", label="arm"),
            square(self.sensed(s), TARGET_HALF_SIDE, "#D55E00", "sensed target"),
            square(self.target(s, 0), TARGET_HALF_SIDE, "black", "true target"),
        ]
        edge = max(ARENA / 2, self.upper_arm + self.forearm + self.stick + self.hit_radius)
        top = max(edge, self.start_y[1] + TARGET_HALF_SIDE)
        return Picture(marks, x=(-edge, edge), y=(-edge, top), unit="px")


def _length(x: Any, y: Any) -> Any:
    """Pixels cannot overflow, and np.hypot's care for that would cost a tenth of a step."""
    return np.sqrt(x * x + y * y)
