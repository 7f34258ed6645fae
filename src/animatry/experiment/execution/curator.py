"""What a stretch keeps of its generations: their bests, their family tree, and some samples."""

import math
from dataclasses import replace

import numpy as np

from animatry.brains import controllers
from animatry.brains.controllers import Pack
from animatry.engine.fitness import Floats
from animatry.evolution import Search
from animatry.evolution.genomes import NOBODY
from animatry.experiment.condition import Condition
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.experiment.store.checkpoint import EXHIBITED
from animatry.experiment.store.genealogy import Genealogy, genomes_in
from animatry.experiment.store.genomes import as_stored, is_kept, is_sampled, total_bytes
from animatry.experiment.store.history import History, Ints, Ranked, joined_samples

_BEHAVIOURS = 100  # of a generation, at most
_BEHAVIOURS_FIRST, _SPECIES_FIRST = 64, 1024  # generations that are all sampled


class Curator:
    """Whatever it decides depends on the generations alone, and not on where stretches end.

    Args:
        state: What the previous stretch carried over, if there was one.
    """

    def __init__(self, condition: Condition, search: Search, state: Arrays | None) -> None:
        self._search, self._protocol, self._noisy = search, condition.protocol, condition.noisy
        self._snapshots = frozenset(condition.protocol.snapshots)
        # Validation then repeats training, so that only a new record can become champion.
        self._foregone = condition.exact and not condition.stand_ins
        self._first = search.generation
        self._kept: list[tuple[int, Pack, Floats, Ints]] = []
        self._repeated: list[int] = []
        self._samples: list[dict[str, Arrays]] = []

        self._last_id, self._size = (state or {}).get("last_kept", np.array([NOBODY, 1])).tolist()
        self._record = tuple((state or {}).get("record", np.array([-math.inf, 0])).tolist())
        """The highest fitness yet, and minus the fewest connections that have reached it."""
        self._tree: Genealogy | None = None if state else Genealogy()
        if tree := under(state or {}, "lineage"):  # which a run that began without one never has
            self._tree = Genealogy.restored(tree, condition.runnable(genomes_in(tree)))

        self.best: Pack
        """The best of the latest generation, alone or first."""
        self.best_fitness = math.nan
        self._best_id: int | None = None
        self._latest: tuple[int, Ints, Floats, Floats | None]

    def note(
        self,
        generation: int,
        networks: Pack,
        ids: Ints,
        parents: Ints,
        fitness: Floats,
        behaviour: Floats | None,
    ) -> None:
        """Take in a generation that has just been told."""
        kept = is_kept(generation, self._size, self._protocol.keep_every)
        if self._tree:
            self._tree.add(generation, kept, ids, parents, fitness, networks)
        self._note_best(generation, kept)
        self._latest = generation, ids, fitness, behaviour
        if is_sampled(generation, _SPECIES_FIRST):
            self._samples.append(self._sampled(is_sampled(generation, _BEHAVIOURS_FIRST)))

    def tidy(self) -> None:
        """Let go of dead lines, if enough have gathered."""
        if self._tree and self._tree.overgrown:
            self._tree.prune(self._living(self._search.exhibits()))

    def _note_best(self, generation: int, kept: bool) -> None:
        snapshot = generation in self._snapshots
        count = self._protocol.keep if snapshot else 1
        ids = self._search.best_ids(count)
        best_id = int(ids[0])
        if snapshot or self._noisy or best_id != self._best_id:
            self.best, self._fitness = self._search.best(count)
            self._best_id, self.best_fitness = best_id, float(self._fitness[0])
        if best_id == self._last_id and not snapshot:
            self._repeated.append(generation)
            self._record = max(self._record, (self.best_fitness, -math.inf))
        elif kept or snapshot or self.best_fitness > self._record[0]:
            self._keep(generation, ids)

    def _keep(self, generation: int, ids: Ints) -> None:
        best, fitness = self.best, self._fitness
        if len(best) > len(ids):  # it is left from a snapshot
            best, fitness = best.take([0]), fitness[:1]
        self._kept.append((generation, best, fitness, ids))
        self._last_id = int(ids[0])
        self._size = total_bytes(best if len(ids) == 1 else best.take([0]))
        for i, (individual, own) in enumerate(zip(ids.tolist(), fitness.tolist(), strict=True)):
            leads = own >= self._record[0] and (own, -int(best.connections[i])) > self._record
            if leads:
                self._record = own, -int(best.connections[i])
            if self._tree and (leads or not self._foregone):
                self._tree.contends(individual)

    def _sampled(self, behaviours: bool) -> dict[str, Arrays]:
        generation, ids, fitness, behaviour = self._latest
        tables: dict[str, Arrays] = {}
        if behaviours and behaviour is not None:
            count = min(len(ids), _BEHAVIOURS)
            some = np.arange(count) * len(ids) // count
            tables["behaviours"] = {
                "ids": ids[some],
                "fitness": fitness[some],
                "behaviour": behaviour[some],
            }
        if (species := self._search.species()) is not None:
            tables["species"] = {"ids": np.array(species[0]), "sizes": np.array(species[1])}
        return {
            n: {"generation": np.full(len(x["ids"]), generation)} | x for n, x in tables.items()
        }

    def _living(self, exhibits: Arrays) -> Ints:
        shown = (x for name, x in exhibits.items() if name.endswith("/ids"))
        return np.unique(np.concatenate([self._search.living, *shown]))

    def close(self, log: Arrays) -> tuple[History, Arrays, Arrays, Ranked | None]:
        """The stretch's history, what it carries over, its exhibits, and their controllers."""
        exhibits = dict(self._search.exhibits())
        carried = {
            "last_kept": np.array([self._last_id, self._size]),
            "record": np.array(self._record),
        }
        if self._tree:
            self._tree.prune(self._living(exhibits))
            carried |= prefixed(self._tree.state, "lineage")
        exhibited = self._exhibited(exhibits)
        for name, columns in self._sampled(behaviours=True).items():
            exhibits |= prefixed(columns, name)
        history = History(
            self._first,
            log,
            self._ranked(),
            np.array(self._repeated, np.int64),
            joined_samples(self._samples),
            self._tree.handed_over() if self._tree else None,
        )
        return history, carried, exhibits, exhibited

    def _ranked(self) -> Ranked:
        none = 0, self.best.take([]), np.zeros(0), np.zeros(0, np.int64)
        generations, packs, fitness, ids = zip(*self._kept or [none], strict=True)
        counts = [len(x) for x in ids]
        ranks = np.arange(sum(counts)) - np.repeat(np.cumsum(counts) - counts, counts)
        return Ranked(
            as_stored(controllers.join(packs)),
            np.repeat(generations, counts),
            ranks,
            np.concatenate(fitness),
            np.concatenate(ids),
        )

    def _exhibited(self, exhibits: Arrays) -> Ranked | None:
        networks = self._search.exhibited()
        if networks is None or not len(networks):
            return None
        shown = under(exhibits, "front") or under(exhibits, "archive")
        ranked = Ranked.of(self._latest[0], as_stored(networks), shown["fitness"], shown["ids"])
        born = self._tree.births(ranked.ids) if self._tree else ranked.generation
        return replace(ranked, generation=born, rank=np.full(len(networks), EXHIBITED))
