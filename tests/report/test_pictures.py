"""Grids and many marks: how arrays are read, stored, and drawn in figures, GIFs and the player."""

import json
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from animatry import Network, Task
from animatry.engine import Evaluator, TaskError, draw
from animatry.engine.checks import rehearse
from animatry.engine.film import film as film_of
from animatry.engine.picture import (
    Picture,
    disc,
    discs,
    grid,
    line,
    segments,
    trail,
    trails,
)
from animatry.engine.task import Each, Shared
from animatry.report import draw_frame, draw_network, save_gif, time_lapse
from animatry.report.names import told_apart
from animatry.report.packing import packed
from animatry.report.style import panels
from tests.report.films import BLUE, GREEN, PLACES, RED, WHITE, filmed, small_world, stored


@pytest.fixture(scope="module")
def world():
    return small_world()


def pixels_of(paint, size=(3.4, 3.2)):
    figure, (ax,) = panels(1, 1, size)
    paint(ax)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return ax, np.asarray(canvas.buffer_rgba())[::-1, :, :3]


@pytest.mark.parametrize("frame", [0, -1])
def test_a_figure_has_each_mark_in_its_place(world, frame):
    ax, pixels = pixels_of(lambda ax: draw_frame(world, frame, ax))
    for place, colours in PLACES.items():
        x, y = ax.transData.transform(place).astype(int)
        assert tuple(pixels[y, x]) == colours[frame], place


