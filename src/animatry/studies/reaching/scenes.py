"""Figs 2 and 6: the arm in its workspace."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Arc, Circle
from numpy.lib.stride_tricks import sliding_window_view

from animatry.engine import Evaluator
from animatry.engine.film import Film, film
from animatry.engine.picture import Mark
from animatry.report import draw_frame, marks, time_lapse
from animatry.report.style import GREY, panels
from animatry.report.tabulations import film_table, stacked
from animatry.studies.reaching.papers_test import PapersTest
from animatry.studies.reaching.published import ATTEMPTS, CONDITIONS
from animatry.tasks import Reaching

LAPSE = 250  # steps: the paper's targets leave trails of about 20 px
_FRAMES, _SHOWN = 1500, 40
_PANELS = [(name, kind) for kind in ("dwelling", "sweeping") for name in CONDITIONS]


def task_figure(test: PapersTest) -> Figure:
    task = test.evidence.task("R")
    shown, frame = _first_sight(test)
    true, sensed = _path(shown, "true target"), _path(shown, "sensed target")
    lowest = _path(shown, "hand")[frame].imag
    figure, (ax,) = panels(1, 1, (5.4, 5.4 * _aspect(task, lowest) + 0.3))
    draw_frame(_bare_handed(shown), frame, ax, legend=False)
    _ring(ax, shown, frame)
    _workspace(ax, task, lowest)
    if lag := true[frame] - sensed[frame]:
        tail, tip = sensed[frame], true[frame] + 50 * lag / abs(lag)
        arrow = {"arrowstyle": "->", "color": GREY, "linestyle": "dotted"}
        ax.annotate("", (tip.real, tip.imag), (tail.real, tail.imag), arrowprops=arrow)
    for reach, name in zip(_reaches(task), ("arm", "with stick"), strict=True):
        ax.text(-reach, -6, name, ha="center", va="top", color=GREY, fontsize=8)
    _key(figure, shown)
    return figure


def behaviour_figure(test: PapersTest) -> Figure:
    lapses = [_lapse(test, name, kind) for name, kind in _PANELS]
    lowest = min(_path(shown, "hand")[frames].imag.min() for shown, frames in lapses)
    figure, axes = panels(2, 4, (2.9, 2.9 * _aspect(test.evidence.task("R"), lowest) + 0.45))
    for ax, letter, (name, kind), (shown, frames) in zip(
        axes, "abcdefgh", _PANELS, lapses, strict=True
    ):
        time_lapse(_bare_handed(shown), ax, frames, legend=False)
        for frame, alpha in zip(frames, np.linspace(0.1, 0.35, len(frames)), strict=True):
            _ring(ax, shown, frame, 1.0 if frame == frames[-1] else alpha)
        _workspace(ax, test.evidence.task(name), lowest)
        ax.set_title(f"({letter}) {name}: most {kind}")
    _key(figure, lapses[0][0])
    return figure


def task_table(test: PapersTest) -> pd.DataFrame:
    shown, frame = _first_sight(test)
    return film_table(shown, [frame])


def behaviour_table(test: PapersTest) -> pd.DataFrame:
    tables = {f"{name}: {kind}": film_table(*_lapse(test, name, kind)) for name, kind in _PANELS}
    return stacked(tables, "panel")


def _first_sight(test: PapersTest) -> tuple[Film, int]:
    """An attempt with a hit, and the frame in which its target comes within reach."""
    shown = _film(test, "R", int(test.scores["R"]["1_hit"][0].argmax()))
    reach = _reaches(test.evidence.task("R"))[0]
    return shown, int(np.maximum(abs(_path(shown, "true target")), reach).argmin())


def _lapse(test: PapersTest, condition: str, kind: str) -> tuple[Film, Any]:
    """The attempt with most of a kind of behaviour, and the frames that show it best."""
    hits, travel = (test.scores[condition][name][0, :ATTEMPTS] for name in ("hits", "travel"))
    attempt = hits.argmax() if kind == "dwelling" else np.lexsort((travel, hits > 0))[-1]
    shown = _film(test, condition, int(attempt))
    hand, target = _path(shown, "hand"), _path(shown, "true target")
    length = int(np.count_nonzero(shown.steps < shown.steps[0] + LAPSE))
    if kind == "dwelling":
        first = closest_dwell(hand, target, length)
    else:
        task = test.evidence.task(condition)
        reach = _reaches(task)[1] + task.hit_radius
        settled = np.arange(len(hand)) >= length  # the swing from the first pose is no sweep
        first = widest_sweep(hand, settled & (abs(target) <= reach), length)
    return shown, np.unique(np.linspace(first, first + length - 1, _SHOWN).astype(int))


def closest_dwell(hand: Any, target: Any, length: int) -> int:
    """The first of the `length` frames in which the hand keeps nearest the target."""
    return int(sliding_window_view(abs(hand - target), length).mean(axis=1).argmin())


def widest_sweep(hand: Any, within_reach: Any, length: int) -> int:
    """The first of the `length` frames in which the hand is most spread, with a target to reach."""
    reachable = sliding_window_view(within_reach, length).mean(axis=1)
    spread = sliding_window_view(hand, length).std(axis=1)
    return int(np.where(reachable == reachable.max(), spread, -1).argmax())


def _film(test: PapersTest, condition: str, attempt: int) -> Film:
    evaluator, attempts = Evaluator(test.evidence.task(condition)), test.attempts(condition)
    return film(evaluator, test.champion(condition), attempts.take(attempt), _FRAMES)


def _mark(shown: Film, label: str) -> Mark:
    assert shown.picture
    return next(m for m in shown.picture.marks if isinstance(m, Mark) and m.label == label)


def _path(shown: Film, label: str) -> Any:
    """Where a mark is in each frame, as x + iy."""
    x, y = _mark(shown, label).points[:, 0, 0].T
    return x + 1j * y


def _bare_handed(shown: Film) -> Film:
    """Without the hand's disc, which would hide what it sweeps over."""
    assert shown.picture
    others = [mark for mark in shown.picture.marks if mark.label != "hand"]
    return replace(shown, picture=replace(shown.picture, marks=others))


