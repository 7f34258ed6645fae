"""One condition of an experiment, with every setting resolved and checked."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from animatry.brains import Brain, Cohort
from animatry.brains.architecture import Architecture
from animatry.brains.controllers import AnyController, Pack, pack
from animatry.engine import Episodes, Evaluator, Scores, Task, draw
from animatry.engine.checks import minimal_network
from animatry.engine.episodes import USUAL_EPISODES, sample
from animatry.engine.evaluation import Device
from animatry.engine.fitness import Floats, Terms, fitness_of
from animatry.engine.footprint import evaluation_bytes
from animatry.evolution import Controller, Optimiser, Search, Selection
from animatry.experiment.identity import Identity, digest
from animatry.experiment.protocol import Protocol
from animatry.measures import Measure
from animatry.settings import Settings

PAIRS_AT_ONCE = 100_000
"""Of a network and an episode, when stored networks are validated. It bounds a job's memory."""
_MOST_DRAWS = 50


class Purpose(IntEnum):
    """What a random stream is for."""

    SEARCH = 1
    TRAINING = 2
    VALIDATION = 3
    TEST = 4
    MEASURES = 5
    STUDY = 6
    CONFIRMATION = 7
    FILMS = 8


def stream(
    seed: int, condition: str, run: int, purpose: Purpose, index: int = 0
) -> tuple[int, ...]:
    """The seed of a stream. It depends on nothing else that runs."""
    name = int.from_bytes(hashlib.sha256(condition.encode()).digest()[:4])
    return seed, name, run, int(purpose), index


