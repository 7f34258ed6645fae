"""How a run's generations do in training. None is evaluated again where that could only give the
same scores."""

from functools import partial
from typing import NamedTuple

import numpy as np

from animatry.brains import Cohort
from animatry.brains.controllers import Pack
from animatry.engine import Episodes, Evaluator, Scores, TaskError
from animatry.engine.backends.external import ExternalTask
from animatry.engine.fitness import FITNESS, Floats, Terms, columns_of, fitness_of, require_finite
from animatry.experiment.condition import Condition, Purpose
from animatry.experiment.execution.memo import (
    Memo,
    has_silent_changes,
    keys_of_development,
    keys_of_ids,
)
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.experiment.store.history import Ints

_FEWEST_STEPS = 64  # in all its episodes, or a controller is sooner run than recognised


class Judgement(NamedTuple):
    scores: Scores
    terms: Terms
    fitness: Floats
    objectives: Floats | None
    behaviour: Floats | None


class Judge:
    """Gives each generation of a stretch its scores, fitness, objectives and behaviour.

    Args:
        state: What the previous stretch carried over.
    """

    def __init__(
        self, condition: Condition, evaluator: Evaluator, threads: int, run: int, state: Arrays
    ) -> None:
        self._condition, self._run = condition, run
        self._evaluate = partial(evaluator.evaluate, workers=threads)
        self._episodes: Episodes | None = None
        task, protocol = condition.task, condition.protocol
        self._objectives = protocol.objectives if condition.selection.needs_objectives else ()
        self._by_development = has_silent_changes(condition.architecture)

        steps = (protocol.episodes or 1) * task.duration
        worthwhile = {
            "scores": steps >= _FEWEST_STEPS or isinstance(task, ExternalTask),
            "measures": bool(condition.in_training),
        }
        self._memos = {
            name: Memo(under(state, name))
            for name, wanted in worthwhile.items()
            if wanted and not condition.noisy
        }

    def __call__(self, generation: int, networks: Pack, ids: Ints) -> Judgement:
        condition = self._condition
        if condition.noisy or self._episodes is None:
            self._episodes = condition.episodes(self._run, Purpose.TRAINING, generation)
        scores = self._scores(networks, ids, self._episodes)
        measured = self._measured(generation, networks, ids) if condition.in_training else {}
        terms = condition.terms(networks, scores, measured)
        fitness = fitness_of(condition.protocol.fitness, terms)
        require_finite(fitness, terms)
        measured[FITNESS] = fitness
        objectives = columns_of("objective", self._objectives, terms, measured)
        behaviour = columns_of("behaviour", condition.protocol.behaviour, terms, measured)
        return Judgement(scores, terms, fitness, objectives, behaviour)

    def _scores(self, networks: Pack, ids: Ints, episodes: Episodes) -> Scores:
        if not (memo := self._memos.get("scores")):
            return self._evaluate(networks, episodes)
        developed = self._by_development and isinstance(networks, Cohort)
        keys = keys_of_development(networks) if developed else keys_of_ids(ids)  # type: ignore[arg-type]
        try:
            return memo.get(keys, networks, lambda new: self._evaluate(new, episodes))
        except TaskError:
            self._evaluate(networks, episodes)  # to name the culprit by its place among them all
            raise

    def _measured(self, generation: int, networks: Pack, ids: Ints) -> Arrays:
        """A measure may read more of a genome than what develops, so it goes by id."""
        condition = self._condition
        seed = condition.stream(self._run, Purpose.TRAINING, generation)
        take = partial(condition.measured, condition.in_training, seed=seed)
        memo = self._memos.get("measures")
        return memo.get(keys_of_ids(ids), networks, take) if memo else take(networks)

    def state(self, fitness: Floats) -> Arrays:
        """What the next stretch may know. `fitness` is that of the latest generation."""
        parts = (prefixed(memo.state(fitness), name) for name, memo in self._memos.items())
        return {name: np.asarray(x) for part in parts for name, x in part.items()}
