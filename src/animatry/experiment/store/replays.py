"""What a run stores so that some of its controllers can be shown without any code."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains.controllers import AnyController
from animatry.engine.film import Film
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.experiment.store.history import Ranked


@dataclass(frozen=True, eq=False)
class Drawing:
    """A controller's connections, over its neurons: inputs first, then outputs, then units."""

    inputs: int
    outputs: int
    unit_names: tuple[str, ...]
    source: NDArray[Any]
    target: NDArray[Any]
    weight: NDArray[np.float64]
    delayed: NDArray[np.bool_]

    @classmethod
    def of(cls, controller: AnyController) -> "Drawing":
        wiring = controller.wiring
        links = wiring.source, wiring.target, wiring.weight, wiring.delayed
        return cls(controller.inputs, controller.outputs, tuple(controller.unit_names), *links)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Drawing":
        inputs, outputs, names, *links = (arrays[each.name] for each in fields(cls))
        return cls(int(inputs), int(outputs), tuple(names.tolist()), *links)

    def to_arrays(self) -> Arrays:
        return {each.name: np.array(getattr(self, each.name)) for each in fields(self)}


@dataclass(frozen=True, eq=False)
class Replay:
    """One controller of a run, as it was filmed."""

    generation: int
    is_champion: bool
    """If it is not, it is the fittest of its generation in training."""
    network: AnyController
    _stored: Arrays = field(repr=False)

    @property
    def films(self) -> list[Film]:
        """One for each filmed episode. They may be large, so they are unpacked only on request."""
        prefixes = [name.removesuffix("steps") for name in self._stored if name.endswith("/steps")]
        return [Film.from_arrays(self._stored, prefix) for prefix in prefixes]

    @property
    def episodes(self) -> list[str]:
        """A digest of each film's episode. Equal digests mean an equal start and equal random
        draws. Older folders have none, since each of their runs was filmed in its own episodes."""
        return [str(digest) for digest in self._stored.get("episodes", ())]

    @property
    def drawing(self) -> Drawing:
        """Its neurons and connections."""
        stored = under(self._stored, "drawing")
        return Drawing.from_arrays(stored) if stored else Drawing.of(self.network)


def replay_arrays(
    films: Sequence[Film], episodes: Sequence[str], drawing: Drawing | None = None
) -> Arrays:
    """What a `Replay` reads."""
    arrays = {"episodes": np.array(episodes, str)}
    for i, film in enumerate(films):
        arrays |= film.to_arrays(f"{i}/")
    return arrays | prefixed(drawing.to_arrays() if drawing else {}, "drawing")


def replays_of(filmed: Ranked, arrays: Arrays) -> list[Replay]:
    last = len(filmed.generation) - 1
    return [
        Replay(int(filmed.generation[i]), i == last, network, under(arrays, str(i)))
        for i, network in enumerate(filmed.networks)
    ]
