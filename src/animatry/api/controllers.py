"""Load a saved controller, show it at work, or take it to another program."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from animatry.api.parts import Brains, brains_by_name, task_of
from animatry.brains import Phenotype, graphs
from animatry.brains.controllers import AnyController, read_controller
from animatry.engine import Evaluator, Task, draw
from animatry.engine.film import film
from animatry.storage import Location, write_text
from animatry.tasks import TASKS


def load_controller(path: Location, brain: Brains = None) -> AnyController:
    """A saved network, or a controller of any brain.

    A file holds no code, so a brain of your own must be given: as an object, a class or a file.
    """
    return _runnable(path, brain)


def _read(controller: AnyController | Location) -> AnyController:
    return controller if isinstance(controller, AnyController) else read_controller(controller)


def _runnable(given: AnyController | Location, brain: Brains) -> AnyController:
    controller, offered = _read(given), brains_by_name(brain)
    name = controller.architecture.name if isinstance(controller, Phenotype) else "network"
    if offered and name not in offered:
        raise ValueError(f"this controller's brain is {name}, not {' or '.join(offered)}")
    if not isinstance(controller, Phenotype):
        return controller
    form = controller.architecture.given(offered[name]) if offered else controller.architecture
    _ = form.brain  # which raises, and says what to give, if there is no code
    return replace(controller, architecture=form)


def replay(
    network: AnyController | Location,
    out: Location,
    task: Task | Location | None = None,
    *,
    brain: Brains = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    episode: int = 0,
) -> dict[str, float]:
    """Write a GIF of one episode, and return its scores.

    A champion's file names its task and that task's settings, which `settings` may change. A task
    or a brain of your own must be given, because loading a controller never runs code.

    Args:
        network: A controller of any brain, or its file.
        out: The GIF's path.
        task: A `Task`, its .py file or a built-in name.
        seed: Draws the episodes.
        episode: Which of them to show, from 0.
    """
    from animatry.report import save_gif

    if Path(out).suffix.lower() != ".gif":
        raise ValueError(f"the replay is a GIF, so its name must end in .gif, not {out}")
    network = _runnable(network, brain)
    saved = dict(network.about.get("task", {}))
    name = saved.pop("name", None)
    if task is None and name not in TASKS:
        raise ValueError(
            f"the network's task ({name or 'unnamed'}) is not part of animatry, so it must be "
            f"asked for: give --task its file, or one of {', '.join(TASKS)}"
        )
    chosen = task_of(task or name, settings or {}, {name: saved})
    if not 0 <= episode < (chosen.cases or episode + 1):
        among = f" of the task's {chosen.cases} `cases`" if chosen.cases else ""
        raise ValueError(f"there is no episode {episode}{among}; they count from 0")
    episodes = draw(chosen, chosen.cases or episode + 1, seed)
    shown = film(Evaluator(chosen), network, episodes.take(episode))
    save_gif(shown, out)
    return shown.scores


def export_network(
    network: AnyController | Location,
    to: Literal["webots", "dot"],
    out: Location,
    *,
    brain: Brains = None,
) -> Path:
    """Write a Webots project for a vehicle, or a Graphviz file. Returns the file to open.

    Args:
        network: A controller or its file. Only a weighted-sum network can go to Webots.
        out: The project's folder, or the Graphviz file.
        brain: Is needed to draw a controller of your own brain.
    """
    network = _read(network)
    if to == "webots":
        from animatry.export import to_webots

        return to_webots(network, out)
    if to != "dot":
        raise ValueError(f"a network exports to webots or dot, not {to!r}")
    if Path(out).exists() and not Path(out).read_bytes().startswith(b"digraph network"):
        raise FileExistsError(f"{out} already exists, and was left as it is")
    shown = _runnable(network, brain)
    graph = graphs.to_networkx(shown) if isinstance(shown, Phenotype) else shown.to_networkx()
    write_text(Path(out), graphs.to_dot(graph))
    return Path(out)
