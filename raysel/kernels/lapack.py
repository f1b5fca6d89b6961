"""Symmetric matrices for kernels. From 50 rows on, these two routines of SciPy's are 1.3 and 1.4
to 1.8 times as fast as numba's own Cholesky and product.

A symmetric matrix is its lower triangle here, which Fortran sees as the upper one.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from raysel.arrays import Floats
from raysel.kernels.jit import subroutine

UPPER, TRANSPOSED = np.uint8(ord("U")), np.uint8(ord("T"))


def _routine(library: str, name: str, arguments: int) -> Any:
    """Known by a name, since numba cannot cache a kernel that holds an address."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    binding.add_symbol(f"raysel_{name}", address)
    signature = numba.void(*[numba.types.voidptr] * arguments)
    return numba.types.ExternalFunction(f"raysel_{name}", signature)


_dpotrf = _routine("lapack", "dpotrf", 5)
_dsyrk = _routine("blas", "dsyrk", 10)


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, value: Any) -> Any:
    """Fortran takes even a number by its address."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)

    return numba.types.voidptr(value), build


@subroutine
def cholesky(matrix: Floats, diagonal: Floats, factor: Floats) -> bool:
    """Make `factor` L, with L L' = matrix + diag. False unless that is positive definite."""
    for a in range(len(matrix)):
        for b in range(len(matrix)):
            factor[a, b] = matrix[a, b]
        factor[a, a] += diagonal[a]
    size, failure = _pointer(np.int32(len(matrix))), np.empty(1, np.int32)
    _dpotrf(_pointer(UPPER), size, factor.ctypes, size, failure.ctypes)
    return bool(failure[0] == 0)


@subroutine
def solve_factorised(factor: Floats, vector: Floats) -> None:
    """Solve L L' x = vector, in place."""
    for a in range(len(vector)):
        left = vector[a]
        for b in range(a):
            left -= factor[a, b] * vector[b]
        vector[a] = left / factor[a, a]
    for a in range(len(vector) - 1, -1, -1):
        solved = vector[a] / factor[a, a]
        vector[a] = solved
        for b in range(a):
            vector[b] -= factor[a, b] * solved


@subroutine
def row_products(rows: Floats, out: Floats) -> None:
    """rows @ rows.T"""
    count, length = _pointer(np.int32(len(rows))), _pointer(np.int32(rows.shape[1]))
    upper, way, one, zero = _pointer(UPPER), _pointer(TRANSPOSED), _pointer(1.0), _pointer(0.0)
    _dsyrk(upper, way, count, length, one, rows.ctypes, length, zero, out.ctypes, count)
