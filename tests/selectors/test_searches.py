from itertools import combinations

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from raysel.models.subsets import SubsetScorer
from raysel.selectors import FrequencyIteration, KernelApriori
from raysel.selectors.methods.wrappers.apriori import joined
from tests.tables import planted

SEARCHES = [FrequencyIteration, KernelApriori]


@pytest.mark.parametrize("seed", range(6))
def test_frequency_iteration_finds_xor(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(160, 18))
    a, b = random.choice(18, 2, replace=False)
    chosen = FrequencyIteration(5).fit(X, X[:, a] * X[:, b] > 0).get_support(indices=True)
    assert {a, b} <= set(chosen)


@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize("seed", range(4))
def test_a_weak_feature_that_helps_a_strong_one_is_found(search, seed):
    random = np.random.default_rng(seed)
    X, y = random.normal(size=(150, 200)), np.arange(150) % 2
    X[:, 50] = 1.5 * y + X[:, 120] + 0.5 * X[:, 50]  # 120 says nothing alone, but is 50's noise
    assert {50, 120} <= set(search(5).fit(X, y).get_support(indices=True))


@pytest.mark.parametrize("search", SEARCHES)
def test_evaluations_count_distinct_subsets_and_the_path_ends_at_the_choice(search, monkeypatch):
    seen, score = set(), SubsetScorer.__call__

    def watched(self, subsets, *bars):
        seen.update(subsets)
        return score(self, subsets, *bars)

    monkeypatch.setattr(SubsetScorer, "__call__", watched)
    X, y = planted()
    fitted = search(4).fit(np.column_stack([np.ones(len(y)), X]), y)
    assert fitted.n_evaluations_ == len(seen)
    assert set(fitted.path_[-1].columns) == set(fitted.get_support(indices=True))


def test_giving_up_early_changes_nothing(monkeypatch):
    X, y = planted(effect=0.6)
    quick = FrequencyIteration(5).fit(X, y)
    score = SubsetScorer.__call__
    monkeypatch.setattr(SubsetScorer, "__call__", lambda self, subsets, _: score(self, subsets))
    assert FrequencyIteration(5).fit(X, y).path_ == quick.path_


@pytest.mark.parametrize("search", SEARCHES)
def test_one_search_spread_over_workers_is_the_same_search(search):
    X, y = planted(effect=0.7)
    alone, spread = search(4).fit(X, y), search(4, backend="local").fit(X, y)
    assert (spread.path_, spread.n_evaluations_) == (alone.path_, alone.n_evaluations_)


def test_join_and_prune_is_aprioris():
    random = np.random.default_rng(0)
    pairs = list(combinations(range(7), 2))
    frequent = {pair for pair in pairs if random.random() < 0.6}
    expected = [s for s in combinations(range(7), 3) if frequent.issuperset(combinations(s, 2))]
    assert joined(sorted(frequent), set(pairs) - frequent) == expected


def test_the_papers_settings():
    X, y = planted(effect=2.5)
    zeng = FrequencyIteration(
        metric="accuracy", n_parts=5, shard_sizes=(6,), deals=1, class_weight=None
    )
    hu = KernelApriori(pool=None, min_support=0.8, metric="accuracy", gamma=0.005, subsample=23)
    tree = KernelApriori(3, estimator=DecisionTreeClassifier(max_depth=2), pool=4, finalists=1)
    for search in (zeng, hu, tree):
        assert search.fit(X, y).get_support()[:3].any()
    assert all(step.score > 0.8 for step in hu.path_ if step.stage.startswith("level"))


def test_an_unmet_threshold_names_the_best_support():
    with pytest.raises(ValueError, match=r"min_support=0.99: the best is 0\.\d{3}"):
        KernelApriori(min_support=0.99).fit(*planted(effect=0))


def test_tuned_weights_suit_the_data():
    X = np.random.default_rng(0).normal(size=(150, 2))
    ring = (X**2).sum(axis=1) > 1.4
    assert KernelApriori(2, weights="tune").fit(X, ring).weights_ != (1, 0, 0)


@pytest.mark.parametrize("search", SEARCHES)
def test_a_class_of_one_patient_is_explained(search):
    X, y = planted()
    with pytest.raises(ValueError, match="two patients in each class"):
        search().fit(X, y, groups=np.where(y, -1, np.arange(len(y))))
