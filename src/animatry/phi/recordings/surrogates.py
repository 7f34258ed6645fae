"""Surrogates of a counted recording, of any kind."""

from dataclasses import replace

import numpy as np

from animatry.phi.recordings.binarise import rows_of
from animatry.phi.recordings.estimate import encode
from animatry.phi.recordings.transitions import Estimate, Seed, shifted, with_transitions
from animatry.signals import surrogates
from animatry.signals.arrays import Floats


def surrogate(recording: Estimate, seed: Seed = 0, kind: surrogates.Kind = "shift") -> Estimate:
    """The same recording with the relation between its channels destroyed.

    Args:
        kind: "shift" rotates each channel's transitions, "trials" shuffles each channel's trials,
            and "phase" gives each channel random phases before it is split. Or a function of the
            trials, as (samples, channels) arrays, and a random generator, that returns new ones.
    """
    surrogates.check(kind)
    if kind == "shift":
        return shifted(recording, seed)
    if not recording.samples:
        raise ValueError("a surrogate keeps no samples, so it can only be shifted again")
    if not recording.varying.any():
        return replace(recording, samples=())
    trial, moved = recording.trial_of_sample, np.flatnonzero(recording.varying)
    trials = np.split(np.transpose(recording.samples), np.flatnonzero(np.diff(trial)) + 1)
    # New phases take a trial for a loop. Without its mirror image, the step from its end to its
    # start would be spread all over it, and a smooth channel would switch too often.
    given = [np.concatenate([own, own[::-1]]) for own in trials] if kind == "phase" else trials
    made = surrogates.make(given, kind, np.random.default_rng(seed), moved[:, None])
    made = [new[: len(old)] for new, old in zip(made, trials, strict=True)]
    columns = [np.concatenate([each[:, c] for each in made]) for c in range(len(recording.labels))]
    cutoffs = recording.thresholds.copy()
    for channel in moved if kind == "phase" else ():
        row = rows_of(cutoffs)[channel]  # A view.
        above = [int(np.count_nonzero(recording.samples[channel] > cutoff)) for cutoff in row]
        row[:] = [_exceeded_by(samples, columns[channel]) for samples in above]
    transitions, *_ = encode(columns, cutoffs, trial, recording.lag)
    return with_transitions(recording, transitions)


def canonical_surrogate(recording: Estimate, seed: Seed, kind: surrogates.Kind) -> Estimate:
    """A surrogate of `recording.canonical`. A user's function still gets every channel."""
    canonical = recording.canonical
    if kind == "shift":
        return shifted(canonical, seed)
    transitions = recording.renumbered(surrogate(recording, seed, kind).transitions)
    return with_transitions(canonical, transitions)


def _exceeded_by(samples: int, values: Floats) -> float:
    """New phases make a skewed signal normal, but it should be on for as long as it was."""
    present = values[~np.isnan(values)]
    return float(-np.partition(-present, samples)[samples]) if samples < len(present) else -np.inf
