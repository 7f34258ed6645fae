"""Where the times, or the numbers of the samples, show a break in a recording."""

import re
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from animatry.signals.arrays import Floats
from animatry.signals.rates import SECONDS
from animatry.signals.tables.cells import numbers, whereabouts

if TYPE_CHECKING:
    import pandas as pd

Breaks = NDArray[np.bool_]  # For each step from a row to the next: is it no transition?

_PAUSE = 10  # Packets arrive unevenly, but not this many times later than usual.
_WINDOW = 32  # The steps over which a coarse clock is held to its rate.
_UNITS = SECONDS | {"seconds": 1.0, "secs": 1.0, "msec": 1e-3, "milliseconds": 1e-3}
_UNIT = re.compile(rf"(?:^|[\s_(\[/.-])({'|'.join(_UNITS)})[)\]]?\s*$")


def gaps(
    clock: "pd.Series", breaks: Breaks, decimal: str, counter: "pd.Series | None", inexact: bool
) -> Breaks:
    """The steps at which the clock skips a sample, has no value, or starts again.

    Args:
        breaks: The steps already known to be breaks, where the clock may do anything.
        counter: A count of the samples, for a clock that stamps several of them at once.
        inexact: It may be rounded, or stamp whole packets, as times may and row numbers may not.
    """
    times = _seconds(clock, decimal)
    steps = np.diff(times)
    within = steps[~breaks & (steps > 0)]
    # The lower quartile is still one sample's step when up to three quarters are gaps.
    usual = _lower_quartile(within) if len(within) else np.inf
    restarts = (steps < 0) & (times[1:] <= np.fmin.reduce(times) + usual / 2) & np.isfinite(usual)
    wrong = ~breaks & ~restarts & (steps < 0.499 * usual)
    ordered = (steps[wrong] >= 0).all() and len(within) > 2 * (restarts & ~breaks).sum()
    if ordered and counter is not None and wrong.any():
        count = numbers(counter, str(counter.name), decimal)
        counted = np.diff(count) % (np.nanmax(count) - np.nanmin(count) + 1)  # It may wrap round.
        # Most steps may lie within packets, so the wait between two is among the longest.
        paused = steps > _PAUSE * np.quantile(within, 0.95, method="lower")
        if (counted[~breaks] != 0).all():
            return np.asarray(restarts | paused | ~(counted <= 1.5 * np.nanmedian(counted)))
    elif ordered and inexact and (coarse := _coarse_rate(steps[~breaks & (steps >= 0)])):
        return _late(steps, breaks | ~(steps >= 0), *coarse)
    if not wrong.any():
        return np.asarray(restarts | ~(steps <= 1.501 * usual))
    row = wrong.argmax() + 1
    raise ValueError(
        f"{whereabouts(clock, row)}: {clock.name or 'the unnamed first column'} goes from "
        f"{clock.iloc[row - 1]} to {clock.iloc[row]}, but a trial's samples must be in order and "
        "evenly spaced"
    )


def rate_of(clock: "pd.Series", breaks: Breaks, decimal: str) -> float | None:
    """Samples a second, if the clock's name or the form of its times gives their unit."""
    named = _UNIT.search(str(clock.name).lower())
    if clock.dtype.kind in "Mm" or _is_written_time(clock):
        unit = 1.0
    elif named:
        unit = _UNITS[named[1]]
    else:
        return None
    steps = np.diff(_seconds(clock, decimal))[~breaks]
    # Six figures are more than a clock is good for, and hide the rounding of its sums.
    return float(f"{len(steps) / (steps.sum() * unit):.6g}") if steps.sum() > 0 else None


def _coarse_rate(steps: Floats) -> tuple[float, float] | None:
    """For a clock that is rounded or stamps packets: a sample's step, and how late it may be.

    Rounding mixes steps that differ by one in the last decimal place, and unlike lost samples it
    mixes them so evenly that no stamp strays further than that.
    """
    size = max(_WINDOW, 4 * len(steps) // int(np.count_nonzero(steps)))
    longest = _lower_quartile(_blocks(steps, size).max(axis=1))
    steps = np.minimum(steps, longest)
    if not (tick := longest - steps.min()) > 0.3 * longest:
        return None
    lateness = np.cumsum(steps - steps.mean())
    long = np.count_nonzero(steps > longest - tick / 2)
    packets = long >= 4 and 2 * np.count_nonzero(steps) <= len(steps) + 1
    rounded = (
        abs(np.log10(tick) - np.log10(tick).round()) < 0.01
        and max(16, len(steps) / 20) <= long <= len(steps) - 8
        and _stray(lateness, 8 * size, level=True) <= 1.1 * tick
    )
    # Rounding alone never makes a stretch late by a whole tick.
    slack = max(1.5 * _stray(lateness, size), 1.05 * tick)
    return (float(steps.mean()), slack) if packets or rounded else None


def _stray(lateness: Floats, rows: int, level: bool = False) -> float:
    """The range within a quiet block of rows; if `level`, perhaps about a sloping line."""
    blocks = _blocks(lateness, rows)
    row = np.arange(blocks.shape[1])
    drift = np.outer(np.polyfit(row, blocks.T, 1)[0], row) if level else 0
    return _lower_quartile(np.minimum(np.ptp(blocks, axis=1), np.ptp(blocks - drift, axis=1)))


def _late(steps: Floats, breaks: Breaks, period: float, slack: float) -> Breaks:
    """Add the longest steps of each shortest stretch that takes too long for its samples."""
    lateness = np.cumsum(np.r_[0, np.where(breaks, 0, steps - period)])
    for width in range(1, _WINDOW + 1):
        broken = np.cumsum(np.r_[0, breaks])
        late = lateness[width:] - lateness[:-width] > slack
        rows = np.flatnonzero(late & (broken[width:] == broken[:-width]))[:, None] + np.arange(
            width
        )
        breaks[rows[steps[rows] > 0.99 * steps[rows].max(axis=1, keepdims=True)]] = True
    return breaks


def _blocks(values: Floats, size: int) -> Floats:
    size = min(size, len(values))
    return values[: len(values) // size * size].reshape(-1, size)


def _lower_quartile(values: Floats) -> float:
    return float(np.quantile(values, 0.25, method="lower"))


def _is_written_time(clock: "pd.Series") -> bool:
    if clock.dtype.kind != "O" or clock.isna().all():
        return False
    return bool(re.search(r"\d[:-]\d", str(clock.dropna().iloc[0])))


def _seconds(clock: "pd.Series", decimal: str) -> Floats:
    import pandas as pd

    if _is_written_time(clock):
        first = str(clock.dropna().iloc[0])
        text = clock.astype("string").str.strip().str.replace(",", ".")
        try:
            dated = "-" in first
            clock = (
                pd.to_datetime(text, format="ISO8601", utc=True) if dated else pd.to_timedelta(text)
            )
        except ValueError:
            raise ValueError(
                f"the times, such as {first!r}, must be numbers, hh:mm:ss or ISO dates"
            ) from None
    if clock.dtype.kind in "Mm":
        clock = (clock - clock.min()).dt.total_seconds()
    return numbers(clock, str(clock.name or "the index"), decimal)
