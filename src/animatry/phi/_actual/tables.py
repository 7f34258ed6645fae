"""The tables of one transition: ρ and α for every occurrence and purview, and what they sum to.

Here a set is a bit mask over the sources or over the targets. This module loads the kernels, so
the others import it on first use.
"""

from functools import cached_property, partial
from typing import Self

import numpy as np

from animatry.budget import Cost
from animatry.phi._actual import costs
from animatry.phi._actual.kernels import BLOCK, TIE, links, partitions, ratios
from animatry.phi._actual.pace import Pace
from animatry.phi._actual.transition import Direction, Transition
from animatry.phi._subsets import Floats, Ints


class Tables:
    """Made from each target's chance of doing what it did, after each state of the sources."""

    def __init__(self, chances: Floats, state: int, two_blocks: bool = False) -> None:
        self.chances, self.state, self.two_blocks = chances, state, two_blocks
        self.sources, self.targets = len(chances).bit_length() - 1, chances.shape[1]
        parents, children = ratios.connections(chances)
        self.reach: dict[Direction, Ints] = {"cause": parents, "effect": children}
        self.weighing = {"cause": costs.weighing(parents), "effect": costs.weighing(children)}
        self._filling = {
            "cause": costs.cause_ratios(int(parents[-1]).bit_count(), self.targets),
            "effect": costs.effect_ratios(self.sources, self.targets),
        }
        self._likelihoods: tuple[Floats, Ints, Ints] | None = None

    @classmethod
    def of(cls, chosen: Transition) -> Self:
        return cls(chosen.chances(), chosen.earlier.index, chosen.partitions == "two blocks")

    def cost(self, *directions: Direction, tables: int = 2) -> Cost:
        """Of α in those directions, with so many tables held at once."""
        parents = self.reach["cause"]
        count = costs.likelihoods([int(parents[1 << j]) for j in range(self.targets)])
        seconds = 1.2e-8 * count + sum(self._filling[d] + self.weighing[d] for d in directions)
        size = tables * costs.table_size(self.sources, self.targets)
        return Cost(seconds, size + 8 * count + 4 * self.chances.nbytes)

    def ratios(self, direction: Direction, pace: Pace) -> Floats:
        if self._likelihoods is None:
            self._likelihoods = ratios.likelihoods(self.chances, self.state, self.reach["cause"])
        reach, cause = self.reach[direction], direction == "cause"
        table = np.zeros((len(reach), max(BLOCK, 1 << (self.sources if cause else self.targets))))
        kernel = ratios.cause_ratios if cause else ratios.effect_ratios
        fill = partial(kernel, *self._likelihoods, reach, table)
        pace.over_sets(fill, len(self.chances), self._filling[direction])
        return table

    def alphas(self, direction: Direction, pace: Pace) -> Floats:
        table = self.ratios(direction, pace)
        self._weigh(table, table, direction, self.two_blocks, pace)
        return table

    def links(self, direction: Direction, pace: Pace) -> tuple[Floats, Ints]:
        """Each occurrence's α, and the pairs of an occurrence and a minimal purview."""
        return links.winners(self.alphas(direction, pace), self.reach[direction])

    def shared_causes(self, pace: Pace) -> tuple[Floats, Ints, Floats]:
        """The cause links, and each source's equal and Shapley shares in them."""
        alphas = self.alphas("cause", pace)
        strengths, winners = links.winners(alphas, self.reach["cause"])
        return strengths, winners, links.shares(alphas, strengths, winners, self.sources)

    def sums(self, pace: Pace) -> tuple[Floats, Floats, Floats]:
        """Σα within each part: of causes by targets and sources, then of effects and of both by
        sources and targets.

        A cut leaves α as it was for an occurrence and a purview in one of its pairs, and takes all
        of it otherwise. So a cut account sums to its pairs' entries here, and the minimum cut is
        the best partition of such a table.
        """
        causes, effects = self.alphas("cause", pace), self.alphas("effect", pace)
        links.accumulate(causes)
        links.accumulate(effects)
        both = effects.copy()
        both[:, : len(causes)] += causes[:, : len(effects)].T
        return causes, effects, both

    def parted(self, table: Floats, direction: Direction, two_blocks: bool, pace: Pace) -> "Parted":
        left = np.zeros(table.shape)
        best = self._weigh(table, left, direction, two_blocks, pace)
        return Parted(table, best, left, self.reach[direction])

    def _weigh(
        self, table: Floats, left: Floats, direction: Direction, two_blocks: bool, pace: Pace
    ) -> Floats:
        best = np.zeros(table.shape)
        step = partial(partitions.weigh, table, best, left, self.reach[direction], two_blocks)
        pace.over_sets(step, len(table), self.weighing[direction])
        return best


class Parted:
    """A table that has been weighed, from which the best partitions can be read back."""

    def __init__(self, table: Floats, best: Floats, left: Floats, reach: Ints) -> None:
        self.table, self.best, self.left, self.reach = table, best, left, reach

    @cached_property
    def _purviews(self) -> Ints:
        return np.arange(self.table.shape[1])

    def partition(self, occurrence: int, purview: int) -> tuple[float, list[tuple[int, int]]]:
        """What the best partition keeps, and its blocks with the units that each is handed."""
        kept, half, share = partitions.best_split(self.best, self.reach, occurrence, purview)
        if kept <= TIE:
            return kept, [(occurrence, 0)]
        return kept, self.blocks(half, share) + self.blocks(occurrence ^ half, purview ^ share)

    def blocks(self, occurrence: int, purview: int) -> list[tuple[int, int]]:
        """The same, where the occurrence may also stay whole."""
        within = purview & int(self.reach[occurrence])
        subsets = self._purviews[self._purviews & ~within == 0]
        enough = subsets[self.table[occurrence, subsets] >= self.best[occurrence, within] - TIE]
        if len(enough):
            return [(occurrence, int(enough[0]))]
        return self.partition(occurrence, within)[1]
