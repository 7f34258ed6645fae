"""Record branch-free NumPy code as a graph of operations on lanes.

Code runs once, in ordinary Python, on `Lanes` in place of arrays. So it may call any helper, its
mistakes surface at its own lines, and the graph is an exact fingerprint of what it computes.
"""

import inspect
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from animatry.lanes.methods import VIEWS, ArrayMethods
from animatry.lanes.nodes import BOOL, BUFFERS, Node, Routine, Shape, broadcast_shapes
from animatry.lanes.program import Program, pruned
from animatry.lanes.refusals import (
    BRANCH,
    INDEXING_PLAIN_ARRAY,
    INTO_PLAIN_ARRAY,
    ONE_NUMBER,
    OTHER_CALL,
    PART_OF_ANOTHER,
    PYTHON_INDEX,
    READ_ONLY,
    LaneError,
    refuse,
)

FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""How each elementwise function of NumPy's runs on lanes. functions.py fills it in."""
ARRAY_FUNCTIONS: dict[Any, Callable[..., Any]] = {}
"""And the others, from arrays.py, indexing.py and reductions.py."""
_MOST_OBJECTS = 64  # np.array([...]) of lanes works an element at a time, and is compiled so


class Graph:
    """The operations recorded so far. Repeated ones are recorded once."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.real = np.dtype(dtype)
        self.bits = np.dtype(f"u{self.real.itemsize}")
        self.counts_to: int = 2 ** (24 if self.real.itemsize == 4 else 53)
        self.nodes: list[Node] = []
        self.constants: dict[int, Any] = {}
        """By node, a number or a float64 array."""
        self.calls: dict[int, tuple[Any, Sequence[Any]]] = {}
        """By node, the function and arguments that gave it: the code as its author sees it."""
        self.checks: list[str] = []
        """What to say if each check of a computed index fails."""
        self.failures: list[int] = []
        """For each check, the flag that is true where it does."""
        self.apart: set[int] = set()
        self.used_as_index: int | None = None
        self._seen: dict[object, int] = {}
        self._depth = 0

    def load(self, row: int, shape: Shape = (), apart: bool = False) -> "Lanes":
        """An array in the rows from `row` up. If `apart`, each element is a load of its own."""
        lanes = self.record(Node("load", self.real, value=row, shape=tuple(shape)))
        if apart:
            self.apart.add(lanes.index)
        return lanes

    def shared(self, start: int, shape: Shape) -> "Lanes":
        """An array that is the same in all lanes."""
        return self._read_only("shared", start, shape)

    def genes(self, start: int, shape: Shape) -> "Lanes":
        """An array that is the same in all lanes, or has a row for each element."""
        return self._read_only("genes", start, shape)

    def _read_only(self, op: str, start: int, shape: Shape) -> "Lanes":
        node = Node(op, self.real, value=start, shape=tuple(shape))
        return Lanes(self, self.record(node).index, READ_ONLY)

    @property
    def fault(self) -> Any:
        """0, or 1 + the place in `checks` of the first that failed."""
        fault: Any = 0.0
        for place, index in reversed(list(enumerate(self.failures, 1))):
            fault = _call(np.where, (Lanes(self, index), float(place), fault))
        return fault

    def apply(self, op: str, dtype: np.dtype[Any], *operands: Any) -> "Lanes":
        """Record `op`. Plain numbers among the operands take the type of the last lanes there."""
        key = (op, dtype, *(x.index if isinstance(x, Lanes) else repr(x) for x in operands))
        if key not in self._seen:
            like = dtype if op == "select" else _first_lanes(operands).dtype
            self._seen[key] = self._add(self._elementwise(op, dtype, operands, like))
        return Lanes(self, self._seen[key])

    def _elementwise(self, op: str, dtype: np.dtype[Any], operands: Any, like: Any) -> Node:
        lanes = [self.lift(x, like) for x in operands]
        shape = broadcast_shapes(*(x.shape for x in lanes))
        return Node(op, dtype, tuple(x.index for x in lanes), shape=shape)

    def call(self, function: Any, body: Callable[..., Any], *args: Any) -> Any:
        """Run `body`, and list it in `calls` as one use of `function`."""
        known = len(self.nodes)
        self._depth += 1
        try:
            result = body(*args)
        finally:
            self._depth -= 1
        if not self._depth and isinstance(result, Lanes):
            given = result.node.op in BUFFERS and (result.index < known or result.node.op == "load")
            if not given:
                self.calls.setdefault(result.index, (function, tuple(map(_as_it_is_now, args))))
        return result

    def patch(self, usual: "Lanes", rare: "Lanes", function: Any, *args: Any) -> "Lanes":
        """As np.where(rare, function(*args), usual), but `function` is run only when needed."""
        node = self._elementwise("patch", self.real, (rare, usual, *args), self.real)
        return self.record(node._replace(routine=_routine(function, self.real, len(args))))

    def lift(self, x: Any, dtype: np.dtype[Any]) -> "Lanes":
        """Lanes as they are, or a plain number in every lane."""
        if not is_number(x):
            return self.array(x)
        if dtype.kind != "f":
            return Lanes(self, self._add(Node("literal", dtype, value=int(x))))
        self.constants[len(self.nodes)] = float(x)
        return Lanes(self, self._add(Node("constant", dtype)))

    def array(self, x: Any) -> "Lanes":
        """Lanes, from a number, a NumPy array, or nested sequences of these and of lanes."""
        if isinstance(x, Lanes):
            if x.graph is not self:
                raise LaneError(OTHER_CALL)
            return x
        if is_number(x):
            flag = np.asarray(x).dtype == BOOL
            return self.lift(x, self.real).astype(bool) if flag else self.lift(x, self.real)
        if holds_lanes(x):
            parts = x.tolist() if isinstance(x, np.ndarray) else x
            return parts if isinstance(parts, Lanes) else ARRAY_FUNCTIONS[np.stack](parts)
        values = np.asarray(x)
        if values.dtype.kind not in "biuf":
            raise LaneError(f"cannot combine the state with this {type(x).__name__}: use numbers")
        numbers = values.astype(float)
        if (key := (numbers.shape, numbers.tobytes())) not in self._seen:
            self.constants[len(self.nodes)] = numbers
            self._seen[key] = self._add(Node("table", self.real, shape=numbers.shape))
        table = Lanes(self, self._seen[key])
        return table.astype(bool) if values.dtype == BOOL else table

    def broadcast(self, value: Any, shape: Shape) -> "Lanes":
        """A number, a NumPy array or lanes, as lanes of this shape."""
        return Lanes(self, _call(np.broadcast_to, (self.array(value), shape)).index)

    def record(self, node: Node) -> "Lanes":
        if node not in self._seen:
            self._seen[node] = self._add(node)
        return Lanes(self, self._seen[node])

    def _add(self, node: Node) -> int:
        self.nodes.append(node)
        return len(self.nodes) - 1

    def finish(self, stores: Mapping[int, Any]) -> tuple[Program, NDArray[np.float64]]:
        """The program that writes each value from its row up, and the constants that it reads.

        Rows that are given an array of flags must hold only 0 and 1 already.
        """
        results = {}
        for row, x in stores.items():
            value = self.lift(x, self.real)
            value = value if value.shape and value.dtype == BOOL else as_real(value)
            if value.size and value.index != self.load(row, value.shape).index:
                results[row] = value.index
        return pruned(self.nodes, self.constants, results)


@cache
def _routine(function: Any, dtype: np.dtype[Any], arguments: int) -> Routine:
    graph = Graph(dtype)
    result = function(*map(graph.load, range(arguments)))
    return Routine(f"{function.__name__}_{dtype}", *graph.finish({arguments: result}))


class Lanes(ArrayMethods):
    """A number or an array in each of many episodes. It answers to NumPy's functions.

    Assigning to its elements points it at another node, unless `fixed` says why that is refused.
    """

    __slots__ = ("fixed", "graph", "index")

    def __init__(self, graph: Graph, index: int, fixed: str = "") -> None:
        self.graph, self.index, self.fixed = graph, index, fixed

    @property
    def node(self) -> Node:
        return self.graph.nodes[self.index]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.node.dtype

    @property
    def shape(self) -> Shape:
        return self.node.shape

    def astype(self, dtype: DTypeLike, copy: bool = True) -> "Lanes":
        """Convert values. Every float type means the precision of the lanes."""
        to = self.graph.real if np.dtype(dtype).kind == "f" else np.dtype(dtype)
        if to == self.dtype:
            return Lanes(self.graph, self.index)
        if to == BOOL:
            return Lanes(self.graph, _call(np.not_equal, (self, 0)).index)
        if to.kind == "i":  # signed whole numbers stay real, so that they mix with the rest
            return _call(np.add, (np.trunc(self), 0.0))  # and have no -0
        if self.shape and to.itemsize > self.graph.real.itemsize:
            raise LaneError(f"an array of {to} does not fit {self.graph.real} lanes. Use np.uint32")
        return self._retyped(
            as_real if to.kind == "f" else operator.methodcaller("astype", to), "convert", to
        )

    def view(self, dtype: DTypeLike) -> "Lanes":
        """The same bits as another type."""
        return self._retyped(operator.methodcaller("view", dtype), "view", np.dtype(dtype))

    def _retyped(self, function: Any, op: str, dtype: np.dtype[Any]) -> "Lanes":
        result: Lanes = self.graph.call(function, partial(self.graph.apply, op, dtype), self)
        return result

    def __getitem__(self, key: Any) -> "Lanes":
        part = ARRAY_FUNCTIONS[operator.getitem](self, key)
        return Lanes(self.graph, part.index, self.fixed or PART_OF_ANOTHER)

    def __setitem__(self, key: Any, value: Any) -> None:
        ARRAY_FUNCTIONS[operator.setitem](self, key, value)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *args: Any, **options: Any) -> Any:
        if method == "__call__":
            return _call(ufunc, args, **options)
        if method not in ARRAY_FUNCTIONS:
            raise LaneError(f"np.{ufunc.__name__}.{method} does not run on lanes")
        return _with_checked_arguments(method, (ufunc, *args), options)

    def __array_function__(
        self, function: Any, _: object, args: Sequence[Any], options: Mapping[str, Any]
    ) -> Any:
        return _call(function, args, **options)

    def __getattr__(self, name: str) -> Any:
        """For an array of objects, np.tanh calls each one's `tanh`."""
        if isinstance(function := vars(np).get(name), np.ufunc):
            return partial(function, self)
        raise AttributeError(f"the state's values have no attribute {name!r}")

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[Any]:
        """An array of objects, so that np.array([s.x, s.y]) works."""
        indexing, self.graph.used_as_index = self.graph.used_as_index == self.index, None
        if indexing or (dtype is not None and np.dtype(dtype).kind in "iu"):
            raise LaneError(INDEXING_PLAIN_ARRAY)
        if self.size > _MOST_OBJECTS or (dtype is not None and np.dtype(dtype).kind != "O"):
            raise LaneError(INTO_PLAIN_ARRAY)
        objects = np.empty(self.shape, object)
        for place in np.ndindex(self.shape):
            objects.flat[np.ravel_multi_index(place, self.shape) if place else 0] = self[place]
        return objects

    def __index__(self) -> int:
        self.graph.used_as_index = self.index  # NumPy tries this first, and hides its error
        raise LaneError(PYTHON_INDEX)

    __bool__ = refuse(BRANCH)
    __float__ = __int__ = __round__ = __floor__ = __ceil__ = __trunc__ = refuse(ONE_NUMBER)

    def __repr__(self) -> str:
        kind = f"{self.shape} array of {self.dtype}" if self.shape else self.dtype
        return f"<a {kind} in each episode>"


