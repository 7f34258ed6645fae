"""A Webots project in which a network drives the vehicle task's robot."""

import json
import math
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from numpy.typing import NDArray
from pydantic import ValidationError

from animatry.brains import Phenotype
from animatry.brains.controllers import AnyController
from animatry.brains.network import Network, activations
from animatry.brains.network.schedule import schedule
from animatry.brains.network.writes import FIRST_NEURON, ONE
from animatry.engine import draw, record
from animatry.export.formulas import formula
from animatry.storage import write_text
from animatry.tasks import vehicles
from animatry.tasks.vehicles import Vehicle

Side = Literal["left", "right"]
SIDES = get_args(Side)  # in the order of the task's episodes

NAME = "vehicle"  # Webots finds a controller by a folder and a file of the same name
SENSORS = ("ls0", "ls1")
MOTORS = ("left wheel motor", "right wheel motor")
LONGEST_PHYSICS_STEP = 8  # ms
LONGEST_STEP = 2**15 - 1  # ms: Webots sends a sampling period as a 16-bit integer


def to_webots(network: AnyController, out: str | PathLike[str], *, side: Side = "left") -> Path:
    """Write a Webots project into the folder `out`, and return its world file.

    The world and the controller follow the settings in `network.about["task"]`, or `Vehicle`'s
    defaults. The robot starts on that `side` of the lamp.

    Raises:
        ValueError: It is not a vehicle's weighted-sum network, or Webots cannot use its settings.
        FileExistsError: A file of the project is there with other contents. Nothing is written.
    """
    if isinstance(network, Phenotype):
        raise ValueError(
            "only weighted-sum networks export to Webots, and this controller's brain is "
            f"{network.architecture.name}"
        )
    if side not in SIDES:
        raise ValueError(f"side must be 'left' or 'right', not {side!r}")
    task, world = _task_of(network), Path(out) / "worlds" / f"{NAME}.wbt"
    files = {
        Path(out) / "controllers" / NAME / f"{NAME}.py": _controller(network, task),
        world: _world(network, task, side),
    }
    for path, text in files.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise FileExistsError(
                f"{path} already exists and differs, so nothing was written; "
                "remove it, or export to another folder"
            )
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_text(path, text)
    return world


def expected_path(network: Network, task: Vehicle, side: Side) -> NDArray[np.float64]:
    """Where our own simulator takes the robot: (x, y) at the start and after each step."""
    longer = task.model_copy(update={"steps": task.steps + 1})  # a frame precedes its step
    state = record(longer, network, workers=1, precision="float64").state
    return np.column_stack([state[axis][0, SIDES.index(side)] for axis in "xy"])


def _task_of(network: Network) -> Vehicle:
    saved = network.about.get("task", {"name": "vehicle"})
    name = saved.get("name") if isinstance(saved, Mapping) else None
    if name != "vehicle":
        raise ValueError(
            "only a network of the vehicle task exports to Webots, "
            f"and this one's task is {repr(name) if name else 'unnamed'}"
        )
    if (network.inputs, network.outputs) != (len(SENSORS), len(MOTORS)):
        raise ValueError(
            f"a vehicle has {len(SENSORS)} inputs and {len(MOTORS)} outputs, "
            f"but this network has {network.inputs} and {network.outputs}"
        )
    try:
        return Vehicle.restore({key: x for key, x in saved.items() if key != "name"})
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(f"the network's task.{fault['loc'][0]}: {fault['msg']}") from None


def _milliseconds(task: Vehicle) -> int:
    step = round(min(1000 * task.step_time, LONGEST_STEP))
    if not math.isclose(step, 1000 * task.step_time):
        raise ValueError(
            f"Webots steps by whole milliseconds, from 1 to {LONGEST_STEP}, "
            f"but the network's task.step_time is {task.step_time} s"
        )
    return step


def _controller(network: Network, task: Vehicle) -> str:
    plan, _ = schedule(network.packed(), np.dtype(np.float64))
    first, ordinary, end, cycles, slots, _ = plan.plans[0].tolist()
    edges = list(zip(plan.sources.tolist(), plan.weights.tolist(), strict=False))
    writes = [
        (slot, activations.NAMES[activation], edges[start:stop])
        for slot, activation, start, stop, _ in plan.writes[:end].tolist()
    ]
    return _render(
        "controller.py",
        # JSON escapes every line break, so no text can leave its comment.
        about=json.dumps(dict(network.about), indent=2, skipkeys=True, default=str).splitlines(),
        task=task,
        step=_milliseconds(task),
        formulas={activation: formula(activation) for _, activation, _ in writes},
        lists={"PRIMING": writes[first:ordinary], "UPDATE": writes[ordinary:]},
        cycles=cycles,
        slots=slots,
        one=ONE,
        first=FIRST_NEURON,
    )


def _world(network: Network, task: Vehicle, side: Side) -> str:
    step = _milliseconds(task)
    episodes = draw(task, len(SIDES), 0)
    start = dict(zip(episodes.fields, episodes.start[:, SIDES.index(side)], strict=True))
    return _render(
        "world.wbt",
        task=task,
        v=vehicles,
        physics_step=max(n for n in range(1, LONGEST_PHYSICS_STEP + 1) if step % n == 0),
        start=start,
        path=expected_path(network, task, side),
    )


def _render(template: str, **values: Any) -> str:
    templates = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.globals.update(
        name=NAME, sensors=SENSORS, motors=MOTORS, pi=math.pi, numbers=_numbers
    )
    return templates.get_template(f"{template}.jinja").render(values)


def _numbers(*values: float) -> str:
    return " ".join(f"{value:.12g}" for value in values)
