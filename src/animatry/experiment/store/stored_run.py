"""One run of a results folder, read back."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from animatry.brains.controllers import AnyController, GivenBrain, Pack, pack, with_code
from animatry.evolution.genomes import NOBODY
from animatry.experiment.store import exhibits
from animatry.experiment.store.ancestry import NO_LINEAGE, Line
from animatry.experiment.store.arrays import Arrays, under
from animatry.experiment.store.checkpoint import Checkpoint
from animatry.experiment.store.chronicle import NOT_KEPT, Chronicle
from animatry.experiment.store.history import Ranked, provenance
from animatry.experiment.store.manifest import StoredCondition
from animatry.experiment.store.replays import Replay, replays_of
from animatry.experiment.store.run_folder import RunFolder


@dataclass(frozen=True)
class StoredRun:
    """`Results` says what each method gives."""

    condition: str
    number: int
    planned: StoredCondition
    files: RunFolder
    generations: int | None
    """With how many the tables have it, if they do."""
    brain: GivenBrain

    def __str__(self) -> str:
        return f"run {self.number} of {self.condition}"

    def _handed(self, networks: Pack, **more: int) -> Pack:
        """Controllers that name their task, so that they replay and export as they evolved."""
        about = provenance(self.condition, self.number, self.planned.settings, **more)
        return replace(with_code(networks, self.brain), about=about)

    @cached_property
    def _rows(self) -> Arrays:
        return self.files.rows(self.planned.key) or {}

    def _require_complete(self) -> None:
        if self.generations is None and not self._rows:
            raise ValueError(
                f"{self} is not complete, so it has no champion; `best_so_far` gives its fittest"
            )

    @cached_property
    def _end(self) -> Checkpoint:
        """That of the tables, or else the latest."""
        end = self._checkpoint(self.generations)
        if self.generations and self.files.source_of(self.planned.key) not in (None, end.source):
            raise ValueError(f"{self.files.path} no longer holds the networks of the tables")
        return end

    def _checkpoint(self, generations: int | None = None) -> Checkpoint:
        if not (checkpoint := self.files.checkpoint(generations)):
            raise ValueError(f"{self.files.path} has no checkpoint: no generation of it is stored")
        return checkpoint

    @cached_property
    def _stored(self) -> Chronicle:
        return self.files.chronicle(self._end)

    def champion(self) -> AnyController:
        self._require_complete()
        champion = self.files.champion(self.planned.key)
        return with_code(pack([champion]), self.brain)[0].replace(about=champion.about)

    def best_so_far(self) -> AnyController:
        stored = self.files.chronicle(self._checkpoint())
        fitness = np.where(stored.bests == NOT_KEPT, -np.inf, stored.log["best_fitness"])
        generation = int(np.flatnonzero(fitness == fitness.max())[-1])
        return self._handed(stored.best_of(generation).networks, generation=generation)[0]

    def networks(self) -> Ranked:
        ranked = self._stored.by_generation(self.planned.settings.get("keep_every"))
        return replace(ranked, networks=self._handed(ranked.networks))

    def controllers(self, ids: Sequence[int]) -> Pack:
        return self._handed(self._with_ids(ids).networks)

    def _with_ids(self, ids: Sequence[int]) -> Ranked:
        places = {each: place for place, each in enumerate(self._stored.ids.tolist())}
        parts = [self._end.last.take([])]
        if ranked := sorted({places[each] for each in ids if each in places}):
            parts.append(self._stored.take(ranked))
        if others := [each for each in ids if each not in places]:
            parts += self.files.ancestors(self._end, others)
        found = Ranked.join(parts)
        places = {each: place for place, each in enumerate(found.ids.tolist())}
        if strays := [each for each in ids if each not in places or each == NOBODY]:
            raise ValueError(
                f"{self} has no controller with the id {strays[0]} among its bests, its last "
                "generation, its front or archive, and their ancestors"
            )
        return found.take([places[each] for each in ids])

    def _filmed(self) -> tuple[Ranked, Arrays]:
        self._require_complete()
        arrays = self.files.replays(self.planned.key)
        return Ranked.from_arrays(under(arrays, "filmed")), arrays

    def replays(self) -> list[Replay]:
        filmed, arrays = self._filmed()
        return replays_of(replace(filmed, networks=self._handed(filmed.networks)), arrays)

    def line_of_descent(self, member: int | None, individual: int | None) -> Line:
        if not under(self._end.carried, "lineage"):
            raise ValueError(f"{self}: {NO_LINEAGE}")
        if member is not None and individual is not None:
            raise ValueError("give a `member` of the last generation or an `id`, but not both")
        if member is not None:
            if member not in range(size := len(self._end.last.ids)):
                raise ValueError(f"there is no member {member!r}: they count from 0 to {size - 1}")
            end = self._end.last.take([member])
        elif individual is not None:
            end = self._with_ids([individual])
        else:
            filmed, _ = self._filmed()
            end = filmed.take([len(filmed.ids) - 1])
        if not (line := self.files.line(self._end, end)):
            raise ValueError(
                f"the line of {end.ids[0]} died out in {self}, and was not kept, since that "
                "controller could not have become champion"
            )
        return replace(line, controllers=self._handed(line.controllers))

    @property
    def _has_end(self) -> bool:
        """A report can still be written if the checkpoints are gone, or one is damaged."""
        with suppress(ValueError):
            return bool(self._end)
        return False

    def _axes(self, key: str) -> list[str]:
        """The columns of the `objectives`, or of the `behaviour`."""
        return exhibits.axes_named(getattr(self.planned, key), self.planned.settings.get(key, ()))

    def members(self, exhibit: str) -> pd.DataFrame | None:
        """Of the front, or of the archive."""
        axes = self._axes("objectives" if exhibit == "front" else "behaviour")
        if not (axes and self._has_end):
            return None
        shown = under(self._end.exhibits, exhibit) or under(self._rows, exhibit)
        return (
            exhibits.members(shown, axes, self._end, under(self._rows, "validated"))
            if shown
            else None
        )

    def behaviours(self) -> pd.DataFrame | None:
        rows = self._samples("behaviours") if self.planned.behaviour else None
        return exhibits.placed(rows, self._axes("behaviour")) if rows else None

    def species(self) -> pd.DataFrame | None:
        return exhibits.species(rows) if (rows := self._samples("species")) else None

    def _samples(self, name: str) -> Arrays | None:
        return self.files.samples(self._end, name) if self._has_end else None
