"""What an optimiser is asked for: networks of some shape, or controllers of some brain."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from pydantic import Field

from animatry.brains import Brain, Bytes
from animatry.brains.architecture import Architecture
from animatry.brains.network.activations import Activation
from animatry.evolution.selection import ByFitness, Selection
from animatry.settings import Settings

Kind = Literal["networks", "arrays", "bytes"]
GENE_BYTES = 8


class Controller(Settings):
    """The shape of the networks. Where a setting is not given, the optimiser may choose it."""

    hidden: int = Field(4, ge=0, le=1000)
    """The number of hidden neurons. NEAT starts with none unless this is given."""
    recurrent: bool = True
    """Whether connections may form loops, which give a network memory."""
    biases: bool = True
    """Whether neurons have biases. A bias is a constant that is added to a neuron's input."""
    late_outputs: bool = False
    """Whether the outputs of a fixed network read the hidden neurons' values from the previous
    step, instead of from the present one."""
    activation: Activation = "tanh"
    """The function that each hidden neuron applies to the sum of its inputs."""
    output_activation: Activation = "tanh"
    """The function that each output applies to the sum of its inputs. By default an experiment
    picks the one that spans its task's range of outputs."""


class Projection(NamedTuple):
    """A connection from each of some neurons to each of some others, by target and then source."""

    targets: range
    sources: range
    delayed: bool

    @property
    def size(self) -> int:
        return len(self.targets) * len(self.sources)


@dataclass(frozen=True)
class Problem:
    """All that an optimiser knows of what it is solving."""

    inputs: int
    outputs: int
    controller: Controller | Brain
    seed: tuple[int, ...]
    noisy: bool
    """Whether a controller's scores may differ from one generation to the next."""
    selection: Selection = field(default_factory=ByFitness)
    traits: int = 0
    """How many objectives or behaviours the selection goes by."""

    @property
    def by_fitness(self) -> bool:
        return isinstance(self.selection, ByFitness)

    @property
    def shifting(self) -> bool:
        """Whether a genome's merit may differ from one generation to the next."""
        return self.noisy or not self.by_fitness

    @property
    def kind(self) -> Kind:
        if not self.architecture:
            return "networks"
        return "bytes" if self.architecture.has_bytes else "arrays"

    @cached_property
    def architecture(self) -> Architecture | None:
        """Of a brain. Networks have none."""
        brain = self.controller
        return brain.architecture(self.inputs, self.outputs) if isinstance(brain, Brain) else None

    @property
    def shape(self) -> Controller:
        """Of networks."""
        assert isinstance(self.controller, Controller)
        return self.controller

    @property
    def string(self) -> Bytes:
        """Of a brain whose genome is bytes."""
        assert self.architecture
        (gene,) = self.architecture.genes.values()
        assert isinstance(gene, Bytes)
        return gene

    @property
    def size_in_words(self) -> str:
        if self.kind == "networks":
            return f"{self.shape.hidden:,} hidden neurons"
        return (
            f"up to {self.string.most:,} bytes" if self.kind == "bytes" else f"{self.genes:,} genes"
        )

    @property
    def controller_bytes(self) -> int:
        """What one fixed network, or one controller of a brain, takes while it is evaluated."""
        if not self.architecture:
            return network_bytes(self.neurons, self.connections)
        shapes = self.architecture.shapes.values()
        return 100 + 2 * GENE_BYTES * sum(math.prod(shape or ()) for shape in shapes)

    @property
    def projections(self) -> list[Projection]:
        """The fixed network: inputs feed hidden neurons, which feed each other (delayed) and the
        outputs. With no hidden neurons, inputs feed outputs."""
        first_hidden = self.inputs + self.outputs
        inputs, outputs = range(self.inputs), range(self.inputs, first_hidden)
        hidden = range(first_hidden, self.neurons)
        possible = [
            Projection(hidden, inputs, False),
            Projection(hidden, hidden if self.shape.recurrent else range(0), True),
            Projection(outputs, hidden or inputs, self.shape.late_outputs),
        ]
        return [projection for projection in possible if projection.size]

    @property
    def neurons(self) -> int:
        return self.inputs + self.outputs + self.shape.hidden

    @property
    def connections(self) -> int:
        """Of the fixed network."""
        return sum(projection.size for projection in self.projections)

    @property
    def genes(self) -> int:
        """The fixed network's weights and biases, or the brain's coordinates."""
        if self.architecture:
            return self.architecture.coordinates.size
        return self.connections + self.shape.biases * (self.neurons - self.inputs)


def network_bytes(neurons: int, connections: int) -> int:
    """What one network of a generation takes, with the schedule by which it is evaluated."""
    return 100 + 80 * neurons + 33 * connections
