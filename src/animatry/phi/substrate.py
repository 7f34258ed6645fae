"""A checked request: some units of a network, in a state."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.phi.tpms import Floats, as_tpm, influences, possible, state_table
from animatry.result import aligned
from animatry.signals.arrays import real_array
from animatry.signals.labels import Nodes, select, unit_labels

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
    """The candidate `nodes` of a network. The other units are its background."""

    tpm: Floats
    state: Units
    nodes: Units
    cm: NDArray[np.bool_] | None
    labels: tuple[str, ...]

    @property
    def index(self) -> int:
        """The candidate's own state as a number, with its first unit as bit 0."""
        return sum(self.state[node] << bit for bit, node in enumerate(self.nodes))

    @property
    def background(self) -> Units:
        return tuple(unit for unit in range(len(self.state)) if unit not in self.nodes)

    def part(self, nodes: Units) -> "System":
        return replace(self, nodes=nodes)

    def subsets(self) -> list[Units]:
        """The sets of the candidate's units, in the order of their bit masks."""
        subsets: list[Units] = [()]
        for node in self.nodes:
            subsets += [(*subset, node) for subset in subsets]
        return subsets

    def rows(self) -> NDArray[np.int64]:
        """The TPM's rows for the candidate's states, with the background in its present state."""
        return offsets(self.nodes) + sum(self.state[unit] << unit for unit in self.background)

    def conditioned(self) -> Floats:
        """The candidate's own TPM, with the background held in its present state."""
        return self.tpm[self.rows()[:, None], self.nodes] if self.background else self.tpm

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
        return {"labels": self.labels, "state": self.state, "nodes": self.nodes}

    def unreachable(self) -> UnreachableState:
        return UnreachableState(
            f"the state {self.describe()} is unreachable: no state leads to it, so Φ is undefined"
        )


def check_reachable(system: System) -> Floats:
    """P(each unit's present state | each past state), if the whole network's can be reached."""
    likelihood = np.where(system.state, system.tpm, 1 - system.tpm)
    if not possible(likelihood):
        raise system.part(tuple(range(len(system.state)))).unreachable()
    return likelihood


def offsets(units: Units) -> NDArray[np.int64]:
    """What each state of these units adds to the number of the network's state."""
    return state_table(len(units)) @ (1 << np.array(units, np.int64))


def system(
    tpm: ArrayLike,
    state: ArrayLike,
    cm: ArrayLike | None = None,
    nodes: Nodes | None = None,
    labels: Sequence[str] | None = None,
) -> System:
    """Check the arguments that every measure takes."""
    table = as_tpm(tpm)
    n = table.shape[1]
    bits = checked_state(state, n)
    names = unit_labels(labels, n)
    chosen = tuple(range(n)) if nodes is None else tuple(sorted(select(nodes, names, "unit")))
    return System(table, bits, chosen, _connectivity(cm, table), names)


def checked_state(state: ArrayLike, n: int) -> Units:
    bits = real_array(state, "the state")
    values = bits.tolist()
    if bits.shape != (n,) or not set(values) <= {0, 1}:
        raise ValueError(f"the state needs a 0 or 1 for each of the {n} units, not {state!r}")
    return tuple(map(int, values))


def bit_string(state: Iterable[int]) -> str:
    """A state as text, with the first unit first."""
    return "".join(map(str, state))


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
