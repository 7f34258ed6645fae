"""The options that the commands for recordings share, and how their text is read."""

import re
from dataclasses import dataclass
from typing import Annotated, Any

import typer

from animatry.cli.arguments import given


def for_recording(text: str, *names: str, **options: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="For a recording", **options)


Margin = Annotated[float | None, for_recording("On is this far above the threshold.")]
Unseen = Annotated[
    str | None, for_recording("What follows an unseen state: uniform (the default) or off.")
]
Surrogate = Annotated[
    str | None, for_recording("The baseline's kind: shift (the default), trials or phase.")
]


@dataclass(frozen=True)
class Layout:
    """The options that say how a recording's file is laid out."""

    variable: Annotated[str | None, typer.Option(help="The variable of a MAT file.")] = None
    axes: Annotated[
        str | None, for_recording("The axes in order, such as trial,channel,sample.")
    ] = None
    roles: Annotated[
        list[str] | None,
        for_recording(
            "What columns hold, such as rat=subject,ms=time. The roles are channel, time, index, "
            "trial, subject, condition and ignore."
        ),
    ] = None
    header: Annotated[
        bool | None, for_recording("Whether a first row of numbers names the channels.")
    ] = None
    empty_rows: Annotated[str | None, for_recording("skip them, or take each as a gap.")] = None
    rate: Annotated[float | None, for_recording("Samples a second, if the file does not say.")] = (
        None
    )

    @property
    def keywords(self) -> dict[str, Any]:
        return given(**vars(self) | {"roles": _role_pairs(self.roles)})


def _role_pairs(texts: list[str] | None) -> dict[str, str] | None:
    """A column's name may hold a comma, so an item ends only after its role."""
    if not texts:
        return None
    text, item = ",".join(texts), r"(.+?)=\s*(\w+)\s*(?:,|$)"
    if re.sub(item, "", text):
        raise ValueError(f"--roles takes pairs such as rat=subject,ms=time, not {text!r}")
    return {column.strip(): role for column, role in re.findall(item, text)}


def threshold_of(text: str | None) -> str | list[float] | None:
    try:
        return None if text is None else [float(item) for item in text.split(",")]
    except ValueError:
        return text
