"""The neurons of a controller that never change, or do nothing but settle."""

import numpy as np

from animatry.brains.controllers import AnyController
from animatry.phi.recordings.binarise import on_thresholds
from animatry.phi.recordings.settling import only_settles
from animatry.phi.tpms import Floats

_LONG_RUN = 10_000
_ROUNDING = 1e-12


def constant_neurons(trials: list[Floats], thresholds: Floats) -> list[int]:
    """The neurons that never cross their thresholds, in trials of (steps, neurons) activity."""
    above = np.concatenate(trials) > thresholds
    return [int(neuron) for neuron in np.flatnonzero(above.all(axis=0) | ~above.any(axis=0))]


def still_neurons(
    network: AnyController, trials: list[Floats], thresholds: Floats, margin: float
) -> list[int]:
    """The neurons that never change, or only settle, in trials of (steps, neurons) activity.

    A trial can end before a transient does. So a neuron that owes nothing to changes in the inputs
    must also be switching late in a long run with the inputs frozen.
    """
    still = np.zeros(len(thresholds), np.bool_)
    still[constant_neurons(trials, thresholds)] = True
    for neuron in np.flatnonzero(~still):
        still[neuron] = only_settles((trial[:, neuron] for trial in trials), thresholds[neuron])

    reach, undriven = max(margin, _ROUNDING), ~still
    for trial in trials:
        if undriven.any():
            undriven &= (abs(_frozen(network, trial, len(trial)) - trial) <= reach).all(axis=0)
    if undriven.any():
        late = [_frozen(network, trial, _LONG_RUN)[_LONG_RUN // 2 :, undriven] for trial in trials]
        cutoffs = on_thresholds(list(np.concatenate(late).T), "median", reach)
        still[undriven] = [
            only_settles((run[:, column] for run in late), cutoff)
            for column, cutoff in enumerate(cutoffs)
        ]
    return [int(neuron) for neuron in np.flatnonzero(still)]


def _frozen(network: AnyController, trial: Floats, steps: int) -> Floats:
    """The activity that there would be if the inputs kept their first values."""
    return np.asarray(network.start().run(np.tile(trial[0, : network.inputs], (steps, 1))))
