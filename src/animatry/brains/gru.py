"""A layer of gated recurrent units (Cho et al. 2014)."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from animatry.brains.brain import Brain
from animatry.brains.genes import Gene, Genes
from animatry.lanes import logistic
from animatry.lanes.state import State


class Gru(Brain):
    """Gated recurrent units, which evolve when to keep what they hold. A tanh layer reads them.

    The first axis of `w_in`, `w` and `bias` is the update gate z, the reset gate r and the
    candidate c: h becomes z·h + (1 − z)·tanh(w_in x + w (r·h) + bias).
    """

    name: ClassVar[str] = "gru"
    units: ClassVar[tuple[str, ...]] = ("h",)
    weights: ClassVar[tuple[str, ...]] = ("w_in", "w", "w_out")
    output_range: ClassVar[tuple[float, float]] = (-1.0, 1.0)

    hidden: int = Field(4, ge=1, le=1000)
    """The number of units."""
    weight_limit: float = Field(3.0, gt=0)
    """Weights and biases lie within this of 0."""

    def genes(self, inputs: int, outputs: int) -> dict[str, Gene]:
        n, limit = self.hidden, self.weight_limit
        shapes = {
            "w_in": (3, n, inputs),
            "w": (3, n, n),
            "bias": (3, n),
            "w_out": (outputs, n),
            "bias_out": (outputs,),
        }
        return {name: Gene(shape, -limit, limit) for name, shape in shapes.items()}

    def start(self, g: Genes) -> dict[str, Any]:
        return {"h": np.zeros(self.hidden)}

    def step(self, g: Genes, s: State, x: Any) -> Any:
        update = logistic(g.w_in[0] @ x + g.w[0] @ s.h + g.bias[0])
        reset = logistic(g.w_in[1] @ x + g.w[1] @ s.h + g.bias[1])
        candidate = np.tanh(g.w_in[2] @ x + g.w[2] @ (reset * s.h) + g.bias[2])
        s.h = update * s.h + (1 - update) * candidate
        return np.tanh(g.w_out @ s.h + g.bias_out)
