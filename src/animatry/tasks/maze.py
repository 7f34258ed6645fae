"""Deceptive mazes (Lehman and Stanley 2008, 2011), with the walls of their Novelty Search C++ 1.0.

Headings are in degrees, from +x towards +y. The picture has y downwards.
"""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from animatry.engine import Scores, State, Task
from animatry.engine.geometry import distance_to_walls, ranges_to_walls
from animatry.engine.picture import Picture, disc, line, segments, trail
from animatry.lanes import rounded

Point = tuple[float, float]
Wall = tuple[float, float, float, float]

RADIUS = 8.0
RAYS = (-90, -45, 0, 45, 90, 180)
_CAST = (-90, 0, -45, 45, 90, 180)  # the last two oppose the first two, and so cost little
REACH = 100.0
FASTEST = 3.0  # in lengths a step, and in degrees a step
GOAL_RADIUS = 5.0
BEST_FITNESS, WORST_FITNESS = 300.0, 0.1


class Layout(NamedTuple):
    start: Point
    goal: Point
    walls: Sequence[Wall]


# fmt: off
LAYOUTS = {
    "medium": Layout((30, 22), (270, 100), (
        (293, 7, 289, 130), (289, 130, 6, 134), (6, 134, 8, 5), (8, 5, 292, 7), (241, 130, 58, 65),
        (114, 7, 73, 42), (130, 91, 107, 46), (196, 8, 139, 51), (219, 122, 182, 63),
        (267, 9, 214, 63), (271, 129, 237, 88),
    )),
    "hard": Layout((36, 184), (31, 20), (
        (41, 5, 3, 8), (3, 8, 4, 49), (4, 49, 57, 53), (4, 49, 7, 202), (7, 202, 195, 198),
        (195, 198, 186, 8), (186, 8, 39, 5), (56, 54, 56, 157), (57, 106, 158, 162),
        (77, 201, 108, 164), (6, 80, 33, 121), (192, 146, 87, 91), (56, 55, 133, 30),
    )),
}
# fmt: on


class Maze(Task):
    """A round robot with six range finders and a compass must come within 5 of a goal.

    Scores: its final `x` and `y`, which are the behaviour in a novelty search, its final `distance`
    from the goal, and `solved`. The factor `closeness` is 300 minus that distance, and at least
    0.1. In a larger maze, the distance of its farthest point stands in for 300.
    """

    inputs = (
        "bias",
        *(f"range {angle}" for angle in RAYS),
        *(f"goal {angle}" for angle in (0, 90, 180, 270)),
    )
    outputs = ("turn", "speed")
    output_range = (0.0, 1.0)
    fitness = "closeness"

    layout: Literal["medium", "hard"] = "hard"
    """Which of the paper's mazes gives the walls, the start and the goal, unless you set them."""
    walls: tuple[Wall, ...] | None = None
    """Walls of your own, each given by its ends as x1, y1, x2, y2. For scale, the robot's radius is
    8, and it sees to a distance of 100."""
    start_at: Point | None = None
    """Where the robot starts."""
    start_heading: float = 0.0
    """The robot's heading at the start, in degrees from +x towards +y."""
    goal: Point | None = None
    """Where the robot must go."""
    steps: int = Field(400, ge=1, le=1_000_000)
    """The most steps in an episode."""

    @model_validator(mode="after")
    def _can_move(self) -> Self:
        start, _, walls = self.plan
        if (room := distance_to_walls(*start, walls)) < RADIUS:
            raise ValueError(
                f"the start {start} is {room:.3g} from a wall, but the robot's radius is "
                f"{RADIUS:g}. Move `start_at`, or scale the maze up"
            )
        return self

    @property
    def plan(self) -> Layout:
        """The start, the goal and the walls in use."""
        usual = LAYOUTS[self.layout]
        walls = usual.walls if self.walls is None else self.walls
        return Layout(self.start_at or usual.start, self.goal or usual.goal, walls)

    @property
    def cases(self) -> int:
        return 1

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        x, y = self.plan.start
        still = {"speed": 0.0, "turn": 0.0, "done": self._squared_to_goal(x, y) < GOAL_RADIUS**2}
        return {"x": x, "y": y, "heading": self.start_heading} | still

    def sense(self, s: State) -> list[Any]:
        _, goal, walls = self.plan
        heading = np.radians(s.heading)
        cast = ranges_to_walls(s.x, s.y, heading, np.radians(_CAST), walls, REACH)
        ranges = [cast[_CAST.index(angle)] * (1 / REACH) for angle in RAYS]
        dx, dy = goal[0] - rounded(s.x), goal[1] - rounded(s.y)
        cos, sin = np.cos(heading), np.sin(heading)
        ahead, aside = dx * cos + dy * sin, dy * cos - dx * sin
        sectors = (
            (-ahead <= aside) & (aside < ahead),
            (-aside < ahead) & (ahead <= aside),
            (ahead < aside) & (aside <= -ahead),
            (aside <= ahead) & (ahead < -aside),
        )
        return [1.0, *ranges, *sectors]

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        turning, speeding = (np.clip(output, 0.0, 1.0) - 0.5 for output in outputs)
        s.turn = np.clip(s.turn + turning, -FASTEST, FASTEST)
        s.speed = np.clip(s.speed + speeding, -FASTEST, FASTEST)
        heading = np.radians(s.heading)
        x, y = s.x + s.speed * np.cos(heading), s.y + s.speed * np.sin(heading)
        free = distance_to_walls(x, y, self.plan.walls) >= RADIUS
        s.x, s.y = np.where(free, x, s.x), np.where(free, y, s.y)
        s.heading += s.turn
        s.done = self._squared_to_goal(s.x, s.y) < GOAL_RADIUS**2

    def _squared_to_goal(self, x: Any, y: Any) -> Any:
        goal = self.plan.goal
        return (rounded(x) - goal[0]) ** 2 + (rounded(y) - goal[1]) ** 2

    def score(self, s: State) -> dict[str, Any]:
        distance = np.sqrt(self._squared_to_goal(s.x, s.y))
        return {"x": s.x, "y": s.y, "distance": distance, "solved": s.done}

    def factors(self, scores: Scores) -> dict[str, Any]:
        best = max(BEST_FITNESS, np.sqrt(self._squared_to_goal(*self._landmarks()).max()))
        return {"closeness": np.maximum(best - scores["distance"].mean(axis=1), WORST_FITNESS)}

    def _landmarks(self) -> Any:
        """The x and the y of the start, the goal and the ends of the walls."""
        start, goal, walls = self.plan
        return np.vstack([start, goal, np.reshape(walls, (-1, 2))]).T

    def picture(self, s: State) -> Picture:
        _, goal, walls = self.plan
        ends, heading = np.reshape(walls, (-1, 2, 2)), np.radians(s.heading)
        nose = s.x + RADIUS * np.cos(heading), s.y + RADIUS * np.sin(heading)
        marks = [
            segments(ends[:, 0], ends[:, 1], 1.5),
            disc(goal, GOAL_RADIUS, "#E69F00", "goal"),
            trail((s.x, s.y), 1.0, "#0072B2"),
            disc((s.x, s.y), RADIUS, "#0072B2", "robot"),
            line((s.x, s.y), nose, width=1.5, colour="#FFFFFF"),
        ]
        xs, ys = (np.append(*pair) for pair in zip(self._landmarks(), (s.x, s.y), strict=True))
        x, y = (xs.min() - RADIUS, xs.max() + RADIUS), (ys.max() + RADIUS, ys.min() - RADIUS)
        return Picture(marks, x, y)
