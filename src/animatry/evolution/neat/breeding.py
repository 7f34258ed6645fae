"""Crossover and mutation.

An offspring is built in place, as the first `size` genes of a buffer that has room for the
largest genome allowed. Operators that change its size return the new one.
"""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from animatry.evolution.neat.genes import GENE, NEURON, Genes, Genomes, Indices
from animatry.evolution.neat.history import History, connection_key, mark, neuron_key
from animatry.evolution.optimiser import Problem
from animatry.lanes.cache import helper, kernel
from animatry.network.activations import activation_code

if TYPE_CHECKING:
    from animatry.evolution.neat.settings import Neat

Flags = NDArray[np.uint8]

UNCHANGED, CLONE = -2, -1
"""In place of a father: a survivor, and an offspring of one parent."""
_FED, _HEARD = 1, 2  # flags of neurons that a walk reaches forwards, and backwards
_PATIENCE = 8  # draws allowed for one new connection, where rates are per genome


class Rules(NamedTuple):
    """The settings as kernels take them."""

    inputs: int
    outputs: int
    biases: bool
    recurrent: bool
    guess: bool
    per_gene: bool
    beside: bool
    prune: bool
    max_hidden: int
    max_connections: int
    blend: float
    remove_connection: float
    remove_below: float
    add_connection: float
    add_neuron: float
    weight_rate: float
    weight_sigma: float
    weight_decades: float
    weight_limit: float


class Breeder:
    """Makes a run's offspring and keeps its history of innovations."""

    def __init__(self, settings: "Neat", problem: Problem) -> None:
        shape = problem.controller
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
        self._largest = problem.inputs + problem.outputs
        self._largest += settings.max_hidden + settings.max_connections
        self.history = History.of(np.zeros(0, np.int64))

    def breed(
        self, parents: Genomes, mothers: Indices, fathers: Indices, rng: Generator
    ) -> tuple[Genomes, int]:
        """A genome for each mother (the fitter parent), and for how many a cap bound."""
        sizes = np.empty(len(mothers), np.int64)
        room = 2 * (int(parents.sizes[mothers].sum()) + self._largest)
        pieces, done, capped = [], 0, 0
        while done < len(mothers):  # the kernel stops early if it might run out of room
            self.history = self.history.with_room(4 * self._largest)
            genes = np.empty(room, GENE)
            flags = np.empty(len(self.history.innovations), np.uint8)
            made, used, blocked = _breed(
                *parents, mothers[done:], fathers[done:], genes, sizes[done:],
                self.rules, self._activations, self._largest, self.history, flags, rng,
            )  # fmt: skip
            pieces.append(genes[:used])
            done, capped = done + made, capped + blocked
        return Genomes.pack(pieces, sizes), capped


@kernel
def _breed(
    parents: Genes,
    start: Indices,
    mothers: Indices,
    fathers: Indices,
    genes: Genes,
    sizes: Indices,
    rules: Rules,
    activations: Indices,
    largest: int,
    history: History,
    flags: Flags,
    rng: Generator,
) -> tuple[int, int, int]:
    used = capped = 0
    for i in range(len(mothers)):
        if used + largest >= len(genes) or history.used[0] + 2 * largest > len(flags):
            return i, used, capped
        child, father = genes[used:], fathers[i]
        first = start[mothers[i]]
        size = start[mothers[i] + 1] - first
        for g in range(size):
            child[g] = parents[first + g]
        if father >= 0:
            _cross(child[:size], parents[start[father] : start[father + 1]], rules, rng)
        if father != UNCHANGED:
            size = _remove_connections(child[:size], rules, rng)
            size, full = _add_connections(child, size, rules, history, flags, rng)
            size, crowded = _add_neurons(child, size, rules, activations, history, rng)
            _perturb(child[:size], rules, rng)
            if rules.prune:
                size = _prune(child[:size], rules, flags)
            _sort(child, size)
            capped += full or crowded
        sizes[i] = size
        used += size
    return len(mothers), used, capped


@helper
def _cross(child: Genes, father: Genes, rules: Rules, rng: Generator) -> None:
    blend = rng.random() < rules.blend
    towards = 2 * rng.random() - 1
    f = 0
    for g in range(len(child)):
        gene = child[g]
        while f < len(father) - 1 and father[f].marking < gene.marking:
            f += 1
        if father[f].marking != gene.marking or father[f].value == gene.value:
            continue
        if blend:
            gene.value = _clip(gene.value + towards * (father[f].value - gene.value), rules)
        elif rng.random() < 0.5:
            gene.value = father[f].value


@helper
def _remove_connections(genome: Genes, rules: Rules, rng: Generator) -> int:
    rate = rules.remove_connection / (1 if rules.per_gene else _connections(genome))
    size = 0
    for g in range(len(genome)):
        weakness = max(0.0, 1 - abs(genome[g].value) / rules.remove_below)
        if genome[g].source == NEURON or rng.random() >= rate * weakness * weakness:
            genome[size] = genome[g]
            size += 1
    return size


@helper
def _add_connections(
    child: Genes, size: int, rules: Rules, history: History, flags: Flags, rng: Generator
) -> tuple[int, bool]:
    connections = _connections(child[:size])
    neurons = size - connections
    targets = neurons - rules.inputs
    if rules.per_gene:
        # A Poisson number of uniform draws tries each pair independently with exactly this chance.
        left = -neurons * targets * math.log1p(-min(rules.add_connection, 1 - 1e-9))
        draws = -1
        while left >= 0:
            left += math.log(rng.random())
            draws += 1
    else:
        draws = _PATIENCE if rng.random() < rules.add_connection else 0
    for _ in range(draws):
        genome = child[:size]
        source = _neuron(genome, int(rng.random() * neurons))
        target = _neuron(genome, rules.inputs + int(rng.random() * targets))
        delayed = False
        if not rules.guess:
            delayed = rules.recurrent and rng.random() < 0.5
            delayed = delayed or _runs_backwards(genome, source, target, rules, flags)
        if (delayed and not rules.recurrent) or _joined(genome, source, target, delayed):
            continue
        if connections >= rules.max_connections:
            return size, True
        _connect(child, size, source, target, delayed, 2 * rng.random() - 1, history)
        size += 1
        connections += 1
        if not rules.per_gene:
            break
    return size, False


