"""Taking Φ of a recording, of its surrogates and of its resamples."""

import math
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.phi.costs import checked_cost
from animatry.phi.naming import bit_string
from animatry.phi.quantities import named
from animatry.phi.recordings.averages import as_recorded, time_averages, visits
from animatry.phi.recordings.estimate import Pool, estimate, unpooled
from animatry.phi.recordings.groups import GroupResults
from animatry.phi.recordings.influence import influence_cost, weakest_influence
from animatry.phi.recordings.result import RecordingResult
from animatry.phi.recordings.surrogates import canonical_surrogate
from animatry.phi.recordings.transitions import (
    Counts,
    Estimate,
    Seed,
    count,
    occupancy_of,
)
from animatry.phi.substrate import System, system
from animatry.progress import Monitor
from animatry.signals import surrogates as kinds
from animatry.signals.axes import Axes
from animatry.signals.labels import Nodes
from animatry.signals.sources import Source, as_recording
from animatry.signals.tables.roles import Roles

_LEAST_BLOCKS = 10  # With fewer, resamples are too alike to give an interval.
_MOST_BLOCKS = 200
_WORTH_A_FORECAST = 10.0  # seconds


def from_recording(
    recording: Estimate | Source,
    *,
    measure: str = "iit3",
    state: ArrayLike | None = None,
    surrogate: kinds.Kind = "shift",
    surrogates: int = 59,
    resamples: int = 40,
    seed: Seed = 0,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    workers: int | None = None,
    progress: bool = True,
    **options: Any,
) -> RecordingResult | GroupResults:
    """Φ in each state and over time, and whether the channels are integrated.

    A recording of several subjects or conditions gives `GroupResults`, in which each group has
    the result that it would have alone, or the reason that it has none.

    Args:
        recording: An `Estimate`, or anything that `estimate` takes.
        measure: As for `batch`.
        state: Analyse this state alone, in place of the mean over time.
        surrogate: How the baseline loses the relation between the channels: "shift", "trials",
            "phase", or a function, as for `phi.surrogate`.
        surrogates: How many to make. With fewer than 19, no p can reach 0.05.
        resamples: How many times to resample blocks of transitions; 0 for no interval.
        hours, gigabytes: The CPU time and the memory that the call may be expected to take.
        options: Those of `estimate`, such as `channels`, `axes`, `lag`, `levels` and `pool`.
    """
    quantity, budget = named(measure), Budget(hours, gigabytes)
    kinds.check(surrogate)
    if surrogates < 19 or resamples < 0 or resamples == 1:
        raise ValueError(
            "a test needs at least 19 surrogates, and an interval 2 resamples (or 0 for none), "
            f"not {surrogates} and {resamples}. `time_average` gives Φ alone"
        )
    if isinstance(recording, Estimate) and options:
        raise ValueError(
            f"this recording is already counted: give {', '.join(options)} to estimate"
        )
    refusals: dict[str, ValueError] = {}
    if isinstance(recording, Estimate):
        estimates = {"": recording}
    else:
        estimates = _each(recording, refusals, **options)

    wanted, loads = {}, []
    for group, found in estimates.items():
        if len(found.labels) < 2:
            raise ValueError("integration needs at least two channels")
        quantity.check_binary(found.sizes)
        with _noting(group, refusals):
            wanted[group] = None if state is None else _recorded(found, state)
        weights = found.canonical.occupancy
        if group in wanted and (only := wanted[group]):
            weights = np.arange(len(weights)) == found.canonical_states[only.index]
        loads += visits(
            found.canonical.tpm, weights, found.canonical.sizes, 1 + surrogates + resamples
        )
    channels = max((len(found.labels) for found in estimates.values()), default=0)
    evaluations = int(sum(load.number for load in loads))
    what = f"{evaluations:,} values of {quantity.title} for {channels} channels"
    advice = (
        "To shorten that, choose fewer channels (--channels), a single state (--state), no "
        "interval (--resamples 0) or IIT 4.0's φ_s (measure='iit4', --iit 4)"
    )
    testing = sum((influence_cost(found.canonical) for found in estimates.values()), Cost())
    budget.require(checked_cost(loads, quantity, budget) + testing, what, advice)
    brief = Budget(_WORTH_A_FORECAST / 3600)
    if (
        progress
        and (cost := checked_cost(loads, quantity, brief) + testing).seconds > _WORTH_A_FORECAST
    ):
        print(f"{what} would take {cost}. {advice}.", file=sys.stderr, flush=True)

    results = {}
    for group, only in wanted.items():
        with _noting(group, refusals):
            results[group] = _analyse(
                estimates[group],
                measure,
                only,
                surrogate,
                surrogates,
                resamples,
                seed,
                workers,
                progress,
                budget,
            )
    if not results:
        group, error = next(iter(refusals.items()))
        if group:
            error.args = (f"{group}: {error}",)
        raise error
    if len(results) + len(refusals) == 1:
        return results.popitem()[1]
    return GroupResults(results, {group: str(error) for group, error in refusals.items()})


