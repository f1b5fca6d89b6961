"""Each selector's `fit`, beside the fastest peer, on one core."""

import warnings

import careful_loop as loop
import fast_select
import mrmr
import numpy as np
import pandas as pd
import skrebate
from boruta import BorutaPy
from common import seconds, standardised
from skfeature.function.information_theoretical_based import JMI
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest, mutual_info_classif
from sklearn.linear_model import LassoCV, enet_path, lars_path
from sklearn.preprocessing import KBinsDiscretizer
from sklearn.svm import LinearSVC

from raysel import selectors
from raysel.backends.threads import one_thread

K = 10
SQUARE, SLOW, ANY = 1100, 300_000, np.inf


def binned(X):
    return KBinsDiscretizer(5, encode="ordinal").fit_transform(X).astype(int)


def lars(X, y):
    return lars_path(standardised(X), y - y.mean(), method="lasso", max_iter=K)


def halves(X, y):
    random = np.random.default_rng(0)
    return [lars(X[rows], y[rows]) for rows in random.random((50, len(y))) < 0.5]


def on_graph(function, **options):
    def run(X, _):
        Z = standardised(X)
        return function(Z, W=loop.heat_graph(Z), **options)

    return run


def peer(name, run, columns=ANY, cells=ANY):
    """Past `columns` it needs a features x features matrix; past `cells`, many minutes."""
    return name, run, columns, cells


SKF = "skfeature-chappers"
anova = peer("scikit-learn", lambda X, y: SelectKBest(k=K).fit(X, y))
PEERS = {
    "FScore": [anova],
    "FisherScore": [anova],
    "TScore": [peer(SKF, loop.t_score.t_score)],
    "ReliefF": [
        peer("fast-select", lambda X, y: fast_select.ReliefF(K, 1, 10, "cpu", n_jobs=1).fit(X, y)),
        peer("skrebate", lambda X, y: skrebate.ReliefF(K, 10).fit(X, y), cells=10_000),
        peer(SKF, lambda X, y: loop.reliefF.reliefF(X, y, k=10), cells=2_000_000),
    ],
    "LapScore": [peer(SKF, on_graph(loop.lap_score.lap_score))],
    "SPEC": [peer(SKF, lambda X, _: loop.SPEC.spec(standardised(X), style=0))],
    "MCFS": [peer(SKF, on_graph(loop.MCFS.mcfs, n_selected_features=K, n_clusters=2))],
    "NDFS": [peer(SKF, on_graph(loop.NDFS.ndfs, n_clusters=2), SQUARE, SLOW)],
    "UDFS": [peer(SKF, lambda X, _: loop.UDFS.udfs(standardised(X), n_clusters=2), SQUARE, SLOW)],
    "PearsonScore": [peer("NumPy loop", lambda X, _: loop.pearson(standardised(X)), SQUARE)],
    "Lasso": [peer("scikit-learn", lars)],
    "ElasticNet": [
        peer(
            "scikit-learn",
            lambda X, y: enet_path(standardised(X), y - y.mean(), eps=0.2, alphas=20),
        )
    ],
    "StabilitySelection": [peer("scikit-learn", halves)],
    "MRMR": [
        peer(
            "mrmr-selection",
            lambda X, y: mrmr.mrmr_classif(
                pd.DataFrame(X), pd.Series(y), K, n_jobs=1, show_progress=False
            ),
            cells=2_000_000,
        ),
        peer(
            "fast-select", lambda X, y: fast_select.mRMR(K, backend="cpu").fit(binned(X), y), SQUARE
        ),
    ],
    "MutualInformation": [peer("scikit-learn", mutual_info_classif, cells=2_000_000)],
    "JMI": [peer(SKF, lambda X, y: JMI.jmi(binned(X), y, n_selected_features=K), cells=SLOW)],
    "SVMRFE": [
        peer(
            "scikit-learn",
            lambda X, y: RFE(LinearSVC(C=0.1), n_features_to_select=K, step=0.2).fit(
                standardised(X), y
            ),
            cells=2_000_000,
        )
    ],
    "Boruta": [
        peer(
            "Boruta",
            lambda X, y: BorutaPy(RandomForestClassifier(max_depth=5), "auto", max_iter=20).fit(
                X, y
            ),
            cells=SLOW,
        )
    ],
    "StableSignature": [
        peer("LassoCV", lambda X, y: LassoCV().fit(standardised(X), y), cells=2_000_000)
    ],
}


def measure(table, names=PEERS):
    X, y = table.X, table.y
    for name in names:
        with warnings.catch_warnings(action="ignore"), one_thread():
            own = seconds(lambda name=name: getattr(selectors, name)(K).fit(X, y), 0.3)
            theirs = [
                (seconds(lambda run=run: run(X, y), 0.3), label)
                for label, run, columns, cells in PEERS[name]
                if X.shape[1] <= columns and X.size <= cells
            ]
        best, label = min(theirs, default=(np.nan, "not run"))
        yield f"{name}.fit", table.size, own, label, best
