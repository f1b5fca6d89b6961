"""One trial of the default study for each kind of outcome, and what a study's options cost.

Everything runs on one core.
"""

import contextlib
import io
from dataclasses import replace
from functools import partial

import cohorts
import numpy as np
import pandas as pd
from common import seconds, standardised
from sklearn.feature_selection import f_classif, f_regression
from sklearn.linear_model import LassoCV, LogisticRegression, Ridge, lasso_path
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import StratifiedKFold

from raysel.backends.threads import one_thread
from raysel.preprocessing import ComBat
from raysel.selectors.method import AUTO_SIZES

TRIALS = 20


def dataset(table, kind):
    Z = standardised(table.X)
    risk = 2 * (table.y - 0.5) + Z[:, 1]
    data = cohorts.simulated(kind, table.X, risk, np.random.default_rng(0))
    return replace(data, y=table.y) if kind == "classes" else data


def trial_seconds(data, **settings):
    """What one more trial adds to a whole study."""
    study = partial(cohorts.study, data, **settings)
    few, many = (seconds(partial(study, trials=n), 2) for n in (TRIALS, 5 * TRIALS))
    return (many - few) / (4 * TRIALS)


def first_to_enter(path, size):
    """`path` is penalties x features."""
    weights = next((own for own in path if np.count_nonzero(own) >= size), path[-1])
    return np.argsort(-np.abs(weights))[:size]


def careful_trial(data, sizes):
    """One LASSO path and one univariate ranking, each refitted and scored at these sizes."""
    cut, Z = int(0.7 * len(data.X)), standardised(data.X)
    outcome = cohorts.outcome_of(data)
    train, y = outcome.take(np.arange(cut)), outcome.as_target()
    if data.kind == "survival":
        from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis

        net = CoxnetSurvivalAnalysis(l1_ratio=1.0, alpha_min_ratio=0.05)
        path, ranking = net.fit(Z[:cut], y[:cut]).coef_.T, train.association(Z[:cut])
        model = CoxPHSurvivalAnalysis(alpha=1.0)
    else:
        paths = [
            lasso_path(Z[:cut], own, eps=0.05, alphas=30, tol=1e-3)[1].T
            for own in train.residuals.T
        ]
        path, regression = np.abs(paths).sum(axis=0), data.kind == "continuous"
        ranking = (f_regression if regression else f_classif)(Z[:cut], y[:cut])[0]
        model = Ridge() if regression else LogisticRegression()
    for size in sizes:
        for columns in (first_to_enter(path, size), np.argsort(-ranking)[:size]):
            model.fit(Z[:cut, columns], y[:cut])
            if data.kind == "survival":
                model.score(Z[cut:, columns], y[cut:])
            elif data.kind == "continuous":
                r2_score(y[cut:], model.predict(Z[cut:, columns]))
            else:
                roc_auc_score(y[cut:], model.predict_proba(Z[cut:, columns]), multi_class="ovr")


def measure(table):
    with one_thread():
        cut = int(0.7 * len(table.y))
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        peer = LassoCV(alphas=30, eps=0.05, cv=folds, tol=1e-3)
        theirs = seconds(partial(peer.fit, standardised(table.X[:cut]), table.y[:cut]))
        own = trial_seconds(dataset(table, "classes"))
        yield "a default trial, classes", table.size, own, "one LassoCV fit", theirs
        for kind in cohorts.KINDS[1:]:
            data = dataset(table, kind)
            peer = "two methods, eight sizes", seconds(partial(careful_trial, data, AUTO_SIZES))
            yield f"a default trial, {kind}", table.size, trial_seconds(data), *peer
            same = trial_seconds(data, methods="lasso,f_score")
            yield f"a trial of those two, {kind}", table.size, same, *peer


def options(table):
    data = dataset(table, "classes")
    sites = tuple(f"site {row % 5}" for row in range(len(data.y)))
    with one_thread():
        alone = seconds(partial(cohorts.study, data))
        permuted = partial(cohorts.study, data, permutations=199)
        tested = seconds(permuted, warm_up=partial(permuted, permutations=1))
        yield "the study alone", table.size, alone, "with 199 permutations", tested
        by_site = partial(cohorts.study, replace(data, sites=sites), trials=2 * TRIALS)
        harmonized = seconds(partial(by_site, harmonize="combat"))
        yield "a study with sites", table.size, seconds(by_site), "with ComBat", harmonized
        yield "ComBat", table.size, *combat(table.X, sites)


def combat(X, sites):
    from neuroCombat import neuroCombat

    numbered = np.column_stack([X, pd.factorize(np.array(sites))[0]])
    own = seconds(partial(ComBat(site=-1).fit_transform, numbered))
    with contextlib.redirect_stdout(io.StringIO()):
        theirs = seconds(partial(neuroCombat, X.T, pd.DataFrame({"site": sites}), "site"))
    return own, "neuroCombat", theirs
