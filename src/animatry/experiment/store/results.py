"""Results folders, read back. Nothing here writes, runs code from a folder or reads outside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from animatry.brains.controllers import GivenBrain
from animatry.engine import Task
from animatry.experiment.config.document import section
from animatry.experiment.identity import Identity
from animatry.experiment.store.ancestry import LINEAGE, Line
from animatry.experiment.store.history import Ranked
from animatry.experiment.store.manifest import MANIFEST, Manifest, StoredCondition, reading_folder
from animatry.experiment.store.replays import Drawing, Replay
from animatry.experiment.store.run_folder import RunFolder
from animatry.experiment.store.stored_run import StoredRun
from animatry.experiment.store.tables import NAMES, Tables, gather, read_table, table_file
from animatry.tasks import TASKS


@dataclass(frozen=True)
class _Folder:
    """A folder as it was when it was loaded."""

    path: Path
    manifest: Manifest
    partial: bool
    """Whether runs that are not complete give their generations so far."""
    brains: Mapping[str, GivenBrain] = field(default_factory=dict)
    """The code of the user's own brains, by condition."""
    tasks: Mapping[str, Task] = field(default_factory=dict)
    """Those of an experiment that has just run, by condition."""

    def table(self, name: str) -> pd.DataFrame:
        tabled = self.manifest.tabled and table_file(self.path, name).is_file()
        if name not in NAMES or (tabled and self._is_current()):
            return read_table(self.path, name)
        return self._gathered[name].copy()

    def _is_current(self) -> bool:
        now = Manifest.read(self.path)
        return now.tabled and now.own == self.manifest.own

    @cached_property
    def _gathered(self) -> Tables:
        return gather(self.path, self.manifest, self.partial and not self.manifest.finished)


class _Place(NamedTuple):
    folder: _Folder
    name: str
    """The condition's name within its folder."""

    @property
    def stored(self) -> StoredCondition:
        return self.folder.manifest.conditions[self.name]


