"""A brain sized for some inputs and outputs."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry import memory, ragged
from animatry.brains.blueprint import Blueprint
from animatry.brains.genes import Bytes, Coordinates, Gene, Genes
from animatry.brains.thought import first_fields
from animatry.lanes.state import TaskError
from animatry.lanes.trace import Graph

Shape = tuple[int, ...]
Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Architecture:
    """What the controllers of one brain have in common.

    It can be stored without the brain's code. Then `code` is None, and such controllers can be
    counted, listed and saved, but not run.
    """

    name: str
    settings: Mapping[str, Any]
    inputs: int
    outputs: int
    shapes: Mapping[str, Shape | None]
    """Of each gene. None marks a string of bytes."""
    weights: tuple[str, ...]
    units: Mapping[str, Shape]
    code: Blueprint | None = None

    @classmethod
    def of(cls, brain: Blueprint, inputs: int, outputs: int) -> "Architecture":
        if min(inputs, outputs) < 1:
            raise ValueError(f"a brain needs inputs and outputs, not {inputs} and {outputs}")
        genes = _declared(brain, inputs, outputs)
        shapes = {name: g.shape if isinstance(g, Gene) else None for name, g in genes.items()}
        matrices = [name for name, shape in shapes.items() if len(shape or ()) > 1]
        weights = tuple(matrices if brain.weights is None else _names(brain.weights, "weights"))
        if strays := [name for name in weights if shapes.get(name) is None]:
            raise TaskError(f"`weights` names {strays[0]!r}, which is not a Gene of the brain")
        fields = _field_shapes(brain, genes, inputs, outputs)
        if strays := [name for name in _names(brain.units, "units") if name not in fields]:
            raise TaskError(
                f"`units` names {strays[0]!r}, which `start` does not give", brain.start
            )
        if brain.output_range and not brain.output_range[0] < brain.output_range[1]:
            raise TaskError(f"output_range runs from low to high, not {brain.output_range}")
        settings = brain.model_dump(mode="json")
        units = {name: fields[name] for name in brain.units}
        name = _name(type(brain))
        return cls(name, settings, int(inputs), int(outputs), shapes, weights, units, brain)

    @property
    def brain(self) -> Blueprint:
        if self.code is None:
            raise ValueError(
                f"this controller's brain, {self.name}, is not part of animatry, and no code is "
                "stored with a controller. To run it, give its class or file as `brain` (--brain)"
            )
        return self.code

    @cached_property
    def genes(self) -> Mapping[str, Gene | Bytes]:
        return _declared(self.brain, self.inputs, self.outputs)

    @property
    def has_bytes(self) -> bool:
        return None in self.shapes.values()

    @cached_property
    def coordinates(self) -> Coordinates:
        """How a search of vectors sees the genes, unless they are bytes."""
        return Coordinates({n: gene for n, gene in self.genes.items() if isinstance(gene, Gene)})

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each gene lies in a genome."""
        if self.has_bytes:
            return dict.fromkeys(self.shapes, slice(None))
        ends = ragged.starts([np.prod(shape or (), dtype=int) for shape in self.shapes.values()])
        return {name: slice(*ends[i : i + 2].tolist()) for i, name in enumerate(self.shapes)}

    @cached_property
    def weight_places(self) -> NDArray[np.intp]:
        """The entries of a genome that are connections, unless they are 0."""
        spans = (self.places[name] for name in self.weights)
        return np.concatenate([np.zeros(0, np.intp), *(np.arange(x.start, x.stop) for x in spans)])

    @cached_property
    def unit_names(self) -> tuple[str, ...]:
        """Such as `y[0]`, in the order of a recording."""
        return tuple(
            name + (f"[{','.join(map(str, index))}]" if index else "")
            for name, shape in self.units.items()
            for index in np.ndindex(shape)
        )

    @property
    def neurons(self) -> int:
        return self.inputs + self.outputs + len(self.unit_names)

    def named(self, genomes: NDArray[Any]) -> Arrays:
        """The genes in one genome, or in each row of many that are not bytes."""
        lead = genomes.shape[:-1]
        return {
            name: genomes
            if shape is None
            else genomes[..., self.places[name]].reshape(lead + shape)
            for name, shape in self.shapes.items()
        }

    def by_field(self, activity: NDArray[Any]) -> Arrays:
        """Each field of units, from an array whose last axis is the neurons."""
        found, first = {}, self.inputs + self.outputs
        for name, shape in self.units.items():
            units = activity[..., first : (first := first + math.prod(shape))]
            found[name] = units.reshape(activity.shape[:-1] + shape)
        return found

    def stretched(self, outputs: Any, onto: tuple[float, float]) -> Any:
        """The brain's outputs in the range that a task expects."""
        low, high = self.brain.output_range or onto
        if (low, high) == tuple(onto):
            return outputs
        scale = (onto[1] - onto[0]) / (high - low)
        return outputs * scale + (onto[0] - low * scale)

    @cached_property
    def identity(self) -> tuple[Any, ...]:
        """Equal for architectures whose controllers can share a cohort."""
        # JSON cannot tell apart the settings that are code.
        code = [id(x) for x in vars(self.code).values() if callable(x)] if self.code else []
        return type(self.code), code, self.to_json()

    def to_json(self) -> dict[str, Any]:
        """Genes and units are lists, since their order matters and a tool may sort keys."""
        stored = {n: getattr(self, n) for n in ("name", "settings", "inputs", "outputs", "weights")}
        stored |= {"shapes": [*self.shapes.items()], "units": [*self.units.items()]}
        return dict(json.loads(json.dumps(stored)))

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Architecture":
        """Without code."""
        shapes = {name: x if x is None else tuple(x) for name, x in stored["shapes"]}
        units = {name: tuple(x) for name, x in stored["units"]}
        own = {"shapes": shapes, "units": units, "weights": tuple(stored["weights"])}
        return cls(**{**stored, **own})

    def given(self, brain: Blueprint | type[Blueprint]) -> "Architecture":
        """With code. A class takes the stored settings, and an object must have them."""
        if (name := _name(brain if isinstance(brain, type) else type(brain))) != self.name:
            raise ValueError(f"this controller's brain is {self.name}, not {name}")
        made = brain.restore(self.settings) if isinstance(brain, type) else brain
        found = Architecture.of(made, self.inputs, self.outputs)
        stored, now = self.to_json(), found.to_json()
        expected = {**type(made).assumed_if_absent, **stored["settings"]}
        for key, value in expected.items():
            if (given := now["settings"].get(key)) != value:
                raise ValueError(
                    f"this controller's {self.name} has {key} = {value!r}, not {given!r}. Give the "
                    "class itself, to take the stored settings"
                )
        for part, words in ("shapes", "genes"), ("units", "units"):
            if stored[part] != now[part]:
                raise ValueError(
                    f"this controller has the {words} {dict(stored[part])}, but {self.name} "
                    f"now has {dict(now[part])}"
                )
        return found

    def same_as(self, other: "Architecture") -> bool:
        return self is other or self.identity == other.identity


