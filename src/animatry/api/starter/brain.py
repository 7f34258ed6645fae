"""A brain that keeps a fading trace of each input, and acts on those traces."""

from typing import Any

import numpy as np

from animatry import Brain, Gene, State


class Traces(Brain):
    units = ("trace",)  # the fields that are neurons, which can be recorded and lesioned
    output_range = (-1, 1)

    # A setting, which an experiment can change or sweep.
    weight_limit: float = 5.0

    # What evolves: Gene(shape, lowest, highest). `start` and `step` find the values in `g`.
    def genes(self, inputs: int, outputs: int) -> dict[str, Gene]:
        return {
            "kept": Gene(inputs, 0, 1),  # the share of each trace that survives a step
            "w": Gene((outputs, inputs), -self.weight_limit, self.weight_limit),
        }

    # The state with which every episode begins. `step` finds these fields in `s`.
    def start(self, g: Any) -> dict[str, Any]:
        return {"trace": np.zeros(g.inputs)}

    # NumPy for one step, from the inputs `x` to the outputs. Write np.where(c, a, b) for an `if`.
    def step(self, g: Any, s: State, x: Any) -> Any:
        s.trace = g.kept * s.trace + x
        return np.tanh(g.w @ s.trace)
