"""The call that takes a Gaussian measure of integration."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.information import rank
from animatry.information.integrated.calculation import Calculation
from animatry.information.integrated.covariances import Covariances
from animatry.information.integrated.data import Data, Shrinkage
from animatry.information.integrated.partitions import Partition, listed
from animatry.information.integrated.quantities import named
from animatry.information.integrated.result import Integration
from animatry.information.integrated.search import Search
from animatry.information.integrated.system import System
from animatry.information.units import Unit, per_nat
from animatry.information.value import Baseline
from animatry.machine import cores, one_blas_thread
from animatry.progress import Monitor, ignore
from animatry.signals import surrogates as surrogate_data
from animatry.signals.arrays import whole
from animatry.signals.axes import Axes
from animatry.signals.labels import Nodes
from animatry.signals.rates import Duration
from animatry.signals.sources import Source

_ADVICE = "Take fewer channels or surrogates, or give a partition"


def integration(
    series: Source | Covariances,
    measure: str = "phi_star",
    lag: Duration = 1,
    partition: Partition | None = None,
    *,
    search: Search | None = None,
    shrinkage: Shrinkage = None,
    unit: Unit = "bits",
    axes: Axes | None = None,
    channels: Nodes | None = None,
    rate: float | None = None,
    surrogates: int = 0,
    surrogate: surrogate_data.Kind | None = None,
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
        lag: The samples from past to present; or a time such as "20 ms", if the recording or
            `rate` says how many samples there are a second.
        partition: Each part's channels, by name or by number among those chosen; or "atomic",
            for each channel alone. By default, the cut in two with the least value.
        search: "exhaustive" or "queyranne". By default every cut is tried up to 16 channels, or
            12 for Φ_G.
        shrinkage: For short data, "ledoit_wolf" or a share below 1. It acts as noise in each
            sensor, and changes the value.
        surrogates: How many make the baseline. In each, the parts are moved against each other
            and any search is repeated.
        surrogate: "shift", "trials", "phase" or a function, as for `signals.surrogates.make`.
            By default it is "trials" if there are six or more, and otherwise "shift".
        workers: The number of threads; by default one for each core. It changes no value.

    Raises:
        Singular: The data are too short, or channels are constant or fixed by others.
        OverBudget: The estimated cost is more than `hours` or `gigabytes`.
    """
    scale, budget, quantity = per_nat(unit), Budget(hours, gigabytes), named(measure)
    workers = cores() if workers is None else whole("workers", workers)
    given = Data.of(series, lag, shrinkage, surrogates, surrogate, seed, axes, channels, rate)
    calculation = Calculation.of(quantity, given.labels, partition, search, workers)
    given.require_rows(calculation.n)
    budget.require(given.cost(calculation.cost()), str(calculation), _ADVICE)

    with _quiet_blas(), Monitor(quantity.title, 1 + surrogates, visible=progress) as monitor:

        def of_surrogate(made: Data) -> float:
            rank.require_full_rank(made.joint, made.labels, warn=False)
            return calculation.run(System(made.joint), monitor.advance)[0] * scale

        given.require_more_than_rounding()
        rank.require_full_rank(given.joint, given.labels)
        given.warn_of_doubts(calculation.n)
        system = System(given.joint)
        budget.require(
            given.cost(calculation.cost(calculation.effort(system))), str(calculation), _ADVICE
        )
        value, parts = calculation.run(system, monitor.advance)
        chance = list(given.by_chance(of_surrogate, listed(parts), ignore))
    baseline = Baseline(surrogate_data.name(given.surrogate), np.array(chance), value * scale)
    return Integration(
        value=value * scale,
        measure=quantity.name,
        estimator="gaussian",
        unit=unit,
        rows=given.rows or None,
        baseline=baseline if surrogates else None,
        partition=listed(parts),
        labels=given.labels,
        search=calculation.search,
        upper_bound=calculation.upper_bound,
        information=system.information * scale,
        lag=given.lag,
        shrinkage=given.share,
    )


@contextmanager
def _quiet_blas() -> Iterator[None]:
    """The kernels use SciPy's BLAS, which must be loaded before its threads can be limited."""
    import scipy.linalg  # noqa: F401

    with one_blas_thread():
        yield
