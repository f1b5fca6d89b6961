from raysel.selectors.lasso import along_path
from raysel.selectors.method import Method, Positive, Selection, parameters
from raysel.selectors.sample import Sample


@parameters
class ElasticNet(Method):
    """As Lasso, with `ridge` added to the diagonal of the correlations (Zou and Hastie 2005)."""

    ridge: Positive = 0.1

    nested = False

    def select(self, sample: Sample) -> Selection:
        return along_path(sample.Z, sample.y, self.n_features, self.ridge)
