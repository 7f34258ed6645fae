"""A look inside a system: one mechanism's repertoire over a purview, and its minimum partition."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np

from animatry.phi import plots
from animatry.phi.naming import bit_string, units_named
from animatry.phi.quantities import named
from animatry.phi.substrate import System, Units
from animatry.phi.tpms import Floats
from animatry.result import Result, aligned, frame, number
from animatry.signals.labels import Nodes

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Direction = Literal["cause", "effect"]


@dataclass(frozen=True, eq=False, repr=False)
class Repertoire(Result):
    """What a mechanism, in its present state, says of a purview's past or next state.

    Attributes:
        probabilities: One for each of `states`, in which the purview's first unit changes fastest.
            NumPy takes the repertoire for this array.
        levels: How many states each unit of the purview has.
    """

    measure: str
    system: System
    direction: Direction
    mechanism: Units
    purview: Units
    probabilities: Floats
    levels: Units

    @property
    def states(self) -> tuple[Units, ...]:
        """The purview's states, in the order of `probabilities`."""
        return tuple(state[::-1] for state in product(*map(range, self.levels[::-1])))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.probabilities, dtype, copy=copy)

    def to_dict(self) -> dict[str, Any]:
        return {
            "measure": self.measure,
            "averaged_out": self.system.omitted(),
            **self.system.to_dict(),
            "direction": self.direction,
            "mechanism": self.mechanism,
            "purview": self.purview,
            "states": self.states,
            "probabilities": self.probabilities.tolist(),
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state of the purview."""
        return _table(self, {"probability": self})

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw a bar for each state of the purview."""
        return _plot(self, {"probability": self}, self._headline(), ax)

    def _headline(self) -> str:
        theory = named(self.measure).theory
        if not self.mechanism:
            purview = self.system.name(self.purview) or "no units"
            return f"{theory} unconstrained {self.direction} repertoire over {purview}"
        return f"{theory} {self.direction} repertoire of {_subject(self)}"

    def __repr__(self) -> str:
        return "\n".join([self._headline(), *_noised(self), *_lines(self, {"probability": self})])


class Part(NamedTuple):
    """Some units of a mechanism, with the units of the purview that they still constrain."""

    mechanism: Units
    purview: Units


@dataclass(frozen=True, eq=False, repr=False)
class Partitioned(Result):
    """The partition of a mechanism and a purview that makes the least difference.

    Attributes:
        phi: That difference, which is the mechanism's φ over this purview.
        parts: Empty if there is nothing to partition.
        whole, partitioned: The repertoire before and after.
        state: Under IIT 4.0, the state of the purview that the mechanism specifies.
    """

    phi: float
    parts: tuple[Part, ...]
    whole: Repertoire
    partitioned: Repertoire
    state: Units | None = None

    @property
    def measure(self) -> str:
        """The name of the theory's quantity."""
        return self.whole.measure

    @property
    def direction(self) -> Direction:
        """Either "cause" or "effect"."""
        return self.whole.direction

    @property
    def mechanism(self) -> Units:
        """The mechanism's units, by number."""
        return self.whole.mechanism

    @property
    def purview(self) -> Units:
        """The purview's units, by number."""
        return self.whole.purview

    def to_dict(self) -> dict[str, Any]:
        data = self.whole.to_dict()
        return {
            "whole": data.pop("probabilities"),
            "partitioned": self.partitioned.probabilities.tolist(),
            "phi": self.phi,
            "parts": [part._asdict() for part in self.parts],
            "specified_state": self.state,
            **data,
        }

    def to_frame(self) -> "pd.DataFrame":
        """A row for each state of the purview."""
        return _table(self.whole, self._both())

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the whole and the partitioned repertoire side by side."""
        return _plot(self.whole, self._both(), f"{self._headline()}\n{self._partition()}", ax)

    def _both(self) -> dict[str, Repertoire]:
        return {"whole": self.whole, "partitioned": self.partitioned}

    def _headline(self) -> str:
        theory = named(self.measure).theory
        return f"{theory} {self.direction} φ = {number(self.phi)} for {_subject(self.whole)}"

    def _partition(self) -> str:
        name = self.whole.system.name
        return " × ".join(f"{name(m) or '[]'} / {name(z) or '[]'}" for m, z in self.parts)

    def __repr__(self) -> str:
        facts = [("minimum partition", self._partition() or "none")]
        if self.state is not None:
            facts.append(("specified state", bit_string(self.state)))
        return "\n".join(
            [
                self._headline(),
                *aligned(facts),
                *_noised(self.whole),
                "",
                *_lines(self.whole, self._both()),
            ]
        )


class Inspection(ABC):
    """What can be asked of a system's mechanisms, one at a time. Results are inspections too.

    A mechanism or a purview is given by its units' numbers or labels, as in (0, 2), ["A", "C"],
    "A,C" or "AC". The purview is by default the whole system. An empty mechanism constrains
    nothing.
    """

    system: System

    def repertoire(
        self, direction: Direction, mechanism: Nodes, purview: Nodes | None = None
    ) -> Repertoire:
        """The mechanism's "cause" or "effect" repertoire over the purview."""
        return self._repertoire(*self._request(direction, mechanism, purview))

    def cause_repertoire(self, mechanism: Nodes, purview: Nodes | None = None) -> Repertoire:
        """The probability of each past state of the purview, given the mechanism's state."""
        return self.repertoire("cause", mechanism, purview)

    def effect_repertoire(self, mechanism: Nodes, purview: Nodes | None = None) -> Repertoire:
        """The probability of each next state of the purview, given the mechanism's state."""
        return self.repertoire("effect", mechanism, purview)

    def information(
        self, direction: Direction, mechanism: Nodes, purview: Nodes | None = None
    ) -> float:
        """How far the repertoire is from the unconstrained one, by the theory's own measure."""
        return self._information(*self._request(direction, mechanism, purview))

    def minimum_partition(
        self, direction: Direction, mechanism: Nodes, purview: Nodes | None = None
    ) -> Partitioned:
        """The mechanism's φ over the purview, and the partition that gives it."""
        return self._minimum_partition(*self._request(direction, mechanism, purview))

    @abstractmethod
    def _repertoire(self, direction: Direction, mechanism: Units, purview: Units) -> Repertoire:
        """Here and below, the units are the system's, sorted, and numbered as in the network."""

    @abstractmethod
    def _information(self, direction: Direction, mechanism: Units, purview: Units) -> float: ...

    @abstractmethod
    def _minimum_partition(
        self, direction: Direction, mechanism: Units, purview: Units
    ) -> Partitioned: ...

    def _request(
        self, direction: Direction, mechanism: Nodes, purview: Nodes | None
    ) -> tuple[Direction, Units, Units]:
        if direction not in get_args(Direction):
            raise ValueError(f'the direction must be "cause" or "effect", not {direction!r}')
        over = self.system.nodes if purview is None else self._units(purview)
        return direction, self._units(mechanism), over

    def _units(self, wanted: Nodes) -> Units:
        system = self.system
        units = tuple(sorted(units_named(wanted, system.labels)))
        if outside := tuple(unit for unit in units if unit not in system.nodes):
            raise ValueError(
                f"{system.name(outside)} is background, and no part of the system "
                f"{system.describe()}"
            )
        return units


def _subject(repertoire: Repertoire) -> str:
    system, mechanism = repertoire.system, repertoire.mechanism
    state = bit_string(system.state[unit] for unit in mechanism)
    actor = f"{system.name(mechanism)} = {state}" if mechanism else "no units"
    return f"{actor} over {system.name(repertoire.purview) or 'no units'}"


def _noised(repertoire: Repertoire) -> list[str]:
    """A line for any connections that `cm` or a cut has replaced by noise."""
    return [f"  averaged out  {links}" for _, links in repertoire.system.omissions()]


def _lines(over: Repertoire, columns: dict[str, Repertoire]) -> list[str]:
    values = (each.probabilities.tolist() for each in columns.values())
    rows = zip(map(bit_string, over.states), *values, strict=True)
    return aligned([(over.system.name(over.purview), *columns), *rows])


def _table(over: Repertoire, columns: dict[str, Repertoire]) -> "pd.DataFrame":
    table = frame(over.measure, [{"state": bit_string(s)} for s in over.states], ["state"])
    return table.assign(**{name: each.probabilities for name, each in columns.items()})


def _plot(
    over: Repertoire, columns: dict[str, Repertoire], title: str, ax: "Axes | None"
) -> "Axes":
    when = "past" if over.direction == "cause" else "next"
    return plots.repertoires(
        [bit_string(state) for state in over.states],
        {name: each.probabilities for name, each in columns.items()},
        f"{when} state of {over.system.name(over.purview)}",
        title,
        ax,
    )
