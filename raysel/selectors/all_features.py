import numpy as np

from raysel.selectors.method import Method, Selection, ranked
from raysel.selectors.sample import Sample


class AllFeatures(Method):
    """Every column that varies. In a study it ignores the number of features asked for."""

    supervised = False

    def select(self, sample: Sample) -> Selection:
        return ranked(np.zeros(sample.Z.shape[1]))
