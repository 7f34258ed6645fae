"""The sum of a write, in each of its forms, as LLVM instructions.

Numba would take longer to read these loops than LLVM does to compile them. Every multiply-add is
fused and in its listed order, so all forms give the bits of the plain one.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numba.core import cgutils

from animatry.brains.network.writes import (
    AGAIN,
    END_OF_EDGES,
    FIRST_EDGE,
    FORM,
    MERGED,
    PICKED,
    SLOT,
    SUMMED,
    TILE,
    TILED,
    WRITE_COLUMNS,
)
from animatry.lanes.emit import Value, Vectors
from animatry.lanes.memory import WORD
from animatry.lanes.registers import vector_registers
from animatry.lanes.vector import Instructions


class _Site(NamedTuple):
    """Where instructions are being emitted, and the pointers that they work on."""

    builder: Any
    slots: Value
    sources: Value
    weights: Value
    write: Value

    def read(self, integers: Value, index: Value | int) -> Value:
        at = self.builder.gep(integers, [WORD(index) if isinstance(index, int) else index])
        return self.builder.sext(self.builder.load(at), WORD)

    def column(self, column: int) -> Value:
        return self.read(self.write, column)

    def source(self, edge: Value) -> Value:
        return self.read(self.sources, edge)


class Totals(Instructions):
    """There is a weight for each edge, or a row of them if they differ by lane."""

    def __init__(self, instructions: Instructions, weights_differ: bool) -> None:
        super().__init__(instructions.dtype, instructions.width, instructions.target)
        self._weights_differ, self._all = weights_differ, range(self.registers)
        self.total_of = self._instruction(None, self._total_of, 2)
        """total_of(the last write's total, (slots, sources, weights, write)) -> vector"""

    def _total_of(self, builder: Any, last: Value, pointers: Value) -> Value:
        site = _Site(builder, *cgutils.unpack_tuple(builder, pointers))
        forms: dict[int, Callable[[_Site], Vectors]] = {TILED: self._tiled, SUMMED: self._held}
        if self._weights_differ:
            forms |= {MERGED: self._merged, PICKED: self._picked}
            forms[AGAIN] = lambda _: self._unpack(builder, last)
        plain, done = builder.append_basic_block(), builder.append_basic_block()
        switch, ends = builder.switch(site.column(FORM), plain), []
        for form, total in (None, self._plain), *forms.items():
            builder.position_at_end(plain if form is None else builder.append_basic_block())
            if form is not None:
                switch.add_case(WORD(form), builder.block)
            ends.append((self._pack(builder, total(site)), builder.block))
            builder.branch(done)
        builder.position_at_end(done)
        result = builder.phi(last.type)
        for end in ends:
            result.add_incoming(*end)
        return result

    def _plain(self, site: _Site) -> Vectors:
        def add(edge: Value, totals: Vectors) -> Vectors:
            values = self._row(site, site.slots, site.source(edge), self._all)
            return self._added(site, edge, values, totals, self._all)

        return _over_edges(site, [self._register(None)] * self.registers, add)

    def _held(self, site: _Site) -> Vectors:
        return self._row(site, site.slots, site.column(SLOT), self._all)

    def _merged(self, site: _Site) -> Vectors:
        def add(edge: Value, totals: Vectors) -> Vectors:
            added = self._added(site, edge, self._cells(site, edge), totals, self._all)
            return self._where_present(site, edge, added, totals)

        return _over_edges(site, [self._register(None)] * self.registers, add)

    def _picked(self, site: _Site) -> Vectors:
        def pick(edge: Value, held: Vectors) -> Vectors:
            return self._where_present(site, edge, self._cells(site, edge), held)

        return _over_edges(site, self._held(site), pick)

    def _tiled(self, site: _Site) -> Vectors:
        """Leave each of the tile's sums in its slot."""
        # As many totals at a time as leave registers for the weights and a source.
        most = vector_registers().file // TILE - 2
        for part in np.array_split(self._all, -(-self.registers // most)):
            for k, totals in enumerate(self._tile_totals(site, part)):
                slot = site.column(k * WRITE_COLUMNS + SLOT)
                for total, at in zip(totals, self._at(site, site.slots, slot, part), strict=True):
                    site.builder.store(total, at, align=self.dtype.itemsize)
        return self._held(site)

    def _tile_totals(self, site: _Site, part: Iterable[int]) -> list[Vectors]:
        """Shared and separate sources have a loop each. As branches of one loop, LLVM would join
        their multiply-adds, and copy each shared source for every write."""
        builder, first, end = site.builder, site.column(FIRST_EDGE), site.column(END_OF_EDGES)
        variable = partial(cgutils.alloca_once_value, builder)
        totals = [[variable(self._register(None)) for _ in part] for _ in range(TILE)]
        cursor, length = variable(first), builder.sub(end, first)
        shared, apart, done = (builder.append_basic_block() for _ in range(3))

        def edges() -> Vectors:
            edge = builder.load(cursor)
            return [builder.add(edge, builder.mul(length, WORD(k))) for k in range(TILE)]

        def go_on() -> None:
            edge, *_, last = edges()
            with builder.if_then(builder.icmp_signed("==", edge, end)):
                builder.branch(done)
            same = builder.icmp_signed("==", site.source(edge), site.source(last))
            builder.cbranch(same, shared, apart)

        go_on()
        for block in shared, apart:
            builder.position_at_end(block)
            for k, (edge, cells) in enumerate(zip(edges(), totals, strict=True)):
                if k == 0 or block is apart:
                    values = self._row(site, site.slots, site.source(edge), part)
                added = self._added(site, edge, values, list(map(builder.load, cells)), part)
                for total, cell in zip(added, cells, strict=True):
                    builder.store(total, cell)
            builder.store(builder.add(builder.load(cursor), WORD(1)), cursor)
            go_on()
        builder.position_at_end(done)
        return [list(map(builder.load, cells)) for cells in totals]

    def _added(
        self, site: _Site, edge: Value, values: Vectors, totals: Vectors, part: Iterable[int]
    ) -> Vectors:
        builder, emitter = site.builder, self._emitter(site.builder)
        if self._weights_differ:
            weights = self._row(site, site.weights, edge, part)
        else:
            weights = [emitter.splat(builder.load(builder.gep(site.weights, [edge])))] * len(values)
        operands = zip(weights, values, totals, strict=True)
        return [emitter.call("fma", self.dtype, *three) for three in operands]

    def _where_present(self, site: _Site, edge: Value, new: Vectors, old: Vectors) -> Vectors:
        weights = self._row(site, site.weights, edge, self._all)
        present = (site.builder.fcmp_ordered("ord", weight, weight) for weight in weights)
        return list(map(site.builder.select, present, new, old))

    def _cells(self, site: _Site, edge: Value) -> Vectors:
        """What a merged edge reads: for each register, the lanes from a cell of its own."""
        builder = site.builder
        first = builder.mul(edge, WORD(self.registers))
        cells = (site.source(builder.add(first, WORD(register))) for register in self._all)
        return [self._row(site, builder.gep(site.slots, [c]), WORD(0), [0])[0] for c in cells]

    def _at(self, site: _Site, rows: Value, row: Value, part: Iterable[int]) -> Vectors:
        """Pointers to some of the registers in a row."""
        builder = site.builder
        start = builder.gep(rows, [builder.mul(row, WORD(self.width))])
        first = builder.bitcast(start, self._register.as_pointer())
        return [builder.gep(first, [WORD(int(register))]) for register in part]

    def _row(self, site: _Site, rows: Value, row: Value, part: Iterable[int]) -> Vectors:
        size = self.dtype.itemsize
        return [site.builder.load(at, align=size) for at in self._at(site, rows, row, part)]


def _over_edges(site: _Site, first: Vectors, step: Callable[[Value, Vectors], Vectors]) -> Vectors:
    """What `step(edge, values)` has made of the first values after each of the write's edges."""
    builder = site.builder
    cells = [cgutils.alloca_once_value(builder, value) for value in first]
    with cgutils.for_range(builder, site.column(END_OF_EDGES), site.column(FIRST_EDGE)) as loop:
        for value, cell in zip(
            step(loop.index, list(map(builder.load, cells))), cells, strict=True
        ):
            builder.store(value, cell)
    return list(map(builder.load, cells))
