"""What is known of controllers that have been met before, on episodes that never change."""

from collections.abc import Callable, Hashable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.brains import Cohort, Gene
from animatry.brains.architecture import Architecture
from animatry.brains.blueprint import Blueprint
from animatry.brains.controllers import Pack
from animatry.evolution.draws import SPLITMIX_STRIDE, splitmix
from animatry.experiment.store.arrays import Arrays, prefixed, under
from animatry.lanes.cache import kernel

Keys = NDArray[np.uint64]
"""(controllers, 2): 128 bits for each."""
_BYTES, _GENERATIONS = 2**22, 2  # it holds so many bytes, or else so many generations


class Memo:
    """Named arrays with a row for each controller. When it is full, it keeps only the latest."""

    def __init__(self, state: Arrays) -> None:
        self._values = {name: np.array(x) for name, x in under(state, "values").items()}
        self._keys = state.get("keys", np.zeros((0, 2), np.uint64))
        self._rows = {key: row for row, key in enumerate(_hashable(self._keys))}
        self._latest = np.arange(len(self._keys))

    def get(self, keys: Keys, networks: Pack, compute: Callable[[Pack], Arrays]) -> Arrays:
        """`compute(networks)`, which is called only on those whose keys are new."""
        self._make_room(len(keys))
        known, before = self._rows, len(self._rows)
        names, new = _hashable(keys), list[int]()
        rows = np.fromiter(map(known.get, names, repeat(-1)), np.int64, len(names))
        for place in (rows < 0).nonzero()[0].tolist():
            rows[place] = row = known.setdefault(names[place], len(known))
            if row == before + len(new):
                new.append(place)
        if (after := len(known)) > before:
            fresh = compute(networks if len(new) == len(keys) else networks.take(new))
            if not self._values:
                self._values = {name: x[:0] for name, x in fresh.items()}
                self._resize(len(keys))
            for name, values in fresh.items():
                self._values[name][before:after] = values
        self._keys, self._latest = keys, rows
        return {name: values.take(rows, 0) for name, values in self._values.items()}

    def _make_room(self, count: int) -> None:
        if self._values and len(self._rows) + count > len(next(iter(self._values.values()))):
            rows, firsts = np.unique(self._latest, return_index=True)
            self._rows = {key: row for row, key in enumerate(_hashable(self._keys[firsts]))}
            self._values = {name: values[rows] for name, values in self._values.items()}
            self._resize(max(count, len(rows)))

    def _resize(self, count: int) -> None:
        size = max(_GENERATIONS * count, _BYTES // self._row_bytes)
        for name, values in self._values.items():
            self._values[name] = np.empty((size, *values.shape[1:]))
            self._values[name][: len(values)] = values

    @property
    def _row_bytes(self) -> int:
        """With about as much as a key takes in a dict."""
        return 128 + sum(8 * int(np.prod(x.shape[1:])) for x in self._values.values())

    def state(self, fitness: NDArray[np.float64]) -> Arrays:
        """The latest generation, or as many of its fittest as a checkpoint can afford."""
        fittest = np.argsort(-fitness, kind="stable")[: max(1, _BYTES // self._row_bytes)]
        rows, firsts = np.unique(self._latest[fittest], return_index=True)
        values = {name: x[rows] for name, x in self._values.items()}
        return prefixed(values, "values") | {"keys": self._keys[fittest[firsts]]}


def _hashable(keys: Keys) -> Sequence[Hashable]:
    return keys.view("V16").ravel().tolist()  # type: ignore[no-any-return]


def keys_of_ids(ids: NDArray[np.int64]) -> Keys:
    keys = np.zeros((len(ids), 2), np.uint64)
    keys[:, 0] = ids
    return keys


def has_silent_changes(form: Architecture | None) -> bool:
    """Whether a new genome of a brain often develops just as an old one did."""
    if form is None:
        return False
    discrete = all(not isinstance(gene, Gene) or gene.discrete for gene in form.genes.values())
    return discrete or type(form.brain).develop is not Blueprint.develop


def keys_of_development(cohort: Cohort) -> Keys:
    """Equal for controllers whose developed arrays are, whatever zeros pad their first axis."""
    keys = np.zeros((len(cohort), 2), np.uint64)
    held = [] if cohort.held is None else [cohort.held]
    for number, values in enumerate([*cohort.developed.values(), *held]):
        rows: Any = np.ascontiguousarray(values).reshape(len(keys), -1).view(np.uint8)
        if spare := -rows.shape[1] % 8:
            rows = np.concatenate([rows, np.zeros((len(keys), spare), np.uint8)], axis=1)
        salt = hash((number, values.dtype.num, *values.shape[2:])) % 2**63
        _add_digests(keys, rows.view(np.uint64), salt)
    return keys


@kernel
def _add_digests(keys: Keys, words: NDArray[np.uint64], salt: int) -> None:
    """Two sums over each row's words that are not 0, of a hash of the word and its place."""
    places = np.empty((2, words.shape[1]), np.uint64)
    for i in range(words.shape[1]):
        places[0, i] = splitmix(splitmix(np.uint64(salt)) + np.uint64(i + 1) * SPLITMIX_STRIDE)
        places[1, i] = splitmix(places[0, i])
    for row in range(len(words)):
        first = second = np.uint64(0)
        for i in range(words.shape[1]):
            word = words[row, i]
            counts = np.uint64(word != 0)
            first += counts * splitmix(word ^ places[0, i])
            second += counts * splitmix(word + places[1, i])
        keys[row, 0] += first
        keys[row, 1] += second
