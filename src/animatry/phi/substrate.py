"""A checked request: some units of a network, in a state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.phi.naming import (
    bit_string,
    by_name,
    check_states,
    given_names,
    square_by_name,
    units_named,
)
from animatry.phi.tpms import (
    Floats,
    Sizes,
    Tables,
    as_tpm,
    checked_sizes,
    influences,
    possible,
    state_table,
    value_table,
)
from animatry.result import aligned
from animatry.signals.arrays import real_array
from animatry.signals.labels import Nodes, unit_labels

Units = tuple[int, ...]


class UnreachableState(ValueError):
    """No state leads to this one, so it has no causes and its Φ is undefined."""


@dataclass(frozen=True)
class Distinction:
    """A mechanism with the purviews over which its cause and its effect are most irreducible."""

    mechanism: Units
    phi: float
    cause_purview: Units
    cause_phi: float
    effect_purview: Units
    effect_phi: float


@dataclass(frozen=True, eq=False)
class System:
    """The candidate `nodes` of a network. The other units are its background.

    `sizes` is empty if every unit is binary. Otherwise `tpm` is state-by-value.
    """

    tpm: Floats
    state: Units
    nodes: Units
    cm: NDArray[np.bool_] | None
    labels: tuple[str, ...]
    sizes: Units = ()

    @property
    def index(self) -> int:
        """The candidate's own state as a number, with its first unit changing fastest."""
        index = 0
        for node in reversed(self.nodes):
            index = index * (self.sizes[node] if self.sizes else 2) + self.state[node]
        return index

    @property
    def background(self) -> Units:
        return tuple(unit for unit in range(len(self.state)) if unit not in self.nodes)

    def part(self, nodes: Units) -> "System":
        return replace(self, nodes=nodes)

    def levels(self, units: Units) -> Units:
        """How many states each of these units has."""
        return tuple(self.sizes[unit] for unit in units) if self.sizes else (2,) * len(units)

    def offsets(self, units: Units) -> NDArray[np.int64]:
        """What each state of these units adds to the number of the network's state."""
        if not self.sizes:
            return offsets(units)
        return value_table(self.levels(units)) @ np.cumprod((1, *self.sizes))[list(units)]

    def rows(self) -> NDArray[np.int64]:
        """The TPM's rows for the candidate's states, with the background in its present state."""
        steps = accumulate(self.sizes or (2,) * len(self.state), mul, initial=1)
        parts = [value * step for value, step in zip(self.state, steps, strict=False)]
        return self.offsets(self.nodes) + sum(parts[unit] for unit in self.background)

    def conditioned(self) -> Floats:
        """The candidate's own TPM, with the background held in its present state."""
        return self.tpm[self.rows()[:, None], self.nodes] if self.background else self.tpm

    def own_state(self) -> Units:
        return tuple(self.state[node] for node in self.nodes)

    def name(self, units: Units) -> str:
        return ",".join(self.labels[unit] for unit in units)

    def names(self, sets: Iterable[Units]) -> str:
        return " | ".join(map(self.name, sets))

    def omitted(self) -> list[tuple[int, int]]:
        """The candidate's connections, as sender and receiver, that the TPM has and `cm` lacks."""
        if self.cm is None or not self.nodes:
            return []
        lacking = influences(self.conditioned()) & ~self.cm[np.ix_(self.nodes, self.nodes)]
        return [(self.nodes[i], self.nodes[j]) for i, j in np.argwhere(lacking).tolist()]

    def omissions(self) -> list[tuple[str, str]]:
        return omissions(self.omitted(), self.labels)

    def describe(self) -> str:
        own, held = (
            f"{self.name(units)} = {bit_string(self.state[unit] for unit in units)}"
            for units in (self.nodes, self.background)
        )
        if not self.nodes:
            return "no units"
        return f"{own} with background {held}" if self.background else own

    def tabulate(self, found: Sequence[Distinction]) -> list[str]:
        """Lines of text for concepts or distinctions."""
        name = self.name
        rows = [
            (
                name(e.mechanism),
                e.phi,
                name(e.cause_purview),
                e.cause_phi,
                name(e.effect_purview),
                e.effect_phi,
            )
            for e in found
        ]
        header = ("mechanism", "φ", "cause", "φ cause", "effect", "φ effect")
        return ["", *aligned([header, *rows])] if rows else []

    def to_dict(self) -> dict[str, Any]:
        data = {"labels": self.labels, "state": self.state, "nodes": self.nodes}
        return data | {"sizes": self.sizes} if self.sizes else data

    def unreachable(self) -> UnreachableState:
        return UnreachableState(
            f"the state {self.describe()} is unreachable: no state leads to it, so Φ is undefined"
        )


