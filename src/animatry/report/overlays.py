"""Curves that several calls draw on one Axes, kept apart by their colours, dashes and labels."""

from pathlib import Path
from typing import NamedTuple
from weakref import WeakKeyDictionary

from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.lines import Line2D

from animatry.experiment.store.results import Results, labels_for
from animatry.report.style import MOST_NAMED, colours, legend

JOINT = ": "  # between the folder and the condition, in the labels of folders loaded together
_DASHES = ("solid", "dashed", "dotted", "dashdot")


class _Curve(NamedTuple):
    folder: Path | None
    """None if the condition's label already names it."""
    condition: str
    column: str


_CURVES: WeakKeyDictionary[Line2D, _Curve] = WeakKeyDictionary()


def inks(ax: Axes, results: Results) -> dict[str, str]:
    """Each condition's colour: the one that it has on `ax`, or else one that nothing there has."""
    drawn = {curve[:2]: to_hex(line.get_color()) for line, curve in _curves(ax).items()}
    keys = {name: (_folder(results, name), name) for name in results.conditions}
    kept = {name: drawn[key] for name, key in keys.items() if key in drawn}
    return colours(results.conditions, drawn.values()) | kept


def enter(ax: Axes, lines: dict[str, Line2D], results: Results, column: str) -> None:
    """Note each condition's new line, and label all the curves with what tells them apart."""
    for name, line in lines.items():
        _CURVES[line] = _Curve(_folder(results, name), name, column)
    curves = _curves(ax)
    sources = {curve.folder for curve in curves.values()}
    folders = {path: name for name, path in labels_for([path for path in sources if path]).items()}
    columns = list(dict.fromkeys(curve.column for curve in curves.values()))
    for line, (folder, condition, own_column) in curves.items():
        label = folders[folder] + JOINT + condition if folder and len(sources) > 1 else condition
        line.set_label(f"{label}, {own_column}" if len(columns) > 1 else label)
    for line in lines.values():
        line.set(linestyle=_DASHES[columns.index(column) % len(_DASHES)])
    # Curves of several folders need their key however many they are.
    several = sources == {None} or len(sources) > 1 or len(columns) > 1
    if curves and (several or 1 < len(results.conditions) <= MOST_NAMED):
        legend(ax, list(curves))


def _curves(ax: Axes) -> dict[Line2D, _Curve]:
    return {line: _CURVES[line] for line in ax.lines if line in _CURVES}


def _folder(results: Results, condition: str) -> Path | None:
    return None if JOINT in condition else results.folder.resolve()
