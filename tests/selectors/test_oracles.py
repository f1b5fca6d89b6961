"""Each selector against a library, or against its formula in plain NumPy."""

from itertools import combinations

import numpy as np
import pytest
from scipy import linalg, stats
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.feature_selection import chi2, f_classif
from sklearn.linear_model import lars_path, lasso_path
from sklearn.svm import LinearSVC

from raysel import selectors as S
from raysel.selectors.methods.lasso import stabl
from tests.tables import planted, standardised, training_set, with_outcome


@pytest.fixture(params=[(70, 20, 0), (45, 30, 1), (30, 50, 2)], ids=["tall", "square", "wide"])
def table(request):
    return planted(*request.param)


def heat_graph(Z):
    distances = cdist(Z, Z, "sqeuclidean")
    near = np.zeros(distances.shape, dtype=bool)
    np.put_along_axis(near, np.argsort(distances, axis=1)[:, 1:6], True, axis=1)
    return np.exp(-distances / (2 * distances[near].mean())) * (near | near.T)


def eigenvectors(Z):
    W = heat_graph(Z)
    W += 1e-3 * W.mean()
    return standardised(linalg.eigh(W, np.diag(W.sum(axis=1)))[1][:, [-2, -3]])


def test_f_fisher_and_t(table):
    X, y = table
    a, b = X[y == 0], X[y == 1]
    between = sum(len(c) * (c.mean(0) - X.mean(0)) ** 2 for c in (a, b))
    within = sum(len(c) * c.var(0) for c in (a, b))
    assert S.FScore().fit(X, y).scores_ == pytest.approx(stats.f_oneway(a, b).statistic)
    assert S.FisherScore().fit(X, y).scores_ == pytest.approx(between / within)
    welch = stats.ttest_ind(a, b, equal_var=False).statistic
    assert S.TScore().fit(X, y).scores_ == pytest.approx(np.abs(welch))


def test_f_with_three_classes():
    X, y = planted()[0], np.arange(80) % 3
    assert S.FScore().fit(X, y).scores_ == pytest.approx(f_classif(X, y)[0])


def test_a_perfect_column_comes_first():
    X, y = planted()
    X[:, 9] = y
    assert [cls().fit(X, y).order_[0] for cls in (S.FScore, S.TScore, S.Lasso)] == [9, 9, 9]


@pytest.mark.parametrize("shape", [(61, 15), (40, 1100)])
def test_relieff(shape):
    X, y = planted(*shape)
    if shape[1] < 100:
        from skrebate import ReliefF

        expected = ReliefF(n_neighbors=10).fit(X, y).feature_importances_
    else:
        scaled = X / np.ptp(X, axis=0)
        expected = 0
        for i, distances in enumerate(cdist(scaled, scaled, "cityblock")):
            others = np.argsort(distances)[1:]
            hits, misses = others[y[others] == y[i]][:10], others[y[others] != y[i]][:10]
            gaps = np.abs(scaled - scaled[i])
            expected += (gaps[misses].mean(0) - gaps[hits].mean(0)) / len(y)
    assert S.ReliefF().fit(X, y).scores_ == pytest.approx(expected, abs=1e-9)


def test_copies_of_a_patient_are_not_neighbours():
    X, y = planted(40, 10)
    twice = S.ReliefF(n_neighbors=10).fit(X.repeat(2, 0), y.repeat(2), np.arange(40).repeat(2))
    assert twice.scores_ == pytest.approx(S.ReliefF(n_neighbors=5).fit(X, y).scores_)


def test_laplacian_score(table):
    Z = standardised(table[0])
    W = heat_graph(Z)
    D = np.diag(W.sum(axis=1))
    centred = Z - np.diag(D) @ Z / D.sum()
    expected = [f @ (D - W) @ f / (f @ D @ f) for f in centred.T]
    assert 1 - S.LapScore().fit(table[0]).scores_ == pytest.approx(expected)


def test_spec(table):
    Z = standardised(table[0])
    W = np.exp(-cdist(Z, Z, "sqeuclidean") / Z.shape[1]) - np.eye(len(Z))
    root = np.sqrt(W.sum(axis=1))
    values, vectors = np.linalg.eigh(np.eye(len(Z)) - W / np.outer(root, root))
    cosines = vectors.T @ (Z * root[:, None])
    phi2 = values[1:] @ cosines[1:] ** 2 / (cosines[1:] ** 2).sum(axis=0)
    assert 1 - S.SPEC().fit(table[0]).scores_ == pytest.approx(phi2)


