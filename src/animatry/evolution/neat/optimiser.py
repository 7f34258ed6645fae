"""NEAT as an optimiser."""

from typing import ClassVar

from animatry.evolution.neat.breeder import Breeder
from animatry.evolution.neat.founders import feed_forward, minimal, require_fit
from animatry.evolution.neat.genes import GENE
from animatry.evolution.neat.settings import NeatSettings
from animatry.evolution.neat.speciation import Speciation
from animatry.evolution.neat.topologies import FIRST, Topologies
from animatry.evolution.problem import Kind, Problem, network_bytes
from animatry.evolution.scheme import FromKeeper, Scheme
from animatry.evolution.selection import Keeper

_GROWTH = 4  # neurons, each with a few connections, that a run's genomes are taken to gain
_COPIES = 5  # of a genome: in the parents, the offspring, the state, and while breeding


class Neat(NeatSettings):
    """Evolves weights and topology together, shielding new structure in species.

    Under `pareto` or `map-elites` the selection chooses the parents, and there are no species.
    """

    name: ClassVar[str] = "neat"
    evolves: ClassVar[tuple[Kind, ...]] = ("networks",)
    grows: ClassVar[bool] = True

    def _likely_size(self, problem: Problem) -> tuple[int, int]:
        """Neurons and connections."""
        if self.rates == "per_gene":  # growth feeds on itself, up to the caps
            neurons = problem.inputs + problem.outputs + self.max_hidden
            return neurons, min(self.max_connections, neurons**2)
        first = feed_forward(problem).connections
        first = first if first <= self.max_connections else self.max_connections // 2
        return problem.neurons + _GROWTH, first + 3 * _GROWTH

    def _genome_bytes(self, problem: Problem) -> int:
        return GENE.itemsize * sum(self._likely_size(problem))

    def _bytes(self, problem: Problem) -> int:
        each = _COPIES * self._genome_bytes(problem) + network_bytes(*self._likely_size(problem))
        return self.evaluated(problem.noisy, problem.selection) * each

    def _check(self, problem: Problem) -> None:
        require_fit(minimal(problem, self.max_connections), Breeder(self, problem).rules, FIRST)

    def _scheme(self, problem: Problem, keeper: Keeper | None) -> Scheme:
        topologies = Topologies(self, problem)
        if keeper:
            return FromKeeper(topologies, keeper)
        return Speciation(self, topologies, problem.shifting)
