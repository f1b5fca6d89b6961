from raysel.models.training import TrainingSet
from raysel.selectors.graphs import heat_graph, smoothness
from raysel.selectors.method import Count, Method, Selection, parameters, ranked


@parameters
class LapScore(Method):
    """One minus the Laplacian score (He et al. 2005), on a nearest-neighbour heat graph."""

    n_neighbors: Count = 5

    supervised = False
    nested = True
    pairwise = True

    def select(self, training: TrainingSet) -> Selection:
        graph = heat_graph(training, self.n_neighbors)
        return ranked(smoothness(training.Z, graph.times(training.Z), graph.degrees))
