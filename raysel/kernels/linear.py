"""Small dense problems, handed to LAPACK without a wrapper's checks."""

import math

import numpy as np
from scipy.linalg import lapack

from raysel.arrays import Floats
from raysel.kernels.jit import MATRIX, OUT_MATRIX, VECTOR, kernel
from raysel.kernels.lapack import cholesky, row_products, solve_factorised


def plus_diagonal(matrix: Floats, diagonal: Floats | float) -> Floats:
    total = matrix.copy()
    total.ravel()[:: len(total) + 1] += diagonal
    return total


def solve_positive(matrix: Floats, diagonal: Floats | float, right: Floats) -> Floats:
    """Solve (matrix + diag) x = right, for a positive definite sum."""
    solution: Floats
    _, solution, failure = lapack.dposv(plus_diagonal(matrix, diagonal).T, right, 1, 1)
    if failure:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return solution


def inverse_root(matrix: Floats, diagonal: float) -> Floats:
    """R with R'R the inverse of (matrix + diag), for a positive definite sum."""
    upper, failure = lapack.dpotrf(plus_diagonal(matrix, diagonal).T, 0, 1, 1)
    if failure:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return np.asarray(lapack.dtrtri(upper, 0, 0, 1)[0].T)


def lowest_eigenvectors(matrix: Floats, count: int) -> Floats:
    """As rows, lowest first."""
    _, vectors, *_ = lapack.dsyevr(matrix.T, range="I", il=1, iu=count, lower=1)
    return np.ascontiguousarray(vectors.T[:count])


@kernel(MATRIX, MATRIX, VECTOR, MATRIX, OUT_MATRIX)
def ridge_weights(Z: Floats, gram: Floats, penalties: Floats, targets: Floats, out: Floats) -> None:
    """For each row of `targets`: among the columns if given their `gram`, else among the rows."""
    (n, d), size = Z.shape, len(gram) or len(Z)
    factor, dual = np.empty((size, size)), np.empty(n)
    if len(gram):
        definite = cholesky(gram, penalties, factor)
    else:
        scaled, roots = np.empty((n, d)), np.empty(d)
        for j in range(d):
            roots[j] = 1 / np.sqrt(penalties[j])
        for i in range(n):
            for j in range(d):
                scaled[i, j] = Z[i, j] * roots[j]
        row_products(scaled, factor)
        for i in range(n):
            dual[i] = 1.0
        definite = cholesky(factor, dual, factor)
    if not definite:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    for row in range(len(targets)):
        if len(gram):
            np.dot(targets[row], Z, out[row])
            solve_factorised(factor, out[row])
        else:
            for i in range(n):
                dual[i] = targets[row, i]
            solve_factorised(factor, dual)
            np.dot(dual, Z, out[row])
            for j in range(d):
                out[row, j] /= penalties[j]


class RidgeSolver:
    """Ridge regression without an intercept, in the smaller of the row and column spaces."""

    def __init__(self, Z: Floats) -> None:
        self.Z = np.ascontiguousarray(Z, dtype=np.float64)
        self.gram = self.Z.T @ self.Z if Z.shape[1] <= len(Z) else np.empty((0, 0))

    def weights(self, targets: Floats, penalties: Floats | float) -> Floats:
        (n, d), shape = self.Z.shape, targets.shape[1:]
        out = np.zeros((math.prod(shape), d))
        if n and d:  # LAPACK refuses an empty matrix
            rows = np.ascontiguousarray(targets.reshape(n, -1).T, dtype=np.float64)
            ridge_weights(self.Z, self.gram, np.full(d, penalties, np.float64), rows, out)
        return out.T.reshape(d, *shape)


def logistic(Z: Floats, y: Floats, weights: Floats, penalty: float) -> tuple[Floats, float]:
    """Coefficients and the unpenalised intercept of a weighted logistic regression."""
    design = np.column_stack([Z, np.ones(len(Z))])
    penalties = np.append(np.full(Z.shape[1], penalty), 1e-8)
    beta = np.zeros(design.shape[1])
    for _ in range(100):
        linear = design @ beta
        p = sigmoid(linear)
        curvature = np.maximum(p * (1 - p), 1e-6)
        root = np.sqrt(weights * curvature)
        working = root * (linear + (y - p) / curvature)
        beta, previous = RidgeSolver(design * root[:, None]).weights(working, penalties), beta
        if np.abs(beta - previous).max() < 1e-7:
            break
    return beta[:-1], float(beta[-1])


def sigmoid(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))
