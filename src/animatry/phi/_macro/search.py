"""The search for the grain at which a network is most integrated, or most informative."""

from collections.abc import Iterable, Sequence

from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.phi._macro import by_ei, by_phi, information
from animatry.phi._macro.layouts import KINDS
from animatry.phi._macro.ranking import QUANTITIES, BestGrain, Request
from animatry.phi.substrate import system
from animatry.signals.arrays import whole
from animatry.signals.labels import Nodes


def best_grain(
    tpm: ArrayLike,
    state: ArrayLike | None = None,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    *,
    by: str = "phi",
    over: str = "groups",
    steps: int | Iterable[int] | None = None,
    factorise: bool = False,
    largest: int | None = None,
    top: int | None = 5,
    labels: Sequence[str] | None = None,
    workers: int | None = None,
    progress: bool = True,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> BestGrain:
    """Search every grain, and rank the best. The values are exact.

    Args:
        by: "phi" tries every subset of `nodes` at each of its grains, as `macro` does, and passes
            over those that are unreachable or dependent. "ei" tries every grouping of the whole
            network, as `effective_information` does, and takes no state. "iit4" finds the
            admissible intrinsic units of one step, and ranks their systems by φ_s.
        over: By "phi", the grains: "groups", "boxes", or "both", which adds groups of boxes.
        steps: For boxes, the numbers of steps to try; by default 1 and 2, since boxes that hide a
            unit have no Φ in one step.
        factorise: By "phi", keep the marginals of dependent groups, as `macro` can.
        largest: By "iit4", the most micro units in one macro unit; by default 4.
        top: How many grains to rank, or None for all. Those that tie for the best always are.

    The other arguments are those of `macro`.
    """
    if by not in QUANTITIES:
        raise ValueError(f"by must be one of {', '.join(QUANTITIES)}, not {by!r}")
    if over not in KINDS:
        raise ValueError(f"over must be one of {', '.join(KINDS)}, not {over!r}")
    for name, given, takers in (
        ("state", state is not None, ("phi", "iit4")),
        ("nodes", nodes is not None, ("phi", "iit4")),
        ("cm", cm is not None, ("phi",)),
        (f"over={over!r}", over != "groups", ("phi",)),
        ("factorise", factorise, ("phi",)),
        ("largest", largest is not None, ("iit4",)),
    ):
        if given and by not in takers:
            raise ValueError(f"the search by {by} takes no {name}; that by {takers[0]} does")
    durations = _durations(steps, over)
    top = None if top is None else whole("top", top)
    request = Request(Budget(hours, gigabytes), workers, progress, top)
    if by == "ei":
        table = information.checked_table(tpm)
        return by_ei.search(table, information.names_of(tpm, table, labels), request)

    if state is None:
        raise ValueError(f'the search by {by} needs a state; that by="ei" needs none')
    network = system(tpm, state, cm, nodes, labels)
    if not network.nodes:
        raise ValueError("the search needs at least one unit in nodes")
    if by == "phi":
        return by_phi.search(network, over, durations, factorise, request)

    from animatry.phi._macro import by_iit4

    return by_iit4.search(network, whole("largest", 4 if largest is None else largest), request)


def _durations(steps: int | Iterable[int] | None, over: str) -> tuple[int, ...]:
    if steps is None:
        return (1,) if over == "groups" else (1, 2)
    listed = steps if isinstance(steps, Iterable) else [steps]
    durations = tuple(sorted({whole("steps", each) for each in listed}))
    if not durations:
        raise ValueError("steps must list at least one number of steps")
    if over == "groups" and durations != (1,):
        raise ValueError('only boxes run for several steps: search by="phi" with over="boxes"')
    return durations
