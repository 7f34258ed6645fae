"""The way to look inside a system without first computing its Φ."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget
from animatry.phi._iit3.severed import IIT3System
from animatry.phi._iit4.inspection import IIT4Inspection
from animatry.phi.effort import Effort
from animatry.phi.inspection import Inspection
from animatry.phi.quantities import IIT3, named
from animatry.phi.substrate import system
from animatry.phi.tpms import Sizes, Tables
from animatry.signals.labels import Nodes


def inspect(
    tpm: Tables,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    *,
    measure: str = "iit3",
    sizes: Sizes | None = None,
    labels: Sequence[str] | None = None,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> Inspection:
    """A system whose mechanisms can be examined one at a time. Nothing is computed until asked.

    The arguments are those of `iit3` and `iit4`, and `measure` chooses the theory.
    """
    quantity = named(measure)
    quantity.check_cm(cm)
    chosen = system(tpm, state, cm, nodes, labels, sizes)
    quantity.check_binary(chosen.sizes)
    effort = Effort(Budget(hours, gigabytes), None, progress=True)
    if quantity is IIT3:
        return IIT3System(chosen, effort=effort)
    return IIT4Inspection(chosen, quantity.name, _allowed=effort)
