"""IIT 4.0 (Albantakis et al. 2023): φ_s, distinctions, relations and the structure's Φ.

Both kinds of minimum partition minimise a ratio, the φ lost over the connections severed. At a
trial ratio λ, the sum of (loss − λ·severed) splits over units and is easy to minimise; a negative
minimum shows a better partition, whose ratio is the next λ (Dinkelbach's method). Trying λ plus
the tolerance makes the largest of tied partitions win, as the theory asks. The search is imported
on first use, because Numba is slow to load.
"""

from collections.abc import Sequence
from typing import Literal

from numpy.typing import ArrayLike

from animatry.budget import GIGABYTES, HOURS, Budget, Cost
from animatry.phi._iit4.costs import typical_cost
from animatry.phi._iit4.result import IIT4Result
from animatry.phi._iit4.rules import LARGEST_PURVIEW, Rule, check_rule
from animatry.phi._iit4.sides import TwoSided
from animatry.phi.effort import MODEST, Effort
from animatry.phi.quantities import (
    FEWER_UNITS,
    IIT3,
    IIT4,
    IIT4_2026,
    IIT4_STRUCTURE,
    Quantity,
    named,
)
from animatry.phi.substrate import System, system
from animatry.phi.tpms import Sizes, Tables
from animatry.progress import Advance, Monitor
from animatry.signals.labels import Nodes

__all__ = ["TwoSided", "analyse", "cost", "iit4", "typical_cost", "value"]

_WORTH_A_PROBE = 1e-3  # seconds


def iit4(
    tpm: Tables,
    state: ArrayLike,
    nodes: Nodes | None = None,
    *,
    measure: str = "iit4_structure",
    variant: Literal["2023", "2026"] = "2023",
    sizes: Sizes | None = None,
    ties: Rule = LARGEST_PURVIEW,
    labels: Sequence[str] | None = None,
    progress: bool = True,
    workers: int | None = None,
    hours: float = HOURS,
    gigabytes: float = GIGABYTES,
) -> IIT4Result:
    """The exact IIT 4.0 analysis of a system.

    Args:
        tpm: The network's TPM in any form that `as_tpm` takes, the first unit changing fastest.
        state: A value for every unit of the network: 0 or 1, unless `sizes` allows more.
        nodes: The units to analyse, by number or label. The rest are background.
        measure: The quantity that the result gives as `phi`: "iit4_structure" for Φ, "iit4" for
            φ_s, or "iit4_2026" for its revision, which implies that variant. With the last two,
            the structure is found only when it is first read.
        variant: "2026" caps φ_s as Mayner, Marshall and Tononi do, so that a deterministic
            system has none.
        sizes: How many states each unit has, or one number for them all, if they are not binary.
        ties: Which of a distinction's tied purviews to take: the "largest_purview", or those that
            together give the "least_phi", as the paper's figures do, or the "greatest_phi".
        labels: The units' names; A, B, C and so on by default.
        progress: Show a bar on a terminal if the call lasts more than a second.
        workers: The number of threads; by default one for each core. It changes no value.
        hours, gigabytes: The CPU time and the memory that the call, and each part of its result
            that is found later, may be expected to take.

    Raises:
        UnreachableState: If no state leads to this one.
        OverBudget: If the measure is expected to take more than was allowed.
    """
    quantity = named(measure)
    if str(variant) not in ("2023", "2026"):
        raise ValueError(f'the variant must be "2023" or "2026", not {variant!r}')
    revised = str(variant) == "2026"
    if quantity is IIT3:
        raise ValueError('measure="iit3" is not part of IIT 4.0: call iit3')
    if revised and quantity is IIT4:
        raise ValueError('measure="iit4" is the φ_s of 2023: for its revision, use "iit4_2026"')
    check_rule(ties)
    effort = Effort(Budget(hours, gigabytes), workers, progress)
    chosen = system(tpm, state, None, nodes, labels, sizes)
    advice = FEWER_UNITS
    if quantity is IIT4_STRUCTURE:
        advice += ', or ask for φ_s alone with measure="iit4" (--measure iit4)'
    what = f"the {quantity.title} of {len(chosen.nodes)} units"
    # At worst every state ties and is searched, and no sample is needed if even that would fit.
    expected = _typical(chosen, quantity)
    worst = Cost(expected.seconds * len(chosen.tpm), expected.size)
    if expected.size <= 1e9 * gigabytes and not effort.budget.allows(worst):
        expected = cost(chosen, quantity)
    effort.budget.require(expected, what, advice)
    with Monitor(quantity.title, visible=progress) as monitor:
        return analyse(chosen, quantity, monitor.advance, revised=revised, ties=ties, effort=effort)


def cost(chosen: System, quantity: Quantity) -> Cost:
    """The CPU time and memory for one quantity of one system in one state."""
    typical = _typical(chosen, quantity)
    if typical.seconds < _WORTH_A_PROBE or not chosen.nodes:
        return typical
    from animatry.phi._iit4.probes import probed_cost

    return probed_cost(chosen, quantity)


def _typical(chosen: System, quantity: Quantity) -> Cost:
    return typical_cost(chosen.levels(chosen.nodes), quantity, len(chosen.tpm) * len(chosen.state))


def value(
    chosen: System,
    quantity: Quantity,
    advance: Advance,
    *,
    ties: Rule = LARGEST_PURVIEW,
    effort: Effort = MODEST,
) -> float:
    """The quantity alone. The caller must have checked the cost."""
    from animatry.phi._iit4.analysis import Analysis

    analysis = Analysis(chosen, ties, effort, advance, unfold=quantity is IIT4_STRUCTURE)
    if quantity is IIT4_STRUCTURE:
        return analysis.structure().sums.phi
    return analysis.phi_s(revised=quantity is IIT4_2026)


def analyse(
    chosen: System,
    quantity: Quantity,
    advance: Advance,
    *,
    revised: bool = False,
    ties: Rule = LARGEST_PURVIEW,
    effort: Effort = MODEST,
) -> IIT4Result:
    """The caller must have checked the quantity's cost. `effort` governs all that comes later."""
    from animatry.phi._iit4.analysis import Analysis

    revised |= quantity is IIT4_2026
    named_as = chosen, quantity.name, "2026" if revised else "2023", ties
    if not chosen.nodes:
        return IIT4Result(*named_as, reason="the system is empty")
    analysis = Analysis(chosen, ties, effort, advance, unfold=quantity is IIT4_STRUCTURE)
    phi_s = analysis.phi_s(revised=revised)
    reason = None if phi_s else analysis.candidate.why_zero()
    return IIT4Result(*named_as, phi_s, *analysis.candidate.information, reason, _analysis=analysis)
