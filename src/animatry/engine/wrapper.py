"""A task that is built around another, as a measure's controls are."""

from collections.abc import Sequence

from animatry.engine.task import Task


class Wrapper(Task):
    """It has the inputs and outputs of `task`, so it takes the same controllers."""

    task: Task

    @property
    def inputs(self) -> Sequence[str]:  # type: ignore[override]
        return self.task.inputs

    @property
    def outputs(self) -> Sequence[str]:  # type: ignore[override]
        return self.task.outputs

    @property
    def output_range(self) -> tuple[float, float]:  # type: ignore[override]
        return self.task.output_range
