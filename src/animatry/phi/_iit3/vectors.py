"""Eight numbers at a time, in vector instructions, which Numba does not choose for these loops.

Vectors take `+`, `-`, `*` and `abs`. Sums are added in one order on every machine. An array is
addressed as if it were flat, and nothing checks its bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8

_LANE = ir.IntType(32)
_NUMBERS = ir.VectorType(ir.DoubleType(), WIDTH)


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("EightFloats")


@register_model(_Vector)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, _NUMBERS)


_VECTOR = _Vector()


def _instruction(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable from kernels. A parameter of None is an array, which
    arrives as a pointer to its numbers."""

    def define(emit: Callable[..., Any]) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            values = [
                value if declared else context.make_array(kind)(context, builder, value).data
                for declared, kind, value in zip(parameters, signature.args, arguments, strict=True)
            ]
            value = emit(builder, *values)
            return context.get_dummy_value() if result is types.none else value

        def typed(*given: Any) -> Any:
            return result(*(p or kind for p, kind in zip(parameters, given, strict=True))), generate

        definitions = (
            lambda _, a: typed(a),
            lambda _, a, b: typed(a, b),
            lambda _, a, b, c: typed(a, b, c),
        )
        return intrinsic(definitions[len(parameters) - 1])

    return define


def _shuffled(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_LANE, len(lanes))(list(lanes)))


def _at(builder: Any, data: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), _NUMBERS.as_pointer())


@_instruction(_VECTOR, None, types.int64)
def load(builder: Any, array: Any, start: Any) -> Any:
    return builder.load(_at(builder, array, start), align=8)


@_instruction(types.none, None, types.int64, _VECTOR)
def store(builder: Any, array: Any, start: Any, vector: Any) -> Any:
    builder.store(vector, _at(builder, array, start), align=8)


@_instruction(_VECTOR, types.float64)
def splat(builder: Any, value: Any) -> Any:
    return _shuffled(builder, builder.insert_element(_NUMBERS(None), value, _LANE(0)), [0] * WIDTH)


@_instruction(types.float64, _VECTOR)
def total(builder: Any, vector: Any) -> Any:
    while (count := vector.type.count) > 1:
        halves = range(count // 2), range(count // 2, count)
        vector = builder.fadd(*(_shuffled(builder, vector, half) for half in halves))
    return builder.extract_element(vector, _LANE(0))


@_instruction(_VECTOR, _VECTOR, types.int64)
def keep(builder: Any, vector: Any, lanes: Any) -> Any:
    """0 in all but the lanes of a mask."""
    flags = ir.VectorType(ir.IntType(1), WIDTH)
    chosen = builder.bitcast(builder.trunc(lanes, ir.IntType(WIDTH)), flags)
    return builder.select(chosen, vector, _NUMBERS(None))


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def lesser(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


@_instruction(_VECTOR, _VECTOR, _VECTOR)
def greater(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


@_instruction(types.UniTuple(_VECTOR, 3), _VECTOR)
def opposites(builder: Any, vector: Any) -> Any:
    """With the lanes as the vertices of a cube, their neighbours along each of its three axes."""
    found = ir.ArrayType(_NUMBERS, 3)(None)
    for axis in range(3):
        across = _shuffled(builder, vector, [lane ^ 1 << axis for lane in range(WIDTH)])
        found = builder.insert_value(found, across, axis)
    return found


@_instruction(_VECTOR, _VECTOR, types.int64)
def repeat(builder: Any, vector: Any, axes: Any) -> Any:
    """The first lanes, laid along the cube's axes that are in a mask, and repeated along others."""
    for axis in range(3):
        low = (1 << axis) - 1
        doubled = _shuffled(builder, vector, [v >> 1 & ~low | v & low for v in range(WIDTH)])
        present = builder.trunc(builder.lshr(axes, axes.type(axis)), ir.IntType(1))
        vector = builder.select(present, vector, doubled)
    return vector


def _absolute(builder: Any, vector: Any) -> Any:
    kind = ir.FunctionType(_NUMBERS, [_NUMBERS])
    return builder.call(builder.module.declare_intrinsic("llvm.fabs.v8f64", fnty=kind), [vector])


def _operator(function: Any, emit: Callable[..., Any], count: int) -> None:
    def one(a: Any) -> Any:
        return _VECTOR if a == _VECTOR else None

    def two(a: Any, b: Any) -> Any:
        return one(a) and one(b)

    type_callable(function)(lambda context: one if count == 1 else two)
    lower_builtin(function, *[_Vector] * count)(lambda _, builder, __, args: emit(builder, *args))


_operator(operator.add, ir.IRBuilder.fadd, 2)
_operator(operator.sub, ir.IRBuilder.fsub, 2)
_operator(operator.mul, ir.IRBuilder.fmul, 2)
_operator(abs, _absolute, 1)
