"""A checked request: some units at one time, and some at the next."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.phi.naming import bit_string, by_name, given_names, units_named
from animatry.phi.substrate import (
    System,
    Units,
    checked_state,
    offsets,
    omissions,
    state_number,
    system,
)
from animatry.phi.tpms import Floats, influences, possible, state_table
from animatry.signals.labels import Nodes

Background = Literal["fixed", "noised"]
Partitions = Literal["all", "two blocks"]
Direction = Literal["cause", "effect"]
Cut = tuple[tuple[Units, Units], ...]
"""Pairs of sources and targets. Only the connections within a pair are kept."""


class ImpossibleTransition(ValueError):
    """The TPM does not let the later state follow the earlier one, so nothing caused it."""


@dataclass(frozen=True, eq=False)
class Transition:
    """`earlier` is the network in its earlier state, with the sources as its nodes."""

    earlier: System
    after: Units
    targets: Units
    background: Background = "fixed"
    partitions: Partitions = "all"
    cut: Cut | None = None

    @property
    def sources(self) -> Units:
        return self.earlier.nodes

    @property
    def labels(self) -> tuple[str, ...]:
        return self.earlier.labels

    def sides(self, direction: Direction) -> tuple[Units, Units]:
        """The units that can be in an occurrence, and those that can be in its purview."""
        pair = self.sources, self.targets
        return pair if direction == "effect" else (pair[1], pair[0])

    def realised(self) -> Floats:
        """Each target's chance of doing what it did, after the earlier state itself."""
        row = self.earlier.tpm[state_number(self.earlier.state)]
        on = row.tolist()
        return np.array([on[j] if self.after[j] else 1 - on[j] for j in self.targets])

    def require_possible(self, advice: str = "") -> None:
        if possible((chances := self.realised())[None]):
            return
        unit = self.targets[chances.argmin()]
        raise ImpossibleTransition(
            f"the transition {bit_string(self.earlier.state)} -> {bit_string(self.after)} is "
            f"impossible: the TPM gives {self.labels[unit]} a chance of {chances.min():.3g} of "
            f"being {'on' if self.after[unit] else 'off'} next. "
            + (advice or "If the TPM does not govern that unit, leave it out of the targets")
        )

    def chances(self) -> Floats:
        """(states of the sources, targets) each target's chance of doing what it did."""
        earlier = self.earlier
        found = np.where(self.after, earlier.tpm, 1 - earlier.tpm)
        if len(self.targets) < len(self.after):
            found = found[:, self.targets]
        if len(self.sources) < len(self.after):
            if self.background == "fixed":
                found = found[earlier.rows()]
            else:
                rows = offsets(self.sources)[:, None] + offsets(earlier.background)
                found = found[rows].mean(axis=1)
        found = np.ascontiguousarray(found)
        if earlier.cm is not None or self.cut is not None:
            for bit, severed in enumerate(self._severed()):
                halves = found.reshape(-1, 2, 1 << bit, len(self.targets))
                np.copyto(halves, 0.5 * (halves[:, :1] + halves[:, 1:]), where=severed)
        return found

    def _severed(self) -> Iterable[Any]:
        """For each source, the targets that get noise in its place."""
        kept = np.full((len(self.after),) * 2, self.cut is None)
        for pair in self.cut or ():
            kept[np.ix_(*pair)] = True
        if self.earlier.cm is not None:
            kept &= self.earlier.cm
        return ~kept[np.ix_(self.sources, self.targets)]

    def omitted(self) -> list[tuple[int, int]]:
        """The connections from sources to targets that the TPM has and `cm` lacks."""
        if self.earlier.cm is None:
            return []
        lacking = influences(self.earlier.tpm) & ~self.earlier.cm
        return [(i, j) for i in self.sources for j in self.targets if lacking[i, j]]

    def chosen(self, wanted: Nodes, noun: Literal["source", "target"]) -> Units:
        """Some of its sources or targets, which are given by number or label."""
        allowed = self.sources if noun == "source" else self.targets
        units = tuple(sorted(units_named(wanted, self.labels)))
        for unit in set(units) - set(allowed):
            raise ValueError(
                f"{self.labels[unit]} is not a {noun} of this transition, whose {noun}s are "
                f"{self.name(allowed)}"
            )
        return units

    def name(self, units: Units) -> str:
        return self.earlier.name(units)

    def name_cut(self, cut: Cut) -> str:
        pairs = (" -> ".join(map(self.name, pair)) for pair in cut)
        return f"keeps {' | '.join(pairs) or 'nothing'}"

    def facts(self) -> list[tuple[str, str]]:
        """Rows that describe it."""

        def state(units: Units, of: Units) -> str:
            return f"{self.name(units)} = {bit_string(of[unit] for unit in units)}"

        before, rest = self.earlier.state, self.earlier.background
        facts = [
            ("before", state(self.sources, before)),
            ("after", state(self.targets, self.after)),
        ]
        if rest:
            fixed = self.background == "fixed"
            facts.append(
                ("background", state(rest, before) if fixed else f"{self.name(rest)} noised")
            )
        facts += omissions(self.omitted(), self.labels)
        if self.partitions != "all":
            facts.append(("partitions", self.partitions))
        if self.cut is not None:
            facts.append(("cut", self.name_cut(self.cut)))
        return facts

    def to_dict(self) -> dict[str, Any]:
        return {
            "labels": self.labels,
            "before": self.earlier.state,
            "after": self.after,
            "sources": self.sources,
            "targets": self.targets,
            "background": self.background,
            "partitions": self.partitions,
            "averaged_out": self.omitted(),
            "under_cut": self.cut,
        }


def transition(
    tpm: ArrayLike,
    before: ArrayLike,
    after: ArrayLike,
    cm: ArrayLike | None,
    sources: Nodes | None,
    targets: Nodes | None,
    labels: Sequence[str] | None,
    background: Background,
    partitions: Partitions,
) -> Transition:
    """Check the arguments that every call takes."""
    require_one_of(_BACKGROUNDS, background, "background")
    require_one_of(_PARTITIONS, partitions, "partitions")
    earlier = system(tpm, before, cm, sources, labels)
    n = len(earlier.state)
    later = range(n) if targets is None else sorted(units_named(targets, earlier.labels))
    if not (earlier.nodes and later):
        raise ValueError("a transition needs at least one source and one target")
    state = checked_state(by_name(after, given_names(tpm, labels)), n)
    return Transition(earlier, state, tuple(later), background, partitions)


_BACKGROUNDS, _PARTITIONS = get_args(Background), get_args(Partitions)


def require_one_of(choices: tuple[str, ...], given: str, name: str) -> None:
    if given not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {given!r}")


def by_size(units: Units) -> tuple[int, Units]:
    """The order in which sets are listed."""
    return len(units), units


def ranks(units: int) -> NDArray[np.int64]:
    """For each bit mask of so many units, a number that rises in that order."""
    bits = state_table(units)
    # Of two sets of one size, the first is the one that has the first unit that they differ in.
    return np.asarray((bits.sum(axis=1) << units) - bits @ (1 << np.arange(units))[::-1])