def _ring(ax: Axes, shown: Film, frame: int, alpha: float = 1.0) -> None:
    hand = _mark(shown, "hand")
    (x, y), radius, colour = hand.points[frame, 0, 0], hand.size[frame, 0], hand.colours[0]
    ax.add_artist(Circle((x, y), radius, fill=False, color=colour, alpha=alpha, zorder=1))


def _reaches(task: Reaching) -> tuple[float, float]:
    bare = task.upper_arm + task.forearm
    return bare, bare + task.stick


def _is_half_plane(task: Reaching) -> bool:
    return not isinstance(task.lower_y, str) and task.lower_y[0] > -task.upper_arm


def _bounds(task: Reaching, lowest_hand: float) -> tuple[float, float]:
    """How far the picture goes to each side and above, and below. The elbow may dip."""
    edge = _reaches(task)[1] + task.hit_radius + 5
    below = max(task.upper_arm, task.hit_radius - lowest_hand) + 5
    return edge, below if _is_half_plane(task) else edge


def _aspect(task: Reaching, lowest_hand: float) -> float:
    edge, below = _bounds(task, lowest_hand)
    return (edge + below) / (2 * edge)


def _workspace(ax: Axes, task: Reaching, lowest_hand: float) -> None:
    edge, below = _bounds(task, lowest_hand)
    for reach in _reaches(task):
        span = 180 if _is_half_plane(task) else 360
        ax.add_artist(Arc((0, 0), 2 * reach, 2 * reach, theta2=span, color=GREY, linewidth=0.7))
    ax.set(xlim=(-edge, edge), ylim=(-below, edge))
    ax.set_axis_off()


def _key(figure: Figure, shown: Film) -> None:
    assert shown.picture
    styles: dict[str, dict[str, Any]] = {
        "disc": {"marker": "o", "linewidth": 0, "markerfacecolor": "none", "markersize": 9},
        "square": {"marker": "s", "linewidth": 0},
    }
    keys = [
        Line2D([], [], color=colour, label=label, **styles.get(kind, {}))
        for kind, colour, label in marks.keys(shown.picture)
    ]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
