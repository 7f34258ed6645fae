"""What a brain declares that it inherits: arrays of numbers within ranges, or a string of bytes."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.lanes.cache import kernel
from animatry.lanes.state import TaskError

Floats = NDArray[np.float64]


class Gene:
    """An array of numbers that evolve, each between `low` and `high`.

    Args:
        shape: () for one number, a length, or a tuple of lengths.
        low, high: Numbers, or arrays that broadcast to `shape`. Where they are equal, the entry is
            fixed, as a connection that is absent is fixed at 0.
        discrete: Whether the entries are whole numbers, with both limits included.
        tie: Which entries evolve as one. "mirror" ties each to its opposite along every axis, as in
            a body with left-right symmetry, and "same" ties them all. Or give whole-number labels
            in the gene's shape: equal labels are tied, and -k is the opposite of k in its range.
    """

    def __init__(
        self,
        shape: int | tuple[int, ...],
        low: ArrayLike,
        high: ArrayLike,
        *,
        discrete: bool = False,
        tie: Literal["mirror", "same"] | ArrayLike | None = None,
    ) -> None:
        lengths = np.atleast_1d(shape) if np.size(shape) else np.zeros(0, int)
        if lengths.dtype.kind not in "iu" or lengths.ndim > 1 or (lengths < 0).any():
            raise ValueError(f"a gene's shape is whole numbers from 0 up, not {shape!r}")
        self.shape: tuple[int, ...] = tuple(lengths.tolist())
        self.low, self.high = (self._spread(x, "range").astype(float) for x in (low, high))
        self.discrete, limits = discrete, f"{low!r} to {high!r}"
        if not (np.isfinite(self.high - self.low) & (self.low <= self.high)).all():
            raise ValueError(f"a gene's range runs up between finite limits, not {limits}")
        if discrete and ((self.low % 1).any() or (self.high % 1).any()):
            raise ValueError(f"a discrete gene's limits are whole numbers, not {limits}")
        self.labels = self._labels(tie)

    @property
    def size(self) -> int:
        """How many entries it has."""
        return math.prod(self.shape)

    def _spread(self, values: ArrayLike, what: str) -> NDArray[Any]:
        try:
            return np.broadcast_to(values, self.shape)
        except ValueError:
            raise ValueError(
                f"a gene of shape {self.shape} cannot have a {what} of shape {np.shape(values)}"
            ) from None

    def _labels(self, tie: Any) -> NDArray[np.int64]:
        own = np.arange(self.size).reshape(self.shape)
        if tie is None:
            return own
        if isinstance(tie, str) and tie in ("mirror", "same"):
            labels = np.asarray(np.minimum(own, np.flip(own)) if tie == "mirror" else own * 0)
        elif (labels := self._spread(tie, "tie")).dtype.kind != "i":
            raise ValueError(f'a tie is "mirror", "same" or whole-number labels, not {tie!r}')
        free = (self.low < self.high).ravel()
        groups = abs(labels).ravel()
        if np.intersect1d(groups[free], groups[~free]).size:
            raise ValueError("a gene ties an entry that is fixed to one that evolves")
        return labels.astype(np.int64)

    def __repr__(self) -> str:
        return f"<Gene of shape {self.shape}>"


@dataclass(frozen=True)
class Bytes:
    """A string of bytes whose length evolves too. It must be a brain's only gene."""

    initial: int = 5000
    """The length of the first genomes."""
    least: int = 1000
    """Nothing is deleted from a genome that is no longer than this."""
    most: int = 20_000
    """Nothing is inserted in a genome that is as long as this."""
    motif: bytes = b""
    """Bytes that mean something to the brain, such as a start codon, for a search to sow."""

    def __post_init__(self) -> None:
        if not 1 <= self.least <= self.initial <= self.most:
            raise ValueError("a byte genome needs 1 <= least <= initial <= most")


class Genes:
    """A controller's genes as attributes: the `g` of a brain's `start` and `step`.

    There it also has the numbers of `inputs` and `outputs`, unless genes have those names.
    """

    def __init__(self, arrays: Mapping[str, Any]) -> None:
        vars(self).update(arrays)

    def __getattr__(self, name: str) -> Any:
        close = difflib.get_close_matches(name, vars(self), 1)
        advice = f"did you mean {close[0]!r}?" if close else "declare it in `genes`"
        raise AttributeError(f"there is no gene {name!r}; {advice}")

    def __setattr__(self, name: str, value: Any) -> NoReturn:
        raise TaskError(
            f"g.{name} cannot change during a life. Copy it to a field in `start`, and change that"
        )