def _call(function: Any, args: Sequence[Any], **options: Any) -> Lanes:
    """Results are always new objects, so that assigning to one changes no other."""
    name = function.__name__
    if "out" in options:
        raise LaneError(
            f"np.{name} takes no `out` on lanes. Write x = np.{name}(...), and x = x + y for "
            "x += y if x is a plain NumPy array"
        )
    if function in ARRAY_FUNCTIONS:
        result = _with_checked_arguments(function, args, options)
        fixed = PART_OF_ANOTHER if function in VIEWS else ""
        return _as_it_is_now(result, fixed)  # type: ignore[no-any-return]
    if function not in FUNCTIONS:
        known = {getattr(f, "__name__", "") for f in (*FUNCTIONS, *ARRAY_FUNCTIONS)}
        names = ", ".join(sorted(known - {"", "getitem", "setitem"}))
        raise LaneError(f"np.{name} does not run on lanes. These do: {names}")
    if extra := options.keys() - {"a_min", "a_max", "min", "max", "decimals"}:
        raise LaneError(f"np.{name} takes no `{extra.pop()}` on lanes. Write x = np.{name}(...)")
    graph = graph_of(*args, *options.values())
    args = [x if x is None or is_number(x) else graph.array(x) for x in args]
    result = FUNCTIONS[function](*args, **options)
    if shape := broadcast_shapes(*(x.shape for x in (*args, result) if isinstance(x, Lanes))):
        result = result if getattr(result, "shape", ()) == shape else graph.broadcast(result, shape)
    # Read-only flags are held as numbers, and this is how they are read.
    flags = function is np.not_equal and getattr(args[0], "fixed", "") == READ_ONLY
    return _as_it_is_now(result, READ_ONLY if flags else "")  # type: ignore[no-any-return]


