"""Hold some of a controller's neurons at given values, wherever its step computes them."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.formatting import abridged
from animatry.lanes.replay import replay
from animatry.lanes.state import is_flag
from animatry.lanes.trace import Graph, Lanes

Neurons = NDArray[np.intp]
"""The number of the neuron that each entry of a value is."""


def by_neuron(given: Mapping[Any, float], units: Sequence[str], neurons: int) -> dict[int, float]:
    """Clamps by neuron number, from clamps by number, by a unit's name or by a field's."""
    first, found = neurons - len(units), dict[int, float]()
    for key, value in given.items():
        if isinstance(key, str):
            chosen = [first + i for i, n in enumerate(units) if key in (n, n.partition("[")[0])]
        else:
            chosen = [int(key)] if isinstance(key, int | np.integer) and 0 <= key < neurons else []
        if not chosen:
            names = abridged(units, 8)
            raise ValueError(
                f"there is no neuron {key!r}. Give a number from 0 to {neurons - 1}, counting the "
                f"inputs and outputs first, or the name of a unit ({names or 'it has none'})"
            )
        values = np.asarray(value, float).ravel()
        if len(values) not in (1, len(chosen)) or not np.isfinite(values).all():
            raise ValueError(f"{key!r} must be held at a finite number, not at {value!r}")
        found.update(zip(chosen, np.resize(values, len(chosen)).tolist(), strict=True))
    return found


class Clamps:
    """A unit's field is clamped whenever it is assigned. So is the computed value it was given,
    unless another field had that first: the step may well go on with a local variable.

    Args:
        held: Each neuron's clamp, or NaN.
        units: The neurons in each field of units.
    """

    def __init__(self, graph: Graph, held: Lanes, units: Mapping[str, Neurons]) -> None:
        self._graph, self._held, self._units = graph, held, units
        self.points: dict[int, Neurons] = {}
        """The nodes at which neurons are clamped, which is where they take their values."""
        self._owners: dict[int, Neurons | None] = {}
        self._first_computed = 0

    def apply(self, neurons: Neurons, value: Any) -> Any:
        if not neurons.size:
            return value
        first, places = int(neurons.flat[0]), neurons.ravel()
        in_order = np.array_equal(places, first + np.arange(len(places)))
        held = self._held[slice(first, first + len(places)) if in_order else places]
        held = held.reshape(neurons.shape)
        clamped: Any = np.where(np.isnan(held), value, held != 0 if is_flag(value) else held)
        self.points[clamped.index] = neurons
        return clamped

    def watched(self, fields: Mapping[str, Lanes]) -> dict[str, Lanes]:
        """The fields to begin the step with. Nothing traced so far belongs to a unit."""
        self._first_computed = len(self._graph.nodes)
        return {name: _Field(name, value, self.assigned) for name, value in fields.items()}

    def assigned(self, name: str, value: Any) -> Any:
        """What a field holds once it is given this value."""
        neurons, value = self._units.get(name), self._graph.array(value)
        whole = neurons is not None and neurons.shape == value.shape
        self._claim(value.index, neurons if whole else None)
        if neurons is not None:
            value = self.apply(neurons, value)
        return _Field(name, value, self.assigned)

    def _claim(self, index: int, neurons: Neurons | None) -> None:
        """Look through stacking and item assignment to the values that were computed."""
        nodes = self._graph.nodes
        node, parts = nodes[index], [nodes[i] for i in nodes[index].operands]
        if index < self._first_computed or index in self.points or index in self._owners:
            return
        if neurons is None:
            self._owners[index] = None
        elif node.op == "join":
            ends = np.cumsum([part.shape[node.value] for part in parts[:-1]])
            for i, own in zip(node.operands, np.split(neurons, ends, node.value), strict=True):
                self._claim(i, own)
        elif node.op == "reshape":
            self._claim(node.operands[0], neurons.reshape(parts[0].shape))
        elif node.op in ("take", "put") and node.selection:
            self._claim_selected(index, neurons)
        else:
            self._owners[index] = neurons

    def _claim_selected(self, index: int, neurons: Neurons) -> None:
        nodes = self._graph.nodes
        node, array = nodes[index], nodes[nodes[index].operands[0]]
        assert node.selection
        if any(axis.computed for axis in node.selection.axes):
            self._owners[index] = neurons
            return
        places = node.selection.places(array.shape)
        if node.op == "put":
            if array.op == "put":
                self._claim(node.operands[0], neurons)
            if nodes[node.operands[1]].size == np.size(own := neurons[places]):
                self._claim(node.operands[1], np.reshape(own, nodes[node.operands[1]].shape))
        elif array.size == node.size:  # only rearranged
            own = np.full(array.shape, -1)
            own[places] = neurons if array.shape else neurons.item()
            self._claim(node.operands[0], own if (own >= 0).all() else None)

    def throughout(self, stores: Mapping[int, Any]) -> dict[int, Any]:
        """The stores again, with each value that a unit owns clamped where it is computed."""

        def intercept(index: int, value: Any) -> Any:
            if index in self.points:
                self.points[value.index] = self.points[index]
            neurons = self._owners.get(index)
            return value if neurons is None else self.apply(neurons, value)

        return dict(zip(stores, replay(self._graph, stores.values(), intercept), strict=True))


class _Field(Lanes):
    """Assigning to some of its entries counts as assigning to the field."""

    __slots__ = ("_assigned", "_name")

    def __init__(self, name: str, value: Lanes, assigned: Callable[[str, Any], Lanes]) -> None:
        super().__init__(value.graph, value.index)
        self._name, self._assigned = name, assigned

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, value)
        self.index = self._assigned(self._name, self.copy()).index
