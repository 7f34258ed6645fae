"""Many TPMs and states at one grain, on all cores."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.phi import _iit4
from animatry.phi._iit4.rules import LARGEST_PURVIEW, check_rule
from animatry.phi._macro import information, intrinsic
from animatry.phi._macro.cut_search import CutSearch
from animatry.phi._macro.grains import checked_grain, checked_intrinsic
from animatry.phi._macro.threads import spans, spread
from animatry.phi.batches import as_items, is_one_tpm
from animatry.phi.effort import Effort
from animatry.phi.naming import by_name, check_states, given_names
from animatry.phi.quantities import IIT3, IIT4_STRUCTURE, QUANTITIES, Quantity
from animatry.phi.substrate import UnreachableState, system
from animatry.phi.tpms import Floats
from animatry.progress import Advance, Monitor


class _Item(NamedTuple):
    cost: Cost
    value: Callable[[Advance], float]


_Maker = Callable[[Any, Any], _Item]  # From a TPM and a state.
_UNREACHABLE = _Item(Cost(), lambda _: np.nan)
_KEYWORDS = {
    "ei": ("groups",),
    IIT3.name: ("cm", "nodes", "groups", "boxes", "steps", "factorise"),
    IIT4_STRUCTURE.name: ("units", "ties"),
}


def grain_batch(
    tpms: ArrayLike | Iterable[ArrayLike],
    states: ArrayLike | Iterable[ArrayLike] | None = None,
    *,
    measure: str = "iit3",
    labels: Sequence[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
    **grain: Any,
) -> Floats:
    """As `batch`, at one grain: a value for each item, and NaN where its state is unreachable.

    Args:
        tpms: A TPM for each state, or a single TPM for them all.
        states: A state for each item or, for intrinsic units of several steps, a history.
        measure: "iit3" for the Φ of `macro`; "iit4", "iit4_2026" or "iit4_structure" for those of
            `intrinsic`; or "ei" for `effective_information`, which takes no states.
        grain: That call's own keywords: `cm`, `nodes`, `groups`, `boxes`, `steps` and `factorise`;
            `units`, and for the structure `ties`; or `groups`.
    """
    effort, tables = Effort(Budget(hours, gigabytes), workers, progress), as_items(tpms, "tpms")
    budget = effort.budget
    if measure not in ("ei", *QUANTITIES):
        raise ValueError(f"the measure must be one of ei, {', '.join(QUANTITIES)}, not {measure!r}")
    if (states is None) != (measure == "ei"):
        raise ValueError('every measure needs states, except "ei", which takes none')
    for key in (key for key, value in grain.items() if value is not None):
        if key not in (taken := _KEYWORDS.get(measure, ("units",))):
            raise ValueError(f"measure={measure!r} takes {', '.join(taken)}, but not {key}")

    check_states(tpms)
    labels = given_names(tpms, labels)
    states = by_name(states, labels)
    listed: list[Any] = [None] * len(tables) if states is None else as_items(states, "states")
    if states is not None and is_one_tpm(tables, [np.atleast_2d(each)[-1] for each in listed[:1]]):
        tables = [np.array(tables)] * len(listed)
    if len(tables) != len(listed):
        raise ValueError(f"there are {len(tables)} TPMs but {len(listed)} states")
    if measure == "ei":
        make = _informative(grain, labels)
    elif measure == IIT3.name:
        make = _integrated(grain, labels, budget)
    else:
        make = _intrinsic(grain, labels, QUANTITIES[measure], budget)
    items, total = [], Cost()
    for position, pair in enumerate(zip(tables, listed, strict=True)):
        try:
            items.append(make(*pair))
        except UnreachableState:
            items.append(_UNREACHABLE)
        except ValueError as error:
            error.args = (f"item {position} of the batch: {error}",)
            raise
        total += items[-1].cost
    budget.require(total, f"the batch of {len(items):,}", "Give fewer items, or a coarser grain")
    return _values(items, total.seconds, workers, progress)


def _values(items: list[_Item], seconds: float, workers: int | None, progress: bool) -> Floats:
    found = np.full(len(items), np.nan)

    def perform(span: slice) -> None:
        for position, (cost, value) in enumerate(items[span], span.start):
            with suppress(UnreachableState):
                found[position] = value(monitor.weighted(cost.seconds))

    if seconds:
        each = max(item.cost.seconds for item in items)
        # Kernels release the GIL, but a short item spends its time outside them.
        workers = workers if each > 3e-4 else 1
        with Monitor("Batch", seconds, visible=progress) as monitor:
            spread(perform, spans(len(items), each), seconds, workers)
    return found


def _informative(given: dict[str, Any], labels: Sequence[str] | None) -> _Maker:
    def make(tpm: Any, _: None) -> _Item:
        table, grain = information.checked_table(tpm), None
        if given.get("groups") is not None:
            names = information.names_of(tpm, table, labels)
            grain = checked_grain(tuple(range(len(names))), names, given["groups"], None, 1)
        cost = information.cost(table, grain)
        return _Item(cost, lambda advance: information.analyse(table, (), grain, None, advance).ei)

    return make


def _integrated(given: dict[str, Any], labels: Sequence[str] | None, budget: Budget) -> _Maker:
    parts = given.get("groups"), given.get("boxes"), given.get("steps", 1)
    grain = cache(lambda nodes, names: checked_grain(nodes, names, *parts))

    def make(tpm: Any, state: Any) -> _Item:
        micro = system(tpm, state, given.get("cm"), given.get("nodes"), labels)
        factorise = given.get("factorise", False)
        search = CutSearch(micro, grain(micro.nodes, micro.labels), factorise, budget)
        return _Item(search.cost, lambda advance: search.least(1, advance)[0])

    return make


def _intrinsic(
    given: dict[str, Any], labels: Sequence[str] | None, quantity: Quantity, budget: Budget
) -> _Maker:
    check_rule(ties := given.get("ties") or LARGEST_PURVIEW)
    grain_of = cache(lambda names: checked_intrinsic(given.get("units", ()), names))

    def make(tpm: Any, history: Any) -> _Item:
        past = intrinsic.checked_history(tpm, history, labels)
        grain = grain_of(past[-1].labels)
        past = intrinsic.window(past, grain)

        def value(advance: Advance) -> float:
            units = intrinsic.macro_system(past, grain)
            return _iit4.value(units, quantity, advance, ties=ties, effort=Effort(budget))

        return _Item(intrinsic.cost(len(past[-1].state), grain, quantity), value)

    return make
