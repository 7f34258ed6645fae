"""What the neurons of a controller cause in each other, found by setting them to each state."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from animatry.brains import Phenotype
from animatry.brains.controllers import AnyController
from animatry.brains.network import Network
from animatry.brains.network.activations import LINEAR
from animatry.brains.stepper import Stepper
from animatry.engine.episodes import Seed
from animatry.phi.tpms import Floats, state_table

_ROUNDING = 1e-12
_REPEATS, _DRAWS = 64, 12_800  # of a noisy brain: estimates, and its updates from each state in all
_STANDARD_ERRORS = 5.0  # which noise passes about five times in a million
_VALUES_AT_ONCE = 2**22

Update = Callable[[Floats, Floats], Floats]
"""From (settings, contexts, size) states and each context's inputs to the states that follow."""


def interventional_tpm(
    controller: AnyController,
    part: Sequence[int],
    trials: list[Floats],
    active: NDArray[np.bool_],
    contexts: int = 200,
    held: Sequence[int] = (),
    seed: Seed = 0,
) -> Floats:
    """P(each neuron of `part` is on after one whole update | they were set to each state).

    A neuron is set on or off by giving it its mean activity at such times, and it is found to be
    on if it has passed the middle of the gap between the two kinds of sample.

    Args:
        trials: Each (steps, neurons), the recorded activity.
        active: (all steps, part) when each neuron was on, which may be when it was low.
        contexts: The inputs and the rest of the state are as at this many moments of the `trials`.
        held: Neurons that keep their recorded values throughout the update.
        seed: Of a brain's noise, which is the same for every state in a context.
    """
    stimuli = np.concatenate([trial[1:, : controller.inputs] for trial in trials])
    moments = np.linspace(0, len(stimuli) - 1, min(contexts, len(stimuli))).astype(int)
    own = np.concatenate([trial[:, part] for trial in trials])
    off, on = (own.mean(axis=0, where=side) for side in (~active, active))
    sign = np.sign(on - off)
    highest_off = np.where(active, -np.inf, sign * own).max(axis=0)
    lowest_on = np.where(active, sign * own, np.inf).min(axis=0)
    # Balanced inputs can leave a neuron at the very middle, where rounding must not decide.
    boundary = (highest_off + lowest_on) / 2 + _ROUNDING * (lowest_on - highest_off)
    settings = np.where(state_table(len(part)), on, off)

    def tpm(update: Update, before: Floats, stimuli: Floats) -> Floats:
        times_on = np.zeros(settings.shape)
        at_once = max(1, _VALUES_AT_ONCE // (len(settings) * before.shape[1]))
        for first in range(0, len(before), at_once):
            states = np.tile(before[first : first + at_once], (len(settings), 1, 1))
            states[:, :, part] = settings[:, None]
            after = update(states, stimuli[first : first + at_once])
            times_on += (sign * after[:, :, part] > boundary).sum(axis=1)
        return times_on / len(before)

    if isinstance(controller, Network):
        before = np.concatenate([trial[:-1] for trial in trials])[moments]
        return tpm(network_update(controller, held), before, stimuli[moments])
    before, stimuli = _whole_states(controller, trials, moments), stimuli[moments]
    stepper, update = controller.start(), _brain_update(controller, held)
    if not stepper.noisy:
        return tpm(update, before, stimuli)
    rng, rounds = np.random.default_rng(seed), max(1, _DRAWS // (_REPEATS * len(before)))
    before, stimuli = np.tile(before, (rounds, 1)), np.tile(stimuli, (rounds, 1))
    estimates = [tpm(update, stepper.reseeded(before, rng), stimuli) for _ in range(_REPEATS)]
    return without_chance_effects(np.array(estimates))


def without_chance_effects(estimates: Floats) -> Floats:
    """The mean of (repeats, states, neurons) TPMs, with no effect that noise could explain.

    Common noise makes a neuron that is not read have exactly no effect. But one that only chooses
    which way a fair coin counts would seem to have some, so it is averaged out.
    """
    repeats, states, neurons = estimates.shape
    cubes = estimates.reshape(repeats, *[2] * (states.bit_length() - 1), neurons)
    tpm = cubes.mean(axis=0)
    for axis in range(tpm.ndim - 1):
        effects = np.diff(cubes, axis=axis + 1).reshape(repeats, -1, neurons)
        error = effects.std(axis=0, ddof=1) / np.sqrt(repeats)
        real = (abs(effects.mean(axis=0)) > _STANDARD_ERRORS * error).any(axis=0)
        tpm = np.where(real, tpm, tpm.mean(axis=axis, keepdims=True))
    return np.asarray(tpm.reshape(-1, neurons))


def _rows(states: Floats, stimuli: Floats) -> tuple[Floats, Floats]:
    return states.reshape(-1, states.shape[2]), np.tile(stimuli, (len(states), 1))


def network_update(network: Network, held: Sequence[int] = ()) -> Update:
    is_held = np.isin(np.arange(network.neurons), held)
    step = _unrolled(network, is_held).start()

    def update(states: Floats, stimuli: Floats) -> Floats:
        values, inputs = _rows(states, stimuli)
        for _ in range(network.cycles):
            updated = step.run(np.hstack([values, inputs]))[:, network.neurons :]
            values = np.where(is_held, values, updated)
        return values.reshape(states.shape)

    return update


def _unrolled(network: Network, is_held: NDArray[np.bool_]) -> Network:
    """One update as a network without memory, whose first inputs are the previous values."""
    n, reads_previous = network.neurons, network.delayed | is_held[network.source]
    return Network(
        n + network.inputs,
        network.outputs,
        np.concatenate([np.full(n, LINEAR), network.activation]),
        np.concatenate([np.zeros(n), network.bias]),
        network.source + n * ~reads_previous,
        network.target + n,
        network.weight,
        np.zeros_like(network.delayed),
    )


def _brain_update(brain: Phenotype, held: Sequence[int]) -> Update:
    """A held unit needs a clamp only if another unit reads its new value."""
    links, first_unit = brain.wiring, brain.inputs + brain.outputs
    read_at_once = links.source[~links.delayed & (links.target >= first_unit)]
    units = [n for n in np.intersect1d(held, read_at_once).astype(int).tolist() if n >= first_unit]
    is_held, free = np.isin(np.arange(brain.inputs), held), brain.start()

    def update(states: Floats, stimuli: Floats) -> Floats:
        stimuli = np.where(is_held, states[0, :, : brain.inputs], stimuli)
        if not units:
            return free.advance(*_rows(states, stimuli)).reshape(states.shape)
        after = np.empty_like(states)
        clamps, clamp_of = np.unique(states[0][:, units], axis=0, return_inverse=True)
        for number, values in enumerate(clamps):
            stepper = brain.clamp(dict(zip(units, values, strict=True))).start()
            alike = clamp_of.ravel() == number
            following = stepper.advance(*_rows(states[:, alike], stimuli[alike]))
            after[:, alike] = following.reshape(len(states), -1, states.shape[2])
        return after

    return update


def _whole_states(brain: Phenotype, trials: list[Floats], moments: NDArray[np.intp]) -> Floats:
    """A recording holds only the neurons, so the other fields are found by replaying its inputs."""
    found, first = [], 0
    for trial in trials:
        wanted = moments[(moments >= first) & (moments < first + len(trial) - 1)] - first
        first += len(trial) - 1
        if len(wanted):
            found.append(replayed(brain.start(), trial[: wanted[-1] + 1], brain.inputs)[wanted])
    return np.concatenate(found)


def replayed(stepper: Stepper, trial: Floats, inputs: int) -> Floats:
    """The whole state after each step of a recorded trial."""
    states, neurons = stepper.states(trial[:, :inputs]), trial.shape[1]
    if stepper.other_fields and not np.allclose(states[:, :neurons], trial, 1e-9, 1e-12, True):
        # The noise was another, so the other fields must follow the units that were recorded.
        for step in range(1, len(trial)):
            states[step - 1, :neurons] = trial[step - 1]
            states[step] = stepper.advance(states[step - 1 : step], trial[None, step, :inputs])[0]
    states[:, :neurons] = trial
    return states
