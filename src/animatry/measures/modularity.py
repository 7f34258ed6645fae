"""How far a controller's wiring falls into modules: Leicht and Newman's (2008) directed Q."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from animatry.brains.controllers import AnyController, Pack
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.measures.division import best_division, rewired
from animatry.measures.measure import Measure, as_sequence, require_controller

_SWAPS_A_LINK = 10


class Modularity(Measure):
    """How far the neurons fall into modules, which are groups with more links within than between
    them.

    The value is Q for the best division that is found: the share of the links that lie within
    modules, minus the share that chance would give neurons with the same numbers of links in and
    out. With no links it is NaN, and a fitness reads 0.
    """

    weighted: bool = False
    """Whether a link counts by the size of its weight. A fully connected brain needs this."""
    controls: int = Field(0, ge=0, le=10_000)
    """How many random rewirings are made for comparison. Each keeps every neuron's numbers of links
    in and out. Their mean Q is the column `modularity_random`."""

    def columns(self, name: str) -> list[str]:
        return [name, *[f"{name}_random"] * (self.controls > 0)]

    def as_fitness(
        self, task: Task, first: AnyController, *, grows: bool, penalised: bool
    ) -> float:
        return 0.0

    def __call__(self, task: Task, networks: Pack, seed: Seed) -> NDArray[np.float64]:
        return self._of_each(networks, seed)

    def _of_each(self, controllers: Iterable[AnyController], seed: Seed) -> NDArray[np.float64]:
        rows = [self._row(controller, seed) for controller in controllers]
        return np.reshape(rows, (-1, 2) if self.controls else -1)

    def _row(self, controller: AnyController, seed: Seed) -> list[float]:
        links = controller.neurons, *_links(controller, self.weighted)
        q, _ = best_division(*links)
        if not self.controls or math.isnan(q):
            return [q] * (1 + (self.controls > 0))
        neurons, source, target, weight = links
        rng, random = np.random.default_rng(seed), []
        for _ in range(self.controls):
            swaps = rng.integers(len(source), size=(_SWAPS_A_LINK * len(source), 2))
            ends = rewired(neurons, source, target, swaps)
            random.append(best_division(neurons, source, ends, rng.permutation(weight))[0])
        return [q, float(np.mean(random))]


def modularity(
    controllers: AnyController | Iterable[AnyController],
    *,
    weighted: bool = False,
    controls: int = 0,
    seed: Seed = 0,
) -> Any:
    """Q of a controller, or of each of many. With `controls`, a last axis holds Q and its mean
    over that many random rewirings, which alone depend on `seed`."""
    measure = Modularity.from_arguments(weighted=weighted, controls=controls)
    values = measure._of_each(as_sequence(controllers), seed)
    return values if isinstance(controllers, Iterable) else values[0]


def modules(controller: AnyController, *, weighted: bool = False) -> list[list[int]]:
    """The division that gives `modularity`, as neurons' numbers. One with no link is in none."""
    require_controller(controller)
    source, target, weight = _links(controller, weighted)
    _, module = best_division(controller.neurons, source, target, weight)
    linked = np.union1d(source, target)
    return sorted(linked[module[linked] == label].tolist() for label in np.unique(module[linked]))


def _links(
    controller: AnyController, weighted: bool
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]:
    """One for each ordered pair of neurons that is joined, whatever the order of the genes."""
    source, target, weight, _ = controller.wiring
    codes = source.astype(np.int64) * controller.neurons + target
    pairs, pair_of = np.unique(codes, return_inverse=True)
    size = np.ones(len(pairs))
    if weighted and len(pairs):
        size = np.bincount(pair_of, abs(weight) / abs(weight).max()).astype(float)
    return *np.divmod(pairs, controller.neurons), size
