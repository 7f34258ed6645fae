"""Evolve one run for a while. It writes no file, so it can happen on any machine."""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.brains import controllers
from animatry.brains.controllers import Pack
from animatry.engine import Evaluator, Scores, TaskError
from animatry.engine.fitness import Floats, zero_terms
from animatry.engine.scores import means
from animatry.experiment.condition import Condition, Purpose
from animatry.experiment.execution.curator import Curator
from animatry.experiment.execution.judge import Judge
from animatry.experiment.execution.logbook import Logbook
from animatry.experiment.identity import DataFiles
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.experiment.store.checkpoint import Checkpoint, Witness
from animatry.experiment.store.genomes import as_stored
from animatry.experiment.store.history import History, Ranked

STRETCH_SECONDS = 2.0  # so much work is lost at most when a run is killed
_WATCHED_SECONDS = 0.25  # how long a watcher may wait for news
_WITNESSES = 8
_CONFIRMATIONS = 5  # a controller that is just short of the goal passes them all one time in 32


class Stretch(NamedTuple):
    history: History
    end: Checkpoint
    """Its notes and files are only those of this stretch."""
    bests: Pack | None = None
    """Of every generation, if it is watched."""


def evolve(
    condition: Condition,
    evaluator: Evaluator,
    threads: int,
    run: int,
    state: Arrays | None,
    until: int,
    watched: bool = False,
) -> Stretch:
    """The next generations, up to `until` in all. Where stretches end changes no result."""
    deadline = time.monotonic() + min(_WATCHED_SECONDS if watched else np.inf, STRETCH_SECONDS)
    protocol, selection, files = (
        condition.protocol,
        condition.selection,
        DataFiles(condition.project),
    )
    notes: dict[str, None] = {}
    log, bests = Logbook(), []
    with files.watching():
        search = condition.search(run, state and under(state, "search"))
        judge = Judge(condition, evaluator, threads, run, under(state or {}, "memo"))
        curator = Curator(condition, search, state)
        while True:
            generation = search.generation
            try:
                networks, ids, parents = search.ask(), search.ids, search.parents
                scores, terms, fitness, objectives, behaviour = judge(generation, networks, ids)
                search.tell(fitness, objectives, behaviour if selection.needs_behaviour else None)
                curator.note(generation, networks, ids, parents, fitness, behaviour)
                best, top = curator.best, curator.best_fitness
                solved = is_solved(condition, evaluator, threads, run, generation, best, top)
            except Exception as error:
                error.add_note(f"generation {generation}: ")
                raise
            log.add(top, networks, fitness, scores, search.log())
            for name in zero_terms(fitness, terms):
                notes[f"in some generations {name} was 0 for everyone, and so was the fitness"] = (
                    None
                )
            notes |= dict.fromkeys(search.notes())
            if watched:
                bests.append(best.take([0]))
            if solved or generation + 1 >= until or time.monotonic() > deadline:
                break
            curator.tidy()

    history, carried, exhibits, exhibited = curator.close(log.columns())
    last, last_fitness = search.best(condition.optimiser.population)
    spread = witnesses_among(fitness)
    # Witnesses are scored again on the processor, so a GPU's scores will not do.
    known = {name: x[spread] for name, x in scores.items()} if evaluator.device == "cpu" else None
    end = Checkpoint(
        search.state,
        Ranked.of(generation, as_stored(last), last_fitness, search.best_ids(len(last))),
        witness_of(condition, run, generation, networks.take(spread), known),
        tuple(notes),
        files.digests,
        solved,
        ended=solved or generation + 1 >= protocol.generations,
        origin=condition.origin(run),
        carried=carried | prefixed(judge.state(fitness), "memo"),
        exhibits=exhibits,
        exhibited=exhibited,
    )
    return Stretch(history, end, as_stored(controllers.join(bests)) if bests else None)


def is_solved(
    condition: Condition,
    evaluator: Evaluator,
    threads: int,
    run: int,
    generation: int,
    best: Pack,
    fitness: float,
) -> bool:
    """Whether the best of a generation reaches `stop_at`, and by more than luck."""
    goal = condition.protocol.stop_at
    if goal is None or fitness < goal:
        return False
    best, first = best.take([0]), generation * _CONFIRMATIONS
    for index in range(first, first + _CONFIRMATIONS * (not condition.exact)):
        try:
            episodes = condition.episodes(run, Purpose.CONFIRMATION, index)
            scores = evaluator.evaluate(best, episodes, threads)
        except TaskError:
            return False
        seed = condition.stream(run, Purpose.CONFIRMATION, index)
        # A function, such as a sum or a worst case, may depend on how many episodes it is given.
        size = condition.protocol.episodes if callable(condition.protocol.fitness) else None
        size = min(size or len(episodes), len(episodes))
        again = [
            condition.fitness(best, {n: x[:, i : i + size] for n, x in scores.items()}, seed)
            for i in range(0, len(episodes) - size + 1, size)
        ]
        if not np.sum(np.subtract(again, goal)) >= 0:
            return False
    return True


def witnesses_among(fitness: Floats) -> NDArray[np.intp]:
    """The places of a few networks, from the best to the worst."""
    ranks = np.unique(np.linspace(0, len(fitness) - 1, _WITNESSES).astype(int))
    return np.argsort(-fitness, kind="stable").take(ranks)


def witness_of(
    condition: Condition,
    run: int,
    generation: int,
    networks: Pack,
    scores: Scores | None = None,
) -> Witness:
    """How some networks do on a generation's episodes. `scores` spares running them again."""
    networks = condition.runnable(networks)
    if scores is None:
        episodes = condition.episodes(run, Purpose.TRAINING, generation)
        scores = condition.evaluator("cpu").evaluate(networks, episodes)
    seed = condition.stream(run, Purpose.TRAINING, generation)
    fitness = condition.fitness(networks, scores, seed)
    return Witness(as_stored(networks), means(scores) | {"fitness": fitness})
