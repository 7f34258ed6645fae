"""Effective information and causal emergence (Hoel, Albantakis and Tononi 2013)."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.phi._macro.effectiveness import TITLE, EffectiveInformation, Effectiveness
from animatry.phi._macro.grains import Grain, Group, Parts, checked_grain
from animatry.phi._macro.trials import INDEPENDENT
from animatry.phi.naming import check_states, given_names
from animatry.phi.tpms import Floats, as_tpm, check_aligned, marginalise, state_by_state, stochastic
from animatry.progress import Advance, Monitor
from animatry.signals.arrays import real_array
from animatry.signals.labels import unit_labels

Classes = NDArray[np.int64]
_BLOCK = 1 << 18  # Entries of the state-by-state matrix that are held at once.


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
        names = names_of(tpm, table, labels)
    if groups is not None:
        grain = checked_grain(tuple(range(len(names))), names, groups, None, 1)
    elif macro_states is not None:
        classes = _classes(list(macro_states), len(table))
    what = f"the effective information of {len(table):,} states"
    budget.require(cost(table, grain, classes), what, "Use a smaller network")
    with Monitor(TITLE, visible=progress) as monitor:
        return analyse(table, names, grain, classes, monitor.advance)


def names_of(tpm: ArrayLike, table: Floats, labels: Sequence[str] | None) -> tuple[str, ...]:
    """The units' labels, where `table` is the checked `tpm`."""
    check_states(tpm)
    return unit_labels(given_names(tpm, labels), count_units(table))


def checked_table(tpm: ArrayLike) -> Floats:
    """A state-by-state matrix if it is square, and otherwise a state-by-node TPM."""
    check_aligned(tpm)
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


def cost(table: Floats, grain: Grain | None, classes: Classes | None = None) -> Cost:
    states, columns = table.shape
    merged = 2 ** len(grain.groups) if grain else 0 if classes is None else int(classes.max()) + 1
    if states == columns or classes is not None:
        seconds = 1.2e-8 * states**2
    else:
        seconds = 3e-11 * states**2 + 6e-9 * states * (2 * states**0.5 + merged + 2 * columns)
    return Cost(1e-4 + seconds + 3e-8 * merged**2, 40 * merged**2 + 32 * _BLOCK + 16 * table.size)


def analyse(
    table: Floats,
    labels: tuple[str, ...],
    grain: Grain | None,
    classes: Classes | None,
    advance: Advance,
) -> EffectiveInformation:
    """`classes` has the macro state of each row, unless that comes from a `grain`."""
    states = len(table)
    groups: Sequence[Group] = ()
    if grain:
        groups = grain.groups or tuple(Group((unit,), (1,)) for unit in grain.nodes)
        rows, classes = np.arange(states), np.zeros(states, np.int64)
        for bit, (units, on) in enumerate(groups):
            active = np.bitwise_count(rows & sum(1 << unit for unit in units))
            classes += np.isin(active, on) << bit
    sizes = np.zeros(0, np.int64) if classes is None else np.bincount(classes)
    total, matrix, noise = np.zeros(states), np.zeros((len(sizes), len(sizes))), 0.0
    # Independent units spare us the state-by-state matrix, unless states are merged at will.
    by_node = table.shape[1] != states and (classes is None or bool(groups))
    step = max(1, _BLOCK // (max(len(sizes), math.isqrt(states)) if by_node else states))
    for start in range(0, states, step):
        block = table[start : start + step]
        if by_node:
            low, high = map(state_by_state, np.array_split(block, 2, axis=1))
            noise += _entropy(block) + _entropy(1 - block)
            total += (high.T @ low).ravel()
        else:
            block = block if block.shape[1] == states else state_by_state(block)
            noise += _entropy(block)
            total += block.sum(axis=0)
        if classes is not None:
            merged = _grouped(block, groups) if by_node else _merged(block, classes, sizes)
            np.add.at(matrix, classes[start : start + step], merged)
        advance(len(block) / states)
    micro = _effectiveness(noise / states, total / states)
    if classes is None:
        return EffectiveInformation(labels, micro)
    matrix /= sizes[:, None]
    macro = _effectiveness(_entropy(matrix) / len(matrix), matrix.mean(axis=0))
    independent = None
    if grain:
        independent = bool(abs(state_by_state(marginalise(matrix)) - matrix).max() <= INDEPENDENT)
    return EffectiveInformation(labels, micro, grain, macro, matrix, independent)


def _merged(rows: Floats, classes: Classes, sizes: Classes) -> Floats:
    """The chance of each macro state, from rows of a state-by-state matrix."""
    order = np.argsort(classes, kind="stable")
    return np.add.reduceat(rows[:, order], sizes.cumsum() - sizes, axis=1)


def _grouped(rows: Floats, groups: Sequence[Group]) -> Floats:
    """The same from rows of a state-by-node TPM, in which the groups are independent."""
    chances = []
    for units, on in groups:
        ladder = np.isin(np.arange(len(units) + 1), on).astype(np.float64)[:, None]
        for unit in units:
            ladder = ladder[:-1] + rows[:, unit] * np.diff(ladder, axis=0)
        chances.append(ladder[0])
    return state_by_state(np.column_stack(chances))


def _classes(names: list[Hashable], states: int) -> Classes:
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
