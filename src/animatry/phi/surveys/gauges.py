"""What is taken of each window: exact Φ or a Gaussian measure, beside its surrogates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from inspect import signature
from typing import Any, ClassVar

import numpy as np

from animatry.budget import Budget, Cost
from animatry.information import moments
from animatry.information.integrated import chance
from animatry.information.integrated import quantities as gaussian
from animatry.information.integrated.calculation import Calculation
from animatry.information.integrated.integration import integration
from animatry.information.value import Baseline
from animatry.phi import costs, quantities
from animatry.phi.recordings.averages import time_averages
from animatry.phi.recordings.binarise import checked_levels
from animatry.phi.recordings.estimate import estimate
from animatry.phi.recordings.surrogates import canonical_surrogate
from animatry.phi.recordings.transitions import Estimate
from animatry.signals import surrogates as kinds
from animatry.signals.recording import Recording

Measurement = dict[str, Any]  # A window's cells in the table.

_NOT_OPTIONS = {"trials", "channels", "lag", "threshold", "pool"}
_ROUNDING = 1e-9
_SYSTEM = 400  # bytes
_EXAMINED = range(7, 15)  # channels. Fewer cost little, and more are beyond counting.
_SECONDS_A_VALUE = {"shift": 2e-9, "phase": 8e-8}  # to make a surrogate


@dataclass(frozen=True)
class Exact:
    """Φ of the counted TPM, weighted by the time in each state."""

    name: str
    title: str
    surrogate: kinds.Kind
    surrogates: int
    options: Mapping[str, Any]
    budget: Budget

    unit: ClassVar[str] = ""
    extra: ClassVar[str] = "coverage"

    def cost(self, labels: Sequence[str], length: int) -> Cost:
        quantity, n = quantities.named(self.name), len(labels)
        quantity.check_binary(sizes := self._sizes(n))
        states, state = math.prod(sizes), _of_a_state(self.name, sizes)
        making = 3e-4 + n * length * _SECONDS_A_VALUE.get(kinds.name(self.surrogate), 3e-8)
        each = making + min(states, length) * state.seconds
        samples = n * length * (40 if self.surrogate == "shift" else 100)
        models = (1 + self.surrogates) * states * (_SYSTEM + 8 * sum(sizes))
        size = samples + 48 * states**2 + models + state.size
        return Cost((1 + self.surrogates) * each + 3e-8 * n * length, size)

    def __call__(
        self, window: Recording, lag: int, threshold: Any, seed: int, threads: int
    ) -> Measurement:
        options = {"gigabytes": self.budget.gigabytes, **self.options}
        found = estimate(window, lag=lag, threshold=threshold, **options)
        if found.constant:  # Φ would be that of fewer channels, and unlike the other windows'.
            raise ValueError(f"channel {found.constant[0]} is constant, or only settles")
        if found.sizes != self._sizes(len(found.labels)):
            raise ValueError("a channel has too few distinct values for its levels")
        if found.coverage < 1:
            _refuse_copies(found)
        rng = np.random.default_rng(seed)
        made = (canonical_surrogate(found, rng, self.surrogate) for _ in range(self.surrogates))
        models = [(found.canonical.tpm, found.canonical.occupancy)]
        models += [(each.tpm, each.occupancy) for each in made]
        averages = time_averages(models, self.name, threads, False, found.sizes, self.budget)
        phi, *chance = (each.phi for each in averages)
        return _beside(phi, np.array(chance)) | {self.extra: found.coverage}

    def _sizes(self, n: int) -> tuple[int, ...]:
        return tuple(checked_levels(self.options.get("levels", 2), n))


@dataclass(frozen=True)
class Gaussian:
    """A measure of `information.integration`, from the samples as they are."""

    name: str
    title: str
    surrogate: kinds.Kind
    surrogates: int
    options: Mapping[str, Any]
    budget: Budget

    extra: ClassVar[str] = "cut"

    @property
    def unit(self) -> str:
        return str(self.options.get("unit", "bits"))

    def cost(self, labels: Sequence[str], length: int) -> Cost:
        partition, search = self.options.get("partition"), self.options.get("search")
        calculation, n = (
            Calculation.of(gaussian.named(self.name), tuple(labels), partition, search),
            len(labels),
        )
        each = moments.cost(length, 2 * n) + calculation.cost() + Cost(5e-4 + 1e-8 * n * length)
        broken = [np.empty((0, n))] * 2  # A window may span trials.
        copies = 2 + (chance.copies(broken, self.surrogate) if self.surrogates else 0)
        return Cost((1 + self.surrogates) * each.seconds, each.size + 8 * copies * n * length)

    def __call__(
        self, window: Recording, lag: int, threshold: Any, seed: int, threads: int
    ) -> Measurement:
        found = integration(
            window,
            self.name,
            lag,
            surrogate=self.surrogate,
            surrogates=self.surrogates,
            seed=seed,
            hours=self.budget.hours,
            gigabytes=self.budget.gigabytes,
            workers=threads,
            progress=False,
            **self.options,
        )
        values = found.baseline.values if found.baseline else np.empty(0)
        return _beside(found.value, values) | {self.extra: found.cut}


Gauge = Exact | Gaussian


def gauge_for(
    measure: str,
    surrogate: kinds.Kind,
    surrogates: int,
    options: Mapping[str, Any],
    budget: Budget,
) -> Gauge:
    kinds.check(surrogate)
    gauge: Gauge
    if exact := quantities.QUANTITIES.get(measure):
        gauge = Exact(exact.name, exact.title, surrogate, surrogates, options, budget)
        known = signature(estimate).parameters.keys() - _NOT_OPTIONS
    else:
        try:
            named = gaussian.named(measure)
        except ValueError as error:
            raise ValueError(f"{error}, and the exact {', '.join(quantities.QUANTITIES)}") from None
        gauge = Gaussian(named.name, named.title, surrogate, surrogates, options, budget)
        known = {"partition", "search", "shrinkage", "unit"}
    for name in sorted(options.keys() - known):
        plural = {"lag": "lags", "threshold": "thresholds", "channels": "sets"}.get(name)
        advice = f": give {plural}=" if plural else ""
        raise ValueError(f"a survey of {gauge.title} has no option {name}{advice}")
    if isinstance(options.get("shrinkage"), str):
        raise ValueError("give the shrinkage as a number: values are comparable only at equal ones")
    return gauge


@cache
def _of_a_state(measure: str, sizes: tuple[int, ...]) -> Cost:
    """A counted TPM is noisy, and in it every unit seems to feed every other."""
    n, states = len(sizes), math.prod(sizes)
    if n not in _EXAMINED or states > 2**n:
        return Cost(quantities.named(measure).seconds(n) * states / 2**n)
    tpm = np.random.default_rng(0).uniform(0.3, 0.7, (states, n))
    return costs.cost(tpm, [0] * n, measure=measure)


def _refuse_copies(found: Estimate) -> None:
    """Half the states could never occur, and Φ would come from the rule for unseen ones."""
    samples = np.array(found.samples)
    correlations = np.corrcoef(samples[:, ~np.isnan(samples).any(axis=0)])
    for first, second in np.argwhere(np.triu(np.abs(correlations), 1) > 1 - _ROUNDING):
        raise ValueError(f"channel {found.labels[second]} is a copy of {found.labels[first]}")


def _beside(phi: float, chance: Any) -> Measurement:
    if math.isnan(phi):
        raise ValueError("every visited state is unreachable")
    if not len(chance):
        return {"phi": phi}
    if np.isnan(chance).any():
        raise ValueError("every visited state of a surrogate is unreachable")
    baseline = Baseline("", chance, phi)
    return {"phi": phi, "baseline": baseline.mean, "excess": phi - baseline.mean, "p": baseline.p}
