"""IIT 3.0 (Oizumi, Albantakis and Tononi 2014): concepts, the minimum cut and Φ.

Inside the search, a cut is named by the mask of the units whose outputs to the others it severs,
so cut 0 is the intact system. Every φ is a whole number of millionths, which makes ties and flows
exact. The search is imported on first use, because Numba is slow to load.
"""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.phi._iit3.result import IIT3Result
from animatry.phi._iit3.severed import Cut
from animatry.phi.effort import MODEST, Effort
from animatry.phi.quantities import IIT3
from animatry.phi.substrate import System, members, system
from animatry.progress import Advance, Monitor
from animatry.signals.labels import Nodes


def iit3(
    tpm: ArrayLike,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    *,
    labels: Sequence[str] | None = None,
    progress: bool = True,
    workers: int | None = None,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> IIT3Result:
    """The exact IIT 3.0 Φ of a system of binary units.

    Args:
        tpm: The network's TPM in any form that `as_tpm` takes, the first unit changing fastest.
        state: A 0 or 1 for every unit of the network.
        cm: `cm[i][j]` is 1 if unit i feeds unit j. A missing input is averaged out.
        nodes: The units to analyse, by number or label. The rest are held in their state.
        labels: The units' names; A, B, C and so on by default.
        progress: Show a bar on a terminal if the call lasts more than a second.
        workers: The number of threads; by default one for each core. It changes no value.
        hours, gigabytes: The CPU time and the memory that the call may be expected to take.

    Raises:
        UnreachableState: If no state leads to this one.
        OverBudget: If the call is expected to take more than was allowed.
    """
    effort = Effort(Budget(hours, gigabytes), workers, progress)
    chosen = system(tpm, state, cm, nodes, labels)

    from animatry.phi._iit3.costs import require

    require(chosen, effort.budget)
    with Monitor(IIT3.title, visible=progress) as monitor:
        return analyse(chosen, monitor.advance, effort)


def analyse(candidate: System, advance: Advance, effort: Effort = MODEST) -> IIT3Result:
    """The caller must have checked the cost."""
    from animatry.phi._iit3.cuts import Search

    phi, mask, tied, reason, leeway = Search.of(candidate, effort).verdict(advance)
    cut = Cut(*(members(side, candidate.nodes) for side in (mask, ~mask))) if mask else None
    return IIT3Result(candidate, phi, cut, tied, reason, leeway, effort=effort)
