"""Actual causation (Albantakis, Marshall, Hoel and Tononi 2019): what caused what in a transition.

The kernels are imported on first use, because Numba is slow to load.
"""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS
from animatry.phi._actual.account import Account, account
from animatry.phi._actual.pace import PacedEffort
from animatry.phi._actual.transition import Background, Partitions, transition
from animatry.signals.labels import Nodes


def actual(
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
) -> Account:
    """The actual causes and effects in one transition of binary units.

    Args:
        tpm: The network's TPM in any form that `as_tpm` takes, the first unit changing fastest.
        before: A 0 or 1 for every unit of the network.
        after: The same, one step later.
        cm: `cm[i][j]` is 1 if unit i feeds unit j. A missing input is averaged out.
        sources: The units to take at the earlier time, by number or label; by default all.
        targets: Those to take at the later time.
        labels: The units' names; A, B, C and so on by default.
        background: The units that are not sources are "fixed" as they were before, or "noised".
        partitions: "all" those of the theory, or only those into "two blocks", as PyPhi's `TRI`.
        hours: Refuse a request that is expected to take more CPU time.
        gigabytes: Refuse one that is expected to take more memory.
        workers: The threads for a large transition; by default one for each core.
        progress: Show a bar on a terminal if the call lasts more than a second.

    Raises:
        ImpossibleTransition: If a target could not have done what it did.
    """
    effort = PacedEffort.of(hours, gigabytes, workers, progress)
    chosen = transition(tpm, before, after, cm, sources, targets, labels, background, partitions)
    chosen.require_possible()
    return account(chosen, effort)
