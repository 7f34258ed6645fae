"""Reaching with smooth scores, which reward a near miss. The body and its senses are unchanged."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from animatry import State
from animatry.tasks import Reaching

SCALES = (4.0, 16.0, 64.0)  # px


def nearness(dx: Any, dy: Any) -> Any:
    """1 at no distance, and falling toward 0 with a slope at each scale."""
    squared = dx * dx + dy * dy
    return sum(scale**2 / len(SCALES) / (scale**2 + squared) for scale in SCALES)


class ShapedReaching(Reaching):
    """More scores, each from 0 to 1: `fetch` (nearness to the handle, and 1 once it is held),
    `close` (nearness to the true target, with the stick) and `peak` (the best moment of `close`).
    """

    given: float = Field(0.0, ge=0, le=1)
    """The share of attempts that start with the stick in hand."""
    touchless: float = Field(0.5, ge=0, le=1)
    """The share of attempts in which touch reads 0, so that a controller cannot lean on it."""

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        first = super().start(rng, episodes)
        held = rng.random(episodes) < self.given
        x, y = self.hand(first["theta1"], first["theta2"], held)
        first |= {"held": held, "hand_x": x, "hand_y": y}
        first["feels"] = rng.random(episodes) >= self.touchless
        return first | dict.fromkeys(("fetch", "close", "recent", "peak"), 0.0)

    def sense(self, s: State) -> tuple[Any, ...]:
        *others, touch = super().sense(s)
        return (*others, touch & s.feels)

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        super().act(s, outputs)
        x, y = self.target(s, 1)
        goal_x, goal_y = np.where(s.held, x, s.handle_x), np.where(s.held, y, s.handle_y)
        near = nearness(s.hand_x - goal_x, s.hand_y - goal_y)
        close = np.where(s.held, near, 0.0)
        s.fetch += np.where(s.held, 1.0, near)
        s.close += close
        s.recent += 0.2 * (close - s.recent)  # over some five steps, so a swipe earns little
        s.peak = np.maximum(s.peak, s.recent)

    def score(self, s: State) -> dict[str, Any]:
        shaped = {"fetch": s.fetch / self.duration, "close": s.close / self.duration}
        return super().score(s) | shaped | {"peak": s.peak}
