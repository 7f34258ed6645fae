"""The `animatry` command. Heavy imports wait inside the commands, so that help is quick."""

import sys
import warnings
from collections.abc import Callable
from functools import wraps
from io import TextIOWrapper
from typing import Any

import typer

from animatry.cli import experiments, parts, phi
from animatry.cli.stopping import stoppable
from animatry.cli.survey import survey
from animatry.worker import collect_garbage_seldom

app = typer.Typer(
    help="Evolve embodied neural controllers, and measure what evolved.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _telling(command: Callable[..., None]) -> Callable[..., None]:
    """Turn what a user can mend into one message and an exit status."""

    @wraps(command)
    def told(**arguments: Any) -> None:
        try:
            with stoppable(), warnings.catch_warnings():
                warnings.showwarning = lambda message, *_: typer.echo(
                    f"Warning: {message}", err=True
                )
                command(**arguments)
        except KeyboardInterrupt:
            resumes = command in (experiments.reproduce, experiments.run, survey)
            advice = " Finished work is kept: repeat the command to continue." * resumes
            typer.echo(f"Stopped.{advice}", err=True)
            raise typer.Exit(130) from None
        except (Exception, SystemExit) as error:
            from animatry.engine.faults import explain, is_explained

            if not is_explained(error):
                raise
            typer.echo(f"Error: {explain(error)}", err=True)
            raise typer.Exit(1) from None

    return told


for _command in (
    *(experiments.reproduce, experiments.run, experiments.report),
    *(parts.new, parts.check, parts.replay, parts.export, survey),
):
    app.command()(_telling(_command))
app.add_typer(phi.commands(_telling), name="phi")


def main() -> None:
    collect_garbage_seldom()
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, TextIOWrapper):
            # On Windows, a pipe or a file would otherwise get a code page that has no Φ.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    app(prog_name="animatry")
