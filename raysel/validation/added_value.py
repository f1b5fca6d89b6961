"""Whether the features add to the clinical variables in an external cohort."""

import math

import numpy as np

from raysel.arrays import Floats
from raysel.metrics.interval import UNDEFINED, Z95, Interval, variance_over_patients
from raysel.outcomes.base import Outcome
from raysel.preprocessing.conditioning import Conditioning, ranked_scores
from raysel.preprocessing.scaling import filled, rows_without_gaps
from raysel.study.closing.confirmation import outcome_residuals
from raysel.validation.predicted import Predicted


def added_value(
    both: Predicted, clinical: Predicted, covariates: Floats, X: Floats
) -> tuple[Interval, bool]:
    """The lead over the frozen clinical model in the rows with no gap, and whether features add.

    A lead is not enough. The frozen clinical model may suit this cohort badly, and a feature that
    echoes age would make up for that. So the scores must also predict given the cohort's own
    clinical variables.
    """
    rows = rows_without_gaps(covariates)
    outcome, groups = both.outcome.take(rows), both.groups[rows]
    if not outcome.can_be_tested(groups, len(covariates)):
        return UNDEFINED, False
    values, influences = outcome.scores(np.array([both.decisions, clinical.decisions])[:, rows])
    if np.isnan(values).any():
        return UNDEFINED, False
    if values[1] < outcome.chance:  # guessing is then the model to beat
        values[1], influences[1] = outcome.chance, 0
    # For an AUC, this is DeLong's paired test.
    margin = Z95 * math.sqrt(variance_over_patients(influences[0] - influences[1], groups))
    lead = float(values[0] - values[1])
    given = Conditioning(covariates[rows], outcome.sites, groups, ranked_scores(filled(X[rows])))
    adds = lead > margin and _conditional_z(outcome, both.decisions[rows], given) > Z95
    return Interval(lead, lead - margin, lead + margin), adds


def _conditional_z(outcome: Outcome, decisions: Floats, given: Conditioning) -> float:
    scores = given.residuals(ranked_scores(outcome.within_sites(decisions)).astype(np.float64))
    products = (scores * outcome_residuals(outcome, given)).sum(axis=1)
    by_patient = np.bincount(given.groups, products / np.sqrt(given.variance_left()))
    return float(products.sum() / math.sqrt(by_patient @ by_patient + 1e-12))
