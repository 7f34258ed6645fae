"""The causes of an action, traced back through time (Juel et al. 2019)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Cost
from animatry.phi._actual import links, plots
from animatry.phi._actual.links import Link
from animatry.phi._actual.pace import PacedEffort
from animatry.phi._actual.transition import Partitions, transition
from animatry.phi._subsets import Floats, Ints
from animatry.phi.naming import bit_string, by_name, given_names, units_named
from animatry.phi.substrate import Units, checked_state, members, offsets, omissions
from animatry.result import Result, aligned, frame, number
from animatry.signals.arrays import real_array, whole
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_ADVICE = "Trace fewer steps with depth= (--depth)"
_SHIFT = (
    "Each row of the states must follow from the sensors and hidden units of the row before it. "
    "If a row holds a reading beside the response to it, move the response one row later"
)


@dataclass(frozen=True, eq=False)
class ChainStep:
    """The causes of `targets`, one step before them.

    `shares` divides their Σα among the network's units, equally within each purview. `shapley`
    divides it by what each unit adds.
    """

    targets: Units
    shares: Floats
    shapley: Floats
    _sources: Units
    _links: tuple[Floats, Ints]

    @cached_property
    def causes(self) -> tuple[Link, ...]:
        """The links from sets of the targets back to their causes."""
        return links.listed(*self._links, self.targets, self._sources)


class HiddenRatio(NamedTuple):
    """The part of the shares that is not the sensors', or NaN if there are no links."""

    direct: float
    chain: float
    direct_shapley: float
    chain_shapley: float


@dataclass(frozen=True, eq=False, repr=False)
class CausalChain(Result):
    """The causes of an action, the causes of those, and so on.

    Attributes:
        steps: From the direct causes backward.
        states: (steps + 1, units) the action's state, and then the earlier one of each step. It
            is −1 for a unit that has no state there.
        averaged_out: The connections that the TPM has and `cm` lacks.
    """

    measure: ClassVar[str] = "causal_chain"
    labels: tuple[str, ...]
    sensors: Units
    motors: Units
    steps: tuple[ChainStep, ...]
    states: Ints
    averaged_out: tuple[tuple[int, int], ...] = ()

    @property
    def shares(self) -> Floats:
        """(steps, units) in bits. Each step counts in full."""
        return np.reshape([step.shares for step in self.steps], (-1, len(self.labels)))

    @property
    def shapley(self) -> Floats:
        """The same by Shapley's rule."""
        return np.reshape([step.shapley for step in self.steps], (-1, len(self.labels)))

    @property
    def hidden_ratio(self) -> HiddenRatio:
        """How much of the first step, and of the whole chain, comes from within."""
        within = np.ones(len(self.labels), np.bool_)
        within[list(self.sensors)] = False

        def ratio(shares: Floats) -> float:
            hidden, sensed = shares[:, within].sum(), shares[:, ~within].sum()
            return float(hidden / (hidden + sensed)) if shares.any() else math.nan

        equal, shapley = self.shares, self.shapley
        return HiddenRatio(ratio(equal[:1]), ratio(equal), ratio(shapley[:1]), ratio(shapley))

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "hidden_ratio": self.hidden_ratio._asdict(),
            "labels": self.labels,
            "sensors": self.sensors,
            "motors": self.motors,
            "averaged_out": self.averaged_out,
            "states": self.states.tolist(),
            "steps": [
                {
                    "targets": step.targets,
                    "causes": links.plain(step.causes),
                    "shares": step.shares.tolist(),
                    "shapley": step.shapley.tolist(),
                }
                for step in self.steps
            ],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each unit at each depth, which is 1 for the direct causes."""
        columns = "depth", "unit", "role", "state", "share", "shapley"
        cells = (
            (depth, label, self._role(u), self.states[depth, u], step.shares[u], step.shapley[u])
            for depth, step in enumerate(self.steps, 1)
            for u, label in enumerate(self.labels)
        )
        return frame(self.measure, [dict(zip(columns, r, strict=True)) for r in cells], columns)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the units through time, with their states, their shares and the links."""
        roles = [self._role(unit) for unit in range(len(self.labels))]
        causes = [step.causes for step in self.steps]
        return plots.chain(
            self.labels, roles, self.states, self.shares, causes, self._headline(2), ax
        )

    def _role(self, unit: int) -> str:
        return "sensor" if unit in self.sensors else "motor" if unit in self.motors else "hidden"

    def _headline(self, digits: int = 6) -> str:
        direct, chain, *_ = self.hidden_ratio
        if math.isnan(direct):
            return "Causal chain: the action has no cause"
        return f"Causal chain: hidden ratio {direct:.{digits}f} direct, {chain:.{digits}f} in all"

    def __repr__(self) -> str:
        rows = [
            (depth, *row)
            for depth, step in enumerate(self.steps, 1)
            for row in links.named(step.causes, self.labels)
        ]
        motors = ",".join(self.labels[unit] for unit in self.motors)
        facts = [
            ("action", f"{motors} = {bit_string(self.states[0, list(self.motors)])}"),
            ("sensors", ",".join(self.labels[unit] for unit in self.sensors) or "none"),
            ("by Shapley", "{2} direct, {3} in all".format(*map(number, self.hidden_ratio))),
            *omissions(self.averaged_out, self.labels),
        ]
        table = ["", *aligned([("depth", "occurrence", "α", "actual cause"), *rows])]
        return "\n".join([self._headline(), *aligned(facts), *(table if rows else [])])


