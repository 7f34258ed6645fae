"""Estimating a TPM from recorded activity."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from animatry.budget import GIGABYTES, Budget, Cost
from animatry.phi.recordings.binarise import (
    Threshold,
    checked_levels,
    level_of,
    level_thresholds,
    rows_of,
)
from animatry.phi.recordings.settling import drifts, only_settles
from animatry.phi.recordings.transitions import Codes, Estimate, Unseen
from animatry.phi.tpms import Floats, value_table
from animatry.signals import rates
from animatry.signals.axes import Axes
from animatry.signals.labels import Nodes
from animatry.signals.recording import Recording
from animatry.signals.sources import Source, as_recording
from animatry.signals.tables.roles import Roles

Pool = bool | str | Sequence[str]
_BYTES_A_PAIR = 48  # of states: its count, the canonical count, and the work of a summary


def estimate(
    trials: Source,
    *,
    channels: Nodes | None = None,
    lag: rates.Duration = 1,
    levels: int | Sequence[int] = 2,
    threshold: Threshold = "median",
    margin: float | None = None,
    unseen: Unseen = "uniform",
    labels: Sequence[str] | None = None,
    axes: Axes | None = None,
    roles: Roles | None = None,
    pool: Pool = False,
    rate: float | None = None,
    gigabytes: float = GIGABYTES,
) -> Estimate:
    """Cut each channel into levels, by default on and off, and count each trial's transitions.

    Args:
        trials: A list of (steps, channels) arrays, one such array, the result of
            `read_recording`, DataFrames laid out as its files are, or MNE's Raw or Epochs. NaN
            marks a missing value, and no transition starts or ends at its sample.
        channels: The channels, by number or label; by default all.
        lag: The samples between a state and its successor, or a time such as "20 ms".
        levels: How many levels to cut each channel into, or a number for each chosen channel. Only
            IIT 4.0 takes more than two. A channel with too few distinct values gets fewer.
        threshold: "median" or "mean" of each channel over all trials, which leaves a channel of
            0s and 1s as it is; or a number; or a number for each chosen channel. With more
            levels, "median" gives them equal shares of the samples, and numbers come as a rising
            list, or a list for each chosen channel.
        margin: Samples within this of the median or mean, in the channel's own units, are tied
            with it and join the smaller side; by default only rounding noise is. A threshold
            that is a number must be exceeded by more than this.
        unseen: After a state with no recorded successor, each channel is equally likely to take
            any of its levels ("uniform"), or comes to rest at its usual value ("off").
        labels: The names of all the recorded channels.
        axes: An array's axes in order, such as "trial,channel,sample".
        roles: What columns hold, where their names do not say, such as {"rat": "subject"}.
        pool: The columns of subjects or conditions whose groups are to share their thresholds and
            TPM, such as "subject", or True for all. Groups that remain apart are refused.
        rate: Samples a second, if the lag is a time and the recording does not say.
        gigabytes: The memory that the counts, one for each pair of states, may take.
    """
    if unseen not in get_args(Unseen):
        raise ValueError(f'unseen must be "uniform" or "off", not {unseen!r}')
    recording = as_recording(trials, channels, axes, roles=roles, labels=labels, rate=rate)
    lag = rates.samples(lag, recording.rate)
    if len(groups := unpooled(recording, pool)) > 1:
        first, second, *_ = groups
        raise ValueError(
            f"the recording holds {len(groups)} groups, such as {first!r} and {second!r}, which "
            "should share no threshold and no TPM. `from_recording` gives a result for each. For "
            f"one estimate, choose a group, as in read_recording(file).groups()[{first!r}], or "
            "put them together with pool=True"
        )
    arrays, names = recording.trials, recording.labels
    n = len(names)
    wanted = checked_levels(levels, n)
    Budget(gigabytes=gigabytes).require(
        Cost(0.0, _BYTES_A_PAIR * float(min(math.prod(wanted), 10**100)) ** 2),
        f"counting the transitions of {n} channels",
        "If channels are rows, say so with axes= (--axes). Choose some with channels= (--channels)"
        + " or fewer levels= (--levels)" * (max(wanted) > 2),
    )
    columns = [
        np.concatenate([trial[:, channel] for trial in arrays], dtype=np.float64)
        for channel in range(n)
    ]
    cutoffs = level_thresholds(list(map(_present, columns, names)), threshold, margin, wanted)
    rows = rows_of(cutoffs)
    sizes = tuple(len(row) + 1 for row in rows)

    lengths = [len(trial) for trial in arrays]
    trial = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
    transitions, states, counted = encode(columns, cutoffs, trial, lag)
    visits = np.bincount(states, minlength=math.prod(sizes))
    habits = [_habits(own, visits, states) for own in value_table(sizes).T]
    spans = list(pairwise([0, *accumulate(lengths)]))
    settled = [_settles(values, spans, row) for values, row in zip(columns, rows, strict=True)]
    return Estimate(
        transitions=transitions,
        per_trial=np.array([np.count_nonzero(counted[start:end]) for start, end in spans]),
        occupancy=visits / visits.sum(),
        rest=np.array([rest for rest, _ in habits]),
        flipped=np.array([flipped for _, flipped in habits]),
        settled=np.array(settled),
        thresholds=cutoffs,
        labels=names,
        lag=lag,
        unseen=unseen,
        trials=len(arrays),
        missing=len(trial) - len(states),
        samples=tuple(columns),
        trial_of_sample=trial,
        roles=recording.roles,
        rate=recording.rate,
    )


def _settles(values: Floats, spans: list[tuple[int, int]], thresholds: Floats) -> bool:
    """Whether a channel goes on switching at none of its thresholds."""
    trials = [values[start:end] for start, end in spans]
    return all(only_settles(trials, each) and not drifts(trials, each) for each in thresholds)


def _habits(level: NDArray[np.int64], visits: NDArray[np.int64], states: Codes) -> tuple[int, bool]:
    """A channel's usual level, and whether it leans to its upper ones. What it does first settles
    a tie, so neither depends on which way up it is.

    Args:
        level, visits: Its level in each state, and the samples in that state.
    """

    def first(wanted: NDArray[np.bool_]) -> int:
        return int(states[0] if wanted[states[0]] else states[wanted[states].argmax()])

    times, height = np.bincount(level, visits), 2 * level - level.max()
    lean = visits @ height or height[first(height != 0)]
    return int(level[first(times[level] == times.max())]), bool(lean > 0)


def numbered(columns: Sequence[Floats], cutoffs: Floats) -> tuple[Codes, NDArray[np.bool_], int]:
    """The state at each sample, whether the sample is complete, and the number of states."""
    rows, step = rows_of(cutoffs), 1
    pairs = math.prod(len(row) + 1 for row in rows) ** 2
    states = np.zeros(len(columns[0]), np.min_scalar_type(max(pairs - 1, 256)))
    complete = np.ones(len(states), np.bool_)
    for values, row in zip(columns, rows, strict=True):
        states += level_of(values, row).astype(states.dtype, copy=False) * step
        complete &= ~np.isnan(values)
        step *= len(row) + 1
    return states, complete, step


def encode(
    columns: Sequence[Floats], cutoffs: Floats, trial: NDArray[np.uint32], lag: int
) -> tuple[Codes, Codes, NDArray[np.bool_]]:
    """The transitions within each trial, the state at each complete sample, and whether a
    transition starts at each sample."""
    states, complete, total = numbered(columns, cutoffs)
    counted = complete[:-lag] & complete[lag:] & (trial[:-lag] == trial[lag:])
    if not counted.any():
        raise ValueError(f"there are no transitions: no trial has complete samples {lag} apart")
    return (states[:-lag] * total + states[lag:])[counted], states[complete], counted


def unpooled(recording: Recording, pool: Pool) -> dict[str, Recording]:
    """The groups that remain apart once the factors named in `pool` are put together."""
    if isinstance(pool, bool):
        return recording.groups(() if pool else None)
    names = [pool] if isinstance(pool, str) else list(pool)
    if unknown := [name for name in names if name not in recording.factors]:
        raise ValueError(
            f"cannot pool {unknown[0]!r}: the columns of subjects and conditions are "
            f"{list(recording.factors)}"
        )
    return recording.groups([name for name in recording.factors if name not in names])


def _present(values: Floats, name: str) -> Floats:
    finite = np.isfinite(values)
    if not finite.any():
        raise ValueError(f"channel {name} has no values")
    if finite.all():
        return values
    if np.isinf(values).any():
        raise ValueError(f"channel {name} has an infinite value; mark a missing one with NaN")
    return values[finite]
