"""A puck must stay on a goal that it sees only in flashes, in a gusty wind."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from animatry import State, Task
from animatry.engine.picture import Picture, disc, trail


class Puck(Task):
    inputs = ("goal x", "goal y", "speed x", "speed y")
    outputs = ("push x", "push y")  # each from -1 to 1
    fitness = "-distance - 0.05 * effort"

    # Settings, which an experiment can change or sweep.
    steps: int = 200
    delay: int = 5  # steps of darkness between flashes
    wind: float = 0.5

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        x, y = rng.uniform(-1, 1, (2, episodes))
        return {"x": x, "y": y, "vx": 0.0, "vy": 0.0, "distance": 0.0, "effort": 0.0}

    # `sense` and `act` are NumPy for one episode. Write np.where(c, a, b) in place of `if`.
    def sense(self, s: State) -> Sequence[Any]:
        lit = s.step % (self.delay + 1) == 0
        return np.where(lit, -s.x, 0), np.where(lit, -s.y, 0), s.vx, s.vy

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        push_x, push_y = outputs
        s.vx = 0.95 * s.vx + 0.1 * (push_x + self.wind * s.normal())
        s.vy = 0.95 * s.vy + 0.1 * (push_y + self.wind * s.normal())
        s.x = np.clip(s.x + 0.1 * s.vx, -2, 2)
        s.y = np.clip(s.y + 0.1 * s.vy, -2, 2)
        s.distance += np.hypot(s.x, s.y)
        s.effort += push_x**2 + push_y**2

    def score(self, s: State) -> dict[str, Any]:
        return {"distance": s.distance / self.steps, "effort": s.effort / self.steps}

    def picture(self, s: State) -> Picture:
        puck, lit = (s.x, s.y), s.step % (self.delay + 1) == 0
        marks = [
            disc((0, 0), 0.2, "gold", "flash", visible=lit),
            disc((0, 0), 0.1, "orange", "goal"),
            trail(puck, 0.01),
            disc(puck, 0.06, label="puck"),
        ]
        return Picture(marks, x=(-2, 2), y=(-2, 2))
