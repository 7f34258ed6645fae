"""One run's folder, and the jobs that remain before it is complete."""

import hashlib
import json
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from animatry.experiment import analysing
from animatry.experiment.condition import Condition
from animatry.experiment.evolving import evolve, is_finished
from animatry.experiment.fingerprint import fingerprint
from animatry.experiment.folder import CHECKPOINT, DamagedFile, load_arrays, save_arrays
from animatry.experiment.history import Arrays, History, Ranked, prefixed, under
from animatry.network import Network

Job = tuple[Callable[..., Any], *tuple[Any, ...]]
"""A function from `evolving` or `analysing`, and its arguments after the run's number."""
_EVOLVING = 0.8  # the share of a run that its generations count for in the progress bar
_MEASURED_AT_ONCE = 128  # networks: a few seconds' work


@dataclass
class Outcome:
    """A complete run."""

    history: History
    stored: Ranked
    champion: int
    """Its place in `stored`."""
    validation: Arrays
    """Mean scores and measures of each stored network. A measure not taken is NaN."""
    test: Arrays


@dataclass
class Run:
    condition: Condition
    number: int
    folder: Path
    progress: float = 0.0

    def jobs(self) -> Generator[Job, Any, Outcome]:
        """Yields each job that is still to do, is sent its result, and stores that."""
        history = read_history(self.folder)
        while not history or not is_finished(
            self.condition, history.generations, history.last.fitness[0]
        ):
            stretch = yield evolve, history and history.search
            history = history.then(stretch) if history else stretch
            self.folder.mkdir(parents=True, exist_ok=True)
            save_arrays(self.folder / CHECKPOINT, history.to_arrays())
            self.progress = _EVOLVING * history.generations / self.condition.protocol.generations

        protocol, stored = self.condition.protocol, history.stored
        key = [history.generations, protocol.validation_episodes, protocol.test_episodes]
        tests = yield from self._kept(
            "tests", key, (analysing.choose_champion, stored), self._crown(stored)
        )
        champion, validation = int(tests["champion"]), under(tests, "validation")
        is_champion = np.arange(len(stored.rank)) == champion
        for done, name in enumerate(self.condition.measures):
            self.progress = _EVOLVING + (1 - _EVOLVING) * done / len(self.condition.measures)
            validation |= yield from self._measured(name, key, stored, is_champion)

        shown = (stored.rank == 0) & np.isin(stored.generation, [0, history.generations // 2])
        filmed = Ranked.join([stored.where(shown & ~is_champion), stored.where(is_champion)])
        job = analysing.record_replays, filmed.networks
        yield from self._kept("replays", key, job, lambda _: prefixed(filmed.to_arrays(), "filmed"))
        self.progress = 1.0
        return Outcome(history, stored, champion, validation, under(tests, "test"))

    def _measured(
        self, name: str, key: list[Any], stored: Ranked, is_champion: Any
    ) -> Generator[Job, Any, Arrays]:
        measure = self.condition.measures[name]
        wanted = is_champion | (measure.of == "generations") & (stored.rank == 0)
        wanted |= (measure.of != "champions") & analysing.is_individual(self.condition, stored)
        key = [*key, measure.model_dump(mode="json"), fingerprint(type(measure))]
        columns = {column: np.full(len(wanted), np.nan) for column in measure.columns(name)}
        places = np.flatnonzero(wanted)
        for part, first in enumerate(range(0, len(places), _MEASURED_AT_ONCE)):
            batch = places[first : first + _MEASURED_AT_ONCE]
            job = analysing.take_measure, name, stored.networks.take(batch)
            values = yield from self._kept(f"measure-{name}-{part}", key, job)
            for column in columns:
                columns[column][batch] = values[column]
        return columns

    def _kept(
        self, name: str, key: list[Any], job: Job, finish: Callable[[Arrays], Arrays] | None = None
    ) -> Generator[Job, Any, Arrays]:
        """The job's result, from its file if that was made under the same `key` and is whole."""
        path = self.folder / f"{name}.npz"
        digest = np.array(hashlib.sha256(json.dumps(key).encode()).hexdigest())
        with suppress(FileNotFoundError, DamagedFile):
            if (arrays := load_arrays(path)).get(".key") == digest:
                return arrays
        made: Arrays = yield job
        made |= finish(made) if finish else {}
        save_arrays(path, made | {".key": digest})
        return made

    def _crown(self, stored: Ranked) -> Callable[[Arrays], Arrays]:
        def save_champion(tests: Arrays) -> Arrays:
            place, settings = int(tests["champion"]), self.condition.settings
            about = {
                "condition": self.condition.name,
                "run": self.number,
                "generation": int(stored.generation[place]),
                "task": {key[5:]: x for key, x in settings.items() if key.startswith("task.")},
            }
            champion: Network = stored.networks[place].replace(about=about)
            champion.save(self.folder / "champion.json")
            return {}

        return save_champion


def read_history(folder: Path) -> History | None:
    path = folder / CHECKPOINT
    try:
        return History.from_arrays(load_arrays(path))
    except FileNotFoundError:
        return None
    except (ValueError, KeyError) as error:
        cause = error if isinstance(error, DamagedFile) else f"{path} is damaged: {error}"
        raise DamagedFile(f"{cause}. Delete it, and this run will be evolved again") from None
