"""How the rows of one signal are moved against those of the others, to make a baseline.

Rows move whole. Moving samples would leave a row that joins a trial's end to its start. In a smooth
signal that one jump outweighs all the true innovations, and unrelated signals would beat their
baseline.
"""

from collections.abc import Iterable

import numpy as np

from animatry.information.rows import Rows, Trials
from animatry.signals import surrogates

_ENOUGH_TRIALS = 6  # With fewer, too many of 19 shuffles leave every trial in its place.


class Immovable(ValueError):
    """The trials are too few to shuffle, or too short to shift."""


def usual_kind(rows: Rows) -> surrogates.Kind:
    """Shuffling is exact for trials of any length, and a shift only for those that are long."""
    if len(rows.terms[0].trials) < _ENOUGH_TRIALS:
        return "shift"
    company = np.bincount(np.concatenate([np.flatnonzero(kept) for kept in rows.kept()]))
    return "trials" if 2 * company[company >= _ENOUGH_TRIALS].sum() >= len(rows) else "shift"


def moved(
    trials: Trials,
    kind: surrogates.Kind,
    rng: np.random.Generator,
    parts: Iterable[Iterable[int]] | None = None,
) -> Trials:
    """`surrogates.make` of a built-in kind, for trials that hold rows or their numbers."""
    try:
        return surrogates.make(trials, kind, rng, parts)
    except ValueError as fault:
        raise Immovable(*fault.args) from None
