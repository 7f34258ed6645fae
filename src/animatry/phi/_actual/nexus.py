"""The irreducible parts of a transition, of which the greatest is its causal nexus."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Cost
from animatry.phi._actual import costs, plots
from animatry.phi._actual.account import FEWER, Account, account, tables_of
from animatry.phi._actual.kernels import TIE
from animatry.phi._actual.pace import Pace, PacedEffort
from animatry.phi._actual.transition import Background, Partitions, Transition, ranks, transition
from animatry.phi._subsets import Floats, Ints
from animatry.phi.substrate import Units, members, offsets
from animatry.phi.tpms import possible
from animatry.result import Result, aligned, frame, number
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

    from animatry.phi._actual.tables import Tables

_SHOWN = 20  # in print and in pictures
_SAMPLES = 4  # sets of sources of each size, on which the cost is judged
_OVERHEAD = 1e-4  # seconds for each set of sources


class Subtransition(NamedTuple):
    """Some sources and targets, with the 𝒜 of their transition."""

    sources: Units
    targets: Units
    big_alpha: float


@dataclass(frozen=True, eq=False, repr=False)
class Nexus(Result):
    """The parts of a transition whose accounts are irreducible.

    `impossible` has the units that could not have done what they did, and so are in no targets.
    """

    measure: ClassVar[str] = "actual_nexus"
    transition: Transition
    impossible: Units
    _masks: Ints
    _values: Floats
    _effort: PacedEffort

    @cached_property
    def irreducible(self) -> tuple[Subtransition, ...]:
        """Every part with a positive 𝒜, from the greatest, and the larger first where they tie."""
        return self._first(len(self._values))

    @property
    def nexus(self) -> Subtransition | None:
        """The first of them."""
        return next(iter(self._first(1)), None)

    @property
    def tied(self) -> bool:
        """Whether another part has the nexus's 𝒜."""
        return len(self._values) > 1 and bool(abs(self._values[0] - self._values[1]) <= TIE)

    def account(self, part: Subtransition | None = None) -> Account:
        """The causal account of one of the parts; by default of the nexus."""
        if not (part := part or self.nexus):
            raise ValueError("no part of this transition is irreducible, so it has no nexus")
        return account(_part(self.transition, part.sources, part.targets), self._effort)

    def _first(self, count: int) -> tuple[Subtransition, ...]:
        sources, targets = self.transition.sides("effect")
        pairs = zip(self._masks[:count].tolist(), self._values[:count].tolist(), strict=True)
        return tuple(
            Subtransition(members(x, sources), members(y, targets), a) for (x, y), a in pairs
        )

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "nexus": self.nexus and self.nexus._asdict(),
            "tied": self.tied,
            "impossible": self.impossible,
            **self.transition.to_dict(),
            "irreducible": [part._asdict() for part in self.irreducible],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each irreducible part."""
        return frame(
            self.measure, [part._asdict() for part in self.irreducible], Subtransition._fields
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a bar for each of the greatest parts."""
        rows = [(f"{x} → {y}", value, "") for x, y, value in self._named()]
        some = f": the greatest {_SHOWN} of {len(self._values):,}" * (len(self._values) > _SHOWN)
        title = f"Irreducible parts{some}"
        return plots.bars({"": rows}, title, "𝒜", "sources → targets", ax)

    def _named(self) -> list[tuple[str, str, float]]:
        name = self.transition.name
        return [(name(x), name(y), value) for x, y, value in self._first(_SHOWN)]

    def __repr__(self) -> str:
        facts, rows = self.transition.facts(), self._named()
        if self.impossible:
            facts.append(("impossible, so left out", self.transition.name(self.impossible)))
        if not rows:
            return "\n".join(["No causal nexus: every part is reducible", *aligned(facts)])
        if self.tied:
            facts.append(("ties", "another part has the same 𝒜"))
        shown = f", of which the greatest {_SHOWN} follow" * (len(self._values) > _SHOWN)
        facts.append(("irreducible parts", f"{len(self._values):,}{shown}"))
        headline = f"Causal nexus {rows[0][0]} -> {rows[0][1]}, 𝒜 = {number(rows[0][2])}"
        table = aligned([("sources", "targets", "𝒜"), *rows])
        return "\n".join([headline, *aligned(facts), "", *table])


