"""The built-in tasks."""

from animatry.engine import Task
from animatry.tasks.poles import Poles
from animatry.tasks.reaching import Reaching
from animatry.tasks.vehicles import Vehicle
from animatry.tasks.xor import Xor

TASKS: dict[str, type[Task]] = {
    "reaching": Reaching,
    "vehicle": Vehicle,
    "xor": Xor,
    "poles": Poles,
}

__all__ = ["TASKS", "Poles", "Reaching", "Vehicle", "Xor"]