class Coordinates:
    """Genes as a search sees them: one number for each group of tied entries that can vary.

    A coordinate from -1 to 1 spans its gene's range. Beyond that it is reflected, so that a search
    needs no bounds and meets no plateau.
    """

    def __init__(self, genes: Mapping[str, Gene]) -> None:
        def joined(parts: list[Any], dtype: Any = float) -> NDArray[Any]:
            return np.concatenate([np.zeros(0, dtype), *map(np.ravel, parts)])

        every = list(genes.values())
        self._names = np.repeat(list(genes), [gene.size for gene in every])
        self._low = joined([gene.low for gene in every])
        self._range = joined([gene.high - gene.low for gene in every])
        self._discrete = joined([np.full(gene.size, gene.discrete) for gene in every], bool)
        self._sign = joined([np.where(gene.labels < 0, -1.0, 1.0) for gene in every])
        self._free = np.flatnonzero(self._range)
        owner = joined([np.full(gene.size, i) for i, gene in enumerate(every)], int)
        labels = joined([abs(gene.labels) for gene in every], int)
        groups = np.column_stack([owner, labels])[self._free]
        _, first, source = np.unique(groups, axis=0, return_index=True, return_inverse=True)
        self._first, self.size = self._free[first], len(first)
        sources = np.full(len(self._low), self.size)  # a spare place, for those that are fixed
        sources[self._free] = source.ravel()
        plain = np.array_equal(sources, np.arange(self.size))
        bins = np.where(self._discrete, self._range + 1, 0.0)
        self._rules = sources[: 0 if plain else None], self._sign, self._low, self._range, bins

    def values(self, coordinates: Floats) -> Floats:
        """(genomes, entries of all the genes in turn), from (genomes, size)."""
        values = np.empty((len(coordinates), len(self._low)))
        if coordinates.shape[1:] != (self.size,):
            raise ValueError(
                f"expected (genomes, {self.size}) coordinates, not {coordinates.shape}"
            )
        _spread(np.ascontiguousarray(coordinates, float), *self._rules, values)
        return values

    def of(self, values: Floats) -> Floats:
        """The coordinates that give these values, which must keep to the ranges and the ties."""
        offsets = values - self._low + 0.5 * self._discrete
        share = offsets[:, self._first] / (self._range + self._discrete)[self._first]
        coordinates = np.asarray(np.clip(2 * share - 1, -1, 1) * self._sign[self._first])
        wrong = ~np.isclose(self.values(coordinates), values, rtol=1e-9, atol=1e-9 * self._range)
        if wrong.any():
            genome, entry = np.argwhere(wrong)[0]
            raise ValueError(
                f"controller {genome} has {values[genome, entry]:g} in its gene "
                f"{self._names[entry]}, which is outside that gene's range or breaks its tie"
            )
        return coordinates


@kernel
def _spread(
    coordinates: Floats,
    sources: NDArray[np.int64],
    sign: Floats,
    low: Floats,
    span: Floats,
    bins: Floats,
    values: Floats,
) -> None:
    """With no `sources`, each entry has a coordinate of its own. A discrete one has `bins`."""
    size, discrete = coordinates.shape[1], False
    inside, tied = np.zeros(size + 1), np.empty(len(sources))
    for entry in range(len(bins)):
        discrete |= bins[entry] > 0
    for genome in range(len(values)):
        given, row = coordinates[genome], values[genome]
        for i in range(size):
            turned = (given[i] + 3) - 4 * np.floor((given[i] + 3) * 0.25)
            inside[i] = given[i] if abs(given[i]) <= 1 else abs(turned - 2) - 1
        for entry in range(len(sources)):
            tied[entry] = inside[sources[entry]]
        own = tied if len(sources) else inside
        for entry in range(len(row)):
            share = 0.5 + 0.5 * sign[entry] * own[entry]
            offset = share * span[entry]
            if discrete and bins[entry] > 0:
                offset = min(np.floor(share * bins[entry]), span[entry])
            row[entry] = low[entry] + offset
