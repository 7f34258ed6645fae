"""Many networks packed end to end, so that a generation never passes through Python objects."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, SupportsIndex, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry import ragged
from animatry.brains.network.anatomy import CONNECTION_ARRAYS, NEURON_ARRAYS, Packed, hidden_names
from animatry.brains.network.network import Network


@dataclass(frozen=True, eq=False)
class Population(Packed, Sequence[Network]):
    """A sequence of networks with the same inputs and outputs.

    Nothing is checked here: make one with `Population.of` unless you breed valid networks yourself.
    """

    about: Mapping[str, Any] = field(default_factory=dict)
    """What each network that is taken from it says of where it came from."""

    @classmethod
    def of(cls, networks: Iterable[Network]) -> "Population":
        """Pack some networks."""
        if isinstance(networks, Population):
            return networks
        members = list(networks)
        if strays := [type(m).__name__ for m in members if not isinstance(m, Network)]:
            raise TypeError(f"expected networks, not {strays[0]}")
        shapes = {(member.inputs, member.outputs) for member in members}
        if len(shapes) != 1:
            raise ValueError(
                f"networks differ in their inputs and outputs: {sorted(shapes)}"
                if shapes
                else "no networks were given"
            )
        return cls(
            members[0].inputs,
            members[0].outputs,
            neuron_start=ragged.starts([member.neurons for member in members]),
            connection_start=ragged.starts([member.connections for member in members]),
            about={},
            cycles=np.array([member.cycles for member in members], np.int64),
            primed=np.array([member.primed for member in members], np.bool_),
            **{
                name: np.concatenate([getattr(member, name) for member in members])
                for name in NEURON_ARRAYS | CONNECTION_ARRAYS
            },
        )

    @classmethod
    def join(cls, parts: Sequence["Population"]) -> "Population":
        """One population after another."""
        names = (*NEURON_ARRAYS, *CONNECTION_ARRAYS, "cycles", "primed")
        return cls(
            parts[0].inputs,
            parts[0].outputs,
            neuron_start=ragged.starts(np.concatenate([part.neurons for part in parts])),
            connection_start=ragged.starts(np.concatenate([part.connections for part in parts])),
            about={},
            **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names},
        )

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> "Population":
        """The population that `to_arrays` stored, checked."""
        values: dict[str, Any] = {f.name: arrays[prefix + f.name] for f in fields(Packed)}
        values |= {name: int(values[name]) for name in ("inputs", "outputs")}
        stored = cls(**values)
        if not stored._is_sound():
            raise ValueError("the stored networks do not fit together")
        return stored

    def _is_sound(self) -> bool:
        """Whether compiled code, which checks no index, may walk these arrays."""
        ends = (self.neuron_start, NEURON_ARRAYS), (self.connection_start, CONNECTION_ARRAYS)
        for start, names in ends:
            if len(start) != len(self) + 1 or start[0] != 0 or (np.diff(start) < 0).any():
                return False
            if any(getattr(self, name).shape != (start[-1],) for name in names):
                return False
        size = np.repeat(self.neurons, self.connections)
        within = (self.source >= 0) & (self.source < size) & (self.target < size)
        sized = min(self.inputs, self.outputs) > 0 and self.primed.shape == self.cycles.shape
        return bool(
            sized and (self.hidden >= 0).all() and (within & (self.target >= self.inputs)).all()
        )

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """Named arrays to store."""
        return {prefix + f.name: np.asarray(getattr(self, f.name)) for f in fields(Packed)}

    @property
    def neurons(self) -> NDArray[np.int64]:
        """How many each network has, with its inputs and outputs."""
        return self.neuron_start[1:] - self.neuron_start[:-1]

    @property
    def hidden(self) -> NDArray[np.int64]:
        """How many hidden neurons each network has."""
        return self.neurons - self.inputs - self.outputs

    @property
    def unit_names(self) -> list[tuple[str, ...]]:
        """The names of each network's hidden neurons."""
        names = hidden_names(self.inputs + self.outputs, int(self.neurons.max()))
        return [names[:hidden] for hidden in self.hidden.tolist()]

    @property
    def connections(self) -> NDArray[np.int64]:
        """How many each network has."""
        return self.connection_start[1:] - self.connection_start[:-1]

    def take(self, members: ArrayLike) -> "Population":
        """The networks at these positions, or where this mask is true."""
        chosen = ragged.positions(members, len(self))
        neuron_start, neurons = ragged.entries(self.neuron_start, chosen)
        connection_start, connections = ragged.entries(self.connection_start, chosen)
        return Population(
            self.inputs,
            self.outputs,
            neuron_start=neuron_start,
            connection_start=connection_start,
            cycles=self.cycles[chosen],
            primed=self.primed[chosen],
            about=self.about,
            **{name: getattr(self, name)[neurons] for name in NEURON_ARRAYS},
            **{name: getattr(self, name)[connections] for name in CONNECTION_ARRAYS},
        )

    @overload
    def __getitem__(self, index: SupportsIndex) -> Network: ...
    @overload
    def __getitem__(self, index: slice) -> "Population": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Network | Population":
        if isinstance(index, slice):
            return self.take(np.arange(len(self))[index])
        i = range(len(self))[index]
        neurons = slice(*self.neuron_start[i : i + 2])
        connections = slice(*self.connection_start[i : i + 2])
        return Network(
            self.inputs,
            self.outputs,
            cycles=int(self.cycles[i]),
            primed=bool(self.primed[i]),
            about=dict(self.about),
            **{name: getattr(self, name)[neurons] for name in NEURON_ARRAYS},
            **{name: getattr(self, name)[connections] for name in CONNECTION_ARRAYS},
        )

    def __repr__(self) -> str:
        return f"<Population: {len(self)} networks, {self.inputs} inputs, {self.outputs} outputs>"
