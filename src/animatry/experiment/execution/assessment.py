"""A run that has evolved, as the jobs that choose its champion and fill its tables."""

from collections.abc import Callable, Generator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains.controllers import Pack
from animatry.experiment.condition import PAIRS_AT_ONCE, Condition, Purpose
from animatry.experiment.execution import analysis
from animatry.experiment.execution.filming import record_replays, to_film
from animatry.experiment.execution.rows import rows_of
from animatry.experiment.identity import digest
from animatry.experiment.store.ancestry import LINEAGE, NO_LINEAGE
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.experiment.store.checkpoint import Checkpoint
from animatry.experiment.store.chronicle import Chronicle
from animatry.experiment.store.genomes import bytes_of
from animatry.experiment.store.history import Ints, Ranked, joined_rows, provenance
from animatry.experiment.store.run_folder import Outcome, RunFolder

Job = tuple[Callable[..., Any], *tuple[Any, ...]]
"""A function from `stretch`, `analysis` or `filming`, and its arguments after the run's number."""
Taking = Callable[[Ints], Pack]
_MEASURED_AT_ONCE = 128  # controllers: a few seconds' work
_BYTES_AT_ONCE = 64_000_000  # of genomes. It bounds a job's memory


class RunError(ValueError):
    """What stops one run, but not the others."""


def tests_key(validation_episodes: int | None, test_episodes: int | None) -> str:
    return f"tests-{validation_episodes}-{test_episodes}"


