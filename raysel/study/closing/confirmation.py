"""Which features are related to the outcome after correction for multiple testing."""

from dataclasses import replace

import numpy as np

from raysel.arrays import Floats
from raysel.metrics.significance import family_wise_p
from raysel.models.nuisance import unexplained_outcome
from raysel.outcomes.base import Outcome
from raysel.preprocessing.conditioning import Conditioning, ranked_scores
from raysel.preprocessing.scaling import NO_COLUMNS, rows_without_gaps
from raysel.resampling.patients import Patients
from raysel.resampling.splits import CONFIRMATION, Split
from raysel.study.planning.problem import Problem
from raysel.study.trials.fold import Fold

ERROR_RATE = 0.05  # the chance that any unrelated feature is confirmed
NOTHING_LEFT = 1e-4  # of a feature's variance: it is a function of the covariates


def feature_p_values(problem: Problem) -> Floats:
    """For each of the table's features: within sites, and given every covariate.

    Every feature offered is tested, so it does not matter how one came to be chosen.
    """
    splitter, inputs, rows = (
        problem.splitter,
        problem.inputs,
        rows_without_gaps(problem.inputs.covariates),
    )
    p = np.ones(inputs.X.shape[1])
    if not splitter.outcome.take(rows).can_be_tested(splitter.groups[rows], len(inputs.X)):
        return p
    # Adjusting variables are allowed for as clinical ones are.
    every = np.arange(inputs.covariates.shape[1])
    preparation = replace(problem.preparation, clinical=every, confounders=NO_COLUMNS)
    fold = Fold(
        replace(problem, preparation=preparation), splitter.outcome, Split(rows, rows[:0], 0)
    )
    training = fold.training
    outcome, Z = unexplained_outcome(training.rows), training.Z
    scores = ranked_scores(outcome.within_sites(Z) if outcome.sites.any() else Z)
    given = Conditioning(training.rows.clinical[:, every], outcome.sites, training.groups, scores)
    scores = given.residuals(scores)
    left = np.flatnonzero(np.einsum("ij,ij->j", scores, scores) > NOTHING_LEFT * len(scores))
    p[fold.recipe.columns[left]] = family_wise_p(
        scores if len(left) == scores.shape[1] else scores[:, left],
        outcome_residuals(outcome, given),
        Patients(outcome.labels, training.groups).bundles(),
        splitter.random(CONFIRMATION),
        given.variance_left(),
    )
    return p


def outcome_residuals(outcome: Outcome, given: Conditioning) -> Floats:
    residuals = outcome.residuals
    if outcome.is_regression:  # so that one extreme measurement decides nothing
        residuals = ranked_scores(residuals).astype(np.float64)
    return given.residuals(residuals)
