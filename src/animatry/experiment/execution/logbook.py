"""The figures of each generation of a stretch."""

from itertools import groupby

import numpy as np

from animatry.brains.controllers import Pack
from animatry.brains.network import Population
from animatry.engine import Scores
from animatry.engine.fitness import Floats
from animatry.engine.scores import defined_mean
from animatry.experiment.store.arrays import Arrays
from animatry.experiment.store.history import joined_logs

_SCORES_AT_ONCE = 2**15
_FEW_SCORES = 2**12  # of a generation. More are sooner averaged than copied


class Logbook:
    """Means are taken for many generations at a time, which is quicker and gives the same bits."""

    def __init__(self) -> None:
        self._waiting: list[tuple[tuple[object, ...], Floats, Scores, tuple[float, ...]]] = []
        self._size = 0
        self._logs: list[Arrays] = []

    def add(
        self, best: float, networks: Pack, fitness: Floats, scores: Scores, own: dict[str, float]
    ) -> None:
        """`own` is what the search logs."""
        if isinstance(networks, Population):
            neurons, connections = len(networks.bias) / len(fitness), len(networks.weight)
        else:
            neurons, connections = networks.architecture.neurons, networks.connections.sum()
        hidden = neurons - networks.inputs - networks.outputs
        figures = best, hidden, connections / len(fitness), *own.values()
        if next(iter(scores.values())).size > _FEW_SCORES:
            scores = {name: defined_mean(x)[:, None] for name, x in scores.items()}
        first = next(iter(scores.values()))
        self._waiting.append(((first.shape, *own), fitness, scores, figures))
        self._size += len(scores) * first.size
        if self._size > _SCORES_AT_ONCE:
            self._enter()

    def _enter(self) -> None:
        for (_, *own), alike in groupby(self._waiting, lambda entry: entry[0]):
            _, fitness, scores, figures = zip(*alike, strict=True)
            best, hidden, connections, *logged = np.array(figures, float).T
            log = {"best_fitness": best, "mean_fitness": np.mean(fitness, axis=1)}
            for name in scores[0]:
                stacked = np.array([each[name] for each in scores])
                log[f"mean_{name}"] = defined_mean(defined_mean(stacked))
            log |= {"mean_hidden": hidden, "mean_connections": connections}
            self._logs.append(log | dict(zip(map(str, own), logged, strict=True)))
        self._waiting, self._size = [], 0

    def columns(self) -> Arrays:
        self._enter()
        return joined_logs(self._logs)
