"""An episode as frames: all that is needed to show it, without the task."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.engine import deltas
from animatry.engine.episodes import Episodes
from animatry.engine.evaluation import Controllers, Evaluator
from animatry.engine.picture import Grid, Mark, Picture, line
from animatry.engine.task import Task
from animatry.lanes.state import STEP, State, TaskError

_MOST_VALUES = 2**24  # of the state, in all frames together
_FEWEST_FRAMES = 8
_DTYPES = {"points": np.float32, "size": np.float32, "visible": np.bool_, "levels": np.uint8}


@dataclass(frozen=True)
class Film:
    """One controller's episode as frames, which can be shown without the code of its task.

    `results.replays()` holds the films of a run. In `animatry.report`, `draw_frame` and
    `time_lapse` draw a film, and `save_gif` animates it.
    """

    steps: NDArray[Any]
    """The step of each frame."""
    activity: NDArray[Any]
    """(frames, neurons): inputs, outputs and then units, of the first clone if there are any."""
    inputs: list[str]
    """The names of the task's inputs."""
    outputs: list[str]
    """The names of its outputs."""
    scores: dict[str, float]
    """Of this one episode."""
    picture: Picture | None
    """Each array of its marks has every frame, though one that is still takes the room of one."""

    def every(self, stride: int) -> "Film":
        """With one frame in every so many."""
        picture = self.picture and _with_arrays(self.picture, lambda frames: frames[::stride])
        steps, activity = self.steps[::stride], self.activity[::stride]
        return replace(self, steps=steps, activity=activity, picture=picture)

    def to_arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        arrays = {"steps": self.steps, "activity": self.activity}
        about: dict[str, Any] = {n: getattr(self, n) for n in ("inputs", "outputs", "scores")}
        if self.picture:
            marks = []
            for i, mark in enumerate(self.picture.marks):
                own = {name: deltas.once_if_still(getattr(mark, name)) for name in mark.ARRAYS}
                packed = {name: deltas.pack(frames) for name, frames in own.items()}
                arrays[f"mark{i}"] = np.frombuffer(b"".join(packed.values()), np.uint8)
                marks.append(vars(mark) | {n: [own[n].shape, len(packed[n])] for n in own})
            about["picture"] = vars(self.picture) | {"marks": marks}
        arrays["about"] = np.array(json.dumps(about))
        return {prefix + name: array for name, array in arrays.items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> "Film":
        about, steps = json.loads(str(arrays[prefix + "about"])), arrays[prefix + "steps"]
        if picture := about.pop("picture", None):
            stored = enumerate(picture["marks"])
            marks = [_restored(mark, arrays[f"{prefix}mark{i}"]) for i, mark in stored]
            picture = _filled(Picture(**picture | {"marks": marks}), len(steps))
        return cls(steps, arrays[prefix + "activity"], picture=picture, **about)


def film(
    evaluator: Evaluator, controller: Controllers, episode: Episodes, frames: int = 300
) -> Film:
    """One episode in at most `frames` frames, from the kernel that scores it.

    A very large state, such as a changing map of 512 × 512 cells, gets fewer.
    """
    task = evaluator.task
    frames = min(frames, max(_FEWEST_FRAMES, _MOST_VALUES // len(episode.start)))
    length, every = task.duration, 0
    while every != (every := -(-length // frames)):  # again, more finely, if it ended early
        recording = evaluator.record(controller, episode, every)
        shown = int(np.count_nonzero(~np.isnan(recording.state[STEP][0, 0])))
        length = min(length, max(1, shown) * every)
    state = {name: np.array(x[0, 0, :shown], float) for name, x in recording.state.items()}
    flags = {name: state[name] != 0 for name in episode.flags & state.keys()}
    picture = picture_of(task, State({**state, **flags, **episode.shared}), shown)
    scores = {name: float(values[0, 0]) for name, values in recording.scores.items()}
    activity = recording.activity[0, 0, :shown]
    activity = np.array(activity[:, 0] if activity.ndim > 2 else activity)
    names = list(task.inputs), list(task.outputs)
    return Film(state[STEP].astype(int), activity, *names, scores, picture)


def picture_of(task: Task, s: State, frames: int) -> Picture | None:
    """The task's picture of a state with so many frames, checked."""
    if (picture := task.picture(s)) is None:
        return None
    if not isinstance(picture, Picture):
        raise TaskError("it must return a Picture of its marks", task.picture)
    for place, mark in enumerate(picture.marks):
        if strays := {len(getattr(mark, name)) for name in mark.ARRAYS} - {1, frames}:
            raise TaskError(
                f"mark {place} has an array whose first axis is read as {strays.pop()} frames, but "
                f"there are {frames}. Items that stay still go in `discs`, `squares` or "
                "`segments`, and a grid is (along x, along y) or (frames, along x, along y)",
                task.picture,
            )
    return _filled(picture, frames)


def _filled(picture: Picture, frames: int) -> Picture:
    def filled(array: NDArray[Any]) -> NDArray[Any]:
        return np.broadcast_to(deltas.once_if_still(array), (frames, *array.shape[1:]))

    return _with_arrays(picture, filled) if frames else picture


def _with_arrays(picture: Picture, change: Callable[[NDArray[Any]], Any]) -> Picture:
    marks = [replace(m, **{n: change(getattr(m, n)) for n in m.ARRAYS}) for m in picture.marks]
    return replace(picture, marks=marks)


def _restored(about: dict[str, Any], stored: NDArray[Any]) -> Mark | Grid:
    if "colour" in about:  # one thing, with its points as (corners, 2, frames)
        one = line(*stored, width=abs(about["size"]), colour=about["colour"], label=about["label"])
        return replace(one, kind=about["kind"])
    kind, first = Grid if "levels" in about else Mark, 0
    for name in kind.ARRAYS:
        shape, length = about[name]
        about[name] = deltas.unpack(stored[first : first + length].tobytes(), shape, _DTYPES[name])
        first += length
    return kind(**about)
