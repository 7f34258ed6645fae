"""The call that surveys a dataset."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from animatry import memory
from animatry.budget import GIGABYTES, HOURS, Budget, Cost, duration
from animatry.machine import cores
from animatry.phi.recordings.binarise import Threshold
from animatry.phi.surveys.cells import Layout, Row, filled
from animatry.phi.surveys.census import Census, no_values
from animatry.phi.surveys.checkpoint import Checkpoint
from animatry.phi.surveys.dataset import READING, Dataset
from animatry.phi.surveys.entries import entries, in_words, natural
from animatry.phi.surveys.gauges import Exact, Gauge, Gaussian, gauge_for
from animatry.phi.surveys.grid import Sets, channel_sets, in_samples, named_thresholds, several
from animatry.phi.surveys.result import RESERVED, Survey
from animatry.pools import on_cluster, on_this_machine
from animatry.progress import Monitor
from animatry.signals import surrogates as kinds
from animatry.signals.arrays import whole
from animatry.signals.labels import unit_labels
from animatry.signals.rates import Duration
from animatry.signals.tables.roles import Roles
from animatry.storage import Location

if TYPE_CHECKING:
    import pandas as pd

_WORTH_A_PROCESS = 3.0  # seconds, about what it takes to start one
_WORTH_A_FORECAST = 10.0
_ROW = 1000  # bytes
_SETS_AT_ONCE = 10_000
_ADVICE = (
    "Take fewer or smaller sets, fewer lags, surrogates or windows (max_windows=), or a quicker "
    "measure such as iit4 or phi_star"
)


def survey(
    data: Any,
    *,
    by: str | Sequence[str] | None = None,
    sets: Sets | None = None,
    lags: Duration | Iterable[Duration] = 1,
    thresholds: Threshold | Iterable[Threshold] | None = None,
    window: Duration | Iterable[Duration] | None = None,
    max_windows: int | None = None,
    measure: str = "iit3",
    surrogate: kinds.Kind = "shift",
    surrogates: int = 19,
    seed: int = 0,
    roles: Roles | None = None,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    workers: int | None = None,
    scheduler: Any = None,
    checkpoint: Location | None = None,
    progress: bool = True,
    **options: Any,
) -> Survey:
    """Φ of every subject, condition, channel set, lag and threshold, in windows of equal length.

    Each value has its baseline, and the conditions are compared over subjects. A cell that cannot
    be computed keeps its row, with the cause.

    Args:
        data: A long table, as a DataFrame or a file; a mapping from (subject, condition) to
            arrays, MNE's objects, files or functions that return one; or a sheet that lists files.
        by: The names of the keys' parts or of the columns that hold subjects and conditions, the
            subject's first. Columns that are called `subject` or `condition` need not be named.
        sets: Lists of channels, or a mapping from names to such lists; by default all together.
        lags: In samples, or as times such as "20 ms".
        thresholds: Each as for `estimate`, and found within each window; by default "median".
        window: One length or several. By default, the longest that every recording can fill.
        max_windows: The most windows for a subject in a condition; by default all that fit.
        measure: As for `batch`, or a Gaussian measure of `information.integration`.
        surrogate: "shift", "trials", "phase" or a function, as for `phi.surrogate`.
        surrogates: How many make each window's baseline; 0 for none.
        roles: What columns hold, as for `read_recording`.
        workers: How many cores to use; by default all. It changes no value.
        scheduler: A Dask client, or a scheduler's address. Its workers need not see the files.
        checkpoint: A file that keeps each value as it is found. After a stop, the same call takes
            from it those whose samples and options are unchanged.
        options: Those of `read_recording`, such as `axes` and `rate`; of `estimate`, such as
            `margin`; or for a Gaussian measure `partition`, `search`, `shrinkage` and `unit`.
    """
    budget, seed = Budget(hours, gigabytes), whole("seed", seed, 0)
    workers = cores() if workers is None else whole("workers", workers)
    most = None if max_windows is None else whole("max_windows", max_windows)
    reading = {name: value for name in READING if (value := options.pop(name, None)) is not None}
    gauge = gauge_for(measure, surrogate, whole("surrogates", surrogates, 0), options, budget)
    cutoffs: dict[Any, Any] = {None: None}
    if isinstance(gauge, Exact):
        cutoffs = named_thresholds("median" if thresholds is None else thresholds)
    elif thresholds is not None:
        raise ValueError(f"{gauge.title} takes the samples as they are, so leave out thresholds")
    names, steps = [] if by is None else several(by, "by"), several(lags, "lags")
    listed = entries(data, names, roles or {})
    named = channel_sets(sets, _admission(gauge, len(listed[0]) * len(cutoffs), budget))
    needed = list(dict.fromkeys(channel for one in named.values() for channel in one or ()))

    dataset = Dataset(
        listed, names, roles or {}, needed or None, _by_place(cutoffs, options), reading
    )
    with Monitor("Reading", visible=progress) as monitor:
        census = Census.of(dataset, named, steps, monitor.advance)
    for name in RESERVED.intersection(census.factors):
        raise ValueError(f"the survey's tables have a column {name} of their own: rename yours")
    lengths, notes = _lengths(census, window)
    if dataset.unused:
        notes.append(
            f"These columns of the sheet are not used: {', '.join(sorted(dataset.unused))}."
        )
    layout = Layout(census, named, cutoffs, lengths, most, seed)

    count, cost = layout.cost(gauge)
    held, what = 2 * dataset.largest + _ROW * count, f"{count:,} windows of {gauge.title}"
    budget.require(Cost(cost.seconds, held + cost.size), what, _ADVICE)
    if progress and cost.seconds > _WORTH_A_FORECAST:
        forecast = f"{what} will take about {duration(cost.seconds)} of CPU time."
        print(forecast, file=sys.stderr, flush=True)
    kept = Checkpoint(checkpoint, gauge)
    fitting = (min(1e9 * gigabytes, memory.available()) - held) / max(cost.size, 1)
    processes = max(int(min(workers, count, fitting, cost.seconds / _WORTH_A_PROCESS)), 1)
    few = scheduler is None and cost.seconds > _WORTH_A_PROCESS * count / workers
    with (
        on_this_machine(processes) if scheduler is None else on_cluster(scheduler) as pool,
        Monitor(gauge.title, cost.seconds, visible=progress) as monitor,
    ):
        threads = workers // processes if few else 1
        rows = filled(layout.cells(dataset), gauge, pool, threads, monitor.advance, kept)
    if all("cause" in row for row in rows):
        raise no_values({name: rows[0][name] for name in census.factors}, rows[0]["cause"])

    return Survey(
        measure=gauge.name,
        title=gauge.title + f" ({gauge.unit})" * bool(gauge.unit),
        table=_table(rows, census, gauge),
        factors=census.factors,
        sets={
            name: next(tally.labels[name] for tally in census.tallies if name in tally.labels)
            for name in named
        },
        rate=census.rate,
        surrogate=kinds.name(surrogate),
        surrogates=gauge.surrogates,
        seed=seed,
        options={name: str(value) for name, value in options.items()},
        notes=tuple(notes),
    )


def _admission(gauge: Gauge, cells: int, budget: Budget) -> Callable[[int], None]:
    """A running total of the least that the sets can cost, if each has so many cells."""
    count, seconds = 0, 0.0

    @cache
    def least(size: int) -> float:
        if isinstance(gauge, Gaussian) and gauge.options.get("partition"):
            return 0.0  # It may name channels, which are not known yet.
        return cells * gauge.cost(unit_labels(None, size), 2).seconds if size > 1 else 0.0

    def admit(size: int) -> None:
        nonlocal count, seconds
        count, seconds = count + 1, seconds + least(size)
        if count % _SETS_AT_ONCE == 0:
            cost, what = Cost(seconds, _ROW * cells * count), f"the first {count:,} sets"
            budget.require(cost, what, _ADVICE, at_least=True)

    return admit


def _by_place(thresholds: dict[Any, Any], options: dict[str, Any]) -> bool:
    """Whether any option has an item for each channel, or gives channels' numbers."""
    if any(np.iterable(one) and not isinstance(one, str) for one in thresholds.values()):
        return True
    parts = options["partition"] if np.iterable(options.get("partition")) else ()
    numbered = any(str(one).isdecimal() for part in parts if np.iterable(part) for one in part)
    return numbered or np.iterable(options.get("levels"))


