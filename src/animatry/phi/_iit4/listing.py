"""The relations of a Φ-structure one by one, up to a degree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from animatry.budget import Budget, Cost
from animatry.phi import plots
from animatry.phi.quantities import IIT4_STRUCTURE
from animatry.phi.substrate import Distinction, System, Units
from animatry.phi.tpms import Floats
from animatry.result import Result, aligned, frame, number

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Atom = tuple[int, int]  # A unit and a value.
Atoms = frozenset[Atom]
Ints = NDArray[np.int64]
_PRINTED = 40
_ADVICE = "Choose a lower degree"


class Face(NamedTuple):
    """Two or more purviews, at least one from each distinction of a relation, that overlap."""

    purviews: tuple[tuple[Units, str], ...]  # Each is a mechanism with "cause" or "effect".
    overlap: tuple[Atom, ...]


@dataclass(frozen=True)
class Relation:
    """Distinctions whose purviews share units in the same state.

    Attributes:
        purview: What they share, as pairs of a unit and a value. A unit can be there twice, with
            its value in the cause state and that in the effect state.
    """

    mechanisms: tuple[Units, ...]
    phi: float
    purview: tuple[Atom, ...]
    _sides: tuple[tuple[Atoms, Atoms], ...] = field(repr=False, compare=False)

    @property
    def degree(self) -> int:
        """The number of distinctions that it joins."""
        return len(self.mechanisms)

    @property
    def faces(self) -> tuple[Face, ...]:
        """Each distinction gives its cause, its effect or both, so there are at most 3**degree."""
        found: list[tuple[tuple[tuple[Units, str], ...], Atoms]] = [((), frozenset(self.purview))]
        for mechanism, (cause, effect) in zip(self.mechanisms, self._sides, strict=True):
            first, second = ((mechanism, "cause"),), ((mechanism, "effect"),)
            ways = (first, cause), (second, effect), (first + second, cause & effect)
            found = [
                (purviews + more, overlap & atoms)
                for purviews, overlap in found
                for more, atoms in ways
                if overlap & atoms
            ]
        return tuple(Face(each, tuple(sorted(shared))) for each, shared in found if len(each) > 1)


class _Level(NamedTuple):
    """The sets of so many distinctions that share an atom."""

    members: Ints  # (set, degree)
    shared: Ints  # As a mask over the list of atoms
    density: Floats  # The least φ per atom of any member


class Relations(Result):
    """The relations of degree `degree` or less, by degree and then in the order of the result's
    distinctions. It can be counted, indexed and looped over.

    Attributes:
        counts, sums: The number of relations of each degree from 1 on, and their Σφ.
    """

    measure = IIT4_STRUCTURE.name

    def __init__(
        self,
        system: System,
        distinctions: Sequence[Distinction],
        states: tuple[Units, Units],
        counts: Sequence[int],
        budget: Budget,
    ) -> None:
        self.system, self.degree, self.counts, self._budget = (
            system,
            len(counts),
            (*counts,),
            budget,
        )
        self._what = f"a list of the relations up to degree {self.degree}"
        cells = float(min(sum((k + 3) * count for k, count in enumerate(counts, 1)), 10**200))
        budget.require(Cost(4e-8 * cells, 16 * cells), self._what, _ADVICE)
        self._mechanisms = [each.mechanism for each in distinctions]
        before, after = (dict(zip(system.nodes, state, strict=True)) for state in states)
        self._sides = [
            (
                frozenset((unit, before[unit]) for unit in each.cause_purview),
                frozenset((unit, after[unit]) for unit in each.effect_purview),
            )
            for each in distinctions
        ]
        self._atoms = sorted({*before.items(), *after.items()})
        self._levels = list(self._grow(np.array([each.phi for each in distinctions])))
        self.sums = tuple(float(self._phis(level).sum()) for level in self._levels)

    def _grow(self, phis: Floats) -> Iterator[_Level]:
        bits = {atom: 1 << place for place, atom in enumerate(self._atoms)}
        masks = np.array([[sum(map(bits.__getitem__, a)) for a in both] for both in self._sides])
        causes, effects = masks.reshape(-1, 2).astype(np.int64).T
        atoms = causes | effects
        level = alone = _Level(np.arange(len(phis))[:, None], atoms, phis / np.bitwise_count(atoms))
        own = (causes & effects) != 0
        yield _Level(alone.members[own], (causes & effects)[own], alone.density[own])
        for _ in range(1, self.degree):
            # Sets are in order, so those that can follow a new first member are a tail of them.
            tails = np.searchsorted(level.members[:, 0], alone.members[:, 0], side="right")
            later = [
                t + np.flatnonzero(level.shared[t:] & a) for t, a in zip(tails, atoms, strict=True)
            ]
            rest = np.concatenate([np.empty(0, np.int64), *later])
            first = np.repeat(alone.members[:, 0], [len(each) for each in later])
            level = _Level(
                np.column_stack([first, level.members[rest]]),
                atoms[first] & level.shared[rest],
                np.minimum(alone.density[first], level.density[rest]),
            )
            yield level

    @staticmethod
    def _phis(level: _Level) -> Floats:
        return np.asarray(np.bitwise_count(level.shared) * level.density)

    def _relation(self, level: _Level, place: int) -> Relation:
        members, shared = level.members[place].tolist(), int(level.shared[place])
        return Relation(
            tuple(self._mechanisms[member] for member in members),
            shared.bit_count() * float(level.density[place]),
            tuple(atom for bit, atom in enumerate(self._atoms) if shared >> bit & 1),
            tuple(self._sides[member] for member in members),
        )

    def __len__(self) -> int:
        return sum(self.counts)

    def __iter__(self) -> Iterator[Relation]:
        for level in self._levels:
            yield from (self._relation(level, place) for place in range(len(level.shared)))

    def __getitem__(self, index: int | slice) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return [self[each] for each in place]
        for level in self._levels:
            if place < len(level.shared):
                break
            place -= len(level.shared)
        return self._relation(level, place)

    def to_dict(self) -> dict[str, Any]:
        faces = sum(count * 2.5**k for k, count in enumerate(self.counts, 1) if count)
        cost = Cost(5e-6 * len(self) + 3e-6 * faces, 600 * len(self) + 400 * faces)
        self._budget.require(cost, f"{self._what}, with their faces,", _ADVICE)
        return {
            "measure": self.measure,
            **self.system.to_dict(),
            "degree": self.degree,
            "counts": self.counts,
            "sums": self.sums,
            "relations": [
                _row(each) | {"faces": [face._asdict() for face in each.faces]} for each in self
            ],
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each relation."""
        self._budget.require(Cost(5e-6 * len(self), 600 * len(self)), self._what, _ADVICE)
        return frame(
            self.measure, list(map(_row, self)), ("degree", "mechanisms", "phi", "purview")
        )

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw, for each two distinctions, the Σφ of the listed relations that hold them both. The
        diagonal has the self-relations."""
        size = len(self._mechanisms)
        totals = np.zeros((size, size))
        for level in self._levels:
            phis = self._phis(level)
            for a, b in np.ndindex(*[level.members.shape[1]] * 2):
                if a != b or level.members.shape[1] == 1:
                    np.add.at(totals, (level.members[:, a], level.members[:, b]), phis)
        names = [self.system.name(each) for each in self._mechanisms]
        return plots.relations(names, totals, self._headline(), ax)

    def _headline(self) -> str:
        return (
            f"{IIT4_STRUCTURE.theory}: {len(self):,} relations up to degree {self.degree}, with "
            f"Σφ = {number(sum(self.sums))}"
        )

    def __repr__(self) -> str:
        labels = self.system.labels
        rows = [
            (
                self.system.names(each.mechanisms),
                each.phi,
                ",".join(f"{labels[unit]}={value}" for unit, value in each.purview),
            )
            for each in islice(self, _PRINTED)
        ]
        lines = aligned([("mechanisms", "φ", "purview"), *rows]) if rows else []
        more = [f"  and {len(self) - len(rows):,} more"] if len(self) > len(rows) else []
        return "\n".join([self._headline(), *lines, *more])


def _row(relation: Relation) -> dict[str, Any]:
    return {name: getattr(relation, name) for name in ("degree", "mechanisms", "phi", "purview")}