class Assessment:
    """Each result is stored under the digest of the history that it came from."""

    def __init__(self, condition: Condition, run: int, files: RunFolder, end: Checkpoint) -> None:
        self._condition, self._run, self._files, self._end = condition, run, files, end

    @cached_property
    def _stored(self) -> Chronicle:
        return self._files.chronicle(self._end)

    def _take(self, places: Ints) -> Pack:
        networks: Pack = self._stored.take(places).networks
        return networks

    def outcome(self, show: Callable[[float], None]) -> Generator[Job, Any, Outcome]:
        """`show` is told what share of the measures is done."""
        condition, protocol, stored = self._condition, self._condition.protocol, self._stored
        key = tests_key(protocol.validation_episodes, protocol.test_episodes)
        tests = yield from self._once(key, self._tested())
        is_champion = np.arange(len(stored)) == tests["champion"]
        individual, sound = (
            analysis.is_individual(condition, stored),
            self._sound(under(tests, "validation")),
        )
        asked = {"individuals": individual, "generations": individual | (stored.rank == 0)}
        measured: Arrays = {}
        for done, (name, measure) in enumerate(condition.measures.items()):
            show(done / len(condition.measures))
            wanted = is_champion | (asked.get(measure.of, False) & sound)
            measured |= yield from self._measured(name, self._take, wanted)
            if name in condition.stand_ins:
                tested = yield from self._measured(
                    name, self._take, is_champion, beside=Purpose.TEST
                )
                tests = tests | prefixed({c: x[is_champion] for c, x in tested.items()}, "test")

        champion = stored.take(tests["champion"])
        replays = yield record_replays, to_film(stored, protocol.snapshots, champion)
        lineage = (yield from self._lineage(champion)) if condition.lineage_measures else {}
        notes = (*self._end.notes, NO_LINEAGE) if lineage is None else self._end.notes
        rows = rows_of(condition, stored, self._end.solved, notes, tests, measured)
        rows |= prefixed(lineage or {}, LINEAGE)
        if protocol.objectives and not condition.selection.needs_objectives:
            rows |= prefixed((yield analysis.find_front, self._end.last), "front")
        if protocol.objectives or self._end.exhibited:
            final = (stored.rank < 0) | (stored.generation == self._end.generations - 1)
            validated = {"ids": stored.ids[final], "fitness": tests["validation/fitness"][final]}
            rows |= prefixed(validated, "validated")
        born = int(champion.generation[0])
        about = provenance(condition.name, self._run, condition.settings, generation=born)
        return Outcome(self._end.source, rows, replays, about)

    def _once(self, key: str, jobs: Generator[Job, Any, Arrays]) -> Generator[Job, Any, Arrays]:
        if (arrays := self._files.derived(self._end.source, key)) is None:
            arrays = yield from jobs
            self._files.save_derived(self._end.source, key, arrays)
        return arrays

    def _sound(self, validation: Arrays) -> NDArray[np.bool_]:
        """A controller that breaks the task would break whatever measure ran it."""
        return np.asarray(~np.isnan([validation[name] for name in self._condition.scores]).all(0))

    def _validated(self, take: Taking, sizes: Ints) -> Generator[Job, Any, Arrays]:
        """`sizes` has the bytes of each controller that can be taken."""
        episodes = self._condition.task.cases or self._condition.protocol.validation_episodes or 1
        stride = max(1, min(PAIRS_AT_ONCE // episodes, _BYTES_AT_ONCE // max(1, int(sizes.max()))))
        parts = []
        for first in range(0, len(sizes), stride):
            batch = take(np.arange(first, min(first + stride, len(sizes))))
            parts.append((yield analysis.try_networks, batch, Purpose.VALIDATION))
        return joined_rows(parts)

    def _tested(self) -> Generator[Job, Any, Arrays]:
        """All that is stored on the validation episodes, and the best there on the test episodes.

        The fittest in training is as likely the luckiest, so training fitness has no say.
        """
        validation = yield from self._validated(self._take, self._stored.bytes)
        fitness = np.where(np.isfinite(validation["fitness"]), validation["fitness"], np.nan)
        if np.isnan(fitness).all():
            raise RunError("no stored network has a finite fitness on the validation episodes")
        champion = np.lexsort((self._stored.connections, -fitness))[0]  # NaN sorts last
        test = yield analysis.try_networks, self._take(champion), Purpose.TEST
        tests = prefixed(validation, "validation") | prefixed(test, "test")
        return tests | {"champion": np.array(champion)}

    def _measured(
        self,
        name: str,
        take: Taking,
        wanted: NDArray[np.bool_],
        *among: object,
        beside: Purpose = Purpose.VALIDATION,
    ) -> Generator[Job, Any, Arrays]:
        """A measure's columns; NaN where it is not wanted. `among` names any set of controllers
        but the stored ones."""
        names = self._condition.measures[name].columns(name)
        columns, places = {c: np.full(len(wanted), np.nan) for c in names}, np.flatnonzero(wanted)
        if name in self._condition.stand_ins:
            among = (*among, beside.name, self._condition.repeats(beside))

        def job(batch: Ints) -> Generator[Job, Any, Arrays]:
            values: Arrays = yield analysis.take_measure, name, take(batch), beside
            return values

        for first in range(0, len(places), _MEASURED_AT_ONCE):
            batch = places[first : first + _MEASURED_AT_ONCE]
            key = digest([name, self._condition.measure_keys[name], batch.tolist(), *among])
            values = yield from self._once(f"measure-{key}", job(batch))
            for column in columns:
                columns[column][batch] = values[column]
        return columns

    def _lineage(self, champion: Ranked) -> Generator[Job, Any, Arrays | None]:
        """The rows of the lineage table, unless the run began before lineages were kept."""
        protocol, last = self._condition.protocol, self._end.last
        member = int(last.ids.argmin()) if protocol.lineage_of == "first-born" else 0
        end = champion if protocol.lineage_of == "champion" else last.take([member])
        if not (line := self._files.line(self._end, end)):
            return None
        ancestors, whose = line.controllers, f"line-{end.ids[0]}"
        key = f"{whose}-{protocol.validation_episodes}"
        rows = yield from self._once(key, self._validated(ancestors.take, bytes_of(ancestors)))
        sound = self._sound(rows)
        for name in self._condition.lineage_measures:
            rows |= yield from self._measured(name, ancestors.take, sound, whose)
        born = {"generation": line.generation, "id": line.ids, "training_fitness": line.fitness}
        return born | rows | {"hidden": ancestors.hidden, "connections": ancestors.connections}