def omissions(links: Sequence[tuple[int, int]], labels: Sequence[str]) -> list[tuple[str, str]]:
    """The row of a summary that lists the connections that `cm` lacks, if there are any."""
    listed = ", ".join(f"{labels[sender]} -> {labels[receiver]}" for sender, receiver in links)
    return [("averaged out, as cm asks", listed)] if links else []


def check_reachable(system: System) -> Floats:
    """P(each unit's present state | each past state), if the whole network's can be reached."""
    if system.sizes:
        likelihood = system.tpm[:, range(len(system.state)), system.state]
    else:
        likelihood = np.where(system.state, system.tpm, 1 - system.tpm)
    if not possible(likelihood):
        raise system.part(tuple(range(len(system.state)))).unreachable()
    return likelihood


def members(mask: int, units: Units) -> Units:
    """The units that a bit mask picks."""
    return tuple(unit for bit, unit in enumerate(units) if mask >> bit & 1)


def subsets(units: Units) -> list[Units]:
    """The sets of these units, in the order of their bit masks."""
    sets: list[Units] = [()]
    for unit in units:
        sets += [(*earlier, unit) for earlier in sets]
    return sets


def state_number(state: Iterable[int]) -> int:
    """The row of a TPM of binary units that belongs to this state."""
    return sum(on << unit for unit, on in enumerate(state))


def offsets(units: Units) -> NDArray[np.int64]:
    """What each state of these units adds to the number of the network's state."""
    return state_table(len(units)) @ (1 << np.array(units, np.int64))


def system(
    tpm: Tables,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    labels: Sequence[str] | None = None,
    sizes: Sizes | None = None,
) -> System:
    """Check the arguments that every measure takes."""
    table = as_tpm(tpm, sizes=sizes)
    n = table.shape[1]
    levels = checked_sizes(sizes, len(table)) if sizes is not None and table.ndim == 3 else ()
    if not levels:
        check_states(tpm)
    given = given_names(tpm, labels)
    names = unit_labels(given, n)
    bits = checked_state(by_name(state, given), n, levels)
    chosen = tuple(range(n)) if nodes is None else tuple(sorted(units_named(nodes, names)))
    return System(
        table, bits, chosen, _connectivity(square_by_name(cm, given), table), names, levels
    )


def checked_state(state: ArrayLike, n: int, sizes: Units = ()) -> Units:
    bits = real_array(state, "the state")
    values = bits.tolist()
    if sizes:
        if bits.shape != (n,) or not all(v in range(k) for v, k in zip(values, sizes, strict=True)):
            raise ValueError(
                f"the state needs a whole number for each of the {n} units, from 0 up to "
                f"{[size - 1 for size in sizes]}, not {state!r}"
            )
    elif bits.shape != (n,) or not set(values) <= {0, 1}:
        raise ValueError(f"the state needs a 0 or 1 for each of the {n} units, not {state!r}")
    return tuple(map(int, values))


def _connectivity(cm: ArrayLike | None, tpm: Floats) -> NDArray[np.bool_] | None:
    if cm is None:
        return None
    n, matrix = tpm.shape[1], real_array(cm, "the connectivity matrix")
    if matrix.shape != (n, n) or not ((matrix == 0) | (matrix == 1)).all():
        raise ValueError(
            f"the connectivity matrix must be {n} × {n}, with cm[i][j] = 1 where unit i feeds "
            "unit j and 0 elsewhere"
        )
    feeds = matrix.astype(np.bool_)
    if (feeds != feeds.T).any():
        used = influences(tpm)
        if (used & ~feeds).any() and not (used & ~feeds.T).any():
            raise ValueError(
                "the connectivity matrix looks transposed: it omits connections that the TPM has, "
                "and its transpose omits none. cm[i][j] must be 1 where unit i feeds unit j"
            )
    return feeds
