"""What the backends compile and lay out: a step's programs and their sizes, without any numbers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple


class Stages(NamedTuple):
    """Something for each program of a step."""

    sense: Any
    think: Any
    act: Any
    settle: Any
    """Run now and then, to move the tails of sums into their heads."""
    begin: Any
    """Run once, to give a brain its first state."""


@dataclass(frozen=True)
class Design:
    """All of a task and a brain that is compiled. Those that differ only in numbers share it."""

    programs: Stages
    constants: Stages
    """Where each program's constants begin."""
    rows: int
    """Below 0. The lowest of them are the programs' scratch."""
    tables: int
    first_table: int
    lines: int
    done_row: int
    """0 if episodes never end early."""
    genes: int | None
    """The numbers of a traced brain's genome, or None for networks."""
    clones: int
    ports: tuple[int, int, int, int, int]
    """With clones: the inputs and their first row, the same for outputs, and the clone's row."""

    @cached_property
    def _hash(self) -> int:
        return hash(self.programs)

    def __hash__(self) -> int:
        return self._hash  # it is looked up at every launch


class Needs(NamedTuple):
    """How many numbers a lane holds, besides a network's."""

    state: int
    delayed: int
    genes: int
