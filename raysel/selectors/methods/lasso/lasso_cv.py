from typing import Annotated

import numpy as np
from annotated_types import Ge

from raysel.arrays import Floats, Ints
from raysel.models.training import TrainingSet
from raysel.outcome_kinds import EVERY_OUTCOME
from raysel.resampling.patients import Patients
from raysel.selectors.method import Method, Seed, Selection, parameters, ranked
from raysel.selectors.methods.lasso.lasso import LassoMethod
from raysel.selectors.methods.lasso.net_path import ROUGH, NetPath

PENALTIES = np.geomspace(1, 0.05, 30)  # as shares of the least that keeps every column out
PATIENCE = 6  # penalties in a row that do worse than the best, after which no smaller is tried
MOST_ROWS = 10_000  # more are sampled


@parameters
class LassoCVMethod(Method):
    title = "cross-validated LASSO"
    summary = "LASSO, with its size chosen by cross-validation"
    citation = LassoMethod.citation

    n_folds: Annotated[int, Ge(2)] = 5
    random_state: Seed = 0

    outcomes = EVERY_OUTCOME
    nested = True
    sizes_itself = True

    @property
    def size(self) -> int:
        return self.n_features or 2**62

    def select(self, training: TrainingSet) -> Selection:
        training = training.at_most(MOST_ROWS)
        patients = Patients(training.outcome.labels, training.groups)
        folds = patients.folds(self.n_folds, np.random.default_rng(training.seed))
        columns = range(training.outcome.width)
        each = np.array([cross_validated(training, folds, column) for column in columns])
        scores = each.max(axis=0)
        return ranked(scores, int(np.count_nonzero(scores > 0)))


def cross_validated(training: TrainingSet, folds: Ints, column: int) -> Floats:
    """The net's scores on all rows, at the penalty that does best on the folds left out."""
    masks = (folds != np.unique(folds)[:, None]).astype(np.float64)
    whole, parts = NetPath(training, column=column), NetPath(training, masks, column=column)
    penalties, losses = whole.lasso * PENALTIES, []
    for penalty in penalties:
        parts.solve(penalty, ROUGH)
        losses.append(training.outcome.held_out_loss(masks, parts.state))
        if len(losses) - 1 - losses.index(min(losses)) >= PATIENCE:
            break
    best = int(np.argmin(losses))
    for penalty in penalties[2:best:2]:
        whole.solve(penalty, ROUGH)
    if best:
        whole.solve(penalties[best])
    return whole.scores()
