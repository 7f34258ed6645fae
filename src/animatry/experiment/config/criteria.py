"""A condition's fitness, objectives and behaviour, tried before any run."""

import re
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace

import numpy as np

from animatry.engine import Scores
from animatry.engine.episodes import USUAL_EPISODES
from animatry.engine.fitness import FITNESS, Definition, Floats, Terms, fitness_of
from animatry.experiment.condition import Condition, enough_for
from animatry.experiment.config.rehearsal import forget, rehearse_definition

_REPEATS = 10  # of a task's cases, to validate a brain that draws noise
Trying = Callable[[str], AbstractContextManager[None]]


def with_defaults(condition: Condition, scores: Scores) -> Condition:
    """With the task's own fitness and numbers of episodes, where none are given."""
    given, cases = condition.protocol, condition.task.cases
    episodes = given.episodes or cases or USUAL_EPISODES
    repeats = _REPEATS if condition.repeats_cases else 1
    validation = given.validation_episodes or (cases * repeats if cases else enough_for(episodes))
    protocol = given.replace(
        fitness=given.fitness or condition.task.fitness,
        episodes=episodes,
        validation_episodes=validation,
        test_episodes=given.test_episodes or (cases if condition.exact else 5 * validation),
    )
    return replace(condition, protocol=protocol, scores=tuple(scores))


def with_criteria(condition: Condition, scores: Scores, trying: Trying) -> Condition:
    """With the measures that its definitions read. `trying` charges a fault to a key."""
    protocol = condition.protocol
    with trying("fitness"):
        _require_columns(condition)
    reads: dict[str, set[str]] = {key: set() for key in protocol.definitions}
    penalised: set[str] = set()
    for key, definitions in protocol.definitions.items():
        for definition in definitions:
            with trying(key):
                if not definition:
                    raise ValueError(f"give a formula of the task's scores: {', '.join(scores)}")
                forget(definition)
                falls = _effects(condition, scores, key, definition)
                reads[key] |= falls.keys()
                penalised |= {name for name in falls if falls[name] and key == FITNESS}
                rehearse_definition(condition, scores, key, definition)

    stand_ins = {}
    for key, names in reads.items():
        for name in sorted(names):
            with trying(key):
                stand_ins[key, name] = condition.measures[name].as_fitness(
                    condition.task,
                    condition.search(0).ask()[0],
                    grows=condition.optimiser.grows,
                    penalised=key == FITNESS and name in penalised,
                )
    selecting = reads["objectives"] if condition.selection.needs_objectives else set()
    return replace(
        condition,
        in_objectives=frozenset(reads["objectives"]),
        in_training=frozenset(reads["fitness"] | reads["behaviour"] | selecting),
        # A selection has a rule of its own for what is undefined.
        stand_ins={name: x for (key, name), x in stand_ins.items() if key == FITNESS},
    )


def _require_columns(condition: Condition) -> None:
    columns = [*condition.columns, "validation_fitness"]
    if condition.lineage_measures:
        columns += ["id", "training_fitness"]
    for column in columns:
        if columns.count(column) > 1 or not re.fullmatch(r"\w[\w -]*", column):
            raise ValueError(f"{column!r} cannot name a column: it is taken, or is not a word")


def _effects(
    condition: Condition, scores: Scores, key: str, definition: Definition
) -> Mapping[str, bool]:
    """The measures that a definition reads, and whether it falls as each rises."""
    owners = {c: name for name, m in condition.measures.items() for c in m.columns(name)}

    def tried(scored: Scores, halved: str = "") -> tuple[Floats, Terms]:
        terms = Terms(condition.task, None, scored)
        ones = np.ones(terms.controllers)
        terms.known |= {c: ones / (1 + (owner == halved)) for c, owner in owners.items()}
        if key != FITNESS:
            terms.known[FITNESS] = ones
        return fitness_of(definition, terms, key), terms

    read = {owners[column] for column in tried(scores)[1].read if column in owners}
    # A rehearsal's scores are often 0 or undefined, which would hide what a measure does.
    both = scores, {name: np.full(values.shape, 0.5) for name, values in scores.items()}
    return {name: any((tried(s, name)[0] > tried(s)[0]).any() for s in both) for name in read}
