from raysel.arrays import Floats
from raysel.selectors.methods.information.criterion import Criterion
from raysel.selectors.methods.information.measures import PairMeasures


class CIFEMethod(Criterion):
    title = "conditional infomax feature extraction (CIFE)"
    summary = "information, less what those chosen already tell"
    citation = (
        "Lin D, Tang X (2006). Conditional infomax learning: an integrated framework for feature "
        "extraction and fusion. Proceedings of ECCV, 68-82."
    )

    def term(self, pairs: PairMeasures) -> Floats:
        return pairs.overlap

    def merits(self, relevance: Floats, total: Floats) -> Floats:
        return relevance - total
