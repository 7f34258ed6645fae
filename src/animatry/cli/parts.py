"""The commands for single tasks, brains, optimisers and controllers."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

from animatry import studies
from animatry.cli.experiments import Set, settings_in
from animatry.formatting import listed

ControllerFile = Annotated[Path, Argument(metavar="CONTROLLER.json")]
BrainFile = Annotated[
    str | None, Option(metavar="BRAIN.py", help="Needed for a brain of your own.")
]


def new(
    folder: Annotated[Path, Argument(metavar="FOLDER")],
    study: Annotated[
        studies.Name | None, Option(help="Copy this study's experiment instead.")
    ] = None,
    brain: Annotated[
        bool, Option("--brain", help="Also write a brain, to run against a built-in one.")
    ] = False,
) -> None:
    """Write a small working task and experiment to edit."""
    from animatry.api.projects import new

    files = new(folder, study, brain=brain)
    echo(f"Wrote {', '.join(map(str, files))}")
    echo(f"Next: animatry run {shlex.quote(files[-1].as_posix())}")


def check(
    file: Annotated[str, Argument(metavar="FILE", help="A .py file, or an experiment.")],
    task: Annotated[str | None, Option(metavar="TASK.py", help="Try a brain on this task.")] = None,
    set_: Set = None,
) -> None:
    """Try each task, brain and optimiser of a file or an experiment, and explain any fault."""
    from animatry.api.checks import checked
    from animatry.engine.scores import means

    for what, scores in checked(file, settings_in(set_), task):
        average = {name: x[0] for name, x in means(scores).items()} if scores else {}
        echo(f"{what} passes." + f" A random controller scores: {listed(average)}" * bool(scores))


def replay(
    controller: ControllerFile,
    out: Annotated[Path, Option(metavar="FILE.gif")],
    task: Annotated[
        str | None, Option(metavar="TASK.py", help="Needed for a task of your own.")
    ] = None,
    brain: BrainFile = None,
    set_: Set = None,
    seed: Annotated[int, Option(min=0, help="Draws the episodes.")] = 0,
    episode: Annotated[int, Option(min=0, max=100_000, help="Which of them.")] = 0,
) -> None:
    """Write a GIF of a controller in one episode."""
    from animatry.api.controllers import replay

    scores = replay(
        controller,
        out,
        task,
        brain=brain,
        settings=settings_in(set_),
        seed=seed,
        episode=episode,
    )
    echo(f"Wrote {out}: {listed(scores)}")


def export(
    controller: ControllerFile,
    to: Annotated[Literal["webots", "dot"], Option()],
    out: Annotated[Path, Option(metavar="PATH")],
    brain: BrainFile = None,
) -> None:
    """Write a vehicle's Webots project, or a controller's Graphviz file."""
    from animatry.api.controllers import export_network

    echo(f"Wrote {export_network(controller, to, out, brain=brain)}")
