"""A controller written by hand: a brain without genes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import field_serializer

from animatry.brains.brain import Brain
from animatry.brains.cohort import Cohort
from animatry.brains.genes import Genes
from animatry.brains.phenotype import Phenotype
from animatry.lanes.state import State


class Script(Brain):
    """A function of the task, its state and the inputs, which `evaluate` takes as it is."""

    name: ClassVar[str] = "script"
    embodied: ClassVar[bool] = True

    control: Callable[[Any, State, Any], Any]
    """(task, state, inputs) -> outputs, as branch-free as the task itself."""
    memory: Mapping[str, Any] = {}
    """Fields of its own to add to the state, with their first values. They are its units."""

    def __init__(self, control: Any, memory: Mapping[str, Any] | None = None) -> None:
        super().__init__(control=control, memory=memory or {})  # type: ignore[call-arg]

    @property
    def units(self) -> Sequence[str]:  # type: ignore[override]
        return tuple(self.memory)

    @field_serializer("control", "memory", when_used="json")
    def _in_words(self, value: Any) -> str:
        return getattr(value, "__name__", repr(value))

    def start(self, g: Genes) -> Mapping[str, Any]:
        return self.memory

    def step(self, g: Genes, s: State, x: Any) -> Any:
        return self.control(g.task, s, x)


def unaware(controllers: Any, task: Any) -> Any:
    """Controllers for an altered task, of which any scripts are still told of this one."""
    if isinstance(controllers, Script):
        control = controllers.control
        return controllers.replace(control=lambda _, s, inputs: control(task, s, inputs))
    if isinstance(controllers, Phenotype | Cohort):
        if isinstance(script := controllers.architecture.brain, Script):
            sizes = controllers.inputs, controllers.outputs
            return replace(controllers, architecture=unaware(script, task).architecture(*sizes))
        return controllers
    if (
        hasattr(controllers, "inputs")
        or isinstance(controllers, Brain)
        or not isinstance(controllers, Iterable)
    ):
        return controllers
    return [unaware(controller, task) for controller in controllers]
