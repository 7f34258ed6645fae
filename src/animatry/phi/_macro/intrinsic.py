"""IIT 4.0's intrinsic units (Marshall, Findlay, Albantakis and Tononi 2024)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.phi import _iit4
from animatry.phi._iit4.result import IIT4Result
from animatry.phi._iit4.rules import LARGEST_PURVIEW, Rule, check_rule
from animatry.phi._macro.grains import Grain, IntrinsicUnit, Parts, checked_intrinsic
from animatry.phi.effort import Effort
from animatry.phi.naming import bit_string, by_name, given_names
from animatry.phi.quantities import IIT3, Quantity, named
from animatry.phi.substrate import (
    System,
    Units,
    UnreachableState,
    check_reachable,
    checked_state,
    offsets,
    state_number,
    system,
)
from animatry.phi.tpms import Floats, leads_to, state_by_state
from animatry.progress import Advance, Monitor
from animatry.result import aligned
from animatry.signals.arrays import real_array


@dataclass(frozen=True, eq=False, repr=False)
class IntrinsicResult(IIT4Result):
    """An IIT 4.0 result whose units are macro units, numbered in the order of `grain.units`.

    Attributes:
        history: The micro network in each of the states that the units' maps read, oldest first.
    """

    grain: Grain = field(kw_only=True)
    history: tuple[System, ...] = field(kw_only=True)

    @property
    def macro_state(self) -> Units:
        """Each macro unit's present value."""
        return self.system.state

    @property
    def effect_tpm(self) -> Floats:
        """State-by-node, with the background starting in its present state."""
        return self.system.tpm

    @property
    def cause_tpm(self) -> Floats:
        """State-by-node, with the background starting in its likely past states."""
        assert isinstance(self.system, _iit4.TwoSided)
        return self.system.cause_tpm

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            **self.grain.to_dict(),
            "micro_labels": self.history[-1].labels,
            "history": [each.state for each in self.history],
            "cause_tpm": self.cause_tpm.tolist(),
            "effect_tpm": self.effect_tpm.tolist(),
        }

    def __repr__(self) -> str:
        now = self.history[-1]
        facts = [("micro system", now.describe()), ("grain", self.grain.describe(now.labels))]
        return "\n".join(["Intrinsic units", *aligned(facts), super().__repr__()])


