"""`animatry phi mechanism`, `cut` and `relations`: the parts from which Φ is made."""

from functools import partial
from typing import Annotated, Any

from animatry.cli.arguments import given, items
from animatry.cli.phi.answers import Answer, Shared
from animatry.cli.phi.networks import Cm, Network, Sizes, Source
from animatry.cli.phi.options import (
    Nodes,
    Rule,
    State,
    Theory,
    one_of,
    option,
    pair_of,
    refuse,
    state_of,
)

Senders = Annotated[
    str | None, option("UNITS", "Sever the connections from these units to the others.")
]
Blocks = Annotated[
    list[str] | None,
    option(
        "UNITS:SIDE",
        "In place of --senders, a block of an IIT 4.0 partition with what it loses: A,B:inputs, "
        "outputs or both. Repeat it for each block.",
    ),
]


def mechanism(
    *,
    state: State,
    units: Annotated[str, option("UNITS", 'The mechanism, such as A,B; "" for none.', "--units")],
    cause: Annotated[str | None, option("UNITS", "A purview in the past.")] = None,
    effect: Annotated[str | None, option("UNITS", "Or a purview in the future.")] = None,
    theory: Theory,
    nodes: Nodes = None,
    senders: Senders = None,
    block: Blocks = None,
    source: Source,
    cm: Cm = None,
    sizes: Sizes = None,
    shared: Shared,
) -> None:
    """A mechanism's repertoire and minimum partition."""
    direction, purview = one_of(cause=cause, effect=effect)
    network = source.for_measure(theory.name, cm, sizes)
    request = direction, units, purview

    def call(**allowed: float) -> Answer:
        inside = _inspected(network, state, nodes, theory.name, senders, block or None, **allowed)
        found = inside.minimum_partition(*request) if units else inside.repertoire(*request)
        information = inside.information(*request)
        sentence = f"The {direction} information is {information:.6f}."
        return Answer(found, {"information": information}, [sentence])

    shared.answer(call, network.loss, staged=True)


def cut(
    *,
    state: State,
    senders: Senders = None,
    block: Blocks = None,
    theory: Theory,
    nodes: Nodes = None,
    source: Source,
    cm: Cm = None,
    sizes: Sizes = None,
    shared: Shared,
) -> None:
    """A system under a cut of your choosing."""
    one_of(senders=senders, block=block or None)
    network = source.for_measure(theory.name, cm, sizes)
    call = partial(_inspected, network, state, nodes, theory.name, senders, block or None)
    shared.answer(call, network.loss, staged=True)


def relations(
    *,
    state: State,
    degree: Annotated[int, option("N", "The most distinctions in one; by default 2.")] = 2,
    nodes: Nodes = None,
    rule: Rule = None,
    source: Source,
    sizes: Sizes = None,
    shared: Shared,
) -> None:
    """IIT 4.0's relations between distinctions."""
    from animatry import phi

    network = source.for_measure("iit4_structure", None, sizes)
    options = network.keywords | given(ties=rule)

    def call(**allowed: Any) -> Any:
        result = phi.iit4(network.tpm, state_of(state), items(nodes), **options, **allowed)
        return result.relations(degree)

    shared.answer(call, network.loss, staged=True)


def _inspected(
    network: Network,
    state: str,
    nodes: str | None,
    measure: str,
    senders: str | None,
    blocks: list[str] | None,
    **allowed: Any,
) -> Any:
    """The system, under any cut that was given."""
    from animatry import phi

    if measure == "iit3":
        refuse("is for IIT 4.0 only: give --senders", block=blocks)
    system = network.tpm, state_of(state)
    options = network.keywords | allowed | given(nodes=items(nodes), measure=measure)
    if senders is None and blocks is None:
        return phi.inspect(*system, **options)
    _, severed = one_of(senders=senders, block=blocks)
    if blocks:
        severed = [pair_of(block, "--block", "A,B:inputs") for block in blocks]
    # A cut under IIT 4.0 is judged by the states that the intact system specifies.
    intact: Any = (phi.inspect if measure == "iit3" else phi.iit4)(*system, **options)
    return intact.under_cut(severed)
