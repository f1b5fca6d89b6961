"""SciPy's LAPACK and BLAS, for kernels to call. On small matrices they beat a compiled loop.

A symmetric matrix is its lower triangle here, which Fortran sees as the upper one.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from raysel.arrays import Floats
from raysel.kernels.jit import part

UPPER, AS_IT_IS, TRANSPOSED = (np.uint8(ord(letter)) for letter in "UNT")


def _routine(library: str, name: str, arguments: int) -> Any:
    """Known by a name, since numba cannot cache a kernel that holds an address."""
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    binding.add_symbol(f"raysel_{name}", address)
    signature = numba.void(*[numba.types.voidptr] * arguments)
    return numba.types.ExternalFunction(f"raysel_{name}", signature)


_dpotrf = _routine("lapack", "dpotrf", 5)
_dtrsv = _routine("blas", "dtrsv", 8)
_dsyrk = _routine("blas", "dsyrk", 10)
_dgemv = _routine("blas", "dgemv", 11)


@intrinsic  # type: ignore[untyped-decorator]
def _pointer(_: Any, value: Any) -> Any:
    """Fortran takes even a number by its address."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(cgutils.alloca_once_value(builder, arguments[0]), cgutils.voidptr_t)

    return numba.types.voidptr(value), build


@part
def cholesky(matrix: Floats, diagonal: Floats, factor: Floats) -> bool:
    """Make `factor` L, with L L' = matrix + diag. False unless that is positive definite."""
    for a in range(len(matrix)):
        for b in range(len(matrix)):
            factor[a, b] = matrix[a, b]
        factor[a, a] += diagonal[a]
    size, failure = _pointer(np.int32(len(matrix))), np.empty(1, np.int32)
    _dpotrf(_pointer(UPPER), size, factor.ctypes, size, failure.ctypes)
    return bool(failure[0] == 0)


@part
def solve_factorised(factor: Floats, vector: Floats) -> None:
    """Solve L L' x = vector, in place."""
    upper, general = _pointer(UPPER), _pointer(AS_IT_IS)
    size, stride = _pointer(np.int32(len(factor))), _pointer(np.int32(1))
    for way in (TRANSPOSED, AS_IT_IS):
        _dtrsv(upper, _pointer(way), general, size, factor.ctypes, size, vector.ctypes, stride)


@part
def row_products(rows: Floats, out: Floats) -> None:
    """rows @ rows.T"""
    count, length = _pointer(np.int32(len(rows))), _pointer(np.int32(rows.shape[1]))
    upper, way, one, zero = _pointer(UPPER), _pointer(TRANSPOSED), _pointer(1.0), _pointer(0.0)
    _dsyrk(upper, way, count, length, one, rows.ctypes, length, zero, out.ctypes, count)


@part
def combine_rows(weights: Floats, rows: Floats, out: Floats) -> None:
    """weights @ rows"""
    _product(AS_IT_IS, rows, weights, out)


@part
def dot_rows(rows: Floats, vector: Floats, out: Floats) -> None:
    """rows @ vector"""
    _product(TRANSPOSED, rows, vector, out)


@part
def _product(way: np.uint8, rows: Floats, x: Floats, out: Floats) -> None:
    count, length = _pointer(np.int32(len(rows))), _pointer(np.int32(rows.shape[1]))
    one, zero, step = _pointer(1.0), _pointer(0.0), _pointer(np.int32(1))
    _dgemv(
        _pointer(way),
        length,
        count,
        one,
        rows.ctypes,
        length,
        x.ctypes,
        step,
        zero,
        out.ctypes,
        step,
    )
