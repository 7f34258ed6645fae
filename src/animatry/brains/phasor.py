"""A recurrent network whose signals are vectors in the plane."""

from typing import Any, ClassVar

import numpy as np
from pydantic import Field, NonNegativeInt

from animatry.brains.brain import Brain
from animatry.brains.genes import Gene, Genes
from animatry.lanes import rounded
from animatry.lanes.state import State


class Phasor(Brain):
    """For bodies that sense angles and distances. Each neuron holds a vector, as two units, and
    each weight scales and turns a vector, so no direction in the plane is favoured.

    The hidden neurons weigh the senses and each other. Each adapts: it subtracts an evolved share
    of its drive's running mean, which has an evolved time constant. The senses and the hidden
    neurons add up to one aim, and each output is the aim's part along a weighted sum of the
    body's directions. Inputs that neither `directions` nor `offsets` names are not used.
    """

    name: ClassVar[str] = "phasor"
    units: ClassVar[tuple[str, ...]] = ("r",)
    weights: ClassVar[tuple[str, ...]] = ("w_in", "w", "w_direct", "w_aim", "w_out")
    output_range: ClassVar[tuple[float, float]] = (-1.0, 1.0)

    directions: tuple[tuple[NonNegativeInt, ...], ...] = ()
    """For each part of the body, the inputs whose sum is its angle, counting from 0. An empty
    list gives a fixed axis, which suits a body whose senses turn with it."""
    offsets: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = ()
    """For each thing that is sensed, the input that is its distance and the one that is its angle.
    Distances should be about 1 or less."""
    full_turn: float = Field(360.0, gt=0)
    """The value of an input that stands for an angle of one whole turn."""
    hidden: int = Field(2, ge=1, le=1000)
    """The number of hidden neurons."""
    least_adaptation: float = Field(0.0, ge=0, le=1)
    """The least share of its mean drive that a neuron subtracts. At 1 it answers only to change."""

    def genes(self, inputs: int, outputs: int) -> dict[str, Gene]:
        """A weight's first axis is its real and imaginary parts. `log_` genes are powers of ten."""
        if not self.directions:
            raise ValueError(
                "a phasor brain must be told which inputs are angles. For the reaching arm, give "
                "directions = [[0], [0, 1]] and offsets = [[2, 3], [4, 5]]"
            )
        named = [each for group in (*self.directions, *self.offsets) for each in group]
        if max(named, default=0) >= inputs:
            raise ValueError(f"there is no input {max(named)}: there are {inputs}, counting from 0")
        n, senses = self.hidden, len(self.directions) + len(self.offsets)
        return {
            "w_in": Gene((2, n, senses), -1, 1),
            "log_gain_in": Gene((), -0.5, 1.5),
            "w": Gene((2, n, n), -0.5, 0.5),
            "adaptation": Gene(n, self.least_adaptation, 1),
            "log_tau": Gene(n, 1, 3),
            "w_direct": Gene((2, senses), -1, 1),
            "log_gain_direct": Gene(senses, -1, 2),
            "w_aim": Gene((2, n), -3, 3),
            "w_out": Gene((2, outputs, len(self.directions)), -1, 1),
            "log_gain_out": Gene((), -1, 1),
        }

    def start(self, g: Genes) -> dict[str, Any]:
        return {
            "r": np.zeros((2, self.hidden)),
            "mean_drive": np.zeros((2, self.hidden)),
            # Taking these powers at every step would be a third of a rollout's work.
            "gain_in": 10**g.log_gain_in,
            "rate": 10**-g.log_tau,
            "gain_direct": 10**g.log_gain_direct,
            "gain_out": 10**g.log_gain_out,
        }

    def step(self, g: Genes, s: State, x: Any) -> Any:
        senses = self._vectors(x)
        drive = s.gain_in * _weighed(g.w_in, senses) + _weighed(g.w, s.r)
        s.r = _squashed(drive - g.adaptation * rounded(s.mean_drive))
        s.mean_drive += (drive - rounded(s.mean_drive)) * s.rate
        direct = _weighed(g.w_direct, senses * s.gain_direct)
        aim = _squashed(direct + _weighed(g.w_aim, s.r))
        axes = _weighed(g.w_out, senses[:, : len(self.directions)])
        return np.tanh(s.gain_out * (axes[0] * aim[0] + axes[1] * aim[1]))

    def _vectors(self, x: Any) -> Any:
        """The body's directions and then the offsets: (x and y, senses)."""
        parts = [(1.0, sum(x[each] for each in group)) for group in self.directions]
        parts += [(x[distance], x[angle]) for distance, angle in self.offsets]
        radians = 2 * np.pi / self.full_turn
        return np.stack(
            [
                np.stack([length * wave(angle * radians) for length, angle in parts])
                for wave in (np.cos, np.sin)
            ]
        )


def _weighed(w: Any, vectors: Any) -> Any:
    """The product of complex weights and complex signals, each with its two parts first."""
    (real, imaginary), (x, y) = w, vectors
    return np.stack([real @ x - imaginary @ y, real @ y + imaginary @ x])


def _squashed(vectors: Any) -> Any:
    """Shorter than 1, in the same direction."""
    x, y = vectors
    return vectors / np.sqrt(1 + x * x + y * y)
