"""Distance, markings, selection and each mutation, on worked cases and against plain twins."""

from collections import Counter, namedtuple

import numpy as np
import pytest

from animatry.brains.network import Network
from animatry.evolution import Controller, Neat
from animatry.evolution.genomes import Brood, Genomes
from animatry.evolution.neat.breeder import CLONE, Breeder
from animatry.evolution.neat.founders import encode
from animatry.evolution.neat.genes import NEURON, express
from animatry.evolution.neat.innovations import Innovations
from animatry.evolution.neat.species import Species
from animatry.evolution.neat.succession import Succession
from animatry.evolution.problem import Problem
from tests.evolution.helpers import at_random, evolve

ANJI = Neat(preset="anji")
STILL = ANJI.replace(remove_connection=0, add_connection=0, add_neuron=0, weight_rate=0)
Chosen = namedtuple("Chosen", "survivors mothers fathers")


def offspring(neat, parents, count=2000, **shape):
    """Of the first parent and, if there is one, the second."""
    inputs, outputs = parents[0].inputs, parents[0].outputs
    breeder = Breeder(neat, Problem(inputs, outputs, neat.shape(Controller(**shape)), (0,), False))
    genomes, innovations = encode(parents, breeder.rules.guess)
    breeder.innovations = Innovations.of(innovations)
    mothers, fathers = np.zeros(count, int), np.full(count, 1 if parents[1:] else CLONE)
    children, _ = breeder.breed(genomes, mothers, fathers, np.random.default_rng(0))
    return express(children, inputs, outputs, breeder.rules.guess), children


def links(network):
    ends = zip(network.source.tolist(), network.target.tolist(), strict=True)
    return dict(zip(ends, network.weight, strict=True))


def plain_distance(a, b, neat):
    unshared = a.keys() ^ b.keys()
    excess = sum(marking > min(max(a), max(b)) for marking in unshared)
    structure = neat.excess * excess + neat.disjoint * (len(unshared) - excess)
    weights = np.mean([abs(a[marking] - b[marking]) for marking in a.keys() & b.keys()])
    return structure / max(len(a), len(b)) + neat.common * weights


@pytest.mark.parametrize("wanted", [0, 3])
def test_speciation_matches_its_plain_twin(wanted):
    state = evolve(ANJI.start(3, 2), 15, at_random(0)).state
    genomes = Genomes(state["genes"], state["start"])
    neat = ANJI.replace(excess=2.0, disjoint=0.5, species=wanted, threshold=0.8)
    labels = Species.of(genomes, neat).labels
    founders, expected = [], []
    for genes in np.split(genomes.genes, genomes.start[1:-1]):
        genome = dict(zip(genes["marking"], genes["value"], strict=True))
        apart = np.array([plain_distance(genome, founder, neat) for founder in founders])
        if (apart < 0.8).any():
            expected.append((apart < 0.8).argmax())
        elif wanted and len(founders) == 2 * wanted:
            expected.append(apart.argmin())
        else:
            expected.append(len(founders))
            founders.append(genome)
    assert 5 < len(founders) < 80
    assert labels.tolist() == expected


def test_an_innovation_has_one_marking_and_a_marking_one_innovation():
    # Small caps leave little spare room, so the history is rebuilt many times.
    search = ANJI.replace(max_hidden=8, max_connections=30, add_neuron=0.1).start(2, 2)
    genes = np.concatenate([evolve(search, 1, at_random(g)).state["genes"] for g in range(30)])
    seen = set(genes[genes["source"] != NEURON][["marking", "source", "target"]].tolist())
    assert len({m for m, _, _ in seen}) == len({(s, t) for _, s, t in seen}) == len(seen) > 500


def lineup(neat, fitness, species, sizes=None, stale=None):
    """`stale` counts this generation, in which no species sets a record."""
    fitness, count = np.array(fitness, float), max(species) + 1
    told = Brood.founding(Genomes.of_rows(np.zeros((len(fitness), 1)))).scored(fitness)
    order = np.lexsort((np.ones(len(fitness)) if sizes is None else sizes, -fitness))
    stale = np.zeros(count, int) if stale is None else np.array(stale) - 1
    species = Species(
        np.array(species), np.arange(count), np.full(count, np.inf), stale, None, 1, 0
    )
    succession = Succession(neat.replace(population=len(fitness)))
    made = succession.lineup(told, order, species, len(fitness), np.random.default_rng(0))
    return Chosen(*np.split(made.mothers, [made.survivors]), made.fathers[made.survivors :])


def test_ties_go_to_the_smaller_genome_and_then_the_older():
    chosen = lineup(ANJI, [1] * 10, range(10), sizes=[5, 4, 4, 4, 9, 9, 9, 9, 9, 3])
    assert chosen.survivors.tolist() == [1, 9]


@pytest.mark.parametrize("offset", [0, -100])
def test_champions_survive_and_then_the_best_by_shared_fitness(offset):
    fitness = np.array([90, 80, 70] + [0] * 14 + [30, 20, 1]) + offset
    # 20 / 2 beats 80 / 17.
    assert lineup(ANJI, fitness, [0] * 17 + [1, 1, 2]).survivors.tolist() == [0, 17, 18, 19]


