"""A traced step as its author wrote it: calls of NumPy's functions, not the operations in them.

An array is one term, known by its first row.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import numpy as np

from animatry.lanes.nodes import BOOL, Shape
from animatry.lanes.primitives import Join, Put, Reshape, Take
from animatry.lanes.spans import ANYWHERE, Span
from animatry.lanes.trace import Graph, Lanes, is_number

Stage = tuple[Graph, Mapping[int, Any]]
"""A part of the step as it was traced, and what it stores in each row."""

NUMBER, LOAD, SHARED, GENES = "number", "load", "shared", "genes"
_LEAVES = {leaf: leaf for leaf in (LOAD, SHARED, GENES)}
CHOICES = {np.where, np.minimum, np.maximum}
MOVES = CHOICES | {np.negative, np.absolute}  # they round nothing
ADDITIONS = {np.add, np.subtract}
ARITHMETIC = ADDITIONS | {np.multiply, np.divide, np.remainder}
WHOLE = {np.floor, np.ceil, np.trunc, np.rint, np.floor_divide}
_MOST_EXACT = 64  # numbers in an array that is not a sum, if it is to have twice the digits


class Kind(IntEnum):
    """What a value is made of. All but the last can be had to twice the digits."""

    STEADY = 0  # numbers, flags and rows that never change
    STEPPED = 1  # whole numbers that change
    CLOCK = 2  # arithmetic on counts
    SUM = 3  # arithmetic on sums
    ROUNDED = 4


@dataclass(eq=False)
class Term:
    """A number, a row's value, or a function of earlier terms."""

    function: Any
    operands: tuple["Term", ...] = ()
    value: Any = None
    """The number, or the row."""
    flag: bool = False
    shape: Shape = ()
    lifted: bool = False
    """Whether a number, or an array of them, had been made into lanes."""
    kind: Kind = Kind.STEADY
    span: Span = ANYWHERE
    """Where it lies after the first step, as far as clipping makes that plain."""
    carriers: set["Term"] = field(default_factory=set)
    """On a spine, the operands by which the sum comes in."""
    costs: dict[int, int] = field(default_factory=dict)
    """For each row that it comes from by arithmetic, the fewest operations in between."""

    @property
    def numbers(self) -> tuple["Term", ...]:
        """The operands that are neither conditions nor indices."""
        return self.inputs if self.function is np.where or self.rearranges else self.operands

    @property
    def elements(self) -> object:
        """Which elements a read or an assignment picks."""
        return self.function.selection, self.operands[len(self.inputs) :]

    @property
    def is_number(self) -> bool:
        """Whether it is one plain number."""
        return self.function is NUMBER and not self.shape

    @property
    def is_bulky(self) -> bool:
        """Whether it is so large that tails would halve the speed of reading it."""
        return math.prod(self.shape) > _MOST_EXACT

    @property
    def rearranges(self) -> bool:
        """Whether it indexes, assigns to, reshapes or joins arrays."""
        return isinstance(self.function, Take | Put | Reshape | Join)

    @property
    def moves(self) -> bool:
        """Whether it rounds nothing."""
        return self.function in MOVES or (self.rearranges and not self.computes)

    @property
    def computes(self) -> bool:
        """Whether it is arithmetic."""
        return self.function in ARITHMETIC or (
            isinstance(self.function, Put) and self.function.adds
        )

    @property
    def whole(self) -> "Term":
        """The array that it is read from, or else itself."""
        return self.operands[0].whole if isinstance(self.function, Take | Reshape) else self

    @property
    def inputs(self) -> tuple["Term", ...]:
        """The operands whose digits pass into it."""
        if isinstance(self.function, Take | Put):
            return self.operands[: 1 + isinstance(self.function, Put)]
        if self.function in (np.divide, np.remainder):
            return self.operands[:1]
        if self.function is np.where:
            return self.operands[1:]
        return self.operands if self.moves or self.computes else ()


def reached(firsts: Collection[Any], following: Any) -> Collection[Any]:
    """These and all that follow from them, in a fixed order."""
    found, waiting = dict.fromkeys(firsts), list(firsts)
    while waiting:
        for item in following(waiting.pop()):
            if item not in found:
                found[item] = None
                waiting.append(item)
    return found


def terms_of(graph: Graph, stores: Mapping[int, Any]) -> tuple[list[Term], dict[int, Term]]:
    """The terms that the stores need, in order, and the one that each row is given."""
    terms: dict[object, Term] = {}
    stores = {row: x if is_number(x) else graph.array(x) for row, x in stores.items()}

    def term_of(x: Any) -> Term:
        if not isinstance(x, Lanes):
            return terms.setdefault(repr(x), Term(NUMBER, value=x, flag=isinstance(x, bool)))
        if x.index in graph.constants and x.index not in terms:
            terms[x.index] = Term(
                NUMBER, value=graph.constants[x.index], shape=x.shape, lifted=True
            )
        elif x.index not in terms:
            terms[x.index] = Term(_LEAVES[x.node.op], value=x.node.value, shape=x.shape)
        return terms[x.index]

    for index, (function, args) in graph.calls.items():
        operands = tuple(map(term_of, args))
        node = graph.nodes[index]
        terms[index] = Term(function, operands, flag=node.dtype == BOOL, shape=node.shape)
    stored = {row: term_of(x) for row, x in stores.items()}
    needed = reached(stored.values(), lambda term: term.operands)
    return [term for term in terms.values() if term in needed], stored
