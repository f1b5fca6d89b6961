from raysel.kernels.neighbours import neighbour_sums
from raysel.models.training import TrainingSet
from raysel.selectors.method import Count, Method, Selection, parameters, ranked
from raysel.selectors.methods.similarity.graphs import heat_graph, smoothness


@parameters
class LapScoreMethod(Method):
    title = "the Laplacian score"
    summary = "smoothness on a neighbour graph, without labels"
    citation = (
        "He X, Cai D, Niyogi P (2005). Laplacian score for feature selection. Advances in Neural "
        "Information Processing Systems 18."
    )

    n_neighbors: Count = 5

    supervised = False
    nested = True
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        graph = heat_graph(training, self.n_neighbors)
        sums = neighbour_sums(graph.neighbours, graph.weights, training.Z)
        return ranked(smoothness(training.Z, sums, graph.degrees))
