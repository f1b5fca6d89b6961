import numpy as np

from raysel.models.training import TrainingSet
from raysel.selectors.greedy import forward
from raysel.selectors.method import Selection
from raysel.selectors.mutual_information import MutualInformation, binned


class JMI(MutualInformation):
    """Greedy joint mutual information with each column already chosen (Yang and Moody 1999)."""

    nested = False

    def select(self, training: TrainingSet) -> Selection:
        codes = binned(training, self.n_bins)
        return forward(
            self.information(training, np.zeros(len(training.y), dtype=np.int64)),
            self.size,
            merits=lambda total, _: total,
            term=lambda column: self.information(training, codes[column].astype(np.int64)),
        )
