"""Controllers of one brain as bare arrays: all that the engine and the files need of them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains.architecture import Architecture, Arrays, as_developing
from animatry.brains.blueprint import Blueprint
from animatry.brains.genes import Gene
from animatry.lanes.state import TaskError

CONNECTIONS = "connections"


@dataclass(frozen=True, eq=False)
class Genotypes:
    """Genome i is `genomes[start[i]:start[i + 1]]`. Nothing is checked here."""

    architecture: Architecture
    genomes: NDArray[Any]
    """Of float64, or of uint8 for a brain with a string of bytes."""
    start: NDArray[np.int64]
    held: NDArray[np.float64] | None = None
    """(genomes, neurons + 1): each neuron's clamp or NaN, and then 1 or NaN for forgetfulness."""
    counted: NDArray[np.int64] | None = None
    """Their connections as they were stored, since counting them may need the brain's code."""

    def __len__(self) -> int:
        return len(self.start) - 1

    @property
    def inputs(self) -> int:
        return self.architecture.inputs

    @property
    def outputs(self) -> int:
        return self.architecture.outputs

    @property
    def neurons(self) -> NDArray[np.int64]:
        return np.full(len(self), self.architecture.neurons)

    @property
    def hidden(self) -> NDArray[np.int64]:
        return np.full(len(self), len(self.architecture.unit_names))

    @property
    def unit_names(self) -> list[tuple[str, ...]]:
        return [self.architecture.unit_names] * len(self)

    @cached_property
    def connections(self) -> NDArray[np.int64]:
        if self.counted is not None:
            return self.counted
        if not self.architecture.has_bytes:
            return np.asarray(np.count_nonzero(self._rows[:, self.architecture.weight_places], 1))
        if CONNECTIONS in self._developed:
            return self._developed[CONNECTIONS].astype(np.int64)
        matrices = [x.reshape(len(self), -1) for x in self._developed.values() if x.ndim > 2]
        return sum((np.count_nonzero(x, 1) for x in matrices), np.zeros(len(self), np.int64))

    @property
    def developed(self) -> Arrays:
        """What the brain's `start` and `step` see as `g`, with a first axis of genomes.

        Two controllers that are alike in these and in `held` behave alike.
        """
        skipped = CONNECTIONS if self.architecture.has_bytes else None
        return {name: x for name, x in self._developed.items() if name != skipped}

    def clamps_of(self, i: int) -> tuple[dict[int, float], bool]:
        """The values at which controller i's neurons are held, and whether it is forgetful."""
        *held, forgetful = [np.nan] if self.held is None else self.held[i].tolist()
        return {n: value for n, value in enumerate(held) if not np.isnan(value)}, forgetful == 1

    @property
    def _rows(self) -> NDArray[Any]:
        return self.genomes.reshape(len(self), len(self.genomes) // max(1, len(self)))

    @cached_property
    def _developed(self) -> Arrays:
        form, brain = self.architecture, self.architecture.brain
        size = form.inputs, form.outputs
        if form.has_bytes:
            if (quickly := brain.develop_bytes(self.genomes, self.start, *size)) is not None:
                return dict(quickly)
        elif type(brain).develop is Blueprint.develop:
            return form.named(self._rows)
        genomes = (self.genomes[first:last].copy() for first, last in pairwise(self.start))
        each = [brain.develop(as_developing(form.genes, form.named(x)), *size) for x in genomes]
        if any(not isinstance(one, Mapping) or one.keys() != each[0].keys() for one in each):
            raise TaskError("it must return a dict with the same names each time", brain.develop)
        return {name: _padded([np.asarray(one[name]) for one in each]) for name in each[0]}


def _padded(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    """Stacked. Lengths that differ go up to a power of two, since each shape is compiled apart."""
    shapes = np.array([array.shape for array in arrays], int)
    least, most = shapes.min(axis=0), shapes.max(axis=0)
    shape = [
        n if n == m else 2 ** math.ceil(math.log2(n)) for m, n in zip(least, most, strict=True)
    ]
    stacked = np.zeros((len(arrays), *shape), np.result_type(*{array.dtype for array in arrays}))
    for i, array in enumerate(arrays):
        stacked[i : i + 1][(slice(None), *map(slice, array.shape))] = array
    return stacked


def genome_of(architecture: Architecture, values: Mapping[str, Any]) -> NDArray[Any]:
    """The genome with these values for its genes, which need not keep to their ranges."""
    shapes, name = architecture.shapes, architecture.name
    if strays := sorted(values.keys() - shapes.keys()):
        raise ValueError(f"{name} has no gene {strays[0]}; it has {', '.join(shapes) or 'none'}")
    declared = architecture.genes if architecture.code else {}
    parts = [np.zeros(0)]
    for key, shape in shapes.items():
        gene = declared.get(key)
        fixed = isinstance(gene, Gene) and np.array_equal(gene.low, gene.high)
        if key not in values and not fixed:
            raise ValueError(f"{name} needs a value for its gene {key}, of shape {shape or 'any'}")
        given = values.get(key, getattr(gene, "low", None))
        if shape is None:
            return _bytes(key, given)
        parts.append(_entries(key, given, shape, isinstance(gene, Gene) and gene.discrete))
    return np.concatenate(parts)


def _entries(name: str, given: Any, shape: tuple[int, ...], discrete: bool) -> NDArray[np.float64]:
    value = np.asarray(given)
    if value.dtype.kind not in "biuf" or not np.isfinite(value).all():
        raise ValueError(f"the gene {name} must be finite numbers")
    if value.shape not in ((), shape) and (value.size or math.prod(shape)):
        raise ValueError(f"the gene {name} has the shape {shape}, but was given {value.shape}")
    if discrete and (value % 1).any():
        raise ValueError(f"the gene {name} is discrete, so it takes whole numbers")
    return np.resize(value.astype(float), math.prod(shape))


def _bytes(name: str, given: Any) -> NDArray[np.uint8]:
    if isinstance(given, bytes | bytearray):
        given = np.frombuffer(given, np.uint8)
    value = np.asarray(given)
    if value.ndim != 1 or not value.size or value.dtype.kind not in "iu" or (value >> 8).any():
        raise ValueError(f"the gene {name} must be one or more bytes, as from bytes.fromhex(...)")
    return value.astype(np.uint8)
