"""Each selector's `fit`, beside its warm peers, in CPU time on one thread."""

import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from importlib import import_module
from typing import NamedTuple

import careful_loop as loop
import fast_select
import numpy as np
import pandas as pd
from boruta import BorutaPy
from common import cpu_seconds, standardised
from scipy.stats import ttest_ind
from sklearn import ensemble, linear_model
from sklearn import feature_selection as fs
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from raysel import selectors
from raysel.backends.threads import one_thread

K, POOL, PENALTY = 10, 24, 0.25
SKF, SKL = "scikit-feature", "scikit-learn"
SQUARE, SLOW, LARGE = 1100, 300_000, 2_000_000


class Peer(NamedTuple):
    name: str
    run: Callable
    columns: float = np.inf  # past this it needs a features x features matrix
    cells: float = np.inf  # past this it takes many minutes
    sample: int | None = None  # it runs on this many columns, and its time is scaled up to all
    frames: bool = False  # it takes DataFrames as they are

    def seconds(self, X, y):
        own = X if self.sample is None else X[:, : self.sample].copy()
        little = np.asarray(own)[:80, :12].copy(), np.asarray(y)[:80]
        taken = cpu_seconds(lambda: self.run(own, y), warm_up=lambda: self.run(*little))
        return taken * X.shape[1] / own.shape[1]


def skfeature(path, function=None):
    module = import_module(f"skfeature.function.{path}")
    return getattr(module, function or path.split(".")[1].lower())


def binned(X):
    return (np.quantile(X, (0.2, 0.4, 0.6, 0.8), axis=0)[:, None] < X).sum(axis=0)


def on_bins(name, sample=100):
    function = skfeature(f"information_theoretical_based.{name}")
    return Peer(SKF, lambda X, y: function(binned(X), y, n_selected_features=K), sample=sample)


def on_graph(function, *limits, **options):
    def run(X, _):
        Z = standardised(X)
        return function(Z, W=loop.heat_graph(Z), **options)

    return Peer(SKF, run, *limits)


def penalised(name, run, *limits):
    """`run` gets standardised columns and outcome, and raysel's penalty on the sum of squares."""

    def prepared(X, y):
        Z, target = standardised(X), (y - y.mean()) / y.std()
        return run(Z, y, target, PENALTY * np.abs(target @ Z).max())

    return Peer(name, prepared, *limits)


def nodes(d, *sizes):
    """Runs of columns, as scikit-feature takes groups."""
    runs = [(a, min(a + size, d), size**0.5) for size in sizes for a in range(0, d, size)]
    return np.array(runs).T.astype(int)


def lars(X, y, size=K):
    return linear_model.lars_path(standardised(X), y - y.mean(), method="lasso", max_iter=size)


def halves(X, y, fit=lars):
    random = np.random.default_rng(0)
    return [fit(X[rows], y[rows]) for rows in random.random((50, len(y))) < 0.5]


def six_penalties(X, y):
    return linear_model.lasso_path(standardised(X), y - y.mean(), eps=0.3, alphas=6)


def with_decoys(X, y):
    return halves(np.hstack([X, np.random.default_rng(0).permuted(X, axis=0)]), y, six_penalties)


def wrappers(name, model):
    """They get only as many columns as raysel's pool holds, at no charge for the choice."""
    steps = fs.SequentialFeatureSelector(
        model, n_features_to_select=K, direction=name.split("_")[-1], scoring="roc_auc", cv=3
    )
    plain = partial(skfeature(f"wrapper.{name}"), n_selected_features=K)
    return [
        Peer(label, lambda X, y, run=run: run(standardised(X[:, :POOL]), y), cells=SLOW)
        for label, run in ((SKL, steps.fit), (SKF, plain))
    ]


def boruta(trees):
    forest = ensemble.RandomForestClassifier(max_depth=5, class_weight="balanced")
    search = BorutaPy(forest, trees, max_iter=20, random_state=0)
    return Peer(f"BorutaPy, {trees} trees", search.fit, cells=SLOW)


