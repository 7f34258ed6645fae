"""Each condition's fitness while an experiment runs, as lines of text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.table import Table
from rich.text import Text

from animatry.engine.fitness import Floats
from animatry.engine.scores import defined_mean
from animatry.experiment.execution.curve import POINTS
from animatry.experiment.execution.run import Run
from animatry.formatting import brief, spread

_HEIGHTS, _ASCII_HEIGHTS = "▁▂▃▄▅▆▇█", "_.-=+*#@"
_MOST_LOGGED = 8
_FEWEST_POINTS = 16
_NUMBERS_WIDTH = 34  # of the last three columns, and the gaps between all five
_SPARE_LINES = 4  # of the terminal, for the bar, the heading and what is left out


class _Row(NamedTuple):
    name: str
    fitness: Floats
    """At each point, the mean over the runs that have reached it."""
    scale: str
    """Conditions with the same fitness are drawn to the same scale."""
    done: str
    busy: bool

    @property
    def known(self) -> Floats:
        return self.fitness[~np.isnan(self.fitness)]


class Curves:
    """A row for each condition. It reads the runs whenever it is drawn, so none waits for it."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._groups: dict[int, list[Run]] = {}
        for run in runs:
            self._groups.setdefault(id(run.condition), []).append(run)

    def _rows(self) -> list[_Row]:
        rows = (
            _Row(
                runs[0].title,
                defined_mean(np.array([run.curve.fitness for run in runs]).T),
                str(runs[0].condition.protocol.fitness),
                f"{sum(run.progress == 1 for run in runs)}/{len(runs)}",
                any(0 < run.progress < 1 for run in runs),
            )
            for runs in self._groups.values()
        )
        return [row for row in rows if len(row.known)]

    def __str__(self) -> str:
        """One line, for a log."""
        rows = self._rows()
        latest = [f"{row.name}: {brief(row.known[-1])}" for row in rows[:_MOST_LOGGED]]
        more = [f"and {len(rows) - len(latest)} more"] if len(rows) > len(latest) else []
        return f"Best fitness: {'; '.join(latest + more)}" if rows else ""

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if not (rows := self._rows()):
            return
        room = len(rows) if console.is_jupyter else max(1, options.size.height - _SPARE_LINES)
        chosen = sorted(sorted(range(len(rows)), key=lambda i: not rows[i].busy)[:room])
        heights = _ASCII_HEIGHTS if options.ascii_only else _HEIGHTS
        # A cropped name may read as another, so the curves give way first and then names wrap.
        spare = options.max_width - _NUMBERS_WIDTH
        points = max(_FEWEST_POINTS, spare - max(cell_len(row.name) for row in rows))
        table = Table(box=None, pad_edge=False, header_style="dim")
        table.add_column("condition", overflow="fold", max_width=max(10, spare - points))
        table.add_column("best fitness", style="blue")
        for heading in "first", "latest", "runs":
            table.add_column(heading, justify="right")
        for column in table.columns[1:]:
            column.no_wrap = True
        on_scale = {
            scale: np.concatenate([row.known for row in rows if row.scale == scale])
            for scale in {row.scale for row in rows}
        }
        for row in (rows[i] for i in chosen):
            alike = on_scale[row.scale]
            line = _sparkline(
                row.fitness[spread(POINTS, points)], alike.min(), alike.max(), heights
            )
            table.add_row(Text(row.name), line, brief(row.known[0]), brief(row.known[-1]), row.done)
        yield table
        if len(rows) > room:
            yield Text(f"and {len(rows) - room} more conditions", "dim")


def _sparkline(values: Floats, low: float, high: float, heights: str) -> Text:
    levels = (values - low) / ((high - low) or 1) * (len(heights) - 1)
    return Text("".join(" " if np.isnan(x) else heights[round(x)] for x in levels))