@dataclass(frozen=True)
class Condition:
    name: str
    seed: int
    task: Task
    optimiser: Optimiser
    controller: Controller | Brain
    selection: Selection
    protocol: Protocol
    measures: Mapping[str, Measure]
    names: Mapping[str, Any]
    """What the experiment calls the kind of each of its parts, and each definition that is or holds
    a Python function."""
    project: Path
    """The folder within which data files are known by their relative paths."""
    founders: tuple[AnyController, ...] = ()
    stand_ins: Mapping[str, float] = field(default_factory=dict)
    """For each measure that the fitness reads, what it reads where that is not computed."""
    in_training: frozenset[str] = frozenset()
    """Those measures, and any others that are taken of every genome."""
    in_objectives: frozenset[str] = frozenset()
    scores: tuple[str, ...] = ()
    """The names of the task's scores."""
    identity: Identity = field(default_factory=lambda: Identity(seed=0, settings={}))
    measure_keys: Mapping[str, str] = field(default_factory=dict)
    """For each measure, a digest of its settings, its code and its data."""
    picture_key: str = ""

    @property
    def measure_columns(self) -> list[str]:
        return [c for name, measure in self.measures.items() for c in measure.columns(name)]

    @property
    def columns(self) -> list[str]:
        """What the tables say of each network."""
        return [*self.scores, *self.measure_columns, *_RESERVED]

    def stream(self, run: int, purpose: Purpose, index: int = 0) -> tuple[int, ...]:
        """The seed of a stream. In training, `index` is the generation."""
        if purpose == Purpose.TRAINING and not self.noisy:
            index = 0
        return stream(self.seed, self.name, run, purpose, index)

    def episodes(
        self, run: int, purpose: Purpose, index: int = 0, count: int | None = None
    ) -> Episodes:
        counts = {
            Purpose.TRAINING: self.protocol.episodes,
            Purpose.VALIDATION: self.protocol.validation_episodes,
            Purpose.TEST: self.protocol.test_episodes,
            Purpose.CONFIRMATION: enough_for(self.protocol.episodes or USUAL_EPISODES),
        }
        if not count and purpose in (Purpose.VALIDATION, Purpose.TEST):
            count = -(-(counts[purpose] or USUAL_EPISODES) // self.repeats(purpose))
        count = self.task.cases or count or counts[purpose]
        if (
            purpose == Purpose.TRAINING
            and self.noisy
            and not (self.protocol.redraw or self.task.cases)
        ):
            first = draw(self.task, count, self.stream(run, purpose))
            return first.with_noise(self.stream(run, purpose, index)) if index else first
        return draw(self.task, count, self.stream(run, purpose, index))

    def repeats(self, purpose: Purpose) -> int:
        """How many draws of `episodes` make up the validation or the test."""
        tested = purpose == Purpose.TEST
        count = self.protocol.test_episodes if tested else self.protocol.validation_episodes
        if count and self.task.cases:
            return count // self.task.cases
        return min(count or 1, _MOST_DRAWS) if self._draws_shared_arrays else 1

    @cached_property
    def _draws_shared_arrays(self) -> bool:
        """Then all the episodes of a draw have the same luck, however many they are."""
        one, other = (sample(self.task, seed).shared for seed in range(2))
        return not all(np.array_equal(x, other.get(name, ())) for name, x in one.items())

    @property
    def brain(self) -> Brain | None:
        return self.controller if isinstance(self.controller, Brain) else None

    @cached_property
    def architecture(self) -> Architecture | None:
        return self.brain.architecture(*self._ports) if self.brain else None

    @property
    def _ports(self) -> tuple[int, int]:
        return len(self.task.inputs), len(self.task.outputs)

    def runnable(self, stored: Pack) -> Pack:
        """Some of this condition's controllers, with their brain's code."""
        if self.architecture and isinstance(stored, Cohort):
            return replace(stored, architecture=self.architecture)
        return stored

    @cached_property
    def _brain_draws_noise(self) -> bool:
        return bool(self.brain and self.brain.draws_noise(*self._ports))

    @cached_property
    def repeats_cases(self) -> bool:
        """Whether the task lists its cases, but the brain answers them with some noise."""
        return bool(self.task.cases and self._brain_draws_noise)

    @cached_property
    def exact(self) -> bool:
        """Whether a controller has the same scores whatever the seed."""
        return self.task.cases is not None and not self.repeats_cases

    @cached_property
    def noisy(self) -> bool:
        """Whether a controller's scores may differ from one generation to the next."""
        return not self.exact and (self.protocol.redraw or self._brain_draws_noise)

    def search(self, run: int, state: Mapping[str, Any] | None = None) -> Search:
        return self.optimiser.start(
            *self._ports,
            self.controller,
            seed=self.stream(run, Purpose.SEARCH),
            noisy=self.noisy,
            networks=self.founders,
            state=state,
            **self._selecting,
        )

    def check_search(self) -> None:
        """Raise what `search` would, without its time or its memory."""
        self.optimiser.check(*self._ports, self.controller, self.noisy, **self._selecting)

    @property
    def _selecting(self) -> dict[str, Any]:
        selection, protocol = self.selection, self.protocol
        return {
            "selection": selection,
            "objectives": len(protocol.objectives) * selection.needs_objectives,
            "behaviours": len(protocol.behaviour) * selection.needs_behaviour,
        }

    def measure(self, name: str, networks: Pack, seed: tuple[int, ...]) -> dict[str, Floats]:
        columns = self.measures[name].columns(name)
        values = np.asarray(self.measures[name](self.task, networks, seed), float)
        if values.size != len(networks) * len(columns):
            raise ValueError(
                f"the measure {name} gave shape {values.shape} for {len(networks)} networks and "
                f"{len(columns)} columns"
            )
        return dict(zip(columns, values.reshape(len(networks), -1).T, strict=True))

    def measured(
        self, names: Iterable[str], networks: Pack, seed: tuple[int, ...]
    ) -> dict[str, Floats]:
        """The columns of some measures."""
        return {
            c: x for name in sorted(names) for c, x in self.measure(name, networks, seed).items()
        }

    def terms(self, networks: Pack, scores: Scores, measured: Mapping[str, Floats]) -> Terms:
        """What the fitness reads."""
        terms = Terms(self.task, networks, scores)
        for name, stand_in in self.stand_ins.items():
            for column in self.measures[name].columns(name):
                terms.known[column] = np.where(
                    np.isnan(measured[column]), stand_in, measured[column]
                )
        return terms

    def fitness(self, networks: Pack, scores: Scores, seed: tuple[int, ...]) -> Floats:
        """It is not finite where the scores leave it undefined."""
        terms = self.terms(networks, scores, self.measured(self.stand_ins, networks, seed))
        return fitness_of(self.protocol.fitness, terms)

    @property
    def lineage_measures(self) -> list[str]:
        return [name for name, measure in self.measures.items() if measure.of == "lineage"]

    @property
    def parts(self) -> dict[str, Settings]:
        """Each record of settings, by the prefix of its keys."""
        measures = {f"measures.{name}.": measure for name, measure in self.measures.items()}
        own = {"task.": self.task, "optimiser.": self.optimiser, "controller.": self.controller}
        return {"": self.protocol, **own, "selection.": self.selection, **measures}

    @cached_property
    def settings(self) -> dict[str, Any]:
        """Every setting, by its dotted key, as JSON holds it."""
        flat: dict[str, Any] = {}
        for prefix, part in self.parts.items():
            name = self.names.get(prefix.rstrip("."))
            values = ({"name": name} if name else {}) | dumped(part)
            flat |= {prefix + key: value for key, value in values.items()}
        written = {key: list(each) for key, each in self.protocol.definitions.items()}
        written["fitness"] = self.protocol.fitness  # type: ignore[assignment]
        return flat | {key: self.names.get(key, given) for key, given in written.items()}

    @cached_property
    def key(self) -> str:
        """A digest of all that a run's outcome depends on, besides what it evolved."""
        return digest([self.seed, self.settings, self.measure_keys, self.picture_key])

    @property
    def evaluated(self) -> int:
        """The most controllers in a generation."""
        return self.optimiser.evaluated(self.noisy, self.selection)

    @cached_property
    def bytes_needed(self) -> int:
        """About how much memory one run takes at its peak."""
        task, protocol = self.task, self.protocol
        shape = *self._ports, self.controller, self.noisy
        tested = task.cases or max(protocol.validation_episodes or 1, protocol.test_episodes or 1)
        stored = protocol.generations + protocol.keep * len(protocol.snapshots) + self.evaluated
        evaluations = [
            (self.evaluated, protocol.episodes),
            (min(max(1, PAIRS_AT_ONCE // tested), stored), tested),
        ]
        most = max(
            evaluation_bytes(task, *size, protocol.precision, brain=self.brain)
            for size in evaluations
        )
        return self.optimiser.bytes_needed(*shape, **self._selecting) + most

    def origin(self, run: int) -> dict[str, Any]:
        return {"condition": self.name, "run": run, "identity": self.identity.model_dump()}

    def evaluator(self, device: Device | None = None) -> Evaluator:
        return Evaluator(self.task, self.protocol.precision, device or self.protocol.device)


def specimen(task: Task, brain: Brain | None) -> Pack:
    """One random controller, on which to try a measure."""
    if brain is None:
        return pack([minimal_network(task)])
    return brain.random(len(task.inputs), len(task.outputs))


def enough_for(episodes: int) -> int:
    """How many episodes check a result that was found on so many."""
    return min(max(2 * episodes, 30), 100_000)


def dumped(part: Settings) -> dict[str, Any]:
    """A record's settings as JSON holds them. A definition may be a function, which it cannot."""
    apart = set(part.definitions) if isinstance(part, Protocol) else None
    return part.model_dump(mode="json", exclude=apart)


_RESERVED = ("condition", "run", "generation", "rank", "fitness", "hidden", "connections")
