"""`animatry phi gates` and `weights`: a TPM from a description of its network."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from animatry.cli.arguments import given
from animatry.cli.phi.options import one_or_each, option

Out = Annotated[Path | None, option("FILE", "Save the TPM as CSV; by default it is printed.")]


def gates(
    *,
    gates: Annotated[
        list[str],
        typer.Argument(
            metavar="GATE...",
            help='One for each unit, such as "A=OR(B,NOT(C))". The gates are AND, OR, XOR, NAND, '
            "NOR, XNOR, MAJORITY, COPY and NOT.",
        ),
    ],
    noise: Annotated[
        str | None, option("P,...", "A unit's chance of doing the opposite; one, or one for each.")
    ] = None,
    out: Out = None,
) -> None:
    """The TPM of a logic circuit."""
    from animatry import phi

    circuit: dict[str, str] = {}
    for text in gates:
        name, _, gate = map(str.strip, text.partition("="))
        if not (name.isidentifier() and gate):
            raise ValueError(f'a gate has a form such as "A=OR(B,C)", not {text!r}')
        if name in circuit:
            raise ValueError(f"unit {name} has two gates")
        circuit[name] = gate
    tpm = phi.tpm_from_gates(circuit, **given(noise=one_or_each(noise, "--noise", float)))
    _write(tpm, list(circuit), out)


def weights(
    *,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="The weights, with a row for each sender.")
    ],
    thresholds: Annotated[
        str | None, option("X,...", "One for all units, or one for each; by default 0.")
    ] = None,
    gain: Annotated[
        float | None, option("X", "The slope of a logistic function; by default it is a step.")
    ] = None,
    off: Annotated[
        int | None, option("0|-1", "What a unit that is off sends; by default 0.")
    ] = None,
    at_threshold: Annotated[
        str | None,
        option("RULE", "At its threshold a unit is off (the default), on, keep or random."),
    ] = None,
    out: Out = None,
) -> None:
    """The TPM of units that weigh their inputs."""
    from animatry import phi
    from animatry.phi.files import read_weights

    if out and out.exists() and out.samefile(file):
        raise ValueError(f"--out would replace the weights in {file}")
    matrix, labels = read_weights(file)
    options = given(thresholds=one_or_each(thresholds, "--thresholds", float), gain=gain)
    options |= given(off=off, at_threshold=at_threshold)
    _write(phi.tpm_from_weights(matrix, **options), labels, out)


def _write(tpm: Any, labels: Sequence[str], out: Path | None) -> None:
    """Every digit is kept, since ties depend on the last ones."""
    from animatry.formatting import spreadsheet_cell
    from animatry.storage import write_text

    if out and out.suffix.lower() != ".csv":
        raise ValueError(f"--out writes CSV, so its name must end in .csv, not {out.name!r}")
    text = io.StringIO()
    rows = ([int(p) if p in (0, 1) else p for p in row] for row in tpm.tolist())
    csv.writer(text, lineterminator="\n").writerows([map(spreadsheet_cell, labels), *rows])
    if out:
        write_text(out, text.getvalue())
    else:
        typer.echo(text.getvalue(), nl=False)
