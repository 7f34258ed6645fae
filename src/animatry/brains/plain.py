"""A controller of a brain stepped in plain NumPy: slow, but open to a debugger."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains.genes import Genes
from animatry.brains.phenotype import Phenotype
from animatry.brains.stepper import CLOCK, first_clock
from animatry.brains.thought import answer, first_fields
from animatry.lanes.plain import plain
from animatry.lanes.state import STEP, THINK, State, changes


class ArrayBrain:
    """The brain's `start` and `step` just as they are written, in float64, without any clamps."""

    def __init__(
        self,
        controller: Phenotype,
        seed: int = 0,
        watch: Any = None,
        developed: Mapping[str, Any] | None = None,
    ) -> None:
        self._controller, self._watch = controller, watch
        developed = developed or {n: x[0] for n, x in controller.packed().developed.items()}
        genes = {name: plain(values, read_only=True) for name, values in developed.items()}
        self._g = Genes({"inputs": controller.inputs, "outputs": controller.outputs} | genes)
        with np.errstate(all="ignore"):
            first = first_fields(controller.brain, self._g)
        self.fields = {name: _held(value, value) for name, value in first.items()}
        """The brain's state, by name."""
        self._clock = dict(zip(CLOCK, first_clock(seed), strict=True))

    def step(self, inputs: ArrayLike) -> NDArray[np.float64]:
        """The outputs for one stimulus."""
        before = {name: plain(value) for name, value in self.fields.items()}
        own = {name: plain(value) for name, value in (self.fields | self._clock).items()}
        s, x = State(own, stream=THINK, watch=self._watch), plain(np.asarray(inputs, float))
        with np.errstate(all="ignore"):  # both sides of a `where` are computed
            outputs = answer(self._controller.brain, self._g, s, x, self._controller.outputs)
        for name, value in changes(s, before).items():
            self.fields[name] = _held(value, self.fields[name])
        self._clock[STEP] += 1
        return np.asarray(outputs, float)


def _held(value: Any, like: Any) -> NDArray[Any]:
    """As a field holds it: flags, or else reals."""
    return np.array(
        np.broadcast_to(np.asarray(value), like.shape), bool if like.dtype == bool else float
    )
