from raysel.arrays import Floats
from raysel.selectors.method import Positive, parameters
from raysel.selectors.methods.information.criterion import Criterion
from raysel.selectors.methods.information.measures import PairMeasures


@parameters
class MIFSMethod(Criterion):
    title = "mutual information feature selection (MIFS)"
    summary = "information, less that shared with those chosen"
    citation = (
        "Battiti R (1994). Using mutual information for selecting features in supervised neural "
        "net learning. IEEE Transactions on Neural Networks 5:537-550."
    )

    beta: Positive = 0.5

    def term(self, pairs: PairMeasures) -> Floats:
        return self.beta * pairs.redundancy

    def merits(self, relevance: Floats, total: Floats) -> Floats:
        return relevance - total
