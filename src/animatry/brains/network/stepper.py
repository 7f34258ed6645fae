"""One network run by itself, in float64, on inputs that the caller supplies."""

from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains.network.anatomy import Anatomy
from animatry.brains.network.schedule import schedule
from animatry.brains.network.update import update_for
from animatry.brains.network.writes import FIRST_NEURON, ONE, SLOTS
from animatry.brains.stepping import Stepping
from animatry.lanes.cache import kernel, rebind
from animatry.lanes.vector import Instructions

# Bound by `_compiled`.
update: Any = None
pointer: Any = None
pointers: Any = None


def _run(arrays: Any, slots: Any, fresh: bool, stimuli: Any, activity: Any) -> None:
    plans, writes, sources, weights = pointers(arrays)
    for step in range(len(stimuli)):
        for i in range(stimuli.shape[1]):
            slots[FIRST_NEURON + i] = stimuli[step, i]
        update(pointer(slots), plans, writes, sources, weights, fresh and step == 0)
        for neuron in range(activity.shape[1]):
            activity[step, neuron] = slots[FIRST_NEURON + neuron]


@cache
def _compiled() -> Any:
    instructions = Instructions(np.float64, 1)
    step = update_for(instructions, weights_differ=False)
    bound = {"pointer": instructions.pointer, "pointers": instructions.pointers}
    return kernel(rebind(_run, "float64", update=step, **bound))


class Stepper(Stepping):
    """A network and the state of its neurons."""

    def __init__(self, network: Anatomy) -> None:
        super().__init__(network.inputs, network.outputs)
        self.network = network
        plan, _ = schedule(network.packed(), np.dtype(np.float64))
        self._arrays = tuple(plan)
        self._slots = np.zeros(plan.plans[0, SLOTS])
        self._slots[ONE] = 1.0
        self._fresh = True

    def run(self, inputs: ArrayLike) -> NDArray[np.float64]:
        stimuli = self._stimuli(inputs)
        activity = np.empty((len(stimuli), self.network.neurons))
        _compiled()(self._arrays, self._slots, self._fresh, stimuli, activity)
        self._fresh &= len(stimuli) == 0
        return activity
