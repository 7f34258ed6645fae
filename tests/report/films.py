"""Films that are made by hand."""

from types import SimpleNamespace

import numpy as np

from animatry import State
from animatry.engine.film import Film, picture_of
from animatry.engine.picture import Picture, discs, grid, segments, squares, trails

RED, GREEN, BLUE, WHITE = (255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)


def filmed(marks, frames, inputs=1):
    task = SimpleNamespace(picture=lambda s: marks and Picture(marks, (0, 1), (0, 1)))
    activity = np.random.default_rng(0).normal(size=(frames, inputs + 1)).astype(np.float32)
    names = [f"a range finder at {i} degrees" for i in range(inputs)], ["turn"]
    return Film(np.arange(frames), activity, *names, {}, picture_of(task, State({}), frames))


def stored(film):
    return Film.from_arrays(film.to_arrays("x/"), "x/")


def small_world():
    """Four frames of four items and a 4 × 4 map, so that no length tells the axes apart."""
    walls, paint = np.zeros((4, 4), bool), np.zeros((4, 2, 1))
    walls[3, 0] = paint[3, 1] = True
    food = np.array([(0.1, 0.5), (0.3, 0.5), (0.5, 0.5), (np.nan, 0.5)])
    left = np.arange(4) >= np.array([0, 0, 1, 2])[:, None]
    x = np.linspace([0.1, 0.1], [0.4, 0.6], 4)
    marks = [
        grid(walls, colour="#FF0000", label="wall"),
        grid(paint, x=(0.6, 1), y=(0.9, 1), colour="blue"),
        discs(food, 0.05, "#00FF00", "food", visible=left),
        trails((x, np.array([0.7, 0.8])), 0.04, ["red", "blue"]),
        segments((0.9, 0.4), [(0.9, 0.7), (1e4, 0.4)], 0.04, "blue"),
        squares((x[:, :1], 0.2), np.linspace(0.01, 0.08, 4)[:, None], "blue"),
    ]
    return stored(filmed(marks, 4))


# The colour at some places, in the first frame and in the last.
PLACES = {
    (0.9, 0.1): (RED, RED),  # walls[3, 0]
    (0.1, 0.9): (WHITE, WHITE),
    (0.9, 0.95): (WHITE, BLUE),
    (0.7, 0.95): (WHITE, WHITE),
    (0.1, 0.5): (GREEN, WHITE),
    (0.5, 0.5): (GREEN, GREEN),
    (0.25, 0.7): (WHITE, RED),
    (0.5, 0.7): (WHITE, WHITE),
    (0.5, 0.8): (WHITE, BLUE),
    (0.9, 0.6): (BLUE, BLUE),
    (0.96, 0.4): (BLUE, BLUE),
    (0.46, 0.26): (WHITE, BLUE),
    (0.02, 0.02): (WHITE, WHITE),
}
