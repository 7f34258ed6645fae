"""The best fitness of a run so far, at few enough points to show while it evolves."""

import numpy as np

from animatry.engine.fitness import Floats
from animatry.experiment.store.history import History

POINTS = 32


class Curve:
    """Evenly spaced generations, from the first to the last that is planned."""

    def __init__(self, generations: int) -> None:
        self.generations = np.linspace(0, generations - 1, POINTS).round().astype(int)
        self.fitness: Floats = np.full(POINTS, np.nan)
        """NaN where the run has not yet been, or was before it was resumed."""

    def add(self, history: History, solved: bool) -> None:
        """A run that stops at its goal keeps its last fitness, so that means do not lose it."""
        best, places = history.log["best_fitness"], self.generations - history.first
        covered = (places >= 0) & (solved | (places < len(best)))
        self.fitness[covered] = best.take(places[covered], mode="clip")
