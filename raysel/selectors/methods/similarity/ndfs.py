import numpy as np

from raysel.arrays import Floats
from raysel.kernels.clusters import fit_clusters, k_means
from raysel.kernels.linear import RidgeSolver
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, Method, Positive, Selection, parameters, ranked
from raysel.selectors.methods.similarity.graphs import embedding, heat_graph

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
        neighbours, weights, _ = graph.scaled(1 / np.sqrt(graph.degrees))
        F = _start(embedding(training, self.n_neighbors, self.n_clusters), self.n_clusters)
        penalties = np.full(Z.shape[1], float(self.beta))
        left, scores = np.arange(Z.shape[1]), np.empty(Z.shape[1])
        most = max(MOST_COLUMNS, 4 * len(Z))
        objective, iteration = np.inf, 0
        while True:
            halving, W = len(left) > most, np.empty((len(F), len(left)))
            allowed = min(self.max_iter - iteration, HALVING_PERIOD if halving else self.max_iter)
            data = Z, RidgeSolver(Z).gram, neighbours, weights
            done, objective, converged = fit_clusters(
                *data, self.beta, self.tol, allowed, objective, F, W, penalties
            )
            iteration, lengths = iteration + done, np.sqrt((W * W).sum(axis=0))
            if converged or iteration == self.max_iter:
                break
            scores[left] = np.tanh(lengths) - 1 - self.max_iter + iteration  # below those kept
            kept = np.sort(ranked(lengths).order[: max(len(left) // 2, most)])
            left, penalties, Z = left[kept], penalties[kept], Z.take(kept, axis=1)
        scores[left] = lengths
        return ranked(scores, diagnostics={"n_iter": iteration, "converged": converged})


def _start(coordinates: Floats, clusters: int) -> Floats:
    """Softened indicators from k-means, begun at equal slices of the first coordinate."""
    first = coordinates[0].round(6)
    rising = (first * np.sign(first[np.abs(first).argmax()])).argsort(kind="stable")
    labels = np.empty_like(rising)
    labels[rising] = np.arange(len(first)) * clusters // len(first)
    k_means(coordinates.T.copy(), clusters, labels)
    F = (labels == np.arange(clusters)[:, None]) + 0.2
    return np.asarray(F / np.sqrt((F * F).sum(axis=1, keepdims=True)))
