import numpy as np

from raysel.arrays import Floats
from raysel.kernels.linear import cholesky, lowest_eigenvectors, plus_diagonal
from raysel.kernels.neighbours import add_local_scatter
from raysel.kernels.sparse import inverse_iteration, reweigh
from raysel.models.training import TrainingSet
from raysel.selectors.graphs import neighbours_of, squared_distances
from raysel.selectors.method import Count, Method, Positive, Selection, parameters, ranked

STEPS = 3  # of inverse iteration, between two reweightings


@parameters
class UDFS(Method):
    """Unsupervised discriminative selection (Yang et al. 2011).

    The length of a column's weights in the l2,1-sparse projection with the least local scatter.
    With no fewer columns than rows, directions that the rows do not span would cost nothing, so the
    projection is kept within their span. It stops as NDFS does.
    """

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
        basis = _row_space(training.Z) if d >= n else None
        Z = training.Z if basis is None else training.Z @ basis
        scatter = Z.T @ (local @ Z)
        vectors = lowest_eigenvectors(scatter, min(self.n_clusters, len(scatter))).T.copy()
        penalties = np.ones(d)
        objective, iteration, converged = np.inf, 0, False
        while True:
            W = vectors.T.copy() if basis is None else basis @ vectors.T
            previous, objective = objective, float(np.vdot(vectors @ scatter, vectors))
            objective += reweigh(W, self.gamma, penalties)
            converged = abs(previous - objective) < self.tol * objective
            if converged or iteration == self.max_iter:
                break
            if basis is None:
                factor = cholesky(plus_diagonal(scatter, penalties))
            else:
                weighted = basis * np.sqrt(penalties)[:, None]
                factor = cholesky(scatter + weighted.T @ weighted)
            for _ in range(STEPS):
                inverse_iteration(factor, vectors)
            iteration += 1
        lengths = np.sqrt((W * W).sum(axis=1))
        return ranked(lengths, diagnostics={"n_iter": iteration, "converged": converged})


def _row_space(Z: Floats) -> Floats:
    """An orthonormal basis of the rows' span, as columns."""
    values, vectors = np.linalg.eigh(Z @ Z.T)
    spanned = values > 1e-9 * values[-1]
    return np.asarray(Z.T @ (vectors[:, spanned] / np.sqrt(values[spanned])))
