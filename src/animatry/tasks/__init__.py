"""The built-in tasks."""

from animatry.engine import Task
from animatry.tasks.reaching import Reaching
from animatry.tasks.vehicles import Vehicle

TASKS: dict[str, type[Task]] = {
    "reaching": Reaching,
    "vehicle": Vehicle,
}

__all__ = ["TASKS", "Reaching", "Vehicle"]
