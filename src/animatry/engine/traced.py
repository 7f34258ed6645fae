"""A task, with any brain that is not a network, traced into programs on lanes.

Rows from 0 up are the controller's slots. The task's rows are handed out downward from -1, so that
neither's number moves the other's.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains import Brain
from animatry.brains.clamps import Clamps
from animatry.brains.traced import Stores, TracedBrain
from animatry.engine.design import Design, Needs, Stages
from animatry.engine.digits import Digits
from animatry.engine.episodes import Episodes, sample
from animatry.engine.rows import Line, Rows
from animatry.engine.step import Step
from animatry.engine.task import Task
from animatry.lanes.checks import Checks
from animatry.lanes.program import Program
from animatry.lanes.state import DONE, NOISE_KEYS, STEP, THINK, Place, State, TaskError
from animatry.lanes.sums import Sums
from animatry.lanes.tails import Tails
from animatry.lanes.terms import Stage
from animatry.lanes.trace import Graph

_NOTHING = Program((), ())
_MOST_KNOWN = 32
Finished = tuple[Program, Any]


@dataclass(frozen=True)
class TracedTask:
    design: Design
    constants: NDArray[Any]
    lines: NDArray[np.int32]
    """(delay lines, 3), as `Line`."""
    digits: Digits
    start_rows: NDArray[np.int32]
    """The row that holds each number of `digits.rows`."""
    final_rows: NDArray[np.int32]
    """The rows that `digits.fields` reads, and then the faults' row if anything is checked."""
    checks: tuple[str, ...]
    """What each fault means, from 1 up."""
    slots: int
    """Of a traced brain."""

    @cached_property
    def delayed(self) -> int:
        """How many numbers the delay lines of one lane hold."""
        return sum(line.size * line.length for line in map(Line._make, self.lines.tolist()))

    @cached_property
    def needs(self) -> Needs:
        return Needs(self.design.rows + self.slots, self.delayed, self.design.genes or 0)


_KNOWN: dict[object, TracedTask] = {}
"""By what was traced. An `Evaluator` keeps its own by what it was asked, to skip tracing too."""


def trace(
    task: Task,
    episodes: Episodes,
    dtype: np.dtype[Any],
    brain: TracedBrain | None = None,
    carry: bool = True,
) -> TracedTask:
    """Run the step on lanes.

    One that is new is run twice, to see that it depends on nothing but the state, and is then given
    its tails. Those take most of the time, so the outcome is remembered.
    """
    tracing = _Tracing(task, episodes, dtype, brain)
    if (known := _KNOWN.get(key := (tracing.fingerprint, carry))) is not None:
        return known
    if _Tracing(task, episodes, dtype, brain).fingerprint != tracing.fingerprint:
        what = "`sense` and `act`" if brain is None else "`sense`, `act` and a brain's `step`"
        raise TaskError(
            f"{what} are compiled from one call, but a second gave other numbers. For "
            "noise use s.normal() or s.uniform(), and keep whatever changes in the state"
        )
    sense, think, act, begin = tracing.programs
    settle, digits = (_NOTHING, np.zeros(0)), Digits(dtype, episodes, tracing.unchanged)
    if carry and dtype == np.float32:
        (sense, think, act, settle), digits = tracing.with_tails()
    if len(_KNOWN) >= _MOST_KNOWN:
        _KNOWN.clear()
    traced = _KNOWN[key] = tracing.finish(Stages(sense, think, act, settle, begin), digits)
    return traced


def sample_trace(task: Task, dtype: np.dtype[Any], brain: Brain | None = None) -> TracedTask:
    """Of a few episodes, and of a random controller if there is a brain."""
    size = len(task.inputs), len(task.outputs)
    return trace(task, sample(task), dtype, TracedBrain.of(brain.random(*size)) if brain else None)


