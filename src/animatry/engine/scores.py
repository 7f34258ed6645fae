"""From the last state of episodes to their scores."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from animatry.engine.episodes import Episodes
from animatry.engine.task import Scores, Task
from animatry.lanes.state import State, TaskError


def final_scores(
    task: Task,
    episodes: Episodes,
    final: NDArray[np.float64],
    absent: Collection[str] = (),
    first: int = 0,
) -> Scores:
    """The scores of a (rows, controllers, episodes) state, which has no rows for the `absent`
    arrays. Its controllers are numbered from `first`."""
    if np.isnan(final).any():
        member, episode, row = np.argwhere(np.isnan(final).transpose(1, 2, 0))[0]
        raise TaskError(
            f"s.{episodes.field_at(row, absent)} became NaN for controller {first + member} in "
            f"episode {episode}"
        )
    with np.errstate(divide="ignore", invalid="ignore"):  # 0/0 is how a score is left undefined
        given = task.score(State(episodes.named(final, absent)))
    if not isinstance(given, Mapping) or not given:
        raise TaskError("it must return a dict with at least one named score", task.score)
    scores = {}
    for name, value in given.items():
        if not isinstance(name, str):
            raise TaskError(f"a score's name must be text, not {name!r}", task.score)
        if np.shape(value) != final.shape[1:]:
            raise TaskError(
                f"the score {name!r} has shape {np.shape(value)}, but it needs one value for each "
                f"controller and episode {final.shape[1:]}: leave the averaging to the engine",
                task.score,
            )
        scores[name] = np.array(value, np.float64)
    return scores


def means(scores: Scores) -> dict[str, NDArray[np.float64]]:
    """Each controller's mean of each score, over the episodes in which it is defined."""
    return dict(zip(scores, defined_mean(np.array(list(scores.values()))), strict=True))


def defined_mean(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean along the last axis, leaving out NaN. It is NaN, quietly, if nothing is left."""
    total = values.sum(axis=-1)
    if not np.isnan(total).any():
        return np.asarray(total / values.shape[-1])
    count = (~np.isnan(values)).sum(axis=-1)
    return np.asarray(np.nansum(values, axis=-1) / np.where(count, count, np.nan))
