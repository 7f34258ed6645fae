"""A controller made of weighted sums."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains import graphs
from animatry.brains.clamps import by_neuron
from animatry.brains.network.activations import LINEAR, NAMES, activation_code
from animatry.brains.network.anatomy import CONNECTION_ARRAYS, NEURON_ARRAYS, Anatomy
from animatry.brains.network.formats import files
from animatry.brains.network.stepper import Stepper
from animatry.brains.wiring import Wiring

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class Network(Anatomy):
    """Neurons joined by weighted connections.

    Neurons are numbered inputs first, then outputs, then hidden ones. In one update each neuron
    becomes activation(bias + Σ weight · source). A delayed connection reads its source as the
    previous update left it; the others read its new value, so they cannot form a loop.
    """

    @classmethod
    def of(cls, anatomy: Anatomy) -> "Network":
        """The network with these neurons and connections, as a file's reader gives them."""
        return cls(**vars(anatomy))

    @classmethod
    def build(
        cls,
        inputs: int,
        outputs: int,
        connections: Iterable[tuple[int, int, float]] = (),
        *,
        delayed: Iterable[tuple[int, int, float]] = (),
        hidden: int = 0,
        activation: str | Sequence[str] = "tanh",
        bias: ArrayLike = 0.0,
    ) -> "Network":
        """Wire a network by hand from (source, target, weight) triples.

        `activation` and `bias` are one value, or one for each output and then each hidden neuron.
        """
        immediate = list(connections)
        triples = [*immediate, *delayed]
        if any(len(triple) != 3 for triple in triples):
            raise ValueError("each connection is a triple of source, target and weight")
        source, target, weight = np.reshape(triples, (-1, 3)).T
        names = np.broadcast_to(activation, outputs + hidden)
        return cls(
            inputs,
            outputs,
            np.array([LINEAR] * inputs + [activation_code(str(name)) for name in names]),
            np.concatenate([np.zeros(inputs), np.broadcast_to(bias, outputs + hidden)]),
            source,
            target,
            weight,
            np.arange(len(weight)) >= len(immediate),
        )

    def replace(self, **changes: Any) -> "Network":
        """A copy with some fields changed."""
        return replace(self, **changes)

    @property
    def wiring(self) -> Wiring:
        """The connections whose weight is not 0."""
        live = self.weight != 0
        return Wiring(self.source[live], self.target[live], self.weight[live], self.delayed[live])

    def clamp(self, values: Mapping[Any, float]) -> "Network":
        """A copy with some neurons held at these values, by number or by name, as in `n5`.

        Each becomes linear, with the value as its bias and its incoming connections silenced. An
        input cannot, so what it would send is added to its targets' biases.
        """
        activation, bias, weight = self.activation.copy(), self.bias.copy(), self.weight.copy()
        held = by_neuron(values, self.unit_names, self.neurons)
        for neuron, value in sorted(held.items()):
            if neuron < self.inputs:
                leaving = self.source == neuron
                np.add.at(bias, self.target[leaving], value * weight[leaving])
                weight[leaving] = 0
            else:
                activation[neuron], bias[neuron], weight[self.target == neuron] = LINEAR, value, 0
        return self.replace(activation=activation, bias=bias, weight=weight)

    def run(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """Outputs (steps, outputs) for inputs (steps, inputs), from a fresh state, in float64."""
        return self.start().run(inputs)[:, self.inputs : self.inputs + self.outputs]

    def start(self) -> Stepper:
        """A fresh state, to step from a loop of your own."""
        return Stepper(self)

    @staticmethod
    def load(path: str | PathLike[str]) -> "Network":
        """Read our own JSON, neat-python's JSON export or ANJI's XML."""
        return Network.of(files.load(path))

    def save(self, path: str | PathLike[str]) -> None:
        """Write as JSON."""
        files.save(self, path)

    def to_networkx(self) -> "nx.MultiDiGraph":
        """Nodes have `role`, `name`, `activation` and `bias`; edges `weight` and `delayed`."""
        activation = [NAMES[code] for code in self.activation]
        return graphs.to_networkx(self, activation=activation, bias=self.bias.tolist())

    def to_dot(self) -> str:
        """The network in Graphviz's language."""
        return graphs.to_dot(self.to_networkx())

    def __eq__(self, other: object) -> bool:
        names = ("inputs", "outputs", "cycles", "primed", *NEURON_ARRAYS, *CONNECTION_ARRAYS)
        return isinstance(other, Network) and all(
            np.array_equal(getattr(self, name), getattr(other, name)) for name in names
        )

    def __repr__(self) -> str:
        return (
            f"<Network: {self.inputs} inputs, {self.hidden} hidden, {self.outputs} outputs, "
            f"{self.connections} connections>"
        )
