"""The evolution strategy of Salimans, Ho, Chen, Sidor and Sutskever (2017)."""

from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from pydantic import Field

from animatry.evolution.genomes import Floats, SearchState, shares_below
from animatry.evolution.vectors.sampling import State
from animatry.evolution.vectors.strategy import Strategy

_MOMENTUM, _SMOOTHING, _TINY = 0.9, 0.999, 1e-8  # Adam's usual constants


class Es(Strategy):
    """Estimates a gradient from the ranks of mirrored samples, and follows it with Adam. Its time
    and memory are linear in the genes, so it suits the largest controllers."""

    name: ClassVar[str] = "es"

    population: int = Field(64, ge=2, le=1_000_000)
    """The number of samples in each generation. They come in pairs, on opposite sides of the mean.
    The mean is evaluated too."""
    sigma: float = Field(0.1, gt=0, le=100)
    """The standard deviation of each gene around the mean."""
    learning_rate: float = Field(0.05, gt=0, le=100)
    """How fast the mean moves. Each of its genes moves by at most about this much in a
    generation."""
    weight_decay: float = Field(0.005, ge=0, le=1)
    """How strongly each gene is pulled towards 0. This share of its value is taken off the
    gradient."""

    def begin(self, start: Floats, rng: Generator) -> dict[str, Any]:
        return {"mean": start, "momentum": 0 * start, "power": 0 * start, "steps": 0}

    def propose(self, state: State, rng: Generator) -> Floats:
        genomes = np.empty((self.population, len(state["mean"])))
        ahead, behind = np.split(genomes, [(self.population + 1) // 2])
        rng.standard_normal(out=ahead)
        ahead *= self.sigma
        np.subtract(state["mean"], ahead[: len(behind)], out=behind)
        ahead += state["mean"]
        return genomes

    def update(
        self, state: SearchState, genomes: Floats, fitness: Floats, rng: Generator
    ) -> dict[str, Any]:
        mean, steps = state["mean"], int(state["steps"]) + 1
        # The centred ranks sum to 0, so the mean drops out of the sum over samples.
        ranks = shares_below(fitness) - 0.5
        gradient = ranks @ genomes / (self.population * self.sigma) - self.weight_decay * mean
        momentum = _MOMENTUM * state["momentum"] + (1 - _MOMENTUM) * gradient
        power = _SMOOTHING * state["power"] + (1 - _SMOOTHING) * gradient**2
        size = np.sqrt(power / (1 - _SMOOTHING**steps)) + _TINY
        mean = mean + self.learning_rate / (1 - _MOMENTUM**steps) * momentum / size
        return {"mean": mean, "momentum": momentum, "power": power, "steps": steps}
