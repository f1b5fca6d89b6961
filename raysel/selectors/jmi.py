import numpy as np

from raysel.selectors.greedy import forward
from raysel.selectors.method import Selection
from raysel.selectors.mutual_information import MutualInformation, binned
from raysel.selectors.sample import Sample


class JMI(MutualInformation):
    """Greedy joint mutual information with each column already chosen (Yang and Moody 1999)."""

    nested = False

    def select(self, sample: Sample) -> Selection:
        codes = binned(sample, self.n_bins)
        return forward(
            self.information(sample, np.zeros_like(sample.y)),
            self.n_features,
            merits=lambda total, _: total,
            term=lambda column: self.information(sample, codes[column].astype(np.int64)),
        )
