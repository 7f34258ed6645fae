"""What any controller offers to a loop that supplies its inputs."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Stepping(ABC):
    """A controller and its state, which each call moves on."""

    def __init__(self, inputs: int, outputs: int) -> None:
        self._inputs, self._outputs = inputs, outputs

    @abstractmethod
    def run(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """Every neuron's value, (steps, neurons), for inputs of shape (steps, inputs)."""

    def step(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """The outputs for one stimulus."""
        return self.run(np.asarray(inputs)[None])[0, self._inputs : self._inputs + self._outputs]

    def _stimuli(self, inputs: ArrayLike) -> NDArray[np.float64]:
        stimuli = np.array(inputs, np.float64, order="C")
        if stimuli.ndim != 2 or stimuli.shape[1] != self._inputs:
            raise ValueError(f"inputs must have shape (steps, {self._inputs}), not {stimuli.shape}")
        return stimuli
