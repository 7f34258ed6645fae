"""Complexes: the sets of units that are more integrated than any that overlap them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.phi import _iit3, _iit4
from animatry.phi._iit3.result import IIT3Result
from animatry.phi._iit4.result import IIT4Result
from animatry.phi._iit4.rules import LARGEST_PURVIEW, Rule, check_rule
from animatry.phi.batches import values
from animatry.phi.candidates import candidates
from animatry.phi.costs import expected, of_subsets
from animatry.phi.effort import Effort
from animatry.phi.quantities import FEWER_UNITS, IIT3, Quantity, named
from animatry.phi.substrate import System, Units, UnreachableState, check_reachable, members, system
from animatry.phi.tpms import Sizes, Tables
from animatry.progress import Monitor, ignore
from animatry.signals.labels import Nodes

_NONE = "no set of units is a complex"


def complexes(
    tpm: Tables,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    *,
    measure: str = "iit3",
    overlapping: bool = False,
    sizes: Sizes | None = None,
    ties: Rule = LARGEST_PURVIEW,
    labels: Sequence[str] | None = None,
    progress: bool = True,
    workers: int | None = None,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> list[IIT3Result] | list[IIT4Result]:
    """The complexes of a network, the most integrated first. No two share a unit.

    Every strongly connected subset of `nodes` is a candidate, against its own background. Those
    whose state is unreachable are passed over.
    A complex lists in `tied_with` the sets that equal it.

    Args:
        measure: "iit3" ranks candidates by Φ; "iit4" and "iit4_2026" rank them by φ_s. That
            quantity is each result's `phi`.
        overlapping: List every integrated candidate instead, without exclusion.

    The other arguments are those of `iit3` and `iit4`.

    Raises:
        UnreachableState: If no state leads to this one. Under IIT 3.0, only if there is also no
            complex among the subsets whose own states can be reached.
    """
    effort = Effort(Budget(hours, gigabytes), workers, progress)
    found = search(
        system(tpm, state, cm, nodes, labels, sizes), named(measure), overlapping, effort, ties
    )
    return found if found[0].nodes else []


def major_complex(
    tpm: Tables,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    *,
    measure: str = "iit3",
    sizes: Sizes | None = None,
    ties: Rule = LARGEST_PURVIEW,
    labels: Sequence[str] | None = None,
    progress: bool = True,
    workers: int | None = None,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> IIT3Result | IIT4Result:
    """The first of `complexes`, or a result with no nodes and `phi` = 0 if there is none."""
    effort = Effort(Budget(hours, gigabytes), workers, progress)
    return search(
        system(tpm, state, cm, nodes, labels, sizes), named(measure), False, effort, ties
    )[0]


def search(
    network: System,
    quantity: Quantity,
    overlapping: bool,
    effort: Effort,
    ties: Rule = LARGEST_PURVIEW,
) -> list[IIT3Result] | list[IIT4Result]:
    """The complexes, or else one result, with no nodes, that says that there are none."""
    check_rule(ties, quantity)
    quantity.check_cm(network.cm)
    quantity.check_binary(network.sizes)
    masks = candidates(network, quantity)
    if network.sizes or not quantity.surely_within(effort.budget, len(network.nodes), len(masks)):
        what = f"the complexes of {len(network.nodes)} units, among {len(masks):,} connected sets,"
        effort.budget.require(expected(of_subsets(network, masks), quantity), what, FEWER_UNITS)
    connected = [network.part(members(mask, network.nodes)) for mask in masks.tolist()]
    if quantity is IIT3:
        ranked = [replace(each, among=network.nodes) for each in _rank_iit3(connected, effort)]
        integrated = [each for each in ranked if each.phi > 0]
        if integrated:
            return integrated if overlapping else _exclude_iit3(ranked)
        check_reachable(network)
        possible = tuple(each.nodes for each in ranked if each.leeway)
        return [IIT3Result(network.part(()), 0.0, None, False, _NONE, 0.0, possible, network.nodes)]

    check_reachable(network)
    scored = _rank_iit4(connected, quantity, effort)
    cancelled: tuple[Units, ...] = ()
    if overlapping:
        found = [
            _iit4.analyse(each, quantity, ignore, ties=ties, effort=effort) for _, each in scored
        ]
    else:
        found, cancelled = _exclude_iit4(scored, quantity, effort, ties)
    nothing = _iit4.analyse(network.part(()), quantity, ignore, ties=ties)
    return found or [replace(nothing, reason=_NONE, cancelled=cancelled)]


def _rank_iit3(connected: list[System], effort: Effort) -> list[IIT3Result]:
    """By Φ, then size, then the last in lexicographic order, as PyPhi 1.2 does."""
    costs = [IIT3.seconds(len(each.nodes)) for each in connected]
    results = []
    with Monitor(IIT3.title, sum(costs), visible=effort.progress) as monitor:
        for each, cost in zip(connected, costs, strict=True):
            with suppress(UnreachableState):
                results.append(_iit3.analyse(each, monitor.weighted(cost), effort))
    return sorted(results, key=lambda r: (r.phi, len(r.nodes), r.nodes), reverse=True)


def _exclude_iit3(ranked: list[IIT3Result]) -> list[IIT3Result]:
    accepted: list[IIT3Result] = []
    while ranked and (top := ranked[0].phi):
        level = [each for each in ranked if each.phi == top]
        rivals = [each for each in ranked if each.phi + each.leeway >= top]
        taken: set[int] = set()
        for each in level:
            if taken.isdisjoint(each.nodes):
                taken.update(each.nodes)
                others = tuple(other.nodes for other in rivals if other is not each)
                accepted.append(replace(each, tied_with=others))
        ranked = [each for each in ranked if taken.isdisjoint(each.nodes)]
    return accepted


def _rank_iit4(
    connected: list[System], quantity: Quantity, effort: Effort
) -> list[tuple[float, System]]:
    scored = zip(values(connected, quantity, effort).tolist(), connected, strict=True)
    return sorted((pair for pair in scored if pair[0] > 0), key=lambda pair: -pair[0])


def _exclude_iit4(
    ranked: list[tuple[float, System]], quantity: Quantity, effort: Effort, rule: Rule
) -> tuple[list[IIT4Result], tuple[Units, ...]]:
    """The complexes, and the sets that cancelled each other.

    Overlapping candidates that tie in φ_s compete by Φ; if that ties too, none is a complex.
    """
    from animatry.phi._iit4.candidate import ties

    accepted: list[IIT4Result] = []
    cancelled: tuple[Units, ...] = ()
    while ranked:
        # In the order of their units, so that rounding does not decide which comes first.
        level = [each for phi_s, each in ranked if ties(phi_s, ranked[0][0])]
        level.sort(key=lambda each: each.nodes[::-1])
        winners = []
        for group in _chains(level):
            rivals = [
                _iit4.analyse(each, quantity, ignore, ties=rule, effort=effort) for each in group
            ]
            if len(rivals) > 1:
                most = max(each.structure_phi for each in rivals)
                rivals = [each for each in rivals if ties(each.structure_phi, most)]
            if len(rivals) == 1:
                winners += rivals
            else:
                cancelled += tuple(each.nodes for each in rivals)
        for winner in winners:
            others = tuple(each.nodes for each in level if each.nodes != winner.nodes)
            accepted.append(replace(winner, tied_with=others, cancelled=cancelled))
        taken = {unit for result in accepted for unit in result.nodes}
        ranked = [pair for pair in ranked[len(level) :] if taken.isdisjoint(pair[1].nodes)]
    return accepted, cancelled


def _chains(level: list[System]) -> list[list[System]]:
    """Group candidates that are linked by chains of overlap."""
    groups: list[list[System]] = []
    for candidate in level:
        units = set(candidate.nodes)
        linked = [g for g in groups if any(units.intersection(each.nodes) for each in g)]
        groups = [group for group in groups if group not in linked]
        groups.append([each for group in linked for each in group] + [candidate])
    return groups
