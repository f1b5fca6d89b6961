"""Small dense problems, handed to LAPACK without a wrapper's checks."""

import numpy as np
from scipy.linalg import lapack

from raysel.arrays import Floats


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


def cholesky(matrix: Floats) -> Floats:
    """L, in C order, with L L' = matrix. The matrix is overwritten."""
    upper, failure = lapack.dpotrf(matrix.T, 0, 0, 1)
    if failure:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return np.asarray(upper.T)


def inverse_root(matrix: Floats, diagonal: float) -> Floats:
    """R with R'R the inverse of (matrix + diag), for a positive definite sum."""
    upper, failure = lapack.dpotrf(plus_diagonal(matrix, diagonal).T, 0, 1, 1)
    if failure:
        raise np.linalg.LinAlgError("the matrix is not positive definite")
    return np.asarray(lapack.dtrtri(upper, 0, 0, 1)[0].T)


def lowest_eigenvectors(matrix: Floats, count: int) -> Floats:
    """As columns, lowest first."""
    _, vectors, *_ = lapack.dsyevr(matrix.T, range="I", il=1, iu=count, lower=1)
    return np.ascontiguousarray(vectors[:, :count])


class RidgeSolver:
    """Ridge regression without an intercept, in the smaller of the row and column spaces."""

    def __init__(self, Z: Floats) -> None:
        self.Z = Z
        self.gram = Z.T @ Z if Z.shape[1] <= len(Z) else None

    def weights(self, targets: Floats, penalties: Floats | float) -> Floats:
        if self.gram is not None:
            return solve_positive(self.gram, penalties, self.Z.T @ targets)
        root = np.sqrt(1 / penalties)
        scaled = self.Z * root
        return np.asarray((solve_positive(scaled @ scaled.T, 1.0, targets).T @ scaled * root).T)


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
