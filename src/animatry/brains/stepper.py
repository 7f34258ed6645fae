"""One controller of a brain run by itself, in float64, on inputs that the caller supplies."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains.genotypes import Genotypes
from animatry.brains.network.writes import FIRST_NEURON
from animatry.brains.stepping import Stepping
from animatry.brains.traced import TracedBrain, numbers_of
from animatry.lanes.cache import kernel, rebind
from animatry.lanes.checks import Checks
from animatry.lanes.program import Program
from animatry.lanes.state import NOISE_KEYS, STEP, THINK, State, TaskError, drew_noise, noise_keys
from animatry.lanes.trace import Graph
from animatry.lanes.vector import Instructions

Floats = NDArray[np.float64]
_FLOAT64 = np.dtype(np.float64)
CLOCK = (STEP, *NOISE_KEYS)
"""They follow the brain's own fields in its state, and are followed by the row of its faults."""


def first_clock(seed: int) -> Floats:
    """The values of `CLOCK` before any step."""
    return np.array([0.0, *noise_keys(np.random.default_rng(seed), len(NOISE_KEYS))])


class Alone:
    """A brain's programs for when it has no task."""

    def __init__(self, brain: TracedBrain) -> None:
        self.brain, self.size = brain, brain.slots + len(CLOCK) + 1 - FIRST_NEURON
        self.checks = Checks(self.size)
        first, self.graph = Graph(_FLOAT64), Graph(_FLOAT64)
        begin = first.finish(self._checked(first, brain.begin(first)))
        clock = {name: self.graph.load(row) for row, name in enumerate(CLOCK, brain.slots)}

        def state(fields: Mapping[str, Any]) -> State:
            return State({**fields, **clock}, stream=THINK)

        stores, s, self.clamps = brain.step(self.graph, state)
        self.noisy = drew_noise(s)
        self.stores = self._checked(self.graph, stores | {brain.slots: clock[STEP] + 1})
        if self.clamps:
            self.stores = self.clamps.throughout(self.stores)
        step = self.graph.finish(self.stores)
        self.programs = begin[0], step[0]
        self.constants = tuple(np.array(x[1], float) for x in (begin, step))

    def _checked(self, graph: Graph, stores: dict[int, Any]) -> dict[int, Any]:
        self.checks.add(graph, stores, graph.fault, graph.checks)
        return stores


alone = lru_cache(maxsize=64)(Alone)

# Bound by `_compiled`.
begin: Any = None
step: Any = None
pointer: Any = None


def _run(
    constants: Any, genes: Any, scratch: Any, before: Any, stimuli: Any, after: Any, table: Any
) -> None:
    """Fill `after` with the states that follow each row of `before`. Without those rows, go on from
    the state in `table`; and without any stimuli either, begin that state."""
    rows, numbers, spare = pointer(table), pointer(genes), pointer(scratch)
    if stimuli.shape[1] == 0:
        begin(rows, pointer(constants[0]), numbers, numbers, spare)
    for i in range(len(stimuli)):
        for k in range(before.shape[1]):
            table[FIRST_NEURON + k] = before[i, k]
        for k in range(stimuli.shape[1]):
            table[FIRST_NEURON + k] = stimuli[i, k]
        step(rows, pointer(constants[1]), numbers, numbers, spare)
        for k in range(after.shape[1]):
            after[i, k] = table[FIRST_NEURON + k]


@lru_cache(maxsize=64)
def _compiled(programs: tuple[Program, Program]) -> Any:
    instructions = Instructions(_FLOAT64, 1)
    bound = dict(zip(("begin", "step"), map(instructions.program, programs), strict=True))
    return kernel(rebind(_run, repr(programs), pointer=instructions.pointer, **bound))


class Stepper(Stepping):
    """A controller and its state.

    A whole state is a row of numbers: the neurons, the other fields, the step and the noise's key.
    """

    def __init__(self, one: Genotypes, seed: int = 0) -> None:
        super().__init__(one.inputs, one.outputs)
        self._form, self._alone = one.architecture, alone(TracedBrain.of(one))
        self._kernel = _compiled(self._alone.programs)
        self._genes = numbers_of(one, _FLOAT64)[0]
        self._scratch = np.zeros(max(program.scratch for program in self._alone.programs))
        self._table = np.zeros(FIRST_NEURON + self._alone.size)
        self._table[-1 - len(CLOCK) : -1] = first_clock(seed)
        self._call(self._table, np.empty((0, 0)), 0)
        self._require_sound(self._table[-1:])
        self.first = self._table[FIRST_NEURON:].copy()
        """The whole state before any step."""

    @property
    def noisy(self) -> bool:
        return self._alone.noisy

    @property
    def other_fields(self) -> int:
        """How many numbers it keeps besides its neurons."""
        return self._alone.brain.slots - FIRST_NEURON - self._form.neurons

    def reseeded(self, states: Floats, rng: np.random.Generator) -> Floats:
        """Some whole states, each with fresh noise of its own."""
        fresh, keys = states.copy(), len(NOISE_KEYS)
        fresh[:, -1 - keys : -1] = noise_keys(rng, (len(states), keys))
        return fresh

    def run(self, inputs: ArrayLike) -> Floats:
        return self._steps(inputs, self._form.neurons)

    def states(self, inputs: ArrayLike) -> Floats:
        """As `run`, but the whole state after each step."""
        return self._steps(inputs, self._alone.size)

    def advance(self, states: ArrayLike, inputs: ArrayLike) -> Floats:
        """The whole state that follows each of some, given its inputs. Its own state is kept."""
        before, stimuli = np.array(states, float, order="C"), self._stimuli(inputs)
        if before.shape != (wanted := (len(stimuli), self._alone.size)):
            raise ValueError(f"states must have shape {wanted}, not {before.shape}")
        after = self._call(self._table.copy(), stimuli, self._alone.size, before)
        self._require_sound(after[:, -1])
        return after

    def _steps(self, inputs: ArrayLike, columns: int) -> Floats:
        after = self._call(self._table, self._stimuli(inputs), columns)
        self._require_sound(self._table[-1:])
        return after

    def _call(
        self, table: Floats, stimuli: Floats, columns: int, before: Floats | None = None
    ) -> Floats:
        after = np.empty((len(stimuli), columns))
        before = np.empty((0, 0)) if before is None else before
        self._kernel(
            self._alone.constants, self._genes, self._scratch, before, stimuli, after, table
        )
        return after

    def _require_sound(self, faults: Floats) -> None:
        if faults.any():
            raise TaskError(self._alone.checks.messages[int(faults[faults != 0][0]) - 1])
