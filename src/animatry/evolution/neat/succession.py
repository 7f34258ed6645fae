"""Who lives on, who breeds, and with whom."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from animatry.evolution.draws import below, boxed, permutation
from animatry.evolution.genomes import NOBODY, Floats, Indices, Members
from animatry.evolution.neat.breeder import CLONE, UNCHANGED
from animatry.evolution.neat.settings import NeatSettings
from animatry.evolution.neat.species import Species
from animatry.evolution.optimiser import portion
from animatry.lanes.cache import helper, kernel

_PRESSURE = 4  # the power of its rank by which a genome earns offspring for its species
_NONE = np.zeros(0, np.int64)


class Lineup(NamedTuple):
    """The next generation, as places in this one: the survivors, and then the offspring."""

    mothers: Indices
    """The survivor itself, or an offspring's fitter parent."""
    fathers: Indices
    """Its other parent, `CLONE` or `UNCHANGED`."""
    ids: Indices
    parents: Indices
    survivors: int
    champions: Indices
    """Each species' best genome."""
    species: Species
    """This generation's, with their records brought up to date."""


class Succession:
    def __init__(self, neat: NeatSettings) -> None:
        self._neat, size = neat, neat.population
        self._worth_by_rank = (1 - np.arange(size) / size) ** _PRESSURE
        self._by_species = neat.selection == "species"
        places = max(1, portion(neat.survival, size))
        self._rules = neat.stagnation, neat.elite_species, neat.survival, places

    def lineup(
        self, told: Members, order: Indices, species: Species, first_id: int, rng: Generator
    ) -> Lineup:
        """`order` has the genomes from the best down. They are listed from the oldest."""
        labels, record, stale = species.labels, species.record.copy(), species.stale.copy()
        if self._by_species:
            worth, by_shared_worth = np.empty(len(order)), _NONE
            worth[order] = self._worth_by_rank
        else:
            worth = _positive(told.merit)
            shared = worth / np.bincount(labels)[labels]
            by_shared_worth = order[(-shared[order]).argsort(kind="stable")]
        champions, survivors, breeders, first = _qualify(
            order, by_shared_worth, labels, told.merit, record, stale, *self._rules
        )
        merit = np.add.reduceat(worth[breeders], first[:-1]) / (first[1:] - first[:-1])
        crossed = portion(self._neat.crossover, len(order) - len(survivors))
        offspring = _pair(
            order, survivors, breeders, first, merit / np.add.reduce(merit),
            merit.argsort(kind="stable"), crossed, told.ids, told.parents, first_id, boxed(rng),
        )  # fmt: skip
        updated = Species(labels, species.ids, record, stale, *species[4:])
        return Lineup(*offspring, len(survivors), champions, updated)


def _positive(fitness: Floats) -> Floats:
    """Fitness that can be shared: in proportion, but counted from the lowest if any is negative."""
    scaled = fitness / (np.abs(fitness).max() or 1.0)
    positive: Floats = np.maximum(scaled - min(scaled.min(), 0.0), 1e-300)
    return positive


@kernel
def _qualify(
    order: Indices,
    by_shared_worth: Indices,
    labels: Indices,
    merit: Floats,
    record: Floats,
    stale: Indices,
    stagnation: int,
    elite_species: int,
    survival: float,
    places: int,
) -> tuple[Indices, Indices, Indices, Indices]:
    """The champions, the survivors, the breeders by species, and where each species' begin.

    With `by_shared_worth`, survivors are also taken in that order, and are the breeders.
    """
    size, count, by_species = len(order), len(record), len(by_shared_worth) == 0
    members, champions = np.zeros(count, np.int64), np.empty(count, np.int64)
    alive, local_rank, seen = np.zeros(count, np.int64), np.empty(size, np.int64), 0
    for genome in order:
        species = labels[genome]
        if members[species] == 0:
            champions[species] = genome
            stale[species] = 0 if merit[genome] > record[species] else stale[species] + 1
            record[species] = max(merit[genome], record[species])
            alive[species] = seen < 2 or stagnation == 0 or stale[species] < stagnation
            seen += 1
        local_rank[genome] = members[species]
        members[species] += 1

    survives, breeds, kept = np.zeros(size, np.int64), np.zeros(size, np.int64), 0
    for genome in order:
        species = labels[genome]
        elite = members[species] >= elite_species or (by_species and genome == order[0])
        if alive[species] and elite and local_rank[genome] == 0 and kept < places:
            survives[genome] = 1
            kept += 1
        breeds[genome] = alive[species] and local_rank[genome] < survival * members[species]
    for genome in by_shared_worth:
        if alive[labels[genome]] and not survives[genome] and kept < places:
            survives[genome] = 1
            kept += 1
    breeds = breeds if by_species else survives

    survivors, filled, kept = np.empty(kept, np.int64), np.zeros(count, np.int64), 0
    for genome in range(size):
        filled[labels[genome]] += breeds[genome]
        if survives[genome]:
            survivors[kept] = genome
            kept += 1
    first, groups = np.zeros(count + 1, np.int64), 0
    for species in range(count):
        if filled[species]:
            first[groups + 1], filled[species] = first[groups] + filled[species], first[groups]
            groups += 1
    breeders = np.empty(first[groups], np.int64)
    for i in range(size):
        genome = order[i] if by_species else i
        if breeds[genome]:
            breeders[filled[labels[genome]]] = genome
            filled[labels[genome]] += 1
    return champions, survivors, breeders, first[: groups + 1]