_signature = cache(inspect.signature)


def _with_checked_arguments(function: Any, args: Any, options: Mapping[str, Any]) -> Any:
    body = ARRAY_FUNCTIONS[function]
    try:
        _signature(body).bind(*args, **options)
    except TypeError:
        names = ", ".join(_signature(body).parameters)
        name = getattr(function, "__name__", function)
        raise LaneError(f"on lanes, NumPy's `{name}` takes only these arguments: {names}") from None
    return body(*args, **options)


def _as_it_is_now(x: Any, fixed: str = "") -> Any:
    return Lanes(x.graph, x.index, fixed) if isinstance(x, Lanes) else x


def is_number(x: Any) -> bool:
    if isinstance(x, np.ndarray | np.generic):
        return not x.ndim and x.dtype.kind in "biuf"
    return isinstance(x, int | float)


def _first_lanes(values: Any) -> Any:
    """Looking into sequences and arrays of objects; or None."""
    for x in values:
        if isinstance(x, Lanes):
            return x
    for x in values:
        x = x.ravel() if isinstance(x, np.ndarray) and x.dtype == object else x
        nested = isinstance(x, list | tuple) or getattr(x, "dtype", None) == np.dtype(object)
        if nested and (found := _first_lanes(x)) is not None:
            return found
    return None


def holds_lanes(x: Any) -> bool:
    return _first_lanes([x]) is not None


def graph_of(*values: Any) -> Graph:
    graph: Graph = _first_lanes(values).graph
    return graph


def as_real(x: Any) -> Any:
    return x.astype(float) if isinstance(x, Lanes) else x


def as_mask(x: Any) -> Any:
    return x.astype(bool) if isinstance(x, Lanes) else operator.truth(x)
