"""CMA-ES (Hansen 2016), and the Gaussians of CMA-MAE (Fontaine and Nikolaidis 2023)."""

import math
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from animatry.evolution.genomes import Floats, SearchState, highest
from animatry.evolution.problem import GENE_BYTES, Problem
from animatry.evolution.selection import Selection
from animatry.evolution.vectors.cma_rates import rates
from animatry.evolution.vectors.sampling import State
from animatry.evolution.vectors.strategy import Strategy
from animatry.lanes.cache import kernel

_MOST_FOR_FULL = 128
_SHRUNK, _WIDEST, _THINNEST = 1e-12, 1e4, 1e-14  # when to start afresh
_TINY = 1e-8


class Cma(Strategy):
    """Samples genomes from a Gaussian that learns its mean, its scale and its shape.

    When the Gaussian has collapsed or fitness stays flat, it starts afresh around its mean. With
    the selection `map-elites` this is CMA-MAE.
    """

    name: ClassVar[str] = "cma"

    population: int = Field(32, ge=4, le=10_000)
    """The number of samples in each generation. The mean is evaluated too. More samples cope better
    with noise and with local optima."""
    sigma: float = Field(0.5, gt=0, le=100)
    """The standard deviation of each gene in the first generation, around 0 or around a saved
    controller."""
    covariance: Literal["auto", "full", "diagonal"] = "auto"
    """What is learnt of the Gaussian's shape. `full` learns how genes interact, at a cost that
    grows with the cube of their number. `diagonal` learns only each gene's own scale, at a cost in
    proportion to their number. `auto` is `full` for up to 128 genes."""
    batch: int = Field(36, ge=4, le=10_000)
    """Under `map-elites` or `pareto`, the population is shared among several Gaussians. There are
    as many as can each have this many samples."""

    def begin(self, start: Floats, rng: Generator) -> dict[str, Any]:
        covariance = np.eye(len(start)) if self._is_full(len(start)) else np.ones(len(start))
        still = np.zeros(len(start))
        state = {"mean": start, "sigma": self.sigma, "path": still, "sigma_path": still}
        return state | {"age": 0, "level": 0} | self._factorised(covariance)

    def propose(self, state: State, rng: Generator) -> Floats:
        genomes = self._coloured(state, self._normals(len(state["mean"]), rng))
        genomes *= state["sigma"]
        genomes += state["mean"]
        return genomes

    def update(
        self, state: SearchState, genomes: Floats, fitness: Floats, rng: Generator
    ) -> dict[str, Any]:
        mean, sigma, covariance = state["mean"], float(state["sigma"]), state["covariance"]
        genes, parents, age = len(mean), self.population // 2, int(state["age"]) + 1
        full = covariance.ndim == 2
        c, order = rates(genes, self.population, full), highest(fitness, self.population)
        steps = genomes[order if full else order[:parents]]
        steps -= mean
        steps /= sigma
        step = c.weights[:parents] @ steps[:parents]
        white = self._whitened(state, np.vstack([step, steps[parents:]]))

        sigma_path = (1 - c.sigma_path) * state["sigma_path"]
        sigma_path += math.sqrt(c.sigma_path * (2 - c.sigma_path) * c.mass) * white[0]
        length = math.sqrt(sigma_path @ sigma_path) / c.expected_norm
        # While σ is catching up, the covariance's path waits.
        settled = math.sqrt(1 - (1 - c.sigma_path) ** (2 * (age + 1)))
        stalled = length / settled >= 1.4 + 2 / (genes + 1)
        renewed = c.path * (2 - c.path)
        path = (1 - c.path) * state["path"] + (not stalled) * math.sqrt(renewed * c.mass) * step

        kept = 1 - c.rank_one * (1 - stalled * renewed) - c.rank_mu * c.weights.sum()
        weights = c.rank_mu * c.weights[: len(steps)]
        weights[parents:] *= genes / (np.einsum("ij,ij->i", white[1:], white[1:]) + _TINY)
        if full:
            steps, weights = np.vstack([steps, path]), np.append(weights, c.rank_one)
            learnt = (steps.T * weights) @ steps
        else:
            learnt = weights @ np.square(steps, out=steps) + c.rank_one * path**2
        learnt += kept * covariance
        growth = min(c.sigma_path / c.damping * (length - 1), 50)  # far past starting afresh
        return {
            "mean": mean + sigma * step,
            "sigma": sigma * math.exp(growth),
            "path": path,
            "sigma_path": sigma_path,
            "age": age,
            "level": int(state["level"]) + 1 if fitness[order[0]] == fitness[order[-1]] else 0,
            **self._factorised(learnt),
        }

    def exhausted(self, state: State) -> bool:
        mean, sigma, lengths = state["mean"], float(state["sigma"]), state["lengths"]
        covariance = state["covariance"]
        variance = covariance.diagonal() if covariance.ndim == 2 else covariance
        patience = rates(len(mean), self.population, covariance.ndim == 2).patience
        longest, least = float(lengths.max()), _SHRUNK * self.sigma
        return bool(
            (state["level"] >= patience and state["age"] > patience)
            or (sigma * variance.max() < least and sigma * state["path"].max() < least)
            or sigma * longest > _WIDEST
            or not lengths.min() > _THINNEST * longest
            or (mean == mean + 0.2 * sigma * np.sqrt(np.abs(variance))).any()
        )

    def log(self, state: State) -> dict[str, float]:
        return {"sigma": float(state["sigma"])}

    def _normals(self, genes: int, rng: Generator) -> Floats:
        # NumPy promises never to change this stream, and stored searches have drawn from it.
        return np.random.RandomState(rng.integers(2**32)).standard_normal((self.population, genes))

    def _factorised(self, covariance: Floats) -> SearchState:
        """With the `lengths` of its principal `axes`."""
        if covariance.ndim == 1:
            return {"covariance": covariance, "lengths": np.sqrt(covariance)}
        covariance = (covariance + covariance.T) / 2
        variances, axes = np.linalg.eigh(covariance)
        return {"covariance": covariance, "lengths": np.sqrt(variances.clip(0)), "axes": axes}

    def _coloured(self, state: State, normals: Floats) -> Floats:
        normals *= state["lengths"]
        return normals @ state["axes"].T if "axes" in state else normals

    def _whitened(self, state: State, steps: Floats) -> Floats:
        if "axes" not in state:
            return np.asarray(steps / state["lengths"])
        return np.asarray((steps @ state["axes"] / state["lengths"]) @ state["axes"].T)

    def _upgraded(self, state: SearchState) -> SearchState:
        names = {
            "mean": "mean",
            "sigma": "sigma",
            "path": "pc",
            "sigma_path": "p_sigma",
            "age": "g",
        }
        own = {name: state[f"strategy_{old}"] for name, old in names.items()}
        return own | {"level": np.array(0)} | self._factorised(state["strategy_C"])

    def _is_full(self, genes: int) -> bool:
        return genes <= {"auto": _MOST_FOR_FULL, "full": np.inf, "diagonal": 1}[self.covariance]

    def _samplers(self, selection: Selection) -> list[Strategy]:
        if not selection.keeps:
            return [self]
        count, settings = max(1, self.population // self.batch), self.model_dump()
        sizes = ((self.population + i) // count for i in range(count))
        return [_Emitter(**settings | {"population": size}) for size in sizes]

    def _bytes(self, problem: Problem) -> int:
        gaussians, genes = len(self._samplers(problem.selection)), problem.genes
        matrices = (5 * gaussians + 2) * self._is_full(genes)
        return super()._bytes(problem) + GENE_BYTES * genes * (10 * gaussians + matrices * genes)

    def _thrift(self, problem: Problem) -> str:
        if self._is_full(problem.genes):
            return f'A full covariance of {problem.genes:,} genes is the cause: use "diagonal"'
        return super()._thrift(problem)


class _Emitter(Cma):
    """One of many Gaussians, so its cost matters. A Cholesky factor serves as well as the principal
    axes (Krause, Arbonès and Igel 2016), in a twentieth of the time."""

    def _normals(self, genes: int, rng: Generator) -> Floats:
        return rng.standard_normal((self.population, genes))

    def _factorised(self, covariance: Floats) -> SearchState:
        if covariance.ndim == 1:
            return super()._factorised(covariance)
        try:
            factor = np.linalg.cholesky(covariance)
        except np.linalg.LinAlgError:  # it has collapsed, and will start afresh
            factor = np.zeros_like(covariance)
        return {"covariance": covariance, "lengths": factor.diagonal(), "factor": factor}

    def _coloured(self, state: State, normals: Floats) -> Floats:
        if "factor" not in state:
            return super()._coloured(state, normals)
        return normals @ state["factor"].T

    def _whitened(self, state: State, steps: Floats) -> Floats:
        if "factor" not in state:
            return super()._whitened(state, steps)
        return _substitute(state["factor"], steps.T.copy()).T


@kernel
def _substitute(lower: Floats, columns: Floats) -> Floats:
    """Solve `lower @ x = columns` in place. SciPy's solver would bring a second BLAS's threads."""
    for i in range(len(lower)):
        row = columns[i]
        for j in range(i):
            known, weight = columns[j], lower[i, j]
            for k in range(len(row)):
                row[k] -= weight * known[k]
        for k in range(len(row)):
            row[k] /= lower[i, i]
    return columns