def group_fs(Z, y, target, z):
    return skfeature("structure.group_fs")(Z, target, z / 2, z / 2, nodes(Z.shape[1], 10))


def tree_fs(Z, y, target, z):
    leaves_first = np.column_stack([[-1, -1, 2], nodes(Z.shape[1], 10, 50)])
    return skfeature("structure.tree_fs")(Z, target, z / 4, leaves_first)


def graph_fs(Z, y, target, z):
    chain = np.column_stack([np.arange(Z.shape[1] - 1), np.arange(1, Z.shape[1])])
    return skfeature("structure.graph_fs")(
        Z, target[:, None], edge_list=chain, lambda1=0.8 * z, lambda2=0.1 * z
    )


def l21(name):
    descend = skfeature(f"sparse_learning_based.{name}", "proximal_gradient_descent")
    return penalised(SKF, lambda Z, y, _, z: descend(Z, y, z / 2), SQUARE)


def liblinear(Z, y, target, z):
    model = linear_model.LogisticRegression(C=1 / (z * y.std()), l1_ratio=1, solver="liblinear")
    return model.fit(Z, y)


def informations(X, y):
    columns = binned(X).T.copy()
    return [fast_select.calculate_mi_single_pair(column, y, backend="cpu") for column in columns]


anova = Peer(SKL, fs.SelectKBest(k=K).fit, frames=True)
lasso_cv = Peer(
    "LassoCV",
    lambda X, y: linear_model.LassoCV(alphas=30, eps=0.05, tol=1e-3).fit(standardised(X), y),
    cells=LARGE,
)
svm, tree = SVC(gamma="auto"), DecisionTreeClassifier(max_depth=3)
PEERS = {
    "FScore": [anova],
    "FisherScore": [anova],
    "TScore": [
        Peer("SciPy", lambda X, y: ttest_ind(X[y == 0], X[y == 1], equal_var=False)),
    ],
    "ChiSquare": [
        Peer(
            SKF,
            lambda X, y: skfeature("statistical_based.chi_square")(X - X.min(axis=0), y),
            frames=True,
        ),
    ],
    "GiniIndex": [Peer(SKF, skfeature("statistical_based.gini_index"), cells=SLOW, sample=12)],
    "LowVariance": [Peer(SKL, fs.VarianceThreshold().fit, frames=True)],
    "ReliefF": [
        Peer("fast-select", fast_select.ReliefF(K, 1, 10, "cpu", n_jobs=1).fit, frames=True)
    ],
    "LapScore": [on_graph(loop.lap_score.lap_score)],
    "SPEC": [Peer(SKF, lambda X, _: loop.SPEC.spec(standardised(X), style=0))],
    "MCFS": [on_graph(loop.MCFS.mcfs, n_selected_features=K, n_clusters=2)],
    "NDFS": [on_graph(loop.NDFS.ndfs, SQUARE, SLOW, n_clusters=2)],
    "UDFS": [Peer(SKF, lambda X, _: loop.UDFS.udfs(standardised(X), n_clusters=2), SQUARE, SLOW)],
    "TraceRatio": [
        Peer(
            SKF,
            lambda X, y: skfeature("similarity_based.trace_ratio")(standardised(X), y, K),
            SQUARE,
        )
    ],
    "PearsonScore": [Peer("NumPy loop", lambda X, _: loop.pearson(standardised(X)), SQUARE)],
    "MRMR": [
        Peer(
            "fast-select", lambda X, y: fast_select.mRMR(K, backend="cpu").fit(binned(X), y), SQUARE
        )
    ],
    "CFS": [
        Peer("fast-select", fast_select.CFS(5, "quantile", "cpu", 1).fit, SQUARE),
        Peer(SKF, lambda X, y: skfeature("statistical_based.CFS")(binned(X), y), sample=30),
    ],
    "AlphaInvesting": [
        Peer(SKF, lambda X, y: skfeature("streaming.alpha_investing")(X, y, 0.5, 0.5), cells=LARGE)
    ],
    "MutualInformation": [Peer("fast-select", informations), on_bins("MIM")],
    **{name: [on_bins(name)] for name in ("JMI", "CIFE", "CMIM", "DISR", "ICAP", "MIFS", "FCBF")},
    "StableSignature": [lasso_cv],
    "Lasso": [Peer(SKL, lars)],
    "LassoCV": [lasso_cv],
    "ElasticNet": [
        Peer(
            SKL,
            lambda X, y: linear_model.enet_path(standardised(X), y - y.mean(), eps=0.2, alphas=20),
        )
    ],
    "StabilitySelection": [Peer(SKL, halves)],
    "Stabl": [Peer(SKL, with_decoys, cells=LARGE)],
    "RFS": [
        penalised(
            SKF,
            lambda Z, y, _, z: skfeature("sparse_learning_based.RFS")(Z, y, gamma=z),
            SQUARE,
            SLOW,
        )
    ],
    "LeastSquaresL21": [
        penalised(SKL, lambda Z, _, target, z: linear_model.Lasso(z / len(Z)).fit(Z, target)),
        l21("ls_l21"),
    ],
    "LogisticL21": [penalised(SKL, liblinear), l21("ll_l21")],
    "GroupFS": [penalised(SKF, group_fs, SQUARE)],
    "TreeFS": [penalised(SKF, tree_fs, SQUARE)],
    "GraphFS": [penalised(SKF, graph_fs, SQUARE)],
    "ExtraTrees": [Peer(SKL, ensemble.ExtraTreesClassifier(200, class_weight="balanced").fit)],
    "Boruta": [boruta(50), boruta("auto")],
    "SVMRFE": [
        Peer(
            SKL,
            lambda X, y: fs.RFE(LinearSVC(C=0.1), n_features_to_select=K, step=0.2).fit(
                standardised(X), y
            ),
            cells=LARGE,
        )
    ],
    "SVMForward": wrappers("svm_forward", svm),
    "SVMBackward": wrappers("svm_backward", svm),
    "DecisionTreeForward": wrappers("decision_tree_forward", tree),
    "DecisionTreeBackward": wrappers("decision_tree_backward", tree),
}


