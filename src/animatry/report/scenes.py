"""A film as a still, a time-lapse or a GIF."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation
from PIL import Image

from animatry.engine.film import Film
from animatry.engine.picture import Grid, Picture
from animatry.formatting import spread
from animatry.report import marks
from animatry.report.names import told_apart
from animatry.report.style import RC, as_typed, axes, panels, shortened
from animatry.report.style import legend as add_legend
from animatry.storage import replacing

MOST_TRACES = 10
"""More inputs and outputs than this are drawn as the rows of an image."""
_MOST_KEYS = 12
_LETTERS_ACROSS = 56  # of a key, under the narrowest panel


def draw_frame(film: Film, frame: int = -1, ax: Axes | None = None, legend: bool = True) -> Axes:
    """One frame of the task's picture; without a picture, its inputs and outputs over time."""
    return time_lapse(film, ax, [frame % len(film.steps)], legend)


def time_lapse(film: Film, ax: Axes | None = None, frames: Any = None, legend: bool = True) -> Axes:
    """Frames laid over each other, the latest most vivid: by default 24, evenly spaced.

    A grid and a trail are drawn only as they are in the last of them.
    """
    ax = axes(ax)
    if not (picture := film.picture):
        few = len(film.inputs + film.outputs) <= MOST_TRACES
        return _traces(ax, film, legend) if few else _raster(ax, film)
    _set_stage(ax, picture, legend)
    frames = list(spread(len(film.steps), 24) if frames is None else frames)
    ground = list(takewhile(lambda m: isinstance(m, Grid) or not marks.changes(m), picture.marks))
    for mark in ground:
        marks.draw(ax, picture, mark, frames[-1])
    for mark in picture.marks[len(ground) :]:
        marks.draw_past(ax, mark, frames)
    for mark in picture.marks[len(ground) :]:
        marks.draw(ax, picture, mark, frames[-1])
    return ax


def save_gif(film: Film, path: str | PathLike[str], frames_a_second: int = 25) -> None:
    """Write a film as a GIF that loops, on a white background and with the step above it.

    It shows the task's picture, or else a line that moves over the inputs and outputs.

    Args:
        film: One of the `films` of a `Replay`. To film a saved controller, use `animatry.replay`.
        path: The file to write.
        frames_a_second: From 1 to 50. Browsers slow down a GIF that asks for more.
    """
    if not 1 <= frames_a_second <= 50:
        raise ValueError(f"frames_a_second must be from 1 to 50, not {frames_a_second}")
    with style.context(["default", RC]):
        shoot, frames = _camera(film), len(film.steps)
        # Colours come from all through the film, since things vanish and appear.
        palette = _palette(np.vstack([np.asarray(shoot(frame)) for frame in spread(frames, 6)]))
        first, *rest = (_in_colours(shoot(frame), palette) for frame in range(frames))
    with replacing(Path(path)) as file:
        first.save(
            file,
            "GIF",
            save_all=True,
            append_images=rest,
            duration=1000 // frames_a_second,
            loop=0,
            optimize=False,
        )


def _palette(pixels: Any) -> Image.Image:
    """Half is for the commonest shades, as of a smooth map, and half for the rare and distinct."""
    sample, ways = Image.fromarray(pixels), (Image.Quantize.MEDIANCUT, Image.Quantize.MAXCOVERAGE)
    found = np.concatenate([sample.quantize(127, way).getpalette() or [] for way in ways])
    colours = np.unique(np.vstack([found.reshape(-1, 3), (255, 255, 255)]), axis=0)
    palette = Image.new("P", (1, 1))
    palette.putpalette(colours[::-1].ravel().tolist())  # so that white is colour 0
    return palette


def _in_colours(image: Image.Image, palette: Image.Image) -> Image.Image:
    """Pillow matches colours only roughly, and would give the paper a shade that is near white."""
    frame = image.quantize(palette=palette, dither=Image.Dither.NONE)
    frame.paste(0, mask=image.convert("L").point(lambda light: 255 * (light == 255)))
    return frame


