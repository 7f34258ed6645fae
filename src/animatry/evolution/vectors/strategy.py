"""The class that an optimiser of vectors is written as."""

from pydantic import Field

from animatry.evolution.optimiser import Optimiser
from animatry.evolution.problem import Problem
from animatry.evolution.scheme import Scheme
from animatry.evolution.selection import Keeper, Selection
from animatry.evolution.vectors.encoding import Encoding
from animatry.evolution.vectors.sampling import Sampler, Sampling


class Strategy(Sampler, Optimiser):
    """An optimiser of vectors. Subclass it, and write `begin`, `propose` and `update`.

    Annotated fields are its settings. All that it learns goes in its state, a dict of numbers and
    arrays, and all its randomness comes from the `rng` that it is given. It then works with every
    selection, with fixed networks and with any brain whose genes are arrays, and it can be resumed.
    """

    name = "strategy"

    population: int = Field(50, ge=1, le=1_000_000)
    """The number of genomes that it proposes in each generation."""

    def _samplers(self, selection: Selection) -> list["Strategy"]:
        """Among which the population is shared."""
        return [self]

    def _proposed(self, noisy: bool, selection: Selection) -> int:
        return self.population + len(self._samplers(selection))  # and their means

    def _scheme(self, problem: Problem, keeper: Keeper | None) -> Scheme:
        return Sampling(self._samplers(problem.selection), Encoding(problem), keeper)
