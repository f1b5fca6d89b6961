from typing import Annotated

import numpy as np
from annotated_types import Ge

from raysel.models.training import TrainingSet
from raysel.selectors.method import Method, Selection, parameters, ranked


@parameters
class LowVarianceMethod(Method):
    title = "a variance filter"
    summary = "the largest variances in the columns' own units, without labels"

    threshold: Annotated[float, Ge(0)] = 0.0

    supervised = False
    nested = True

    def select(self, training: TrainingSet) -> Selection:
        variances = training.deviations**2
        # By logarithms, so that variances in tiny units do not tie.
        order = ranked(np.log(training.deviations)).order
        return Selection(variances, order, int(np.count_nonzero(variances > self.threshold)))