@kernel
def _pair(
    order: Indices,
    survivors: Indices,
    breeders: Indices,
    first: Indices,
    shares: Floats,
    by_share: Indices,
    crossed: int,
    ids: Indices,
    parents: Indices,
    first_id: int,
    box: Sequence[Generator],
) -> tuple[Indices, Indices, Indices, Indices]:
    rng, size, kept = box[0], len(order), len(survivors)
    cloned, rank = size - kept - crossed, np.empty(size, np.int64)
    for place in range(size):
        rank[order[place]] = place
    pairs = np.empty((size - kept, 2), np.int64)

    # Clones cycle through a species' breeders.
    groups, turns, batch = _share_out(cloned, shares, by_share, rng)
    for i in range(cloned):
        base, end = first[groups[batch[i]]], first[groups[batch[i]] + 1]
        pairs[i, 0], pairs[i, 1] = breeders[base + turns[batch[i]] % (end - base)], CLONE

    # Two distinct breeders of a species, unless it has only one.
    groups, ones, batch = _share_out(crossed, shares, by_share, rng)
    others = np.empty(len(groups), np.int64)
    for i in range(len(groups)):
        ones[i] = below(first[groups[i] + 1] - first[groups[i]], rng)
    for i in range(len(groups)):
        count = first[groups[i] + 1] - first[groups[i]]
        others[i] = (ones[i] + 1 + below(count - 1, rng)) % count
    for i in range(crossed):
        base = first[groups[batch[i]]]
        one, other = rank[breeders[base + ones[batch[i]]]], rank[breeders[base + others[batch[i]]]]
        pairs[cloned + i, 0], pairs[cloned + i, 1] = order[min(one, other)], order[max(one, other)]

    mothers, fathers = np.empty(size, np.int64), np.empty(size, np.int64)
    own, descent = np.empty(size, np.int64), np.empty((size, 2), np.int64)
    for i in range(kept):
        mothers[i], fathers[i], own[i] = survivors[i], UNCHANGED, ids[survivors[i]]
        descent[i, 0], descent[i, 1] = parents[survivors[i], 0], parents[survivors[i], 1]
    shuffle = permutation(size - kept, rng)
    for i in range(kept, size):
        mother, father = pairs[shuffle[i - kept], 0], pairs[shuffle[i - kept], 1]
        mothers[i], fathers[i], own[i] = mother, father, first_id + i - kept
        descent[i, 0] = ids[mother]
        descent[i, 1] = ids[father] if father != CLONE and father != mother else NOBODY
    return mothers, fathers, own, descent


@helper
def _share_out(
    size: int, shares: Floats, by_share: Indices, rng: Generator
) -> tuple[Indices, Indices, Indices]:
    """A place for each offspring in each species' rounded share of a batch: its species, its turn
    there, and then which `size` of those places are used.

    A surplus is dropped at random, and a shortfall is made up with random repeats.
    """
    quota, total = np.empty(len(shares), np.int64), 0
    for group in range(len(shares)):
        quota[group] = int(size * shares[group] + 0.5)
        total += quota[group]
    if total == 0:
        total = min(size + 1, len(shares))
        for i in range(total):
            quota[by_share[len(shares) - 1 - i]] = 1
    groups, turns, i = np.empty(total, np.int64), np.empty(total, np.int64), 0
    for group in range(len(shares)):
        for turn in range(quota[group]):
            groups[i], turns[i] = group, turn
            i += 1
    batch = np.empty(size, np.int64)
    for i in range(total, size):
        batch[i] = below(total, rng)
    shuffle = permutation(total, rng)
    for i in range(min(size, total)):
        batch[i] = shuffle[i]
    return groups, turns, batch
