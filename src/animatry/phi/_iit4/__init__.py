"""IIT 4.0 (Albantakis et al. 2023): φ_s, distinctions, relations and the structure's Φ.

Both kinds of minimum partition minimise a ratio, the φ lost over the connections severed. At a
trial ratio λ, the sum of (loss − λ·severed) splits over units and is easy to minimise; a negative
minimum shows a better partition, whose ratio is the next λ (Dinkelbach's method). Trying λ plus
the tolerance makes the largest of tied partitions win, as the theory asks. The search is imported
on first use, because Numba is slow to load.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from numpy.typing import ArrayLike

from animatry.phi._iit4.costs import cost
from animatry.phi._iit4.result import Block, IIT4Result
from animatry.phi._iit4.sides import TwoSided
from animatry.phi.quantities import IIT3, IIT4, IIT4_2026, IIT4_STRUCTURE, Quantity, named
from animatry.phi.substrate import Distinction, System, Units, system
from animatry.progress import Advance, Monitor
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    from animatry.phi._iit4.candidate import Specified

__all__ = ["TwoSided", "analyse", "cost", "iit4", "value"]


def iit4(
    tpm: ArrayLike,
    state: ArrayLike,
    nodes: Nodes | None = None,
    *,
    measure: str = "iit4_structure",
    variant: Literal["2023", "2026"] = "2023",
    labels: Sequence[str] | None = None,
    progress: bool = True,
) -> IIT4Result:
    """The exact IIT 4.0 analysis of up to 8 binary units.

    Args:
        tpm: The network's TPM in any form that `as_tpm` takes, the first unit changing fastest.
        state: A 0 or 1 for every unit of the network.
        nodes: The units to analyse, by number or label. The rest are background.
        measure: The quantity that the result gives as `phi`: "iit4_structure" for Φ, "iit4" for
            φ_s, or "iit4_2026" for its revision, which implies that variant.
        variant: "2026" caps φ_s as Mayner, Marshall and Tononi do, so that a deterministic
            system has none.
        labels: The units' names; A, B, C and so on by default.
        progress: Show a bar on a terminal if the call lasts more than a second.

    Raises:
        UnreachableState: If no state leads to this one.
    """
    quantity = named(measure)
    if str(variant) not in ("2023", "2026"):
        raise ValueError(f'the variant must be "2023" or "2026", not {variant!r}')
    revised = str(variant) == "2026"
    if quantity is IIT3:
        raise ValueError('measure="iit3" is not part of IIT 4.0: call iit3')
    if revised and quantity is IIT4:
        raise ValueError('measure="iit4" is the φ_s of 2023: for its revision, use "iit4_2026"')
    chosen = system(tpm, state, None, nodes, labels)
    with Monitor(quantity.title, visible=progress) as monitor:
        return analyse(chosen, quantity, monitor.advance, revised=revised)


def value(chosen: System, quantity: Quantity, advance: Advance) -> tuple[float, bool]:
    """The quantity alone, which is quicker than a result, and whether a tie decided it."""
    from animatry.phi._iit4.candidate import Candidate

    candidate = Candidate(chosen, advance)
    if quantity is IIT4_STRUCTURE:
        structure = candidate.structure(*(side.state for side in candidate.specified))
        return sum(structure.sums()), candidate.order_matters()
    phi_s = candidate.phi_s if quantity is IIT4 else candidate.capped_phi_s()
    if "winners" not in vars(candidate):
        advance(1)
    return phi_s, False


def analyse(
    chosen: System, quantity: Quantity, advance: Advance, *, revised: bool = False
) -> IIT4Result:
    IIT4_STRUCTURE.check_size(len(chosen.nodes))

    from animatry.phi._iit4.candidate import Candidate, positive, weaker

    variant = "2026" if revised or quantity is IIT4_2026 else "2023"
    if not chosen.nodes:
        return IIT4Result(chosen, quantity.name, variant, reason="the system is empty")
    candidate = Candidate(chosen, advance)
    phi_s = candidate.capped_phi_s() if variant == "2026" else candidate.phi_s
    cause, effect = candidate.specified
    structure = candidate.structure(cause.state, effect.state)
    distinction_phi, relation_phi = structure.sums()
    units, bits = chosen.subsets(), range(candidate.n)
    columns = (
        *candidate.winners[0].tolist(),
        structure.causes.tolist(),
        structure.effects.tolist(),
    )
    distinctions = [
        Distinction(
            mechanism, min(cause_phi, effect_phi), units[c], cause_phi, units[e], effect_phi
        )
        for mechanism, cause_phi, effect_phi, c, e in zip(units, *columns, strict=True)
        if c and e
    ]
    informative = positive(min(cause.information, effect.information))
    return IIT4Result(
        system=chosen,
        measure=quantity.name,
        variant=variant,
        phi_s=phi_s,
        structure_phi=distinction_phi + relation_phi,
        tied=candidate.order_matters(),
        partition=_blocks(units, weaker(cause, effect)) if informative else (),
        cause_state=tuple(cause.state >> bit & 1 for bit in bits),
        effect_state=tuple(effect.state >> bit & 1 for bit in bits),
        cause_information=cause.information,
        effect_information=effect.information,
        distinctions=tuple(sorted(distinctions, key=lambda d: (len(d.mechanism), d.mechanism))),
        relation_count=structure.relation_count(),
        relation_phi=relation_phi,
        reason=None if phi_s else candidate.why_zero(),
    )


def _blocks(units: list[Units], side: "Specified") -> tuple[Block, ...]:
    labels = dict(zip(side.block.tolist(), side.label.tolist(), strict=True))
    names = ("inputs", "outputs", "both")
    return tuple(Block(units[block], names[label]) for block, label in labels.items() if block)
