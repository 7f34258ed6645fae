"""The page's figures of fronts, archives, behaviours, species and lineages, where there are any."""

from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from animatry.experiment.store.results import Results
from animatry.measures.statistics.columns import share_fitness
from animatry.report.archives import cells_of, plot_archive, plot_behaviours
from animatry.report.dataframes import numbers
from animatry.report.descent import plot_lineage, plot_species
from animatry.report.findings import Plate
from animatry.report.fronts import plot_front
from animatry.report.outcomes import measured
from animatry.report.overview import first_runs
from animatry.report.style import PALETTE, Panel, sheet, shortened
from animatry.report.tabulations import stacked

_MOST_CONDITIONS = 9
_MOST_FRONTS = 4 * len(PALETTE)  # conditions
_MOST_RUNS = 20
_MOST_PANELS = 12
_MOST_PAIRED = 4  # behaviours

Frames = dict[str, pd.DataFrame]


def search_plates(results: Results) -> list[Plate]:
    """Those of the figures that apply to the experiment."""
    plates = _fronts(results), _archives(results), _behaviours(results), _species(results)
    return [plate for plate in (*plates, _lineage(results)) if plate]


def _fronts(results: Results) -> Plate | None:
    firsts, left_out = _of_first_runs(results, results.front, _MOST_FRONTS)
    alike: dict[tuple[str, ...], list[pd.DataFrame]] = {}
    for name, first in firsts.items():
        runs = results.champions.loc[results.champions["condition"] == name, "run"]
        for run in runs.iloc[:_MOST_RUNS]:
            if (front := results.front(name, run)) is not None:
                objectives = tuple(first.attrs["axes"])
                own = pd.DataFrame(numbers(front, objectives), columns=objectives)
                alike.setdefault(objectives, []).append(own.assign(condition=name, run=run))
    drawn: list[Panel] = []
    for objectives, fronts in alike.items():
        for table in _told_apart(results, pd.concat(fronts)):
            title = table["condition"].iloc[0] if table["condition"].nunique() == 1 else ""
            drawn.append((title, partial(plot_front, table, columns=objectives)))
    caption = (
        "The controllers that no other of their run beats in every objective, by their scores in "
        "training. With two objectives, each staircase is a run's front. With more, each line is a "
        "controller, and each axis runs from the worst value to the best."
    )
    if results.manifest.header.runs > _MOST_RUNS:
        caption += f" The first {_MOST_RUNS} runs are shown."
    every = [front for fronts in alike.values() for front in fronts]
    table = partial(pd.concat, every)
    return _plate("front", "Pareto front", caption + left_out, drawn, table, size=(5.4, 3.4))


def _archives(results: Results) -> Plate | None:
    archives, left_out = _of_first_runs(results, results.archive)
    scored = {name: frame for name, frame in archives.items() if "fitness" in frame}
    limits = None
    if len(scored) > 1 and share_fitness(results, list(scored)):
        values = np.concatenate([numbers(frame, "fitness") for frame in scored.values()])
        if len(known := np.unique(values[~np.isnan(values)])) > 1:
            limits = known[0], known[-1]

    def plot(name: str, ax: Axes, columns: list[str]) -> None:
        shared = name in scored and len(columns) == 2
        plot_archive(archives[name], ax, columns, limits=limits if shared else None)

    def title(name: str) -> str:
        held, cells = len(archives[name]), cells_of(archives[name])
        return f"{held:,} of {cells:,} cells" if cells else f"{held:,} members"

    drawn, unpaired = _views(archives, plot, title)
    caption = (
        "The archive of each condition's first run, in behaviour space. A cell shows the training "
        "fitness of the best controller that was found there, and is grey if there was none. An "
        "archive of novelty shows when each behaviour joined it."
    )
    if any(len(frame.attrs["axes"]) > 2 for frame in archives.values()):
        caption += " Each panel looks along the other behaviours, and shows the best that it meets."
    return _plate("archive", "Archive", caption + unpaired + left_out, drawn, _joined(archives))


