"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002). Fronts and hypervolumes are moocore's."""

from typing import Any, ClassVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from animatry.evolution.genomes import Brood, Floats, Genomes, Indices, Members, SearchState
from animatry.evolution.selection.contract import Keeper, Selection, Selector

_MOST_FOR_HYPERVOLUME = 3  # objectives: beyond them it costs more than a generation


class Pareto(Selection):
    """Selects for several objectives at once, by the algorithm NSGA-II. The best of the parents and
    offspring together live on: first those on earlier fronts, and within a front those that are
    furthest from their neighbours."""

    name: ClassVar[str] = "pareto"
    needs_objectives: ClassVar[bool] = True
    keeps: ClassVar[bool] = True

    reference: tuple[float, ...] = ()
    """The worst value of each objective that is still of interest. If it is given for two or three
    objectives, the log has the front's hypervolume, which is the area or volume between this point
    and the front."""

    def check(self, objectives: int, behaviours: int) -> None:
        super().check(objectives, behaviours)
        if self.reference and len(self.reference) != objectives:
            raise ValueError(
                f"`reference` has {len(self.reference)} values for {objectives} objectives"
            )

    def kept(self, population: int, traits: int) -> int:
        return population

    def retried(self, population: int) -> int:
        return population

    def selector(self, population: int, traits: int, noisy: bool) -> Selector:
        return Fronts(self, population, traits, noisy)


class Fronts(Keeper):
    def __init__(self, settings: Pareto, population: int, traits: int, noisy: bool) -> None:
        super().__init__()
        self._population, self._noisy = population, noisy
        self._kept: Members | None = None  # from the best down
        self._objectives = np.zeros((0, traits))
        self._trials = np.zeros(0, np.int64)  # evaluations since the one by which each got in
        self._front = 0  # how many of the first are on it
        self._reference = np.array(settings.reference, float)
        self._constant = np.zeros(traits, bool)

    @property
    def ids(self) -> Indices:
        return self._kept.ids if self._kept else np.zeros(0, np.int64)

    def mates(self, count: int, rng: Generator) -> tuple[Genomes, Indices, Indices] | None:
        if not self._kept:
            return None
        # Binary tournaments. They are in order, so the earlier wins, and is the main parent.
        one, other = rng.integers(len(self._kept.ids), size=(2, 2, count)).min(axis=0)
        places = np.array([np.minimum(one, other), np.maximum(one, other)])
        return self._kept.genomes, places, self._kept.ids[places]

    def defenders(self) -> Brood | None:
        return self._kept.brood if self._noisy and self._kept else None

    def judge(self, told: Members, traits: Floats, generation: int, rng: Generator) -> Floats:
        count, born = len(told.ids), len(told.ids) - self._noisy * len(self._trials)
        trials = np.append(np.zeros(born, np.int64), self._trials + self._noisy)
        if self._kept and self._noisy:
            share = 1 / trials[born:]
            traits, fitness = traits.copy(), told.fitness.copy()
            traits[born:] = traits[born:] * share[:, None] + self._objectives * (1 - share[:, None])
            fitness[born:] = fitness[born:] * share + self._kept.fitness * (1 - share)
            told = told._replace(fitness=fitness)
        elif self._kept:
            told, traits = told.then(self._kept), np.concatenate([traits, self._objectives])
        defined = self.defined(traits)
        standing = np.full(len(traits), -2.0 * len(traits))
        if not len(defined):
            self._kept, self._objectives, self._trials = None, traits[:0], trials[:0]
            self._front = 0
            return standing[:count]
        usable = traits[defined]
        front = fronts(usable)
        standing[defined] = 1 - 1 / (1 + crowding(usable, front)) - 2 * front
        order = np.argsort(-standing[defined], kind="stable")[: self._population]
        chosen = defined[order]
        self._kept = told._replace(merit=standing).take(chosen)
        self._objectives, self._trials = traits[chosen], trials[chosen]
        self._front = int(np.count_nonzero(front[order] == 0))
        self._constant = (usable == usable[0]).all(axis=0)
        return standing[:count]

    def fittest(self, count: int) -> Members | None:
        return self._kept.fittest(count) if self._kept else None

    def exhibited(self) -> Genomes | None:
        return self._kept.genomes.take(np.arange(self._front)) if self._kept else None

    def exhibits(self) -> dict[str, NDArray[Any]]:
        fitness = self._kept.fitness if self._kept else np.zeros(0)
        columns = {"objectives": self._objectives, "fitness": fitness, "ids": self.ids}
        return {f"front/{name}": x[: self._front].copy() for name, x in columns.items()}

    def log(self) -> dict[str, float]:
        import moocore

        figures: dict[str, float] = {"front": self._front, "undefined": self.undefined}
        front = self._objectives[: self._front]
        if 2 <= len(self._reference) <= _MOST_FOR_HYPERVOLUME:
            volume = moocore.hypervolume(-front, ref=-self._reference) if len(front) else 0.0
            figures["hypervolume"] = volume
        return figures

    def notes(self) -> list[str]:
        said = [
            f"in some generations objective {axis + 1} was the same for everyone"
            for axis in np.flatnonzero(self._constant)
        ]
        if self.undefined:
            said.append("some controllers had a NaN or infinite objective, and were not kept")
        return said

    def save(self) -> dict[str, Any]:
        return (self._kept.saved() if self._kept else {}) | {
            "objectives": self._objectives,
            "trials": self._trials,
            "front": self._front,
            "constant": self._constant,
        }

    def restore(self, state: SearchState) -> None:
        self._kept = Members.restored(state) if "ids" in state else None
        self._objectives, self._trials = state["objectives"], state["trials"]
        self._front, self._constant = int(state["front"]), state["constant"]


def fronts(objectives: Floats) -> Indices:
    """Each one's front, from 0. Each exact repeat of an earlier one is a front further back.

    Otherwise copies of one point, which are common where objectives are counts, fill the front.
    """
    import moocore

    order = np.lexsort(objectives.T[::-1])
    ordered, places = objectives[order], np.arange(len(order))
    new = np.append(True, (ordered[1:] != ordered[:-1]).any(axis=1))
    distinct = ordered[new]
    if objectives.shape[1] == 1:
        ranks = np.arange(len(distinct))[::-1]
    else:
        ranks = moocore.pareto_rank(-distinct)
    point = new.cumsum() - 1
    front = np.empty(len(order), np.int64)
    front[order] = ranks[point] + places - places[new][point]
    return front


def crowding(objectives: Floats, front: Indices) -> Floats:
    """The gaps between each one's neighbours on its front, as shares of that front's extent,
    summed over the objectives. It is infinite at the ends."""
    distance = np.zeros(len(front))
    sizes = np.bincount(front)
    last = sizes.cumsum() - 1
    first = last - sizes + 1
    for column in objectives.T:
        order = np.lexsort((column, front))
        values, gaps = column[order], np.zeros(len(order))
        gaps[1:-1] = values[2:] - values[:-2]
        gaps[first] = gaps[last] = np.inf
        extent = (values[last] - values[first]).repeat(sizes)
        distance[order] += np.divide(gaps, extent, out=np.zeros(len(order)), where=extent > 0)
    return distance
