"""Whether a model of adjusted features predicts more than the covariates do.

Adjusting removes a trend from each feature's level. Its spread may still grow with the covariate,
and a flexible classifier reads the covariate from that.
"""

import numpy as np

from raysel.preprocessing.conditioning import Conditioning
from raysel.study.confirmation import outcome_residuals, ranked_scores
from raysel.study.plan import Plan
from raysel.study.scoreboard import Track


def predicts_beyond_covariates(plan: Plan, best: Track) -> bool:
    """By the held-out scores' covariance with what the covariates leave of the outcome."""
    inputs, splitter, trials = plan.problem.inputs, plan.problem.splitter, plan.trials
    rows = inputs.complete_rows()
    outcome, groups = splitter.outcome.take(rows), splitter.groups[rows]
    if not outcome.can_be_tested(groups, len(inputs.X)):
        return False
    left = np.zeros((len(inputs.X), outcome.width))
    given = Conditioning(inputs.covariates[rows], outcome.sites, groups)
    left[rows] = outcome_residuals(outcome, given)
    covariances = np.zeros(len(trials))
    for trial, decisions in zip(range(len(trials)), best.decisions, strict=True):
        if trials.averaging.weights[trial]:
            scores = ranked_scores(trials.outcomes[trial].within_sites(decisions))
            covariances[trial] = np.mean(scores * left[trials.test_rows[trial]])
    return trials.difference(covariances).low > 0
