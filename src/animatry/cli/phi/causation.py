"""`animatry phi actual`, `nexus` and `chain`: what caused what."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from animatry.cli.arguments import given, items
from animatry.cli.phi.answers import Answer, Threaded
from animatry.cli.phi.networks import Cm, Source, read_run
from animatry.cli.phi.options import flag, one_of, option, pair_of, refuse, state_of

_INSIDE = "Looking inside"
_BEFORE = option("STATE", "The earlier state, such as 1,0,0.")
_AFTER = option("STATE", "The next one.")
Partitions = Annotated[
    str | None, option("KIND", 'all (the default), or "two blocks" as in PyPhi\'s TRI.')
]


@dataclass(frozen=True)
class Scope:
    sources: Annotated[str | None, option("UNITS", "The earlier units; by default all.")] = None
    targets: Annotated[str | None, option("UNITS", "The later units; by default all.")] = None
    background: Annotated[
        str | None, option("KIND", "The other units are fixed (the default) or noised.")
    ] = None
    partitions: Partitions = None

    @property
    def keywords(self) -> dict[str, Any]:
        units = given(sources=items(self.sources), targets=items(self.targets))
        return units | given(background=self.background, partitions=self.partitions)


def actual(
    *,
    before: Annotated[str | None, _BEFORE] = None,
    after: Annotated[str | None, _AFTER] = None,
    run: Annotated[
        Path | None, option("FILE", "In place of those, every transition of a table of states.")
    ] = None,
    irreducibility: Annotated[bool, flag("--irreducibility", "Find 𝒜 too.")] = False,
    scope: Scope,
    occurrence: Annotated[
        str | None, option("UNITS", "Examine one link of these units.", section=_INSIDE)
    ] = None,
    cause: Annotated[str | None, option("UNITS", "Their candidate cause.", section=_INSIDE)] = None,
    effect: Annotated[
        str | None, option("UNITS", "Or their candidate effect.", section=_INSIDE)
    ] = None,
    keep: Annotated[
        list[str] | None,
        option(
            "UNITS:UNITS",
            "Cut all connections but those from these sources to these targets. Repeat it for "
            "each pair.",
            section=_INSIDE,
        ),
    ] = None,
    source: Source,
    cm: Cm = None,
    shared: Threaded,
) -> None:
    """The actual causes and effects in a transition."""
    from animatry import phi

    if occurrence is None:
        refuse("needs --occurrence", cause=cause, effect=effect)
    else:
        direction, purview = one_of(cause=cause, effect=effect)
        refuse("is of a whole account, not of one --occurrence", irreducibility=irreducibility)
    if shared.estimate:
        refuse("cannot be estimated alone", occurrence=occurrence, keep=keep)
    network = source.connected(cm)
    if run:
        refuse("is for one transition, not a --run", before=before, after=after)
        refuse("is for one transition, not a --run", occurrence=occurrence, keep=keep)
        trials = read_run(run, network)
        befores = [state for trial in trials for state in trial[:-1].tolist()]
        afters = [state for trial in trials for state in trial[1:].tolist()]
        if not befores:
            raise ValueError(f"{run} has no transition, which takes two rows of one trial")
    elif before is None or after is None:
        raise ValueError("give --before and --after, or --run")
    else:
        befores, afters = [state_of(before, "--before")], [state_of(after, "--after")]
    options = network.keywords | scope.keywords

    def one(**limits: Any) -> Answer:
        account = phi.actual(network.tpm, befores[0], afters[0], **options | limits)
        if keep:
            pairs = (pair_of(pair, "--keep", "A,B:C") for pair in keep)
            account = account.under_cut([(items(x) or [], items(y) or []) for x, y in pairs])
        if occurrence is not None:
            return Answer(getattr(account, direction)(items(occurrence), items(purview)))
        if not irreducibility:
            return Answer(account)
        found = account.irreducibility()
        return Answer(account, {"irreducibility": found.to_dict()}, [str(found)])

    many = partial(
        phi.accounts, network.tpm, befores, afters, irreducibility=irreducibility, **options
    )
    # A batch judges an account and its 𝒜 together, which an estimate must.
    in_batch = run or (shared.estimate and irreducibility)
    shared.answer(many if in_batch else one, network.loss)


def nexus(
    *,
    before: Annotated[str, _BEFORE],
    after: Annotated[str, _AFTER],
    scope: Scope,
    source: Source,
    cm: Cm = None,
    shared: Threaded,
) -> None:
    """The irreducible parts of a transition, by their 𝒜."""
    from animatry import phi

    states = state_of(before, "--before"), state_of(after, "--after")
    network = source.connected(cm)
    options = network.keywords | scope.keywords
    call = partial(phi.nexus, network.tpm, *states, **options)
    shared.answer(call, network.loss)


def chain(
    *,
    run: Annotated[Path, option("FILE", "A table of states, a row a step, oldest first.")],
    sensors: Annotated[str, option("UNITS", 'The units that the world sets; "" for none.')],
    motors: Annotated[str, option("UNITS", "The units whose state is the action.")],
    step: Annotated[
        int | None, option("N", "The action's row, counting from 0; by default the last.", min=1)
    ] = None,
    depth: Annotated[int | None, option("N", "The most steps to go back.")] = None,
    partitions: Partitions = None,
    source: Source,
    cm: Cm = None,
    shared: Threaded,
) -> None:
    """The causes of an agent's action, back through time."""
    from animatry import phi

    network = source.connected(cm)
    states, *others = read_run(run, network)
    if others:
        raise ValueError(f"a chain lies within one trial, and {run} has {1 + len(others)}")
    if step is not None and step >= len(states):
        raise ValueError(f"there is no step {step}: {run} has {len(states)}, counting from 0")
    call = partial(
        phi.causal_chain,
        network.tpm,
        states if step is None else states[: step + 1],
        sensors=items(sensors or None) or [],
        motors=items(motors) or [],
        **network.keywords,
        **given(depth=depth, partitions=partitions),
    )
    shared.answer(call, network.loss, staged=True)
