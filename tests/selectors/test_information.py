"""The information family against its formulas, on scikit-learn's and SciPy's measures."""

from functools import cache
from itertools import combinations

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

from raysel import selectors as S
from tests.tables import planted

X, Y = planted(120, 10, effect=0.8)
Y[:20] = 2
BINS = ((stats.rankdata(X, axis=0) - 1) * 5 // len(Y)).astype(int).T


def entropy(*columns):
    return stats.entropy(np.unique(np.column_stack(columns), axis=0, return_counts=True)[1])


def information(a, b, given=0 * Y):
    strata = [given == value for value in np.unique(given)]
    tables = [stats.contingency.crosstab(a[rows], b[rows]).count for rows in strata]
    return sum(t.sum() / len(a) * mutual_info_score(None, None, contingency=t) for t in tables)


def overlap(x, s):
    return information(x, s) - information(x, s, Y)


CRITERIA = {
    "JMI": lambda x, chosen: sum(information(5 * x + s, Y) for s in chosen),
    "DISR": lambda x, chosen: sum(information(5 * x + s, Y) / entropy(x, s, Y) for s in chosen),
    "CMIM": lambda x, chosen: min(information(x, Y, s) for s in chosen),
    "MIFS": lambda x, chosen: information(x, Y) - 0.5 * sum(information(x, s) for s in chosen),
    "CIFE": lambda x, chosen: information(x, Y) - sum(overlap(x, s) for s in chosen),
    "ICAP": lambda x, chosen: information(x, Y) - sum(max(overlap(x, s), 0) for s in chosen),
}


@cache
def uncertainty(a, b=None):
    one, other = BINS[a], Y if b is None else BINS[b]
    return 2 * information(one, other) / (entropy(one) + entropy(other))


def test_mutual_information():
    expected = [mutual_info_score(column, Y) for column in BINS]
    assert S.MutualInformation().fit(X, Y).scores_ == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", CRITERIA)
def test_greedy_criteria(name):
    order = [max(range(10), key=lambda j: information(BINS[j], Y))]
    while len(order) < 5:
        left = [j for j in range(10) if j not in order]
        order.append(max(left, key=lambda j: CRITERIA[name](BINS[j], BINS[order])))
    assert getattr(S, name)(5).fit(X, Y).order_[:5].tolist() == order


@pytest.mark.parametrize("threshold", [0, 0.04])
def test_fcbf(threshold):
    kept = []
    for j in sorted(range(10), key=uncertainty, reverse=True):
        if uncertainty(j) >= threshold and all(uncertainty(p, j) < uncertainty(j) for p in kept):
            kept.append(j)
    fitted = S.FCBF(threshold=threshold).fit(X, Y)
    assert fitted.order_[: fitted.support_.sum()].tolist() == kept


@pytest.mark.parametrize("most", [2, 10])
def test_cfs_finds_the_best_of_all_subsets(most):
    def merit(subset):
        within = sum(uncertainty(a, b) for a, b in combinations(subset, 2))
        return sum(map(uncertainty, subset)) / np.sqrt(len(subset) + 2 * within)

    subsets = (s for size in range(1, most + 1) for s in combinations(range(10), size))
    assert tuple(S.CFS(most).fit(X, Y).get_support(indices=True)) == max(subsets, key=merit)
