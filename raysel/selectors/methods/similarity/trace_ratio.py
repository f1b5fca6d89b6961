import numpy as np

from raysel.models.training import TrainingSet
from raysel.preprocessing.moments import NO_SPREAD
from raysel.selectors.method import CLASSES, Method, Selection, parameters, ranked

MOST_STEPS = 100


@parameters
class TraceRatioMethod(Method):
    title = "the trace ratio criterion"
    summary = "the subset with the best between-class over within-class scatter"
    citation = (
        "Nie F, Xiang S, Jia Y, Zhang C, Yan S (2008). Trace ratio criterion for feature "
        "selection. Proceedings of AAAI, 671-676."
    )

    standardize: bool = True

    outcomes = CLASSES

    def select(self, training: TrainingSet) -> Selection:
        counts, means, squares = training.moments
        between, within = counts[:, 0] @ means**2, np.maximum(squares.sum(axis=0), NO_SPREAD)
        if not self.standardize:
            between, within = between * training.deviations**2, within * training.deviations**2
        size, ratio = min(self.size, len(between)), 0.0
        for _ in range(MOST_STEPS):  # Dinkelbach's iteration: each step raises the ratio
            merits = between - ratio * within
            best = np.argpartition(-merits, size - 1)[:size]
            previous, ratio = ratio, between[best].sum() / within[best].sum()
            if ratio <= previous * (1 + 1e-12):
                break
        return ranked(merits / ((1 + previous) * (between + within)[best].sum()))