def _camera(film: Film) -> Callable[[int], Image.Image]:
    """What gives each frame's image. Only what changes, or lies over that, is drawn again."""
    picture = film.picture
    tall = np.clip(abs(np.ptp(picture.y) / np.ptp(picture.x)), 0.3, 1.3) if picture else 0.65
    figure, (ax,) = panels(1, 1, (4.8, round(4.0 * tall + 1.2, 1)))
    if picture:
        _set_stage(ax, picture, legend=True)
        still = list(takewhile(lambda mark: not marks.changes(mark), picture.marks))
        for mark in still:
            marks.draw(ax, picture, mark, 0)
    else:
        time_lapse(film, ax)
    clock = ax.set_title(" ", loc="left")
    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    stage = canvas.copy_from_bbox(figure.bbox)

    def shoot(frame: int) -> Image.Image:
        canvas.restore_region(stage)
        clock.set_text(f"step {film.steps[frame]}")
        ax.draw_artist(clock)
        moving: list[Artist] = (
            [marks.draw(ax, picture, mark, frame) for mark in picture.marks[len(still) :]]
            if picture
            else [ax.axvline(film.steps[frame], color="black")]
        )
        for artist in moving:
            ax.draw_artist(artist)
            artist.remove()
        return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

    return shoot


def _set_stage(ax: Axes, picture: Picture, legend: bool) -> None:
    unit = f" ({picture.unit})" if picture.unit else ""
    ax.set(xlim=picture.x, ylim=picture.y, aspect="equal", xlabel=f"x{unit}", ylabel=f"y{unit}")
    as_typed(ax.xaxis.label, ax.yaxis.label)
    markers = {"disc": "o", "square": "s"}
    keys = [
        Line2D([], [], color=colour, label=label, marker=markers.get(kind), linewidth=2)
        for kind, colour, label in marks.keys(picture)[:_MOST_KEYS]
    ]
    for key in keys:
        key.set_linestyle("solid" if key.get_marker() == "None" else "none")
    if legend and keys:
        _key_below(ax, keys)


def _traces(ax: Axes, film: Film, legend: bool) -> Axes:
    lines: list[Line2D] = []
    names = told_apart(film.inputs + film.outputs, 40)
    for values, name in zip(film.activity.T, names, strict=False):
        dashes = "solid" if len(lines) >= len(film.inputs) else "dotted"
        dot = "o" if len(values) == 1 else None
        lines += ax.plot(film.steps, values, label=name, linestyle=dashes, marker=dot)
    ax.set(xlabel="step", ylabel="inputs (dotted) and outputs")
    if legend:
        _key_below(ax, lines)
    return ax


def _raster(ax: Axes, film: Film) -> Axes:
    """Inputs above and outputs below. A few outputs keep a fifth of the height, to be seen.

    Each row is scaled to its own largest size.
    """
    count = len(film.inputs), len(film.outputs)
    values = np.ma.masked_invalid(film.activity[:, : sum(count)].T)
    shares = values / np.maximum(abs(values).max(axis=1, keepdims=True), 1e-30)
    border = float(np.clip(count[0] / sum(count), 0.2, 0.8))
    half = np.diff(film.steps).max(initial=1) / 2
    span = film.steps[0] - half, film.steps[-1] + half
    ticks: dict[float, str] = {}
    for rows, names, top, bottom in (
        (shares[: count[0]], film.inputs, 0.0, border - 0.01),
        (shares[count[0] :], film.outputs, border + 0.01, 1.0),
    ):
        ax.imshow(rows, "RdBu_r", vmin=-1, vmax=1, extent=(*span, bottom, top), aspect="auto")
        labels = told_apart(names, 18)
        for i in spread(len(names), round(14 * (bottom - top))):
            ticks[top + (bottom - top) * (i + 0.5) / len(names)] = labels[i]
    ax.set_yticks(list(ticks), list(ticks.values()), fontsize=7)
    as_typed(*ax.get_yticklabels())
    ax.set(ylim=(1, 0), xlabel="step")
    ax.set_ylabel("outputs (below) and inputs\nred is positive, and blue negative", fontsize=8)
    return ax


def _key_below(ax: Axes, artists: Sequence[Artist]) -> None:
    """Under the axis and its label, where it hides nothing."""
    for artist in artists:
        artist.set_label(shortened(str(artist.get_label()), 40))
    widest = max(len(str(artist.get_label())) for artist in artists) + 6
    lowered = ax.transAxes + ScaledTranslation(0, -0.46, ax.figure.dpi_scale_trans)
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "bbox_transform": lowered}
    spacing = {"borderaxespad": 0, "columnspacing": 1.0, "handletextpad": 0.4, "handlelength": 1.6}
    columns = max(1, _LETTERS_ACROSS // widest)
    add_legend(ax, artists, ncols=columns, fontsize=7, frameon=False, **place, **spacing)
