"""The family tree of a run's living genomes, pruned as their lines die.

A line keeps the genomes that are born on it in each kept generation, or else the first one after.
What can no longer be lost is handed over to the history: the trunk from which all the living
descend, and the line of anyone who may become champion.
"""

from dataclasses import replace
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from animatry.brains import controllers
from animatry.brains.controllers import Pack
from animatry.evolution.genomes import NOBODY
from animatry.experiment.store.ancestry import Ancestors
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.experiment.store.genomes import as_stored, bytes_of, total_bytes
from animatry.lanes.cache import helper, kernel

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

# The columns of the tree. SINCE is the birth of the latest kept genome on a line, and PLACE is
# where one's own genome is held, if it is.
_ID, _PARENT, _OTHER_PARENT, _BORN, _ANCESTOR, _SINCE, _KEPT, _PLACE, _STORED = range(_COLUMNS := 9)
_FRESH_ROWS, _FRESH_BYTES = 2**13, 2**22  # so much may gather before the dead are let go
_HELD_WHOLE = 2**17  # bytes of a generation: it is quicker to hold so few than to pick from them
# Lines that never meet, as in an archive, have their oldest part stored beyond these limits.
_HELD_FOR_EACH, _HELD_BYTES = 16, 2**25


class Genealogy:
    """A newborn's id must be above its parents' and all earlier ones, as in a `Search`."""

    def __init__(self) -> None:
        self._tree, self._fitness = np.zeros((0, _COLUMNS), np.int64), np.zeros(0)
        self._count = 0
        self._newest = NOBODY
        self._kept_generation = 0
        self._packs: list[Pack] = []
        self._held = self._bytes = 0
        self._limits = _FRESH_ROWS, _FRESH_BYTES
        self._contenders: list[int] = []
        self._handed: list[Ancestors] = []

    @classmethod
    def restored(cls, state: Arrays, runnable: Pack) -> "Genealogy":
        """`runnable` is `genomes_in(state)`, with its brain's code."""
        own = cls()
        own._newest, own._kept_generation = state["counters"].tolist()
        own._hold(np.array(state["tree"]), np.array(state["fitness"]), runnable)
        return own

    @property
    def state(self) -> Arrays:
        """As it stands just after `prune`."""
        return prefixed(controllers.to_arrays(as_stored(self._packs[0])), "networks") | {
            "tree": self._tree[: self._count],
            "fitness": self._fitness[: self._count],
            "counters": np.array([self._newest, self._kept_generation]),
        }

    def add(
        self, generation: int, kept: bool, ids: Ints, parents: Ints, fitness: Floats, networks: Pack
    ) -> None:
        """Take in a generation, which is a kept one or not."""
        if kept:
            self._kept_generation = generation
        if self._count + len(ids) > len(self._tree):
            room = self._limits[0] + 2 * len(ids) + self._count
            self._tree = np.concatenate(
                [self._tree[: self._count], np.empty((room, _COLUMNS), np.int64)]
            )
            self._fitness = np.concatenate([self._fitness[: self._count], np.empty(room)])
        elders = self._count
        self._count, self._newest, holds = _register(
            *(self._tree, self._fitness, self._count, self._newest, self._held),
            *(generation, self._kept_generation, ids, parents, fitness),
            ids.argsort(kind="stable"),  # here, since Numba takes a second to compile a sort
        )
        if not holds:
            return
        if (size := total_bytes(networks)) > _HELD_WHOLE and 2 * holds < len(ids):
            places = self._tree[elders : self._count, _PLACE]
            networks = networks.take(places[(chosen := places != NOBODY)] - self._held)
            places[chosen], size = self._held + np.arange(holds), total_bytes(networks)
        self._packs.append(networks)
        self._held += len(networks)
        self._bytes += size

    def contends(self, individual: int) -> None:
        """Note one that may become champion, even if its line dies."""
        self._contenders.append(individual)

    @property
    def overgrown(self) -> bool:
        return self._count > self._limits[0] or self._bytes > self._limits[1]

    def prune(self, living: Ints) -> None:
        tree, fitness = self._tree[: self._count], self._fitness[: self._count]
        alive, heirs, final, forebear = _descent(tree, living, np.array(self._contenders, np.int64))
        tree[(heirs == 0) & ~forebear, _PLACE] = NOBODY  # a contender's own genome is kept apart
        unstored, whole = tree[:, _STORED] == 0, tree[:, _PLACE] != NOBODY
        final |= whole & (heirs == max(1, np.count_nonzero(alive)))
        final &= unstored
        networks = self._gathered(tree, whole)

        waiting = np.flatnonzero(whole & (heirs > 0) & ~final)
        newer_bytes = np.cumsum(bytes_of(networks)[tree[waiting, _PLACE]][::-1])
        room = max(2 * len(living), int(np.searchsorted(newer_bytes, _HELD_BYTES)))
        final[waiting[: max(0, len(waiting) - min(room, _HELD_FOR_EACH * len(living)))]] = True

        if final.any():
            self._handed.append(_ancestors(tree[final], fitness[final], networks))
        tree[final, _STORED], tree[final, _PLACE] = 1, NOBODY
        stays = alive | ((heirs > 0) & (tree[:, _PLACE] != NOBODY))
        tree, self._contenders = tree[stays], []
        held = np.flatnonzero(tree[:, _PLACE] != NOBODY)
        networks = networks.take(tree[held, _PLACE])
        tree[held, _PLACE] = np.arange(len(held))
        self._hold(tree, fitness[stays], networks)

    def _gathered(self, tree: Ints, whole: Flags) -> Pack:
        """The packs that still hold someone's genome, joined. Places then refer to that."""
        sizes, places = np.array([len(pack) for pack in self._packs]), tree[whole, _PLACE]
        owners = np.searchsorted(sizes.cumsum(), places, side="right")
        needed = np.bincount(owners, minlength=len(sizes)) > 0
        needed[0] = True  # so that there is one
        tree[whole, _PLACE] = places - (sizes * ~needed).cumsum()[owners]
        return controllers.join(list(compress(self._packs, needed)))

    def _hold(self, tree: Ints, fitness: Floats, networks: Pack) -> None:
        self._tree, self._fitness, self._count = tree, fitness, len(tree)
        self._packs, self._held, self._bytes = [networks], len(networks), total_bytes(networks)
        self._limits = 2 * self._count + _FRESH_ROWS, 2 * self._bytes + _FRESH_BYTES

    def handed_over(self) -> Ancestors | None:
        """All that pruning has found to be final."""
        if not self._handed:
            return None
        joined = Ancestors.join(self._handed)
        return replace(joined, networks=as_stored(joined.networks))

    def births(self, ids: Ints) -> Ints:
        """The generations in which some of the living were born."""
        tree = self._tree[: self._count]
        return tree[:, _BORN].take(np.searchsorted(tree[:, _ID], ids), mode="clip")

    def unstored(self) -> Ancestors:
        """Those whom the history lacks, just after `prune`."""
        rows = np.flatnonzero(self._tree[: self._count, _STORED] == 0)
        return _ancestors(self._tree[rows], self._fitness[rows], self._packs[0])


