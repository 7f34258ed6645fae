"""Whether a unit goes on switching, or only settles.

A split at the median has no scale, so it makes on and off out of the faintest transient. A TPM of
such a unit describes states that it never comes back to, and can have any Φ.
"""

from collections import deque
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from animatry.phi.tpms import Floats

_OPENING = 20  # The first twentieth of a trial is its opening, so a shorter trial has none.
_STRAYS = 4


def only_settles(trials: Iterable[Floats], threshold: float) -> bool:
    """Whether a unit keeps to one side once each trial's opening is over, but for stray samples.

    Args:
        trials: The unit's values in each trial, with NaN where one is missing.
        threshold: It is on above this.
    """
    away = judged = 0
    for trial in trials:
        values = trial[~missing] if (missing := np.isnan(trial)).any() else trial
        on = values > threshold
        if len(values) >= _OPENING:
            judged += len(values)
            on = on[_end_of_opening(values, on) :]
        away += min(times_on := int(np.count_nonzero(on)), len(on) - times_on)
        if away > _STRAYS:
            return False
    return judged > 0 and away <= judged // _OPENING


def drifts(trials: Iterable[Floats], threshold: float) -> bool:
    """Whether a channel keeps moving, though too slowly for any one trial to show it.

    Trials that are cut from a slow signal each cross the threshold once at most, as a transient
    does. But some cross it upwards and some downwards, and they end about as far from it as they
    began. The arguments are those of `only_settles`.
    """
    present = (trial[~np.isnan(trial)] for trial in trials)
    marks = [values[[0, len(values) // _OPENING, -1]] for values in present if len(values)]
    first, early, last = np.reshape(marks, (-1, 3)).T
    was_on, is_on = early > threshold, last > threshold
    if not ((is_on & ~was_on).any() and (was_on & ~is_on).any()):
        return False
    return bool(abs(last - threshold).mean() >= abs(first - threshold).mean() / 2)


def _end_of_opening(values: Floats, on: NDArray[np.bool_]) -> int:
    """The start of the first swing, past the first twentieth, that is not dying away.

    A swing is a stretch on one side of the threshold. It is dying away if it stays nearer to the
    final value than the last three did, at a pace that would halve the distance within the trial.
    """

    def reach(start: int, end: int) -> float:
        return float(abs(values[start:end] / 2 - values[-1] / 2).max())

    off = ~on

    def end_of_swing(start: int) -> int:
        return start + (int((off if on[start] else on)[start:].argmax()) or len(on))

    before = len(values) // _OPENING
    start = end_of_swing(before)
    earlier = deque([reach(0, start)], maxlen=3)
    while start < len(values):
        end = end_of_swing(start)
        if (own := reach(start, end)) >= max(earlier) * 0.5 ** ((start - before) / len(values)):
            return start
        earlier.append(own)
        before, start = start, end
    return len(values)