@pytest.mark.parametrize("n", [60, 450])
def test_mcfs(n):
    X, _ = planted(n, 20)
    Z = standardised(X)
    fits = [lars_path(Z, f, method="lar", max_iter=4)[2][:, -1] for f in eigenvectors(Z).T]
    expected = np.abs(fits).max(axis=0)
    assert S.MCFS(n_features=4).fit(X).scores_.clip(0) == pytest.approx(expected, abs=1e-6)


def test_mcfs_on_a_disconnected_graph():
    random = np.random.default_rng(0)
    X = random.normal(size=(60, 8))
    X[:, :5] = 0.01 * X[:, :5] + (np.arange(60) < 25)[:, None]
    assert S.MCFS(n_features=1, n_clusters=1).fit(X).order_[0] < 5


def test_ndfs():
    random = np.random.default_rng(0)
    for d in (12, 70):
        X = random.normal(size=(60, d))
        X[:, : d // 2] += 4 * np.outer(np.arange(60) % 2, random.uniform(0.5, 1, d // 2))
        Z, W = standardised(X), heat_graph(standardised(X))
        L = np.eye(60) - W / np.sqrt(np.outer(W.sum(1), W.sum(1)))
        start = eigenvectors(Z)
        centres = [start[side].mean(0) for side in (start[:, 0] < 0, start[:, 0] > 0)]
        F = np.eye(2)[KMeans(2, init=np.array(centres)).fit_predict(start)] + 0.2
        D = np.eye(d)
        F /= np.linalg.norm(F, axis=0)
        fitted = S.NDFS(tol=1e-12, max_iter=400).fit(X)
        for _ in range(fitted.n_iter_):
            solver = np.linalg.solve(Z.T @ Z + D, Z.T)
            lengths = np.linalg.norm(solver @ F, axis=1)
            F *= 1e8 * F / ((L + np.eye(60) - Z @ solver) @ F + 1e8 * F @ F.T @ F + 1e-12)
            F = np.maximum(F / np.linalg.norm(F, axis=0), 0)
            D = np.diag(0.5 / np.sqrt(lengths**2 + 1e-10))
        assert fitted.scores_ == pytest.approx(lengths, abs=1e-4)


def test_udfs(table):
    X, _ = table
    Z, (n, d) = standardised(X), X.shape
    H, scatter = np.eye(6) - 1 / 6, np.zeros((d, d))
    for members in np.argsort(cdist(Z, Z), axis=1)[:, :6]:
        local = H @ Z[members]
        scatter += local.T @ np.linalg.inv(local @ local.T + np.eye(6)) @ local
    span = linalg.orth(Z.T) if d >= n else np.eye(d)
    D = np.eye(d)
    for _ in range(300):
        W = span @ np.linalg.eigh(span.T @ (scatter + 0.1 * D) @ span)[1][:, :2]
        lengths = np.linalg.norm(W, axis=1)
        D = np.diag(0.5 / np.sqrt(lengths**2 + 1e-10))
    assert S.UDFS(tol=1e-14, max_iter=3000).fit(X).scores_ == pytest.approx(lengths, abs=1e-3)


@pytest.mark.parametrize("cls", ["NDFS", "UDFS"])
def test_iterations_converge_by_default(table, cls):
    usual = getattr(S, cls)().fit(table[0])
    tight = getattr(S, cls)(tol=1e-12, max_iter=5000).fit(table[0])
    assert usual.converged_
    assert np.corrcoef(usual.scores_, tight.scores_)[0, 1] > 0.98


def test_pearson(table):
    X, _ = table
    left, dropped = list(range(X.shape[1])), []
    while len(left) > 1:
        r = np.abs(np.corrcoef(X[:, left].T)) - np.eye(len(left))
        a, b = sorted(np.unravel_index(r.argmax(), r.shape))
        dropped.append(left.pop(a if r[a].mean() > r[b].mean() + 1e-12 else b))
    assert S.PearsonScore().fit(X).order_.tolist() == left + dropped[::-1]


@pytest.mark.parametrize("k", [1, 5, 18])
@pytest.mark.parametrize("ridge", [0, 0.3])
def test_lasso_and_elastic_net(table, k, ridge):
    X, y = table
    n, d = X.shape
    # An elastic net is a LASSO with a row added for each column.
    rows = np.vstack([standardised(X), np.sqrt(ridge * n) * np.eye(d)])
    path = lars_path(rows, np.append(y - y.mean(), np.zeros(d)), method="lasso")[2].T
    expected = path[np.argmax((np.abs(path) > 1e-12).sum(axis=1) > k) - 1]
    fitted = (S.ElasticNet(k, ridge) if ridge else S.Lasso(k)).fit(X, y)
    assert fitted.scores_.clip(0) == pytest.approx(np.abs(expected) / y.std(), abs=1e-6)


def test_mrmr(table):
    X, y = table
    relevance, r = f_classif(X, y)[0], np.abs(np.corrcoef(X.T)).clip(1e-3)
    order = [relevance.argmax()]
    while len(order) < 6:
        merit = relevance / r[order].mean(axis=0)
        merit[order] = -1
        order.append(merit.argmax())
    assert S.MRMR(6).fit(X, y).order_[:6].tolist() == order


def test_svm_rfe(table):
    X, y = table
    Z, left = standardised(X), np.arange(X.shape[1])
    while len(left) > 3:
        weights = LinearSVC(C=0.1, class_weight="balanced", tol=1e-8).fit(Z[:, left], y).coef_[0]
        left = left[np.argsort(-np.abs(weights))[: max(int(0.8 * len(left)), 3)]]
    assert set(S.SVMRFE(3).fit(X, y).get_support(indices=True)) == set(left)


@pytest.mark.parametrize("cls", ["Stabl", "StabilitySelection", "StableSignature"])
def test_planted_columns_are_found(cls):
    random = np.random.default_rng(0)
    X = random.normal(size=(200, 40))
    y = X[:, [5, 17, 30]].sum(axis=1) > 0
    assert getattr(S, cls)(3).fit(X, y).get_support(indices=True).tolist() == [5, 17, 30]


def test_chi_square_and_variance(table):
    X, y = table
    X[:, ::2] = np.abs(X[:, ::2])
    shifted = X - X.min(axis=0).clip(max=0)
    assert S.ChiSquare().fit(X, y).scores_ == pytest.approx(chi2(shifted, y)[0])
    fitted = S.LowVariance(100, threshold=1).fit(X)
    assert fitted.scores_ == pytest.approx(X.var(axis=0))
    assert np.array_equal(fitted.support_, X.var(axis=0) > 1)


@pytest.mark.parametrize("standardize", [True, False])
def test_trace_ratio_is_the_best_of_all_subsets(standardize):
    X, y = planted(d=11, effect=0.5)
    Z = standardised(X) if standardize else X
    within = sum((y == c).mean() * Z[y == c].var(axis=0) for c in (0, 1))
    subsets = map(list, combinations(range(11), 4))
    best = max(subsets, key=lambda s: Z.var(axis=0)[s].sum() / within[s].sum())
    assert S.TraceRatio(4, standardize).fit(X, y).get_support(indices=True).tolist() == best


def test_alpha_investing():
    X = np.random.default_rng(0).normal(size=(90, 300))
    y = X[:, ::40].sum(axis=1) + np.random.default_rng(1).normal(size=90)

    def error(columns):
        return np.linalg.lstsq(np.column_stack([X[:, columns], np.ones(90)]), y)[1][0]

    wealth, kept, expected = 0.5, [], np.empty(300)
    for j in range(300):
        freedom, level = 90 - len(kept) - 2, wealth / (2 * (j + 1))
        p = stats.f.sf((error(kept) / error([*kept, j]) - 1) * freedom, 1, freedom)
        wealth += 0.5 * (p < level) - level
        kept += [j] * int(p < level)
        expected[j] = -np.log(p) if p < level else -p
    assert len(kept) > 3
    assert S.AlphaInvesting().fit(X, y).scores_ == pytest.approx(expected)


def test_stabl():
    training = training_set(*with_outcome("continuous", 80, 30))
    Z, y = training.Z, standardised(training.y)
    halves = np.random.default_rng(0).random((12, 80)) < 0.5
    alphas = np.abs(y @ Z / 80).max() * np.geomspace(1, 0.3, 6)
    paths = [lasso_path(Z[h] - Z[h].mean(0), y[h] - y[h].mean(), alphas=alphas)[1] for h in halves]
    expected = (np.array(paths) != 0).mean(axis=0).max(axis=1)
    found = stabl.frequencies(training, Z.T.astype("f", order="C"), halves * 1.0)
    assert np.abs(found - expected).sum() <= 1.01 / 12  # a fit may be on the edge
    # Four features and one decoy reach 0.5, and three and none reach anything above it.
    real, decoys = np.array([0.9, 0.8, 0.7, 0.5, 0.2]), np.array([0.5, 0.3, 0.2, 0, 0])
    assert stabl.least_false(real, decoys) == (0.51, 1 / 3)
