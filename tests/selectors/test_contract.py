"""What holds for every selector."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

import raysel
from raysel import selectors
from raysel.selectors.method import PathMethod
from tests.tables import planted, training_set, with_outcome

pytestmark = pytest.mark.slow

QUICK = {
    "ExtraTrees": {"n_estimators": 10},
    "Boruta": {"n_estimators": 5, "n_rounds": 3},
    "StabilitySelection": {"n_pairs": 5},
    "Stabl": {"n_pairs": 3},
    **{
        model + direction: {"pool": 6}
        for model in ("SVM", "DecisionTree")
        for direction in ("Forward", "Backward")
    },
}
IN_OWN_UNITS = {"ChiSquare", "LowVariance"}


@pytest.fixture(params=selectors.__all__)
def make(request):
    cls = getattr(selectors, request.param)
    return lambda k=4: cls(n_features=k, **QUICK.get(request.param, {}))


def chosen(selector, X, y):
    selector.fit(X, y)
    return selector.order_[: selector.get_support().sum()].tolist()


def genotypes(seed):
    random = np.random.default_rng(seed)
    X = random.binomial(2, random.uniform(0.1, 0.5, 20), size=(61, 20))
    return X, (X[:, 0] + X[:, 1] + random.normal(size=61) > 1).astype(int)


@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_checks(make):
    check_estimator(make(2))


def test_scores_and_order_follow_one_convention(make):
    X, y = planted()
    fitted = make().fit(X, y)
    assert sorted(fitted.order_) == list(range(X.shape[1]))
    scores = fitted.scores_[fitted.order_]
    defined = scores[~np.isnan(scores)]
    assert np.array_equal(defined, scores[: len(defined)])
    assert np.all(np.diff(defined) <= 1e-9)
    size = fitted.get_support().sum()
    assert 1 <= size <= 4
    assert set(fitted.get_support(indices=True)) == set(fitted.order_[:size])


def test_input_is_unchanged_and_may_have_gaps(make):
    X, y = planted()
    X[::7, 1] = np.nan
    filled = np.where(np.isnan(X), np.nanmedian(X, axis=0), X)
    before, labels = X.copy(), y.copy()
    assert chosen(make(), X, y) == chosen(make(), filled, y)
    assert np.array_equal(X, before, equal_nan=True) and np.array_equal(y, labels)


def test_constant_columns_go_last(make):
    X, y = planted()
    padded = np.column_stack([np.full(len(y), 0.1), X, np.zeros(len(y))])
    fitted = make().fit(padded, y)
    assert fitted.order_[-2:].tolist() == [0, X.shape[1] + 1]
    assert np.isnan(fitted.scores_[0])
    assert chosen(make(), padded, y) == [j + 1 for j in chosen(make(), X, y)]


def test_of_equal_columns_the_first_leads(make):
    X, y = planted(d=8)
    fitted = make().fit(np.hstack([X, X]), y)
    assert fitted.get_support().any()
    if type(fitted).__name__ not in {"ExtraTrees", "Boruta"}:  # trees draw between equals
        place = np.argsort(fitted.order_)
        assert all(place[j - 8] < place[j] for j in fitted.get_support(indices=True) if j >= 8)


@pytest.mark.parametrize("n", [4, 5, 9])
def test_fewer_rows_than_neighbours(make, n):
    X = np.random.default_rng(n).normal(size=(n, 12))
    fitted = make().fit(X, np.arange(n) % 2)
    assert np.isfinite(fitted.scores_[fitted.get_support()]).all()
    assert fitted.get_support().any()


@pytest.mark.parametrize("table", [planted, genotypes, lambda seed: planted(30, 45, seed)])
@pytest.mark.parametrize("seed", [1, 2])
def test_row_order_sign_and_scale_change_nothing(make, table, seed):
    X, y = table(seed=seed)
    random = np.random.default_rng(seed)
    rows = random.permutation(len(y))
    factors = random.choice([-1, 1], X.shape[1]) * 10 ** random.uniform(-6, 9, X.shape[1])
    expected = chosen(make(), X, y)
    assert chosen(make(), X[rows], y[rows]) == expected
    if type(make()).__name__ not in IN_OWN_UNITS:
        assert chosen(make(), X * factors, y) == expected


def test_names_text_labels_and_pickling(make):
    X, y = planted()
    table = pd.DataFrame(X).add_prefix("f")
    fitted = pickle.loads(pickle.dumps(make().fit(table, np.array(["a", "b"])[y])))
    assert set(fitted.get_feature_names_out()) == {f"f{j}" for j in chosen(make(), X, y)}


def test_a_study_and_an_estimator_agree(make):
    X, y = planted()
    X[:, 3:] += 0.5 * y[:, None] * X[:, 3:].std(axis=0)  # so that any choice beats chance
    result = raysel.compare(X, y, methods=[make()], trials=3, backend="serial")
    if selectors.describe(make())[0] != "all_features":
        assert result.features == [f"x{j}" for j in chosen(make(), X, y)]
    assert result.best.startswith(selectors.describe(make())[0])


PATH_METHODS = [
    (cls, kind)
    for cls in map(selectors.method_class, selectors.METHODS)
    for kind in ("classes", "survival")
    if issubclass(cls, PathMethod) and cls().supports(kind)
]


@pytest.mark.parametrize(("cls", "kind"), PATH_METHODS)
def test_sizes_that_share_their_work_choose_as_they_do_alone(cls, kind):
    X, outcome = with_outcome(kind, 60, 12)
    shared = training_set(X, outcome)
    for method in map(cls, (1, 3, 20, 4, 7)):
        alone = method.kept(method.run(training_set(X, outcome)))
        assert np.array_equal(method.kept(method.run(shared)), alone)


def test_no_matrix_of_all_features_by_all(make):
    X, y = planted(20, 12_000)
    selector = make()
    tracemalloc.start()
    selector.fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.shape[1] ** 2 / 2  # bytes: a sixteenth of that matrix


def test_a_wrong_parameter_is_named(make):
    with pytest.raises(ValueError, match="n_features cannot be 0"):
        make(0).fit(*planted())


def test_infinity_is_refused(make):
    X, y = planted()
    X[3, 4] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        make().fit(X, y)
