"""Memory that helpers share by its address, and counters that threads share."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, lower_getattr_generic, models, register_model


class _Joined(types.Type):  # type: ignore[misc]
    def __init__(self, pair: Any) -> None:
        self.pair = pair
        self.places = {
            name: (half, field)
            for half, named in enumerate(pair)
            for field, name in enumerate(named.fields)
        }
        super().__init__(f"Joined({pair})")

    @property
    def mangling_args(self) -> Any:
        return "Joined", ()


@register_model(_Joined)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, joined: _Joined) -> None:
        super().__init__(manager, joined, manager.lookup(joined.pair).get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = _Joined

    def generic_resolve(self, joined: _Joined, name: str) -> Any:
        half, field = joined.places[name]
        return joined.pair[half][field]


@lower_getattr_generic(_Joined)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, joined: _Joined, address: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, address, 0, *joined.places[name]))


@intrinsic  # type: ignore[untyped-decorator]
def joined(typing_context: Any, first: Any, second: Any) -> Any:
    """One pointer with the fields of two named tuples, which would take hundreds of words to pass.

    It is for lean helpers, and lasts as long as the one that makes it.
    """
    kind = _Joined(types.Tuple((first, second)))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once_value(builder, context.make_tuple(builder, kind.pair, arguments))

    return kind(first, second), generate


@intrinsic  # type: ignore[untyped-decorator]
def raw(typing_context: Any, array: Any) -> Any:
    """An array's items, which can be indexed without the test for a negative index."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), generate


def _atomic(operation: str) -> Any:
    @intrinsic  # type: ignore[untyped-decorator]
    def update(typing_context: Any, counters: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(counters)(context, builder, arguments[0]).data
            counter = builder.gep(data, [arguments[1]])
            return builder.atomic_rmw(operation, counter, arguments[2], "monotonic")

        return types.int64(counters, types.int64, types.int64), generate

    return update


# Each changes `counters[index]` by a value at a stroke, and returns what it held before.
add_to, lower_to = _atomic("add"), _atomic("min")
