"""One run, as the jobs that remain before it is complete."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from animatry.experiment.condition import Condition
from animatry.experiment.execution.assessment import Assessment, Job, RunError
from animatry.experiment.execution.curve import Curve
from animatry.experiment.execution.stretch import Stretch, evolve
from animatry.experiment.execution.watcher import Stopped, Watcher, stops_after
from animatry.experiment.store.ancestry import Ancestors
from animatry.experiment.store.arrays import DamagedFile, prefixed, under
from animatry.experiment.store.checkpoint import Checkpoint
from animatry.experiment.store.run_folder import RunFolder
from animatry.storage import copy_folder

_EVOLVING = 0.8  # the share of a run that its generations count for in the progress bar


@dataclass
class Run:
    condition: Condition
    number: int
    files: RunFolder
    title: str
    """The condition's name, with that of its reading if it has one."""
    watcher: Watcher | None = None
    twin: "Run | None" = None
    """A run elsewhere that evolves the very same, and so spares this one the work."""
    progress: float = 0.0
    curve: Curve = field(init=False)

    def __post_init__(self) -> None:
        self.curve = Curve(self.condition.protocol.generations)

    @property
    def failed(self) -> bool:
        return self.files.error is not None

    @property
    def complete(self) -> bool:
        with suppress(DamagedFile):
            if source := self.files.source_of(self.condition.key):
                end = self.files.checkpoint(self.condition.protocol.generations)
                return end is not None and end.source == source
        return False

    def evolves_as(self, other: "Run") -> bool:
        ours, theirs = self.condition, other.condition
        same_stream = (ours.name, self.number) == (theirs.name, other.number)
        same_length = ours.protocol.generations == theirs.protocol.generations
        known = not ours.identity.unread
        return same_stream and same_length and known and ours.identity == theirs.identity

    def jobs(self) -> Generator[Job, Any, None]:
        """Yields each job that is still to do, is sent its result, and stores that."""
        if self.twin and not self.files.path.exists() and self.twin.complete:
            copy_folder(self.twin.files.path, self.files.path)
        if not self.complete:
            end = yield from self._evolved()
            outcome = yield from Assessment(self.condition, self.number, self.files, end).outcome(
                self._assessed
            )
            self.files.save_outcome(self.condition.key, outcome)
        self.progress = 1.0

    def _assessed(self, share: float) -> None:
        self.progress = _EVOLVING + (1 - _EVOLVING) * share

    def _evolved(self) -> Generator[Job, Any, Checkpoint]:
        wanted, watcher = self.condition.protocol.generations, self.watcher
        latest = self.files.checkpoint(wanted)
        if latest and latest.generations > wanted:
            return (yield from self._retraced(latest, wanted))
        while not (latest and (latest.solved or latest.generations == wanted)):
            state = latest.state if latest else None
            stretch: Stretch = yield evolve, state, wanted, watcher is not None
            stop = watcher and stops_after(watcher, self.condition, self.number, stretch)
            if stop and stop < stretch.end.generations:
                stretch = yield from self._up_to(stop, latest)
            latest = self.files.append(latest, stretch.history, self._after(latest, stretch.end))
            self.curve.add(stretch.history, latest.solved)
            self.progress = _EVOLVING * latest.generations / wanted
            if stop:
                raise Stopped
        if not latest.ended:
            self.files.save(latest := replace(latest, ended=True))
        return latest

    def _up_to(self, generations: int, start: Checkpoint | None) -> Generator[Job, Any, Stretch]:
        """One stretch, however many jobs it takes."""
        stretch: Stretch = yield evolve, start and start.state, generations
        while stretch.end.generations < generations and not stretch.end.solved:
            more: Stretch = yield evolve, stretch.end.state, generations
            history = stretch.history.join([stretch.history, more.history])
            stretch = Stretch(history, self._after(stretch.end, more.end))
        return stretch

    def _retraced(self, latest: Checkpoint, wanted: int) -> Generator[Job, Any, Checkpoint]:
        """A run that went further than is now wanted must find that population again."""
        start = self.files.kept_before(wanted)
        stretch = yield from self._up_to(wanted, start)
        stored = self.files.chronicle(latest).log["mean_fitness"][:wanted]
        again = stretch.history.log["mean_fitness"]
        if not np.allclose(stored[-len(again) :], again, rtol=1e-9, atol=0):
            raise RunError(
                f"it has {latest.generations} generations, and evolving it again to {wanted} gave "
                f"other results than it did. Ask for at least {latest.generations}"
            )
        # The history may lack these ancestors, whose lines went on to die.
        earlier = under(start.carried, "retraced") if start else {}
        ancestors = [earlier and Ancestors.from_arrays(earlier), stretch.history.ancestors]
        end = replace(self._after(start, stretch.end), mark=latest.mark)
        if found := [each for each in ancestors if each]:
            retraced = prefixed(Ancestors.join(found).to_arrays(), "retraced")
            end = replace(end, carried=end.carried | retraced)
        self.files.keep(end)
        return end

    def _after(self, earlier: Checkpoint | None, end: Checkpoint) -> Checkpoint:
        """`end`, with the notes and the data files of all that came before it."""
        known = self.condition.identity.files | (earlier.files if earlier else {})
        for name, held in end.files.items():
            if held and known.get(name, held) not in (held, ""):
                raise RunError(f"the data file {name} has changed since this experiment began")
        if not earlier:
            return end
        notes = tuple(dict.fromkeys(earlier.notes + end.notes))
        return replace(end, notes=notes, files=earlier.files | end.files)