class Results:
    """An experiment's tables, as pandas frames, and its networks.

    Where several folders are joined, each condition is called "LABEL: CONDITION".
    """

    def __init__(self, folders: Mapping[str, _Folder]) -> None:
        self._folders = folders
        self._places = {
            _labelled(label, name): _Place(folder, name)
            for label, folder in folders.items()
            for name in folder.manifest.conditions
        }

    @classmethod
    def load(cls, folders: Mapping[str, Path], partial: bool = True) -> "Results":
        """Folders by label. A single one has the label ""."""
        if not folders:
            raise ValueError("no results folder was given")
        return cls({k: _Folder(path, Manifest.read(path), partial) for k, path in folders.items()})

    def with_brains(self, brains: Mapping[str, GivenBrain]) -> "Results":
        """These results, in which the controllers of some conditions have their brain's code."""
        folders = {}
        for label, folder in self._folders.items():
            own = {name: brains.get(_labelled(label, name)) for name in folder.manifest.conditions}
            folders[label] = replace(folder, brains=own)
        return Results(folders)

    def with_tasks(self, tasks: Mapping[str, Task]) -> "Results":
        """These results of one folder, whose conditions have their tasks, built in or not."""
        return Results({"": replace(self._folders[""], tasks=tasks)})

    def identity(self, condition: str) -> Identity | None:
        """What a condition is known by."""
        place = self._place(condition)
        return place.folder.manifest.identities.get(place.name)

    @property
    def folder(self) -> Path:
        """Where the results are; of joined ones, the first."""
        return next(iter(self._folders.values())).path

    @cached_property
    def manifest(self) -> Manifest:
        """What the folder records of its experiment: every setting, and which runs are finished."""
        first, *others = (folder.manifest for folder in self._folders.values())
        if "" in self._folders:
            return first
        every = first, *others
        runs = max(manifest.header.runs for manifest in every)
        return first.but(
            header=first.header.model_copy(
                update={"name": " + ".join(self._folders), "runs": runs}
            ),
            study={},
            readings={},
            conditions={label: place.stored for label, place in self._places.items()},
            units={name: unit for manifest in every for name, unit in manifest.units.items()},
        )

    @property
    def name(self) -> str:
        """The experiment's name."""
        return self.manifest.header.name

    @property
    def conditions(self) -> list[str]:
        """The names of its conditions, in their order."""
        return list(self._places)

    @property
    def finished(self) -> bool:
        """Whether every run has ended. If not, the tables hold what there is so far."""
        return all(folder.manifest.finished is not None for folder in self._folders.values())

    @property
    def extension(self) -> "Results | None":
        """What there is so far of a later plan for these results, if one is unfinished."""
        if not any(folder.manifest.extension for folder in self._folders.values()):
            return None
        unfinished = {"finished": None, "tabled": False, "extension": None}
        return Results(
            {
                label: replace(
                    f, manifest=f.manifest.but(f.manifest.extension, **unfinished), partial=True
                )
                if f.manifest.extension
                else f
                for label, f in self._folders.items()
            }
        )

    @cached_property
    def readings(self) -> "dict[str, Results]":
        """The results of each reading that has been finished under the present settings."""
        found = {}
        for name, reading in self.manifest.readings.items():
            if ((path := reading_folder(self.folder, name)) / MANIFEST).exists():
                results = Results.load({"": path})
                if results.finished and results.manifest.basis == reading.basis:
                    found[name] = results.with_brains(self._brains_for(results))
        return found

    def _brains_for(self, reading: "Results") -> dict[str, GivenBrain]:
        """Classes, since a reading may change their settings."""
        given = [brain for f in self._folders.values() for brain in f.brains.values() if brain]
        kinds = {k.__name__: k for k in (b if isinstance(b, type) else type(b) for b in given)}
        return {
            c: kinds.get(reading.settings(c).get("controller.name", "")) for c in reading.conditions
        }

    def table(self, name: str) -> pd.DataFrame:
        """Any of the folder's tables, those of its report included."""
        if "" in self._folders:
            return self._folders[""].table(name)
        tables = []
        for label, folder in self._folders.items():
            table = folder.table(name)
            if "condition" not in table:
                raise ValueError(f"the table {name} has no conditions, so it cannot be joined")
            tables.append(table.assign(condition=[_labelled(label, c) for c in table["condition"]]))
        return pd.concat([t for t in tables if len(t)] or tables, ignore_index=True)

    @cached_property
    def generations(self) -> pd.DataFrame:
        """A row for each generation of each run."""
        return self.table("generations")

    @cached_property
    def individuals(self) -> pd.DataFrame:
        """A row for each of the best few of the snapshots and the last generation."""
        return self.table("individuals")

    @cached_property
    def champions(self) -> pd.DataFrame:
        """A row for each complete run's champion, on its test episodes."""
        return self.table("champions")

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each run, complete or not."""
        return self.table("runs")

    @cached_property
    def lineage(self) -> pd.DataFrame:
        """A row for each ancestor on each run's line of descent. It is empty unless some measure
        has `of = "lineage"`."""
        return self.table(LINEAGE)

    def settings(self, condition: str) -> dict[str, Any]:
        """Every setting of a condition, by dotted key."""
        return self._place(condition).stored.settings

    def task(self, condition: str | None = None) -> Task | None:
        """A condition's task. A folder holds no code, so only the results that `run` returns have
        a task of your own."""
        place = self._place(condition)
        settings = section(place.stored.settings, "task")
        kind = TASKS.get(settings.pop("name"))
        return kind.restore(settings) if kind else place.folder.tasks.get(place.name)

    def champion(self, condition: str | None = None, run: int = 0) -> Any:
        """A complete run's champion. The condition is by default the first."""
        return self._run(condition, run).champion()

    def best_so_far(self, condition: str | None = None, run: int = 0) -> Any:
        """The fittest in training that a run has found, whether or not it is complete.

        Unlike a champion it has not been validated, so on random episodes it may be the luckiest.
        """
        return self._run(condition, run).best_so_far()

    def networks(self, condition: str | None = None, run: int = 0) -> Ranked:
        """The bests, snapshots and last generation that a run stored, with their ranks."""
        return self._run(condition, run).networks()

    def controllers(self, ids: ArrayLike, condition: str | None = None, run: int = 0) -> Any:
        """Stored controllers by their ids, such as those of a front, an archive or a line."""
        return self._run(condition, run).controllers([int(i) for i in np.atleast_1d(ids)])

    def line_of_descent(
        self,
        condition: str | None = None,
        run: int = 0,
        member: int | None = None,
        *,
        id: int | None = None,
    ) -> Line:
        """The ancestors of a run's champion, the earliest first, and lastly that champion.

        Args:
            member: Instead, the one with this rank in the last generation, where 0 is the fittest.
            id: Instead, this member of a front, an archive or another line.
        """
        return self._run(condition, run).line_of_descent(member, id)

    def front(self, condition: str | None = None, run: int = 0) -> pd.DataFrame | None:
        """A row for each controller that no other beats in every objective, if there are any
        `objectives`. `attrs["axes"]` names their columns."""
        return self._run(condition, run).members("front")

    def archive(self, condition: str | None = None, run: int = 0) -> pd.DataFrame | None:
        """A row for each member of the archive, if the selection keeps one. `attrs["axes"]` names
        the columns of the behaviour, and `attrs["edges"]` or `["centroids"]` gives any cells."""
        return self._run(condition, run).members("archive")

    def behaviours(self, condition: str | None = None, run: int = 0) -> pd.DataFrame | None:
        """A sample of the controllers of some generations, if there is a `behaviour`.
        `attrs["axes"]` names its columns."""
        return self._run(condition, run).behaviours()

    def species(self, condition: str | None = None, run: int = 0) -> pd.DataFrame | None:
        """The `size` of each `species` by `generation`, if the search has any."""
        return self._run(condition, run).species()

    def replays(self, condition: str | None = None, run: int = 0) -> list[Replay]:
        """The filmed controllers: the bests of some generations, and last the champion."""
        return self._run(condition, run).replays()

    def drawing(self, condition: str | None = None, run: int = 0) -> Drawing:
        """The neurons and connections of a run's champion. They need no code of its brain."""
        return self.replays(condition, run)[-1].drawing

    def _place(self, condition: str | None) -> _Place:
        if (condition := condition or self.conditions[0]) not in self._places:
            raise ValueError(f"there is no condition {condition!r}, only {self.conditions}")
        return self._places[condition]

    def _run(self, condition: str | None, run: int) -> StoredRun:
        folder, name = place = self._place(condition)
        if run not in range(runs := folder.manifest.header.runs):
            raise ValueError(f"there is no run {run!r}: they count from 0 to {runs - 1}")
        files = RunFolder.of(folder.path, name, int(run))
        ended = (folder.manifest.finished or {}).get(name, {}).get(run)
        return StoredRun(name, int(run), place.stored, files, ended, folder.brains.get(name))

    def __repr__(self) -> str:
        state = "" if self.finished else ", unfinished"
        state += ", with an unfinished extension" if self.extension else ""
        runs = self.manifest.header.runs
        return f"<Results {self.name}: {runs} runs of {self.conditions}{state}>"


def labels_for(paths: Sequence[Path]) -> dict[str, Path]:
    """Each folder by as little of the end of its path as tells it from the others."""
    whole = [path.resolve() for path in paths]
    if len(set(whole)) < len(whole):
        raise ValueError("a results folder is given twice")
    depth = 1
    while len(labels := dict.fromkeys("/".join(p.parts[-depth:]) for p in whole)) < len(whole):
        depth += 1
    return dict(zip(labels, paths, strict=True))


def _labelled(label: str, condition: str) -> str:
    return f"{label}: {condition}" if label else condition
