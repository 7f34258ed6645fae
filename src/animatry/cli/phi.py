"""`animatry phi`: integrated information of a TPM or a recording."""

import re
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from animatry.cli import recordings
from animatry.cli.recordings import for_recording, given, items, role_pairs, threshold_of

if TYPE_CHECKING:
    from animatry.result import Result


_RANGES = {
    "phi_range": "tied purviews of equal size",
    "phi_range_any_size": "tied purviews of any size",
    "phi_range_per_cut": "those of any size, chosen afresh for each cut as Hanson and Walker do",
}


class Theory(StrEnum):
    three = "3"
    four = "4"


class QuantityName(StrEnum):
    iit3 = "iit3"
    iit4 = "iit4"
    iit4_2026 = "iit4_2026"
    iit4_structure = "iit4_structure"


def _for_tpm(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="For a TPM", **options)


def phi(
    file: Annotated[
        Path, typer.Argument(help="A CSV, TSV, NPY, MAT or EEG file, or a PyPhi network in JSON.")
    ],
    state: Annotated[
        str | None,
        typer.Option(help="Such as 1,0,0, the first unit first; by default, all states."),
    ] = None,
    recording: Annotated[
        bool, typer.Option("--recording", help="The file is a recording, not a TPM.")
    ] = False,
    iit: Annotated[Theory | None, typer.Option(help="The theory's version; by default 3.")] = None,
    measure: Annotated[
        QuantityName | None,
        typer.Option(help="In place of --iit: also iit4_2026 or iit4_structure.", metavar="NAME"),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    plot: Annotated[Path | None, typer.Option(help="Save a picture to this file.")] = None,
    variable: recordings.Variable = None,
    workers: Annotated[int | None, typer.Option(help="Threads; by default one a core.")] = None,
    nodes: Annotated[str | None, _for_tpm("The units to analyse, such as A,C or 0,2.")] = None,
    cm: Annotated[Path | None, _for_tpm("A file with the connectivity matrix (IIT 3.0).")] = None,
    order: Annotated[
        str | None, _for_tpm("little (the default) if the first unit changes fastest, else big.")
    ] = None,
    factorise: Annotated[
        bool, _for_tpm("Accept units that are not independent, and report the loss.", "--factorise")
    ] = False,
    complexes: Annotated[
        bool, _for_tpm("Find the complexes, the major one first.", "--complexes")
    ] = False,
    ties: Annotated[bool, _for_tpm("Give Φ's range over tied purviews.", "--ties")] = False,
    channels: Annotated[str | None, for_recording("Such as Fz,Cz or 0,2; by default all.")] = None,
    axes: recordings.Axes = None,
    roles: recordings.Roles = None,
    pool: Annotated[
        bool, for_recording("Give one result for all subjects and conditions.", "--pool")
    ] = False,
    pool_only: Annotated[
        str | None, for_recording("Pool over these columns alone, such as subject.")
    ] = None,
    lag: Annotated[
        str | None, for_recording("Samples to the next state, by default 1; or such as 20ms.")
    ] = None,
    rate: recordings.Rate = None,
    threshold: Annotated[
        str | None, for_recording("median (the default), mean, a number, or one for each channel.")
    ] = None,
    margin: recordings.Margin = None,
    unseen: recordings.Unseen = None,
    surrogate: recordings.Surrogate = None,
    surrogates: Annotated[int | None, for_recording("For the baseline; by default 59.")] = None,
    resamples: Annotated[int | None, for_recording("For the interval; by default 40.")] = None,
    seed: Annotated[int | None, for_recording("For both of those; by default 0.", min=0)] = None,
    hours: Annotated[float | None, for_recording("The most CPU time; by default 1.")] = None,
    header: recordings.Header = None,
    empty_rows: recordings.EmptyRows = None,
) -> None:
    """Exact integrated information (Φ) of a transition probability matrix or a recording."""
    from animatry import phi as library
    from animatry.phi.files import cm_beside_tpm

    name = str(measure or f"iit{iit or 3}")
    if iit and not name.startswith(f"iit{iit}"):
        raise ValueError(f"--measure {name} contradicts --iit {iit}")
    bits = None if state is None else _state(state)
    if pool and pool_only:
        raise ValueError("--pool-only contradicts --pool")
    reading = given(channels=items(channels), axes=axes, roles=role_pairs(roles))
    reading |= given(header=header, empty_rows=empty_rows, rate=rate)
    counting = given(lag=lag, threshold=threshold_of(threshold), margin=margin, unseen=unseen)
    counting |= given(pool=pool or items(pool_only))
    testing = given(surrogate=surrogate, surrogates=surrogates, resamples=resamples)
    testing |= given(seed=seed, hours=hours)
    loading = given(order=order, factorise=factorise or None)
    stated = given(nodes=nodes, complexes=complexes or None, ties=ties or None)
    notes: dict[str, Any] = {}
    details: list[str] = []
    results: list[Result]

    if recording:
        _refuse(loading | stated | given(cm=cm), "is for a TPM, not a recording")
        found = library.read_recording(file, variable=variable, **reading)
        result = library.from_recording(
            found, measure=name, state=bits, workers=workers, **counting, **testing
        )
        results = [result]
        if isinstance(result, Mapping):
            details = [f"{group}: {own}" for group, own in result.items()]
    else:
        _refuse(reading | counting | testing, "needs --recording")
        if name != "iit3":
            _refuse(given(cm=cm), "is for IIT 3.0 only")
        if name not in ("iit3", "iit4_structure"):
            _refuse(given(ties=ties or None), "is for IIT 3.0 or --measure iit4_structure")
        tpm, labels, loss = library.read_tpm(file, variable=variable, **loading)
        matrix = (
            library.read_cm(cm, labels) if cm else cm_beside_tpm(file) if name == "iit3" else None
        )
        if bits is None:
            _refuse(stated, "needs --state")
            results = [
                library.all_states(tpm, matrix, measure=name, labels=labels, workers=workers)
            ]
        else:
            results = _in_state(tpm, bits, matrix, items(nodes), labels, name, complexes)
        if factorise:
            notes["factorisation_loss"] = loss
        if ties:
            notes |= _ranges(results[0], name)

    if plot:
        _save(results[0], plot)
    if as_json:
        listed = (
            {"complexes": [each.to_dict() for each in results if each.to_dict()["nodes"]]}
            if complexes
            else {}
        )
        typer.echo(results[0].to_json(**notes, **listed))
    else:
        typer.echo(
            "\n\n".join([*details, *map(str, results), "\n".join(_sentences(notes))]).rstrip()
        )


def _in_state(
    tpm: Any, state: list[int], cm: Any, nodes: Any, labels: Any, measure: str, complexes: bool
) -> "list[Result]":
    from animatry import phi as library

    if complexes:
        found = library.complexes(tpm, state, cm, nodes, measure=measure, labels=labels)
        return [*found] or [
            library.major_complex(tpm, state, cm, nodes, measure=measure, labels=labels)
        ]
    if measure == "iit3":
        return [library.iit3(tpm, state, cm, nodes, labels=labels)]
    return [library.iit4(tpm, state, nodes, measure=measure, labels=labels)]


def _ranges(result: Any, measure: str) -> dict[str, Any]:
    spans = {"phi_range": result.phi_range(seconds=5)}
    if measure == "iit3":
        spans["phi_range_any_size"] = result.phi_range(any_size=True, seconds=5)
        spans["phi_range_per_cut"] = result.phi_range(any_size=True, per_cut=True, seconds=5)
    return {key: span._asdict() for key, span in spans.items()}


def _sentences(notes: dict[str, Any]) -> list[str]:
    sentences = []
    if "factorisation_loss" in notes:
        loss = notes["factorisation_loss"]
        sentences.append(
            f"Factorising moved a row of the TPM by up to {loss:.6g} in total variation."
        )
    for key, kind in _RANGES.items():
        if span := notes.get(key):
            least, greatest = round(span["least"], 6), round(span["greatest"], 6)
            rest = "" if span["complete"] else " or wider (too many choices to try them all)"
            sentences.append(f"Over {kind}, Φ is {least} to {greatest}{rest}.")
    return sentences


def _save(result: "Result", path: Path) -> None:
    import matplotlib

    matplotlib.use("agg")
    figure: Any = result.plot().figure
    figure.savefig(path, dpi=150)


def _refuse(options: dict[str, Any], reason: str) -> None:
    for name in options:
        raise ValueError(f"--{name.replace('_', '-')} {reason}")


def _state(text: str) -> list[int]:
    digits = re.sub(r"[\s,()\[\]]", "", text)
    if not re.fullmatch("[01]+", digits):
        raise ValueError(f"--state takes a 0 or 1 for each unit, such as 1,0,0, not {text!r}")
    return list(map(int, digits))
