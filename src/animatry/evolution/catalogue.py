"""The built-in optimisers, by their names in an experiment."""

from animatry.brains import Brain, Bytes
from animatry.evolution.neat import Neat
from animatry.evolution.optimiser import Optimiser
from animatry.evolution.problem import Controller
from animatry.evolution.strings import ByteGenetic
from animatry.evolution.vectors import Cma, Es, Genetic, Roulette

OPTIMISERS: dict[str, type[Optimiser]] = {
    kind.name: kind for kind in (Neat, Genetic, Cma, Es, ByteGenetic, Roulette)
}
"""The built-in optimisers, by their names in an experiment."""


def default_optimiser(
    controller: Controller | Brain | None = None, inputs: int = 2, outputs: int = 2
) -> str:
    """The name of the optimiser for an experiment that names none."""
    if not isinstance(controller, Brain):
        return Neat.name
    try:
        has_bytes = any(isinstance(x, Bytes) for x in controller.genes(inputs, outputs).values())
    except Exception:  # the optimiser's `check` will say what is wrong with the brain
        has_bytes = False
    return ByteGenetic.name if has_bytes else Genetic.name
