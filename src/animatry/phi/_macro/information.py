"""Effective information and causal emergence (Hoel, Albantakis and Tononi 2013)."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.phi import plots
from animatry.phi._macro.grains import Grain, Parts, checked_grain
from animatry.phi.tpms import Floats, as_tpm, marginalise, state_by_state, stochastic
from animatry.progress import Advance, Monitor
from animatry.result import Result, aligned, frame, number
from animatry.signals.arrays import real_array
from animatry.signals.labels import unit_labels

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

TITLE = "Effective information"
_BLOCK = 1 << 18  # Entries of the state-by-state matrix that are held at once.


class Effectiveness(NamedTuple):
    """ei = (determinism − degeneracy)·log₂ states, in bits. The other two lie in [0, 1]."""

    ei: float
    determinism: float
    degeneracy: float
    states: int


@dataclass(frozen=True, eq=False, repr=False)
class EffectiveInformation(Result):
    """How much a system's state tells of its next, when it is set to each with equal chance.

    Attributes:
        micro, macro: The values of the matrix as given, and at the grain if there is one.
        macro_matrix: The macro level's transitions, state-by-state.
        independent: Whether the groups are independent given their state, as Φ requires.
    """

    measure: ClassVar[str] = "ei"
    labels: tuple[str, ...]
    micro: Effectiveness
    grain: Grain | None = None
    macro: Effectiveness | None = None
    macro_matrix: Floats | None = None
    independent: bool | None = None

    @property
    def ei(self) -> float:
        """In bits. Like `determinism` and `degeneracy`, it is the macro level's if there is one."""
        return (self.macro or self.micro).ei

    @property
    def determinism(self) -> float:
        return (self.macro or self.micro).determinism

    @property
    def degeneracy(self) -> float:
        return (self.macro or self.micro).degeneracy

    @property
    def emergence(self) -> float:
        """The macro level's effective information less the micro level's."""
        return self.ei - self.micro.ei

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "quantity": TITLE,
            "ei": self.ei,
            "emergence": self.emergence,
            "labels": self.labels,
            "groups": self.grain and self.grain.to_dict()["groups"],
            "micro": self.micro._asdict(),
            "macro": self.macro and self.macro._asdict(),
            "macro_matrix": None if self.macro_matrix is None else self.macro_matrix.tolist(),
            "independent": self.independent,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each level."""
        rows = [{"level": name, **level._asdict()} for name, level in self._levels().items()]
        return frame(self.measure, rows, ("level", *Effectiveness._fields))

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw how each level's bits divide into effective information, degeneracy and noise."""
        bars = {
            name: np.array(
                [each.determinism - each.degeneracy, each.degeneracy, 1 - each.determinism]
            )
            * math.log2(each.states)
            for name, each in self._levels().items()
        }
        return plots.effectiveness(bars, ax)

    def _levels(self) -> dict[str, Effectiveness]:
        return {"micro": self.micro} | ({"macro": self.macro} if self.macro else {})

    def __repr__(self) -> str:
        facts = [("grain", self.grain.describe(self.labels))] if self.grain else []
        if self.macro:
            facts.append(("causal emergence", f"{number(self.emergence)} bits"))
        rows = [(name, *level) for name, level in self._levels().items()]
        table = aligned([("level", "EI", "determinism", "degeneracy", "states"), *rows])
        return "\n".join([f"{TITLE} = {number(self.ei)} bits", *aligned(facts), "", *table])


