import numpy as np
from scipy.linalg import blas, lapack

from raysel.arrays import Floats
from raysel.kernels.linear import lowest_eigenvectors
from raysel.kernels.sparse import add_half_scatter, inverse_iteration, reweigh, spread_along
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, Method, Positive, Selection, parameters, ranked
from raysel.selectors.methods.similarity.graphs import neighbours_of, squared_distances

STEPS = 3  # of inverse iteration, between two reweightings
WIDE = 2048  # columns, past which the penalties' matrix costs too much to make at every iteration
WIDE_PERIOD = 20


@parameters
class UDFSMethod(Method):
    title = "unsupervised discriminative feature selection (UDFS)"
    summary = "local discriminative scatter with a sparse fit, without labels"
    citation = (
        "Yang Y, Shen HT, Ma Z, Huang Z, Zhou X (2011). L2,1-norm regularized discriminative "
        "feature selection for unsupervised learning. Proceedings of IJCAI, 1589-1594."
    )

    n_clusters: Count = 2
    n_neighbors: Count = 5
    gamma: Positive = 0.1
    tol: Positive = 1e-5
    max_iter: Count = 300

    supervised = False
    nested = True
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        n, d = training.Z.shape
        span = _span(training.Z)
        members = np.column_stack([np.arange(n), neighbours_of(training, self.n_neighbors)])
        half = np.zeros(span.rows.shape)
        add_half_scatter(squared_distances(training), members, span.rows, half)
        scatter = span.rows.T @ half
        scatter = scatter + scatter.T
        vectors = lowest_eigenvectors(scatter, min(self.n_clusters, len(scatter)))
        penalties = np.ones(d)
        objective, iteration, converged = np.inf, 0, False
        while True:
            W = span.weights(vectors)
            previous = objective
            objective = spread_along(scatter, vectors) + reweigh(W, self.gamma, penalties)
            converged = abs(previous - objective) < self.tol * objective
            if converged or iteration == self.max_iter:
                break
            if not span.step(scatter, penalties, vectors, W, afresh=objective > previous):
                raise np.linalg.LinAlgError("the matrix is not positive definite")
            iteration += 1
        lengths = np.sqrt((W * W).sum(axis=0))
        return ranked(lengths, diagnostics={"n_iter": iteration, "converged": converged})


class Columns:
    """The projection's own coordinates are the columns."""

    def __init__(self, Z: Floats) -> None:
        self.rows = Z

    def weights(self, vectors: Floats) -> Floats:
        return vectors

    def step(
        self, scatter: Floats, penalties: Floats, vectors: Floats, W: Floats, afresh: bool
    ) -> bool:
        """Move the vectors towards the lowest of the scatter with the columns' penalties."""
        return inverse_iteration(scatter, penalties, STEPS, vectors)


class RowSpan(Columns):
    """Its coordinates are those of an orthonormal basis of the rows' span."""

    def __init__(self, Z: Floats) -> None:
        gram = Z @ Z.T
        factor, pivots, rank, _ = lapack.dpstrf(gram, tol=1e-9 * gram.diagonal().max(), lower=1)
        factor, order = np.tril(factor[:, :rank]), pivots - 1
        self.rows = np.ascontiguousarray(factor[np.argsort(order)])
        self.basis = lapack.dtrtri(factor[:rank], lower=1)[0] @ Z[order[:rank]]
        self.no_diagonal = np.zeros(rank)

    def weights(self, vectors: Floats) -> Floats:
        return np.asarray(vectors @ self.basis)

    def step(
        self, scatter: Floats, penalties: Floats, vectors: Floats, W: Floats, afresh: bool
    ) -> bool:
        weighted = self.basis * np.sqrt(penalties)
        lower = blas.dsyrk(1.0, weighted.T, beta=1.0, c=scatter.T, trans=1).T
        return inverse_iteration(lower, self.no_diagonal, STEPS, vectors)


class WideRowSpan(RowSpan):
    """The same in single precision, with the penalties' matrix made only now and then."""

    def __init__(self, Z: Floats) -> None:
        super().__init__(Z)
        self.basis = self.basis.astype(np.float32)
        self.calls, self.penalty = 0, np.empty((0, 0))

    def weights(self, vectors: Floats) -> Floats:
        singles = vectors.astype(np.float32)  # one at a time: a matrix product would copy the basis
        return np.array([vector @ self.basis for vector in singles], dtype=np.float64)

    def step(
        self, scatter: Floats, penalties: Floats, vectors: Floats, W: Floats, afresh: bool
    ) -> bool:
        self.calls += 1
        if not afresh and (self.calls - 1) % WIDE_PERIOD:
            # The last matrix, corrected to act exactly on these vectors, has the same fixed points.
            pulls = (W * penalties).astype(np.float32)
            error = np.array([self.basis @ pull for pull in pulls]) - vectors @ self.penalty
            half = vectors.T @ (error - error @ vectors.T @ vectors / 2)
            if inverse_iteration(
                scatter + self.penalty + half + half.T, self.no_diagonal, STEPS, vectors
            ):
                return True  # or else it was too stale
        weighted = self.basis * np.sqrt(penalties, dtype=np.float32)
        self.penalty = weighted @ weighted.T
        return inverse_iteration(scatter + self.penalty, self.no_diagonal, STEPS, vectors)


def _span(Z: Floats) -> Columns:
    n, d = Z.shape
    if d < n:
        return Columns(Z)
    return WideRowSpan(Z) if d > max(WIDE, 4 * n) else RowSpan(Z)
