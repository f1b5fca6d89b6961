from raysel.models.training import TrainingSet
from raysel.selectors.method import Selection, ranked
from raysel.selectors.methods.information.measures import BinnedMethod, entropies


class MutualInformationMethod(BinnedMethod):
    title = "mutual information"
    summary = "information about the outcome, on binned values"
    citation = (
        "Lewis DD (1992). Feature selection and feature extraction for text categorization. "
        "Proceedings of the Workshop on Speech and Natural Language, 212-217."
    )

    nested = True

    def select(self, training: TrainingSet) -> Selection:
        return ranked(entropies(training, self.n_bins).relevance)
