"""The built-in tasks."""

from animatry.engine import Task
from animatry.tasks.gym import Gym
from animatry.tasks.poles import Poles
from animatry.tasks.reaching import Reaching
from animatry.tasks.vehicles import Vehicle
from animatry.tasks.xor import Xor

TASKS: dict[str, type[Task]] = {
    "reaching": Reaching,
    "vehicle": Vehicle,
    "xor": Xor,
    "poles": Poles,
    "gym": Gym,
}

__all__ = ["TASKS", "Gym", "Poles", "Reaching", "Vehicle", "Xor"]
