import numpy as np

from raysel.arrays import Floats
from raysel.kernels.linear import cholesky, lowest_eigenvectors, plus_diagonal
from raysel.kernels.neighbours import add_local_scatter
from raysel.kernels.sparse import inverse_iteration, reweigh
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, Method, Positive, Selection, parameters, ranked
from raysel.selectors.methods.similarity.graphs import neighbours_of, squared_distances

STEPS = 3  # of inverse iteration, between two reweightings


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
