"""Run experiments, and the papers' studies."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from animatry import studies
from animatry.api.curves import Curves
from animatry.api.progress import progress_bar
from animatry.experiment import Experiment
from animatry.experiment.execution.driver import drive
from animatry.experiment.execution.pools import open_pool
from animatry.experiment.execution.run import Run
from animatry.experiment.execution.tenure import require_admission, tenure
from animatry.experiment.execution.watcher import Stopped, Watcher
from animatry.experiment.store.admission import admitted
from animatry.experiment.store.locks import Share, exclusive
from animatry.experiment.store.manifest import reading_folder
from animatry.experiment.store.recipes import write_recipe
from animatry.experiment.store.run_folder import RunFolder
from animatry.storage import Location

if TYPE_CHECKING:
    from animatry.experiment.store.results import Results


class RunsFailed(ValueError):
    """Some runs failed. The others are complete, and `results` holds them."""

    def __init__(self, message: str, results: "Results") -> None:
        super().__init__(message)
        self.results = results


@dataclass
class _Undertaking:
    """An experiment, or one of its readings, in its folder."""

    experiment: Experiment
    folder: Path
    runs: list[Run]
    ended: bool = False
    """Whether every run has, those of other shares included."""
    published: bool = False

    @classmethod
    def of(
        cls, experiment: Experiment, folder: Path, watcher: Watcher | None, prefix: str = ""
    ) -> "_Undertaking":
        studies.study_of(experiment.study)
        require_admission(experiment, folder)
        runs = [
            Run(condition, number, RunFolder.of(folder, name, number), prefix + name, watcher)
            for number in range(experiment.header.runs)
            for name, condition in experiment.conditions.items()
        ]
        return cls(experiment, folder, runs)

    def borrow_from(self, other: "_Undertaking") -> None:
        """A reading may leave a condition as it was, or change only its measures."""
        twins = {(each.condition.name, each.number): each for each in other.runs}
        for each in self.runs:
            twin = twins.get((each.condition.name, each.number))
            each.twin = twin if twin and each.evolves_as(twin) else None

    def conclude(self) -> None:
        from animatry.api.reports import remove_partial_page  # pandas is slow to import
        from animatry.experiment.store.tables import publish

        with exclusive(self.folder):
            self.ended = all(each.failed or each.complete for each in self.runs)
            self.published = self.ended and publish(self.folder)
            if self.published:
                remove_partial_page(self.folder)
                if not self.experiment.basis:  # a reading is repeated with its experiment
                    write_recipe(self.folder, self.experiment.recipe)


def run(
    experiment: Experiment | Location,
    out: Location = "results",
    *,
    workers: int | None = None,
    scheduler: Any = None,
    share: tuple[int, int] = (1, 1),
    readings: bool = False,
    report: bool = True,
    progress: bool = True,
    on_generation: Watcher | None = None,
) -> "Results":
    """Evolve, measure and report into `out`/NAME. Repeating it continues or extends the folder.

    Returns the results. If some runs fail, the others are completed, and a `ValueError` is raised
    whose `results` holds them.

    Args:
        experiment: An `Experiment`, or its file.
        workers: How many cores to use; by default all.
        scheduler: A Dask client, or a scheduler's address.
        share: (i, n) does only the i-th of n shares of the runs, counting from 1. Whichever share
            ends last writes the tables.
        readings: Whether to run the experiment's readings too.
        report: Whether to write the figures and report.html. The tables are always written.
        progress: Whether to show a bar, and each condition's fitness so far.
        on_generation: Is called with each `Generation` of the experiment's own runs, and stops
            them all there by returning True.
    """
    if not isinstance(experiment, Experiment):
        experiment = Experiment.load(experiment)
    if not 1 <= share[0] <= share[1]:
        raise ValueError(f"a share is i of n with i from 1 to n, not {share[0]} of {share[1]}")
    if workers is not None and workers < 1:
        raise ValueError(f"workers must be at least 1, not {workers}")
    folder = Path(out) / experiment.header.name
    undertakings = [_Undertaking.of(experiment, folder, on_generation)] + [
        _Undertaking.of(reading, reading_folder(folder, name), None, f"{name}: ")
        for name, reading in (experiment.read_otherwise() if readings else {}).items()
    ]
    for each in undertakings[1:]:
        each.borrow_from(undertakings[0])
    own = [one for each in undertakings for one in each.runs[share[0] - 1 :: share[1]]]
    conditions = [c for each in undertakings for c in each.experiment.conditions.values()]

    with ExitStack() as working, ExitStack() as held:
        pool = working.enter_context(open_pool(workers, scheduler, len(own), conditions))
        for each in undertakings:
            held.enter_context(tenure(each.experiment, each.folder, Share(*share)))
        try:
            with working, progress_bar(folder.name, progress, Curves(own)) as show:
                drive(own, pool, show)
        except Stopped:
            return _latest(undertakings[0])
        for each in undertakings:
            each.conclude()
        if all(each.ended for each in undertakings) and undertakings[0].published:
            _tell(folder, report)
    _raise_failures(undertakings, own)
    return _latest(undertakings[0])


def _tell(folder: Path, report: bool) -> None:
    """Bring the report and the index up to date, and warn of what the runs have noted."""
    from animatry.api import reports

    with exclusive(folder):
        removed = reports.remove_stale_page(folder)
    if report:
        reports.write_page(folder)
    if report or removed:
        reports.write_index(folder.resolve().parent)
    table = reports.load(folder).runs
    notes = table["note"][table["status"] == "complete"].str.split("; ").explode()
    for note, count in notes[notes != ""].value_counts(sort=False).items():
        warnings.warn(f"in {count} of the runs: {note}", stacklevel=3)


def _raise_failures(undertakings: Sequence[_Undertaking], own: Sequence[Run]) -> None:
    if not (failed := [each.files for each in own if each.failed]):
        return
    cause, _, trace = str(failed[0].error).partition("\n\n")
    message = f"{len(failed)} of {len(own)} runs failed. The first, {failed[0].path}: {cause}"
    if any(each.ended and not each.published for each in undertakings):
        message += "\nThe tables are still those of the earlier settings"
    error = RunsFailed(message, _latest(undertakings[0]))
    error.add_note(trace)
    raise error


def _latest(undertaking: _Undertaking) -> "Results":
    """What there is of the plan that was just asked for, with its tasks and brains."""
    from animatry.api.reports import load

    results, conditions = load(undertaking.folder), undertaking.experiment.conditions
    latest = (results.extension or results).with_tasks({n: c.task for n, c in conditions.items()})
    return latest.with_brains({name: c.brain for name, c in conditions.items()})


def paper_experiments(
    study: str | None, out: Location, changes: Mapping[str, Any] | None, quick: bool
) -> list[Experiment]:
    """The experiments of one study, or else of the two papers, all checked before any is run."""
    experiments = []
    for name in [study] if study else studies.DEFAULT:
        try:
            experiment = Experiment.load(studies.experiment_file(name), changes, quick)
            studies.study_of(experiment.study)
        except ValueError as error:
            if study or "unknown setting" not in str(error):
                raise
            advice = "A setting of one study needs its name, as in `animatry reproduce reaching`"
            raise type(error)(f"in the {name} study:\n{error}\n{advice}") from None
        admitted(experiment, Path(out) / experiment.header.name)
        experiments.append(experiment)
    return experiments


def reproduce(
    study: str | None = None,
    out: Location = "results",
    changes: Mapping[str, Any] | None = None,
    quick: bool = False,
    **options: Any,
) -> "list[Results]":
    """Repeat a published study and judge its claims. Returns the results of each study run.

    Args:
        study: One of `animatry.studies.NAMES`. By default "vehicles" and "reaching" are both run.
        changes: Settings by dotted key, such as {"runs": 20}.
        quick: Whether to take only the first steps, with few runs and generations.
        **options: Those of `run`.
    """
    return [run(each, out, **options) for each in paper_experiments(study, out, changes, quick)]