def genomes_in(state: Arrays) -> Pack:
    return controllers.from_arrays(under(state, "networks"))


def _ancestors(rows: Ints, fitness: Floats, networks: Pack) -> Ancestors:
    whole = rows[:, _PLACE] != NOBODY
    return Ancestors(
        ids=rows[:, _ID],
        parents=rows[:, [_PARENT, _OTHER_PARENT]],
        generation=rows[:, _BORN],
        fitness=fitness,
        ancestor=rows[:, _ANCESTOR],
        whole=whole,
        networks=networks.take(rows[whole, _PLACE]),
    )


@helper
def _row_of(tree: Ints, count: int, individual: int) -> int:
    """Or NOBODY. Those born since the last pruning have consecutive ids, and need no search."""
    if count == 0 or individual == NOBODY:
        return NOBODY
    low = count - 1 - int(tree[count - 1, _ID] - individual)
    if 0 <= low < count and tree[low, _ID] == individual:
        return low
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        if tree[middle, _ID] < individual:
            low = middle + 1
        else:
            high = middle
    return low if tree[low, _ID] == individual else NOBODY


@kernel
def _register(
    tree: Ints,
    born_with: Floats,
    count: int,
    newest: int,
    held: int,
    generation: int,
    kept_generation: int,
    ids: Ints,
    parents: Ints,
    fitness: Floats,
    order: NDArray[np.intp],
) -> tuple[int, int, int]:
    """Add the newborn. Gives the new count and newest id, and how many genomes are to be kept."""
    holds = 0
    for i in order:
        if ids[i] <= newest:
            continue
        newest, ancestor, since = ids[i], NOBODY, NOBODY
        parent = _row_of(tree, count, parents[i, 0])
        if parent != NOBODY:
            since = tree[parent, _SINCE]
            ancestor = tree[parent, _ID if tree[parent, _KEPT] else _ANCESTOR]
        # A parent may be of the same generation, as a mean is to its samples.
        keeps = generation == kept_generation or since < kept_generation
        holds += keeps
        row = tree[count]
        row[_ID], row[_PARENT], row[_OTHER_PARENT] = newest, parents[i, 0], parents[i, 1]
        row[_BORN], row[_ANCESTOR], row[_KEPT], row[_STORED] = generation, ancestor, keeps, 0
        row[_SINCE], row[_PLACE] = (generation, held + i) if keeps else (since, NOBODY)
        born_with[count] = fitness[i]
        count += 1
    return count, newest, holds


@kernel
def _descent(tree: Ints, living: Ints, contenders: Ints) -> tuple[Flags, Ints, Flags, Flags]:
    """For each row: whether it lives, how many of the living it is or leads to, whether it is or
    leads to a contender, and whether it leads to one."""
    count = len(tree)
    alive, heirs = np.zeros(count, np.bool_), np.zeros(count, np.int64)
    final, forebear = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    for individual in living:
        row = _row_of(tree, count, individual)
        if row != NOBODY:
            alive[row], heirs[row] = True, 1
    for individual in contenders:
        row = _row_of(tree, count, individual)
        if row != NOBODY:
            final[row] = True
    for row in range(count - 1, -1, -1):
        if (heirs[row] or final[row]) and not tree[row, _STORED]:
            ancestor = _row_of(tree, count, tree[row, _ANCESTOR])
            if ancestor != NOBODY:
                heirs[ancestor] += heirs[row]
                final[ancestor] |= final[row]
                forebear[ancestor] |= final[row]
    return alive, heirs, final, forebear
