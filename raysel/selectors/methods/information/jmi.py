from raysel.arrays import Floats
from raysel.selectors.methods.information.criterion import Criterion
from raysel.selectors.methods.information.measures import PairMeasures


class JMIMethod(Criterion):
    title = "joint mutual information (JMI)"
    summary = "joint mutual information, on binned values"
    citation = (
        "Yang HH, Moody J (1999). Data visualization and feature selection: new algorithms for "
        "nongaussian data. Advances in Neural Information Processing Systems 12."
    )

    def term(self, pairs: PairMeasures) -> Floats:
        return pairs.joint.relevance
