"""A controller at work as binary units, and what each update would have given had some differed.

A *moment* is one recorded update. Its *context* is a row with the whole state before it, and then
the inputs that it read.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from animatry.brains.controllers import AnyController
from animatry.brains.network import Network
from animatry.brains.private import private_fields
from animatry.budget import Cost
from animatry.engine import Task
from animatry.engine.episodes import Seed
from animatry.measures.interventions import network_update, replayed, without_chance_effects
from animatry.phi.recordings.binarise import on_thresholds
from animatry.phi.substrate import Units
from animatry.phi.tpms import Floats

_ROUNDING = 1e-12
_REPEATS, _DRAWS = 64, 32  # of a noisy brain: estimates, and updates from each state in each
_VALUES_AT_ONCE = 2**20
_AXIS_SAMPLES = 500


@dataclass(frozen=True, eq=False)
class _Unit:
    """A neuron or a private field, which is on when its level is above the `middle`.

    An update reads it from some columns of the context, and leaves it in some of the next state.
    """

    name: str
    read: list[int]
    written: list[int]
    axis: Floats
    middle: float = 0.0
    rounding: float = 0.0
    typical: Floats | None = None
    """Its values when off and when on, unless it never switches."""

    @classmethod
    def of(
        cls, name: str, read: Sequence[int], written: Sequence[int], after: Floats, margin: float
    ) -> "_Unit":
        values = after[:, written]
        axis = _main_axis(values)
        level = values @ axis
        on = level > on_thresholds([level], "median", margin)[0]
        if on.all() or not on.any():
            return cls(name, list(read), list(written), axis)
        low, high = level[~on].max(), level[on].min()
        # A mean may be no value that the unit can take, so the nearest recorded one stands for it.
        typical = [
            values[side][abs(level[side] - level[side].mean()).argmin()] for side in (~on, on)
        ]
        limits = (low + high) / 2, _ROUNDING * (high - low)
        return cls(name, list(read), list(written), axis, *limits, np.array(typical))

    def height(self, values: Floats) -> Floats:
        """How far above the middle each row of its values lies."""
        return np.asarray(values @ self.axis - self.middle)


def _main_axis(values: Floats) -> Floats:
    """The direction in which the entries of an array vary most."""
    if values.shape[1] == 1:
        return np.ones(1)
    some = values[np.random.default_rng(0).permutation(len(values))[:_AXIS_SAMPLES]]
    return np.asarray(np.linalg.svd(some - values.mean(axis=0), full_matrices=False)[2][0])


class Counterfactuals:
    """The units are the neurons, in their order, and then whatever else an update reads: a
    network's last inputs, or a brain's private fields.

    Attributes:
        before: (moments, units) which were on as each update began; for a sensor, as it read them.
        after: The same once it had ended.
        depths: How many moments of its trial each has behind it, itself included.
    """

    def __init__(
        self, task: Task, controller: AnyController, trials: list[Floats], margin: float, seed: Seed
    ) -> None:
        self._controller, self._seed = controller, seed
        inputs, neurons, links = controller.inputs, controller.neurons, controller.wiring
        self._update: Callable[[Floats, Floats], Floats]
        if isinstance(controller, Network):
            step, self._stepper = network_update(controller), None
            self._update = lambda states, stimuli: step(states[None], stimuli)[0]
            first, states = np.zeros(neurons), trials
            self._lagged = np.unique(links.source[links.delayed & (links.source < inputs)]).tolist()
            others = {f"{task.inputs[i]} (delayed)": range(i, i + 1) for i in self._lagged}
        else:
            stepper = controller.start()
            self._update, self._stepper = stepper.advance, stepper if stepper.noisy else None
            first, states = stepper.first, [replayed(controller.start(), t, inputs) for t in trials]
            self._lagged, others = [], private_fields(controller)

        after = np.concatenate(states)
        earlier = np.concatenate([np.vstack([first, trial[:-1]]) for trial in states])
        self._contexts, self._size = np.hstack([earlier, after[:, :inputs]]), len(first)
        if not np.isfinite(after).all():
            raise FloatingPointError("the controller's state is not always finite")
        # A primed network's first update follows another rule, so it is not traced.
        primed = isinstance(controller, Network) and controller.primed and links.delayed.any()
        self.depths = np.concatenate([np.arange(len(trial)) + 1 - primed for trial in trials])

        self._units = [
            _Unit.of(name, [n + self._size * (n < inputs)], [n], after, margin)
            for n, name in enumerate([*task.inputs, *task.outputs, *controller.unit_names])
        ]
        self._units += [_Unit.of(name, at, at, after, margin) for name, at in others.items()]
        self.labels = tuple(unit.name for unit in self._units)
        self.sensors = (*range(inputs), *range(neurons, neurons + len(self._lagged)))
        self.motors = tuple(range(inputs, inputs + controller.outputs))
        self.before = np.transpose([u.height(self._contexts[:, u.read]) > 0 for u in self._units])
        self.after = np.transpose([u.height(after[:, u.written]) > 0 for u in self._units])
        self._parents: dict[Units, tuple[Units, list[int]]] = {}

    def switching(self, units: Sequence[int]) -> Units:
        """Those that are sometimes on and sometimes off. The others are background."""
        return tuple(unit for unit in units if self._units[unit].typical is not None)

    def sources(self, targets: Units) -> Units:
        """The switching units that the wiring lets act on some others within one update."""
        if targets not in self._parents:
            parents = self._wired_to(targets)
            columns = [column for unit in parents for column in self._units[unit].read]
            self._parents[targets] = self.switching(parents), columns
        return self._parents[targets][0]

    def _wired_to(self, targets: Units) -> list[int]:
        one, every = self._controller, range(len(self._units))
        if max(targets, default=0) >= one.neurons:
            return [unit for unit in every if unit not in self.motors]
        source, target, _, delayed = one.wiring
        # Over several cycles, a delayed connection may read what an earlier cycle wrote.
        at_once = ~delayed | (isinstance(one, Network) and one.cycles > 1)
        fresh, count = np.isin(np.arange(one.neurons), targets), 0
        while count < (count := int(fresh.sum())):
            fresh[source[at_once & fresh[target]]] = True
        old = set(source[delayed & fresh[target]].tolist())
        found = np.flatnonzero(fresh[: one.inputs]).tolist() + sorted(old - {*range(one.inputs)})
        if not isinstance(one, Network):
            return [*found, *every[one.neurons :]]
        return found + [unit for unit, i in enumerate(self._lagged, one.neurons) if i in old]

    def settings(self, moment: int, targets: Units) -> Floats:
        """A moment's context with the sources all off, and with them all on.

        On the side where a source really was, it has its real value. So the table of chances holds
        the update that took place, and its outcome is never impossible.
        """
        both = np.tile(self._contexts[moment], (2, 1))
        for source in self.sources(targets):
            unit, other = self._units[source], int(not self.before[moment, source])
            assert unit.typical is not None
            both[other, unit.read] = unit.typical[other]
        return both

    def key(self, settings: Floats, targets: Units) -> tuple[Units, bytes]:
        """All on which a table depends. Every moment of a binary brain has the same."""
        return targets, settings[:, self._parents[targets][1]].tobytes()

    def cost(self, targets: Units) -> Cost:
        """Of a table."""
        rows, noisy = 2.0 ** len(self.sources(targets)), self._stepper is not None
        each = 2e-8 * self._size + 2e-9 * self._controller.connections
        seconds = 2e-4 + rows * each * (_REPEATS * _DRAWS if noisy else 1)
        return Cost(seconds, 48 * rows * len(targets) * (_REPEATS if noisy else 1))

    def table(self, settings: Floats, targets: Units) -> Floats:
        """(states of the sources, targets, 2) the chances of being off and of being on next.

        A level at the very middle is neither, so that rounding does not decide.
        """
        sources, units = self.sources(targets), [self._units[unit] for unit in targets]
        columns = [column for source in sources for column in self._units[source].read]
        bits = [bit for bit, source in enumerate(sources) for _ in self._units[source].read]
        draws, repeats = settings[:1].copy(), 1
        if self._stepper:  # Every state meets the same noise.
            draws, repeats = np.tile(draws, (_REPEATS * _DRAWS, 1)), _REPEATS
            rng = np.random.default_rng(self._seed)
            draws[:, : self._size] = self._stepper.reseeded(draws[:, : self._size], rng)

        def estimates(states: NDArray[np.int64]) -> Floats:
            rows = np.tile(draws, (len(states), 1, 1))
            on = states[:, None] >> np.array(bits, np.int64) & 1
            rows[:, :, columns] = settings[on, np.array(columns, np.intp)][:, None]
            flat = rows.reshape(-1, rows.shape[2])
            after = self._update(flat[:, : self._size], flat[:, self._size :])
            heights = [(unit.height(after[:, unit.written]), unit.rounding) for unit in units]
            sides = [side for height, r in heights for side in (height < -r, height > r)]
            counted = np.reshape(sides, (len(sides), len(states), repeats, -1))
            return np.asarray(counted.mean(axis=3).T)

        count, at_once = 1 << len(sources), max(1, _VALUES_AT_ONCE // draws.size)
        chunks = (np.arange(i, min(i + at_once, count)) for i in range(0, count, at_once))
        found = np.concatenate([estimates(states) for states in chunks], axis=1)
        chances = without_chance_effects(found) if self._stepper else found[0]
        return chances.reshape(count, len(targets), 2)