def _lengths(census: Census, window: Any) -> tuple[list[int], list[str]]:
    """In samples, with a note if the data chose them."""
    if window is None:
        length, shortest = census.longest_window()
        lengths = [length]
        notes = [f"The window is the longest that {in_words(shortest.levels)} can fill."]
    else:
        lengths, notes = in_samples(several(window, "window"), census.rate, "the window"), []
    if lengths[0] <= census.lags[-1]:
        raise ValueError(
            f"a window of {lengths[0]} samples holds no transition at a lag of {census.lags[-1]}"
        )
    return lengths, notes


def _table(rows: list[Row], census: Census, gauge: Gauge) -> "pd.DataFrame":
    import pandas as pd

    keys = {tuple(tally.levels.values()) for tally in census.tallies}
    rank = {key: place for place, key in enumerate(sorted(keys, key=natural))}
    rows.sort(key=lambda row: rank[tuple(row[name] for name in census.factors)])
    columns = [
        *census.factors,
        *["file"] * any(tally.entry.file for tally in census.tallies),
        *("set", "lag", *["threshold"] * isinstance(gauge, Exact), "length"),
        *("window", "start", "transitions", "phi"),
        *("baseline", "excess", "p") * bool(gauge.surrogates),
        *(gauge.extra, "cause"),
    ]
    table = pd.DataFrame([{"cause": ""} | row for row in rows], columns=columns)
    table.insert(0, "measure", gauge.name)
    return table.astype(dict.fromkeys(("window", "start", "transitions"), "Int64"))
