"""Who descends from whom, as a run stores it, and a line of descent read back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains import controllers
from animatry.brains.controllers import AnyController, Pack
from animatry.evolution.genomes import NOBODY
from animatry.experiment.store.arrays import Arrays, prefixed, under

if TYPE_CHECKING:
    import pandas as pd

LINEAGE = "lineage"
"""The table that there is only if a measure is taken along lines of descent."""
NO_LINEAGE = "it has no lineage, since it was begun by a version of animatry that kept none"
_OF_A_LINE = ("ids", "parents", "generation", "fitness")
_COLUMNS = (*_OF_A_LINE, "ancestor", "whole")


@dataclass(frozen=True)
class Ancestors:
    """Some individuals of a run, each pointing to the nearest kept one on its line."""

    ids: NDArray[np.int64]
    parents: NDArray[np.int64]
    """(individuals, 2). A line follows the first."""
    generation: NDArray[np.int64]
    """In which each was born."""
    fitness: NDArray[np.float64]
    """In training, at birth."""
    ancestor: NDArray[np.int64]
    whole: NDArray[np.bool_]
    """Whose genomes are in `networks`. The others only end a line."""
    networks: Pack

    @classmethod
    def join(cls, parts: Sequence["Ancestors"]) -> "Ancestors":
        columns = {name: np.concatenate([getattr(p, name) for p in parts]) for name in _COLUMNS}
        return cls(**columns, networks=controllers.join([part.networks for part in parts]))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Ancestors":
        networks = controllers.from_arrays(under(arrays, "networks"))
        return cls(**{name: arrays[name] for name in _COLUMNS}, networks=networks)

    def to_arrays(self) -> Arrays:
        networks = prefixed(controllers.to_arrays(self.networks), "networks")
        return networks | {name: getattr(self, name) for name in _COLUMNS}


@dataclass(frozen=True, eq=False)
class Line(Sequence[AnyController]):
    """A controller's ancestors, the earliest first, and lastly that controller itself."""

    controllers: Pack
    generation: NDArray[np.int64]
    """In which each was born."""
    ids: NDArray[np.int64]
    parents: NDArray[np.int64]
    """(controllers, 2): the ids of each one's own parents, or -1."""
    fitness: NDArray[np.float64]
    """In training, at birth."""

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        return self.controllers[index]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        born = {"generation": self.generation, "id": self.ids, "fitness": self.fitness}
        parents = {"parent": self.parents[:, 0], "other_parent": self.parents[:, 1]}
        sizes = {"hidden": self.controllers.hidden, "connections": self.controllers.connections}
        return pd.DataFrame(born | parents | sizes)

    def __repr__(self) -> str:
        first, last = self.generation[[0, -1]]
        return f"<Line of {len(self)} controllers, from generation {first} to {last}>"


def line_to(end: int, last: Pack, newest_first: Iterator[Ancestors]) -> Line | None:
    """The line that ends in the individual `end`, whose genome is `last`, if it is on record.

    An ancestor is never stored later than its descendant, so one pass holds only the line.
    """
    parts: list[Line] = []
    wanted = end
    for stored in newest_first:
        links = dict(zip(stored.ids.tolist(), enumerate(stored.ancestor.tolist()), strict=True))
        rows = []
        while wanted in links:
            row, wanted = links.pop(wanted)
            rows.append(row)
        if not rows:
            continue
        rows.reverse()
        genomes = np.cumsum(stored.whole)[rows] - 1
        networks = stored.networks.take(genomes if parts else genomes[:-1])
        networks = networks if parts else controllers.join([networks, last])
        parts.insert(0, Line(networks, **{n: getattr(stored, n)[rows] for n in _OF_A_LINE}))
        if wanted == NOBODY:
            joined = {n: np.concatenate([getattr(part, n) for part in parts]) for n in _OF_A_LINE}
            return Line(controllers.join([part.controllers for part in parts]), **joined)
    return None
