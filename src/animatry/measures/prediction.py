"""Whether a reaching controller predicts, or only happens upon the target.

5_hit cannot tell: an arm that lies in the target's path scores it, and so does one that searches
until it feels a touch.
"""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, ValidationError

from animatry.brains.script import unaware
from animatry.engine import Scores, Task, evaluate, record
from animatry.engine.episodes import Seed
from animatry.engine.evaluation import Controllers
from animatry.engine.scores import defined_mean
from animatry.measures.measure import Measure
from animatry.tasks import Reaching
from animatry.tasks.reaching_probe import Probe

if TYPE_CHECKING:
    import pandas as pd

LEAST_ADVANTAGE = 0.01  # of the steps
TURN = 22.5  # degrees: half way between the usual headings
_TELLTALES = ("sensed", "squared_distance")  # any change to the senses or the target moves one


class Prediction(Measure):
    """Whether a reaching arm predicts its target. It gives the share of steps on the true target,
    and the same share under controls that expose luck and searching.

    `_decoy` is the share on the best of three decoys, which lie as far from the sensed position as
    the true target does, behind it and to each side. For `_blind`, the target's inputs come from
    another attempt. For `_numb`, touch is removed. Further columns halve or double the delay or the
    speed, or turn the headings by 22.5°. Those are NaN if a subclass of the task ignores or refuses
    the change.

    `_advantage` is taken without touch. It is the share on target minus twice the share on a decoy
    or when blind, at the lower end of its 95% interval, for whichever of those controls makes it
    least. `_predictive` is 1 if that exceeds 0.01.
    """

    results_version = 2
    suffixes = (
        *("_on_target", "_decoy", "_blind", "_numb", "_advantage", "_predictive"),
        *("_half_delay", "_double_delay", "_half_speed", "_double_speed", "_turned"),
    )

    episodes: int = Field(300, ge=30)
    """How many attempts are made under each control."""

    def check(self, task: Task) -> None:
        if not isinstance(task, Reaching):
            raise ValueError(f"prediction is measured on Reaching, not {type(task).__name__}")
        if task.bodies > 1:
            raise ValueError("prediction is measured on one arm, and this task has clones")

    def __call__(self, task: Task, networks: Controllers, seed: Seed) -> NDArray[Any]:
        assert isinstance(task, Reaching)

        controllers, episodes = unaware(networks, task), task.cases or self.episodes

        def under(world: Reaching = task, **spoilt: Any) -> Scores:
            probe = Probe(task=world, **spoilt)
            return evaluate(probe, controllers, episodes=episodes, seed=seed, workers=1)

        def novel(changed: Scores, can_change: bool) -> Any:
            unmoved = all((changed[name] == usual[name]).all() for name in _TELLTALES)
            return _share(changed) * (np.nan if unmoved and can_change else 1.0)

        def moving(**changes: Any) -> Any:
            try:
                world = task.replace(**changes)
            except ValidationError:
                return _share(usual) * np.nan
            return novel(under(world), task.target_speed > 0)

        usual, numb, decoys = under(), under(numb=True), Probe(task=task).decoys
        rivals = [*(numb[name] for name in decoys), under(numb=True, blind=True)["on_target"]]
        margins = numb["on_target"] - 2 * np.array(rivals)
        # Listed cases are all that there are, so their mean has no error.
        error = 0.0 if task.cases else margins.std(axis=2, ddof=1) / np.sqrt(episodes)
        advantage = (margins.mean(axis=2) - 1.96 * error).min(axis=0)
        return np.column_stack(
            [
                _share(usual),
                np.max([_share(usual, name) for name in decoys], axis=0),
                _share(under(blind=True)),
                _share(numb),
                advantage,
                advantage > LEAST_ADVANTAGE,
                *(novel(under(lateness=factor), bool(usual["lag"].any())) for factor in (0.5, 2.0)),
                *(moving(target_speed=task.target_speed * factor) for factor in (0.5, 2.0)),
                moving(headings=[heading + TURN for heading in task.headings]),
            ]
        )


def _share(scores: Scores, name: str = "on_target") -> NDArray[np.float64]:
    return defined_mean(scores[name])


def prediction(
    task: Reaching,
    controllers: Controllers,
    *,
    episodes: int = 300,
    seed: Seed = 0,
) -> "pd.DataFrame":
    """A row for each controller, with the columns that `Prediction` describes."""
    import pandas as pd

    measure = Prediction.from_arguments(episodes=episodes)
    measure.check(task)
    columns = [suffix.lstrip("_") for suffix in measure.suffixes]
    return pd.DataFrame(measure(task, controllers, seed), columns=columns)


def lead_course(
    task: Reaching,
    controllers: Controllers,
    *,
    episodes: int = 300,
    every: int = 250,
    seed: Seed = 0,
) -> NDArray[np.float64]:
    """Lead in each successive stretch of `every` steps: (controllers, stretches).

    It is 0 at the sensed position and 1 at the true one, and NaN if the hand was never near.
    """
    Prediction().check(task)
    probe, controllers = Probe(task=task), unaware(controllers, task)
    recording = record(
        probe, controllers, episodes=task.cases or episodes, every=every, seed=seed, workers=1
    )

    def in_each_stretch(name: str) -> Any:
        frames, last = recording.state[name], recording.scores[name][..., None]
        so_far = np.concatenate([np.where(np.isnan(frames), last, frames), last], axis=2)
        return np.diff(so_far.sum(axis=1))

    ahead, near = in_each_stretch("ahead"), in_each_stretch("near")
    return np.asarray(ahead / np.where(near > 0, near, np.nan))
