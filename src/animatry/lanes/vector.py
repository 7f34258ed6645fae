"""Numba's view of lanes: a vector type, and the few instructions that kernels are written in.

Kernels keep their numbers in a table of rows, each as wide as the lanes, reached by a pointer.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

from animatry.lanes.emit import Emitter, Value, Vectors
from animatry.lanes.loops import Writer, apply, counting
from animatry.lanes.memory import WORD, Buffer, Memory
from animatry.lanes.program import Program
from animatry.lanes.registers import AVX512, vector_registers
from animatry.lanes.tiling import Tiling, registers_at_once

CACHE_LINE = 64


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Any) -> None:
        self.layout = layout
        super().__init__(f"Vector({layout})")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: VectorType) -> None:
        super().__init__(manager, vector, vector.layout)


def aligned_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector straddles two."""
    return _aligned(np.zeros(size + CACHE_LINE, dtype), size)


def aligned_empty(size: int, dtype: DTypeLike) -> NDArray[Any]:
    return _aligned(np.empty(size + CACHE_LINE, dtype), size)


def _aligned(spare: NDArray[Any], size: int) -> NDArray[Any]:
    skip = -spare.__array_interface__["data"][0] % CACHE_LINE // spare.itemsize
    return spare[skip : skip + size]


class Target(NamedTuple):
    """A compiler that lanes can be written for: Numba itself, or numba-cuda."""

    name: str
    types: Any
    intrinsic: Any
    inline: Callable[[Any], Any]
    """Makes a function one that kernels may call."""


# Inlined before typing, a routine is optimised and assembled once, and not again in each caller.
CPU = Target("cpu", types, intrinsic, njit(inline="always"))


