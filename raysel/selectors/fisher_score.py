from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.sample import Sample


class FisherScore(Method):
    """Between-class over within-class variance. It always ranks as the F score does."""

    multiclass = True

    def select(self, sample: Sample) -> Selection:
        return ranked(sample.moments.variance_ratio())
