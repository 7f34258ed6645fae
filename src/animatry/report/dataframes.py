"""What the plots of a search ask of the data frames that they are given."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from numpy.typing import NDArray

from animatry.report.style import as_typed, colours, shortened


def required(frame: pd.DataFrame | None, what: str, columns: Sequence[str] = ()) -> pd.DataFrame:
    if frame is None:
        raise ValueError(f"there is nothing to draw: this run has no {what}")
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"give the {what} as a DataFrame, not as {type(frame).__name__}")
    if missing := [column for column in columns if column not in frame]:
        raise ValueError(f"there is no column {missing[0]!r}, only {list(frame.columns)}")
    return frame


def axes_of(frame: pd.DataFrame | None, what: str, chosen: str | Sequence[str] | None) -> list[str]:
    """The columns that are chosen, or else those that the frame names as its axes."""
    names = required(frame, what).attrs.get("axes", ()) if chosen is None else chosen
    if not (names := [names] if isinstance(names, str) else list(names)):
        raise ValueError(f"give `columns`, to say where the {what} has its values")
    required(frame, what, names)
    return names


def numbers(frame: pd.DataFrame, columns: str | Sequence[str]) -> NDArray[np.float64]:
    """With NaN for what is infinite, which has no place on an axis."""
    values = np.asarray(frame[columns if isinstance(columns, str) else list(columns)], float)
    return np.where(np.isfinite(values), values, np.nan)


def condition_colours(frame: pd.DataFrame) -> dict[Any, str]:
    """Of the conditions that it has. A categorical column gives each the colour that it has
    among all the categories."""
    present = list(frame["condition"].unique())
    inks = colours(list(getattr(frame["condition"].dtype, "categories", present)))
    return {name: inks[name] for name in present}


def label_axes(ax: Axes, x: str, y: str) -> None:
    as_typed(ax.set_xlabel(shortened(x, 44)), ax.set_ylabel(shortened(y, 44)))


def colour_bar(ax: Axes, shades: ScalarMappable, name: str, **options: Any) -> None:
    bar = ax.figure.colorbar(shades, ax=ax, label=shortened(name, 40), **options)
    bar.set_alpha(1)
    as_typed(bar.ax.yaxis.label)
