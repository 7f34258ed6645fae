"""The rows of a survey's table, and the jobs that fill them in."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

from animatry.budget import Cost
from animatry.phi.recordings.binarise import Threshold
from animatry.phi.surveys.census import Census, Tally
from animatry.phi.surveys.checkpoint import Checkpoint
from animatry.phi.surveys.dataset import Dataset, Group
from animatry.phi.surveys.gauges import Gauge, Measurement
from animatry.phi.surveys.grid import Named
from animatry.pools import Workers
from animatry.progress import Advance
from animatry.signals.recording import Recording

Row = dict[str, Any]

_JOB_SECONDS = 0.25


class Cell(NamedTuple):
    """A window at one lag and threshold."""

    window: Recording
    lag: int
    threshold: Any
    seed: int


@dataclass(frozen=True)
class Job:
    gauge: Gauge
    threads: int
    cells: list[Cell]

    def perform(self) -> list[Measurement]:
        measurements = []
        for cell in self.cells:
            try:
                measurements.append(self.gauge(*cell, self.threads))
            except ValueError as error:
                measurements.append({"cause": str(error) or repr(error)})
        return measurements


@dataclass(frozen=True)
class Layout:
    """Which windows are taken of a dataset.

    Attributes:
        most: The most windows for a subject in a condition, or None for all that fit.
    """

    census: Census
    sets: Named
    thresholds: Mapping[Any, Threshold | None]
    lengths: list[int]
    most: int | None
    seed: int

    def cost(self, gauge: Gauge) -> tuple[int, Cost]:
        """About how many cells there are, and their time in all with the memory of the largest."""
        counts: Counter[tuple[tuple[str, ...], int]] = Counter()
        for tally, lag, length in product(self.census.tallies, self.census.lags, self.lengths):
            for name, own in tally.transitions.items():
                windows = own[lag] // (length - lag)
                counts[tally.labels[name], length] += min(windows, self.most or windows)
        total = Cost()
        for (labels, length), count in counts.items():
            each = gauge.cost(labels, length)
            total += Cost(each.seconds * count * len(self.thresholds), each.size * bool(count))
        return counts.total() * len(self.thresholds), total

    def cells(self, dataset: Dataset) -> Iterator[tuple[Row, Cell | None]]:
        """Every row, and what is to be computed for it unless it already has a cause."""
        tallies, taken = iter(self.census.tallies), Counter[Any]()
        counted = Counter(tally.entry for tally in self.census.tallies)
        for entry in dataset.entries:
            if len(groups := dataset.groups(entry)) != counted[entry]:
                raise ValueError(f"{entry.file or 'a recording'} changed while it was surveyed")
            for group, tally in zip(groups, tallies, strict=False):
                for name, lag, length in product(self.sets, self.census.lags, self.lengths):
                    yield from self._windows(group, tally, name, lag, length, taken)
            del groups, group  # or two recordings would be held at once

    def _windows(
        self, group: Group, tally: Tally, name: str, lag: int, length: int, taken: Counter[Any]
    ) -> Iterator[tuple[Row, Cell | None]]:
        """Those of a subject's later files in a condition are numbered on from the earlier."""
        key = *tally.levels.values(), name, lag, length
        shared = tally.levels | {"file": tally.entry.file, "set": name, "lag": lag}
        rows = [shared | {"threshold": title, "length": length} for title in self.thresholds]
        columns = group.columns(self.sets[name])
        if isinstance(columns, str):
            yield from ((row | {"cause": columns}, None) for row in rows)
            return
        if (count := group.timeline.transitions(columns, lag)) < length - lag:
            cause = f"it has {count:,} transitions, and a window needs {length - lag:,}"
            yield from ((row | {"cause": cause}, None) for row in rows)
            return
        labels = tuple(group.labels[column] for column in columns)
        left = self.most and self.most - taken[key]
        for span in islice(group.timeline.spans(columns, lag, length), left):
            window = Recording(group.timeline.cut(span, columns), labels)
            place = {"window": taken[key], "start": span[0], "transitions": length - lag}
            # The draws depend on the cell, and not on what else is surveyed or in what order.
            identity = [self.seed, sorted(tally.levels.items()), labels, lag, length, taken[key]]
            seed = int.from_bytes(hashlib.sha256(json.dumps(identity).encode()).digest()[:16])
            taken[key] += 1
            for row, threshold in zip(rows, self.thresholds.values(), strict=True):
                yield row | place, Cell(window, lag, threshold, seed)


def filled(
    cells: Iterable[tuple[Row, Cell | None]],
    gauge: Gauge,
    workers: Workers,
    threads: int,
    advance: Advance,
    checkpoint: Checkpoint,
) -> list[Row]:
    """The rows with their values. Only a few jobs wait at a time, so few windows are in memory."""
    rows: list[Row] = []
    active: dict[Future[list[Measurement]], tuple[list[Row], float]] = {}

    def unfinished() -> Iterator[tuple[Row, Cell | None]]:
        for row, cell in cells:
            if cell and (measurement := checkpoint.recall(row, *cell)):
                advance(gauge.cost(cell.window.labels, row["length"]).seconds)
                yield row | measurement, None
            else:
                yield row, cell

    def collect(until: int) -> None:
        while len(active) > until:
            for future in wait(active, 1.0, FIRST_COMPLETED).done:
                waiting, seconds = active.pop(future)
                for row, measurement in zip(waiting, future.result(), strict=True):
                    row |= measurement
                checkpoint.keep(waiting, future.result())
                advance(seconds)

    try:
        for waiting, batch, seconds in _batches(unfinished(), gauge, rows):
            active[workers.submit(Job.perform, Job(gauge, threads, batch))] = waiting, seconds
            collect(workers.slots() - 1)
        collect(0)
    except (BrokenExecutor, CancelledError):
        raise OSError(workers.loss()) from None
    return rows


def _batches(
    cells: Iterable[tuple[Row, Cell | None]], gauge: Gauge, rows: list[Row]
) -> Iterator[tuple[list[Row], list[Cell], float]]:
    """Cells enough for a job, with their rows and their time. Every row is added to `rows`."""
    waiting, batch, seconds = [], [], 0.0
    for row, cell in cells:
        rows.append(row)
        if cell:
            waiting.append(row)
            batch.append(cell)
            seconds += gauge.cost(cell.window.labels, row["length"]).seconds
        if seconds >= _JOB_SECONDS:
            yield waiting, batch, seconds
            waiting, batch, seconds = [], [], 0.0
    if batch:
        yield waiting, batch, seconds