def effective_information(
    tpm: ArrayLike,
    groups: Parts | None = None,
    *,
    macro_states: Sequence[Hashable] | NDArray[Any] | None = None,
    labels: Sequence[str] | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> EffectiveInformation:
    """Effective information in bits, and the causal emergence of a coarser grain.

    Args:
        tpm: A TPM in any form that `as_tpm` takes, or any square matrix whose rows sum to 1. Its
            units need not be independent.
        groups: For each macro unit, a dict of its "units", by number or label, and "on", the
            numbers of them that are on when it is.
        macro_states: In place of `groups`, any name for the macro state of each row. The macro
            matrix has them in the order in which they first appear.
        labels: The units' names; A, B, C and so on by default.
        progress: Show a bar on a terminal if the call lasts more than a second.
        hours, gigabytes: The CPU time and the memory that the call may be expected to take.
    """
    budget, table = Budget(hours, gigabytes), checked_table(tpm)
    if groups is not None and macro_states is not None:
        raise ValueError("give groups or macro_states, not both")
    names: tuple[str, ...] = ()
    grain, classes = None, None
    if groups is not None or labels is not None:
        names = unit_labels(labels, count_units(table))
    if groups is not None:
        grain = checked_grain(tuple(range(len(names))), names, groups, None, 1)
    elif macro_states is not None:
        classes = _classes(list(macro_states), len(table))
    coarse = len(grain.groups) if grain else 0 if classes is None else math.log2(classes.max() + 1)
    what = f"the effective information of {len(table):,} states"
    budget.require(cost(len(table), 2**coarse), what, "Use a smaller network")
    with Monitor(TITLE, visible=progress) as monitor:
        return analyse(table, names, grain, classes, monitor.advance)


def checked_table(tpm: ArrayLike) -> Floats:
    """A state-by-state matrix if it is square, and otherwise a state-by-node TPM."""
    table = real_array(tpm, "the TPM")
    if table.ndim != 2 or table.shape[0] != table.shape[1]:
        return as_tpm(table)
    if len(table) < 2:
        raise ValueError("effective information needs at least two states")
    return stochastic(table)


def count_units(table: Floats) -> int:
    if len(table).bit_count() != 1:
        raise ValueError(
            f"{len(table)} states are not those of binary units, so there are no units to name or "
            "group. To merge states, give effective_information macro_states="
        )
    return len(table).bit_length() - 1


def cost(states: int, macro_states: float) -> Cost:
    passes = 1 + 2 * (macro_states > 1)
    return Cost(1e-4 + 3e-9 * passes * states**2, 40 * macro_states**2 + 32 * _BLOCK)


def analyse(
    table: Floats,
    labels: tuple[str, ...],
    grain: Grain | None,
    classes: NDArray[np.int64] | None,
    advance: Advance,
) -> EffectiveInformation:
    """`classes` has the macro state of each row, unless that comes from a `grain`."""
    states = len(table)
    if grain:
        rows, classes = np.arange(states), np.zeros(states, np.int64)
        members = grain.groups or [((unit,), (1,)) for unit in grain.nodes]
        for bit, (units, on) in enumerate(members):
            active = np.bitwise_count(rows & sum(1 << unit for unit in units))
            classes += np.isin(active, on) << bit
    sizes = np.zeros(0, np.int64) if classes is None else np.bincount(classes)
    order = None if classes is None else np.argsort(classes, kind="stable")
    total, matrix, noise = np.zeros(states), np.zeros((len(sizes), len(sizes))), 0.0
    step = max(1, _BLOCK // states)
    for start in range(0, states, step):
        block = table[start : start + step]
        noise += _entropy(block)
        if table.shape[1] != states:
            noise += _entropy(1 - block)
            block = state_by_state(block)
        total += block.sum(axis=0)
        if classes is not None:
            merged = np.add.reduceat(block[:, order], sizes.cumsum() - sizes, axis=1)
            np.add.at(matrix, classes[start : start + step], merged)
        advance(len(block) / states)
    micro = _effectiveness(noise / states, total / states)
    if classes is None:
        return EffectiveInformation(labels, micro)
    matrix /= sizes[:, None]
    macro = _effectiveness(_entropy(matrix) / len(matrix), matrix.mean(axis=0))
    independent = None
    if grain:
        independent = bool(abs(state_by_state(marginalise(matrix)) - matrix).max() <= 1e-8)
    return EffectiveInformation(labels, micro, grain, macro, matrix, independent)


def _classes(names: list[Hashable], states: int) -> NDArray[np.int64]:
    if len(names) != states or not all(isinstance(name, Hashable) for name in names):
        raise ValueError(f"macro_states needs one name or number for each of the {states} states")
    numbers = {name: number for number, name in enumerate(dict.fromkeys(names))}
    if len(numbers) < 2 or any(name != name for name in numbers):
        raise ValueError("macro_states must name at least two macro states, and none may be NaN")
    return np.array([numbers[name] for name in names])


def _entropy(chances: Floats) -> float:
    """The summed entropy of the rows."""
    return -float(np.vdot(chances, np.log2(chances + (chances == 0))))


def _effectiveness(noise: float, mean_row: Floats) -> Effectiveness:
    bits = math.log2(len(mean_row))
    # Rounding must not leave a value just outside its range, such as an EI of −1e-16.
    variety = min(max(0.0, _entropy(mean_row)), bits)
    noise = variety if variety - noise < 1e-13 else max(0.0, noise)
    return Effectiveness(variety - noise, 1 - noise / bits, 1 - variety / bits, len(mean_row))