def test_species_breed_apart_in_proportion_to_their_survivors_fitness():
    fitness = np.zeros(100)
    fitness[:10], fitness[50:60] = np.linspace(29, 31, 10), np.linspace(9, 11, 10)
    survivors, mothers, fathers = lineup(ANJI, fitness, [0] * 50 + [1] * 50)
    assert survivors.tolist() == np.flatnonzero(fitness).tolist()
    cloned = fathers == CLONE
    # 15 and 5 clones, cycling from the oldest survivor.
    assert Counter(mothers[cloned].tolist()) == Counter([*range(10), *range(5), *range(50, 55)])
    assert np.bincount(mothers[~cloned] // 50).tolist() == [45, 15]
    assert (mothers // 50 == fathers // 50)[~cloned].all()
    assert (fitness[mothers] > fitness[fathers])[~cloned].all()


def test_a_stagnant_species_dies_unless_it_is_one_of_the_best_two():
    species = np.arange(40) % 4
    chosen = lineup(Neat(stagnation=5, survival=0.2), -np.arange(40), species, stale=[9, 9, 5, 4])
    assert chosen.survivors.tolist() == [0, 1, 3]
    assert 2 not in species[chosen.mothers]


def test_a_child_has_its_fitter_parents_genes_and_half_of_the_others_weights():
    mother = Network.build(3, 1, [(0, 3, 1.0), (1, 3, 2.0)])
    father = Network.build(3, 1, [(2, 3, 5.0), (1, 3, 4.0)])
    children, _ = offspring(STILL, [mother, father])
    assert {tuple(links(child).items()) for child in children[:50]} == {
        (((0, 3), 1.0), ((1, 3), weight)) for weight in (2.0, 4.0)
    }
    assert children.weight[1::2].mean() == pytest.approx(3, abs=0.07)


def test_a_split_is_the_same_innovation_in_every_genome():
    parent = Network.build(1, 1, [(0, 1, 3.0)])
    children, genomes = offspring(STILL.replace(add_neuron=1), [parent], count=2)
    assert links(children[0]) == {(0, 2): 1, (2, 1): 3}
    assert genomes.genes[:5].tolist() == genomes.genes[5:].tolist()


def test_each_absent_connection_is_added_at_the_rate():
    parent = Network.build(1, 2, [(0, 1, 3.0), (0, 2, 3.0)])
    children, _ = offspring(STILL.replace(add_connection=0.3), [parent])
    counts = Counter(zip(children.source.tolist(), children.target.tolist(), strict=True))
    expected = {(0, 1): 2000, (0, 2): 2000} | {(s, t): 600 for s in (1, 2) for t in (1, 2)}
    assert counts == pytest.approx(expected, abs=65)


def test_weak_connections_are_removed_more_often():
    parent = Network.build(3, 1, [(0, 3, 0.0), (1, 3, -2.0), (2, 3, 5.0)])
    children, _ = offspring(STILL.replace(remove_connection=0.8, remove_below=4), [parent])
    assert np.bincount(children.source) / 2000 == pytest.approx([0.2, 0.8, 1], abs=0.03)


def test_pruning_keeps_only_walks_from_an_input_to_an_output():
    useful = [(0, 3, 1.0), (3, 1, 2.0)]
    dead_end, unfed = [(0, 4, 3.0)], [(5, 1, 4.0), (5, 2, 5.0)]
    loops = [(3, 3, 6.0), (2, 2, 7.0)]
    parent = Network.build(1, 2, useful + dead_end + unfed, delayed=loops, hidden=3)
    child = offspring(STILL, [parent], count=1)[0][0]
    assert (child.hidden, child.weight.tolist()) == (1, [1, 2, 6])


def test_a_removed_neuron_takes_its_connections():
    parent = Network.build(1, 1, [(0, 2, 1.0), (2, 1, 2.0), (0, 1, 3.0)], hidden=1)
    child = offspring(STILL.replace(remove_neuron=1, prune=False), [parent], count=1)[0][0]
    assert (child.hidden, links(child)) == (0, {(0, 1): 3})


def test_a_blend_lies_on_the_line_through_its_parents():
    parents = [Network.build(2, 1, [(0, 2, a), (1, 2, b)]) for a, b in [(1, 1), (2, 4)]]
    a, b = offspring(STILL.replace(blend=1), parents)[0].weight.reshape(-1, 2).T
    np.testing.assert_allclose(b - 1, 3 * (a - 1), atol=1e-12)
    assert (a.min(), a.max()) == pytest.approx((-1, 3), abs=0.02)


def test_a_neuron_added_beside_a_connection_keeps_it_and_reads_other_inputs():
    parent = Network.build(20, 1, [(0, 20, 3.0)])
    children, _ = offspring(STILL.replace(add_neuron=1, split="beside", fan_in=4), [parent])
    assert all({(0, 20), (0, 21), (21, 20)} <= links(child).keys() for child in children[:20])
    assert children.connections.mean() == pytest.approx(3 + 4 * 19 / 20, abs=0.12)


def test_biases_come_and_go_at_the_rate_and_only_those_present_get_noise():
    parent = Network.build(1, 2, [(0, 1, 1.0), (0, 2, 1.0)], bias=[0, 1])
    children, _ = offspring(STILL.replace(add_bias=0.2, weight_rate=1), [parent], biases=True)
    biases = children.bias.reshape(-1, 3)
    assert (biases != 0).mean(axis=0) == pytest.approx([0, 0.2, 0.8], abs=0.03)
    assert (biases != 1).all()
