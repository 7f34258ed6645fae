"""The one update step of every network, on lanes of any width and precision."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry import lanes
from animatry.lanes.cache import helper, kernel, rebind, source_digest
from animatry.lanes.trace import Graph
from animatry.lanes.vector import Instructions, address
from animatry.network.activations import ACTIVATIONS
from animatry.network.network import Network
from animatry.network.population import Population
from animatry.network.schedule import FIRST_NEURON, ONE, Schedule, schedule

# Bound by `update_for` and `_activity_kernel`.
zeros: Any = None
load: Any = None
fma: Any = None
weight_of: Any = None
activate: Any = None
update: Any = None


def _update(slots: Any, plan: Any, writes: Any, sources: Any, weights: Any, fresh: bool) -> None:
    """Answer the stimulus in the input slots. The arguments are pointers into a `Schedule`."""
    first = plan[0] if fresh else plan[1]
    for _ in range(plan[3]):
        for write in range(4 * first, 4 * plan[2], 4):
            total = zeros()
            for edge in range(writes[write + 2], writes[write + 3]):
                total = fma(weight_of(weights, edge), load(slots, sources[edge]), total)
            activate(slots, writes[write], writes[write + 1], total)
        first = plan[1]


def update_for(instructions: Instructions, weights_differ: bool) -> Any:
    """The update step, with a weight for each edge, or a row of them if they differ by lane."""
    activations = []
    for function in ACTIVATIONS.values():
        graph = Graph(instructions.dtype)
        activations.append(graph.finish({1: function(graph.load(0))}))
    return rebind(
        _update,
        zeros=instructions.zeros,
        load=instructions.load,
        fma=instructions.fma,
        weight_of=instructions.load if weights_differ else instructions.splat,
        activate=instructions.choice(activations),
    )


def update_digest() -> str:
    """Changes whenever the compiled update step could."""
    return source_digest(Path(__file__).parent) + source_digest(Path(lanes.__file__).parent)


def _activity(plan: Schedule, stimuli: Any, slots: Any, recorded: Any) -> None:
    slots[ONE] = 1.0
    for step in range(len(stimuli)):
        for i in range(stimuli.shape[1]):
            slots[FIRST_NEURON + i] = stimuli[step, i]
        update(
            address(slots, 0),
            address(plan.plans, 0),
            address(plan.writes, 0),
            address(plan.sources, 0),
            address(plan.weights, 0),
            step == 0,
        )
        for neuron in range(recorded.shape[1]):
            recorded[step, neuron] = slots[FIRST_NEURON + neuron]


@cache
def _activity_kernel() -> Any:
    step = helper(update_for(Instructions(np.float64, 1), weights_differ=False))
    return kernel(rebind(_activity, update=step), update_digest())


def activity(network: Network, stimuli: NDArray[np.float64]) -> NDArray[np.float64]:
    """Every neuron's value after each stimulus."""
    plan, _ = schedule(Population.of([network]), stimuli.dtype)
    recorded = np.empty((len(stimuli), network.neurons))
    _activity_kernel()(plan, stimuli, np.zeros(plan.plans[0, 4]), recorded)
    return recorded
