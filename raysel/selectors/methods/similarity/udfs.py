from contextlib import suppress

import numpy as np

from raysel.arrays import Floats
from raysel.kernels.linear import cholesky, lowest_eigenvectors, plus_diagonal
from raysel.kernels.neighbours import add_local_scatter
from raysel.kernels.sparse import inverse_iteration, reweigh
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
        local = np.zeros((n, n))
        add_local_scatter(
            squared_distances(training), neighbours_of(training, self.n_neighbors), local
        )
        span = Columns(training.Z) if d < n else RowSpan(training.Z)
        scatter = span.rows.T @ (local @ span.rows)
        vectors = lowest_eigenvectors(scatter, min(self.n_clusters, len(scatter))).T.copy()
        penalties = np.ones(d)
        objective, iteration, converged = np.inf, 0, False
        while True:
            W = span.weights(vectors)
            previous, objective = objective, float(np.vdot(vectors @ scatter, vectors))
            objective += reweigh(W, self.gamma, penalties)
            converged = abs(previous - objective) < self.tol * objective
            if converged or iteration == self.max_iter:
                break
            factor = span.factor(scatter, penalties, vectors, W, afresh=objective > previous)
            for _ in range(STEPS):
                inverse_iteration(factor, vectors)
            iteration += 1
        lengths = np.sqrt((W * W).sum(axis=1))
        return ranked(lengths, diagnostics={"n_iter": iteration, "converged": converged})


class Columns:
    """The projection's own coordinates are the columns."""

    def __init__(self, Z: Floats) -> None:
        self.rows = Z

    def weights(self, vectors: Floats) -> Floats:
        return vectors.T.copy()

    def factor(
        self, scatter: Floats, penalties: Floats, vectors: Floats, W: Floats, afresh: bool
    ) -> Floats:
        """Cholesky's, of the scatter with the columns' penalties."""
        return cholesky(plus_diagonal(scatter, penalties))


class RowSpan(Columns):
    """Its coordinates are those of an orthonormal basis of the rows' span."""

    def __init__(self, Z: Floats) -> None:
        values, vectors = np.linalg.eigh(Z @ Z.T)
        spanned = values > 1e-9 * values[-1]
        roots, vectors = np.sqrt(values[spanned]), vectors[:, spanned]
        self.rows, self.basis = vectors * roots, Z.T @ (vectors / roots)
        self.period = WIDE_PERIOD if Z.shape[1] > max(WIDE, 4 * len(Z)) else 1
        if self.period > 1:
            self.basis = self.basis.astype(np.float32)
        self.calls, self.penalty = 0, np.empty((0, 0))

    def weights(self, vectors: Floats) -> Floats:
        if self.period == 1:
            return np.asarray(self.basis @ vectors.T)
        own = vectors.astype(np.float32)  # one at a time: a matrix product would copy the basis
        return np.column_stack([self.basis @ vector for vector in own]).astype(np.float64)

    def factor(
        self, scatter: Floats, penalties: Floats, vectors: Floats, W: Floats, afresh: bool
    ) -> Floats:
        self.calls += 1
        if not afresh and (self.calls - 1) % self.period:
            # The last matrix, corrected to act exactly on these vectors, has the same fixed points.
            pulls = (W.T * penalties).astype(self.basis.dtype)
            error = np.array([pull @ self.basis for pull in pulls]) - vectors @ self.penalty
            half = vectors.T @ (error - error @ vectors.T @ vectors / 2)
            with suppress(np.linalg.LinAlgError):  # it is too stale
                return cholesky(scatter + self.penalty + half + half.T)
        weighted = self.basis * np.sqrt(penalties, dtype=self.basis.dtype)[:, None]
        self.penalty = weighted.T @ weighted
        return cholesky(scatter + self.penalty)
