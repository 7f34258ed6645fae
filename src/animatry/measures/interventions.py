"""What the neurons of a controller cause in each other, found by setting them to each state."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from animatry.brains import Phenotype
from animatry.brains.controllers import AnyController
from animatry.brains.network import Network
from animatry.brains.network.activations import LINEAR
from animatry.brains.stepper import Stepper
from animatry.engine.episodes import Seed
from animatry.phi.tpms import Floats, value_table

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
    active: NDArray[np.bool_ | np.integer],
    contexts: int = 200,
    held: Sequence[int] = (),
    seed: Seed = 0,
    sizes: Sequence[int] = (),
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
        sizes: How many levels each neuron has, if not two. `active` then has their levels, which
            rise or fall with activity, and the TPM is state-by-value.
    """
    stimuli = np.concatenate([trial[1:, : controller.inputs] for trial in trials])
    moments = np.linspace(0, len(stimuli) - 1, min(contexts, len(stimuli))).astype(int)
    own = np.concatenate([trial[:, part] for trial in trials])
    sizes = sizes or (2,) * len(part)
    means, sign, boundaries = _scale(own, active, max(sizes))
    settings = means[value_table(sizes), range(len(part))]

    def tpm(update: Update, before: Floats, stimuli: Floats) -> Floats:
        above = np.zeros((*settings.shape, len(boundaries)))
        at_once = max(1, _VALUES_AT_ONCE // (len(settings) * before.shape[1]))
        for first in range(0, len(before), at_once):
            states = np.tile(before[first : first + at_once], (len(settings), 1, 1))
            states[:, :, part] = settings[:, None]
            after = update(states, stimuli[first : first + at_once])
            above += ((sign * after[:, :, part])[..., None] > boundaries.T).sum(axis=1)
        times = above[..., 0] if max(sizes) == 2 else -np.diff(above, prepend=len(before), append=0)
        return times / len(before)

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
    return without_chance_effects(np.array(estimates), sizes)


def _scale(
    activity: Floats, active: NDArray[np.bool_ | np.integer], levels: int
) -> tuple[Floats, Floats, Floats]:
    """(levels, neurons) the mean activity at each level; each neuron's sign, by which its levels
    rise; and the signed boundaries between them, which are infinite past its last level."""
    at = [active == level for level in range(levels)]
    means = np.array([activity.sum(0, where=each) / np.maximum(each.sum(0), 1) for each in at])
    sign, boundaries = np.sign(means[1] - means[0]), []
    for level in range(1, levels):
        under = np.where(active < level, sign * activity, -np.inf).max(axis=0)
        over = np.where(active < level, np.inf, sign * activity).min(axis=0)
        # Balanced inputs can leave a neuron at the very middle, where rounding must not decide.
        boundaries.append((under + over) / 2 + _ROUNDING * (over - under))
    return means, sign, np.array(boundaries)


def without_chance_effects(estimates: Floats, sizes: Sequence[int] = ()) -> Floats:
    """The mean of (repeats, states, neurons) TPMs, or of state-by-value ones over units of these
    sizes, with no effect that noise could explain.

    Common noise makes a neuron that is not read have exactly no effect. But one that only chooses
    which way a fair coin counts would seem to have some, so it is averaged out.
    """
    repeats, states, neurons, *values = estimates.shape
    axes, each = sizes[::-1] or [2] * (states.bit_length() - 1), (neurons, math.prod(values))
    cubes = estimates.reshape(repeats, *axes, *each)
    tpm = cubes.mean(axis=0)
    for axis in range(len(axes)):
        effects = np.diff(cubes, axis=axis + 1).reshape(repeats, -1, *each)
        error = effects.std(axis=0, ddof=1) / np.sqrt(repeats)
        real = (abs(effects.mean(axis=0)) > _STANDARD_ERRORS * error).any(axis=(0, 2))[:, None]
        tpm = np.where(real, tpm, tpm.mean(axis=axis, keepdims=True))
    return np.asarray(tpm.reshape(estimates.shape[1:]))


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
