from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.moments import variance_ratio
from raysel.selectors.sample import Sample


class FScore(Method):
    """The F statistic of a one-way analysis of variance."""

    multiclass = True

    def select(self, sample: Sample) -> Selection:
        classes = sample.y.max() + 1
        return ranked(variance_ratio(sample) * ((len(sample.y) - classes) / (classes - 1)))