def _behaviours(results: Results) -> Plate | None:
    samples, left_out = _of_first_runs(results, results.behaviours)
    drawn, unpaired = _views(
        samples, lambda n, ax, columns: plot_behaviours(samples[n], ax, columns)
    )
    caption = (
        "What the controllers of each condition's first run did in training, as time went on. "
        "Each dot is a controller. Later generations are sampled more thinly."
    )
    caption += unpaired + left_out
    return _plate("behaviours", "Behaviour space", caption, drawn, _joined(samples))


def _species(results: Results) -> Plate | None:
    tables, left_out = _of_first_runs(results, results.species)
    drawn: list[Panel] = [(name, partial(plot_species, table)) for name, table in tables.items()]
    caption = (
        "The population of each condition's first run. Each band is a species, which is a group of "
        "similar genomes that compete mainly with each other. The oldest is lowest, and the "
        "colours repeat."
    )
    return _plate("species", "Species", caption + left_out, drawn, _joined(tables))


def _lineage(results: Results) -> Plate | None:
    if (table := results.lineage).empty:
        return None
    table = _among_all(results, table)
    measures = (column for c in results.manifest.conditions.values() for column in measured(c))
    size = ["connections"] if table["connections"].nunique() > 1 else []
    wanted = dict.fromkeys(["fitness", *measures, *size])
    columns = [c for c in wanted if c in table][:_MOST_PANELS]
    caption = (
        "The ancestors on each run's line of descent, with their fitness on validation episodes. "
        "A thick line is the mean over runs, in which one that has ended keeps its last value. "
        "Five runs or more give it a 95% band, and fewer are each drawn as a thin line."
    )
    drawn: list[Panel] = [("", partial(plot_lineage, table, column)) for column in columns]
    shown = partial(table.filter, ["condition", "run", "generation", *columns])
    return _plate("lineage", "Lineage", caption, drawn, shown, one_key=True)


def _among_all(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """So that each condition has the colour that it has elsewhere on the page."""
    return table.assign(condition=pd.Categorical(table["condition"], results.conditions))


def _told_apart(results: Results, table: pd.DataFrame) -> list[pd.DataFrame]:
    """A table for each panel, with no more conditions than the palette has colours."""
    if len(results.conditions) <= len(PALETTE):
        return [_among_all(results, table)]
    names = np.asarray(table["condition"].unique())
    groups = np.array_split(names, -(-len(names) // len(PALETTE)))
    return [table[table["condition"].isin(group)] for group in groups]


def _of_first_runs(
    results: Results, read: Callable[[str, int], Any], most: int = _MOST_CONDITIONS
) -> tuple[Frames, str]:
    """The frames of the first few conditions that have one, and a sentence if there are more."""
    found: Frames = {}
    for name, run in first_runs(results).items():
        if (frame := read(name, run)) is not None:
            if len(found) == most:
                return found, f" Only the first {most} conditions are shown."
            found[name] = frame
    return found, ""


def _views(
    frames: Frames, plot: Callable[..., object], title: Callable[[str], str] | None = None
) -> tuple[list[Panel], str]:
    """A panel for each pair of each frame's behaviours, and a sentence if some are left out."""
    drawn, whole = list[Panel](), True
    for name, frame in frames.items():
        behaviours = frame.attrs["axes"]
        pairs = list(combinations(behaviours[:_MOST_PAIRED], 2)) or [behaviours]
        pairs = pairs[: _MOST_PANELS // len(frames)]
        whole &= 2 * len(pairs) >= len(behaviours) * (len(behaviours) - 1)
        heading = f"{shortened(name, 36)}\n{title(name)}" if title else name
        drawn += [(heading, partial(plot, name, columns=list(pair))) for pair in pairs]
    return drawn, "" if whole else " Only the first pairs of behaviours are shown."


def _joined(frames: Frames) -> Callable[[], pd.DataFrame]:
    def join() -> pd.DataFrame:
        # Without their attrs, whose arrays pandas cannot compare.
        return stacked({name: pd.DataFrame(dict(x)) for name, x in frames.items()}, "condition")

    return join


def _plate(
    name: str,
    title: str,
    caption: str,
    drawn: list[Panel],
    table: Callable[[], pd.DataFrame],
    size: tuple[float, float] = (3.7, 3.0),
    one_key: bool = False,
) -> Plate | None:
    draw = partial(sheet, drawn, size, one_key=one_key)
    return Plate(f"search-{name}", title, caption, draw, table) if drawn else None
