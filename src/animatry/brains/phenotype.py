"""One controller of a brain."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains import files, graphs
from animatry.brains.architecture import Architecture
from animatry.brains.blueprint import Blueprint
from animatry.brains.clamps import by_neuron
from animatry.brains.dependence import strengths
from animatry.brains.genotypes import Genotypes, genome_of
from animatry.brains.stepper import Stepper
from animatry.brains.traced import TracedBrain
from animatry.brains.wiring import Wiring

if TYPE_CHECKING:
    import networkx as nx


@dataclass(frozen=True, eq=False)
class Phenotype:
    """A brain with values for its genes. Its neurons are numbered as a network's are: inputs
    first, then outputs, then the brain's units."""

    architecture: Architecture
    """Its brain, sized for its inputs and outputs."""
    genome: NDArray[Any]
    """The entries of all the genes in turn, or the bytes."""
    clamped: Mapping[int, float] = field(default_factory=dict)
    """The values at which some neurons are held."""
    forgetful: bool = False
    """Whether each step begins from the state that `start` gave."""
    about: Mapping[str, Any] = field(default_factory=dict)
    """Where it came from, such as its task's settings. Saved with it."""

    @property
    def brain(self) -> Blueprint:
        """The brain, with its settings. It is an error to ask if the code was not given."""
        return self.architecture.brain

    @property
    def genes(self) -> dict[str, NDArray[Any]]:
        """A copy of each gene's values, by name."""
        return self.architecture.named(self.genome.copy())

    @property
    def inputs(self) -> int:
        """How many inputs it has."""
        return self.architecture.inputs

    @property
    def outputs(self) -> int:
        """How many outputs it has."""
        return self.architecture.outputs

    @property
    def hidden(self) -> int:
        """How many units it has."""
        return len(self.unit_names)

    @property
    def neurons(self) -> int:
        """How many inputs, outputs and units it has in all."""
        return self.architecture.neurons

    @property
    def unit_names(self) -> tuple[str, ...]:
        """Such as `y[0]`, in the order of their numbers."""
        return self.architecture.unit_names

    @property
    def connections(self) -> int:
        """The entries of the brain's `weights` that are not 0."""
        return int(self.packed().connections[0])

    @cached_property
    def wiring(self) -> Wiring:
        """A link wherever one neuron can act on another, directly or through other fields."""
        return Wiring.of(strengths(self.packed()))

    @property
    def rest(self) -> NDArray[np.float64]:
        """Each neuron's value before the first step. Inputs and outputs have 0."""
        return self.start().first[: self.neurons]

    def run(self, inputs: ArrayLike, seed: int = 0) -> NDArray[np.float64]:
        """Outputs (steps, outputs) for inputs (steps, inputs), from a fresh state, in float64."""
        return self.start(seed).run(inputs)[:, self.inputs : self.inputs + self.outputs]

    def start(self, seed: int = 0) -> Stepper:
        """A fresh state, to step from a loop of your own. The seed is of any noise."""
        return Stepper(self.packed(), seed)

    def clamp(self, values: Mapping[Any, float]) -> "Phenotype":
        """A copy with some neurons held at these values, by number or by name, as in `y[0]`."""
        held = by_neuron(values, self.unit_names, self.neurons)
        places = TracedBrain.of(self.packed()).places
        for name, units in self.architecture.by_field(np.arange(self.neurons)).items():
            if places[name].flag and {held.get(unit, 0) for unit in units.flat} - {0, 1}:
                raise ValueError(f"the units {name!r} are flags, so they are held at 0 or 1")
        return replace(self, clamped={**self.clamped, **held})

    def packed(self) -> Genotypes:
        """As a pack of one, which is the form that the engine runs."""
        held = None
        if self.clamped or self.forgetful:
            held = np.full((1, self.neurons + 1), np.nan)
            held[0, list(self.clamped)] = list(self.clamped.values())
            held[0, -1] = 1.0 if self.forgetful else np.nan
        return Genotypes(self.architecture, self.genome, np.array([0, len(self.genome)]), held)

    def replace(self, **changes: Any) -> "Phenotype":
        """A copy with some genes, or some of these fields, changed."""
        genes = {name: changes.pop(name) for name in self.architecture.shapes if name in changes}
        if genes:
            changes["genome"] = genome_of(self.architecture, self.genes | genes)
        return replace(self, **changes)

    def save(self, path: str | PathLike[str]) -> None:
        """Write as JSON, which holds the brain's name and settings but not its code."""
        files.save(self.packed(), self.about, path)

    def to_networkx(self) -> "nx.MultiDiGraph":
        """Its `wiring`. Nodes have `role` and `name`; edges have `weight` and `delayed`."""
        return graphs.to_networkx(self)

    def to_dot(self) -> str:
        """Its `wiring` in Graphviz's language."""
        return graphs.to_dot(self.to_networkx())

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Phenotype)
            and self.architecture.to_json() == other.architecture.to_json()
            and np.array_equal(self.genome, other.genome)
            and (self.clamped, self.forgetful) == (other.clamped, other.forgetful)
        )

    def __repr__(self) -> str:
        return (
            f"<{self.architecture.name} controller: {self.inputs} inputs, {self.hidden} units, "
            f"{self.outputs} outputs, {len(self.genome)} genes>"
        )
