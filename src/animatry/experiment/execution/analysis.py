"""The jobs that learn from a run's stored networks: their scores and measures.

Like a stretch, they write no file.
"""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from animatry.brains.controllers import Pack
from animatry.engine import Episodes, Evaluator, Scores, TaskError
from animatry.engine.fitness import FITNESS, columns_of, fitness_of
from animatry.engine.scores import means
from animatry.experiment.condition import Condition, Purpose
from animatry.experiment.store.arrays import Arrays
from animatry.experiment.store.chronicle import Chronicle
from animatry.experiment.store.history import Ranked


def is_individual(condition: Condition, stored: Chronicle) -> NDArray[np.bool_]:
    """Which stored networks are the best few of a snapshot or of the last generation."""
    generations = [*condition.protocol.snapshots, len(stored.bests) - 1]
    ranked = (stored.rank >= 0) & (stored.rank < condition.protocol.keep)
    return np.asarray(np.isin(stored.generation, generations) & ranked)


def try_networks(
    condition: Condition,
    evaluator: Evaluator,
    threads: int,
    run: int,
    networks: Pack,
    purpose: Purpose,
) -> Arrays:
    """Each network's fitness and mean scores, which are NaN where it leaves them undefined."""
    networks, repeats = condition.runnable(networks), range(condition.repeats(purpose))
    draws = [_tried(condition, evaluator, threads, run, networks, purpose, i) for i in repeats]
    fitness = np.mean([draw["fitness"] for draw in draws], axis=0)
    scores = {name: np.transpose([draw[name] for draw in draws]) for name in condition.scores}
    return {"fitness": fitness} | means(scores)


def _tried(
    condition: Condition,
    evaluator: Evaluator,
    threads: int,
    run: int,
    networks: Pack,
    purpose: Purpose,
    draw: int,
) -> Arrays:
    episodes, seed = condition.episodes(run, purpose, draw), condition.stream(run, purpose, draw)
    scores, sound = sound_scores(evaluator, networks, episodes, threads)
    values = {name: np.full(len(networks), np.nan) for name in ("fitness", *condition.scores)}
    if sound.any():
        fitness = condition.fitness(networks.take(np.flatnonzero(sound)), scores, seed)
        for name, column in ({"fitness": fitness} | means(scores)).items():
            values[name][sound] = column
    return values


def sound_scores(
    evaluator: Evaluator, networks: Pack, episodes: Episodes, threads: int
) -> tuple[Scores, NDArray[np.bool_]]:
    """The scores of the networks that keep the task's state defined, and which those are."""
    with suppress(TaskError):
        return evaluator.evaluate(networks, episodes, threads), np.ones(len(networks), bool)
    if len(networks) == 1:
        return {}, np.zeros(1, bool)
    half = len(networks) // 2
    (first, sound), (second, also) = (
        sound_scores(evaluator, part, episodes, threads)
        for part in (networks[:half], networks[half:])
    )
    scores = {
        name: np.concatenate([part[name] for part in (first, second) if part])
        for name in first or second
    }
    return scores, np.concatenate([sound, also])


def take_measure(
    condition: Condition,
    evaluator: Evaluator,
    threads: int,
    run: int,
    name: str,
    networks: Pack,
    beside: Purpose,
) -> Arrays:
    """A measure that the fitness reads is taken just as that fitness took it, in the validation or
    the test that it will stand `beside`."""
    networks = condition.runnable(networks)
    if name not in condition.stand_ins:
        return condition.measure(name, networks, condition.stream(run, Purpose.MEASURES))
    seeds = (condition.stream(run, beside, draw) for draw in range(condition.repeats(beside)))
    draws = [condition.measure(name, networks, seed) for seed in seeds]
    return {column: np.mean([draw[column] for draw in draws], axis=0) for column in draws[0]}


def find_front(
    condition: Condition, evaluator: Evaluator, threads: int, run: int, last: Ranked
) -> Arrays:
    """Those of a last population that no other beats in every objective, on its own episodes.
    It serves a selection that keeps no front."""
    networks, generation = condition.runnable(last.networks), int(last.generation[0])
    episodes = condition.episodes(run, Purpose.TRAINING, generation)
    seed = condition.stream(run, Purpose.TRAINING, generation)
    measured = condition.measured({*condition.stand_ins, *condition.in_objectives}, networks, seed)
    terms = condition.terms(networks, evaluator.evaluate(networks, episodes, threads), measured)
    fitness = measured[FITNESS] = fitness_of(condition.protocol.fitness, terms)
    objectives = columns_of("objective", condition.protocol.objectives, terms, measured)
    assert objectives is not None
    front = np.isfinite(objectives).all(axis=1)
    for point in objectives[front]:
        front &= ~((point >= objectives).all(axis=1) & (point > objectives).any(axis=1))
    return {"objectives": objectives[front], "fitness": fitness[front], "ids": last.ids[front]}
