"""Networks as bare arrays: all that the schedule and the file formats need to know of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains.network.activations import LINEAR, NAMES

NEURON_ARRAYS = {"activation": np.int8, "bias": np.float64}
CONNECTION_ARRAYS = {
    "source": np.int32,
    "target": np.int32,
    "weight": np.float64,
    "delayed": np.bool_,
}


@dataclass(frozen=True, eq=False)
class Packed:
    """Networks with the same inputs and outputs, end to end. Nothing is checked here.

    Network i owns `neuron_start[i]:neuron_start[i + 1]` of the neuron arrays, and likewise for
    connections. Sources and targets count within their own network.
    """

    inputs: int
    outputs: int
    neuron_start: NDArray[np.int64]
    activation: NDArray[np.int8]
    bias: NDArray[np.float64]
    connection_start: NDArray[np.int64]
    source: NDArray[np.int32]
    target: NDArray[np.int32]
    weight: NDArray[np.float64]
    delayed: NDArray[np.bool_]
    cycles: NDArray[np.int64]
    primed: NDArray[np.bool_]

    def __len__(self) -> int:
        return len(self.cycles)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """One network's neurons and connections, checked. `Network` adds what can be done with them."""

    inputs: int
    """How many inputs it has."""
    outputs: int
    """How many outputs it has."""
    activation: NDArray[np.int8]
    """Each neuron's activation, as its place in `activations.NAMES`."""
    bias: NDArray[np.float64]
    """Each neuron's bias."""
    source: NDArray[np.int32]
    """The neuron that each connection leaves."""
    target: NDArray[np.int32]
    """The neuron that each connection enters."""
    weight: NDArray[np.float64]
    """Each connection's weight."""
    delayed: NDArray[np.bool_]
    """Whether each connection reads its source as the previous update left it."""
    cycles: int = 1
    """Updates for each step of the task."""
    primed: bool = False
    """ANJI's rule: the first update's delayed connections see the first stimulus, not zeros."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """Where it came from, such as its task's settings. Saved with it."""

    def __post_init__(self) -> None:
        for name, dtype in (NEURON_ARRAYS | CONNECTION_ARRAYS).items():
            object.__setattr__(self, name, _copy(name, getattr(self, name), dtype))
        self._check()

    def _check(self) -> None:
        if self.inputs < 1 or self.outputs < 1 or self.hidden < 0 or self.cycles < 1:
            raise ValueError("a network needs at least one input, one output and one cycle a step")
        if len(self.bias) != self.neurons:
            raise ValueError(f"{len(self.bias)} biases for {self.neurons} neurons")
        if not len(self.source) == len(self.target) == len(self.delayed) == self.connections:
            raise ValueError("each connection needs a source, a target, a weight and a delay")
        if ((self.activation < 0) | (self.activation >= len(NAMES))).any():
            raise ValueError("a neuron has an unknown activation")
        ends = np.concatenate([self.source, self.target])
        if (stray := ends[(ends < 0) | (ends >= self.neurons)]).size:
            raise ValueError(f"a connection names neuron {stray[0]}, but there are {self.neurons}")
        if (self.target < self.inputs).any():
            raise ValueError(f"a connection leads into input {self.target.min()}")
        if (self.activation[: self.inputs] != LINEAR).any() or self.bias[: self.inputs].any():
            raise ValueError("inputs must be linear and have no bias")
        if not (np.isfinite(self.weight).all() and np.isfinite(self.bias).all()):
            raise ValueError("a weight or a bias is not a finite number")

    @property
    def neurons(self) -> int:
        """How many it has, with its inputs and outputs."""
        return len(self.activation)

    @property
    def hidden(self) -> int:
        """How many hidden neurons it has."""
        return self.neurons - self.inputs - self.outputs

    @property
    def unit_names(self) -> tuple[str, ...]:
        """The names of the hidden neurons, such as `n5` for neuron 5."""
        return hidden_names(self.inputs + self.outputs, self.neurons)

    @property
    def connections(self) -> int:
        """How many it has, with any whose weight is 0."""
        return len(self.weight)

    def packed(self) -> Packed:
        """As a pack of one, which is the form that the engine runs."""
        return Packed(
            self.inputs,
            self.outputs,
            neuron_start=np.array([0, self.neurons], np.int64),
            connection_start=np.array([0, self.connections], np.int64),
            cycles=np.array([self.cycles], np.int64),
            primed=np.array([self.primed], np.bool_),
            **{name: getattr(self, name) for name in NEURON_ARRAYS | CONNECTION_ARRAYS},
        )


def hidden_names(first: int, end: int) -> tuple[str, ...]:
    """Hidden neurons go by their numbers."""
    return tuple(f"n{neuron}" for neuron in range(first, end))


def _copy(name: str, values: ArrayLike, dtype: Any) -> NDArray[Any]:
    """A list of that type. NumPy's own cast would round a neuron's number, or wrap it round."""
    given = np.asarray(values)
    if given.ndim != 1:
        raise ValueError(f"{name} must be a list, not of shape {given.shape}")
    if given.dtype == dtype or not issubclass(dtype, np.integer):
        return given.astype(dtype)
    with np.errstate(invalid="ignore"):
        copy = given.astype(dtype)
    if (strays := given[copy != given]).size:
        raise ValueError(f"{strays[0]} cannot be a {name}")
    return copy
