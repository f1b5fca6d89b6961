import numpy as np

from raysel.arrays import Floats
from raysel.kernels.linear import RidgeSolver
from raysel.kernels.sparse import reweigh, update_clusters
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, Method, Positive, Selection, parameters, ranked
from raysel.selectors.methods.similarity.graphs import embedding, heat_graph

ORTHOGONALITY = 1e8
MOST_COLUMNS = 2048  # or four a row. Of more, the weaker half is set aside every few iterations
HALVING_PERIOD = 4


@parameters
class NDFSMethod(Method):
    title = "non-negative discriminative feature selection (NDFS)"
    summary = "non-negative spectral clusters with a sparse fit, without labels"
    citation = (
        "Li Z, Yang Y, Liu J, Zhou X, Lu H (2012). Unsupervised feature selection using "
        "nonnegative spectral analysis. Proceedings of AAAI, 1026-1032."
    )

    n_clusters: Count = 2
    n_neighbors: Count = 5
    beta: Positive = 1.0
    tol: Positive = 1e-5
    max_iter: Count = 300

    supervised = False
    nested = True
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        Z, graph = training.Z, heat_graph(training, self.n_neighbors)
        root = graph.degrees**-0.5
        scaled = graph._replace(weights=graph.weights * root[:, None] * root[graph.neighbours])
        F = _start(embedding(training, self.n_neighbors, self.n_clusters), self.n_clusters)
        ridge, penalties = RidgeSolver(Z), np.full(Z.shape[1], self.beta)
        left, scores = np.arange(Z.shape[1]), np.empty(Z.shape[1])
        most = max(MOST_COLUMNS, 4 * len(Z))
        objective, iteration, converged = np.inf, 0, False
        while not converged and iteration < self.max_iter:
            W = np.ascontiguousarray(ridge.weights(F, penalties))
            previous = objective
            objective = update_clusters(F, ridge.Z @ W, scaled.times(F), ORTHOGONALITY)
            objective += reweigh(W, self.beta, penalties)
            converged = abs(previous - objective) < self.tol * objective
            iteration += 1
            if len(left) > most and iteration % HALVING_PERIOD == 0:
                lengths = np.linalg.norm(W, axis=1)
                scores[left] = np.tanh(lengths) - 1 - self.max_iter + iteration  # below those kept
                kept = np.sort(ranked(lengths).order[: max(len(left) // 2, most)])
                left, W, penalties = left[kept], W[kept], penalties[kept]
                ridge = RidgeSolver(ridge.Z.take(kept, axis=1))
        scores[left] = np.linalg.norm(W, axis=1)
        return ranked(scores, diagnostics={"n_iter": iteration, "converged": converged})


def _start(points: Floats, clusters: int) -> Floats:
    """Softened indicators from k-means, begun at equal slices of the first coordinate."""
    first = points[:, 0] * np.sign(points[np.abs(points[:, 0]).round(8).argmax(), 0])
    labels = np.argsort(np.argsort(first.round(8), kind="stable")) * clusters // len(first)
    for _ in range(100):
        members = np.eye(clusters)[labels]
        centres = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
        moved = ((centres**2).sum(axis=1) - 2 * points @ centres.T).argmin(axis=1)
        if (moved == labels).all():
            break
        labels = moved
    F = members + 0.2
    return np.asarray(F / np.sqrt((F * F).sum(axis=0)))
