"""What a brain keeps from step to step besides its units."""

from functools import lru_cache
from typing import Any

import numpy as np

from animatry.brains.network.writes import FIRST_NEURON
from animatry.brains.phenotype import Phenotype
from animatry.brains.stepper import CLOCK
from animatry.brains.traced import TracedBrain
from animatry.lanes.state import STEP, THINK, State
from animatry.lanes.trace import Graph


def private_fields(one: Phenotype) -> dict[str, range]:
    """Where each lies in a whole state. `step` is among them if the brain reads it."""
    return _private_fields(TracedBrain.of(one.packed()))


@lru_cache(maxsize=64)
def _private_fields(brain: TracedBrain) -> dict[str, range]:
    rows = {name: (p.row, p.size) for name, p in brain.places.items()}
    graph = Graph(np.float64)
    clock = {name: graph.load(row) for row, name in enumerate(CLOCK, brain.slots)}
    _, s, _ = brain.step(graph, lambda fields: _Watched({**fields, **clock}, stream=THINK))
    if vars(s).get("_timed"):
        rows[STEP] = brain.slots, 1
    return {
        name: range(row - FIRST_NEURON, row - FIRST_NEURON + size)
        for name, (row, size) in rows.items()
        if name not in brain.architecture.units
    }


class _Watched(State):
    """Notes whether `step` is read, other than to draw noise."""

    @property
    def step(self) -> Any:
        vars(self)["_timed"] = True
        return vars(self)[STEP]

    def uniform(self, shape: int | tuple[int, ...] = ()) -> Any:
        timed, noise = vars(self).get("_timed"), super().uniform(shape)
        vars(self)["_timed"] = timed
        return noise
