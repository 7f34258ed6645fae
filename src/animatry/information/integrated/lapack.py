"""SciPy's BLAS and LAPACK for kernels, in place, on blocks of column-major matrices.

Numba's own linear algebra allocates and copies at each call, which costs more than the arithmetic
on matrices of this size.
"""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic
from numpy.typing import NDArray

from animatry.lanes.cache import helper, lean_helper

Matrix = NDArray[np.float64]

PLAIN, TURNED = ord("N"), ord("T")  # Whether a factor is transposed.
LEFT, RIGHT = ord("L"), ord("R")
_LOWER = ord("L")


def _routine(library: str, name: str) -> Any:
    """A Fortran routine, called with a tuple. A matrix stands for its address and its stride.

    It is linked by name, since a kernel that held its address could not be cached. A last
    argument takes LAPACK's status, which goes unread: a failed factor has NaN for its logarithm.
    """
    symbol = f"animatry_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))
    whole = ir.IntType(32)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        passed = []
        for kind, value in zip(
            signature.args[0], cgutils.unpack_tuple(builder, values[0]), strict=True
        ):
            if isinstance(kind, types.Array):
                matrix = context.make_array(kind)(context, builder, value)
                passed.append(matrix.data)
                value = builder.sdiv(builder.extract_value(matrix.strides, 1), cgutils.intp_t(8))
            if not isinstance(kind, types.Float):
                value = builder.trunc(value, whole)
            passed.append(cgutils.alloca_once_value(builder, value))
        if library == "lapack":
            passed.append(cgutils.alloca_once(builder, whole))
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(passed))
        function = cgutils.get_or_insert_function(builder.module, shape, symbol)
        builder.call(function, [builder.bitcast(one, cgutils.voidptr_t) for one in passed])

    return intrinsic(lambda _, arguments: (types.none(arguments), generate))


_gemm, _syrk, _trsm = (_routine("blas", name) for name in ("dgemm", "dsyrk", "dtrsm"))
_potrf, _potri = (_routine("lapack", name) for name in ("dpotrf", "dpotri"))


@helper
def scratch(size: int) -> Matrix:
    """A square matrix to take blocks from. Padding keeps its columns off the same cache sets."""
    return np.empty((size, (size + 7) // 16 * 16 + 8)).T[:size, :size]


@lean_helper
def factor(a: Matrix) -> None:
    """Replace the lower triangle of a symmetric matrix with its Cholesky factor."""
    _potrf((_LOWER, len(a), a))


@lean_helper
def half_log_det(lower: Matrix) -> float:
    """Half the log determinant of a matrix, from its Cholesky factor."""
    total = 0.0
    for i in range(len(lower)):
        total += np.log(lower[i, i])
    return total


@lean_helper
def invert(lower: Matrix) -> None:
    """Replace a Cholesky factor with the inverse of the matrix that it came from."""
    _potri((_LOWER, len(lower), lower))
    _mirror(lower)


@lean_helper
def divide(b: Matrix, lower: Matrix, side: int, form: int) -> None:
    """Multiply `b` on one side by the inverse of a lower triangle, or of its transpose."""
    _trsm((side, _LOWER, form, PLAIN, b.shape[0], b.shape[1], 1.0, lower, b))


@lean_helper
def multiply(out: Matrix, kept: float, scale: float, a: Matrix, b: Matrix, form: int) -> None:
    """out = kept·out + scale·ab, with `b` in the given form."""
    _gemm((PLAIN, form, out.shape[0], out.shape[1], a.shape[1], scale, a, b, kept, out))


@lean_helper
def gram(out: Matrix, kept: float, a: Matrix) -> None:
    """out = kept·out + aaᵀ, in the lower triangle."""
    _syrk((_LOWER, PLAIN, len(a), a.shape[1], 1.0, a, kept, out))


@lean_helper
def dot(a: Matrix, b: Matrix) -> float:
    """Of two vectors. Four sums at once do not wait on each other, as one would."""
    first = second = third = fourth = 0.0
    for block in range(len(a) // 4):
        i = np.uintp(4 * block)
        first += a[i] * b[i]
        second += a[i + np.uintp(1)] * b[i + np.uintp(1)]
        third += a[i + np.uintp(2)] * b[i + np.uintp(2)]
        fourth += a[i + np.uintp(3)] * b[i + np.uintp(3)]
    for rest in range(len(a) // 4 * 4, len(a)):
        first += a[rest] * b[rest]
    return (first + second) + (third + fourth)


@lean_helper
def gather(out: Matrix, symmetric: Matrix, members: NDArray[np.intp]) -> None:
    """Copy some rows and columns of a symmetric, row-major matrix to a lower triangle."""
    for j in range(len(members)):
        row = symmetric[members[j]]
        for i in range(np.uintp(j), np.uintp(len(members))):  # Unsigned indices need no checks.
            out[i, np.uintp(j)] = row[np.uintp(members[i])]


@lean_helper
def _mirror(a: Matrix) -> None:
    for j in range(np.uintp(len(a))):
        for i in range(j):
            a[i, j] = a[j, i]
