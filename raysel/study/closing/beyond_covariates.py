"""Whether the winner predicts more than any function of the covariates would.

Features can beat the clinical model by echoing what it lacks, such as a product of age and sex. And
an adjusted feature's spread may still grow with the covariate, which a flexible classifier reads.
"""

import numpy as np

from raysel.arrays import Floats, Ints
from raysel.preprocessing.adjustment import least_squares
from raysel.preprocessing.conditioning import Conditioning, ranked_scores
from raysel.preprocessing.scaling import filled, rows_without_gaps
from raysel.study.closing.confirmation import outcome_residuals
from raysel.study.trials.records import Records
from raysel.study.trials.scoreboard import ScoredMethod


def predicts_beyond_covariates(records: Records, best: ScoredMethod, columns: Ints) -> bool:
    """By the held-out scores' covariance with what the covariates leave of the outcome."""
    inputs, trials = records.plan.problem.inputs, records.trials
    if not inputs.covariates.shape[1]:
        return True
    rows = rows_without_gaps(inputs.covariates)
    outcome, groups = trials.splitter.outcome.take(rows), trials.splitter.groups[rows]
    if not outcome.can_be_tested(groups, len(inputs.X)):
        return False
    features = ranked_scores(filled(inputs.X[np.ix_(rows, columns)]))
    given = Conditioning(inputs.covariates[rows], outcome.sites, groups, features)
    left = np.zeros((len(inputs.X), outcome.width))
    left[rows] = outcome_residuals(outcome, given)
    covariances, clinical = np.zeros(len(trials)), records.best_clinical
    for trial in trials.averaging.scored:
        scores = _scores(records, best, trial)
        if clinical:  # its part of the scores would only add noise
            known = _scores(records, clinical, trial)
            scores -= known @ least_squares(known, scores)
        covariances[trial] = np.mean(scores * left[trials.test_rows[trial]])
    return trials.difference(covariances).low > 0


def _scores(records: Records, scored: ScoredMethod, trial: int) -> Floats:
    decisions = records.trials.outcomes[trial].within_sites(
        scored.results[trial].decisions[scored.choice]
    )
    return ranked_scores(decisions).astype(np.float64)
