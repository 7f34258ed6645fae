"""Arms written by hand, whose strategies are known. They use only the nine inputs and a clock."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from animatry.engine import Script, State
from animatry.tasks.reaching import Reaching

Pair = tuple[Any, Any]
REST = (0.5, 0.5)


def _locate(task: Reaching, inputs: Sequence[Any], first: int) -> Pair:
    """The point that the distance and angle at `inputs[first:]` describe."""
    theta1, theta2 = task.pose_from(inputs)
    x, y = task.hand(theta1, theta2, _holding(inputs))
    dx, dy = task.offset_from(inputs[first], inputs[first + 1], theta1 + theta2)
    return x + dx, y + dy


def _holding(inputs: Sequence[Any]) -> Any:
    return inputs[4] == 0


def _reach_for(task: Reaching, inputs: Sequence[Any], x: Any, y: Any) -> Pair:
    """The outputs that take the hand toward a point, by inverse kinematics."""
    theta1, theta2 = task.pose_from(inputs)
    upper, facing = task.upper_arm, math.radians(task.facing)
    shoulder_limit, elbow_limit = map(math.radians, task.limits)
    x, y = x * math.cos(facing) + y * math.sin(facing), y * math.cos(facing) - x * math.sin(facing)
    lower = np.where(_holding(inputs), task.forearm + task.stick, task.forearm)
    cosine = np.clip((x * x + y * y - upper**2 - lower * lower) / (2 * upper * lower), -1.0, 1.0)
    bend = np.copysign(np.minimum(np.arccos(cosine), elbow_limit), theta2)

    def shoulder(bend: Any) -> Any:
        along, across = upper + lower * np.cos(bend), lower * np.sin(bend)
        return np.arctan2(y * along - x * across, x * along + y * across)

    # The elbow bends the other way if the shoulder cannot turn so far.
    bend = np.where(abs(shoulder(bend)) > shoulder_limit, -bend, bend)
    gain = 0.5 / math.radians(task.joint_speed)
    return 0.5 + (shoulder(bend) + facing - theta1) * gain, 0.5 + (bend - theta2) * gain


def _follow(task: Reaching, s: State, inputs: Sequence[Any], lead: float) -> Pair:
    """Aim `lead` of the way from the sensed target to the true one, with the stick if needed."""
    x, y = _locate(task, inputs, 2)
    s.first_x, s.first_y = np.where(s.step == 0, x, s.first_x), np.where(s.step == 0, y, s.first_y)
    ahead = lead * (task.delay + 1) / np.maximum(s.step, 1.0)
    aim = x + (x - s.first_x) * ahead, y + (y - s.first_y) * ahead
    bare_reach = 0.0 if task.hits_need_stick else task.upper_arm + task.forearm
    fetch = (np.hypot(*aim) > bare_reach) & ~_holding(inputs)
    goals = zip(_locate(task, inputs, 4), aim, strict=True)
    return _reach_for(task, inputs, *(np.where(fetch, *goal) for goal in goals))


def _sweep(task: Reaching, s: State, inputs: Sequence[Any]) -> Pair:
    """The shoulder swings from limit to limit at full speed; the elbow too, at an unrelated one."""
    theta1, theta2 = task.pose_from(inputs)
    s.swing1 = np.where(inputs[6], np.sign(math.radians(task.facing) - theta1), s.swing1)
    s.swing2 = np.where(inputs[7], -np.sign(theta2), s.swing2)
    return 0.5 + 0.5 * s.swing1, 0.5 + 0.5 * s.swing2 * (math.sqrt(5) - 1) / 2


def _search(task: Reaching, s: State, inputs: Sequence[Any]) -> Pair:
    """Sweep until touch, then lie still while it lasts."""
    first, second = _sweep(task, s, inputs)
    return np.where(inputs[8], 0.5, first), np.where(inputs[8], 0.5, second)


_SWINGS = {"swing1": 1.0, "swing2": 1.0}
_FIRST_SIGHT = {"first_x": 0.0, "first_y": 0.0}
SCRIPTS = {
    "still": Script(lambda *_: REST),
    "chase": Script(partial(_follow, lead=0.0), _FIRST_SIGHT),
    "sweep": Script(_sweep, _SWINGS),
    "search": Script(_search, _SWINGS),
    "extrapolate": Script(partial(_follow, lead=1.0), _FIRST_SIGHT),
}
