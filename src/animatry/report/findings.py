"""What a report says: claims with their verdicts, and the exhibits behind them."""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Literal

import pandas as pd
from matplotlib.figure import Figure

from animatry.measures.statistics import ALPHA, Interval
from animatry.statistics.effects import POWER

Verdict = Literal["reproduced", "not reproduced", "inconclusive"]
MOST_RUNS = 10_000  # of a condition: more is taken to be out of reach
# An interval that only just settles a claim would do so in half of the repeats.
_ROOM_FOR_CHANCE = 1 + NormalDist().inv_cdf(POWER) / NormalDist().inv_cdf(1 - ALPHA / 2)


@dataclass(frozen=True)
class Claim:
    """A claim holds if its statistic lies between `above` and `below`.

    A claim of a direction gives one of them, and a claim of no effect both, as its margin. It is
    reproduced if the interval lies on its side. Failing that, it is not reproduced if the interval
    lies on the other side or excludes the published `size`, and is otherwise inconclusive.
    """

    id: str
    """The same under every reading, since readings are compared by it."""
    claim: str
    paper: str
    """The published value."""
    statistic: str
    interval: Interval
    """Of the statistic, with the independent run as its unit."""
    papers_test: str = ""
    """Our result under the paper's own test."""
    above: float = -math.inf
    below: float = math.inf
    size: float | None = None
    """The statistic's value in the paper, where that is known."""
    provisional: bool = False
    """Whether the experiment is too small a part of the paper's to settle anything."""
    title: str = ""
    """A few words that label the claim's row in a figure."""
    runs: int = 0
    """The runs of each condition behind the interval. `Study.findings` fills it in."""

    @property
    def verdict(self) -> Verdict:
        return "inconclusive" if self.provisional else self._verdict_on(*self.interval[1:])

    def _verdict_on(self, low: float, high: float) -> Verdict:
        if low > self.above and high < self.below:
            return "reproduced"
        if high <= self.above or low >= self.below:
            return "not reproduced"
        if self.size is not None and (self.size < low or self.size > high):
            return "not reproduced"
        return "inconclusive"

    @property
    def runs_to_settle(self) -> float:
        """The runs of each condition that would settle an inconclusive claim, four times in five.

        It assumes that the true value is the estimate, and that the interval narrows as the square
        root of the runs. Infinite past `MOST_RUNS`; NaN if there is nothing to extrapolate.
        """
        estimate, low, high = self.interval
        known = self.runs > 1 and math.isfinite(estimate) and low <= high
        if self.verdict != "inconclusive" or self.provisional or not known:
            return math.nan

        def settled(runs: int) -> bool:
            scale = _ROOM_FOR_CHANCE * math.sqrt(self.runs / runs)
            ends = (estimate + (end - estimate) * scale for end in (low, high))
            return self._verdict_on(*ends) != "inconclusive"

        runs = bisect_left(range(MOST_RUNS + 1), True, lo=self.runs + 1, key=settled)
        unit = 10 ** max(0, len(str(runs)) - 2)  # more digits would be false precision
        return math.ceil(runs / unit) * unit if runs <= MOST_RUNS else math.inf

    @property
    def to_settle(self) -> str:
        """What an inconclusive claim lacks, as a sentence."""
        if self.verdict != "inconclusive":
            return ""
        if self.provisional:
            return "It needs the paper's number of generations."
        if math.isinf(runs := self.runs_to_settle):
            return f"Not even {max(MOST_RUNS, self.runs):,} runs a condition would settle it."
        if not math.isnan(runs):
            return f"About {runs:,} runs a condition would settle it."
        reason = "one run shows no spread" if self.runs == 1 else self.interval.reason
        return "How many runs would settle it is unknown" + (f": {reason}." if reason else ".")

    @property
    def needs(self) -> str:
        """Where the statistic must lie, in words."""
        bounds = ("above", self.above), ("below", self.below)
        return " and ".join(f"{word} {bound:g}" for word, bound in bounds if math.isfinite(bound))


@dataclass(frozen=True)
class Plate:
    """A figure. It is drawn only when it is written, so that one at a time is in memory."""

    name: str
    """Of its files in figures/."""
    title: str
    caption: str
    draw: Callable[[], Figure]
    numbers: Callable[[], pd.DataFrame]
    """What its CSV file holds: the numbers that are drawn."""


@dataclass(frozen=True)
class Table:
    """A table of a report. On the page, `low` and `high` join the column before them."""

    name: str
    """Of its file in tables/."""
    title: str
    caption: str
    rows: pd.DataFrame
    """What its CSV file holds."""
    shown: pd.DataFrame | None = None
    """What the page shows, if that is arranged otherwise."""


@dataclass
class Findings:
    """What a study, or an experiment's readings, add to its report."""

    title: str = ""
    claims: list[Claim] = field(default_factory=list)
    exhibits: list[Plate | Table] = field(default_factory=list)
    open_points: dict[str, dict[str, object]] = field(default_factory=dict)
    """What a paper leaves open, and the settings that decide it."""
    remarks: list[str] = field(default_factory=list)
    terms: dict[str, str] = field(default_factory=dict)
    """The paper's own names, each with what completes the sentence "NAME is ..."."""
    readings: list[Plate | Table] = field(default_factory=list)
    """Exhibits on the experiment's other readings."""
    unread: list[str] = field(default_factory=list)
    """The readings that have not been run under the present settings."""
