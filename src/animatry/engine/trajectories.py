"""What the engine records of episodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from animatry import memory
from animatry.engine.task import Scores
from animatry.lanes.state import STEP

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Trajectories:
    """What controllers sensed and did. Frames after an episode's end are NaN."""

    state: dict[str, NDArray[Any]]
    """Each field as the controller met it: (controllers, episodes, frames), and then any axes of
    its own. An array that no step assigns is only a view of its first value."""
    activity: NDArray[Any]
    """Inputs, outputs, then hidden units: (controllers, episodes, frames, neurons). A task with
    clones has an axis of them before the neurons."""
    scores: Scores
    """Each score, as (controllers, episodes)."""
    inputs: Sequence[str] = ()
    """The names of the task's inputs."""
    outputs: Sequence[str] = ()
    """The names of the task's outputs."""
    units: Sequence[Sequence[str]] = ()
    """The names of each controller's hidden units."""

    @classmethod
    def join(cls, parts: Sequence["Trajectories"]) -> "Trajectories":
        """The controllers of one part after those of another."""
        if len(parts) == 1:
            return parts[0]

        def joined(dicts: list[dict[str, NDArray[Any]]]) -> dict[str, NDArray[Any]]:
            common = [name for name in dicts[0] if all(name in d for d in dicts)]
            return {name: np.concatenate([d[name] for d in dicts]) for name in common}

        def widened(activity: NDArray[Any]) -> NDArray[Any]:
            lacking = max(part.activity.shape[-1] for part in parts) - activity.shape[-1]
            padding = [(0, 0)] * (activity.ndim - 1) + [(0, lacking)]
            return np.pad(activity, padding, constant_values=np.nan)

        return cls(
            joined([part.state for part in parts]),
            np.concatenate([widened(part.activity) for part in parts]),
            joined([part.scores for part in parts]),
            parts[0].inputs,
            parts[0].outputs,
            [names for part in parts for names in part.units],
        )

    def trials(self, controller: int = 0) -> list[NDArray[Any]]:
        """One controller's (frames, neurons) in each episode, and each clone, up to its end."""
        neurons = len(self.inputs) + len(self.outputs) + len(self.units[controller])
        shown = ~np.isnan(self.state[STEP][controller])
        return [
            trial[live, :neurons]
            for episode, live in zip(self._by_clone[controller], shown, strict=True)
            for trial in episode.swapaxes(0, 1)
        ]

    def to_frame(self, arrays: bool = True) -> "pd.DataFrame":
        """A row for each frame of each controller, episode and clone.

        The units go by their names, such as `y[0]`, and the rest as `input.angle`, `output.torque`
        and `state.angle`. Without `arrays`, the fields that are arrays are left out.
        """
        import pandas as pd

        activity, live = self._by_clone, ~np.isnan(self.state[STEP])
        fields = {n: x for n, x in self.state.items() if n != STEP and (arrays or x.ndim == 3)}
        width = activity.shape[-1] + sum(x[0, 0, 0].size for x in fields.values())
        size = 3 * 8 * width * activity.shape[3] * int(live.sum())
        memory.require(size, "this table", "Pass arrays=False, or record fewer frames")
        who, episode, frame, clone = np.nonzero(
            np.broadcast_to(live[..., None], activity.shape[:4])
        )
        rows, at = activity[who, episode, frame, clone], (who, episode, frame)
        index = {"controller": who, "episode": episode, "clone": clone}
        if self.activity.ndim == 4:
            del index["clone"]
        columns: dict[str, Any] = index | {STEP: self.state[STEP][at].astype(int)}
        ports = [f"input.{n}" for n in self.inputs] + [f"output.{n}" for n in self.outputs]
        columns.update(zip(ports, rows.T, strict=False))
        for names in dict.fromkeys(map(tuple, self.units)):
            own = np.isin(who, [i for i, other in enumerate(self.units) if tuple(other) == names])
            for place, name in enumerate(names, len(ports)):
                blank = np.full(len(who), np.nan, rows.dtype)
                column = columns.setdefault(f"unit.{name}" if name in index else name, blank)
                column[own] = rows[own, place]
        for name, values in fields.items():
            for entry in np.ndindex(values.shape[3:]):
                label = f"[{','.join(map(str, entry))}]" if entry else ""
                columns[f"state.{name}{label}"] = values[*at, *entry]
        return pd.DataFrame(columns)

    @property
    def _by_clone(self) -> NDArray[Any]:
        return self.activity if self.activity.ndim == 5 else self.activity[:, :, :, None]
