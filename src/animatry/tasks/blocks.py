"""Catching and avoiding falling blocks (Albantakis et al. 2014), as the authors' program does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from animatry.engine import Scores, State, Task
from animatry.engine.picture import Picture, discs, squares

COLUMNS = 16
BODY = 3  # columns. The sensors look up from the outer two
SIZES = {1: (1, 3, 1, 3), 2: (1, 2, 1, 2), 3: (1, 2, 4, 3), 4: (3, 4, 6, 5)}
"""Each task's blocks, which are to be caught and avoided in turn."""
TRIALS = 4 * 2 * COLUMNS


class Blocks(Task):
    """An animat on a ring of 16 columns must catch blocks of some sizes and avoid the others.

    The 128 trials are each of four blocks, drifting left and then right, with the animat in each
    column. The score `correct` is 0 or 1. An output above ½ runs its motor. The factor
    `geometric_correct` is the geometric mean of `correct` over whole sets of 128 noisy trials.
    """

    inputs = ("left sensor", "right sensor")
    outputs = ("move right", "move left")
    output_range = (0.0, 1.0)
    fitness = "correct"

    task: int = Field(1, ge=1, le=4)
    """Which of the paper's four tasks is set. Task 1 is to catch blocks of size 1 and avoid size 3.
    Task 2 is to catch 1 and avoid 2. Task 3 is to catch 1 and 4, and avoid 2 and 3. Task 4 is to
    catch 3 and 6, and avoid 4 and 5."""
    sensors: int = Field(2, ge=1, le=2)
    """The number of sensors that work. With 1, the right sensor stays off."""
    motors: int = Field(2, ge=1, le=2)
    """The number of motors that work. With 1, the animat cannot move left."""
    noise: float = Field(0.0, ge=0, le=1)
    """The chance that a sensor's reading is flipped. The paper's is 0.01. With any noise, you may
    choose the number of episodes. They go through the 128 trials in order, and any that are left
    over are a sample of the trials."""
    steps: int = Field(36, ge=1, le=10_000)
    """The number of steps for which a block falls."""

    @property
    def cases(self) -> int | None:
        return None if self.noise else TRIALS

    def start(self, rng: np.random.Generator, episodes: int) -> dict[str, Any]:
        trial = np.arange(episodes) % TRIALS
        if extra := episodes % TRIALS:
            trial[-extra:] = rng.choice(TRIALS, extra, replace=False)
        block, rightward, column = np.unravel_index(trial, (4, 2, COLUMNS))
        return {
            "offset": column,  # of the animat's left end from the block's, round the ring
            "drift": 2 * rightward - 1,
            "size": np.take(SIZES[self.task], block),
            "wanted": block % 2 == 0,
        }

    def sense(self, s: State) -> list[Any]:
        readings = [s.offset < s.size, _round_the_ring(s.offset + (BODY - 1)) < s.size]
        if self.noise:
            readings = [reading ^ (s.uniform() < self.noise) for reading in readings]
        return readings if self.sensors == 2 else [readings[0], 0.0]

    def act(self, s: State, outputs: Sequence[Any]) -> None:
        right, left = (output > 0.5 for output in outputs)
        move = np.where(right, 1, 0) - left if self.motors == 2 else right
        s.offset = _round_the_ring(s.offset + (COLUMNS - s.drift) + move)

    def score(self, s: State) -> dict[str, Any]:
        caught = (s.offset < s.size) | (s.offset > COLUMNS - BODY)
        return {"correct": caught == s.wanted}

    def factors(self, scores: Scores) -> dict[str, Any]:
        correct = scores["correct"]
        sets = max(1, correct.shape[1] // TRIALS)
        trials = correct[:, : sets * TRIALS].reshape(len(correct), sets, -1)
        shares = np.einsum("nst->ns", trials, dtype=float) / trials.shape[2]  # quicker than mean
        geometric = shares[:, 0] if sets == 1 else (shares ** (1 / sets)).prod(axis=1)
        return {"geometric_correct": geometric}

    def picture(self, s: State) -> Picture:
        left, size, wanted = (x[:, None] for x in (s.drift * s.step, s.size, s.wanted))
        cells = np.arange(max(SIZES[self.task]))
        height = 1 + (COLUMNS - 1) * (1 - s.step[:, None] / self.steps)
        block = (left + cells) % COLUMNS, height
        body = (left + s.offset[:, None] + np.arange(BODY)) % COLUMNS
        marks = [
            squares(block, 0.5, "#009E73", "catch", visible=(cells < size) & wanted),
            squares(block, 0.5, "#D55E00", "avoid", visible=(cells < size) & ~wanted),
            squares((body, 0), 0.5, "#0072B2", "animat"),
            discs((body[:, :: BODY - 1][:, : self.sensors], 0.2), 0.2, "#FFFFFF"),
        ]
        return Picture(marks, x=(-0.5, COLUMNS - 0.5), y=(-0.5, COLUMNS + 0.5))


def _round_the_ring(column: Any) -> Any:
    """Of a whole number from 0 up. `%` must allow for any number, and is many times slower."""
    return (column.astype(np.uint32) & (COLUMNS - 1)).astype(float)
