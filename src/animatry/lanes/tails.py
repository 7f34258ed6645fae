"""Rewrite a float32 step so that its sums keep what rounding would drop, in a tail of their own.

A sum's spine is computed on pairs of floats. So is whatever could tell a sum from its head: a
difference, a comparison, a remainder, a rounding or a sine. All else stays as it was written.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from animatry.lanes import pairs
from animatry.lanes.factors import NEAR_ONE, Factors, bases_of
from animatry.lanes.functions import COMPARISONS
from animatry.lanes.pairs import Pair
from animatry.lanes.primitives import Put
from animatry.lanes.program import Program
from animatry.lanes.spans import reach
from animatry.lanes.sums import Sums
from animatry.lanes.terms import (
    ADDITIONS,
    ARITHMETIC,
    GENES,
    LOAD,
    NUMBER,
    SHARED,
    WHOLE,
    Kind,
    Term,
    reached,
)
from animatry.lanes.trace import Graph, as_real

SETTLE_EVERY = 64  # steps
_WAVES = {np.sin, np.cos, np.tan}
_SMALL_ANGLE = 16.0  # its head alone gives the sine to six digits
_MANY = 2**13
_ON_PAIRS: dict[Any, Any] = {
    **{f: getattr(pairs, f.__name__) for f in (*ARITHMETIC, np.floor_divide, np.absolute)},
    **{f: partial(pairs.whole, f) for f in WHOLE - {np.floor_divide}},
    **{f: partial(pairs.extreme, f) for f in (np.minimum, np.maximum)},
    np.negative: Pair.__neg__,
}


class Tails:
    """Which rows need a tail, and the programs that keep them. `shown` rows are seen outside."""

    def __init__(self, sums: Sums, shown: Collection[int]) -> None:
        self._sums = sums
        self._nudges = {term for spine in sums.spines.values() for term in _nudges(spine)}
        self._factors = Factors(sums)
        self.tallies = [row for row in self._tallies() if row in shown]
        """Sums that the step only adds to. It adds to the tail, at no cost, and `settle` moves
        that into the head now and then. So only those that are shown with their tails qualify."""
        self._tallied = {term for row in self.tallies for term in sums.spines[row]}
        unseen = (row for row in sums.spines if row in sums.fields and row not in shown)
        kept = [x for x in (*shown, *unseen) if x not in self.tallies and self._has_digits(x)]
        ends = [term for row in kept for term in sums.stored[row]]
        ends += [x for term in sums.terms for x in self._told_apart(term)]
        self._paired = reached(ends + self._factors.rates, self._needs)
        loaded = {term.value for term in self._paired if term.function is LOAD}
        self.rows = {*kept, *self.tallies, *(loaded & sums.state)} - sums.counts

    def _has_digits(self, row: int) -> bool:
        sums = self._sums
        if row not in sums.stored or row in sums.counts:
            return False
        copied = reached(sums.stored[row], lambda t: t.inputs if t.moves else ())
        if all(map(self._is_young, sums.stored[row])):
            return False
        return sums.kinds[row] < Kind.ROUNDED or any(term.kind == Kind.SUM for term in copied)

    def _is_young(self, term: Term) -> bool:
        """Whether it is a clock that cannot run far enough for one float to blur its phase."""
        far = _MANY < reach(term.span) < math.inf or self._sums.steps > _MANY
        return term.kind == Kind.CLOCK and not far

    def _tallies(self) -> list[int]:
        readers: dict[Term, list[Any]] = defaultdict(list)
        loads: dict[int, list[Term]] = defaultdict(list)
        for terms, stores in self._sums.stages:
            for term in terms:
                for operand in term.operands:
                    readers[operand].append(term)
                if term.function is LOAD:
                    loads[term.value].append(term)
            for row, term in stores.items():
                readers[term].append(row)

        def only_adds(term: Term, row: int) -> bool:
            if term.function is LOAD:
                return bool(term.value == row)
            if term.function is np.where:
                return term.carriers == set(term.inputs) and term.operands[0] not in term.carriers
            forwards = term.function is np.add or term.operands[0] in term.carriers
            return term.function in ADDITIONS and forwards and _adds_rounded(term)

        def is_tally(row: int, spine: list[Term]) -> bool:
            read = (reader for term in (*spine, *loads[row]) for reader in readers[term])
            return (
                all(only_adds(term, row) for term in spine)
                and all(term in spine for term in self._sums.stored[row])
                and all(reader == row or reader in spine for reader in read)
                and all(x in t.carriers or x not in spine for t in spine for x in t.operands)
            )

        return [row for row, spine in self._sums.spines.items() if is_tally(row, spine)]

    def _told_apart(self, term: Term) -> Collection[Term]:
        """The operands whose tails matter even to the head of this term."""
        function, kinds = term.function, [x.kind for x in term.operands]
        if term in self._tallied or not kinds or max(kinds) == Kind.ROUNDED:
            return ()
        if function in _WAVES and reach(term.operands[0].span) <= _SMALL_ANGLE:
            return ()
        if function in WHOLE | _WAVES | {np.remainder}:
            exact = all(self._is_one_float(x) for x in term.operands)
            moving = (x.kind > Kind.STEADY and not self._is_young(x) for x in term.operands)
            return term.operands if any(moving) and not exact else ()
        if max(kinds) < Kind.SUM or term.carriers:
            return ()
        if term.is_bulky and not all(_is_plain(x) or x.kind < Kind.SUM for x in term.operands):
            return ()  # a stencil would cost many times more on pairs
        if function is np.add and min(kinds) == Kind.SUM:  # these seldom cancel
            cheap = all(map(_is_plain, term.operands)) and not term.is_bulky
            return term.operands if cheap and reach(term.span) > _SMALL_ANGLE else ()
        return term.operands if function in ADDITIONS.union(COMPARISONS) else ()

    def _is_one_float(self, term: Term) -> bool:
        if term.function is NUMBER:
            return bool(
                np.all((np.floor(term.value * 1.0) == term.value) & (abs(term.value) <= 2**24))
            )
        return term.flag or (term.whole.function is LOAD and term.whole.value in self._sums.counts)

    def _needs(self, term: Term) -> Collection[Term]:
        """What must be a pair if this term is."""
        if term.function is LOAD:
            return () if term.value in self._sums.counts else self._sums.stored.get(term.value, ())
        if self._is_near_one(term):
            return bases_of(term)
        if term.flag or not self._runs_on_pairs(term):
            return ()
        if term.carriers and term.function in ADDITIONS and _adds_rounded(term):
            return list(term.carriers)
        return term.numbers

    def _is_near_one(self, term: Term) -> bool:
        return term.function in NEAR_ONE and term in self._factors.exact

    def _runs_on_pairs(self, term: Term) -> bool:
        if term.function in WHOLE:
            return max(x.kind for x in term.operands) < Kind.ROUNDED
        exact = term.kind < Kind.ROUNDED or term in self._factors.exact
        return term.moves or (term.computes and exact)

    def programs(self, tails: Mapping[int, int]) -> list[tuple[Program, Any]]:
        """Each stage, then `settle`. `tails` has the first row of each field's tail."""
        programs = []
        for terms, stores in self._sums.stages:
            graph, values, paired = Graph(np.float32), dict[Term, Any](), dict[Term, Pair]()
            for term in terms:
                if term.function is LOAD:
                    row, shape = term.value, term.shape
                    head = graph.load(tails[row] if row in self.tallies else row, shape)
                    tail = graph.load(tails[row], shape) if row in self.rows else None
                    values[term], paired[term] = head, Pair(head, tail)
                elif term.function in (SHARED, GENES):
                    values[term] = getattr(graph, term.function)(term.value, term.shape)
                    paired[term] = Pair(values[term])
                elif term.function is NUMBER:
                    values[term], paired[term] = self._number(graph, term)
                else:
                    values[term], paired[term] = self._compute(term, values, paired)
            written = {}
            for row, term in stores.items():
                written[tails[row] if row in self.tallies else row] = values[term]
                if row in tails and row not in self.tallies:
                    written[tails[row]] = graph.broadcast(
                        pairs.or_zero(paired[term].tail), term.shape
                    )
            programs.append(graph.finish(written))
        graph, written = Graph(np.float32), {}
        for row in self.tallies:
            # This loses nothing, so it does not matter how often a block that ended has had it.
            shape = self._sums.stored[row][0].shape
            total = pairs.exact_sum(graph.load(row, shape), graph.load(tails[row], shape))
            written[row] = total.head
            written[tails[row]] = np.where(np.isfinite(total.tail), total.tail, 0.0)
        return [*programs, graph.finish(written)]

    def _number(self, graph: Graph, term: Term) -> tuple[Any, Pair]:
        if not term.lifted:
            return term.value, Pair.of(term.value)
        value = graph.array(term.value)
        if term not in self._paired:
            return value, Pair(value)
        return value, Pair(value, graph.array(Pair.of(term.value).tail))

    def _compute(
        self, term: Term, values: Mapping[Term, Any], paired: Mapping[Term, Pair]
    ) -> tuple[Any, Pair]:
        """The term as one float, and as a pair."""
        function, args = term.function, [values[x] for x in term.operands]
        parts = [paired[x] for x in term.operands]
        if not term.flag and term in self._paired and self._runs_on_pairs(term):
            pair = self._on_pairs(term, args, parts)
            return pair.head, pair
        value = self._from_pairs(term, args, parts) if self._told_apart(term) else function(*args)
        if term in self._paired and self._is_near_one(term):
            pair = getattr(pairs, function.__name__)(*parts, value)
            return pair.head, pair
        return value, Pair(as_real(value))

    def _on_pairs(self, term: Term, args: list[Any], parts: list[Pair]) -> Pair:
        function = term.function
        if function is np.where:
            return pairs.where(args[0], *parts[1:])
        if term.rearranges:
            arrays, indices = parts[: len(term.inputs)], args[len(term.inputs) :]
            if isinstance(function, Put) and function.adds:
                return pairs.added_at(function.selection, arrays[0], arrays[1], indices)
            return pairs.rearranged(function, arrays, indices)
        if term in self._nudges:
            if term.operands[0] in term.carriers:
                small = as_real(args[1])
                return pairs.nudge(parts[0], small if function is np.add else -small)
            return pairs.nudge(parts[1] if function is np.add else -parts[1], as_real(args[0]))
        if function in (np.remainder, np.floor_divide) and term.operands[1].is_number:
            return _ON_PAIRS[function](*parts, exactly=float(term.operands[1].value))  # type: ignore[no-any-return]
        return _ON_PAIRS[function](*parts)  # type: ignore[no-any-return]

    def _from_pairs(self, term: Term, args: list[Any], parts: list[Pair]) -> Any:
        function = term.function
        if function in COMPARISONS:
            return pairs.compare(function, *parts)
        if function in _WAVES:
            return function(pairs.angle(parts[0]))
        if function in ADDITIONS:
            (a, b), combine = parts, pairs.plus if function is np.add else pairs.minus
            return pairs.plus(combine(a.head, b.head), combine(a.tail, b.tail))
        return self._on_pairs(term, args, parts).head


def _nudges(spine: list[Term]) -> list[Term]:
    """The additions for which Kahan's way will do: what they add is rounded already, and is not
    taken off again around a product, as in goal + (x - goal) * decay."""
    additions = [term for term in spine if term.function in ADDITIONS]
    scaled = any(term.function in ARITHMETIC - ADDITIONS for term in spine)
    return [] if scaled and len(additions) > 1 else list(filter(_adds_rounded, additions))


def _is_plain(term: Term) -> bool:
    """Whether it is a sum itself, so that its tail is at hand."""
    while (term := term.whole).function in (np.negative, np.absolute):
        (term,) = term.operands
    return term.function is LOAD or bool(term.carriers)


def _adds_rounded(term: Term) -> bool:
    """Whether this addition on a spine adds something that is known only to one float."""
    others = [x for x in term.operands if x not in term.carriers]
    return (
        len(others) == 1
        and others[0].kind > Kind.STEPPED
        and not (others[0].kind == Kind.SUM and _is_plain(others[0]))
    )
