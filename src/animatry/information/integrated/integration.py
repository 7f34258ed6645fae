"""The call that takes a Gaussian measure of integration."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.information.integrated import moments, rank
from animatry.information.integrated.correlations import (
    Covariances,
    Shrinkage,
    check_shrinkage,
    correlations,
    lagged_rows,
    one_group,
    require_rows,
)
from animatry.information.integrated.partitions import Partition, listed
from animatry.information.integrated.plan import Plan
from animatry.information.integrated.result import Integration
from animatry.information.integrated.search import Search
from animatry.information.integrated.system import System, named
from animatry.information.rows import Rows, whole
from animatry.information.units import Unit, per_nat
from animatry.information.value import Baseline
from animatry.machine import cores, one_blas_thread
from animatry.progress import Monitor
from animatry.signals import surrogates as surrogate_data
from animatry.signals.axes import Axes
from animatry.signals.labels import Nodes, select
from animatry.signals.sources import Source, as_recording

_ADVICE = "Take fewer channels or surrogates, or give a partition"


def integration(
    series: Source | Covariances,
    measure: str = "phi_star",
    lag: int = 1,
    partition: Partition | None = None,
    *,
    search: Search | None = None,
    shrinkage: Shrinkage = None,
    unit: Unit = "bits",
    axes: Axes | None = None,
    channels: Nodes | None = None,
    surrogates: int = 0,
    surrogate: surrogate_data.Kind = "shift",
    seed: Any = 0,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    workers: int | None = None,
    progress: bool = True,
) -> Integration:
    """How much more the channels are together than in parts, if they are taken as Gaussian.

    None of these measures is a test of integration: mixing independent sources raises them too.

    Args:
        series: A (samples, channels) array, trials, a DataFrame, a file, an MNE object or
            `Covariances`. A row that holds a NaN is left out.
        measure: "phi_star", "phi_g", "phi_r", "whole_minus_sum" ("wms"),
            "stochastic_interaction" ("si") or "mutual_information" between the parts ("mi").
        lag: The samples from past to present.
        partition: Each part's channels, by name or by number among those chosen; or "atomic",
            for each channel alone. By default, the cut in two with the least value.
        search: "exhaustive" or "queyranne". By default every cut is tried up to 16 channels, or
            12 for Φ_G.
        shrinkage: For short data, "ledoit_wolf" or a share below 1. It acts as noise in each
            sensor, and changes the value.
        surrogates: How many make the baseline. In each, the parts are moved against each other
            and any search is repeated.
        surrogate: "shift", "trials", "phase" or a function, as for `signals.surrogates.make`.
        workers: The number of threads; by default one for each core. It changes no value.

    Raises:
        Singular: The data are too short, or channels are constant or fixed by others.
        OverBudget: The estimated cost is more than `hours` or `gigabytes`.
    """
    scale, budget, lag = per_nat(unit), Budget(hours, gigabytes), whole("lag", lag)
    quantity, surrogates = named(measure), whole("surrogates", surrogates, 0)
    workers = cores() if workers is None else whole("workers", workers)
    rng = np.random.default_rng(seed)
    check_shrinkage(shrinkage)
    surrogate_data.check(surrogate)

    source: Rows | Covariances
    if isinstance(series, Covariances):
        if surrogates or axes is not None or lag != 1:
            raise ValueError("lag, axes and surrogates are for samples, and these are covariances")
        every = range(len(series.labels))
        chosen = select(every if channels is None else channels, series.labels, "channel")
        source, labels, trials = series, tuple(series.labels[one] for one in chosen), []
    else:
        recording = one_group(as_recording(series, channels, axes))
        trials, labels, chosen = recording.trials, recording.labels, None
        source = lagged_rows(trials, lag)
    plan = Plan.of(quantity, labels, partition, search, workers)
    reading = Cost()
    if isinstance(source, Rows):
        require_rows(source, len(labels), shrinkage)
        reading = moments.cost(len(source), 2 * len(labels))
    copy = sum(trial.nbytes for trial in trials) if surrogates else 0

    def require(effort: float) -> None:
        each = reading + plan.cost(effort)
        seconds = each.seconds * (1 + surrogates) + 1e-9 * copy * surrogates
        budget.require(Cost(seconds, each.size + copy), str(plan), _ADVICE)

    require(1)
    with _quiet_blas(), Monitor(quantity.title, 1 + surrogates, visible=progress) as monitor:
        found = correlations(source, labels, shrinkage, chosen)
        rank.require_full_rank(found.joint, labels)
        system = System(found.joint)
        require(plan.effort(system))
        value, parts = plan.run(system, monitor.advance)
        chance = []
        for _ in range(surrogates):
            rows = lagged_rows(surrogate_data.make(trials, surrogate, rng, listed(parts)), lag)
            try:
                joint = correlations(rows, labels, found.shrinkage).joint
                rank.require_full_rank(joint, labels, warn=False)
            except rank.Singular as error:
                raise rank.Singular(f"in a surrogate, {error}") from None
            del rows  # Only one copy of the recording is held at a time.
            chance.append(plan.run(System(joint), monitor.advance)[0] * scale)
    baseline = Baseline(surrogate_data.name(surrogate), np.array(chance), value * scale)
    return Integration(
        value=value * scale,
        measure=quantity.name,
        estimator="gaussian",
        unit=unit,
        rows=found.rows,
        baseline=baseline if surrogates else None,
        partition=listed(parts),
        labels=labels,
        search=plan.search,
        upper_bound=plan.upper_bound,
        information=system.information * scale,
        lag=lag if trials else None,
        shrinkage=found.shrinkage,
    )


@contextmanager
def _quiet_blas() -> Iterator[None]:
    """The kernels use SciPy's BLAS, which must be loaded before its threads can be limited."""
    import scipy.linalg  # noqa: F401

    with one_blas_thread():
        yield