def test_a_time_lapse_and_a_gif_keep_what_was_eaten(world, tmp_path):
    ax, pixels = pixels_of(lambda ax: time_lapse(world, ax))
    x, y = ax.transData.transform((0.1, 0.5)).astype(int)
    assert tuple(pixels[y, x]) == (204, 255, 204)
    eaten = replace(world.picture.marks[2], visible=np.arange(4)[:, None] < [1, 1, 1, 1], label="")
    save_gif(filmed([eaten], 4), tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        greens = []
        for frame in 0, 3:
            gif.seek(frame)
            greens.append((abs(np.array(gif.convert("RGB"), int) - GREEN).max(axis=2) < 20).sum())
    assert greens[0] > 1000
    assert greens[1] == 0


def test_a_gif_is_on_white_whatever_its_shades_and_the_users_style(tmp_path):
    film = filmed([disc((0.5, 0.5), 0.3, "#F7FBFD")], 2)
    with mpl.rc_context({"figure.facecolor": "ivory"}):
        save_gif(film, tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.convert("RGB").getpixel((0, 0)) == WHITE
    with pytest.raises(ValueError, match="from 1 to 50"):
        save_gif(film, tmp_path / "a.gif", frames_a_second=0)


def test_one_axis_is_frames_for_one_thing_and_items_for_many():
    z = np.arange(3.0)
    assert disc((z, z), 1).points.shape == (3, 1, 1, 2)
    assert discs((z, z), 1).points.shape == (1, 3, 1, 2)
    assert line((z, z), (np.ones((3, 5)), 0), width=1).points.shape == (3, 5, 2, 2)
    assert discs([(z, z), (0, 1)], 1).points.shape == (3, 2, 1, 2)
    assert discs(((1, 2), (3, 4)), 1).points[0, :, 0].tolist() == [[1, 2], [3, 4]]
    for nothing in [], np.empty((0, 2)), np.empty((3, 0, 2)):
        film = stored(filmed([discs(nothing, 1), trails(nothing, 1)], 3))
        pixels_of(lambda ax, film=film: time_lapse(film, ax))
        assert packed(film, {})["frames"] == 3


@pytest.mark.parametrize(
    ("mark", "words"),
    [
        (lambda: segments((np.ones(5), 0), (np.ones((5, 3)), 0), 1), r"s\.x\[:, None\]"),
        (lambda: discs(np.ones((5, 3)), 1), r"\(items, 2\)"),
        (lambda: discs(np.ones((5, 2, 2, 2)), 1), "at most the axes"),
        (lambda: disc((np.ones(7), 0), 1), "read as 7 frames, but there are 5"),
        (lambda: disc((0, 0), -1), "negative"),
        (lambda: grid(np.ones(5)), "along x, along y"),
        (lambda: grid(np.ones((8, 8, 3))), "read as 8 frames"),
        (lambda: grid(np.ones((2, 2)), x=(1, 1)), "two different numbers"),
        (lambda: grid(np.ones((2, 2)), colour_map="virids"), "virids"),
        (lambda: [disc((0, 0), 1)], "a list of marks"),
    ],
)
def test_a_mark_that_cannot_be_read_says_why(mark, words):
    with pytest.raises((ValueError, TaskError), match=words):
        filmed([mark()], 5)


def test_a_grid_spans_its_values_and_leaves_nan_clear():
    values = np.array([[2, 4, np.nan, np.inf]])
    assert grid(values).levels.tolist() == [[[127, 254, 255, 254]]]
    assert grid(values, colour_map="viridis").levels.tolist() == [[[0, 254, 255, 254]]]
    assert grid(values, limits=(0, 2)).levels[0, 0, :2].tolist() == [254, 254]
    assert [grid(np.full((1, 1), x)).levels.item() for x in (0, 3, np.nan)] == [0, 254, 255]


def test_large_worlds_are_stored_exactly_and_small():
    rng, frames = np.random.default_rng(0), 100
    trodden = np.zeros((frames, 128, 128), bool)
    trodden[np.arange(frames), np.arange(frames), 5] = True
    food = np.broadcast_to(rng.random((1000, 2)), (frames, 1000, 2))
    left = rng.integers(frames, size=1000) > np.arange(frames)[:, None]
    marks = [grid(rng.random((512, 512)) < 0.3), grid(trodden.cumsum(axis=0))]
    film = filmed([*marks, discs(food, 0.01, visible=left)], frames)
    assert sum(array.nbytes for array in film.to_arrays("").values()) < 120_000
    for mark, again in zip(film.picture.marks, stored(film).picture.marks, strict=True):
        assert all(np.array_equal(getattr(mark, n), getattr(again, n)) for n in mark.ARRAYS)

    blobs = {}
    assert [packed(film, blobs)["frames"] for _ in range(6)] == [frames] * 6
    assert len(json.dumps(list(blobs))) < 120_000
    noise = filmed([grid(rng.random((20, 256, 256)))], 20)
    assert 2 < packed(noise, blobs := {})["frames"] <= 20
    assert len(json.dumps(list(blobs))) < 320_000


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("inputs", [4, 9, 400])
def test_names_neither_overlap_nor_cover_the_data(inputs):
    film = filmed(None, 30, inputs)
    ax, _ = pixels_of(lambda ax: time_lapse(film, ax))
    boxes = [label.get_window_extent() for label in ax.get_yticklabels()]
    if key := ax.get_legend():
        boxes = [key.get_window_extent(), ax.xaxis.label.get_window_extent(), ax.bbox]
    network = Network.build(inputs, 1, [(i, inputs, 1.0) for i in range(inputs)])
    drawn, _ = pixels_of(lambda ax: draw_network(network, ax, film.inputs), (5, 3.2))
    for group in boxes, [text.get_window_extent() for text in drawn.texts]:
        assert len(group) >= 3
        assert not any(a.overlaps(b) for i, a in enumerate(group) for b in group[:i])


def test_long_names_keep_the_words_that_tell_them_apart():
    finders = [f"left range finder at {angle} degrees" for angle in (3, 30)]
    wheels = [f"turn_the_{side}_wheel_by_this_much" for side in ("left", "right")]
    assert told_apart([*finders, "speed"], 16) == ["…at 3 degrees", "…at 30 degrees", "speed"]
    assert told_apart(wheels, 14) == ["…left_wheel…", "…right_wheel…"]
    assert told_apart(["x" * 40], 8) == ["xxxxx…xx"]


class Graze(Task):
    """Two clones walk right, and paint and eat as they go."""

    inputs, outputs = ("x",), ("speed",)
    clones: int = 2
    steps: int = 4

    def start(self, rng, episodes):
        def each(value):
            return Each(np.broadcast_to(value, (episodes, *np.shape(value))))

        walls = np.zeros((4, 4), bool)
        walls[3, 0] = True
        food = np.array([(0.3, 0.5), (0.95, 0.5)])
        own = {"x": [0.1, 0.3], "food": food, "left": [True, True], "paint": np.zeros((4, 4))}
        return {name: each(value) for name, value in own.items()} | {"walls": Shared(walls)}

    def sense(self, s):
        return (s.x,)

    def act(self, s, outputs):
        s.paint[np.floor(4 * s.x[0]), 3] = 1
        s.x += 0.2
        s.left &= abs(s.food[:, 0] - s.x[0]) > 0.05

    def score(self, s):
        return {"left": s.left.sum(axis=-1)}

    def picture(self, s):
        food = discs(s.food, 0.05, "#00FF00", visible=s.left)
        maps = grid(s.walls, colour="red"), grid(s.paint, colour="blue")
        return Picture(
            [*maps, food, trail((s.x, [[0.3, 0.4]]), 0.03, ["red", "blue"])], (0, 1), (0, 1)
        )


def test_a_film_hands_over_maps_arrays_and_clones():
    rehearse(Graze())
    shown = stored(film_of(Evaluator(Graze()), Network.build(1, 1), draw(Graze(), 1)))
    assert shown.activity[:, 0] == pytest.approx([0.1, 0.3, 0.5, 0.7])
    ax, pixels = pixels_of(lambda ax: draw_frame(shown, ax=ax))
    places = {(0.9, 0.1): RED, (0.6, 0.9): BLUE, (0.9, 0.9): WHITE, (0.3, 0.5): WHITE}
    places |= {(0.95, 0.5): GREEN, (0.2, 0.3): RED, (0.2, 0.4): WHITE, (0.85, 0.4): BLUE}
    for place, colour in places.items():
        x, y = ax.transData.transform(place).astype(int)
        assert tuple(pixels[y, x]) == colour, place
