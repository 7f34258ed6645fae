"""The options that choose a theory and a system, and how their text is read."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer


def option(
    metavar: str | None, text: str, *names: str, section: str | None = None, **rest: Any
) -> Any:
    return typer.Option(
        *names, help=text, metavar=metavar, rich_help_panel=section, show_default=False, **rest
    )


def flag(name: str, text: str, section: str | None = None) -> Any:
    return option(None, text, name, section=section)


State = Annotated[str, option("STATE", "Such as 1,0,0, the first unit first.", "--state")]
Nodes = Annotated[str | None, option("UNITS", "The units to analyse, such as A,C or 0,2.")]
Rule = Annotated[
    str | None,
    option(
        "NAME",
        "For IIT 4.0's tied purviews: largest_purview (the default), least_phi as in the paper's "
        "figures, or greatest_phi.",
    ),
]


class Version(StrEnum):
    three = "3"
    four = "4"


class QuantityName(StrEnum):
    iit3 = "iit3"
    iit4 = "iit4"
    iit4_2026 = "iit4_2026"
    iit4_structure = "iit4_structure"


@dataclass(frozen=True)
class Theory:
    iit: Annotated[Version | None, option("3|4", "The theory's version; by default 3.")] = None
    measure: Annotated[
        QuantityName | None, option("NAME", "In place of --iit: also iit4_2026 or iit4_structure.")
    ] = None

    @property
    def name(self) -> str:
        name = str(self.measure or f"iit{self.iit or 3}")
        if self.iit and not name.startswith(f"iit{self.iit}"):
            raise ValueError(f"--measure {name} contradicts --iit {self.iit}")
        return name


def refuse(reason: str, **options: Any) -> None:
    """Name the first of these options that was given."""
    for name, value in options.items():
        if value is not None and value is not False and value != []:
            raise ValueError(f"--{name.replace('_', '-')} {reason}")


def one_of(**options: Any) -> tuple[str, Any]:
    """The name and value of the only one that was given."""
    chosen = [pair for pair in options.items() if pair[1] is not None]
    if len(chosen) != 1:
        raise ValueError(f"give either {' or '.join(f'--{name}' for name in options)}")
    return chosen[0]


def state_of(text: str, name: str = "--state") -> list[int]:
    """Without commas or spaces, each digit is a unit."""
    values = re.split(r"\s*,\s*|\s+", text.strip("()[] ,"))
    if not all(re.fullmatch("[0-9]+", value) for value in values):
        raise ValueError(f"{name} takes a value for each unit, such as 1,0,0, not {text!r}")
    return list(map(int, values if len(values) > 1 else values[0]))


def numbers(text: str, name: str, kind: type = int) -> list[Any]:
    try:
        return [kind(item) for item in text.split(",")]
    except ValueError:
        wanted = "whole numbers" if kind is int else "numbers"
        raise ValueError(f"{name} takes {wanted} with commas between them, not {text!r}") from None


def one_or_each(text: str | None, name: str, kind: type = int) -> Any:
    """A number for all the units, or a list with one for each."""
    if text is None:
        return None
    values = numbers(text, name, kind)
    return values if len(values) > 1 else values[0]


def pair_of(text: str, name: str, example: str) -> tuple[str, str]:
    """The two sides of a colon."""
    if text.count(":") != 1:
        raise ValueError(f"{name} takes a form such as {example}, not {text!r}")
    first, _, second = text.partition(":")
    return first, second