def as_developing(genes: Mapping[str, Gene | Bytes], values: Arrays) -> Genes:
    """What `develop` is given: discrete genes as integers."""
    whole = {name for name, gene in genes.items() if isinstance(gene, Gene) and gene.discrete}
    return Genes({name: x.astype(int) if name in whole else x for name, x in values.items()})


def _name(kind: type) -> str:
    """A user's subclass of a built-in brain goes by its own name."""
    return str(vars(kind)["name"]) if kind.__module__.startswith("animatry.") else kind.__name__


def _names(names: Any, what: str) -> tuple[str, ...]:
    if isinstance(names, str) or len(set(names)) != len(names):
        raise TaskError(f'`{what}` must be a tuple of different names, as in {what} = ("y",)')
    return tuple(names)


def _declared(brain: Blueprint, inputs: int, outputs: int) -> dict[str, Gene | Bytes]:
    genes = brain.genes(inputs, outputs)
    if not isinstance(genes, Mapping):
        raise TaskError(f"it must return a dict of genes, not {type(genes).__name__}", brain.genes)
    for name, gene in genes.items():
        if not (isinstance(name, str) and name.isidentifier() and name[0] != "_"):
            raise TaskError(f"{name!r} cannot name a gene, since it is read as g.name", brain.genes)
        if not isinstance(gene, Gene | Bytes):
            raise TaskError(f"{name!r} must be a Gene(shape, low, high), not {gene!r}", brain.genes)
        if isinstance(gene, Bytes) and len(genes) > 1:
            raise TaskError("a string of bytes must be a brain's only gene", brain.genes)
    size = sum(gene.size if isinstance(gene, Gene) else gene.most for gene in genes.values())
    memory.require(64 * size, f"a brain of {size:,} genes", "Make it smaller")
    return dict(genes)


def _field_shapes(
    brain: Blueprint, genes: Mapping[str, Gene | Bytes], inputs: int, outputs: int
) -> dict[str, Shape]:
    sample = {
        name: (gene.low + gene.high) // 2 if gene.discrete else (gene.low + gene.high) / 2
        for name, gene in genes.items()
        if isinstance(gene, Gene)
    } or {name: np.zeros(gene.least, np.uint8) for name, gene in genes.items()}  # type: ignore[union-attr]
    graph = Graph(np.float64)
    with np.errstate(all="ignore"):
        developed = brain.develop(as_developing(genes, sample), inputs, outputs)
        g = {"inputs": inputs, "outputs": outputs} | {
            n: graph.array(x) for n, x in developed.items()
        }
        fields = first_fields(brain, Genes(g))
    return {name: np.shape(value) for name, value in fields.items()}