def options(name, d):
    """The structure that the peer is given, too."""
    structures = {
        "GroupFS": lambda j: j // 10,
        "TreeFS": lambda j: (j // 50, j // 10),
        "GraphFS": lambda j: f"x{j + 1}",
    }
    if name not in structures:
        return {}
    return {"structure": {f"x{j}": structures[name](j) for j in range(d)}}


def measure(table, names=PEERS):
    """A row for each peer. A small table is also given as a DataFrame, against the fastest."""
    X, y = table.X, table.y
    frame = pd.DataFrame(X).add_prefix("x"), pd.Series(y)
    for name in names:
        fit, task = getattr(selectors, name)(K, **options(name, X.shape[1])).fit, f"{name}.fit"
        peers = [p for p in PEERS[name] if X.shape[1] <= p.columns and X.size <= p.cells]
        with warnings.catch_warnings(action="ignore"), one_thread(), redirect_stdout(None):
            own = cpu_seconds(partial(fit, X, y))
            times = {peer: peer.seconds(X, y) for peer in peers}
            rows = [(task, table.size, own, peer.name, times[peer]) for peer in peers]
            if peers and X.size <= 20_000:
                best = min(peers, key=times.get)
                theirs = best.seconds(*frame) if best.frames else times[best]
                own = cpu_seconds(partial(fit, *frame))
                rows.append((task, f"{table.size}, DataFrame", own, best.name, theirs))
        yield from rows or [(task, table.size, own, "not run", np.nan)]
