from raysel.selectors.graphs import heat_graph, smoothness
from raysel.selectors.method import Count, Method, Selection, parameters, ranked
from raysel.selectors.sample import Sample


@parameters
class LapScore(Method):
    """One minus the Laplacian score (He et al. 2005), on a nearest-neighbour heat graph."""

    n_neighbors: Count = 5

    supervised = False

    def select(self, sample: Sample) -> Selection:
        graph = heat_graph(sample, self.n_neighbors)
        return ranked(smoothness(sample.Z, graph.times(sample.Z), graph.degrees))
