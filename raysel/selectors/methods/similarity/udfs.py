import numpy as np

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
        span = Columns(training.Z) if d < n else RowSpan(training.Z)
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
        values, vectors = np.linalg.eigh(Z @ Z.T)
        spanned = values > 1e-9 * values[-1]
        roots, vectors = np.sqrt(values[spanned]), vectors[:, spanned]
        self.rows, self.basis = np.ascontiguousarray(vectors * roots), (vectors / roots).T @ Z
        self.period = WIDE_PERIOD if Z.shape[1] > max(WIDE, 4 * len(Z)) else 1
        if self.period > 1:
            self.basis = self.basis.astype(np.float32)
        self.calls, self.penalty, self.no_diagonal = 0, np.empty((0, 0)), np.zeros(len(roots))

    def weights(self, vectors: Floats) -> Floats:
        if self.period == 1:
            return np.asarray(vectors @ self.basis)
        own = vectors.astype(np.float32)  # one at a time: a matrix product would copy the basis
        return np.array([vector @ self.basis for vector in own], dtype=np.float64)

    def step(
        self, scatter: Floats, penalties: Floats, vectors: Floats, W: Floats, afresh: bool
    ) -> bool:
        self.calls += 1
        if not afresh and (self.calls - 1) % self.period:
            # The last matrix, corrected to act exactly on these vectors, has the same fixed points.
            pulls = (W * penalties).astype(self.basis.dtype)
            error = np.array([self.basis @ pull for pull in pulls]) - vectors @ self.penalty
            half = vectors.T @ (error - error @ vectors.T @ vectors / 2)
            if inverse_iteration(
                scatter + self.penalty + half + half.T, self.no_diagonal, STEPS, vectors
            ):
                return True  # or else it was too stale
        weighted = self.basis * np.sqrt(penalties, dtype=self.basis.dtype)
        self.penalty = weighted @ weighted.T
        return inverse_iteration(scatter + self.penalty, self.no_diagonal, STEPS, vectors)