def causal_chain(
    tpm: ArrayLike,
    states: ArrayLike,
    cm: ArrayLike | None = None,
    *,
    sensors: Nodes,
    motors: Nodes,
    depth: int | None = None,
    labels: Sequence[str] | None = None,
    partitions: Partitions = "all",
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    workers: int | None = None,
    progress: bool = True,
) -> CausalChain:
    """What caused the motors' last state, and how much of that came from within the agent.

    Args:
        states: (steps, units) a run, oldest first. Each row's sensors and hidden units produce the
            next row's hidden units and motors.
        sensors: The units that the world sets. Their columns of the TPM are not read.
        motors: The units whose state is the action. All the others are hidden.
        depth: The most steps to go back. By default the chain goes on until only sensors are left
            or the run begins.

    The other arguments are those of `actual`.
    """
    effort = PacedEffort.of(hours, gigabytes, workers, progress)
    run = real_array(by_name(states, given_names(tpm, labels)), "the states")
    if run.ndim != 2 or len(run) < 2:
        raise ValueError(f"the states need a row for each of two or more steps, not {run.shape}")
    depth = None if depth is None else whole("depth", depth)
    last = transition(tpm, run[-2], run[-1], cm, None, None, labels, "fixed", partitions)
    read, moved = (tuple(sorted(units_named(each, last.labels))) for each in (sensors, motors))
    if not moved or set(read) & set(moved):
        raise ValueError("there must be at least one motor, and no motor can be a sensor")
    recent = [
        checked_state(row, run.shape[1]) for row in run[::-1][: (depth or len(run)) + 1].tolist()
    ]
    known: dict[tuple[Units, Units, Units], ChainStep] = {}
    spent = 0.0

    def step_at(back: int, targets: Units) -> ChainStep:
        nonlocal spent
        before, after = recent[back], recent[back - 1]
        if (key := (before, after, targets)) not in known:
            earlier = replace(last.earlier, state=before)
            chosen = replace(last, earlier=earlier, after=after, targets=targets)
            chosen.require_possible(f"That is {back} from the end. {_SHIFT}")
            work = Tracing(chosen.chances(), earlier.index, earlier.nodes, targets, partitions)
            # A chain that has outlasted its units goes round a loop, and may last the whole run.
            ahead = new_transitions - len(known) if back > len(before) else 1
            total = Cost(spent + max(ahead, 1) * work.cost.seconds, work.cost.size)
            effort.budget.require(total, "this causal chain", _ADVICE)
            known[key], spent = work.step(len(before), effort), spent + work.cost.seconds
        return known[key]

    new_transitions = len(set(zip(recent[1:], recent, strict=False)))
    steps = trace(step_at, read, moved, len(recent) - 1)
    omitted = tuple(link for link in last.omitted() if link[1] not in read)
    return CausalChain(last.labels, read, moved, steps, np.array(recent[: len(steps) + 1]), omitted)


def trace(
    step_at: Callable[[int, Units], ChainStep], sensors: Units, motors: Units, depth: int
) -> tuple[ChainStep, ...]:
    """Follow causes back, given the step that explains some targets at each depth from 1."""
    steps, targets = list[ChainStep](), motors
    while targets and len(steps) < depth:
        steps.append(step_at(len(steps) + 1, targets))
        targets = tuple(u for u in np.flatnonzero(steps[-1].shares).tolist() if u not in sensors)
    return tuple(steps)


class Tracing:
    """The work of one step, among only those sources on which its targets depend."""

    def __init__(
        self,
        chances: Floats,
        state: int,
        sources: Units,
        targets: Units,
        partitions: Partitions = "all",
    ) -> None:
        from animatry.phi._actual.kernels.ratios import connections
        from animatry.phi._actual.tables import Tables

        chances = np.ascontiguousarray(chances)
        parents = int(connections(chances)[0][-1])
        rows = offsets(members(parents, tuple(range(len(sources))))) ^ state
        self._tables = Tables(chances[rows], 0, partitions == "two blocks")
        self._sources, self._targets = members(parents, sources), targets
        self.cost = self._tables.cost("cause")

    def step(self, units: int, effort: PacedEffort) -> ChainStep:
        """The step, in a network of so many units."""
        with effort.paced(self.cost, "this causal chain", _ADVICE) as pace:
            strengths, winners, own = self._tables.shared_causes(pace)
        shares = np.zeros((2, units))
        shares[:, self._sources] = own
        shares.flags.writeable = False  # A step that recurs is the same object.
        return ChainStep(self._targets, shares[0], shares[1], self._sources, (strengths, winners))
