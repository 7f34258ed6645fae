"""`animatry phi tpm`: integrated information in one state or in all, and the complexes."""

from typing import Annotated, Any

from animatry.cli.arguments import given, items
from animatry.cli.phi.answers import Answer, Threaded
from animatry.cli.phi.networks import Cm, Sizes, Source
from animatry.cli.phi.options import Nodes, Rule, Theory, flag, option, refuse, state_of

_RANGES = {
    "phi_range": "tied purviews of equal size",
    "phi_range_any_size": "tied purviews of any size",
    "phi_range_per_cut": "those of any size, chosen afresh for each cut as Hanson and Walker do",
}


def tpm(
    *,
    state: Annotated[
        str | None,
        option("STATE", "Such as 1,0,0, the first unit first; by default, all states.", "--state"),
    ] = None,
    theory: Theory,
    nodes: Nodes = None,
    complexes: Annotated[
        bool, flag("--complexes", "Find the complexes, the major one first.")
    ] = False,
    ties: Annotated[bool, flag("--ties", "Give Φ's range over tied purviews.")] = False,
    rule: Rule = None,
    source: Source,
    cm: Cm = None,
    sizes: Sizes = None,
    shared: Threaded,
) -> None:
    """Exact Φ of a transition probability matrix (TPM)."""
    from animatry import phi

    measure = theory.name
    if measure == "iit3":
        refuse("is for IIT 4.0 only", rule=rule)
    elif measure != "iit4_structure":
        refuse("is for IIT 3.0 or --measure iit4_structure", ties=ties)
    if state is None:
        refuse("needs --state", nodes=nodes, complexes=complexes, ties=ties)
        if measure != "iit4_structure":
            refuse("changes no φ_s: give --measure iit4_structure, or a --state", rule=rule)
    network = source.for_measure(measure, cm, sizes)
    keywords = network.keywords | given(ties=rule)

    def call(**limits: Any) -> Answer:
        if state is None:
            return Answer(phi.all_states(network.tpm, measure=measure, **keywords, **limits))
        system, options = (
            (network.tpm, state_of(state)),
            keywords | limits | given(nodes=items(nodes)),
        )
        if complexes:
            found = phi.complexes(*system, measure=measure, **options)
            major = found[0] if found else phi.major_complex(*system, measure=measure, **options)
            listed = {"complexes": [each.to_dict() for each in found]}
            answer = Answer(major, listed, list(map(str, found[1:])))
        elif measure == "iit3":
            answer = Answer(phi.iit3(*system, **options))
        else:
            answer = Answer(phi.iit4(*system, measure=measure, **options))
        if ties:
            spans = _ranges(answer.result, measure)
            answer.extra |= {key: span._asdict() for key, span in spans.items()}
            answer.after = [*answer.after, "\n".join(map(_sentence, spans, spans.values()))]
        return answer

    shared.answer(call, network.loss)


def _ranges(result: Any, measure: str) -> dict[str, Any]:
    spans = {
        "phi_range": result.phi_range(seconds=5),
        "phi_range_any_size": result.phi_range(any_size=True, seconds=5),
    }
    if measure == "iit3":
        spans["phi_range_per_cut"] = result.phi_range(any_size=True, per_cut=True, seconds=5)
    elif result.rule != "largest_purview":  # The other rules choose among all sizes.
        del spans["phi_range"]
    return spans


def _sentence(key: str, span: Any) -> str:
    rest = "" if span.complete else " or wider (too many choices to try them all)"
    return f"Over {_RANGES[key]}, Φ is {round(span.least, 6)} to {round(span.greatest, 6)}{rest}."
