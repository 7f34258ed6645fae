"""Every function and operator that lanes support, against NumPy, on awkward and random numbers."""

import math
import operator
from functools import cache

import numpy as np
import pytest

from animatry.lanes.trace import FUNCTIONS
from tests.conftest import slow
from tests.lanes.test_functions import on_lanes

# The kinds of operand, each made from a real number in the same way on arrays and on lanes.
KINDS = {
    "r": lambda x: x,
    "f": lambda x: x > 0,
    "i": lambda x: np.where(abs(x) < 200, x, 3).astype(int),
    "u": lambda x: np.where(abs(x) < 4e9, abs(x), 3).astype(np.uint32),
}
CONSTANTS = {
    "r": [0.0, -0.0, -1, 0.1, 0.5, 2, -3, 7, -2.5, 100, 1e30, math.inf, -math.inf, math.nan],
    "f": [True, False],
    "i": [-3],
    "u": [7, 40],
}
NUMBERS = "rr ri fr ii uu"


def named(names, kinds, ulps=0):
    return {getattr(np, name): (kinds.split(), ulps) for name in names.split()}


# For each function, the kinds of its operands and its error in units of ε.
CASES = {
    **named("less less_equal greater greater_equal equal not_equal", NUMBERS + " ff"),
    **named("add subtract remainder", NUMBERS),
    **named("multiply minimum maximum", NUMBERS + " ff"),
    **named("floor_divide", NUMBERS, 2),  # NumPy's own may be 1 out where floats are sparse
    **named("divide copysign", "rr fr ri"),
    **named("power", "rr ri fr", 8),
    **named("hypot arctan2", "rr fr ri", 4),
    **named("negative positive sign", "r i"),
    **named("absolute fabs square sqrt floor ceil trunc rint round isnan isinf isfinite", "r f i"),
    **named("zeros_like ones_like logical_not", "r f u"),
    **named("radians deg2rad degrees rad2deg", "r i", 2),
    **named("exp log arctan sin cos", "r i", 4),
    **named("tanh arcsin arccos", "r i", 8),
    **named("tan", "r i", 256),
    **named("logical_and logical_or logical_xor", "ff rr"),
    **named("bitwise_and bitwise_or bitwise_xor", "ff uu"),
    **named("invert", "f u"),
    **named("left_shift right_shift", "uu"),
    **named("where", "frr rrr fff"),
    **named("clip", "rrr"),
}
OPERATORS = {
    np.power: operator.pow,
    np.remainder: operator.mod,
    np.floor_divide: operator.floordiv,
    np.divide: operator.truediv,
    np.absolute: abs,
}
ANY_ZERO = {np.minimum, np.maximum, np.clip}  # NumPy's own choice varies by processor


def test_every_supported_function_has_a_case():
    assert CASES.keys() - {np.zeros_like, np.ones_like} == FUNCTIONS.keys()


@cache
def operands(dtype):
    """Three rows: every pair of awkward numbers, then random ones of all sizes."""
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    sizes = [0, info.smallest_subnormal, info.tiny / 3, info.tiny, info.tiny**0.6, 1e-8, 0.1, 0.3]
    sizes += [0.5, 1, 1.5, math.pi / 2, 2, 2.5, 3, math.pi, 7, 10, 31, 100, 2**24 - 1, 2**24, 1e10]
    sizes += [info.max**0.6, info.max, math.log(info.max) - 0.1, 3 - math.log(info.tiny), math.inf]
    awkward = np.array([*sizes, *(-float(x) for x in sizes), math.nan], dtype)
    pairs = np.reshape(np.meshgrid(awkward, awkward), (2, -1))
    anything = np.frombuffer(rng.bytes(3 * 2000 * info.bits // 8), dtype).reshape(3, -1)
    ordinary = rng.normal(size=(3, 2000)) * 10.0 ** rng.integers(-2, 8, (3, 2000))
    whole = rng.integers(-12, 13, (3, 1000))
    parts = [*pairs, rng.permutation(pairs[0])], np.nan_to_num(anything), ordinary, whole
    return np.concatenate(parts, axis=1).astype(dtype)


def calls(function):
    """Each way to call it: a kind for an operand that is lanes, or else a constant."""
    for kinds in CASES[function][0]:
        yield tuple(kinds)
        for place, kind in enumerate(kinds if len(kinds) > 1 and kinds != "rrr" else ""):
            if function is np.where and not place:
                continue
            for constant in CONSTANTS[kind][:: 1 if kinds in ("rr", "ff", "uu") else 5]:
                yield (*kinds[:place], constant, *kinds[place + 1 :])
    if function is np.round:
        yield from (("r", 2), ("r", -1))
    if function is np.clip:
        yield from (("r", -1, 0.3), ("r", math.nan, 1), ("r", 2, "r"))


def apply(function, call, rows, convert=lambda x: x):
    given = (KINDS[x](row) if isinstance(x, str) else x for x, row in zip(call, rows, strict=False))
    return OPERATORS.get(function, function)(*map(convert, given))


def faults(function, call, rows, given):
    dtype, info = rows.dtype, np.finfo(rows.dtype)

    def as_lanes_hold(x):
        """Signed whole numbers are reals there, as a flag is in anything but logic."""
        kind = getattr(x, "dtype", dtype).kind
        return (
            x.astype(dtype)
            if kind == "i"
            or (kind == "b" and "ff" not in CASES[function][0] and function is not np.invert)
            else x
        )

    expected = np.asarray(apply(function, call, rows, as_lanes_hold)).astype(dtype).astype(float)
    ulps, size = CASES[function][1], abs(expected)
    if function in (np.sin, np.cos):
        size = 1.0
    if function is np.tan:  # an error in the angle grows with the slope
        size = np.maximum(size, 1) + (abs(rows[0]) > 100) * expected**2 / 64
    if function is np.power:  # and one in the logarithm with the exponent
        ulps = ulps * (1 + np.minimum(abs(np.log(size)), 800))
    error = ulps * (info.eps * size + info.smallest_subnormal)
    right = (given == expected) | (np.isfinite(expected) & (abs(given - expected) <= error))
    if function not in ANY_ZERO:
        right &= (expected != 0) | (np.signbit(given) == np.signbit(expected))
    wrong = np.flatnonzero(~(right | (np.isnan(given) & np.isnan(expected))))
    return [
        f"{function.__name__}{call} of {rows[: len(call), i]}: {given[i]!r}, not {expected[i]!r}"
        for i in wrong[:2]
    ]


@pytest.mark.parametrize("dtype", [np.float32, slow(np.float64)])
@np.errstate(all="ignore")
def test_lanes_give_what_numpy_gives(dtype):
    rows, cases = operands(dtype), [(f, call) for f in CASES for call in calls(f)]
    found = []
    for first in range(0, len(cases), 80):  # one huge program would be slow to compile
        some = cases[first : first + 80]
        results = on_lanes(lambda *x, some=some: [apply(*case, x) for case in some], dtype, *rows)
        for case, given in zip(some, results, strict=True):
            found += faults(*case, rows, given)
    assert not found, "\n".join(found)


def test_whole_powers_and_remainders_of_steps_are_exact():
    steps = np.r_[np.arange(300), 2**24 - np.arange(3000)].astype(float)
    periods = 3, 7, 1000, 2**23 + 1

    def exact(step):
        few = step % 11
        return [
            (-1) ** step,
            2**few,
            10**few,
            few**few * (few < 9),
            *(step % n for n in periods),
            step // 7,
        ]

    np.testing.assert_array_equal(on_lanes(exact, np.float32, steps), exact(steps))
