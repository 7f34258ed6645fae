"""Networks that learn during a life, by a modulated Hebbian rule (Soltoggio et al. 2008)."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from animatry.brains.brain import Brain
from animatry.brains.genes import Gene, Genes
from animatry.lanes.state import State


class Plastic(Brain):
    """A network that learns during an episode, by a Hebbian rule whose coefficients evolve.

    Each weight changes by tanh(m/2)·η·(A·pre·post + B·pre + C·post + D) after each update.

    A neuron's output is tanh(a/2), where a sums the inputs, a bias of 1 and the standard neurons,
    and m sums the modulatory ones. The neurons are one for each output, then the hidden ones, then
    the modulatory ones, and all update together. Weights are indexed (to, from), and the columns
    of `w` are the inputs, the bias, then the standard neurons. What is learnt is not inherited.
    """

    name: ClassVar[str] = "plastic"
    units: ClassVar[tuple[str, ...]] = ("o",)
    weights: ClassVar[tuple[str, ...]] = ("linked", "w_mod")  # a weight of 0 may grow again
    output_range: ClassVar[tuple[float, float]] = (-1.0, 1.0)

    hidden: int = Field(0, ge=0, le=1000)
    """The number of standard neurons besides the outputs."""
    modulatory: int = Field(1, ge=0, le=1000)
    """The number of modulatory neurons, which decide when the others learn. With none, learning is
    always on, and the rule's first factor is 1."""
    sparse: bool = False
    """Whether the gene `linked` evolves, so that a connection may be absent and never learn."""
    updates: int = Field(1, ge=1, le=10)
    """How many times the network is updated in each step of the task."""
    weight_limit: float = Field(10.0, gt=0)
    """Weights stay within this of 0, at birth and as they learn."""
    rate_limit: float = Field(100.0, ge=0)
    """The learning rate, η, lies within this of 0. With 0, nothing is learnt."""

    def genes(self, inputs: int, outputs: int) -> dict[str, Gene]:
        standard, limit = outputs + self.hidden, self.weight_limit
        n = standard + self.modulatory
        return {
            "w": Gene((n, inputs + 1 + standard), -limit, limit),
            "linked": Gene((n, inputs + 1 + standard), 0 if self.sparse else 1, 1, discrete=True),
            "w_mod": Gene((n, self.modulatory), -limit, limit),
            "rule": Gene(4, -1, 1),  # A, B, C and D
            "rate": Gene((), -self.rate_limit, self.rate_limit),
        }

    def start(self, g: Genes) -> dict[str, Any]:
        return {"o": np.zeros(len(g.w)), "w": g.linked * g.w}

    def step(self, g: Genes, s: State, x: Any) -> Any:
        standard = len(s.o) - self.modulatory
        a, b, c, d = g.rule
        for _ in range(self.updates):
            pre = np.concatenate([x, np.ones(1), s.o[:standard]])
            gate = np.tanh(g.w_mod @ s.o[standard:] / 2)[:, None] if self.modulatory else 1.0
            s.o = np.tanh(s.w @ pre / 2)
            post = s.o[:, None]
            change = gate * g.rate * ((a * post + b) * pre + (c * post + d))
            s.w = g.linked * np.clip(s.w + change, -self.weight_limit, self.weight_limit)
        return s.o[: standard - self.hidden]
