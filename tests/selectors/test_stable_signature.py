import numpy as np
from scipy import stats
from sklearn.datasets import load_diabetes
from sklearn.linear_model import lars_path
from sklearn.metrics.pairwise import rbf_kernel

import raysel
from raysel.selectors import Lasso, StableSignature
from tests.tables import clipped, planted, standardised


def blocks(seed, n=150, correlation=0.93):
    """Twenty blocks of eight near-copies, in shuffled order. Blocks 0 to 3 carry the signal."""
    random = np.random.default_rng(seed)
    block, hidden = random.permutation(np.arange(160) // 8), random.normal(size=(n, 20))
    X = correlation**0.5 * hidden[:, block] + (1 - correlation) ** 0.5 * random.normal(
        size=(n, 160)
    )
    return X, (hidden[:, :4].sum(axis=1) + random.logistic(size=n) > 0).astype(int), block


def test_it_is_the_method_that_the_manual_describes():
    X, y = planted(90, 70)
    X[:, 40:] = standardised(X[:, :30]) + 0.3 * standardised(X[:, 40:])
    tamed, outcome = clipped(X), y - y.mean()
    K = rbf_kernel(tamed, gamma=0.5 / 70)
    others = [np.delete(np.arange(90), i) for i in range(90)]
    taught = [
        K[i, o] @ np.linalg.solve(K[o][:, o] + 0.3 * np.eye(89), outcome[o])
        for i, o in enumerate(others)
    ]
    target = standardised(standardised(outcome) + 0.5 * standardised(np.array(taught)))
    r, slopes = np.corrcoef(tamed.T), target @ tamed / 90
    weights = (1 - 0.3 * np.tril(r**10, -1).max(axis=1)) * (r**10).sum(axis=1) ** 0.05
    rows = np.vstack([tamed * weights, np.sqrt(4 * 90) * np.eye(70)])
    path = lars_path(rows, np.append(target, np.zeros(70)), method="lasso")[2].T
    merits, order, left = np.abs(path[np.argmax((path != 0).sum(axis=1) > 50) - 1]), [], 1
    for _ in range(6):
        order.append((merits * left).argmax())
        merits[np.abs(stats.spearmanr(X).statistic[order[-1]]) >= 0.88] = 0
        explained = (
            np.linalg.solve(r[order][:, order] + np.eye(len(order)), slopes[order]) @ r[order]
        )
        left = (1 - explained / slopes).clip(1e-3, 2)
    assert StableSignature(6).fit(X, y).order_[:6].tolist() == order


def test_it_recovers_planted_blocks_as_often_as_lasso():
    def recovered(selector):
        tables = map(blocks, range(20))
        return sum(len({*b[selector.fit(X, y).get_support()]} & {0, 1, 2, 3}) for X, y, b in tables)

    assert recovered(StableSignature(4)) >= recovered(Lasso(4)) > 40


def test_its_stability_comes_from_the_labels():
    X, y, _ = blocks(0, correlation=0.97)
    result = raysel.compare(X, y, methods="stable_signature,lasso", n_features=4, backend="serial")
    assert result.best == "stable_signature"
    assert result.stability.value > 1.25 * result.row("lasso")["stability"]
    random = np.random.default_rng(0)
    choices = [StableSignature(4).fit(X, random.permutation(y)).get_support() for _ in range(30)]
    assert raysel.stability(choices).value < 0.2


def test_it_takes_near_copies_only_when_nothing_else_is_left():
    X, y, block = blocks(0, correlation=0.97)
    assert len(set(block[StableSignature(20).fit(X, y).get_support()])) == 20
    assert StableSignature(25).fit(X, y).get_support().sum() == 25


def test_a_collinear_pair_does_not_lead_a_narrow_table():
    # Least squares gives s1 the largest weight, though it is weak alone and mostly repeats s2.
    X, y = load_diabetes(return_X_y=True, as_frame=True)
    assert set(StableSignature(2).fit(X, y + 0.5).get_feature_names_out()) == {"bmi", "s5"}
