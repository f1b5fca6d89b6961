"""Which features are related to the outcome beyond the luck of being the best of thousands."""

import numpy as np

from raysel.arrays import Floats
from raysel.metrics.significance import family_wise_p
from raysel.preprocessing.ranks import normal_scores, standardised_ranks
from raysel.resampling.patients import Patients
from raysel.resampling.splits import CONFIRMATION, Split
from raysel.study.fold import Fold
from raysel.study.problem import Problem

ERROR_RATE = 0.05  # the chance that any unrelated feature is confirmed


def feature_p_values(problem: Problem) -> Floats:
    """For each of the table's features: within sites, and given the clinical variables.

    Every feature offered is tested, so it does not matter how one came to be chosen.
    """
    splitter = problem.splitter
    rows = problem.complete_rows()
    if not splitter.outcome.take(rows).can_train:
        rows = np.arange(len(splitter.groups))
    fold = Fold(problem, splitter.outcome, Split(rows, rows[:0], 0))
    view, columns = fold.view
    scores = standardised_ranks(view.Z, normal_scores(len(view.Z)))
    residuals = view.outcome.residuals
    if view is not fold.training:
        scores = view.outcome.within_sites(scores.astype(np.float64)).astype(np.float32)
    if view.outcome.precise:  # so that one extreme measurement decides nothing
        ranked = standardised_ranks(residuals, normal_scores(len(residuals)))
        residuals = view.outcome.within_sites(ranked.astype(np.float64))
    bundles = Patients(view.outcome.labels, view.groups).bundles()
    p = np.ones(problem.inputs.X.shape[1])
    if len(columns):
        random = splitter.random(CONFIRMATION)
        p[fold.recipe.columns[columns]] = family_wise_p(scores, residuals, bundles, random)
    return p