@helper
def _add_neurons(
    child: Genes, size: int, rules: Rules, activations: Indices, history: History, rng: Generator
) -> tuple[int, bool]:
    connections = _connections(child[:size])
    rate = rules.add_neuron / (1 if rules.per_gene else connections)
    growth = 2 if rules.beside else 1
    for g in range(size):
        old = child[g]
        if old.source == NEURON or rng.random() >= rate:
            continue
        hidden = size - connections - rules.inputs - rules.outputs
        if hidden >= rules.max_hidden or connections + growth > rules.max_connections:
            return size, True
        neuron = mark(history, neuron_key(old.marking))
        if _holds(child[:size], neuron):
            continue
        source, target, delayed = np.int64(old.source), np.int64(old.target), old.delayed != 0
        new = child[size]
        new.marking, new.source, new.target, new.delayed, new.value = neuron, NEURON, NEURON, 0, 0.0
        new.activation = activations[int(rng.random() * len(activations))]
        onward = 0.0 if rules.beside else old.value
        _connect(child, size + 2 if rules.beside else g, source, neuron, delayed, 1.0, history)
        _connect(child, size + 1, neuron, target, np.bool_(False), onward, history)
        size += 1 + growth
        connections += growth
    return size, False


@helper
def _perturb(genome: Genes, rules: Rules, rng: Generator) -> None:
    sigma = rules.weight_sigma * 10 ** (-rules.weight_decades * rng.random())
    for g in range(rules.inputs, len(genome)):
        gene = genome[g]
        if (gene.source != NEURON or rules.biases) and rng.random() < rules.weight_rate:
            gene.value = _clip(gene.value + sigma * rng.standard_normal(), rules)


@helper
def _prune(genome: Genes, rules: Rules, flags: Flags) -> int:
    fixed = rules.inputs + rules.outputs
    for g in range(len(genome)):
        flags[genome[g].marking] = _FED if g < rules.inputs else _HEARD if g < fixed else 0
    _spread(genome, flags, np.bool_(True))
    size = fixed
    for g in range(fixed, len(genome)):
        gene = genome[g]
        if gene.source == NEURON:
            useful = flags[gene.marking] == _FED | _HEARD
        else:
            useful = flags[gene.source] & _FED != 0 and flags[gene.target] & _HEARD != 0
        if useful:
            genome[size] = gene
            size += 1
    return size


@helper
def _runs_backwards(genome: Genes, source: int, target: int, rules: Rules, flags: Flags) -> bool:
    """Whether such a connection would leave an output or close a loop of immediate ones."""
    if source < rules.inputs + rules.outputs:
        return source >= rules.inputs
    for g in range(len(genome)):
        flags[genome[g].marking] = _FED if genome[g].marking == target else 0
    _spread(genome, flags, np.bool_(False))
    return bool(flags[source])


@helper
def _spread(genome: Genes, flags: Flags, through_delays: np.bool_) -> None:
    """Carry `_FED` forwards and `_HEARD` backwards along connections, as far as they go."""
    changed = True
    while changed:
        changed = False
        for g in range(len(genome)):
            gene = genome[g]
            if gene.source != NEURON and (through_delays or not gene.delayed):
                source, target = flags[gene.source], flags[gene.target]
                if source & ~target & _FED or target & ~source & _HEARD:
                    flags[gene.target] |= source & _FED
                    flags[gene.source] |= target & _HEARD
                    changed = True


@helper
def _sort(child: Genes, size: int) -> None:
    """By insertion, since only the few new genes are out of place."""
    for g in range(1, size):
        while g > 0 and child[g].marking < child[g - 1].marking:
            child[size] = child[g]
            child[g] = child[g - 1]
            child[g - 1] = child[size]
            g -= 1


@helper
def _connect(
    child: Genes,
    place: int,
    source: int | np.int64,
    target: int | np.int64,
    delayed: bool | np.bool_,
    weight: float,
    history: History,
) -> None:
    gene = child[place]
    gene.marking = mark(history, connection_key(source, target, delayed))
    gene.source, gene.target, gene.delayed = source, target, delayed
    gene.activation, gene.value = 0, weight


@helper
def _connections(genome: Genes) -> int:
    count = 0
    for g in range(len(genome)):
        count += genome[g].source != NEURON
    return count


@helper
def _neuron(genome: Genes, place: int) -> int:
    """The marking of the neuron at this place among the neurons."""
    g = -1
    while place >= 0:
        g += 1
        place -= genome[g].source == NEURON
    return int(np.int64(genome[g].marking))


@helper
def _holds(genome: Genes, marking: int) -> bool:
    found = False
    for g in range(len(genome)):
        found |= genome[g].marking == marking
    return found


@helper
def _joined(genome: Genes, source: int, target: int, delayed: bool) -> bool:
    for g in range(len(genome)):
        gene = genome[g]
        if gene.source == source and gene.target == target and gene.delayed == delayed:
            return True
    return False


@helper
def _clip(value: float, rules: Rules) -> float:
    return min(max(value, -rules.weight_limit), rules.weight_limit)
