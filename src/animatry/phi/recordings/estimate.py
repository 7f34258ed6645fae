"""Estimating a TPM from recorded activity."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from animatry.phi.quantities import MAX_UNITS
from animatry.phi.recordings.binarise import Threshold, levels
from animatry.phi.recordings.settling import only_settles
from animatry.phi.recordings.transitions import Estimate, Unseen
from animatry.phi.tpms import Floats, state_table
from animatry.signals import rates
from animatry.signals.axes import Axes
from animatry.signals.labels import Nodes
from animatry.signals.recording import Recording
from animatry.signals.sources import Source, as_recording
from animatry.signals.tables.roles import Roles

Pool = bool | str | Sequence[str]


def estimate(
    trials: Source,
    *,
    channels: Nodes | None = None,
    lag: rates.Duration = 1,
    threshold: Threshold = "median",
    margin: float | None = None,
    unseen: Unseen = "uniform",
    labels: Sequence[str] | None = None,
    axes: Axes | None = None,
    roles: Roles | None = None,
    pool: Pool = False,
    rate: float | None = None,
) -> Estimate:
    """Split each channel into on and off, and count the transitions within each trial.

    Args:
        trials: A list of (steps, channels) arrays, one such array, the result of
            `read_recording`, DataFrames laid out as its files are, or MNE's Raw or Epochs. NaN
            marks a missing value, and no transition starts or ends at its sample.
        channels: Up to 8 channels, by number or label; by default all.
        lag: The samples between a state and its successor, or a time such as "20 ms".
        threshold: "median" or "mean" of each channel over all trials, which leaves a channel of
            0s and 1s as it is; or a number; or a number for each chosen channel.
        margin: Samples within this of the median or mean, in the channel's own units, are tied
            with it and join the smaller side; by default only rounding noise is. A threshold
            that is a number must be exceeded by more than this.
        unseen: After a state with no recorded successor, each channel is on with probability ½
            ("uniform"), or comes to rest at its usual value ("off").
        labels: The names of all the recorded channels.
        axes: An array's axes in order, such as "trial,channel,sample".
        roles: What columns hold, where their names do not say, such as {"rat": "subject"}.
        pool: The columns of subjects or conditions whose groups are to share their thresholds and
            TPM, such as "subject", or True for all. Groups that remain apart are refused.
        rate: Samples a second, if the lag is a time and the recording does not say.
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
    if n > MAX_UNITS:
        raise ValueError(
            f"{n} channels have 2**{n} states, and exact Φ is limited to {MAX_UNITS} channels. "
            "Choose some with channels= (--channels); if channels are rows, say so with axes= "
            "(--axes)"
        )
    columns = [
        np.concatenate([trial[:, channel] for trial in arrays], dtype=np.float64)
        for channel in range(n)
    ]
    cutoffs = levels(list(map(_present, columns, names)), threshold, margin)

    lengths = [len(trial) for trial in arrays]
    trial = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
    transitions, states = encode(columns, cutoffs, trial, lag)
    visits = np.bincount(states, minlength=1 << n)
    bits = state_table(n)
    excess_on = 2 * visits @ bits - visits.sum()
    spans = list(pairwise([0, *accumulate(lengths)]))
    settled = [
        only_settles((values[start:end] for start, end in spans), cutoff)
        for values, cutoff in zip(columns, cutoffs, strict=True)
    ]
    return Estimate(
        transitions=transitions,
        occupancy=visits / visits.sum(),
        rest=np.where(excess_on, excess_on > 0, bits[states[0]]),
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


def encode(
    columns: Sequence[Floats], cutoffs: Floats, trial: NDArray[np.uint32], lag: int
) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """The transitions within each trial, and the state at each complete sample."""
    states = np.zeros(len(columns[0]), np.uint16)
    complete = np.ones(len(states), np.bool_)
    for bit, (values, cutoff) in enumerate(zip(columns, cutoffs, strict=True)):
        states |= (values > cutoff).astype(np.uint16) << bit
        complete &= ~np.isnan(values)
    counted = complete[:-lag] & complete[lag:] & (trial[:-lag] == trial[lag:])
    if not counted.any():
        raise ValueError(f"there are no transitions: no trial has complete samples {lag} apart")
    return (states[:-lag] << len(columns) | states[lag:])[counted], states[complete]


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
