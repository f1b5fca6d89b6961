from raysel.selectors.lasso import along_path
from raysel.selectors.method import Method, Selection
from raysel.selectors.normal_scores import normal_scores
from raysel.selectors.sample import Sample


class StableSignature(Method):
    """An elastic net on normal scores."""

    nested = False

    def select(self, sample: Sample) -> Selection:
        return along_path(normal_scores(sample), sample.y, self.n_features, 0.5)
