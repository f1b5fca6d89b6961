import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.method import Selection
from raysel.selectors.methods.greedy import forward
from raysel.selectors.methods.information.mutual_information import MutualInformationMethod, binned


class JMIMethod(MutualInformationMethod):
    title = "joint mutual information (JMI)"
    summary = "joint mutual information, on binned values"
    citation = (
        "Yang HH, Moody J (1999). Data visualization and feature selection: new algorithms for "
        "nongaussian data. Advances in Neural Information Processing Systems 12."
    )

    nested = False

    def select(self, training: TrainingSet) -> Selection:
        codes = binned(training, self.n_bins)
        return forward(
            self.information(training, np.zeros(len(training.y), dtype=np.int64)),
            self.size,
            merits=lambda total, _: total,
            term=lambda column: self.information(training, codes[column].astype(np.int64)),
        )
