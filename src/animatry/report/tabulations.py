"""The numbers behind drawings of behaviour and of networks, as tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from animatry.brains.graphs import Graphed, links_of
from animatry.engine.deltas import is_still
from animatry.engine.film import Film
from animatry.engine.picture import Mark
from animatry.formatting import spread

_MOST_POINTS = 20_000  # of a film


def stacked(tables: Mapping[str, pd.DataFrame], key: str) -> pd.DataFrame:
    """One table from several, with the name of each in a first column called `key`."""
    # Whole numbers stay whole, even in a column that other tables lack.
    whole = {
        name: table.astype(dict.fromkeys(table.select_dtypes("integer"), "Int64"))
        for name, table in tables.items()
    }
    return pd.concat(whole, names=[key]).reset_index(level=0).reset_index(drop=True)


def link_table(
    controller: Graphed, inputs: Sequence[str] = (), outputs: Sequence[str] = ()
) -> pd.DataFrame:
    """A row for each link. `inputs` and `outputs` name those neurons."""
    ports = [*inputs, *outputs] or range(controller.inputs + controller.outputs)
    names = np.array([*map(str, ports), *controller.unit_names])
    source, target, weight, delayed = links_of(controller)
    return pd.DataFrame(
        {"source": names[source], "target": names[target], "weight": weight, "delayed": delayed}
    )


def film_table(film: Film, frames: ArrayLike | None = None) -> pd.DataFrame:
    """Where each mark is in some frames. A film without marks gives its inputs and outputs.

    By default it is every frame, or as many as there is room for. A mark that never moves is
    given only once.
    """
    marks = [m for m in film.picture.marks if isinstance(m, Mark)] if film.picture else []
    if not marks:
        names, steps = [*film.inputs, *film.outputs], pd.Index(film.steps, name="step")
        wide = pd.DataFrame(film.activity[:, : len(names)], steps, names)
        return wide.melt(var_name="neuron", value_name="activity", ignore_index=False).reset_index()
    room = max(2, _MOST_POINTS // max(1, sum(mark.points[0, ..., 0].size for mark in marks)))
    chosen = np.asarray(spread(len(film.steps), room) if frames is None else frames)
    parts = []
    for number, mark in enumerate(marks):
        own = chosen[:1] if is_still(mark.points) and is_still(mark.visible) else chosen
        points = mark.points[own]
        shown = np.broadcast_to(mark.visible[own][..., None], points.shape[:-1])
        (frame, item, corner), (x, y) = np.nonzero(shown), points[shown].T
        place = {"step": film.steps[own][frame], "item": item, "corner": corner, "x": x, "y": y}
        parts.append(pd.DataFrame({"mark": mark.label or f"{mark.kind} {number}"} | place))
    return pd.concat(parts, ignore_index=True)