def intrinsic(
    tpm: ArrayLike,
    history: ArrayLike,
    units: Parts,
    *,
    measure: str = "iit4_structure",
    ties: Rule = LARGEST_PURVIEW,
    labels: Sequence[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> IntrinsicResult:
    """The exact IIT 4.0 analysis of a system of macro units. The cuts are between those.

    Args:
        history: The whole network's latest states, oldest first, at least as many as any unit has
            steps. One state will do if none has more.
        units: For each macro unit, a dict of its micro "units", by number or label; its "steps",
            by default 1; its "map", as in `IntrinsicUnit`, or else "on", the numbers of ones over
            its units and steps at which it is on; and any "mediators". The other micro units are
            background.
        hours, gigabytes: The CPU time and the memory that the call may be expected to take.

    The other arguments are those of `iit4`.

    Raises:
        UnreachableState: If the history cannot happen, or no macro state leads to this one.
    """
    quantity, effort = named(measure), Effort(Budget(hours, gigabytes), workers, progress)
    check_rule(ties)
    if quantity is IIT3:
        raise ValueError('measure="iit3" is not part of IIT 4.0: call macro')
    past = checked_history(tpm, history, labels)
    grain = checked_intrinsic(units, past[-1].labels)
    with Monitor(quantity.title, visible=progress) as monitor:
        return analyse(past, grain, quantity, effort, monitor.advance, ties)


def checked_history(
    tpm: ArrayLike, history: ArrayLike, labels: Sequence[str] | None
) -> list[System]:
    states = np.atleast_2d(real_array(by_name(history, given_names(tpm, labels)), "the history"))
    if not len(states):
        raise ValueError("the history needs at least the present state")
    now = system(tpm, states[-1].tolist(), None, None, labels)
    n = len(now.state)
    return [
        System(now.tpm, checked_state(s.tolist(), n), now.nodes, None, now.labels) for s in states
    ]


def cost(n: int, grain: Grain, quantity: Quantity) -> Cost:
    """For a network of n micro units."""
    m, total = len(grain.units), Cost()
    for unit in grain.units:
        table = 2.0 ** (n + len(unit.units) * unit.steps)
        square = 4.0**n * (unit.steps > 1)
        products = square * 2.0 ** (len(unit.units) * (unit.steps - 2))
        total += Cost(2e-4 + 8e-9 * (square + table) + 4e-10 * products, 20 * (square + table))
    analysis = _iit4.typical_cost((2,) * m, quantity)
    return total + Cost(4e-9 * m * 2.0 ** (n + m), 16 * 2.0 ** (n + m)) + analysis


def analyse(
    history: Sequence[System],
    grain: Grain,
    quantity: Quantity,
    effort: Effort,
    advance: Advance,
    ties: Rule = LARGEST_PURVIEW,
) -> IntrinsicResult:
    n, m = len(history[-1].state), len(grain.units)
    what = f"the {quantity.title} of {m} macro units among {n} micro units"
    effort.budget.require(cost(n, grain, quantity), what, "Use fewer units or steps")
    read = tuple(each.part(grain.nodes) for each in window(history, grain))
    found = _iit4.analyse(macro_system(read, grain), quantity, advance, ties=ties, effort=effort)
    values = {each.name: getattr(found, each.name) for each in fields(found)}
    return IntrinsicResult(**values, grain=grain, history=read)


def macro_system(history: Sequence[System], grain: Grain) -> System:
    """The macro units' cause and effect TPMs, and their state, from their `window`."""
    now, members = history[-1], tuple(unit for each in grain.units for unit in each.units)
    background = now.part(grain.nodes).background
    rows = np.add.outer(offsets(background), offsets(members))
    held = now.part(background).index
    starts: Any = np.ones((1, 1))
    for unit in grain.units:
        starts = np.kron(_endings(unit), starts)
    noised = _noised(now.tpm, grain.units)
    causes, effects, state = [], [], []
    for unit in grain.units:
        outcomes = _outcomes(now.tpm, noised, unit)[rows]
        past = check_reachable(history[-unit.steps]).prod(axis=1)[rows].sum(axis=1)
        causes.append(_share_on(starts @ np.tensordot(past / past.sum(), outcomes, 1)))
        effects.append(_share_on(starts @ outcomes[held]))
        bits = (each.state[micro] for each in history[-unit.steps :] for micro in unit.units)
        state.append(unit.map[state_number(bits)])
    macro = _iit4.TwoSided(
        np.column_stack(effects),
        tuple(state),
        tuple(range(len(state))),
        None,
        grain.labels(now.labels),
        cause_tpm=np.column_stack(causes),
    )
    if not leads_to(macro.tpm, state):
        raise macro.unreachable()
    return macro


def window(history: Sequence[System], grain: Grain) -> list[System]:
    """The states that the units read, each of which must be able to follow the one before."""
    steps = max(unit.steps for unit in grain.units)
    if len(history) < steps:
        raise ValueError(
            f"a unit of {steps} steps needs a history of {steps} states, not {len(history)}"
        )
    for before, after in pairwise(history[-steps:]):
        row = before.tpm[state_number(before.state)]
        if not leads_to(row[None], after.state):
            raise UnreachableState(
                f"the history cannot happen: {bit_string(before.state)} never leads to "
                f"{bit_string(after.state)}. It must list the oldest state first"
            )
    return list(history[-steps:])


def _noised(tpm: Floats, units: Sequence[IntrinsicUnit]) -> Floats:
    """The TPM in which mediators hear only their own macro unit's circle, and others nothing."""
    n = tpm.shape[1]
    noised = np.tile(tpm.mean(axis=0), (len(tpm), 1))
    for unit in units:
        circle = unit.units + unit.mediators
        rows = np.add.outer(offsets(tuple(set(range(n)) - set(circle))), offsets(circle))
        for mediator in unit.mediators:
            noised[rows, mediator] = tpm[rows, mediator].mean(axis=0)
    return noised


def _outcomes(tpm: Floats, noised: Floats, unit: IntrinsicUnit) -> Floats:
    """(micro state, 2) the chances that the steps which follow leave the unit off, and on.

    They are summed over the last step first. The columns on the way are the earlier steps' states.
    """
    own, states = list(unit.units), np.arange(len(tpm))
    outcomes = np.eye(2)[list(unit.map)].reshape(1 << len(own), -1)
    outcomes = state_by_state(tpm[:, own]) @ outcomes
    if unit.steps > 1:
        step = state_by_state(np.where(np.isin(range(tpm.shape[1]), own), tpm, noised))
        shown = sum((states >> micro & 1) << bit for bit, micro in enumerate(own))
        for _ in range(unit.steps - 1):
            outcomes = step @ outcomes.reshape(len(tpm), 1 << len(own), -1)[states, shown]
    return outcomes


def _endings(unit: IntrinsicUnit) -> Floats:
    """(2, state of its units) the share of the sequences with each value that end in the state."""
    counts = np.eye(2)[list(unit.map)].reshape(1 << len(unit.units), -1, 2).sum(axis=1).T
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _share_on(chances: Floats) -> Floats:
    """From both chances, so that a certainty is exactly 0 or 1."""
    return np.asarray(chances[:, 1] / chances.sum(axis=1))
