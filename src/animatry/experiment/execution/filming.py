"""Which of a run's controllers are filmed, in which episodes, and the job that films them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from animatry.brains import Phenotype
from animatry.brains.controllers import AnyController
from animatry.engine import Episodes, Evaluator, draw
from animatry.engine.film import film
from animatry.experiment.condition import Condition, Purpose, stream
from animatry.experiment.execution.analysis import sound_scores
from animatry.experiment.store.arrays import Arrays, prefixed
from animatry.experiment.store.chronicle import NOT_KEPT, Chronicle
from animatry.experiment.store.history import Ranked
from animatry.experiment.store.replays import Drawing, replay_arrays
from animatry.formatting import spread

_EPISODES = 2
_MOST_GENERATIONS, _FEWEST_GENERATIONS = 7, 2
_MOST_BYTES = 1_000_000  # of a run's films, beyond which fewer generations are filmed


def to_film(stored: Chronicle, snapshots: Sequence[int], champion: Ranked) -> Ranked:
    """The bests of some generations, in order, and then the champion."""
    kept = np.flatnonzero(stored.bests != NOT_KEPT)
    wanted = filmed_generations(len(stored.bests) - 1, snapshots)
    bests = stored.best_of(np.unique(kept[np.searchsorted(kept, wanted, side="right") - 1]))
    is_champion = (bests.generation == champion.generation) & (champion.rank == 0)
    return Ranked.join([bests.where(~is_champion), champion])


def filmed_generations(last: int, snapshots: Sequence[int]) -> list[int]:
    """The first, the last, the snapshots, and then such of 1, 2, 5, 10, 20... as there is room for.

    Those are closest early on, when evolution is fastest, and runs of unequal length share them.
    """
    between = sorted({generation for generation in snapshots if 0 < generation < last})
    chosen = [between[place] for place in spread(len(between), _MOST_GENERATIONS - 2)]
    round_numbers = (digit * 10**power for power in range(7, -1, -1) for digit in (5, 2, 1))
    wanted = dict.fromkeys([0, last, *chosen, *(n for n in round_numbers if n < last)])
    return sorted(list(wanted)[:_MOST_GENERATIONS])


def filmed_episodes(condition: Condition) -> Episodes:
    """They depend on neither the condition's name nor the run, so that films can be compared.

    Of listed cases they are the first and the last, since neighbours tend to be alike.
    """
    seed = stream(condition.seed, "", 0, Purpose.FILMS)
    episodes = draw(condition.task, condition.task.cases or _EPISODES, seed)
    return episodes.take(spread(len(episodes), _EPISODES))


def record_replays(
    condition: Condition, evaluator: Evaluator, threads: int, run: int, filmed: Ranked
) -> Arrays:
    """Films of some controllers, of which the last is the champion. One that breaks the task is
    left out, but the champion is stored even without films."""
    episodes = filmed_episodes(condition)
    filmed = replace(filmed, networks=condition.runnable(filmed.networks))
    _, sound = sound_scores(evaluator, filmed.networks, episodes, threads)
    shown = [episodes.take(i) for i in range(len(episodes)) if sound[-1]]

    def replay(controller: AnyController) -> Arrays:
        films = [film(evaluator, controller, episode) for episode in shown]
        # A brain's wiring cannot be had later without its code.
        drawing = Drawing.of(controller) if isinstance(controller, Phenotype) else None
        return replay_arrays(films, [episode.digest() for episode in shown], drawing)

    champion = replay(filmed.networks[-1])
    room = _MOST_BYTES // sum(array.nbytes for array in champion.values()) - 1 if shown else 0
    others = np.flatnonzero(sound[:-1])
    others = others[spread(len(others), max(room, _FEWEST_GENERATIONS))]
    arrays = prefixed(filmed.take([*others, len(sound) - 1]).to_arrays(), "filmed")
    for i, own in enumerate([*map(replay, filmed.networks.take(others)), champion]):
        arrays |= prefixed(own, str(i))
    return arrays
