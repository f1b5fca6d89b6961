from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.sample import Sample


class FScore(Method):
    """The F statistic of a one-way analysis of variance."""

    multiclass = True

    def select(self, sample: Sample) -> Selection:
        classes, rows = len(sample.moments.counts), sample.moments.counts.sum()
        return ranked(sample.moments.variance_ratio() * ((rows - classes) / (classes - 1)))
