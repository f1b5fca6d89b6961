import numpy as np

from raysel.arrays import Floats
from raysel.selectors.methods.information.criterion import Criterion
from raysel.selectors.methods.information.measures import PairMeasures


class CMIMMethod(Criterion):
    title = "conditional mutual information maximisation (CMIM)"
    summary = "the least information added to any one chosen"
    citation = (
        "Fleuret F (2004). Fast binary feature selection with conditional mutual information. "
        "Journal of Machine Learning Research 5:1531-1555."
    )

    combine = np.minimum

    def term(self, pairs: PairMeasures) -> Floats:
        return pairs.conditional_relevance