def uses_arrays(task: Task, episodes: Episodes) -> bool:
    """Whether `sense` or `act` handles any array, beyond taking the outputs apart."""
    tracing = _Tracing(task, episodes, np.dtype(float), None)
    arrays = {node for graph, _ in tracing.stages for node in graph.nodes if node.shape}
    return len(arrays) > 1 or task.bodies > 1


@dataclass
class _Tracing:
    """One pass through the user's code."""

    task: Task
    episodes: Episodes
    dtype: np.dtype[Any]
    brain: TracedBrain | None
    lines: list[Line] = field(default_factory=list)
    changed: set[str] = field(default_factory=set)
    tails: dict[str, Place] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rows = Rows(self.task, self.episodes, self.brain.slots if self.brain else 0)
        self.checks = Checks(self.rows.fault)
        self._step = Step(self.task, self.episodes, self._delay)
        self.stages = [self._stage(x) for x in (self._sense, self._think, self._act, self._begin)]

    @property
    def unchanged(self) -> frozenset[str]:
        """The arrays that no step assigns, which need not be read back."""
        return frozenset(self.episodes.shapes) - self.changed

    @cached_property
    def programs(self) -> list[Finished]:
        return [graph.finish(stores) for graph, stores in self.stages]

    @cached_property
    def fingerprint(self) -> tuple[Any, ...]:
        """All that a `TracedTask` is made from."""
        task, brain = self.task, self.brain
        return (
            *((program, constants.tobytes()) for program, constants in self.programs),
            *(self.dtype, self.episodes.form, self.unchanged, (*self.lines,)),
            (*self.checks.messages,),
            *(task.duration, len(task.inputs), len(task.outputs), task.bodies),
            brain and (brain.numbers, *brain.places.values()),
        )

    def _stage(self, run: Callable[[], None]) -> Stage:
        self._graph, self._stores = Graph(self.dtype), Stores()
        self._fields = self.rows.fields(self._graph)
        self._clamps: Clamps | None = None
        run()
        self._store_fault(self._graph.fault, self._graph.checks)
        if self._clamps:
            self._stores = self._clamps.throughout(self._stores)
        if self.brain and run == self._think:
            outputs = self._stores[self.brain.outputs.row]
            self._store_fault(1.0 * np.isnan(outputs).any(), ["the brain's output became NaN"])
        return self._graph, self._stores

    def _store_fault(self, fault: Any, messages: list[str]) -> None:
        self.checks.add(self._graph, self._stores, fault, messages, self._fields.get(DONE))

    def _store(self, changes: Mapping[str, Any]) -> None:
        self.changed |= changes.keys()
        for name, value in changes.items():
            place = self.rows.places[name]
            self._stores[place.row] = place.filled(self._graph, value)

    def _delay(self, value: Any, steps: int) -> Any:
        past = self.rows.take(np.shape(value))
        self._stores[self.rows.take(past.shape).row] = value
        # No episode could tell a longer line from one of its own length.
        self.lines.append(Line(past.row, past.size, min(steps, self.task.duration)))
        return np.where(self._fields[STEP] == 0, value, past.load(self._graph))

    def _sense(self) -> None:
        parts, changes = self._step.sense(self._fields)
        row = self.rows.inputs.row
        for part in parts:
            self._stores[row] = part
            row += np.size(part)
        self._store(changes)

    def _think(self) -> None:
        if not (brain := self.brain):
            return
        embodied, fields = brain.architecture.brain.embodied, self._fields

        def state(own: Mapping[str, Any]) -> State:
            if not embodied:
                first, second = (fields[key].astype(np.uint32) for key in NOISE_KEYS)
                clone = self._graph.load(self.rows.clone).astype(np.uint32)
                keys = first, second + (clone << 24) if self.task.bodies > 1 else second
                clock = {STEP: fields[STEP], **dict(zip(NOISE_KEYS, keys, strict=True))}
                return State({**own, **clock}, stream=THINK)
            if self.task.bodies > 1:
                raise TaskError("a script reads the whole task's state, so it cannot have clones")
            if taken := sorted(own.keys() & fields.keys()):
                raise TaskError(f"the task's state already has a field {taken[0]!r}")
            return self._step.state({**fields, **own}, THINK)

        stores, s, self._clamps = brain.step(self._graph, state, self.task)
        self._stores |= stores
        if embodied:
            self._store(self._step.changes(fields, s))

    def _act(self) -> None:
        place = self.rows.outputs
        outputs = self._graph.load(place.row, place.shape, apart=True)
        if self.brain:
            outputs = self.brain.architecture.stretched(outputs, self.task.output_range)
        self._store(self._step.act(self._fields, outputs))

    def _begin(self) -> None:
        if self.brain:
            self._stores |= self.brain.begin(self._graph)

    def with_tails(self) -> tuple[list[Finished], Digits]:
        """The programs of a step again, and `settle`, with rows for the tails of sums."""
        rows, episodes = self.rows, self.episodes
        numbers = {rows.places[n].row: n for n in episodes.fields if n not in episodes.flags}
        zeros = [rows.places[name].row for name in episodes.from_zero]
        own = {p.row: p for p in self.brain.places.values() if not p.flag} if self.brain else {}
        delayed = {line.past - line.size: line.past for line in self.lines}
        commands = range(rows.outputs.row, rows.outputs.row + rows.outputs.size)
        state = [*numbers, *own]
        sums = Sums(self.stages[:3], state, zeros, delayed, commands, episodes.tables.shape[1])
        plan = Tails(sums, numbers)

        tailed = [name for row, name in numbers.items() if row in plan.rows]
        self.tails = {name: rows.take(rows.places[name].shape) for name in tailed}
        tails = {rows.places[name].row: place.row for name, place in self.tails.items()}
        tails |= {row: rows.take_slots(own[row].size) for row in own if row in plan.rows}
        for line in [line for line in self.lines if line.past in plan.rows]:
            tails[line.past] = rows.take((line.size,)).row
            tails[line.past - line.size] = rows.take((line.size,)).row
            self.lines.append(line._replace(past=tails[line.past]))
        digits = Digits.of(sums, episodes, self.unchanged, numbers, tailed)
        return plan.programs(tails), digits

    def finish(self, finished: Stages, digits: Digits) -> TracedTask:
        rows, episodes = self.rows, self.episodes
        programs, values = zip(*finished, strict=True)
        with np.errstate(over="ignore"):
            constants = np.concatenate([np.asarray(x, float) for x in values]).astype(self.dtype)
        ports = rows.inputs.row, rows.outputs.row, rows.clone
        design = Design(
            Stages(*programs),
            Stages(*np.cumsum([0, *map(len, values[:-1])]).tolist()),
            rows=rows.taken + max(program.scratch for program in programs),
            tables=len(episodes.table_names),
            first_table=rows.first_table,
            lines=len(self.lines),
            done_row=rows.places[DONE].row if DONE in episodes.fields else 0,
            genes=self.brain.numbers if self.brain else None,
            clones=self.task.bodies,
            ports=(len(self.task.inputs), ports[0], len(self.task.outputs), *ports[1:]),
        )
        given = [*((name, rows.places[name]) for name in episodes.fields), *self.tails.items()]
        kept = [place for name, place in given if name not in self.unchanged]
        return TracedTask(
            design,
            constants,
            np.array(self.lines, np.int32).reshape(-1, len(Line._fields)),
            digits,
            _every_row([place for _, place in given]),
            _every_row(kept + [Place(rows.fault)] * bool(self.checks.messages)),
            tuple(self.checks.messages),
            rows.slots,
        )


def _every_row(places: list[Place]) -> NDArray[np.int32]:
    return np.concatenate([np.arange(p.row, p.row + p.size, dtype=np.int32) for p in places])
