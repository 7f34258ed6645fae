"""Φ over the course of a recording."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.phi.batches import values
from animatry.phi.costs import Load, checked_cost, in_states
from animatry.phi.effort import MODEST, Effort
from animatry.phi.quantities import named
from animatry.phi.recordings.transitions import Estimate
from animatry.phi.substrate import Units, system
from animatry.phi.tpms import Floats, value_table
from animatry.result import number


class TimeAverage(NamedTuple):
    """A measure over the course of a recording.

    Attributes:
        measure: Its name.
        phi: The mean over time, leaving out time in unreachable states; NaN if that is all of it.
        per_state: (2**n,) the value in each state; NaN where it is unvisited or unreachable.
    """

    measure: str
    phi: float
    per_state: Floats

    def __repr__(self) -> str:
        states = np.count_nonzero(~np.isnan(self.per_state))
        return f"Mean {self.measure} over time: {number(self.phi)} (states: {states:,})"


def time_average(
    recording: Estimate,
    *,
    measure: str = "iit3",
    workers: int | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> TimeAverage:
    """Φ in each visited state of an estimate, and its mean weighted by the time spent there.

    Sampling alone makes this positive. `from_recording` gives the baseline to compare it with.
    """
    canonical, quantity, budget = recording.canonical, named(measure), Budget(hours, gigabytes)
    quantity.check_binary(canonical.sizes)
    model = canonical.tpm, canonical.occupancy
    budget.require(
        checked_cost(visits(*model, canonical.sizes), quantity, budget),
        f"the {quantity.title} of {len(canonical.labels)} channels in every state that they visit",
        "Choose fewer channels (--channels)",
    )
    [average] = time_averages([model], measure, workers, progress, canonical.sizes, budget)
    return average._replace(per_state=as_recorded(average.per_state, recording))


def visits(tpm: Floats, occupancy: Floats, sizes: Units = (), times: int = 1) -> list[Load]:
    """The work of so many time averages like this one."""
    if tpm.shape[1] < 2:
        return []
    network = system(tpm, [0] * tpm.shape[1], sizes=sizes if tpm.ndim > 2 else None)
    return [in_states(network, np.flatnonzero(occupancy), times)]


def as_recorded(per_state: Floats, recording: Estimate) -> Floats:
    """Values for the states of `recording.canonical`, by the recording's own states."""
    return np.where(recording.occupancy > 0, per_state[recording.canonical_states], np.nan)


def time_averages(
    models: Sequence[tuple[Floats, Floats]],
    measure: str,
    workers: int | None,
    progress: bool,
    sizes: Units = (),
    budget: Budget = MODEST.budget,
) -> list[TimeAverage]:
    """For many pairs of a TPM and an occupancy of one size, in a single batch.

    Fewer than two units have nothing to integrate, and give 0. The caller must have checked the
    cost.
    """
    quantity, units = named(measure), models[0][0].shape[1]
    quantity.check_binary(sizes)
    occupancies = np.array([occupancy for _, occupancy in models])
    per_state = np.where(occupancies > 0, 0.0, np.nan)
    if units > 1:
        states = [tuple(state) for state in value_table(sizes or (2,) * units).tolist()]
        checked = [
            system(tpm, states[0], sizes=sizes if tpm.ndim > 2 else None) for tpm, _ in models
        ]
        systems = [replace(checked[row], state=states[s]) for row, s in np.argwhere(occupancies)]
        per_state[occupancies > 0] = values(systems, quantity, Effort(budget, workers, progress))
    weights = np.where(np.isnan(per_state), 0, occupancies)
    with np.errstate(invalid="ignore"):
        means = np.nansum(per_state * weights, axis=1) / weights.sum(axis=1)
    return [TimeAverage(measure, float(m), row) for m, row in zip(means, per_state, strict=True)]