def nexus(
    tpm: ArrayLike,
    before: ArrayLike,
    after: ArrayLike,
    cm: ArrayLike | None = None,
    sources: Nodes | None = None,
    targets: Nodes | None = None,
    *,
    labels: Sequence[str] | None = None,
    background: Background = "fixed",
    partitions: Partitions = "all",
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    workers: int | None = None,
    progress: bool = True,
) -> Nexus:
    """𝒜 of every set of the sources with every set of the targets, each against its own background.

    The arguments are those of `actual`.

    Raises:
        ImpossibleTransition: If no target could have done what it did.
    """
    effort = PacedEffort.of(hours, gigabytes, workers, progress)
    whole = transition(tpm, before, after, cm, sources, targets, labels, background, partitions)
    chances = zip(whole.targets, whole.realised(), strict=True)
    impossible = tuple(unit for unit, chance in chances if not possible(np.array([[chance]])))
    if realised := tuple(unit for unit in whole.targets if unit not in impossible):
        whole = replace(whole, targets=realised)
    whole.require_possible()

    cost, masks = _cost(whole), range(1, 1 << len(whole.sources))
    with effort.paced(cost, "this causal nexus", FEWER, copies=True) as pace:
        rows = pace.over_items(partial(_with_all_targets, whole), masks, cost.seconds)
    values = np.array([np.zeros(1 << len(whole.targets)), *rows])
    found = np.argwhere(values > TIE)
    found = found[_order(whole, found, values[values > TIE])]
    return Nexus(whole, impossible, found, values[found[:, 0], found[:, 1]], effort)


def _part(whole: Transition, sources: Units, targets: Units) -> Transition:
    return replace(whole, earlier=whole.earlier.part(sources), targets=targets)


def _tables(whole: Transition, sources: int) -> "Tables | None":
    """None if a source acts on no target, since cutting it off then costs nothing."""
    tables = tables_of(_part(whole, members(sources, whole.sources), whole.targets))
    children = tables.reach["effect"]
    return tables if all(children[1 << unit] for unit in range(tables.sources)) else None


def _with_all_targets(whole: Transition, sources: int, pace: Pace) -> Floats:
    """𝒜 of some sources with each set of targets. They share a background, and so their tables."""
    sets = 1 << len(whole.targets)
    if (tables := _tables(whole, sources)) is None:
        return np.zeros(sets)
    both = tables.sums(pace)[2]
    sums, lost = both[-1, :sets], tables.parted(both, "effect", False, pace).left[-1, :sets].copy()
    for unit in range(tables.targets):
        halves, holding = sums.reshape(-1, 2, 1 << unit), lost.reshape(-1, 2, 1 << unit)[:, 1]
        np.minimum(holding, halves[:, 1] - halves[:, 0], out=holding)
    return lost


def _cost(whole: Transition) -> Cost:
    sources, targets = len(whole.sources), len(whole.targets)
    size = 6 * costs.table_size(sources, targets) + 8.0 * targets * 3**sources
    if sources + targets <= 12:
        return Cost(2**sources * _OVERHEAD + 1e-9 * 4**sources * 3**targets, size)
    rng, seconds = np.random.default_rng(0), 0.0
    for count in range(1, sources + 1):
        masks = {int((1 << rng.permutation(sources)[:count]).sum()) for _ in range(_SAMPLES)}
        sample = filter(None, (_tables(whole, mask) for mask in masks))
        total = sum(e.cost("cause", "effect").seconds + e.weighing["effect"] for e in sample)
        seconds += math.comb(sources, count) * (_OVERHEAD + total / len(masks))
    return Cost(seconds, size)


def _order(whole: Transition, masks: Ints, values: Floats) -> Ints:
    """By falling 𝒜, then by falling number of units, then by sources and by targets."""
    falling = np.argsort(-values)
    level = np.empty(len(values), np.int64)
    level[falling] = np.cumsum(np.diff(values[falling], prepend=np.inf) < -TIE)
    keys, in_network = [], []
    for units, column in zip(whole.sides("effect"), masks.T, strict=True):
        keys.append(ranks(len(units))[column])
        in_network.append(offsets(units)[column])
    together = np.bitwise_count(in_network[0] | in_network[1]).astype(np.int64)
    return np.lexsort((keys[1], keys[0], -together, level))
