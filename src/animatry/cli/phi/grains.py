"""`animatry phi ei`, `macro`, `intrinsic` and `best-grain`: a network at coarser grains."""

from functools import partial
from typing import Annotated, Any

from animatry.cli.arguments import given, items
from animatry.cli.phi.answers import Shared, Threaded
from animatry.cli.phi.networks import Cm, Source
from animatry.cli.phi.options import Nodes, Rule, State, numbers, option, refuse, state_of

Groups = Annotated[
    list[str] | None,
    option(
        "UNITS:ON",
        "A macro unit and the counts at which it is on: A,B:2 needs both, and A,B:1,2 either. "
        "Repeat it for each group.",
    ),
]
_READERS: dict[str, Any] = {
    "on": partial(numbers, name="a macro unit's on"),
    "steps": lambda text: int(text) if text.isdecimal() else text,
    "map": partial(state_of, name="a macro unit's map"),
}


def ei(
    *,
    group: Groups = None,
    macro_states: Annotated[
        str | None, option("NAMES", "In place of groups, each row's macro state, such as x,x,x,y.")
    ] = None,
    source: Source,
    shared: Shared,
) -> None:
    """Effective information and causal emergence."""
    from animatry import phi

    network = source.read(joint=not source.factorise)
    options = network.keywords | given(groups=_parts(group, "on"), macro_states=items(macro_states))
    call = partial(phi.effective_information, network.tpm, **options)
    shared.answer(call, network.loss)


def macro(
    *,
    state: State,
    group: Groups = None,
    box: Annotated[
        list[str] | None,
        option(
            "UNITS:UNIT", "A black box and its output, such as A,B,C:C. Repeat it for each box."
        ),
    ] = None,
    steps: Annotated[int, option("N", "How long the boxes run; by default 1.")] = 1,
    nodes: Nodes = None,
    source: Source,
    cm: Cm = None,
    shared: Threaded,
) -> None:
    """IIT 3.0's Φ of groups and black boxes."""
    from animatry import phi

    if not (group or box):
        raise ValueError("give the macro units with --group or --box")
    network = source.connected(cm)
    options = given(groups=_parts(group, "on"), boxes=_parts(box, "output"), steps=steps)
    options |= given(nodes=items(nodes), factorise=source.factorise)
    call = partial(phi.macro, network.tpm, state_of(state), **network.keywords, **options)
    shared.answer(call, network.loss)


def intrinsic(
    *,
    state: Annotated[
        list[str],
        option("STATE", "Such as 1,0,0. Repeat it for a history, oldest first.", "--state"),
    ],
    unit: Annotated[
        list[str],
        option(
            "UNITS:ON",
            "A macro unit, such as A,B:2, A,B:map=0101 or A:2:steps=2:mediators=C. Repeat it "
            "for each.",
        ),
    ],
    measure: Annotated[
        str | None, option("NAME", "iit4_structure (the default), iit4 or iit4_2026.")
    ] = None,
    rule: Rule = None,
    source: Source,
    shared: Threaded,
) -> None:
    """IIT 4.0 for a system of macro units."""
    from animatry import phi

    history, units, network = list(map(state_of, state)), _parts(unit, "on") or [], source.read()
    options = network.keywords | given(measure=measure, ties=rule)
    call = partial(phi.intrinsic, network.tpm, history, units, **options)
    shared.answer(call, network.loss)


def best_grain(
    *,
    by: Annotated[str, option("NAME", "phi (the default) for IIT 3.0, iit4, or ei.")] = "phi",
    state: Annotated[
        str | None, option("STATE", "Such as 1,0,0. The search by ei takes none.", "--state")
    ] = None,
    nodes: Nodes = None,
    over: Annotated[
        str | None, option("KIND", "By phi: groups (the default), boxes or both.")
    ] = None,
    steps: Annotated[str | None, option("N,...", "How long boxes run; by default 1,2.")] = None,
    largest: Annotated[
        int | None, option("N", "By iit4: the most units in a macro unit; by default 4.")
    ] = None,
    top: Annotated[int, option("N", "How many to rank; by default 5, and 0 for all.", min=0)] = 5,
    source: Source,
    cm: Cm = None,
    shared: Threaded,
) -> None:
    """Search every grain, and rank the best."""
    from animatry import phi

    if by != "phi":
        refuse("is for --by phi only", cm=cm, over=over, steps=steps)
    if over in (None, "groups"):
        refuse("needs --over boxes or --over both", steps=steps)
    options = given(state=None if state is None else state_of(state), nodes=items(nodes))
    micro = None
    if by == "phi":
        network = source.connected(cm)
        micro = partial(phi.major_complex, network.tpm, **network.keywords, **options)
        options["factorise"] = source.factorise
    else:
        network = source.read(joint=by == "ei" and not source.factorise)
    options |= given(over=over, steps=None if steps is None else numbers(steps, "--steps"))
    options |= network.keywords | given(largest=largest)
    call = partial(phi.best_grain, network.tpm, by=by, top=top or None, **options)
    shared.answer(call, network.loss, micro)


def _parts(texts: list[str] | None, default: str) -> list[dict[str, Any]] | None:
    """Macro units from text such as A,B:2:steps=2, in which a value without a name is `default`."""
    parts = []
    for text in texts or ():
        units, *settings = text.split(":")
        part: dict[str, Any] = {"units": items(units)}
        for setting in settings:
            key, _, value = setting.rpartition("=")
            if (key := key.strip() or default) in part:
                raise ValueError(f"the macro unit {text!r} gives its {key} twice")
            part[key] = _READERS.get(key, items)(value.strip())
        parts.append(part)
    return parts or None