def _each(
    data: Source,
    refusals: dict[str, ValueError],
    channels: Nodes | None = None,
    axes: Axes | None = None,
    roles: Roles | None = None,
    labels: Sequence[str] | None = None,
    pool: Pool = False,
    rate: float | None = None,
    **counting: Any,
) -> dict[str, Estimate]:
    recording = as_recording(data, channels, axes, roles=roles, labels=labels, rate=rate)
    estimates = {}
    for group, own in unpooled(recording, pool).items():
        with _noting(group, refusals):
            estimates[group] = estimate(own, **counting)
    return estimates


@contextmanager
def _noting(group: str, refusals: dict[str, ValueError]) -> Iterator[None]:
    """Keep one group's refusal, so that the others still get their results."""
    try:
        yield
    except ValueError as error:
        refusals[group] = error


def _analyse(
    found: Estimate,
    measure: str,
    only: System | None,
    kind: kinds.Kind,
    surrogates: int,
    resamples: int,
    seed: Seed,
    workers: int | None,
    progress: bool,
    budget: Budget,
) -> RecordingResult:
    canonical = found.canonical
    shifting, resampling, permuting = np.random.default_rng(seed).spawn(3)
    models = [(canonical.tpm, canonical.occupancy)]
    with Monitor("Surrogates", 2.0, visible=progress) as monitor:
        for _ in range(surrogates):
            unrelated = canonical_surrogate(found, shifting, kind)
            models.append((unrelated.tpm, unrelated.occupancy))
            monitor.advance(1 / surrogates)
        influence = weakest_influence(canonical, permuting, monitor.advance)
    for counts in _resample(canonical, resamples, resampling):
        models.append((canonical.tpm_from(counts), occupancy_of(counts)))
    if only:
        always = np.eye(len(canonical.occupancy))[found.canonical_states[only.index]]
        models = [(tpm, always) for tpm, _ in models]

    observed, *others = time_averages(models, measure, workers, progress, canonical.sizes, budget)
    if only and math.isnan(observed.phi):
        raise only.unreachable()
    values = np.array([each.phi for each in others])
    senders, receivers = (tuple(canonical.labels[unit] for unit in side) for side in influence.cut)
    return RecordingResult(
        measure=measure,
        estimate=found,
        state=bit_string(only.state) if only else None,
        phi=observed.phi,
        per_state=as_recorded(observed.per_state, found),
        resampled=values[surrogates:],
        surrogate=kinds.name(kind),
        surrogates=values[:surrogates],
        weakest_cut=(senders, receivers),
        influence_p=influence.p,
        signed_p=influence.signed_p,
        untested=influence.untested,
        remark=influence.remark,
    )


def _recorded(found: Estimate, state: ArrayLike) -> System:
    wanted = system(found.tpm, state, labels=found.labels, sizes=found.sizes)
    if not found.occupancy[wanted.index]:
        raise ValueError(f"the state {wanted.describe()} never occurs in the recording")
    return wanted


def _resample(found: Estimate, resamples: int, rng: np.random.Generator) -> Iterator[Counts]:
    """Counts from blocks of consecutive transitions, drawn with replacement. Blocks keep the
    dependence between neighbours, and counting each once makes a resample's cost constant."""
    total = len(found.transitions)
    blocks = np.array_split(found.transitions, min(math.ceil(total ** (2 / 3)), _MOST_BLOCKS))
    if len(blocks) < _LEAST_BLOCKS:
        return
    seen = np.nonzero(found.counts)
    counts = np.array([count(block, len(found.states))[seen] for block in blocks])
    for _ in range(resamples):
        draws = rng.multinomial(len(blocks), np.full(len(blocks), 1 / len(blocks)))
        resampled = np.zeros_like(found.counts)
        resampled[seen] = draws @ counts
        yield resampled
