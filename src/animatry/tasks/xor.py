"""Exclusive or, the smallest problem that needs a hidden neuron."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from animatry.engine import Scores, State, Task


class Xor(Task):
    """The controller must give the exclusive or (XOR) of its two inputs. An episode is one of the
    four patterns, shown to a fresh controller.

    The score `error` is the output's distance from the answer, and `correct` is 1 if the output is
    on the right side of ½. The factor `closeness` is Stanley and Miikkulainen's (4 − summed
    error)².
    """

    inputs = ("a", "b")
    outputs = ("a xor b",)
    output_range = (0.0, 1.0)
    fitness = "closeness"

    steps: int = Field(1, ge=1, le=1000)
    """For how many updates a pattern is shown. The output of the last one is the answer."""

    @property
    def cases(self) -> int:
        return 4

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        pattern = np.arange(episodes) % 4
        return {"a": pattern // 2, "b": pattern % 2, "answer": 0.0}

    def sense(self, s: State) -> list[Any]:
        return [s.a, s.b]

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        s.answer = np.clip(outputs[0], 0.0, 1.0)

    def score(self, s: State) -> dict[str, Any]:
        error = np.abs(s.answer - (s.a != s.b))
        return {"error": error, "correct": error < 0.5}

    def factors(self, scores: Scores) -> dict[str, Any]:
        return {"closeness": (4 - 4 * scores["error"].mean(axis=1)) ** 2}
