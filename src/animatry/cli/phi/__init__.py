"""`animatry phi`: a command for each analysis of a TPM or a recording."""

from collections.abc import Callable
from typing import Any

import typer

from animatry.cli.arguments import flattened
from animatry.cli.phi import causation, circuits, grains, inside, integration, recorded
from animatry.cli.phi.parsing import Analyses, Analysis

_SECTIONS: dict[str, tuple[Callable[..., None], ...]] = {
    "Integrated information": (integration.tpm, recorded.recording),
    "Looking inside": (inside.mechanism, inside.cut, inside.relations),
    "Actual causation": (causation.actual, causation.nexus, causation.chain),
    "Grains": (grains.ei, grains.macro, grains.intrinsic, grains.best_grain),
    "Making a TPM": (circuits.gates, circuits.weights),
}


def commands(wrap: Callable[[Any], Any]) -> typer.Typer:
    """The group of commands, each of which is passed through `wrap`."""
    group = typer.Typer(
        cls=Analyses,
        help="Φ, actual causes and the best grain of a TPM or a recording.\n\n"
        "`animatry phi FILE` is short for `animatry phi tpm FILE`, or with --recording for "
        "`animatry phi recording FILE`. Each command has its own --help.",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for section, members in _SECTIONS.items():
        for command in members:
            group.command(cls=Analysis, rich_help_panel=section)(wrap(flattened(command)))
    return group
