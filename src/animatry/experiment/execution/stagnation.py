"""Whether selection by fitness got anywhere, judged from the whole of a run.

A pause says nothing, because a run that has converged or solved its task pauses too. So only a run
that never rose above its first, random generation is told of.
"""

import numpy as np

from animatry.engine.fitness import Floats
from animatry.experiment.store.arrays import Arrays

_ENOUGH_TO_TIE, _ENOUGH_TO_RISE = 10, 50  # generations
_CHANCE = 6  # usual changes between generations. Noise alone seldom spans more


def stagnation(generations: Arrays, goal_missed: bool) -> tuple[str, ...]:
    """A note, if one is due.

    Args:
        generations: The run's columns of the table of generations.
        goal_missed: Whether it has a `stop_at` that it did not reach.
    """
    best, mean = generations["best_fitness"], generations["mean_fitness"]
    tied = np.isclose(mean, best, rtol=1e-12, atol=0)
    if len(best) >= _ENOUGH_TO_TIE and tied.all():
        return (
            "all controllers had the same fitness in every generation, so selection had nothing "
            "to go by. Check that the outputs affect the fitness, and reward partial success",
        )
    if len(best) < _ENOUGH_TO_RISE or _rose(best) or _rose(generations["best_validation_fitness"]):
        return ()
    # If the rest catch up while variants go on being tried, an easy task was solved at the start.
    if not goal_missed and _rose(mean) and not tied[len(tied) // 2 :].all():
        return ()
    return (
        "the search was stagnant: it found nothing better than the best of its first generation. "
        "Try a larger population, more mutation, or a fitness that rewards partial success",
    )


def _rose(curve: Floats) -> bool:
    """Whether it ever passed its first value by more than its noise explains."""
    curve = curve[np.isfinite(curve)]
    return len(curve) > 1 and curve.max() - curve[0] > _CHANCE * np.median(abs(np.diff(curve)))
