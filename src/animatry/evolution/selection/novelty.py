"""Novelty search (Lehman and Stanley 2011)."""

from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field

from animatry.evolution.genomes import Floats, Indices, Members, SearchState
from animatry.evolution.selection.contract import Selection, Selector
from animatry.evolution.selection.neighbours import Neighbours

_ROUNDING = 1e-12  # a spread that is a smaller share of the values is no variation


class Novelty(Selection):
    """Selects for doing something new. In place of its fitness, a controller is judged by the mean
    distance from its behaviour to the nearest others, in its generation and in an archive of
    earlier ones."""

    name: ClassVar[str] = "novelty"
    needs_behaviour: ClassVar[bool] = True

    neighbours: int = Field(15, ge=1, le=10_000)
    """How many of the nearest behaviours are averaged."""
    itself: bool = False
    """Whether a controller is one of its own neighbours, at a distance of 0."""
    distance: Literal["euclidean", "squared", "absolute"] = "euclidean"
    """How the distance between two behaviours is measured. `squared` is the square of the Euclidean
    distance, and `absolute` is the mean absolute difference."""
    normalise: bool = True
    """Whether each behaviour is first divided by its standard deviation in the archive and the
    generation, so that its unit does not matter."""
    entries: int = Field(6, ge=0)
    """How many behaviours of each generation, drawn at random, enter the archive. This does not
    apply if there is a `threshold`."""
    capacity: int = Field(5000, ge=1, le=10_000_000)
    """The most behaviours that the archive holds. Beyond that, it forgets some at random."""
    threshold: float | None = Field(None, gt=0)
    """If this is given, entry to the archive is not random. Each behaviour in turn enters if all
    those there are further from it than a threshold, which starts at this value and then adapts."""
    raise_above: int = Field(4, ge=0)
    """The threshold rises after a generation with more entries than this."""
    raise_by: float = Field(0.2, ge=0, le=10)
    """The share of its value by which the threshold rises."""
    lower_after: int = Field(10, ge=1)
    """The threshold falls after this many generations in a row with no entry."""
    lower_by: float = Field(0.05, ge=0, lt=1)
    """The share of its value by which the threshold falls."""
    least_threshold: float = Field(0.0, ge=0)
    """The threshold falls no lower than this."""

    def selector(self, population: int, traits: int, noisy: bool) -> Selector:
        return NoveltyArchive(self, traits)


class NoveltyArchive(Selector):
    def __init__(self, settings: Novelty, traits: int) -> None:
        super().__init__()
        self._settings = settings
        self._behaviour, self._generation = np.zeros((0, traits)), np.zeros(0, np.int64)
        self._threshold, self._idle = settings.threshold or 0.0, 0
        self._novelty, self._constant = 0.0, np.zeros(traits, bool)

    def judge(self, told: Members, traits: Floats, generation: int, rng: Generator) -> Floats:
        settings, defined, novelty = self._settings, self.defined(traits), np.zeros(len(traits))
        if len(defined):
            behaviour = traits.take(defined, 0)
            points = self._scaled(np.concatenate([self._behaviour, behaviour]))
            archived, own = np.split(points, [len(self._behaviour)])
            # The nearest of all is the controller itself.
            count = min(settings.neighbours + (not settings.itself), len(points))
            total = self._nearest(points, own, count).sum(axis=1)
            novelty[defined] = total / max(1, count - (not settings.itself))
            if settings.threshold:
                entering = self._beyond_threshold(archived, own)
            else:
                entering = np.sort(rng.permutation(len(own))[: settings.entries])
            self._archive(behaviour[entering], generation, rng)
        self._novelty = float(novelty.sum()) / len(novelty)
        return novelty

    def _scaled(self, points: Floats) -> Floats:
        columns = np.ascontiguousarray(points.T)
        low, high = columns.min(axis=1), columns.max(axis=1)
        self._constant = high - low <= _ROUNDING * np.abs(high)
        if not self._settings.normalise:
            return points
        # By the range first, so that the squares of tiny values do not vanish.
        columns = (columns - low[:, None]) / np.where(self._constant, np.inf, high - low)[:, None]
        return np.asarray(columns / np.where(self._constant, 1, columns.std(axis=1))[:, None]).T

    def _nearest(self, points: Floats, queries: Floats, count: int) -> Floats:
        kind = self._settings.distance
        sums = Neighbours(points).distances(queries, count, kind == "absolute")
        if kind == "absolute":
            return np.asarray(sums / points.shape[1])
        return np.sqrt(sums) if kind == "euclidean" else sums

    def _beyond_threshold(self, archived: Floats, own: Floats) -> Indices:
        settings, waiting, entered = self._settings, np.arange(len(own)), []
        while len(waiting):
            if len(archived):
                waiting = waiting[self._nearest(archived, own[waiting], 1)[:, 0] > self._threshold]
            entered += waiting[:1].tolist()
            archived, waiting = own[waiting[:1]], waiting[1:]
        self._idle = 0 if entered else self._idle + 1
        if len(entered) > settings.raise_above:
            self._threshold *= 1 + settings.raise_by
        if self._idle == settings.lower_after:
            lower = self._threshold * (1 - settings.lower_by)
            self._threshold, self._idle = max(lower, settings.least_threshold), 0
        return np.array(entered, np.int64)

    def _archive(self, behaviour: Floats, generation: int, rng: Generator) -> None:
        self._behaviour = np.concatenate([self._behaviour, behaviour])
        self._generation = np.append(self._generation, np.full(len(behaviour), generation))
        if (surplus := len(self._generation) - self._settings.capacity) > 0:
            lost = rng.choice(len(self._generation), surplus, replace=False)
            self._behaviour = np.delete(self._behaviour, lost, axis=0)
            self._generation = np.delete(self._generation, lost)

    def exhibits(self) -> dict[str, NDArray[Any]]:
        return {
            "archive/behaviour": self._behaviour.copy(),
            "archive/generation": self._generation.copy(),
        }

    def log(self) -> dict[str, float]:
        figures = {
            "novelty": self._novelty,
            "archive": len(self._generation),
            "undefined": self.undefined,
        }
        return figures | ({"threshold": self._threshold} if self._settings.threshold else {})

    def notes(self) -> list[str]:
        said = [
            f"in some generations behaviour {axis + 1} had not yet varied"
            for axis in np.flatnonzero(self._constant)
        ]
        if self.undefined:
            said.append("some controllers had a NaN or infinite behaviour, and so a novelty of 0")
        return said

    def save(self) -> dict[str, Any]:
        return {
            "behaviour": self._behaviour,
            "generation": self._generation,
            "threshold": self._threshold,
            "idle": self._idle,
            "novelty": self._novelty,
            "constant": self._constant,
        }

    def restore(self, state: SearchState) -> None:
        self._behaviour, self._generation = state["behaviour"], state["generation"]
        self._threshold, self._idle = float(state["threshold"]), int(state["idle"])
        self._novelty, self._constant = float(state["novelty"]), state["constant"]
