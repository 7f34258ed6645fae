"""What a request is expected to take, which is all that limits its size."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.budget import Budget, Cost
from animatry.phi import _iit4
from animatry.phi.candidates import candidates
from animatry.phi.quantities import IIT3, Quantity, named
from animatry.phi.substrate import System, members, system
from animatry.phi.tpms import Sizes, Tables, as_tpm, leads_to, state_values
from animatry.signals.labels import Nodes

_SCREENED = 1 << 22  # About how many entries of TPMs are read, to learn how many are reachable.
_EXAMINED = 8  # The most systems of one size whose costs are estimated.
_LONG = 100.0  # seconds


class Load(NamedTuple):
    """So many systems of one size, of which `sample` is typical."""

    sample: Sequence[System]
    number: float


def cost(
    tpm: Tables,
    state: ArrayLike | None = None,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    *,
    measure: str = "iit3",
    complexes: bool = False,
    sizes: Sizes | None = None,
    labels: Sequence[str] | None = None,
) -> Cost:
    """The CPU time, in `seconds`, and the memory, as a `size` in bytes, that a request is expected
    to take. It is the estimate that is held against `hours` and `gigabytes`.

    Args:
        state: The one to be analysed. With none, the cost is that of `all_states`.
        complexes: Give the cost of `complexes` or `major_complex` in that state.

    The other arguments are those of `iit3` and `iit4`.
    """
    quantity = named(measure)
    quantity.check_cm(cm)
    if state is None and (complexes or nodes is not None):
        raise ValueError("the cost of complexes, or of some nodes, needs a state")
    given = [0] * as_tpm(tpm, sizes=sizes).shape[1] if state is None else state
    network = system(tpm, given, cm, nodes, labels, sizes)
    quantity.check_binary(network.sizes)
    if complexes:
        return expected(of_subsets(network, candidates(network, quantity)), quantity)
    if state is None:
        return expected([in_states(network, np.arange(len(network.tpm)))], quantity)
    return expected([Load([network], 1)], quantity)


def by_size(systems: Iterable[System]) -> list[Load]:
    groups = defaultdict(list)
    for each in systems:
        groups[len(each.nodes)].append(each)
    return [
        Load([group[place] for place in _spread(len(group), len(group[0].tpm))], len(group))
        for group in groups.values()
    ]


def in_states(network: System, states: NDArray[np.intp], times: float = 1) -> Load:
    """The network in each of these numbered states, so many times over."""
    levels = network.levels(tuple(range(len(network.state))))
    chosen = states[_spread(len(states), len(network.tpm))].tolist()
    sample = [replace(network, state=state_values(state, levels)) for state in chosen]
    return Load(sample, times * len(states))


def of_subsets(network: System, masks: NDArray[np.intp]) -> list[Load]:
    """These sets of the network's candidate units."""
    sizes, loads = np.bitwise_count(masks), []
    for size in set(sizes.tolist()):
        own = masks[sizes == size]
        sample = own[_spread(len(own), len(network.tpm))].tolist()
        loads.append(
            Load([network.part(members(mask, network.nodes)) for mask in sample], len(own))
        )
    return loads


def checked_cost(loads: Sequence[Load], quantity: Quantity, budget: Budget) -> Cost:
    """The cost to hold against a budget: none, if the loads are so small that they surely fit."""
    units = max((len(load.sample[0].nodes) for load in loads), default=0)
    binary = not any(each.sizes for load in loads for each in load.sample)
    if binary and quantity.surely_within(budget, units, sum(load.number for load in loads)):
        return Cost()
    return expected(loads, quantity)


def expected(loads: Iterable[Load], quantity: Quantity) -> Cost:
    """The cost of all the loads, one system after another."""
    total, each, above = Cost(), 0.0, 0
    for sample, number in sorted(loads, key=lambda load: -len(load.sample[0].nodes)):
        units = len(sample[0].nodes)
        # Examining a long search takes time, so smaller systems are judged by the larger ones.
        scaled = number * each * quantity.seconds(units) / quantity.seconds(above)
        if quantity is IIT3 and each > _LONG and scaled < total.seconds / 2:
            total += Cost(scaled)
            continue
        typical = _typical(sample, quantity)
        each, above = typical.seconds, units
        total += replace(typical, seconds=number * each)
    return total


def _typical(sample: Sequence[System], quantity: Quantity) -> Cost:
    """The mean time and the greatest memory. An unreachable state takes next to no time."""
    reachable = [each for each in sample if quantity is not IIT3 or _reachable(each)] or sample
    total, count = Cost(), 0
    for count, each in enumerate(reachable[:_EXAMINED], 1):
        total += _of_one(each, quantity)
        if quantity is IIT3 and total.seconds > (_LONG if count < 3 else 1):
            break
    return replace(total, seconds=total.seconds / count * len(reachable) / len(sample))


def _of_one(chosen: System, quantity: Quantity) -> Cost:
    if quantity is not IIT3:
        return _iit4.cost(chosen, quantity)
    from animatry.phi._iit3 import costs

    return costs.cost(chosen)


def _reachable(chosen: System) -> bool:
    return leads_to(chosen.conditioned(), chosen.own_state())


def _spread(count: int, states: int) -> list[int]:
    """Some places in a list of systems that have so many states. A regular step could keep meeting
    the same bits of a state's number, so it is the golden ratio of the list."""
    most = min(max(_SCREENED // states, 1), 128)
    places = (np.arange(1, 1 + 4 * min(count, most)) * 0.6180339887 % 1 * count).astype(np.intp)
    return list(dict.fromkeys(places.tolist()))[:most]
