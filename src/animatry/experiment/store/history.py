"""A run's history, which only grows: each generation's figures, and the controllers it keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains import controllers
from animatry.brains.controllers import Pack
from animatry.evolution.genomes import NOBODY
from animatry.experiment.config.document import section
from animatry.experiment.store.ancestry import Ancestors
from animatry.experiment.store.arrays import Arrays, prefixed, under

Ints = NDArray[np.int64]
SAMPLES = ("behaviours", "species")
"""Tables with some rows for some generations."""
_LABELS = ("generation", "rank", "fitness", "ids")


@dataclass(frozen=True)
class Ranked:
    """Controllers, each with its generation, its rank there from 0, and its training fitness."""

    networks: Any
    """A `Population`, or a brain's `Cohort`."""
    generation: Ints
    rank: Ints
    fitness: NDArray[np.float64]
    ids: Ints
    """-1 for those that were stored before genomes had ids."""

    @classmethod
    def of(
        cls, generation: int, networks: Pack, fitness: NDArray[np.float64], ids: Ints
    ) -> "Ranked":
        return cls(networks, np.full(len(ids), generation), np.arange(len(ids)), fitness, ids)

    @classmethod
    def join(cls, parts: Sequence["Ranked"]) -> "Ranked":
        labels = (np.concatenate([getattr(part, name) for part in parts]) for name in _LABELS)
        return cls(controllers.join([part.networks for part in parts]), *labels)

    def take(self, places: ArrayLike) -> "Ranked":
        chosen = np.asarray(places, np.int64)
        return Ranked(self.networks.take(chosen), *(getattr(self, n)[chosen] for n in _LABELS))

    def where(self, chosen: NDArray[np.bool_]) -> "Ranked":
        return self.take(np.flatnonzero(chosen))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Ranked":
        labels = {"ids": np.full(len(arrays["rank"]), NOBODY)} | arrays
        return cls(controllers.from_arrays(arrays), *(labels[name] for name in _LABELS))

    def to_arrays(self) -> Arrays:
        labels = {name: getattr(self, name) for name in _LABELS}
        return controllers.to_arrays(self.networks) | labels


@dataclass(frozen=True)
class History:
    """Some consecutive generations of a run."""

    first: int
    log: Arrays
    """Columns with a value for each."""
    kept: Ranked
    """The best of some, and the best few of each snapshot."""
    repeated: Ints
    """The generations whose best is the last best that was kept, here or earlier."""
    samples: dict[str, Arrays] = field(default_factory=dict)
    ancestors: Ancestors | None = None

    @classmethod
    def join(cls, parts: Sequence["History"]) -> "History":
        ancestors = [part.ancestors for part in parts if part.ancestors]
        return cls(
            parts[0].first,
            joined_logs([part.log for part in parts]),
            Ranked.join([part.kept for part in parts]),
            np.concatenate([part.repeated for part in parts]),
            joined_samples([part.samples for part in parts]),
            Ancestors.join(ancestors) if ancestors else None,
        )

    def __len__(self) -> int:
        return len(self.log["best_fitness"])

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "History":
        """Without its ancestors, which are read only when a line is asked for."""
        kept = Ranked.from_arrays(under(arrays, "kept"))
        first = arrays["first"] if "first" in arrays else kept.generation[0]
        repeated = arrays.get("repeated", np.zeros(0, np.int64))
        return cls(int(first), under(arrays, "log"), kept, repeated)

    def to_arrays(self) -> Arrays:
        arrays = prefixed(self.log, "log") | prefixed(self.kept.to_arrays(), "kept")
        arrays |= {"first": np.array(self.first), "repeated": self.repeated}
        for name, columns in self.samples.items():
            arrays |= prefixed(columns, name)
        return arrays | (prefixed(self.ancestors.to_arrays(), "lineage") if self.ancestors else {})


def joined_logs(logs: Sequence[Arrays]) -> Arrays:
    """A column is NaN in the logs that lack it."""
    blanks = [np.full(len(log["best_fitness"]), np.nan) for log in logs]
    return {
        name: np.concatenate([log.get(name, x) for log, x in zip(logs, blanks, strict=True)])
        for name in dict.fromkeys(name for log in logs for name in log)
    }


def joined_rows(parts: Sequence[Arrays]) -> Arrays:
    """Tables with the same columns, one after another."""
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def joined_samples(parts: Sequence[Mapping[str, Arrays]]) -> dict[str, Arrays]:
    found = {name: [part[name] for part in parts if part.get(name)] for name in SAMPLES}
    return {name: joined_rows(tables) for name, tables in found.items() if tables}


def provenance(
    condition: str, run: int, settings: Mapping[str, Any], **more: int
) -> dict[str, Any]:
    """What a controller's file says of where it evolved."""
    task = section(settings, "task")
    return {"condition": condition, "run": run, **more, "task": task}
