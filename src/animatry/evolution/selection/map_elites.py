"""MAP-Elites (Mouret and Clune 2015)."""

import math
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from animatry.evolution.selection.cells import Cells
from animatry.evolution.selection.contract import Selection, Selector
from animatry.evolution.selection.elites import Elites

_USUAL_CELLS = {1: 50, 2: 32, 3: 10}  # along each axis, by the number of behaviours
_USUAL_CENTROIDS = 1000
_MOST_CELLS = 1_000_000
Count = Annotated[int, Field(ge=1, le=_MOST_CELLS)]


class MapElites(Selection):
    """Divides the space of behaviours into cells, keeps the fittest controller of each cell, and
    breeds from them all."""

    name: ClassVar[str] = "map-elites"
    needs_behaviour: ClassVar[bool] = True
    keeps: ClassVar[bool] = True

    ranges: tuple[tuple[float, ...], ...] = ()
    """The values that the cells cover, as a [low, high] for each behaviour. A value beyond its
    range goes to the cell at the edge. A range that is left out, or is [], grows to hold whatever
    is found."""
    cells: Count | tuple[Count, ...] | None = None
    """The number of cells along each axis of the grid: one number for all the axes, or a list. By
    default there are 50 for one behaviour, 32 for two and 10 for three. With more behaviours, the
    default is 1,000 `centroids`."""
    centroids: int | None = Field(None, ge=1, le=20_000)
    """If this is given, there is no grid. There are this many cells instead, each around one of a
    set of evenly spread points."""
    floor: float | None = None
    """The fitness that an empty cell is taken to have. The quality-diversity score counts from it,
    and the thresholds of CMA-MAE rise from it. By default it follows the lowest fitness found."""
    learning_rate: float = Field(0.1, gt=0, le=1)
    """With `cma` and other strategies, each cell has a threshold that samples try to pass. When a
    fitness passes it, the threshold moves this share of the way to that fitness. A higher rate
    explores sooner, and a lower one refines each cell for longer."""

    @model_validator(mode="after")
    def _sound(self) -> Self:
        for pair in self.ranges:
            if pair and not (len(pair) == 2 and 0 < pair[1] - pair[0] < math.inf):
                raise ValueError(f"a range is [low, high], with low below high, not {list(pair)}")
        if self.cells is not None and self.centroids:
            raise ValueError("give `cells` for a grid or `centroids`, but not both")
        return self

    def check(self, objectives: int, behaviours: int) -> None:
        super().check(objectives, behaviours)
        for name, given in ("ranges", self.ranges), ("cells", self.cells):
            if isinstance(given, tuple) and given and len(given) != behaviours:
                raise ValueError(
                    f"`{name}` has {len(given)} entries, but there are {behaviours} behaviours"
                )
        if (size := self.kept(0, behaviours)) > _MOST_CELLS:
            raise ValueError(
                f"the grid would have {size:,} cells, and the most is {_MOST_CELLS:,}. Lower "
                "`cells`, or use `centroids`"
            )

    def kept(self, population: int, traits: int) -> int:
        counts, centroids = self._division(traits)
        return centroids or math.prod(counts)

    def retried(self, population: int) -> int:
        return max(2, population)  # an elite and a challenger

    def _division(self, traits: int) -> tuple[tuple[int, ...], int]:
        cells = self.cells or _USUAL_CELLS.get(traits)
        if self.centroids or not cells:
            return (), self.centroids or _USUAL_CENTROIDS
        return cells if isinstance(cells, tuple) else (cells,) * traits, 0

    def selector(self, population: int, traits: int, noisy: bool) -> Selector:
        given = np.array([pair or (np.nan, np.nan) for pair in self.ranges or [()] * traits])
        cells, size = Cells(given, *self._division(traits)), self.kept(population, traits)
        return Elites(cells, size, self.learning_rate, self.floor, self.retried(population) * noisy)
