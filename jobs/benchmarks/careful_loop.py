"""The 24 pairs as a careful user would write them: each ranking and graph once a trial.

As a script: python careful_loop.py TABLE.csv TRIALS, with the outcome in the column `outcome`.
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from scipy.spatial.distance import pdist
from skfeature.function.similarity_based import SPEC, fisher_score, lap_score, reliefF
from skfeature.function.sparse_learning_based import MCFS, NDFS, UDFS
from skfeature.function.statistical_based import f_score, t_score
from skfeature.utility.construct_W import construct_W
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

KEEP, K, CLUSTERS = 50, 10, 2
SUPERVISED = (f_score.f_score, t_score.t_score, reliefF.reliefF, fisher_score.fisher_score)


def heat_graph(Z):
    width = np.sqrt(pdist(Z[:100], "sqeuclidean").mean())
    return construct_W(Z.copy(), metric="euclidean", weight_mode="heat_kernel", k=5, t=width)


def pearson(Z, k=K):
    strength = np.abs(np.corrcoef(Z.T))
    np.fill_diagonal(strength, 0)
    left = np.ones(len(strength), dtype=bool)
    for _ in range(len(strength) - k):
        a, b = np.unravel_index(strength.argmax(), strength.shape)
        loser = a if strength[a].sum() > strength[b].sum() else b
        strength[loser] = strength[:, loser] = left[loser] = 0
    return np.flatnonzero(left)


def trial(X, y, seed):
    warnings.simplefilter("ignore")
    train, test, y_train, y_test = train_test_split(
        X, y, test_size=0.3, stratify=y, random_state=seed
    )
    varying = train.std(axis=0) > 0
    scaler = StandardScaler().fit(train[:, varying])
    train, test = scaler.transform(train[:, varying]), scaler.transform(test[:, varying])
    results = []
    for rank in SUPERVISED:
        kept = rank(train, y_train, mode="index")[:KEEP]
        Z = train[:, kept]
        W = heat_graph(Z)
        for order in (
            lap_score.lap_score(Z, W=W, mode="index"),
            SPEC.spec(Z, style=0, mode="index"),
            MCFS.mcfs(Z, n_selected_features=K, W=W.copy(), n_clusters=CLUSTERS, mode="index"),
            NDFS.ndfs(Z, W=W.copy(), n_clusters=CLUSTERS, mode="index"),
            UDFS.udfs(Z, n_clusters=CLUSTERS, mode="index"),
            pearson(Z),
        ):
            chosen = kept[order[:K]]
            scores = Ridge().fit(train[:, chosen], y_train).predict(test[:, chosen])
            results.append((chosen, roc_auc_score(y_test, scores)))
    return results


def study(X, y, trials, jobs):
    return Parallel(jobs)(delayed(trial)(X, y, seed) for seed in range(trials))


if __name__ == "__main__":
    import pandas as pd

    table = pd.read_csv(sys.argv[1])
    outcome = table.pop("outcome").to_numpy()
    print(
        np.mean(
            [[auc for _, auc in t] for t in study(table.to_numpy(), outcome, int(sys.argv[2]), -1)],
            0,
        )
    )
