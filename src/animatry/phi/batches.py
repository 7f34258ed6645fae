"""Many TPMs and states in one call, on all cores."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from animatry import memory
from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.machine import cores
from animatry.phi import _iit3, _iit4
from animatry.phi._iit4.rules import LARGEST_PURVIEW, Rule, check_rule
from animatry.phi.costs import by_size, checked_cost
from animatry.phi.effort import Effort
from animatry.phi.naming import by_name, check_states, given_names
from animatry.phi.quantities import IIT3, Quantity, named
from animatry.phi.substrate import System, UnreachableState, checked_state, system
from animatry.phi.tpms import Floats, Sizes, are_parts, multivalued
from animatry.progress import Advance, Monitor
from animatry.signals.arrays import real_array

_CHUNK_SECONDS = 0.01
_JOB_SECONDS = 0.5


def batch(
    tpms: ArrayLike | Iterable[ArrayLike],
    states: ArrayLike | Iterable[ArrayLike],
    *,
    measure: str = "iit3",
    sizes: Sizes | None = None,
    ties: Rule = LARGEST_PURVIEW,
    workers: int | None = None,
    progress: bool = True,
    client: Any = None,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> Floats:
    """One value for each pair of a TPM and a state; NaN where the state is unreachable.

    Args:
        tpms: A TPM for each state, of any sizes, or a single TPM for them all.
        states: A sequence of states, each with a value for every unit.
        measure: "iit3" for Φ, "iit4" for φ_s, "iit4_2026" for its revision, or
            "iit4_structure" for the Φ of IIT 4.0.
        sizes, ties: As for `iit4`. They hold for every TPM.
        workers: The number of threads; by default one for each core. It changes no value.
        progress: Show a bar on a terminal if the call lasts more than a second.
        client: A Dask client, to spread the batch over its cluster instead.
        hours, gigabytes: The CPU time that the whole batch may be expected to take, and the memory.
    """
    chosen, effort = named(measure), Effort(Budget(hours, gigabytes), workers, progress)
    check_rule(ties, chosen)
    check_states(tpms)
    states = by_name(states, given_names(tpms, None))
    systems = _systems(as_items(tpms, "tpms"), as_items(states, "states"), chosen, sizes)
    what = f"{len(systems):,} values of {chosen.title}"
    cost = checked_cost(by_size(systems), chosen, effort.budget)
    effort.budget.require(cost, what, "Give fewer or smaller systems")
    if client is None or not systems:
        return values(systems, chosen, effort, ties)
    largest = max(len(each.nodes) for each in systems)
    step = max(1, int(_JOB_SECONDS / chosen.seconds(largest)))
    jobs = [systems[start : start + step] for start in range(0, len(systems), step)]
    futures = client.map(
        _remote_values, jobs, name=measure, ties=ties, budget=effort.budget, pure=False
    )
    return np.concatenate(client.gather(futures))


def _systems(
    tables: list[Any], states: list[Any], quantity: Quantity, sizes: Sizes | None
) -> list[System]:
    shared = is_one_tpm(tables, states, sizes)
    if not shared and len(tables) != len(states):
        raise ValueError(f"there are {len(tables)} TPMs but {len(states)} states")
    systems: list[System] = []
    for position, state in enumerate(states):
        try:
            if shared and systems:
                first = systems[0]
                each = replace(first, state=checked_state(state, len(first.state), first.sizes))
            else:
                each = system(tables if shared else tables[position], state, sizes=sizes)
        except ValueError as error:
            raise ValueError(f"item {position} of the batch: {error}") from None
        quantity.check_binary(each.sizes)
        systems.append(each)
    return systems


def is_one_tpm(items: list[Any], states: list[Any], sizes: Sizes | None = None) -> bool:
    """Whether the items are the rows of one TPM, or the halves of a multidimensional one."""
    if not items:
        return False
    if multivalued(sizes):
        return not states or are_parts(items, np.size(states[0]))
    shape = real_array(items[0], "the first TPM").shape
    n = np.size(states[0]) if states else len(shape)
    return len(shape) == 1 or (len(items) == 2 and shape == (2,) * (n - 1) + (n,))


def _remote_values(systems: Sequence[System], name: str, ties: Rule, budget: Budget) -> Floats:
    return values(systems, named(name), Effort(budget), ties)


def values(
    systems: Sequence[System], measure: Quantity, effort: Effort, ties: Rule = LARGEST_PURVIEW
) -> Floats:
    """The measure for each system, or NaN. The caller must have checked the cost.

    Kernels release the GIL, so threads suffice. Each takes its own systems, unless those are so
    few or so large that it is better for all to share each one.
    """
    costs = [measure.seconds(len(each.nodes)) for each in systems]
    step = max(1, int(_CHUNK_SECONDS / max(costs, default=1)))
    starts = range(0, len(systems), step)
    threads = min(effort.workers or cores(), len(starts)) if len(starts) > 1 else 1
    large = [each for each, seconds in zip(systems, costs, strict=True) if seconds > _JOB_SECONDS]
    if threads > 1 and large:
        size = checked_cost(by_size(large), measure, effort.budget).size
        crowded = threads * size > min(1e9 * effort.budget.gigabytes, memory.available())
        threads = 1 if crowded or sum(costs) < max(costs) * (effort.workers or cores()) else threads
    own = replace(effort, workers=1) if threads > 1 else effort
    found = np.empty(len(systems))

    def fill(start: int) -> None:
        for item in range(start, min(start + step, len(systems))):
            found[item] = _value(systems[item], measure, monitor.weighted(costs[item]), own, ties)

    # The monitor is left first, which stops the threads that the pool then waits for.
    with (
        ThreadPoolExecutor(threads) as pool,
        Monitor(measure.title, sum(costs), visible=effort.progress) as monitor,
    ):
        list((pool.map if threads > 1 else map)(fill, starts))
    return found


def _value(
    chosen: System, measure: Quantity, advance: Advance, effort: Effort, ties: Rule
) -> float:
    with suppress(UnreachableState):
        if measure is IIT3:
            return _iit3.analyse(chosen, advance, effort).phi
        return _iit4.value(chosen, measure, advance, ties=ties, effort=effort)
    advance(1)
    return np.nan


def as_items(items: Any, name: str) -> list[Any]:
    if not isinstance(items, Iterable):
        raise ValueError(f"{name} must be a sequence, not {items!r}")
    # A DataFrame would yield the names of its columns.
    return list(items.to_numpy() if hasattr(items, "to_numpy") else items)
