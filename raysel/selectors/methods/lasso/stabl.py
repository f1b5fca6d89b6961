import numpy as np

from raysel.arrays import Floats, Singles
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.selectors.method import Count, Method, Seed, Selection, parameters, ranked
from raysel.selectors.methods.lasso.halves import halves
from raysel.selectors.methods.lasso.net_path import ROUGH, NetPath, feature_rows

PENALTIES = np.geomspace(1, 0.3, 6)  # as shares of the least that keeps every column out
THRESHOLDS = np.arange(10, 101) / 100
TOGETHER = 10  # halves that are fitted side by side
MOST_ROWS = 10_000  # more are sampled


@parameters
class StablMethod(Method):
    title = "Stabl"
    summary = "LASSO's votes, cut where shuffled decoys say that errors are fewest"
    citation = (
        "Hedou J, Maric I, Bellan G, et al. (2024). Discovery of sparse, reliable omic biomarkers"
        " with Stabl. Nature Biotechnology 42:1581-1593."
    )

    n_pairs: Count = 25
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME
    nested = True
    sizes_itself = True

    def select(self, training: TrainingSet) -> Selection:
        training = training.at_most(MOST_ROWS)
        random, columns = np.random.default_rng(training.seed), feature_rows(training)
        features = np.vstack([columns, random.permuted(columns, axis=1)])
        masks = halves(training, self.n_pairs, random).astype(np.float64)
        real, decoys = np.split(frequencies(training, features, masks), 2)
        threshold, proportion = least_false(real, decoys)
        # Correlations only break ties between equal frequencies.
        strengths = np.linalg.norm(training.outcome.residuals.T @ training.Z, axis=0)
        scores = real + 1e-6 * strengths / max(strengths.max(), 1e-300)
        kept = max(int(np.count_nonzero(real >= threshold)), 1)
        return ranked(scores, kept, diagnostics={"threshold": threshold, "fdp": proportion})


def frequencies(training: TrainingSet, features: Singles, masks: Floats) -> Floats:
    """The largest share of the halves, over the penalties, whose LASSO holds each feature."""
    columns = range(training.outcome.width)
    tops = [NetPath(training, column=column, features=features).lasso for column in columns]
    votes = np.zeros((len(PENALTIES), len(features)))
    for start in range(0, len(masks), TOGETHER):
        batch_masks = masks[start : start + TOGETHER]
        nets = [
            NetPath(training, batch_masks, column=column, features=features) for column in columns
        ]
        for tally, share in zip(votes, PENALTIES, strict=True):
            fits = (net.solve(top * share, ROUGH) for net, top in zip(nets, tops, strict=True))
            tally += np.any([np.abs(fit) > 1e-8 for fit in fits], axis=0).sum(axis=0)
    return np.asarray(votes.max(axis=0) / len(masks))


def least_false(real: Floats, decoys: Floats) -> tuple[float, float]:
    """The threshold with the least (1 + decoys that reach it) / (features that do), and that."""
    kept, false = (len(f) - np.sort(f).searchsorted(THRESHOLDS) for f in (real, decoys))
    proportions = np.where(kept > 0, (1 + false) / np.maximum(kept, 1), np.inf)
    best = proportions.argmin()
    return float(THRESHOLDS[best]), float(min(proportions[best], 1))
