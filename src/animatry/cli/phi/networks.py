"""The options that name a TPM's file, and the network and runs that are read for them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from animatry.cli.phi.options import flag, one_or_each, option, refuse

_SECTION = "Reading the TPM"
Cm = Annotated[
    Path | None, option("FILE", "The connectivity matrix, a row a sender.", section=_SECTION)
]
Sizes = Annotated[
    str | None,
    option("N,...", "Each unit's number of states, or one for all (IIT 4.0).", section=_SECTION),
]


class Network(NamedTuple):
    """`keywords` has the labels, and any cm or sizes. `loss` is None without --factorise."""

    tpm: Any
    keywords: dict[str, Any]
    loss: float | None


@dataclass(frozen=True)
class Source:
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A TPM in CSV, TSV, NPY or MAT, or PyPhi's JSON."),
    ]
    order: Annotated[
        str | None,
        option(
            "ORDER",
            "little (the default) if the first unit changes fastest, else big.",
            "--order",
            section=_SECTION,
        ),
    ] = None
    factorise: Annotated[
        bool,
        flag(
            "--factorise", "Accept units that are not independent, and report the loss.", _SECTION
        ),
    ] = False
    variable: Annotated[
        str | None, option("NAME", "The variable of a MAT file.", section=_SECTION)
    ] = None

    def read(self, **options: Any) -> Network:
        """The TPM alone, for an analysis that takes no connectivity matrix."""
        from animatry.phi import read_tpm

        options |= {"order": self.order, "factorise": self.factorise, "variable": self.variable}
        tpm, labels, loss = read_tpm(self.file, **options)
        return Network(tpm, {"labels": labels}, loss if self.factorise else None)

    def connected(self, cm: Path | None) -> Network:
        """With that connectivity matrix, or else with any that the TPM's file holds."""
        from animatry.phi.files import cm_beside_tpm, read_cm

        network = self.read()
        labels = network.keywords["labels"]
        network.keywords["cm"] = read_cm(cm, labels) if cm else cm_beside_tpm(self.file)
        return network

    def for_measure(self, measure: str, cm: Path | None, sizes: str | None) -> Network:
        if measure == "iit3":
            refuse("is for IIT 4.0 only", sizes=sizes)
            return self.connected(cm)
        refuse("is for IIT 3.0 only", cm=cm)
        if sizes is None:
            return self.read()
        levels = one_or_each(sizes, "--sizes")
        network = self.read(sizes=levels)
        network.keywords["sizes"] = levels
        return network


def read_run(file: Path, network: Network) -> list[Any]:
    """Each trial's states, in the order of the network's units. If only the run names the units,
    the network takes its names."""
    from animatry.phi import read_recording
    from animatry.signals.labels import unit_labels

    run, units = read_recording(file, axes="sample,channel"), network.tpm.shape[1]
    labels, letters = network.keywords["labels"], unit_labels(None, len(run.labels))
    if labels and run.labels != letters:
        if missing := [label for label in labels if label not in run.labels]:
            raise ValueError(f"{file} has no column of states for the unit {missing[0]!r}")
        return [trial[:, [run.labels.index(label) for label in labels]] for trial in run.trials]
    if len(letters) != units:
        raise ValueError(
            f"{file} has {len(letters)} columns of states, but there are {units} units"
        )
    # Columns that have no names are given these letters too.
    if labels and labels != letters and set(labels) == set(letters):
        raise ValueError(f"name the columns of {file} in the TPM's order, {','.join(labels)}")
    network.keywords["labels"] = labels or run.labels
    return run.trials
