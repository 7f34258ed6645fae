"""From the frames that a rollout wrote to a recording's state and activity."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains import Cohort
from animatry.brains.controllers import Pack
from animatry.engine.backends.rollout import Sizes, Workload
from animatry.engine.episodes import Episodes
from animatry.engine.traced import TracedTask
from animatry.lanes.state import STEP

_NUMBERS_IN_CACHE = 2**15


def recorded_rows(traced: TracedTask) -> NDArray[np.int32]:
    """The task's rows in a frame: those that are read back at the end, and then its tables."""
    tables = traced.design.first_table - np.arange(traced.design.tables, dtype=np.int32)
    return np.concatenate([traced.final_rows, tables])


def unpacked(
    workload: Workload, traced: TracedTask, episodes: Episodes, controllers: Pack
) -> tuple[dict[str, NDArray[Any]], NDArray[Any]]:
    """The state and the activity in a finished workload's frames."""
    frames, sizes = workload.frames, Sizes(*workload.sizes.tolist())
    lengths = workload.final[episodes.fields.index(STEP), ..., None]
    ended = lengths <= sizes.every * np.arange(sizes.frames)
    frames[ended] = np.nan
    activity = frames[..., sizes.recorded :].reshape(*frames.shape[:3], -1, sizes.neurons)
    for member, neurons in enumerate(controllers.neurons):
        activity[member, ..., neurons:] = np.nan

    state = {STEP: np.where(ended, np.nan, sizes.every * np.arange(sizes.frames))}
    if sizes.recorded:
        state = _fields(frames[..., : sizes.recorded], ended, traced, episodes)
    if traced.design.clones > 1:
        return state, activity
    activity = activity[:, :, :, 0]
    if isinstance(controllers, Cohort) and controllers.architecture.brain.embodied:
        state |= controllers.architecture.by_field(activity)
    return state, activity


def _fields(
    frames: NDArray[Any], ended: NDArray[np.bool_], traced: TracedTask, episodes: Episodes
) -> dict[str, NDArray[Any]]:
    by_row = _rows_first(frames).swapaxes(2, 3)  # with the episodes last, as in `start`
    rows, tables = np.split(by_row, [len(traced.final_rows)])
    values = traced.digits.fields(rows, episodes.start)
    values.swapaxes(2, 3)[:, ended] = np.nan
    named = episodes.unflagged().named(values, traced.digits.absent)
    named.update(zip(episodes.table_names, tables.astype(float), strict=True))
    shown = (n for n in named if not n.startswith("_") and n not in episodes.shared)
    return {name: named[name].swapaxes(1, 2) for name in shown}


def _rows_first(frames: NDArray[Any]) -> NDArray[Any]:
    """A copy with the last axis first, made in pieces so that each frame leaves memory once."""
    *others, rows = frames.shape
    flat, step = frames.reshape(-1, rows), max(1, _NUMBERS_IN_CACHE // rows)
    turned = np.empty(flat.shape[::-1], frames.dtype)
    for first in range(0, len(flat), step):
        turned[:, first : first + step] = flat[first : first + step].T
    return turned.reshape(rows, *others)