class Instructions:
    """The instructions for one precision, width and target."""

    def __init__(self, dtype: DTypeLike, width: int, target: Target = CPU) -> None:
        self.dtype, self.width, self.target = np.dtype(dtype), width, target
        self.registers = vector_registers().holding(width, self.dtype)
        self.lanes = width // self.registers
        self._register = self._emitter(None).type(self.dtype)
        kinds, define = target.types, self._instruction
        vector = getattr(kinds, self.dtype.name)  # at width 1, only a number
        if width > 1:
            vector = VectorType(ir.ArrayType(self._register, self.registers))

        self.zeros = define(
            vector, lambda b: self._pack(b, [self._register(None)] * self.registers), 0
        )
        """zeros() -> vector"""
        self.load = define(vector, lambda b, *at: self._pack(b, self._load(b, *at)), 2)
        """load(rows, row) -> vector"""
        self.splat = define(vector, self._splat, 2)
        """splat(numbers, index) -> that number in every lane"""
        self.fma = define(vector, self._fma, 3)
        """fma(a, b, c) -> a·b + c, rounded once"""
        self.everywhere = define(kinds.boolean, self._everywhere, 2)
        """everywhere(rows, row) -> whether no lane of the row is zero"""
        self.offset = define(None, lambda builder, pointer, count: builder.gep(pointer, [count]), 2)
        """offset(pointer, count) -> a pointer so many elements on"""
        self.pointer, self.pointers = _pointer_instructions(target)
        """To the start of an array, or of each in a tuple. Nothing is checked or counted."""

    def __repr__(self) -> str:
        return f"Instructions({self.target.name}, {self.dtype}, {self.registers} × {self.lanes})"

    def _emitter(self, builder: Any) -> Emitter:
        return Emitter(builder, self.lanes, cuda=self.target.name == "cuda")

    def _instruction(self, result: Any, generate: Callable[..., Value], arguments: int) -> Any:
        """A function for kernels to call, whose body `generate(builder, *values)` emits in place.

        Without a `result` type, it gives that of its first argument.
        """

        def define(*kinds: Any) -> Any:
            def lower(context: Any, builder: Any, _: Any, values: Any) -> Value:
                return generate(builder, *values) or context.get_dummy_value()

            return (result or kinds[0])(*kinds), lower

        # Numba reads the number of arguments from the signature.
        return self.target.intrinsic(
            [
                lambda _: define(),
                lambda _, a: define(a),
                lambda _, a, b: define(a, b),
                lambda _, a, b, c: define(a, b, c),
                lambda _, a, b, c, d: define(a, b, c, d),
                lambda _, a, b, c, d, e: define(a, b, c, d, e),
            ][arguments]
        )

    def program(self, program: Program, genes_differ: bool = False) -> Any:
        """run(rows, constants, shared, genes, scratch): the program, on every lane of the table.

        `scratch` has `program.scratch` rows. If `genes_differ`, each gene is a row too.
        """
        file = vector_registers().file

        def part(builder: Any, pointers: Any, first: Value, registers: int) -> None:
            rows, constants, shared, genes, scratch = pointers
            emitter, lane = self._emitter(builder), builder.mul(first, WORD(self.lanes))
            buffers = {
                "rows": Buffer(rows, self.width, lane),
                "constants": Buffer(constants),
                "shared": Buffer(shared),
                "genes": Buffer(genes, self.width, lane) if genes_differ else Buffer(genes),
                "scratch": Buffer(scratch, registers * self.lanes),
            }
            own = [name for name, buffer in buffers.items() if buffer.width]
            tiling = None if emitter.cuda else Tiling(file, registers, own)
            memory = Memory(emitter, self.dtype, registers, buffers)
            Writer(emitter, registers, memory, tiling).run(program)

        def generate(builder: Any, *pointers: Value) -> None:
            # More would hide latency, but spill. NEON has as many registers as AVX-512, but needs
            # one for each constant, which AVX-512 reads straight from memory.
            most = 4 if vector_registers() == AVX512 else 2
            most = registers_at_once(program, file) if program.has_arrays else most
            parts = np.array_split(range(self.registers), -(-self.registers // most))
            if len(parts) == 1 or not program.has_arrays:
                for each in parts:
                    part(builder, pointers, WORD(int(each[0])), len(each))
                return
            for size, alike in itertools.groupby(parts, len):  # array code is long: emit it once
                firsts = [int(each[0]) for each in alike]
                with counting(builder, firsts[0], len(firsts), size) as first:
                    part(builder, pointers, builder.sext(first, WORD), size)

        return self._instruction(self.target.types.void, generate, 5)

    def choice(self, functions: Sequence[tuple[Program, Any]]) -> Any:
        """store(rows, row, which, vector): one of several programs from row 0 to row 1."""

        def generate(builder: Any, rows: Value, row: Value, which: Value, vector: Value) -> None:
            done = builder.append_basic_block()
            switch = builder.switch(which, done)
            for code, (program, constants) in enumerate(functions):
                builder.position_at_end(builder.append_basic_block())
                switch.add_case(code, builder.block)
                given = self._unpack(builder, vector)
                values = apply(self._emitter(builder), self.dtype, program, constants, given)
                self._store(builder, rows, row, values)
                builder.branch(done)
            builder.position_at_end(done)

        return self._instruction(self.target.types.void, generate, 4)

    def _pointers(self, builder: Any, rows: Value, row: Value) -> Vectors:
        start = builder.mul(_index(builder, row), _index(builder, self.width))
        first = builder.bitcast(builder.gep(rows, [start]), self._register.as_pointer())
        return [builder.gep(first, [_index(builder, k)]) for k in range(self.registers)]

    def _load(self, builder: Any, rows: Value, row: Value) -> Vectors:
        pointers = self._pointers(builder, rows, row)
        return [builder.load(pointer, align=self.dtype.itemsize) for pointer in pointers]

    def _store(self, builder: Any, rows: Value, row: Value, values: Vectors) -> None:
        for value, pointer in zip(values, self._pointers(builder, rows, row), strict=True):
            builder.store(value, pointer, align=self.dtype.itemsize)

    def _pack(self, builder: Any, values: Vectors) -> Value:
        if self.width == 1:
            return values[0]
        vector = ir.ArrayType(self._register, self.registers)(ir.Undefined)
        for register, value in enumerate(values):
            vector = builder.insert_value(vector, value, register)
        return vector

    def _unpack(self, builder: Any, vector: Value) -> Vectors:
        if self.width == 1:
            return [vector]
        return [builder.extract_value(vector, register) for register in range(self.registers)]

    def _splat(self, builder: Any, numbers: Value, index: Value) -> Value:
        number = builder.load(builder.gep(numbers, [index]))
        return self._pack(builder, [self._emitter(builder).splat(number)] * self.registers)

    def _fma(self, builder: Any, *vectors: Value) -> Value:
        emitter = self._emitter(builder)
        operands = zip(*(self._unpack(builder, vector) for vector in vectors), strict=True)
        return self._pack(builder, [emitter.call("fma", self.dtype, *args) for args in operands])

    def _everywhere(self, builder: Any, rows: Value, row: Value) -> Value:
        bits = ir.IntType(self.lanes)
        idle = bits(0)
        for value in self._load(builder, rows, row):
            zero = builder.fcmp_ordered("==", value, self._register(None))
            idle = builder.or_(idle, builder.bitcast(zero, bits))
        return builder.icmp_unsigned("==", idle, bits(0))


def _index(builder: Any, index: Any) -> Value:
    return WORD(index) if isinstance(index, int) else builder.sext(index, WORD)


def _pointer_instructions(target: Target) -> tuple[Any, Any]:
    def data(context: Any, builder: Any, kind: Any, array: Value) -> Value:
        return context.make_array(kind)(context, builder, array).data

    def pointer(_: Any, array: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Value:
            return data(context, builder, array, values[0])

        return target.types.CPointer(array.dtype)(array), lower

    def pointers(_: Any, arrays: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Value:
            members = (builder.extract_value(values[0], i) for i in range(len(arrays)))
            each = [data(context, builder, *pair) for pair in zip(arrays, members, strict=True)]
            return context.make_tuple(builder, signature.return_type, each)

        return target.types.Tuple([target.types.CPointer(a.dtype) for a in arrays])(arrays), lower

    return target.intrinsic(pointer), target.intrinsic(pointers)
