"""A brain's wiring, read from its traced step."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains.genes import Genes
from animatry.brains.genotypes import Genotypes
from animatry.brains.influence import Influenced, influenced
from animatry.brains.network.writes import FIRST_NEURON
from animatry.brains.stepper import Stepper, alone
from animatry.brains.traced import TracedBrain, numbers_of
from animatry.lanes.replay import replay
from animatry.lanes.trace import Lanes

_NUMBERS_AT_ONCE = 2**21
_NOW, _PAST = range(2)


def strengths(one: Genotypes) -> NDArray[np.float64]:
    """(to, 2, from): how each neuron bears on each, at once and after a delay.

    A path may pass through fields that are not units. A clamped neuron has nothing bearing on it.
    """
    form = one.architecture
    g = Genes({name: values[0] for name, values in one.developed.items()})
    if (found := form.brain.links(g, form.inputs, form.outputs)) is None:
        # With clamps that hold nothing, the trace shows where each neuron takes its value.
        follower = _Follower(replace(one, held=np.full((1, form.neurons + 1), np.nan)))
        stride = max(1, _NUMBERS_AT_ONCE // follower.largest)
        chunks = np.split(np.arange(form.neurons), range(stride, form.neurons, stride))
        found = np.concatenate([follower.strengths(sources) for sources in chunks], axis=2)
    if one.held is not None:
        clamped, forgetful = one.clamps_of(0)
        found[list(clamped)] = 0
        found[:, _PAST] *= not forgetful
    return found


class _Follower:
    def __init__(self, one: Genotypes) -> None:
        self._brain = TracedBrain.of(one)
        self._alone, self._form = alone(self._brain), one.architecture
        self._genes, self._first = (
            numbers_of(one, np.dtype(float))[0],
            Stepper(replace(one, held=None)).first,
        )
        self.largest = max(node.size for node in self._alone.graph.nodes)

    def strengths(self, sources: NDArray[np.intp]) -> NDArray[np.float64]:
        """A field is taken as constant, and as free of influence, until a step shows otherwise."""
        form, size = self._form, self._alone.size
        own = np.arange(size)[:, None, None] == sources
        now, past = (own & (np.arange(2) == when)[:, None] for when in (_NOW, _PAST))
        self._now, self._past = (x.reshape(size, -1).astype(complex) for x in (now, past))
        by = np.where(np.arange(size)[:, None, None] < form.inputs, now, past).astype(complex)
        inner = np.arange(size) >= form.neurons
        known = inner & (np.arange(size) < self._brain.slots - FIRST_NEURON)
        direct = None
        while True:
            after = self._step(Influenced(self._first, known, by.reshape(size, -1)))
            reached = after.by.reshape(by.shape)
            direct = reached if direct is None else direct
            still = known & after.known & (after.typical == self._first)
            # What a field holds at the next step has come from the past.
            new = inner[:, None] & (by[:, _PAST] == 0) & (reached.sum(axis=1) != 0)
            if not new.any() and (still == known).all():
                break
            by[:, _PAST][new], known = reached.sum(axis=1)[new], still
        # A source's effect through other fields is another link only where it has no direct one.
        paths = np.where((direct != 0).any(axis=1, keepdims=True), direct, reached)[: form.neurons]
        paths[: form.inputs] = 0
        return np.where(paths.real == paths.imag, paths.real, paths.real - paths.imag)

    def _step(self, before: Influenced) -> Influenced:
        """The whole state after a step. What is computed from a unit's new value is put down to
        that unit, and not to what drove it."""
        graph, stores = self._alone.graph, self._alone.stores
        points = self._alone.clamps.points if self._alone.clamps else {}
        driven = np.zeros_like(before.by)

        def rows(first: int, shape: tuple[int, ...]) -> slice:
            return slice(first - FIRST_NEURON, first - FIRST_NEURON + int(np.prod(shape)))

        def leaf(x: Any) -> Influenced:
            if not isinstance(x, Lanes):
                return Influenced.constant(x)
            node = x.node
            if node.op == "load":
                parts = (part[rows(node.value, node.shape)] for part in before)
                return Influenced(*(part.reshape(node.shape + part.shape[1:]) for part in parts))
            if node.op == "genes":
                return Influenced.constant(self._genes[node.value :][: node.size].reshape(x.shape))
            return Influenced.constant(
                np.asarray(graph.constants.get(x.index, node.value), x.dtype)
            )

        def cut(index: int, value: Influenced) -> Influenced:
            if (neurons := points.get(index)) is None:
                return value
            now, past = self._now[neurons], self._past[neurons]
            # A field is clamped as a whole, though only some of its entries may be new.
            old = ((value.by == now).all(axis=-1) | (value.by == past).all(axis=-1))[..., None]
            driven[neurons] += np.where(old, 0, value.by)
            by = np.where(old, value.by, now)
            return Influenced(value.typical, np.zeros(neurons.shape, bool), by)

        after = Influenced(before.typical.copy(), before.known.copy(), np.zeros_like(before.by))
        results = replay(graph, stores.values(), cut, leaf, influenced)
        for row, (typical, known, by) in zip(stores, results, strict=True):
            own = rows(row, typical.shape)
            after.typical[own], after.known[own] = typical.ravel(), known.ravel()
            after.by[own] = by.reshape(typical.size, by.shape[-1])
        # A neuron that was assigned now stands for itself, and one that was not has kept its past.
        return after._replace(by=after.by * (self._now == 0) + driven)
