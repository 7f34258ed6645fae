"""Between Gymnasium's spaces and a controller's inputs and outputs. This needs the `gym` extra."""

import math
from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple
from numpy.typing import NDArray

Floats = NDArray[np.float64]
_NO_BOUND = 1e30  # environments write a float's largest value to mean that there is none
_FARTHEST = 1e6  # how far an action goes towards a side with no bound


class Coding(NamedTuple):
    """How a space meets `size` neurons."""

    size: int
    convert: Callable[[Any], Any]


def inputs_for(space: Space[Any]) -> Coding:
    """From an observation to inputs. Numbers stay as they are, and choices are one-hot."""
    if isinstance(space, Box | MultiBinary):
        return Coding(math.prod(space.shape), lambda seen: np.asarray(seen, float).ravel())
    if isinstance(space, Discrete | MultiDiscrete):
        firsts, edges = _choices(space)

        def one_hot(seen: Any) -> Floats:
            inputs, values = np.zeros(edges[-1]), np.ravel(seen).tolist()
            for value, first, (begin, end) in zip(values, firsts, pairwise(edges), strict=True):
                if not 0 <= value - first < end - begin:
                    raise ValueError(f"the observation {seen} is not in {space}")
                inputs[begin + int(value) - first] = 1.0
            return inputs

        return Coding(edges[-1], one_hot)
    parts = {key: inputs_for(part) for key, part in _parts(space).items()}
    return Coding(
        sum(part.size for part in parts.values()),
        lambda seen: np.concatenate([part.convert(seen[key]) for key, part in parts.items()]),
    )


def outputs_for(space: Space[Any]) -> Coding:
    """From outputs, which run from −1 to 1, to an action that lies in the space."""
    if isinstance(space, Box):
        return Coding(math.prod(space.shape), _within(space))
    if isinstance(space, MultiBinary):
        return Coding(
            math.prod(space.shape), lambda y: (y > 0).astype(space.dtype).reshape(space.shape)
        )
    if isinstance(space, Discrete | MultiDiscrete):
        firsts, edges = _choices(space)
        groups = list(zip(firsts, pairwise(edges), strict=True))

        def greatest(outputs: Floats) -> Any:
            chosen = [first + int(outputs[a:b].argmax()) for first, (a, b) in groups]
            return np.array(chosen, space.dtype).reshape(space.shape or ())[()]

        return Coding(edges[-1], greatest)
    parts = {key: outputs_for(part) for key, part in _parts(space).items()}
    edges = [0, *accumulate(part.size for part in parts.values())]

    def assembled(outputs: Floats) -> Any:
        pieces = zip(parts.items(), pairwise(edges), strict=True)
        action = {key: part.convert(outputs[a:b]) for (key, part), (a, b) in pieces}
        return action if isinstance(space, Dict) else tuple(action.values())

    return Coding(edges[-1], assembled)


def _choices(space: "Discrete[Any] | MultiDiscrete") -> tuple[list[int], list[int]]:
    """Each choice's first value, and where its neurons begin. Small integer types would wrap."""
    counts = space.n if isinstance(space, Discrete) else space.nvec
    return np.ravel(space.start).tolist(), [0, *accumulate(np.ravel(counts).tolist())]


def _parts(space: Space[Any]) -> dict[Any, Space[Any]]:
    if isinstance(space, Dict):
        return dict(space.spaces)
    if isinstance(space, Tuple):
        return dict(enumerate(space.spaces))
    raise ValueError(
        f"the space {space} does not fit a fixed number of neurons. Those that do are Box, "
        "Discrete, MultiDiscrete and MultiBinary, and any Tuple or Dict of them"
    )


def _within(box: Any) -> Callable[[Floats], Any]:
    """Outputs span each pair of bounds evenly, and stretch towards a side that has none."""
    whole = box.dtype.kind != "f"
    bounds = list(zip(box.low.ravel().tolist(), box.high.ravel().tolist(), strict=True))
    low, high = np.array(bounds, float).reshape(-1, 2).T
    open_low = ~np.ravel(box.bounded_below) | (low < -_NO_BOUND)
    open_high = ~np.ravel(box.bounded_above) | (high > _NO_BOUND)
    stretched = open_low | open_high
    stretches = stretched.any()

    origin = np.where(open_low, np.where(open_high, 0.0, high), low)
    largest = np.inf if whole else float(np.finfo(box.dtype).max)
    low = np.where(open_low, np.maximum(origin - _FARTHEST, low.clip(-largest, None)), low)
    high = np.where(open_high, np.minimum(origin + _FARTHEST, high.clip(None, largest)), high)
    # One more, which is floored away, gives each whole number an equal share.
    width = np.where(stretched, low, high) - low + whole

    def action(outputs: Floats) -> Any:
        y = outputs.clip(-1.0, 1.0)
        values = low + (y + 1) / 2 * width
        if stretches:
            far = origin + _stretch(y, open_low, open_high)
            values = np.where(stretched, far.round() if whole else far, values)
        values = values.clip(low, high)
        if whole:  # in Python's integers, since a float cannot hold a 64-bit bound
            pairs = zip(values.tolist(), bounds, strict=True)
            values = [min(max(math.floor(value), a), b) for value, (a, b) in pairs]
        return np.array(values, box.dtype).reshape(box.shape)

    return action


def _stretch(y: Floats, down: NDArray[np.bool_], up: NDArray[np.bool_]) -> Floats:
    """From −1 to 1 onto the whole line, or onto the half of it that goes up or down from 0."""
    with np.errstate(divide="ignore"):
        return np.select([down & up, up], [y / (1 - abs(y)), (1 + y) / (1 - y)], (y - 1) / (1 + y))
