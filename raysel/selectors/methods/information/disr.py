import numpy as np

from raysel.arrays import Floats
from raysel.selectors.methods.information.criterion import Criterion
from raysel.selectors.methods.information.measures import PairMeasures


class DISRMethod(Criterion):
    title = "double input symmetrical relevance (DISR)"
    summary = "joint information, as a share of the joint entropy"
    citation = (
        "Meyer PE, Bontempi G (2006). On the use of variable complementarity for feature "
        "selection in cancer classification. Applications of Evolutionary Computing, 91-102."
    )

    def term(self, pairs: PairMeasures) -> Floats:
        return pairs.joint.relevance / np.maximum(pairs.joint.with_outcome, 1e-12)
