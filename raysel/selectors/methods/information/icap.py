import numpy as np

from raysel.arrays import Floats
from raysel.selectors.methods.information.criterion import Criterion
from raysel.selectors.methods.information.measures import PairMeasures


class ICAPMethod(Criterion):
    title = "interaction capping (ICAP)"
    summary = "as cife, with no reward for interactions"
    citation = (
        "Jakulin A (2005). Machine Learning Based on Attribute Interactions. PhD thesis, "
        "University of Ljubljana."
    )

    def term(self, pairs: PairMeasures) -> Floats:
        return np.maximum(pairs.overlap, 0)

    def merits(self, relevance: Floats, total: Floats) -> Floats:
        return relevance - total
