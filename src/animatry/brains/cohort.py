"""Many controllers of one brain, packed so that a generation is a few arrays."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, SupportsIndex, overload

import cloudpickle
import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry import ragged
from animatry.brains.architecture import Architecture
from animatry.brains.genotypes import Genotypes
from animatry.brains.phenotype import Phenotype


@dataclass(frozen=True, eq=False)
class Cohort(Genotypes, Sequence[Phenotype]):
    """A sequence of controllers with one architecture. It is to them what `Population` is to
    networks."""

    about: Mapping[str, Any] = field(default_factory=dict)
    """What each controller that is taken from it says of where it came from."""

    @classmethod
    def of(cls, controllers: Iterable[Phenotype]) -> "Cohort":
        """Pack some controllers, which must have one architecture."""
        if isinstance(controllers, Cohort):
            return controllers
        members = list(controllers)
        if strays := [type(m).__name__ for m in members if not isinstance(m, Phenotype)]:
            raise TypeError(f"expected controllers of a brain, not {strays[0]}")
        if not members:
            raise ValueError("no controllers were given")
        brains = {id(m.architecture.code): m.architecture.code for m in members}.values()
        if len(brains) > 1 and len({_private(brain) for brain in brains}) > 1:
            raise ValueError("the brains of these controllers differ in a private attribute")
        return cls.join([member.packed() for member in members])

    @classmethod
    def at(cls, architecture: Architecture, coordinates: NDArray[np.float64]) -> "Cohort":
        """The controllers at some (genomes, size) points of the architecture's `coordinates`."""
        values = architecture.coordinates.values(coordinates)
        return cls(architecture, values.ravel(), np.arange(len(values) + 1) * values.shape[1])

    @classmethod
    def join(cls, parts: Sequence[Genotypes]) -> "Cohort":
        """One cohort after another."""
        form = parts[0].architecture
        if strays := [p.architecture for p in parts if not form.same_as(p.architecture)]:
            raise ValueError(
                f"these controllers differ in their brains or sizes: {form.name} with "
                f"{dict(form.settings)}, and {strays[0].name} with {dict(strays[0].settings)}"
            )
        held = counted = None
        if any(part.held is not None for part in parts):
            free = np.full(form.neurons + 1, np.nan)
            held = np.vstack(
                [np.tile(free, (len(p), 1)) if p.held is None else p.held for p in parts]
            )
        if any(part.counted is not None for part in parts):
            counted = np.concatenate([part.connections for part in parts])
        start = ragged.starts(np.concatenate([np.diff(part.start) for part in parts]))
        return cls(form, np.concatenate([part.genomes for part in parts]), start, held, counted)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> "Cohort":
        """The cohort that `to_arrays` stored, without its brain's code."""
        form = Architecture.from_json(json.loads(str(arrays[prefix + "architecture"])))
        genomes, start, counted = (arrays[prefix + n] for n in ("genomes", "start", "connections"))
        sizes = np.diff(start)
        expected = sum(np.prod(shape or (), dtype=int) for shape in form.shapes.values())
        sized = (sizes > 0).all() if form.has_bytes else (sizes == expected).all()
        if not (sized and start[0] == 0 and genomes.shape == (start[-1],)):
            raise ValueError("the stored genomes do not fit together")
        return cls(form, genomes, start, arrays.get(prefix + "held"), counted)

    def to_arrays(self, prefix: str = "") -> dict[str, NDArray[Any]]:
        """Named arrays to store. They hold no code."""
        arrays = {
            "architecture": np.array(json.dumps(self.architecture.to_json())),
            "genomes": self.genomes,
            "start": self.start,
            "connections": self.connections,
            **({} if self.held is None else {"held": self.held}),
        }
        return {prefix + name: array for name, array in arrays.items()}

    def take(self, members: ArrayLike) -> "Cohort":
        """The controllers at these positions, or where this mask is true."""
        chosen = ragged.positions(members, len(self))
        start, genomes = ragged.take(self.genomes, self.start, chosen)
        known = vars(self).get("connections", self.counted) if len(chosen) else chosen
        held = None if self.held is None else self.held[chosen]
        counted = None if known is None else known[chosen]
        taken = Cohort(self.architecture, genomes, start, held, counted, self.about)
        if self.architecture.has_bytes and "_developed" in vars(self):  # decoding them is slow
            vars(taken)["_developed"] = {name: x[chosen] for name, x in self._developed.items()}
        return taken

    @overload
    def __getitem__(self, index: SupportsIndex) -> Phenotype: ...
    @overload
    def __getitem__(self, index: slice) -> "Cohort": ...
    def __getitem__(self, index: SupportsIndex | slice) -> "Phenotype | Cohort":
        if isinstance(index, slice):
            return self.take(np.arange(len(self))[index])
        i = range(len(self))[index]
        genome = self.genomes[self.start[i] : self.start[i + 1]].copy()
        return Phenotype(self.architecture, genome, *self.clamps_of(i), dict(self.about))

    def __repr__(self) -> str:
        return (
            f"<Cohort: {len(self)} {self.architecture.name} controllers, {self.inputs} inputs, "
            f"{self.outputs} outputs>"
        )


def _private(brain: object) -> bytes:
    """What it holds that no setting shows."""
    return bytes(cloudpickle.dumps(getattr(brain, "__pydantic_private__", None) or None))
