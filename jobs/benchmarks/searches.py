"""Both searches beside the same work done with scikit-learn's SVC, on one core."""

from unittest.mock import patch

import numpy as np
from common import cpu_seconds, standardised
from scipy.spatial.distance import cdist
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from raysel.backends.threads import one_thread
from raysel.kernels.concordance import auc
from raysel.models.subsets import SubsetScorer
from raysel.selectors import FrequencyIteration, KernelApriori


def five_fits(Z, y, parts):
    for part in parts:
        SVC().fit(Z[part], y[part]).predict(np.delete(Z, part, axis=0))


def with_libsvm(scorer, subsets):
    """Hold-out or leave-one-out over SVC(kernel="precomputed"), with one Gram matrix a subset."""
    y, rows, scores = scorer.outcome.y, np.arange(len(scorer.rows)), []
    for subset in subsets:
        Z = scorer.features[list(subset)].T.astype(float)
        linear = Z @ Z.T / len(subset)
        norms = np.sqrt(1 + linear.diagonal())
        cosine = (1 + linear) / norms / norms[:, None]
        K = (
            linear + cosine * cosine * cosine + np.exp(-cdist(Z, Z, "sqeuclidean") / len(subset))
        ) / 3
        tests = (
            np.split(rows, scorer.bounds[1:-1]) if scorer.by_folds else [rows[scorer.bounds[1] :]]
        )
        decisions = []
        for test in tests:
            train = np.delete(rows, test)
            model = SVC(kernel="precomputed", C=scorer.scoring.svm.C, class_weight="balanced")
            model.fit(K[np.ix_(train, train)], y[train])
            decisions.append(model.decision_function(K[np.ix_(test, train)]))
        scores.append(auc(np.concatenate(decisions), y[np.concatenate(tests)]))
    return np.array(scores)


def measure(table):
    X, y = table.X, table.y
    Z, parts = standardised(X)[:, :3], [part for _, part in StratifiedKFold(5).split(X, y)]
    with one_thread():
        loop = cpu_seconds(lambda: five_fits(Z, y, parts))
        for label, search in (
            ("", FrequencyIteration(5)),
            (", 5 parts", FrequencyIteration(5, n_parts=5)),
        ):
            each = cpu_seconds(lambda search=search: search.fit(X, y)) / search.n_evaluations_
            yield f"FrequencyIteration.fit a subset{label}", table.size, each, "five SVC fits", loop
        own, plain = (
            cpu_seconds(lambda: KernelApriori(5).fit(X, y), warm_up=lambda: five_fits(Z, y, parts)),
            np.nan,
        )
        if len(y) <= 300:  # beyond that, its leave-one-out takes hours
            with patch.object(SubsetScorer, "__call__", with_libsvm):
                plain = cpu_seconds(
                    lambda: KernelApriori(5).fit(X, y), warm_up=lambda: five_fits(Z, y, parts)
                )
        yield "KernelApriori.fit", table.size, own, "the same search over SVC", plain
