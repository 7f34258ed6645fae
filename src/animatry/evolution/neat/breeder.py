"""A generation's offspring, crossed and mutated in one compiled pass."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from animatry.brains.network.activations import activation_code
from animatry.evolution.draws import boxed
from animatry.evolution.genomes import NOBODY, Genomes, Indices
from animatry.evolution.neat.genes import GENE, Genes
from animatry.evolution.neat.innovations import Innovations
from animatry.evolution.neat.mutation import (
    Rules,
    add_connections,
    add_neurons,
    clip,
    perturb,
    remove,
    switch_biases,
)
from animatry.evolution.neat.settings import NeatSettings
from animatry.evolution.neat.walks import Flags, prune
from animatry.evolution.problem import Problem
from animatry.lanes.cache import helper, kernel

UNCHANGED, CLONE = -2, NOBODY
"""In place of a father: a survivor, and an offspring of one parent."""
_BLEND_REACH = 2.0  # in distances between the parents
_BLEND_NOISE = 0.1  # full noise would drown the step along the line


class Breeder:
    """Makes a run's offspring and keeps its history of innovations."""

    def __init__(self, settings: NeatSettings, problem: Problem) -> None:
        shape = problem.shape
        values = settings.model_dump() | {
            "inputs": int(problem.inputs),
            "outputs": int(problem.outputs),
            "biases": shape.biases,
            "recurrent": shape.recurrent,
            "guess": shape.recurrent and settings.timing == "best_guess",
            "per_gene": settings.rates == "per_gene",
            "beside": settings.split == "beside",
        }
        self.rules = Rules._make(values[name] for name in Rules._fields)
        names = settings.activations or (shape.activation,)
        self._activations = np.array([activation_code(name) for name in names], np.int64)
        self.innovations = Innovations.of(np.zeros(0, np.int64))
        self._growth = settings.max_hidden + settings.max_connections  # the most, in genes
        self._genes, self._flags = np.empty(0, GENE), np.empty(0, np.uint8)  # scratch space

    def breed(
        self, parents: Genomes, mothers: Indices, fathers: Indices, rng: Generator
    ) -> tuple[Genomes, int]:
        """A genome for each mother (the fitter parent), and for how many a cap bound."""
        ends, done, capped = np.zeros(len(mothers) + 1, np.int64), 0, 0
        while True:
            if len(self._flags) != len(self.innovations.keys):
                self._flags = np.empty(len(self.innovations.keys), np.uint8)
            done, blocked = _breed(
                *parents, mothers, fathers, done, self._genes, ends, self.rules,
                self._activations, self._growth, self.innovations, self._flags, boxed(rng),
            )  # fmt: skip
            capped += blocked
            if done == len(mothers):
                break
            # The kernel stops early if it might run out of room.
            largest = int(parents.sizes.max()) + self._growth
            self.innovations = self.innovations.with_room(4 * largest)
            if (used := ends[done]) + largest >= len(self._genes):
                room = np.empty(used // 2 + parents.sizes[mothers[done:]].sum() + 2 * largest, GENE)
                self._genes = Genomes.pack([self._genes[:used], room], ends[:0]).genes
        genes = self._genes[: ends[-1]].view(np.uint8).copy().view(GENE)  # records copy slowly
        return Genomes(genes, ends), capped


@kernel
def _breed(
    parents: Genes,
    start: Indices,
    mothers: Indices,
    fathers: Indices,
    done: int,
    genes: Genes,
    ends: Indices,
    rules: Rules,
    activations: Indices,
    growth: int,
    innovations: Innovations,
    flags: Flags,
    box: Sequence[Generator],
) -> tuple[int, int]:
    rng, capped = box[0], 0
    for i in range(done, len(mothers)):
        child, father = genes[ends[i] :], fathers[i]
        first = start[mothers[i]]
        size = start[mothers[i] + 1] - first
        if size + growth >= len(child) or innovations.used[0] + 2 * (size + growth) > len(flags):
            return i, capped
        for g in range(size):
            child[g] = parents[first + g]
        sigma = rules.weight_sigma * 10 ** (-rules.weight_decades * rng.random())
        if father >= 0 and father != mothers[i]:
            blend = rng.random() < rules.blend
            _cross(child[:size], parents[start[father] : start[father + 1]], blend, rules, rng)
            sigma *= _BLEND_NOISE if blend else 1.0
        if father != UNCHANGED:
            size = remove(child[:size], rules, flags, rng)
            size, full = add_connections(child, size, rules, innovations, flags, rng)
            size, crowded = add_neurons(child, size, rules, activations, innovations, rng)
            if rules.biases:
                switch_biases(child[:size], rules, rng)
            perturb(child[:size], sigma, rules, rng)
            if rules.prune:
                size = prune(child[:size], rules.inputs, rules.outputs, flags)
            _sort(child, size)
            capped += full or crowded
        ends[i + 1] = ends[i] + size
    return len(mothers), capped


@helper
def _cross(child: Genes, father: Genes, blend: bool, rules: Rules, rng: Generator) -> None:
    towards = _BLEND_REACH * (2 * rng.random() - 1)
    f = 0
    for g in range(len(child)):
        gene = child[g]
        while f < len(father) - 1 and father[f].marking < gene.marking:
            f += 1
        if father[f].marking != gene.marking or father[f].value == gene.value:
            continue
        if blend:
            gene.value = clip(gene.value + towards * (father[f].value - gene.value), rules)
        elif rng.random() < 0.5:
            gene.value = father[f].value


@helper
def _sort(child: Genes, size: int) -> None:
    """By insertion, since only the few new genes are out of place."""
    for g in range(1, size):
        while g > 0 and child[g].marking < child[g - 1].marking:
            child[size] = child[g]
            child[g] = child[g - 1]
            child[g - 1] = child[size]
            g -= 1
