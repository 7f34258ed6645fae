"""Powers, whole quotients and hypot on lanes, with NumPy's signs and edge cases."""

import math
from functools import reduce
from typing import Any

import numpy as np

from animatry.lanes.trace import Lanes, graph_of

MOST_FACTORS = 64  # a whole power up to this is a product


def _quotient(a: Lanes, b: Lanes) -> tuple[Any, Any, Any]:
    """A whole q and a - q·b, both exact for |q| that floats can count to; and whether q is one
    too many, because a / b rounded up to it."""
    q: Any = np.floor(a / b)
    rest: Any = np.where(q == 0, a, a - q * b)  # b may be infinite
    return q, rest, rest * np.copysign(1.0, b) < 0


def floor_divide(a: Lanes, b: Lanes) -> Any:
    q, _, over = _quotient(a, b)
    return np.where(
        (abs(a) == math.inf) & (b != 0), math.nan, q - (over & (abs(q) <= a.graph.counts_to))
    )


def _far_remainder(a: Lanes, b: Lanes) -> Any:
    rest = a.graph.apply("fmod", a.dtype, a, b)
    return np.where(rest * np.copysign(1.0, b) < 0, rest + b, rest)


def remainder(a: Lanes, b: Lanes) -> Any:
    q, rest, over = _quotient(a, b)
    near: Any = np.where(over, rest + b, rest)
    far = ~(abs(q) < a.graph.counts_to)
    return np.copysign(a.graph.patch(near, far, _far_remainder, a, b), b)


def hypot(x: Lanes, y: Lanes) -> Any:
    """Scaled by a power of two, which changes no digit, so that the squares stay in range."""
    bits, top = x.graph.bits, 8 * x.dtype.itemsize - 4
    # The top two bits of an exponent say which quarter of all sizes it is in. Take its middle.
    scale: Any = np.maximum(*(z.view(bits) & (6 << top) | (1 << top) for z in (x, y)))
    inverse = (2 * np.ones((), x.dtype).view(bits).item() - scale).view(x.dtype)
    x, y = x * inverse, y * inverse
    infinite = (x * x == math.inf) | (y * y == math.inf)  # even if the other is NaN
    return np.where(infinite, math.inf, np.sqrt(x * x + y * y)) * scale.view(x.dtype)


def _is_whole(x: Any) -> Any:
    return np.floor(x) == x


def _any_power(x: Any, y: Any) -> Any:
    if not isinstance(x, Lanes) and x > 0 and x != 1:
        return np.exp(np.where(y == 0, 0.0, y * np.log(x)))
    graph = graph_of(x, y)
    x, y = graph.lift(x, graph.real), graph.lift(y, graph.real)
    size = np.exp(np.where((abs(x) == 1) | (y == 0), 0.0, y * np.log(abs(x))))
    odd = _is_whole(y) & ~_is_whole(y * 0.5)
    imaginary = (x < 0) & (x > -math.inf) & ~_is_whole(y)
    return np.where(imaginary, math.nan, np.copysign(size, np.where(odd, x, 1.0)))


def _whole_power(x: Lanes, y: Lanes, roughly: Lanes) -> Any:
    """By repeated squaring, so that 2 ** 10 and 10 ** 3 are exact."""
    product: Any = 1.0
    left: Any = abs(y)
    for _ in range(int(np.finfo(x.dtype).maxexp).bit_length() - 1):
        product = product * np.where(_is_whole(left * 0.5), 1.0, x)
        x, left = x * x, np.floor(left * 0.5)
    return np.where(y > 0, product, np.where(np.isfinite(product), 1.0 / product, roughly))


def power(x: Any, y: Any) -> Any:
    graph = graph_of(x, y)
    if not isinstance(y, Lanes):
        if y == 0:
            return np.ones_like(x)
        if -y in range(1, MOST_FACTORS + 1):
            product = reduce(np.multiply, [x] * int(-y))
            return graph.patch(1.0 / product, abs(product) == math.inf, _any_power, x, y)
    roughly = _any_power(x, y)
    short = _is_whole(x * 16) & (abs(x) != 1)  # few digits, so its powers may be exact
    whole = _is_whole(y) & (abs(y) < np.finfo(roughly.dtype).maxexp)
    if any(not isinstance(condition, Lanes) and not condition for condition in (short, whole)):
        return roughly
    return graph.patch(roughly, short & whole, _whole_power, x, y, roughly)
